"""Parsing of input files into uniform records. Depends on neither Django nor a database."""

from scattergather.readers.discovery import InputSource, list_sources
from scattergather.readers.options import ReadOptions
from scattergather.readers.passages import split_passages
from scattergather.readers.pipeline import ReadOutcome, inspect_sources, read_sources, sample_parts
from scattergather.readers.records import (
    Deletion,
    Duplicate,
    FileLayout,
    Notice,
    PartIdentity,
    Record,
    Rejection,
    build_clustering_text,
)

__all__ = [
    "Deletion",
    "Duplicate",
    "FileLayout",
    "InputSource",
    "Notice",
    "PartIdentity",
    "ReadOptions",
    "ReadOutcome",
    "Record",
    "Rejection",
    "build_clustering_text",
    "inspect_sources",
    "list_sources",
    "read_sources",
    "sample_parts",
    "split_passages",
]
