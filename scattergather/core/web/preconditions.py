"""Optimistic concurrency control for every form and route that overwrites stored state.

A version is derived from the values that a write replaces, so it needs no column and no writer can forget to
increment it. Forms send it as `expected_version`, and API clients as `If-Match`.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from scattergather.errors import NotFoundError

type State = Mapping[str, object]  # Values keyed by their user-visible labels.

VERSION_FIELD = "expected_version"
ETAG_META_KEY = "scattergather.etag"
DIGEST_LENGTH = 12

# The `openapi_extra` of a route that uses `guard_write`.
CONDITIONAL: dict[str, Any] = {
    "parameters": [
        {
            "name": "If-Match",
            "in": "header",
            "required": False,
            "schema": {"type": "string"},
            "description": "The ETag of an earlier response. The request is refused unless it is current.",
        }
    ],
    "responses": {412: {"description": "If-Match is not the current ETag, so nothing was changed."}},
}


class StaleWriteError(Exception):
    """Not a UserError, so that a view that re-renders its form on invalid input does not catch it."""

    def __init__(self, state: State, expected_version: str) -> None:
        super().__init__("Nothing was saved, because this has been changed since you loaded it.")
        self.version = compute_version(state)
        self.changed_values = {
            label: _format_value(value)
            for label, value in state.items()
            if _compute_digest(label, value) not in expected_version
        }


def compute_version(state: State) -> str:
    """Return one digest per value of `state`, joined, so that a conflict can list the changed values."""
    return ".".join(_compute_digest(label, value) for label, value in state.items())


def set_etag(request: HttpRequest, state: State) -> None:
    """Make the middleware send the version of `state` as the response's ETag."""
    request.META[ETAG_META_KEY] = f'"{compute_version(state)}"'


@contextmanager
def guard_write[Row: Model](
    request: HttpRequest, row: Row, get_state: Callable[[Row], State]
) -> Iterator[None]:
    """Lock and reload `row`, check the request's precondition, and run the block in the same transaction.

    `row` is one that every writer of the state locks or updates. A request without a precondition passes.
    """
    with transaction.atomic():
        try:
            row.refresh_from_db(from_queryset=type(row)._base_manager.select_for_update(no_key=True))
        except ObjectDoesNotExist:
            raise NotFoundError(f"This {row._meta.verbose_name} has been deleted.") from None
        expected_version = request.headers.get("If-Match", request.POST.get(VERSION_FIELD))
        if expected_version not in (None, "*"):
            require_version(get_state(row), expected_version)
        yield
        if request.method in ("PUT", "PATCH"):
            set_etag(request, get_state(row))


def require_version(state: State, expected_version: str) -> None:
    # If-Match may list several ETags, and a compressing proxy adds "W/" or "-gzip" to each.
    if compute_version(state) not in re.findall(r"[0-9a-f.]+", expected_version):
        raise StaleWriteError(state, expected_version)


def _compute_digest(label: str, value: object) -> str:
    return salted_hmac(__name__, repr((label, value)), algorithm="sha256").hexdigest()[:DIGEST_LENGTH]


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else str(value)
