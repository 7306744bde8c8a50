"""Periodic jobs."""

import time
from contextlib import AbstractContextManager
from datetime import timedelta

from django.db.models import Count
from django.utils import timezone

from scattergather.accounts.services.rate_limits import delete_expired_counters
from scattergather.classification.services import text_classification
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import liveness, queueing
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.models import Collection
from scattergather.documents.services import index_directories, revisions, segments
from scattergather.embeddings.services import scheduling
from scattergather.exploration.sessions.models import Scatter
from scattergather.exploration.steps.services import steps
from scattergather.harvesting.services import throttling
from scattergather.harvesting.services.scheduling import enqueue_due_harvests
from scattergather.imports.models import Import
from scattergather.imports.services import drafts
from scattergather.operations.services import expiry

DELETE_EXPIRED_DATA = "delete_expired_data"
CLEANUP_INTERVAL = timedelta(hours=1)
RETENTION_PERIOD = timedelta(days=14)
PRUNE_INTERVAL_SECONDS = 600
TRANSIENT_JOB_KINDS = (
    *(
        steps.SCATTER_STEP,
        segments.ANALYSE_SEGMENT,
        revisions.PURGE_OLD_VERSIONS,
        drafts.CREATE_PREVIEW,
        throttling.FETCH_PAGES,
    ),
    *(
        scheduling.PLAN_EMBEDDING,
        scheduling.EMBED_CHUNK,
        text_classification.CLASSIFY_UPLOADS,
        DELETE_EXPIRED_DATA,
    ),
)


class Scheduler:
    """Enqueues periodic jobs. They are idempotent, so several schedulers may run concurrently."""

    def __init__(self) -> None:
        self._next_run_at = time.monotonic() + 5

    def enqueue_due_jobs(self) -> None:
        if time.monotonic() < self._next_run_at:
            return
        self._next_run_at = time.monotonic() + 60
        enqueue_due_harvests()
        last_job = queueing.get_latest_job(DELETE_EXPIRED_DATA, 0)
        if last_job is None or (
            not last_job.is_unfinished and timezone.now() - last_job.created_at > CLEANUP_INTERVAL
        ):
            queueing.enqueue_job(DELETE_EXPIRED_DATA, 0, Queue.BULK)


def prune_cache_periodically() -> AbstractContextManager[None]:
    """Prune the local index cache while the block runs. Every long-running process must use this."""
    return liveness.run_periodically(index_directories.prune_cache, PRUNE_INTERVAL_SECONDS)


def delete_expired_data(_: int, context: JobContext) -> None:
    cutoff_time = timezone.now() - RETENTION_PERIOD
    expiry.delete_expired_rows()
    delete_expired_counters()
    for scatter_id in list(Scatter.objects.filter(step=None).values_list("pk", flat=True)):
        with context.open_transaction():
            Scatter.objects.filter(pk=scatter_id, step=None).delete()
    unfinished_imports = Import.objects.filter(
        created_at__lt=cutoff_time, counts__isnull=True
    ).select_related("collection", "job")
    for draft in unfinished_imports.exclude(job__status__in=Job.UNFINISHED):
        drafts.discard_import(draft)
    Job.objects.filter(
        kind__in=TRANSIENT_JOB_KINDS, status=Job.Status.DONE, touched_at__lt=cutoff_time
    ).delete()
    for collection in Collection.objects.annotate(indexes=Count("index")).filter(indexes__gt=1):
        queueing.enqueue_job(revisions.PURGE_OLD_VERSIONS, collection.pk, Queue.BULK, lock=collection.lock)
