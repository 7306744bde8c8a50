"""A POST repeated with the same Idempotency-Key takes effect once and returns the first response."""

import hashlib
import re
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import connection, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django_htmx.http import HttpResponseClientRefresh

from scattergather.accounts.authentication import get_bearer_token
from scattergather.accounts.idempotency.models import IdempotencyRecord
from scattergather.accounts.models import RateCounter, User
from scattergather.accounts.services.credentials import find_user_by_token, hash_secret
from scattergather.core.jobs.services.liveness import get_process_id, is_process_lost, run_periodically
from scattergather.core.web.requests import API_PREFIX
from scattergather.errors import ConflictError

RETENTION_PERIOD = timedelta(days=1)
WAIT_SECONDS = 10
MAX_STORED_PAGE_BYTES = 16 * 1024

_SECRET_RESPONSE_KEY = "scattergather.secret_response"
_SECRET_RESPONSE_BODY = (
    b'{"detail": "This was done already. Its response held a secret, returned only once."}'
)
_RESPONSE_LOST = (
    "The first request with this Idempotency-Key changed data, but the server failed before responding. "
    "It was not repeated. Check the result before sending it with a new key."
)
_WRITE_STATEMENT = re.compile(r"\s*(INSERT|UPDATE|DELETE)\b", re.IGNORECASE)


def mark_response_secret(request: HttpRequest) -> None:
    """Prevent storing the response to `request`. A repeat still has no effect, and gets status 409."""
    request.META[_SECRET_RESPONSE_KEY] = True


class _WriteRecorder:
    """A database execute wrapper that sets `has_written` no later than the request's first commit.

    One transaction around the view is not possible, since views wait for workers that must see their rows.
    """

    def __init__(self, row: QuerySet[IdempotencyRecord]) -> None:
        self._row = row
        self._is_committed = False

    def __call__(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if not self._is_recorded() and _is_request_write(sql):
            if not self._row.update(has_written=True):  # This process was presumed dead.
                raise ConflictError("A later request with the same Idempotency-Key has replaced this one.")
            transaction.on_commit(self._confirm_commit)
        return execute(sql, *arguments)

    def _confirm_commit(self) -> None:
        self._is_committed = True

    def _is_recorded(self) -> bool:
        # A rollback discards both the flag and the callback, so the next write sets the flag again.
        return self._is_committed or any(
            entry[1] == self._confirm_commit for entry in connection.run_on_commit
        )


def _is_request_write(sql: str) -> bool:
    bookkeeping_tables = (IdempotencyRecord._meta.db_table, RateCounter._meta.db_table)
    return bool(_WRITE_STATEMENT.match(sql)) and not any(table in sql for table in bookkeeping_tables)


class IdempotencyMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        key = request.headers.get("Idempotency-Key")
        if request.method != "POST" or not key or not (user := _find_request_user(request)):
            return self.get_response(request)

        if (
            expired_records := IdempotencyRecord.objects.filter(
                created_at__lt=timezone.now() - RETENTION_PERIOD
            )
        ).exists():
            expired_records.delete()
        fingerprint = _compute_fingerprint(request)
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            record, is_new = IdempotencyRecord.objects.get_or_create(
                user=user,
                key=hash_secret(key),
                defaults={"request": fingerprint, "process": get_process_id()},
            )
            if is_new:
                return self._handle_first_request(request, record)
            if record.request != fingerprint:
                return JsonResponse(
                    {"detail": f"Idempotency-Key {key[:80]!r} was used for another request."}, status=422
                )
            if record.status:
                return HttpResponse(bytes(record.body), status=record.status, headers=record.headers)
            if is_process_lost(record.process, record.touched_at):
                if record.has_written:
                    return _build_lost_response(request)
                IdempotencyRecord.objects.filter(pk=record.pk, status=None, has_written=False).delete()
            time.sleep(0.02)
        return JsonResponse(
            {"detail": f"The first request with Idempotency-Key {key[:80]!r} has not ended."}, status=409
        )

    def _handle_first_request(self, request: HttpRequest, record: IdempotencyRecord) -> HttpResponse:
        row = IdempotencyRecord.objects.filter(pk=record.pk)
        with (
            run_periodically(lambda: row.update(touched_at=timezone.now())),
            connection.execute_wrapper(_WriteRecorder(row)),
        ):
            response = self.get_response(request)
        if response.status_code >= 500 and row.filter(has_written=True).exists():
            _store_response(row, _build_lost_response(request))
        elif response.status_code >= 400 or response.streaming:  # No effect, so it may be retried.
            row.delete()
        elif _SECRET_RESPONSE_KEY in request.META:
            row.update(status=409, headers={"Content-Type": "application/json"}, body=_SECRET_RESPONSE_BODY)
        else:
            # Bound the stored size: an anonymous visitor's small request can return a large page.
            is_oversized = len(response.content) > MAX_STORED_PAGE_BYTES and not request.path_info.startswith(
                API_PREFIX
            )
            _store_response(row, HttpResponseClientRefresh() if is_oversized else response)
        return response


def _store_response(row: QuerySet[IdempotencyRecord], response: HttpResponse) -> None:
    row.update(status=response.status_code, headers=dict(response.headers), body=response.content)


def _build_lost_response(request: HttpRequest) -> HttpResponse:
    """Return the response to a repeat of a request that wrote data and then failed."""
    if "HX-Request" in request.headers:  # The reloaded page shows the result.
        return HttpResponseClientRefresh()
    return JsonResponse({"detail": _RESPONSE_LOST}, status=409)


def _find_request_user(request: HttpRequest) -> User | None:
    if request.path_info.startswith(API_PREFIX):
        return find_user_by_token(get_bearer_token(request))
    return request.user if request.user.is_authenticated else None


def _compute_fingerprint(request: HttpRequest) -> str:
    digest = hashlib.sha256(request.get_full_path().encode())
    if request.content_type == "multipart/form-data":  # The boundary differs per request.
        files = [
            (field, file.name, _hash_upload(file)) for field, files in request.FILES.lists() for file in files
        ]
        digest.update(repr((sorted(request.POST.lists()), files)).encode())
    else:
        digest.update(request.body)
    return digest.hexdigest()


def _hash_upload(file: UploadedFile[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()
