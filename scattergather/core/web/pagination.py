"""Pagination: `?page=` for HTML views (see core/pagination.html), and `?offset=&limit=` for the API."""

from typing import Annotated, Any, Protocol

from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from ninja import Field

MAX_LIMIT = 1000

Offset = Annotated[int, Field(ge=0, le=2**31 - 1, description="The number of items to skip.")]
Limit = Annotated[int, Field(ge=1, le=MAX_LIMIT, description="The maximum number of items to return.")]


class Sliceable[Slice](Protocol):
    """A list, queryset, array or bitmap."""

    def __getitem__(self, index: slice, /) -> Slice: ...


def get_page(request: HttpRequest, items: Any, page_size: int, parameter: str = "page") -> Page[Any]:
    """Return the page of `items` whose number is in the query parameter named `parameter`.

    A missing or malformed number gives the first page, and a number out of range gives the last.
    """
    return Paginator(items, page_size).get_page(request.GET.get(parameter))


def slice_items[Slice](items: Sliceable[Slice], offset: int, limit: int | None) -> Slice:
    """Return `limit` items from index `offset`, or all from `offset` if `limit` is None."""
    return items[offset : None if limit is None else offset + limit]
