"""Document downloads and the session report."""

import orjson
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET
from pyroaring import BitMap

from scattergather.accounts.requests import Request
from scattergather.core.web.requests import get_integer_list
from scattergather.documents.services.access import Role
from scattergather.exploration.annotations.services.access import create_session_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.services.access import get_authorized_session
from scattergather.exploration.steps.downloads import download_documents, download_step
from scattergather.exploration.steps.services import document_export, reports
from scattergather.exploration.steps.views.list_queries import get_authorized_listing


def create_export_response(
    request: Request, selection: document_export.ExportSelection, file_stem: str
) -> StreamingHttpResponse:
    """Call `download_documents` with the `format` and `personal_notes` query parameters."""
    return download_documents(request, selection, file_stem, *_parse_export_options(request))


def _parse_export_options(request: Request) -> tuple[str, bool]:
    return request.GET.get("format", "csv"), request.GET.get("personal_notes") == "true"


@require_GET
def export_step(request: Request, step_id: int) -> StreamingHttpResponse:
    listing = get_authorized_listing(request, step_id)
    file_stem = f"{listing.step.session.collection.slug}-step-{step_id}"
    if listing.cluster:
        file_stem += f"-group-{listing.cluster.index + 1}"
    subset = BitMap(get_integer_list(request.GET, "number")) or None
    return download_step(request, listing, file_stem, *_parse_export_options(request), subset)


@require_GET
def show_report(request: Request, session_id: int) -> HttpResponse:
    session = get_authorized_session(request.user, session_id, Role.VIEWER)
    reader = create_session_reader(session, request.user)
    session_report = reports.build_report(VisibleMarks(reader), session)
    api_calls = [(entry, orjson.dumps(entry.body).decode()) for entry in session_report.entries]
    context = {
        "session": session,
        "collection": session.collection,
        "reader": reader,
        "report": session_report,
    }
    return render(request, "exploration/steps/report.html", context | {"calls": api_calls})
