"""The CSV and XLSX exports of a tree: one row per placement, with the document's text and metadata."""

import re
from collections.abc import Iterator
from functools import cache, partial

from scattergather.core.batching import iter_batches
from scattergather.documents.models import Collection
from scattergather.exploration.steps.formats.records import ExportRecord, ExportSource
from scattergather.publishing.services import filed_documents
from scattergather.topics.snapshots import Snapshot

FIXED_COLUMNS = ("id", "topic_uri", "path", "title", "topic_status", "placed", "text")
_RESERVED_NAMES = re.compile(f"(original_)*({'|'.join(FIXED_COLUMNS)})")


def build_export_source(collection: Collection, snapshot: Snapshot) -> ExportSource:
    members = collection.members
    return ExportSource(
        sum(topic.members.intersection_cardinality(members) for topic in snapshot.live.values()),
        partial(_iter_record_batches, collection, snapshot),
        partial(_list_columns, collection, snapshot),
    )


def _get_column_name(field: str) -> str:
    return f"original_{field}" if _RESERVED_NAMES.fullmatch(field) else field


def _list_columns(collection: Collection, snapshot: Snapshot) -> list[str]:
    fields: dict[str, object] = {}
    for batch in iter_batches(snapshot.filed & collection.members):
        documents = collection.get_documents().filter(number__in=batch).order_by("number")
        for metadata in documents.values_list("metadata", flat=True):
            fields |= metadata
    return [*FIXED_COLUMNS, *map(_get_column_name, fields)]


def _iter_record_batches(collection: Collection, snapshot: Snapshot) -> Iterator[list[ExportRecord]]:
    format_path = cache(partial(snapshot.format_path, separator=" > "))
    get_column_name = cache(_get_column_name)
    for batch in filed_documents.iter_filed_batches(
        collection, snapshot, snapshot.filed & collection.members, ["source_id", "title", "text", "metadata"]
    ):
        yield [
            {
                "id": document.source_id,
                "topic_uri": snapshot.get_uri(topic),
                "path": format_path(topic),
                "title": document.title,
                "topic_status": str(snapshot.topics[topic].status),
                "placed": "pinned" if document.number in snapshot.topics[topic].pinned else "automatic",
                "text": document.text,
                **{get_column_name(name): value for name, value in document.metadata.items()},
            }
            for document, topics in batch
            for topic in topics
        ]
