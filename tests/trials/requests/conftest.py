import logging
import socket
from contextlib import contextmanager

import pytest
from django.db import transaction

from scattergather.imports.services import demo
from tests.app.conftest import _database_and_files, collection, owner, step  # noqa: F401
from tests.app.factories import read_content, run_jobs, run_jobs_inline


class ErrorRecorder(logging.Handler):
    """Record server errors and failed jobs, with one example per source line and exception type."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.errors, self.request_count, self._request_description = {}, 0, ""

    def emit(self, record):
        if record.exc_info:
            trace = logging.Formatter().formatException(record.exc_info).splitlines()
            project_frames = [
                line.strip() for line in trace if "File" in line and "site-packages" not in line
            ]
            self.errors.setdefault(
                (project_frames[-1], record.exc_info[0]),
                f"{self._request_description[:400]}\n  {project_frames[-1]}\n  {record.exc_info[1]!r:.300}",
            )

    @contextmanager
    def record_request(self, description):
        """Yield a function that consumes a response and runs its jobs. Roll back on exit."""
        self._request_description, self.request_count = description, self.request_count + 1
        with transaction.atomic():
            yield self._consume_response
            transaction.set_rollback(True)

    @staticmethod
    def _consume_response(response):
        if response.status_code < 400:
            if not response.get("Content-Type", "").startswith("text/event-stream"):
                read_content(response)
            run_jobs()


@pytest.fixture(autouse=True)
def _no_network(monkeypatch, tmp_path):
    """Block network access, so that a generated URL or model name is never resolved."""

    def raise_network_error(*_, **__):
        raise socket.gaierror("Network access is disabled in tests/trials/requests.")

    monkeypatch.setattr(socket, "getaddrinfo", raise_network_error)
    monkeypatch.setattr(socket.socket, "connect", raise_network_error)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "no-models"))


@pytest.fixture
def error_recorder(monkeypatch):
    run_jobs_inline(monkeypatch)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr(demo, "_iter_passages", list)
    handler = ErrorRecorder()
    logging.getLogger().addHandler(handler)
    yield handler
    logging.getLogger().removeHandler(handler)
    print(f"{handler.request_count:,} requests")
