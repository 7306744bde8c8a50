"""The download of a selection of documents, for the views and the API."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from dataclasses import replace

from django.http import HttpRequest, StreamingHttpResponse
from pyroaring import BitMap

from scattergather.core.export_formats import get_export_format
from scattergather.core.web.downloads import download_export
from scattergather.core.web.requests import API_PREFIX
from scattergather.exploration.analyses import pages
from scattergather.exploration.steps.formats import FORMATS, DocumentFormat, workbook
from scattergather.exploration.steps.formats.records import ExportSource
from scattergather.exploration.steps.services import document_export, step_analyses
from scattergather.exploration.steps.services.listing import StepListing


def download_documents(
    request: HttpRequest,
    selection: document_export.ExportSelection,
    stem: str,
    format_name: str,
    personal_notes: bool,
    formats: Mapping[str, DocumentFormat] = FORMATS,
) -> StreamingHttpResponse:
    """Return `selection` as an attachment whose filename starts with `stem`."""
    export_format = get_export_format(formats, format_name)
    chunks = document_export.write_file(selection, export_format, personal_notes)
    # Excel reads UTF-8 only with a byte order mark, which API clients do not expect.
    if export_format.extension == "csv" and not request.path.startswith(API_PREFIX):
        chunks = _prepend_byte_order_mark(chunks)
    return download_export(chunks, stem, export_format)


def download_step(
    request: HttpRequest,
    listing: StepListing,
    stem: str,
    format_name: str,
    personal_notes: bool,
    subset: BitMap | None = None,
) -> StreamingHttpResponse:
    """Like `download_documents`, but a workbook has summary sheets, and "html" is the default page."""
    selection = document_export.select_listing(listing, subset)

    def write_workbook(export: ExportSource) -> Iterator[bytes]:
        return workbook.write_workbook(export, step_analyses.build_summary_sheets(listing, selection.members))

    def write_page(_: ExportSource) -> Iterator[bytes]:
        return iter([step_analyses.render_default_page(listing)])

    formats = FORMATS | {
        "xlsx": replace(FORMATS["xlsx"], write=write_workbook),
        "html": DocumentFormat("Page of findings", "html", pages.CONTENT_TYPE, write_page),
    }
    return download_documents(request, selection, stem, format_name, personal_notes, formats)


def _prepend_byte_order_mark(chunks: Iterator[bytes]) -> Iterator[bytes]:
    yield BOM_UTF8
    yield from chunks  # Unlike itertools.chain, this closes `chunks` when the client disconnects.
