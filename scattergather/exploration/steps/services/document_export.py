"""Exporting documents with their clusters and visible marks, in constant memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast
from pyroaring import BitMap

from scattergather.core.batching import inline_integers, iter_batches
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.documents.models import Collection
from scattergather.documents.services.snapshots import iterate_in_snapshot
from scattergather.exploration.annotations.services.marks import DocumentMarks, VisibleMarks
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.sessions.services.step_notes import get_notes_by_step
from scattergather.exploration.steps.formats import DocumentFormat
from scattergather.exploration.steps.formats.records import (
    STANDARD_COLUMNS,
    ExportRecord,
    ExportSource,
    get_column_name,
)
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.listing import CollectionListing, ListQuery, StepListing
from scattergather.exploration.steps.services.scatters import sort_by_typicality

BATCH_SIZE = 500
_NO_CLUSTER = {"cluster": None, "cluster_label": None, "cluster_path": None}
_NO_MARKS = DocumentMarks(-1, [], [], read=False)
_METADATA = Cast("metadata", TextField())  # orjson reads it several times faster than the field would.


@dataclass(frozen=True)
class ExportSelection:
    """The documents to export, their order, and each one's cluster columns."""

    marks: VisibleMarks
    members: BitMap
    iterate_numbers: Callable[[], Iterable[int]]
    clusters: Sequence[tuple[BitMap, dict[str, Any]]] = ()  # The members and column values of each.


def select_listing(listing: StepListing, subset: BitMap | None = None) -> ExportSelection:
    """Select the documents of `listing` that are in `subset`, in list order. A whole step is ordered by
    cluster.
    """
    clusters = steps.load_clusters(listing.step)  # Raises for a pending step before streaming.
    members = listing.members if subset is None else subset & listing.marks.reader.accessible_documents
    custom_names = {step_id: note.name for step_id, note in get_notes_by_step(listing.step.session).items()}
    path = [
        custom_names.get(step.pk) or step.name
        for step in sessions.build_trail(listing.step).path
        if custom_names.get(step.pk) or step.action not in Step.EDIT_ACTIONS
    ]
    cluster_columns = [
        (
            cluster.members,
            {
                "cluster": cluster.index,
                "cluster_label": cluster.label,
                "cluster_path": " › ".join([*path, cluster.label]),
            },
        )
        for cluster in clusters
    ]
    rows = None if listing.list_query == ListQuery() else listing.rows

    def iterate_numbers() -> Iterator[int]:
        ordered_rows = chain.from_iterable(map(sort_by_typicality, clusters)) if rows is None else rows
        return _iterate_in_order(members, ordered_rows)

    return ExportSelection(listing.marks, members, iterate_numbers, cluster_columns)


def select_from_collection(listing: CollectionListing, selected: BitMap | None) -> ExportSelection:
    """Return the `selected` documents, or all of `listing` for None, in the order of `listing`."""
    members = listing.members if selected is None else selected & listing.marks.reader.accessible_documents
    return ExportSelection(listing.marks, members, partial(_iterate_in_order, members, listing.rows))


def _iterate_in_order(members: BitMap, ordered: Iterable[int]) -> Iterator[int]:
    """Yield `members` in the order of `ordered`, then the selected rows that have left that list."""
    remaining = BitMap(members)
    for numbers in iter_batches(map(int, ordered)):
        selected = remaining & BitMap(numbers)
        remaining -= selected
        yield from filter(set(selected).__contains__, numbers)
    yield from remaining


def select_documents(marks: VisibleMarks, members: BitMap) -> ExportSelection:
    members = members & marks.reader.accessible_documents
    return ExportSelection(marks, members, lambda: members)


def write_file(
    selection: ExportSelection, export_format: DocumentFormat, include_personal_notes: bool
) -> Iterator[bytes]:
    """Return the file's chunks, all read from one snapshot. Any UserError is raised by this call."""
    collection = selection.marks.reader.collection

    def read_batches() -> Iterator[list[ExportRecord]]:
        marked = selection.marks.tagged | union_bitmaps(note.members for note in selection.marks.list_notes())
        for numbers in iter_batches(selection.iterate_numbers(), BATCH_SIZE):
            yield _build_records(selection, numbers, marked, include_personal_notes)

    export = ExportSource(
        len(selection.members), read_batches, partial(_list_columns, collection, selection.members)
    )
    return iterate_in_snapshot(collection, export_format.write(export))


def _build_records(
    selection: ExportSelection, numbers: Sequence[int], marked: BitMap, include_personal_notes: bool
) -> list[ExportRecord]:
    marks = selection.marks
    documents = marks.reader.collection.get_documents().filter(number__in=inline_integers(numbers))
    rows_by_number = {
        row[0]: row[1:] for row in documents.values_list("number", "source_id", "title", "text", _METADATA)
    }
    batch_members = BitMap(numbers)
    marks_by_number = {
        entry.number: entry for entry in marks.list_document_marks(list(marked & batch_members))
    }
    cluster_columns_by_number = {
        number: columns for members, columns in selection.clusters for number in members & batch_members
    }
    records = []
    for number in numbers:
        source_id, title, text, metadata = rows_by_number[number]
        document_marks = marks_by_number.get(number, _NO_MARKS)
        if not source_id:  # Its import was undone between the selection and the snapshot.
            continue
        record = {
            "id": source_id,
            "title": title,
            **cluster_columns_by_number.get(number, _NO_CLUSTER),
            "reader_tags": [tag.name for tag in document_marks.tags],
            "reader_notes": [
                note.text for note in document_marks.notes if note.shared or include_personal_notes
            ],
            "text": text,
        }
        for name, value in orjson.loads(metadata).items():
            record[get_column_name(name)] = value
        records.append(record)
    return records


def _list_columns(collection: Collection, members: BitMap) -> list[str]:
    fields: dict[str, Any] = {}
    for batch in iter_batches(members):
        documents = collection.get_documents().filter(number__in=inline_integers(batch))
        for metadata in documents.values_list(_METADATA, flat=True):
            fields |= orjson.loads(metadata)
    return [*STANDARD_COLUMNS, *map(get_column_name, fields)]
