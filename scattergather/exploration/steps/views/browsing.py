"""The page that lists, searches and filters a whole collection without a session."""

from contextlib import suppress

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET
from pyroaring import BitMap

from scattergather.accounts.requests import Request
from scattergather.core.web.requests import get_integer_list
from scattergather.documents.services.access import Role, can_role_explore
from scattergather.documents.services.indexing import open_index
from scattergather.errors import ConflictError
from scattergather.exploration.steps.formats import FORMATS
from scattergather.exploration.steps.services import document_export
from scattergather.exploration.steps.views.exports import create_export_response
from scattergather.exploration.steps.views.list_queries import get_listing
from scattergather.exploration.steps.views.panels import build_panel


@require_GET
def browse_documents(request: Request, slug: str) -> HttpResponse:
    listing = get_listing(request, slug=slug)
    reader = listing.marks.reader
    context = {
        "collection": reader.collection,
        "reader": reader,
        "listing": listing,
        "can_curate": (reader.role or 0) >= Role.CURATOR,
        "can_explore": can_role_explore(reader.collection, reader.role),
        "formats": FORMATS,
    }
    if reader.accessible_documents:
        context["panel"] = build_panel(request, listing)
        with suppress(ConflictError):  # The index is being rebuilt.
            context["is_dated"] = bool(open_index(reader.collection).fields.days.any())
    template_name = "panel" if request.htmx.target == "panel" else "documents"
    return render(request, f"exploration/steps/{template_name}.html", context)


@require_GET
def export_documents(request: Request, slug: str) -> StreamingHttpResponse:
    selected = BitMap(get_integer_list(request.GET, "number")) or None
    return create_export_response(
        request, document_export.select_from_collection(get_listing(request, slug=slug), selected), slug
    )
