"""Enqueueing, awaiting, cancelling and retrying jobs."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services.liveness import get_process_id
from scattergather.core.jobs.status import JobResult
from scattergather.errors import ConflictError, UserError

logger = logging.getLogger(__name__)


def enqueue_job(kind: str, subject: int, queue: Queue, *, lock: str = "", after: Job | None = None) -> Job:
    process = get_process_id() if queue == Queue.OWN_PROCESS else ""
    job = Job.objects.create(kind=kind, subject=subject, queue=queue, lock=lock, after=after, process=process)
    send_job(job)
    return job


def enqueue_or_reuse_job(kind: str, subject: int, queue: Queue, *, lock: str) -> Job:
    """Like `enqueue_job`, but return the last job under `lock` if it is the same and has not started.

    For handlers that read all their input when they start. Call in the transaction that changes that input.
    """
    last_job = Job.objects.filter(lock=lock, status__in=Job.UNFINISHED).order_by("pk").last()
    if last_job and (last_job.kind, last_job.subject, last_job.queue) == (kind, subject, queue):
        # The update locks the row, so no worker claims the job before the caller's change is visible.
        unclaimed_job = Job.objects.filter(pk=last_job.pk, status=Job.Status.PENDING)
        if unclaimed_job.update(touched_at=last_job.touched_at):
            return last_job
    return enqueue_job(kind, subject, queue, lock=lock)


def get_predecessors(job: Job) -> QuerySet[Job]:
    """Return the unfinished jobs that must end before `job` starts."""
    condition = Q(pk=job.after_id)
    if job.lock:
        earlier_holders = Q(lock=job.lock, pk__lt=job.pk)
        if job.queue in (Queue.SCATTER, Queue.PREVIEW):  # A bulk job may be behind hours of unrelated work.
            earlier_holders &= ~Q(queue=Queue.BULK, status=Job.Status.PENDING)
        condition |= earlier_holders
    return Job.objects.filter(condition, status__in=Job.UNFINISHED)


def send_job(job: Job) -> None:
    """Publish `job` to the broker when the transaction commits. Duplicate messages are harmless."""
    if job.queue != Queue.OWN_PROCESS:
        transaction.on_commit(partial(_publish_message, job))


def send_successors(job: Job) -> None:
    """Send the pending jobs that may have become runnable now that `job` has ended."""
    pending_jobs = Job.objects.filter(status=Job.Status.PENDING).order_by("pk")
    holders = pending_jobs.filter(lock=job.lock) if job.lock else pending_jobs.none()
    next_holders = list(holders[:1])
    if next_holders and next_holders[0].queue == Queue.BULK:
        next_holders += holders.exclude(queue=Queue.BULK)[:1]
    for successor in dict.fromkeys([*next_holders, *pending_jobs.filter(after=job)]):
        send_job(successor)


def _publish_message(job: Job) -> None:
    from kombu.exceptions import OperationalError

    from scattergather.core.jobs.celery import RUN_JOB, app

    try:
        app.send_task(RUN_JOB, args=[job.pk], queue=job.queue)
    except OperationalError as error:
        logger.warning("The broker is unreachable, so job %s waits for the sweep: %s", job.pk, error)


def require_broker() -> None:
    from kombu.exceptions import OperationalError

    from scattergather.core.jobs.celery import app

    try:
        with app.connection() as broker:
            broker.ensure_connection(max_retries=1, interval_start=0)
    except OperationalError as error:
        raise UserError(f"The broker cannot be reached, so check REDIS_URL: {error}") from None


def get_latest_job(kind: str, subject: int) -> Job | None:
    return Job.objects.filter(kind=kind, subject=subject).order_by("pk").last()


def wait_for_job(job: Job, timeout: float) -> bool:
    """Wait up to `timeout` seconds for `job` to end, reload it, and return whether it has ended."""
    if not job.is_unfinished:
        return True
    started_at = time.monotonic()
    while (elapsed_seconds := time.monotonic() - started_at) < timeout and _is_job_unfinished(job.pk):
        if connection.vendor != "sqlite" and not connection.in_atomic_block:
            connection.close()  # Waiting requests would otherwise exhaust the pool.
        time.sleep(min(0.2, 0.001 + elapsed_seconds / 50))
    job.refresh_from_db()
    return not job.is_unfinished


def _is_job_unfinished(job_id: int) -> bool:
    with connection.cursor() as cursor:  # Building a queryset would take ten times as long as the query.
        cursor.execute(f"SELECT status FROM {Job._meta.db_table} WHERE id = %s", [job_id])
        return any(status in Job.UNFINISHED for (status,) in cursor.fetchall())


def wait_for_result(row: JobResult, timeout: float) -> None:
    """Wait up to `timeout` seconds for the job of a pending `row`, and reload the result if the job ends."""
    if row.status == "pending" and row.job and wait_for_job(row.job, timeout):
        with suppress(row.DoesNotExist):  # Another request deleted or replaced the row during the wait.
            row.refresh_from_db(fields=[row.result_field])


def wait_for_sequence(get_current_job: Callable[[], Job | None], timeout: float) -> None:
    """Wait up to `timeout` seconds for work in which each job enqueues the next."""
    deadline = time.monotonic() + timeout
    while (job := get_current_job()) and job.is_unfinished and wait_for_job(job, deadline - time.monotonic()):
        pass


def cancel_or_retry(job: Job, action: str | None) -> None:
    """Apply the button of templates/core/job.html whose value is `action`."""
    if action == "cancel":
        cancel_job(job)
    else:
        retry_job(job)


def cancel_job(job: Job) -> None:
    """Cancel `job` if it is pending. If it is running, it stops at its next progress report."""
    jobs = Job.objects.filter(pk=job.pk)
    if jobs.filter(status=Job.Status.PENDING).update(status=Job.Status.CANCELLED):
        send_successors(job)
    jobs.filter(status=Job.Status.RUNNING).update(cancel_requested=True)


def retry_job(job: Job) -> None:
    if job.queue == Queue.OWN_PROCESS:
        raise ConflictError(f"Job {job.pk} was started from the command line, so run that command again.")
    stopped_job = Job.objects.filter(pk=job.pk, status__in=[Job.Status.FAILED, Job.Status.CANCELLED])
    if stopped_job.update(
        status=Job.Status.PENDING,
        loss_count=0,
        cancel_requested=False,
        error="",
        activity="",
        fraction=None,
        touched_at=timezone.now(),
    ):
        send_job(job)
    job.refresh_from_db()
