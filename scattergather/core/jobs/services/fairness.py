"""Sharing the scatter workers among users."""

from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services.liveness import list_live_workers

MIN_LARGE_DOCUMENT_COUNT = 10_000


def choose_user_lock(user_id: int, sequence_number: int, document_count: int) -> str:
    """Return a lock that keeps one user's backlog from occupying every scatter worker.

    Jobs of one size class share one lock fewer than there are workers. The classes are separate so that a
    user's small job does not wait for their large ones.
    """
    size_class = "large" if document_count >= MIN_LARGE_DOCUMENT_COUNT else "small"
    worker_count = sum(Queue.SCATTER in worker.queues for worker in list_live_workers())
    return f"user:{user_id}:{size_class}:{sequence_number % max(worker_count - 1, 1)}"
