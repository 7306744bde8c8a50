"""The input of all export writers."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson

STANDARD_COLUMNS = (
    "id",
    "title",
    "cluster",
    "cluster_label",
    "cluster_path",
    "reader_tags",
    "reader_notes",
    "text",
)
_RESERVED_NAMES = re.compile(f"(original_)*({'|'.join(STANDARD_COLUMNS[2:-1])})|id|title|text")

# STANDARD_COLUMNS, then the document's metadata fields.
ExportRecord = dict[str, Any]


@dataclass(frozen=True)
class ExportSource:
    """Each call of `read_batches` or `list_columns` makes one pass over the documents."""

    size: int
    read_batches: Callable[[], Iterable[list[ExportRecord]]]
    list_columns: Callable[[], list[str]]


@lru_cache(1024)
def get_column_name(field: str) -> str:
    """Return the column for metadata `field`, prefixed with "original_" if the name is reserved."""
    return f"original_{field}" if _RESERVED_NAMES.fullmatch(field) else field


def flatten_value(value: Any) -> str:
    """Return `value` as a string. A flat list is joined with semicolons; nested values become JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        try:
            return "; ".join(value)  # Nearly every list holds only strings.
        except TypeError:
            if not any(isinstance(item, list | dict) for item in value):
                return "; ".join(map(flatten_value, value))
    if value is None:
        return ""
    return str(value) if type(value) is int else orjson.dumps(value).decode()


def to_strings(value: Any) -> list[str]:
    return [text for item in (value if isinstance(value, list) else [value]) if (text := flatten_value(item))]
