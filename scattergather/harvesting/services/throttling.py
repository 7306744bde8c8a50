"""Rate-limited, retried requests to a source, in time slices that free the worker for other jobs."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import JobContext, JobInterruptedError
from scattergather.errors import UserError
from scattergather.harvesting.models import FetchState, Harvest, Source
from scattergather.harvesting.protocols.client import RetryableError, SourceClient, open_client

FETCH_PAGES = "fetch_pages"
DESCRIBE_SOURCE = "describe_source"

TIME_SLICE_SECONDS = 10  # After this, the job is enqueued again.
MAX_SLEEP_SECONDS = 10  # For a longer delay, the job ends and the scheduler resumes it.
BACKOFF_SECONDS = (2, 8, 30, 120, 600)
MAX_RATE_LIMIT_RETRIES = 20
MAX_RETRY_AFTER_SECONDS = 7 * 24 * 3600


def update_fields(fetch_state: FetchState, **fields: Any) -> None:
    """Write `fields` to the row of `fetch_state`. Interrupt the job if the row was deleted."""
    if not type(fetch_state)._base_manager.filter(pk=fetch_state.pk).update(**fields):
        raise JobInterruptedError
    for name, value in fields.items():
        setattr(fetch_state, name, value)


def enqueue_fetch(fetch_state: Source | Harvest, queue: Queue = Queue.BULK) -> None:
    """Enqueue the next time slice. Call in a transaction. The lock serializes requests per source."""
    is_source = isinstance(fetch_state, Source)
    source = fetch_state if isinstance(fetch_state, Source) else fetch_state.subscription.source
    job = queueing.enqueue_job(
        DESCRIBE_SOURCE if is_source else FETCH_PAGES, fetch_state.pk, queue, lock=source.lock
    )
    update_fields(fetch_state, job=job, resume_at=None)


@transaction.atomic
def resume_if_due(fetch_state: Source | Harvest, queue: Queue = Queue.BULK) -> None:
    """Enqueue `fetch_state` if `resume_at` has passed. The conditional update makes concurrent calls safe."""
    due_rows = type(fetch_state)._base_manager.filter(pk=fetch_state.pk, resume_at__lte=timezone.now())
    if due_rows.update(resume_at=None):
        enqueue_fetch(fetch_state, queue)


def run_time_slice(
    fetch_state: Source | Harvest, source: Source, context: JobContext, step: Callable[[SourceClient], bool]
) -> None:
    """Call `step` until the time slice ends. It makes one request and returns whether more remain."""
    deadline = time.monotonic() + TIME_SLICE_SECONDS
    with open_client(source) as client:
        while (delay := (source.not_before - timezone.now()).total_seconds()) <= MAX_SLEEP_SECONDS:
            time.sleep(max(0, delay))
            context.report_progress(_describe_activity(fetch_state))
            if not _attempt_request(fetch_state, source, lambda: step(client)):
                return
            if time.monotonic() >= deadline:
                with context.open_final_transaction():
                    enqueue_fetch(fetch_state, Queue(context.job.queue))
                return
    with context.open_final_transaction():
        update_fields(fetch_state, resume_at=source.not_before)


def _attempt_request(fetch_state: FetchState, source: Source, step: Callable[[], bool]) -> bool:
    delay = source.pause_seconds
    try:
        has_more = step()
    except RetryableError as error:
        update_fields(fetch_state, last_error=str(error), failure_count=fetch_state.failure_count + 1)
        backoff = BACKOFF_SECONDS[min(fetch_state.failure_count, len(BACKOFF_SECONDS)) - 1]
        delay = max(
            delay, backoff if error.retry_after is None else min(error.retry_after, MAX_RETRY_AFTER_SECONDS)
        )
        if fetch_state.failure_count > (
            len(BACKOFF_SECONDS) if error.retry_after is None else MAX_RATE_LIMIT_RETRIES
        ):
            delay = source.pause_seconds if error.retry_after is None else delay
            raise UserError(f"{error} That was attempt {fetch_state.failure_count} in a row.") from None
        return True
    finally:
        source.not_before = timezone.now() + timedelta(seconds=delay)
        Source.objects.filter(pk=source.pk).update(not_before=source.not_before)
    if fetch_state.failure_count:
        update_fields(fetch_state, last_error="", failure_count=0)
    return has_more


def _describe_activity(fetch_state: Source | Harvest) -> str:
    if isinstance(fetch_state, Source):
        return "Asking what it offers"
    return f"Fetching page {fetch_state.page_count + 1:,}"


def stop_fetch(fetch_state: FetchState) -> None:
    if fetch_state.job:
        queueing.cancel_job(fetch_state.job)
    type(fetch_state)._base_manager.filter(pk=fetch_state.pk).update(resume_at=None)
