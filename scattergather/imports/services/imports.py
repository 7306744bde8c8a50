"""Running an import."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from django.db import transaction

from scattergather import readers
from scattergather.accounts.services.users import ensure_administrator
from scattergather.core.batching import DEFAULT_BATCH_SIZE
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import Handlers, JobContext, ProgressListener, run_job_inline
from scattergather.documents.models import Collection
from scattergather.documents.services import collections, stored_files
from scattergather.documents.services.revisions import open_revision
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.errors import ConflictError, UserError
from scattergather.imports.models import Import
from scattergather.imports.services import undo
from scattergather.imports.services.corrections import CorrectionResolver
from scattergather.imports.services.deletions import DeletionTracker
from scattergather.imports.services.drafts import list_sources
from scattergather.imports.services.legacy_documents import list_legacy_options
from scattergather.imports.services.matching import DocumentMatcher
from scattergather.imports.services.report import ImportReport, open_report

RUN_IMPORT = "run_import"
BATCH_CHARACTERS = 4_000_000


@transaction.atomic
def start_import(draft: Import, options: readers.ReadOptions, queue: Queue = Queue.BULK) -> Job:
    if not Import.objects.filter(pk=draft.pk, started=False).update(started=True):
        raise ConflictError(f"Import {draft.pk} has already started.")
    if draft.job:
        queueing.cancel_job(draft.job)
    draft.started, draft.options = True, asdict(options)
    draft.job = queueing.enqueue_job(RUN_IMPORT, draft.pk, queue, lock=draft.collection.lock)
    draft.save(update_fields=["options", "corrections", "job"])
    return draft.job


def run_import_inline(
    draft: Import, options: readers.ReadOptions, handlers: Handlers, listener: ProgressListener | None
) -> None:
    run_job_with_followers(start_import(draft, options, Queue.OWN_PROCESS), handlers, listener)
    draft.refresh_from_db()


def run_job_with_followers(job: Job, handlers: Handlers, listener: ProgressListener | None) -> None:
    run_job_inline(job, handlers, listener)
    followers = list(job.followers.filter(queue=Queue.OWN_PROCESS))
    for follower in followers:
        with suppress(UserError):  # The import itself has succeeded, and the site shows this failure.
            run_job_inline(follower, handlers, listener)
        followers += follower.followers.filter(queue=Queue.OWN_PROCESS)


def ingest_files(
    slug: str,
    paths: Sequence[Path],
    options: readers.ReadOptions,
    handlers: Handlers,
    listener: ProgressListener | None = None,
) -> Import:
    """Import `paths` in this process. If that fails, a collection created by this call is deleted."""
    existing_collection = Collection.objects.filter(slug=slug).first()
    collection = existing_collection or collections.create_collection(ensure_administrator(), slug, slug)
    draft = Import.objects.create(collection=collection, paths=[path.absolute().as_uri() for path in paths])
    try:
        run_import_inline(draft, options, handlers, listener)
    except BaseException:
        collection.refresh_from_db()
        if not existing_collection and not collection.version:
            run_job_inline(collections.delete_collection(collection, Queue.OWN_PROCESS), handlers)
        raise
    return draft


def run_import(
    import_id: int, context: JobContext, on_success: Callable[[int], None], on_change: undo.ChangeCallback
) -> None:
    """Both callbacks run in the transaction that publishes the import. `on_success` gets `import_id`."""
    import_ = Import.objects.select_related("collection").get(pk=import_id)
    options = readers.ReadOptions(**import_.options)
    with open_revision(import_.collection_id, context) as revision, open_report() as report:
        is_harvest = bool(import_.origin)
        matcher = DocumentMatcher(revision, options, trusts_ids=is_harvest or options.replace_by_id)
        deletions, resolver = DeletionTracker(import_, revision.collection), CorrectionResolver(import_)

        def report_progress(done_count: int, total_count: int) -> None:
            context.report_progress(
                f"{sum(report.counts.values()):,} records read", done_count / (total_count or 1)
            )

        for message in import_.notices:  # A harvest may have some already.
            report.record_issue(readers.Notice(message))
        outcomes = readers.read_sources(
            list_sources(import_),
            options,
            report_progress,
            as_history=is_harvest,
            resolve_options=None if is_harvest else resolver.resolve_options,
            unresolved=True,
            legacy_options=() if is_harvest else list_legacy_options(import_.collection),
        )
        for records in _iter_record_batches(deletions.extract_deletions(outcomes), report):
            for result in matcher.store_records(records):
                if isinstance(result, readers.Rejection):
                    report.record_issue(result)
                else:
                    outcome = "updated" if deletions.restore_document(result.number) else result.outcome
                    report.record_outcome(outcome, result.source_id, result.where, result.reason)
        matcher.release_ids()
        for notice in matcher.build_notices():
            report.record_issue(notice)
        deletions.report_deletions(report)
        report.save(import_.report_file)
        # A harvest must not fail here: a batch of only invalid records would block all later harvests.
        if not import_.origin and 0 < report.counts["rejected"] == sum(report.counts.values()):
            Import.objects.filter(pk=import_id).update(rejections=report.rejections)
            raise UserError("Nothing could be imported from {where}: {reason}".format(**report.rejections[0]))

        outdated_change = matcher.outdated ^ revision.collection.outdated
        revision.is_changed |= bool(outdated_change)
        is_undoable = (matcher.has_written or bool(outdated_change)) and not is_harvest
        if is_undoable:
            undo.save_replaced_documents(import_, revision, context)
        with revision.publish():
            collection_row = Collection.objects.filter(pk=import_.collection_id)
            collection_row.update(outdated=matcher.outdated, has_passages=matcher.has_passages)
            Import.objects.filter(pk=import_id).update(
                counts=report.counts,
                rejections=report.rejections,
                notices=report.notices,
                preview=None,
                corrections=resolver.applied,
                version=revision.version if is_undoable else None,
                outdated_change=outdated_change,
            )
            deletions.apply_withdrawals()
            set_withdrawn(import_.collection, matcher.newly_withdrawn, True)
            on_success(import_id)
            if revision.is_changed:
                on_change(import_.collection, context.job)
    stored_files.delete_directory(import_.upload_directory)
    undo.delete_expired_documents(import_.collection)


def _iter_record_batches(
    outcomes: Iterable[readers.ReadOutcome],
    report: ImportReport,
) -> Iterator[list[readers.Record]]:
    """Yield the records of `outcomes` in batches of one transaction. Add other outcomes to `report`."""
    batch, character_count = [], 0
    for outcome in outcomes:
        if not isinstance(outcome, readers.Record):
            report.record_issue(outcome)
            continue
        batch.append(outcome)
        character_count += len(outcome.text)
        if len(batch) >= DEFAULT_BATCH_SIZE or character_count >= BATCH_CHARACTERS:
            yield batch
            batch, character_count = [], 0
    yield batch
