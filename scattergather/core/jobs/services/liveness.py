"""Heartbeats, and detection of dead processes."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import psutil
from django.db import Error, connection
from django.utils import timezone

from scattergather.core.jobs.models import Queue, Worker

HEARTBEAT_SECONDS = 5
HEARTBEAT_TIMEOUT = timedelta(seconds=45)

logger = logging.getLogger(__name__)


def get_process_id() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def is_process_lost(process: str, touched_at: datetime) -> bool:
    host, _, pid = process.rpartition(":")
    if host == socket.gethostname() and not psutil.pid_exists(int(pid)):
        return True
    return timezone.now() - touched_at > HEARTBEAT_TIMEOUT


@contextmanager
def run_periodically(
    callback: Callable[[], object], interval_seconds: float = HEARTBEAT_SECONDS
) -> Iterator[None]:
    """Call `callback` every `interval_seconds` in a background thread while the block runs."""
    stop_event = threading.Event()

    def run_loop() -> None:
        while not stop_event.wait(interval_seconds):
            try:
                callback()
            except Error as error:
                logger.warning("The database is unreachable: %s", error)
            finally:
                connection.close()

    threading.Thread(target=run_loop, daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()


def register_worker(queues: list[str]) -> None:
    Worker.objects.update_or_create(
        process=get_process_id(), defaults={"queues": queues, "touched_at": timezone.now()}
    )


def list_live_workers() -> list[Worker]:
    workers = Worker.objects.order_by("process")
    return [worker for worker in workers if not is_process_lost(worker.process, worker.touched_at)]


def has_scatter_worker() -> bool:
    return any(Queue.SCATTER in worker.queues for worker in list_live_workers())
