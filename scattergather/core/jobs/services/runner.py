"""Claiming a job and running its handler. Handlers must be idempotent."""

import errno
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services.liveness import get_process_id, run_periodically
from scattergather.core.jobs.services.queueing import get_predecessors, send_job, send_successors
from scattergather.core.jobs.services.recovery import LOSS_LIMIT, sweep_jobs
from scattergather.errors import READABLE_ERRORS, UserError

PROGRESS_INTERVAL_SECONDS = 0.2

logger = logging.getLogger(__name__)

ProgressListener = Callable[[str, float | None], None]


class JobInterruptedError(BaseException):
    """The job was cancelled or reassigned. A BaseException, so `except Exception` does not catch it."""


class JobContext:
    """The handler's interface to one run of a job."""

    def __init__(self, job: Job, listener: ProgressListener | None = None) -> None:
        self.job = job
        self._listener = listener
        self._reported_at = 0.0

    @property
    def _claimed_rows(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, claim_count=self.job.claim_count, status=Job.Status.RUNNING)

    def update_job(self, **fields: Any) -> bool:
        return bool(self._claimed_rows.update(touched_at=timezone.now(), **fields))

    def _update_or_interrupt(self, **fields: Any) -> None:
        if not self._claimed_rows.filter(cancel_requested=False).update(touched_at=timezone.now(), **fields):
            raise JobInterruptedError

    def report_progress(self, activity: str, fraction: float | None = None) -> None:
        """Store progress, or raise JobInterruptedError. Writes with a `fraction` are throttled."""
        if fraction is None or time.monotonic() - self._reported_at > PROGRESS_INTERVAL_SECONDS:
            self._reported_at = time.monotonic()
            self._update_or_interrupt(activity=activity, fraction=fraction)
            if self._listener:
                self._listener(activity, fraction)

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        """Open a transaction, or raise JobInterruptedError if this run no longer owns the job."""
        with transaction.atomic():
            self._update_or_interrupt()
            yield

    @contextmanager
    def open_final_transaction(self) -> Iterator[None]:
        """Open the transaction that stores the result and marks the job as done, atomically."""
        with transaction.atomic():
            self._update_or_interrupt(status=Job.Status.DONE)
            yield

    def requeue_job(self) -> None:
        """End this run and send the job to the back of its queue, so that other jobs get the worker."""
        self._update_or_interrupt(status=Job.Status.PENDING)
        send_job(self.job)


Handler = Callable[[int, JobContext], None]
Handlers = Mapping[str, Handler]  # By job kind. scattergather/tasks.py has the table.


def try_run_job(
    job_id: int, handlers: Handlers, listener: ProgressListener | None = None, *, ignore_order: bool = False
) -> bool:
    """Claim and run job `job_id`. Return False if it cannot be claimed."""
    job = _claim_job(job_id, ignore_order)
    if job is None:
        return False
    context, started_at = JobContext(job, listener), time.monotonic()
    try:
        with run_periodically(context.update_job):
            handlers[job.kind](job.subject, context)
        context.update_job(status=Job.Status.DONE)
    except JobInterruptedError:
        context.update_job(status=Job.Status.CANCELLED)
    except Exception as error:
        if isinstance(error, OperationalError) and not connection.in_atomic_block:
            connection.close()  # The database server may have restarted, so the job is retried.
            if job.queue != Queue.OWN_PROCESS and job.loss_count + 1 < LOSS_LIMIT:
                logger.warning(
                    "Job %s (%s) lost the database and will run again: %s", job.pk, job.kind, error
                )
                context.update_job(status=Job.Status.PENDING, loss_count=job.loss_count + 1)
                return True
        context.update_job(status=Job.Status.FAILED, error=_format_error(job, error))
    logger.info(
        "Job %s (%s %s) ended after %.2f s", job.pk, job.kind, job.subject, time.monotonic() - started_at
    )
    send_successors(job)
    return True


def run_job_inline(
    job: Job, handlers: Handlers, listener: ProgressListener | None = None, *, ignore_order: bool = False
) -> None:
    """Run a job in this process after its predecessors, and raise if it does not succeed.

    With `ignore_order`, the job runs ahead of pending predecessors.
    """
    pending_job = Job.objects.filter(pk=job.pk, status=Job.Status.PENDING)
    own_jobs = Job.objects.filter(
        status=Job.Status.PENDING, queue=Queue.OWN_PROCESS, process=get_process_id()
    )
    # Without a heartbeat, the sweep would fail this process's pending jobs while another job runs here.
    with run_periodically(lambda: own_jobs.update(touched_at=timezone.now())):
        while pending_job.exists() and not try_run_job(job.pk, handlers, listener, ignore_order=ignore_order):
            if listener:
                listener("Waiting for other work on this collection", None)
            sweep_jobs()  # Without a supervisor, nothing else releases a dead process's lock.
            # No worker may be running, and another command may be waiting for a job of this process.
            candidates = [*_collect_predecessors(job), *own_jobs.filter(pk__lt=job.pk).order_by("pk")]
            if not any(
                try_run_job(candidate.pk, handlers, listener)
                for candidate in candidates
                if _can_run_inline(candidate)
            ):
                time.sleep(0.2)
    job.refresh_from_db()
    if job.status != Job.Status.DONE:
        raise UserError(job.error or f"Job {job.pk} ({job.kind}) was cancelled.")


def _collect_predecessors(job: Job) -> list[Job]:
    """Return the transitive predecessors of `job`, in id order."""
    predecessors: set[Job] = set()
    unvisited = [job]
    while unvisited:
        discovered = set(get_predecessors(unvisited.pop())) - predecessors
        predecessors |= discovered
        unvisited += discovered
    return sorted(predecessors, key=lambda predecessor: predecessor.pk)


def _can_run_inline(job: Job) -> bool:
    return job.queue != Queue.OWN_PROCESS or job.process == get_process_id()


def _claim_job(job_id: int, ignore_order: bool) -> Job | None:
    claimable = Job.objects.filter(pk=job_id, status=Job.Status.PENDING)
    job = claimable.first()
    if job is None or (not ignore_order and get_predecessors(job).exists()):
        return None
    try:
        with transaction.atomic():
            claimed_count = claimable.update(
                status=Job.Status.RUNNING,
                claim_count=F("claim_count") + 1,
                process=get_process_id(),
                touched_at=timezone.now(),
            )
            return Job.objects.get(pk=job_id) if claimed_count else None
    except IntegrityError:  # Another job holds the lock, and sends this one again when it ends.
        return None


def _format_error(job: Job, error: Exception) -> str:
    if isinstance(error, READABLE_ERRORS):
        return str(error)
    if isinstance(error, MemoryError):
        return "The server ran out of memory."
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "disk is full" in str(error):
        return "The server's disk is full. Free some space, then try again."
    logger.error("Job %s (%s) failed", job.pk, job.kind, exc_info=error)
    return f"An unexpected {type(error).__name__} stopped job {job.pk}; the server's log has the details."
