"""One page of a list of documents, as `exploration/steps/document_list.html` renders it for every host."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from django.core.paginator import Page
from django.http import HttpRequest

from scattergather.core.web.pagination import get_page
from scattergather.documents.services import presentation
from scattergather.exploration.annotations.services.marks import DocumentMarks, VisibleMarks

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

PAGE_SIZE = 20
# The query parameters that change how a list is displayed, but not which list it is.
DISPLAY_PARAMETERS = frozenset({"page", "doc", "order", "as_of", "list", "terms", "view", "scale", "focus"})

DetailLoader = Callable[[list[int]], Mapping[int, Any]]


@dataclass(frozen=True)
class DocumentRow:
    number: int
    shown: presentation.DisplayedDocument
    marked: DocumentMarks
    details: Any  # The host's value for its template blocks, or None.


@dataclass(frozen=True)
class DocumentList:
    rows: list[DocumentRow]
    page: Page[Any]
    selection_key: str  # Identifies the list to static/js/selection.js, on any page and in any order.

    @property
    def total_count(self) -> int:
        return self.page.paginator.count


def build_document_list(
    request: HttpRequest,
    marks: VisibleMarks,
    numbers: Sequence[int] | Integers,
    highlights: str | list[str] = "",
    load_details: DetailLoader = lambda _: {},
    page_size: int = PAGE_SIZE,
) -> DocumentList:
    """Return the page of the ordered document `numbers` that `request` asks for.

    `highlights` is a query or a list of terms. `load_details` is called once, with the numbers on the page.
    """
    page = get_page(request, numbers, page_size)
    page_numbers = [int(number) for number in page.object_list]
    collection = marks.reader.collection
    snippets = presentation.build_snippets(collection, page_numbers, highlights) if page_numbers else []
    marked = dict(zip(page_numbers, marks.list_document_marks(page_numbers), strict=True))
    details = load_details(page_numbers)
    rows = [
        DocumentRow(number := shown.document.number, shown, marked[number], details.get(number))
        for shown in snippets
    ]
    return DocumentList(rows, page, _build_selection_key(request))


def _build_selection_key(request: HttpRequest) -> str:
    parameters = sorted(
        (name, value)
        for name, values in request.GET.lists()
        for value in values
        if value and name not in DISPLAY_PARAMETERS
    )
    return f"{request.path}?{urlencode(parameters)}"
