"""Changing a collection: the next version is staged invisibly, then published by one update."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import orjson
from django.db import connection, models, transaction
from django.db.models import Sum
from django.db.models.functions import Length
from pyroaring import BitMap

from clustering.errors import StoredFormatError
from scattergather import readers
from scattergather.core.batching import iter_batches
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.models import Collection, Document, Index, PlannedSegment
from scattergather.documents.services import index_directories, index_files
from scattergather.documents.services.segments import MAX_SEGMENT_DOCUMENTS, SegmentPlanner

PURGE_OLD_VERSIONS = "purge_old_versions"
MAX_SMALL_SEGMENTS = 50

_TABLE = f"""{Document._meta.db_table}
    (collection_id, number, since, fingerprint, source_id, title, metadata, text, original)"""


class Revision:
    def __init__(self, collection: Collection, context: JobContext) -> None:
        self.collection = collection
        self.is_changed = False
        self._context = context
        self.version = collection.version + 1
        self._next_number = collection.next_number
        self._staged_numbers = BitMap()
        index = Index.objects.filter(collection=collection, version=collection.version).first()
        self._previous_index = _load_extensible_index(collection, index) if index else None
        reused_segments = index.segments if index and self._previous_index else []
        self._segments = SegmentPlanner(collection, self.version, reused_segments)
        # Without reusable segments, every document is analysed again.
        for batch in iter_batches(range(0 if reused_segments else collection.next_number)):
            documents = collection.get_documents().filter(number__range=(batch[0], batch[-1]))
            self._segments.add_documents(batch, documents.aggregate(size=Sum(Length("text")))["size"])
            self.is_changed = True

    def allocate_number(self) -> int:
        self._next_number += 1
        return self._next_number - 1

    def stage_records(self, records: Mapping[int, readers.Record]) -> None:
        """Stage each record as the document with its number, replacing what is stored or staged there."""
        if not records:
            return
        rows = [
            (
                *(self.collection.pk, number, self.version, record.fingerprint, record.id, record.title),
                *(orjson.dumps(record.metadata).decode(), record.text, record.original),
            )
            for number, record in records.items()
        ]
        numbers = BitMap(records)
        documents = Document.objects.filter(collection=self.collection)
        with self._context.open_transaction():
            for batch in iter_batches(numbers & self._staged_numbers):
                documents.filter(number__in=batch, since=self.version).delete()
            for batch in iter_batches(number for number in numbers if number < self.collection.next_number):
                documents.filter(number__in=batch, until=None).update(until=self.version)
            _insert_documents(rows)
        self.is_changed = True
        self._staged_numbers |= numbers
        self._segments.add_documents(list(numbers), sum(len(record.text) for record in records.values()))

    @contextmanager
    def publish(self) -> Iterator[None]:
        """Build the index, then publish it in one transaction with whatever the caller stores."""
        index = None
        if self.is_changed and self._next_number:
            self._segments.analyse_remaining(self._context)
            self._context.report_progress("Building the index")
            index = Index(
                collection=self.collection,
                version=self.version,
                name=index_files.write_index(self.collection, self._segments.names, self._previous_index),
                segments=self._segments.names,
                clustered_fields=self.collection.clustered_fields,
            )
        with self._context.open_final_transaction():
            if index:
                index.save()
                collection_row = Collection.objects.filter(pk=self.collection.pk)
                collection_row.update(version=self.version, next_number=self._next_number)
            yield


@contextmanager
def open_revision(collection_id: int, context: JobContext) -> Iterator[Revision]:
    """Yield the next revision, rolled back unless it is published.

    The job must hold the collection's lock.
    """
    collection = Collection.objects.get(pk=collection_id)
    _delete_obsolete_data(collection)  # A killed run may have left staged rows.
    try:
        yield Revision(collection, context)
    except BaseException:
        if context.update_job():  # Otherwise the staged rows may belong to another run.
            _delete_obsolete_data(Collection.objects.get(pk=collection_id))
        raise


def _insert_documents(rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert `rows` into _TABLE. Building a model instance for each would take longer than analysing it."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {_TABLE} VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)", rows)
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {_TABLE} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _load_extensible_index(collection: Collection, index: Index) -> index_files.LoadedIndex | None:
    max_segment_count = MAX_SMALL_SEGMENTS + 4 * collection.next_number // MAX_SEGMENT_DOCUMENTS
    if index.clustered_fields != collection.clustered_fields or len(index.segments) >= max_segment_count:
        return None
    try:
        return index_files.load_index(collection, index)
    except StoredFormatError:
        return None


def purge_old_versions(collection_id: int, context: JobContext) -> None:
    if collection := Collection.objects.filter(pk=collection_id).first():
        _delete_obsolete_data(collection)


def _delete_obsolete_data(collection: Collection) -> None:
    """Delete staged rows that were never published, and data that the published version supersedes."""
    PlannedSegment.objects.filter(collection=collection).delete()
    documents = Document.objects.filter(collection=collection)
    superseded = documents.filter(~models.Q(until=None))
    for batch in iter_batches(
        list(documents.filter(number__gte=collection.next_number).values_list("pk", flat=True))
    ):
        Document.objects.filter(pk__in=batch).delete()
    for batch in iter_batches(
        list(superseded.filter(until__gt=collection.version).values_list("number", flat=True))
    ):
        with transaction.atomic():
            documents.filter(number__in=batch, since__gt=collection.version).delete()
            superseded.filter(number__in=batch, until__gt=collection.version).update(until=None)
    for batch in iter_batches(list(superseded.values_list("pk", flat=True))):
        Document.objects.filter(pk__in=batch).delete()
    Index.objects.filter(collection=collection, version__lt=collection.version).delete()
    index_directories.delete_directories_except(collection, index_directories.get_used_names(collection))
