"""Undoing the latest import, by publishing a version in which its documents are as they were before."""

from collections.abc import Callable

from django.db import connection, transaction
from django.db.models import Q
from pyroaring import BitMap

from scattergather import readers
from scattergather.core.batching import iter_batches
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.models import Collection, Document, DuplicateGroup
from scattergather.documents.services import duplicates
from scattergather.documents.services.revisions import Revision, open_revision
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.errors import ConflictError
from scattergather.imports.models import Import, ReplacedDocument
from scattergather.imports.services.candidates import CONTENT_COLUMNS, build_record

UNDO_IMPORT = "undo_import"
# Enqueues the jobs that follow a change to the collection, after the job that made it.
type ChangeCallback = Callable[[Collection, Job], None]
RESTORE_BATCH_SIZE = 500

# A number is a row of every index, so a removed document leaves an empty row that no id matches.
_PLACEHOLDER = readers.Record("", "", "", {}, "", None, 0)
_COLUMN_LIST = ", ".join(CONTENT_COLUMNS)
_COPY_REPLACED = f"""INSERT INTO {ReplacedDocument._meta.db_table} (replaced_by_id, {_COLUMN_LIST})
    SELECT %s, {_COLUMN_LIST} FROM {Document._meta.db_table}
    WHERE collection_id = %s AND until = %s AND number BETWEEN %s AND %s"""


def save_replaced_documents(import_: Import, revision: Revision, context: JobContext) -> None:
    """Copy the rows that `revision` supersedes, since cleanup deletes them."""
    _delete_replaced_documents(import_.pk)  # An interrupted run may have copied some.
    # SQLite uses the partial index only if the query repeats its condition.
    superseded = Document.objects.filter(
        ~Q(until=None), collection=import_.collection_id, until=revision.version
    )
    for batch in iter_batches(BitMap(superseded.values_list("number", flat=True))):
        with context.open_transaction(), connection.cursor() as cursor:
            cursor.execute(
                _COPY_REPLACED, [import_.pk, import_.collection_id, revision.version, batch[0], batch[-1]]
            )


def delete_expired_documents(collection: Collection) -> None:
    """Delete the saved content of the collection's finished imports that can no longer be undone."""
    retaining_imports = Import.objects.filter(
        collection=collection, counts__isnull=False, replaced_documents__isnull=False
    )
    for import_ in list(
        Import.objects.filter(pk__in=retaining_imports.values("pk")).only("collection", "version", "undone")
    ):
        if not is_undoable(import_):
            _delete_replaced_documents(import_.pk)


def _delete_replaced_documents(import_id: int) -> None:
    for batch in iter_batches(
        list(ReplacedDocument.objects.filter(replaced_by=import_id).values_list("pk", flat=True))
    ):
        ReplacedDocument.objects.filter(pk__in=batch).delete()


def is_undoable(import_: Import) -> bool:
    """Return whether `import_` is the latest with a `version`. Harvests and no-op imports have none."""
    if import_.version is None or import_.undone:
        return False
    return not Import.objects.filter(collection=import_.collection_id, version__gt=import_.version).exists()


def _require_undoable(import_: Import) -> None:
    if import_.undone:
        raise ConflictError(f"Import {import_.pk} has already been undone.")
    if not is_undoable(import_):
        raise ConflictError(
            f"Only the latest import of files that changed the collection can be undone, not {import_.pk}."
        )


@transaction.atomic
def enqueue_undo(import_: Import) -> None:
    """Enqueue the undo, unless it is already waiting or running."""
    import_.refresh_from_db(from_queryset=Import.objects.select_for_update())
    _require_undoable(import_)
    if not (import_.undo_job and import_.undo_job.is_unfinished):
        import_.undo_job = queueing.enqueue_job(
            UNDO_IMPORT, import_.pk, Queue.BULK, lock=import_.collection.lock
        )
        import_.save(update_fields=["undo_job"])


def undo_import(import_id: int, context: JobContext, on_change: ChangeCallback) -> None:
    import_ = Import.objects.get(pk=import_id)
    _require_undoable(import_)  # Another import may have run since the request.
    assert import_.version is not None
    with open_revision(import_.collection_id, context) as revision:
        collection = revision.collection
        context.report_progress("Restoring the documents")
        # A document that a harvest has updated since has a later `since`, and stays as it is.
        written_numbers = BitMap(
            collection.get_documents().filter(since=import_.version).values_list("number", flat=True)
        )
        saved_ids = dict(import_.replaced_documents.values_list("number", "pk"))
        removed_numbers = written_numbers - BitMap(saved_ids)
        for batch in iter_batches(written_numbers - removed_numbers, RESTORE_BATCH_SIZE):
            rows = ReplacedDocument.objects.filter(pk__in=[saved_ids[number] for number in batch])
            revision.stage_records(
                {row[0]: build_record(*row[1:]) for row in rows.values_list(*CONTENT_COLUMNS)}
            )
        for batch in iter_batches(removed_numbers):
            revision.stage_records(dict.fromkeys(batch, _PLACEHOLDER))
        with revision.publish():
            outdated = (collection.outdated ^ import_.outdated_change) | removed_numbers
            Collection.objects.filter(pk=collection.pk).update(outdated=outdated)
            Import.objects.filter(pk=import_id).update(undone=True)
            set_withdrawn(collection, removed_numbers, False)
            _remove_from_duplicate_groups(collection, removed_numbers)
            on_change(collection, context.job)
    _delete_replaced_documents(import_id)


def _remove_from_duplicate_groups(collection: Collection, removed_numbers: BitMap) -> None:
    """A document that was folded into a removed one becomes visible again."""
    for group in list(DuplicateGroup.objects.filter(collection=collection)):
        if group.kept in removed_numbers or group.copies <= removed_numbers:
            group.delete()
        elif group.copies.intersect(removed_numbers):
            group.copies -= removed_numbers
            group.save(update_fields=["copies"])
    duplicates.set_folded(collection, [], False)  # Recomputes `collection.folded` from the groups.
