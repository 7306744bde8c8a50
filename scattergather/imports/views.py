from codecs import BOM_UTF8
from dataclasses import replace
from itertools import chain
from typing import Any

from django.http import HttpResponse, QueryDict, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from scattergather.accounts.requests import Request
from scattergather.core.jobs.services import queueing
from scattergather.core.option_fields import list_option_fields
from scattergather.core.web.downloads import CSV_CONTENT_TYPE, build_download_response
from scattergather.core.web.option_forms import parse_options
from scattergather.documents.services.access import Role, get_authorized_collection, get_collection_role
from scattergather.documents.services.collections import create_collection
from scattergather.errors import UserError
from scattergather.imports.models import OUTCOMES, Import
from scattergather.imports.services import collection_creation, corrections, demo, drafts, imports, undo
from scattergather.imports.services.access import get_authorized_import
from scattergather.imports.services.report import iter_report_csv
from scattergather.readers import ReadOptions
from scattergather.readers.options import COLUMN_OPTIONS

PREVIEW_WAIT_SECONDS = 2


def _get_uploads(request: Request) -> list[drafts.Upload]:
    files = request.FILES.getlist("files")
    if not files:
        raise UserError("Choose at least one file.")
    # Django strips directories from an uploaded file's name, so the page sends the paths separately.
    paths = request.POST.getlist("paths")
    return list(
        zip(paths if len(paths) == len(files) else [str(file.name) for file in files], files, strict=True)
    )


def _finish_upload(request: Request, draft: Import) -> HttpResponse:
    if "more" not in request.POST:
        drafts.enqueue_preview(draft, ReadOptions(**draft.options))
    return redirect("import", draft.pk)


@require_POST
def upload_files(request: Request, slug: str | None = None) -> HttpResponse:
    """Create a draft import. Without `slug`, also create a collection named after the first path."""
    uploads = _get_uploads(request)
    if slug:
        collection = get_authorized_collection(request.user, slug, Role.CURATOR)
    else:
        collection = create_collection(
            request.user, collection_creation.derive_collection_name(uploads[0][0])
        )
    return _finish_upload(request, drafts.create_draft(request.user, collection, uploads))


@require_POST
def upload_more_files(request: Request, import_id: int) -> HttpResponse:
    draft = get_authorized_import(request.user, import_id)
    drafts.add_uploads(draft, _get_uploads(request))
    return _finish_upload(request, draft)


@require_POST
def load_demo(request: Request) -> HttpResponse:
    draft = demo.create_demo_draft(request.user)
    imports.start_import(draft, ReadOptions())
    return redirect("import", draft.pk)


@require_GET
def show_import(request: Request, import_id: int) -> HttpResponse:
    import_ = get_authorized_import(request.user, import_id)
    drafts.wait_for_import(import_, 0.3 if import_.started else PREVIEW_WAIT_SECONDS)
    files = import_.preview["files"] if import_.preview else []
    counts = import_.counts or {}
    context = {
        "import": import_,
        "collection": import_.collection,
        "job": import_.job,
        "counts": [(name, counts[name]) for name in (*OUTCOMES, "withdrawn") if name in counts],
        "tables": [_build_table_context(file) for file in files if file.get("key")],
        "other_files": [file for file in files if not file.get("key")],
        "options": [
            field
            for field in list_option_fields(ReadOptions(**import_.options))
            if field.name not in COLUMN_OPTIONS
        ],
        "can_undo": get_collection_role(import_.collection, request.user) == Role.OWNER
        and undo.is_undoable(import_),
    }
    return render(request, "imports/import.html", context)


def _build_table_context(file: dict[str, Any]) -> dict[str, Any]:
    fields = [
        replace(field, name=f"{file['key']}-{field.name}")
        for field in list_option_fields(ReadOptions(**file["options"]))
        if field.name in COLUMN_OPTIONS
    ]
    open_questions, separation_name = file.get("open_questions"), f"{file['key']}-separate_answers"
    if not open_questions:
        can_separate = len(file["text_fields"]) > 1 or file["options"].get("separate_answers")
        return {
            **file,
            "fields": [field for field in fields if can_separate or field.name != separation_name],
        }
    # A survey has its own controls for both options.
    questions = [name for name in file["columns"] if name in (*open_questions, *file["text_fields"])]
    return {
        **file,
        "fields": [
            field for field in fields if field.name not in (separation_name, f"{file['key']}-text_fields")
        ],
        "questions": questions,
        "other_columns": [name for name in file["columns"] if name not in questions],
    }


def _apply_form(draft: Import, form: QueryDict) -> ReadOptions:
    """Set the corrections of each file in `form` on `draft`, and return the options of the whole import."""
    for key in form.getlist("file_key"):
        file_form = QueryDict(mutable=True)
        for name in COLUMN_OPTIONS:
            file_form.setlist(name, form.getlist(f"{key}-{name}") or [""])
        corrections.set_correction(draft, key, ReadOptions(**parse_options(file_form, ReadOptions())))
    return ReadOptions(**parse_options(form, ReadOptions(**draft.options)))


@require_POST
def undo_import(request: Request, import_id: int) -> HttpResponse:
    undo.enqueue_undo(get_authorized_import(request.user, import_id, Role.OWNER))
    return redirect("import", import_id)


@require_POST
def control_import(request: Request, import_id: int) -> HttpResponse:
    import_ = get_authorized_import(request.user, import_id)
    action = request.POST.get("action", "preview")
    if action == "discard":
        drafts.discard_import(import_)
        if collection_creation.delete_unused_collection(import_, request.user):
            return redirect("home")
        return redirect("collection", import_.collection.slug)
    if action == "cancel" and import_.job:
        queueing.cancel_job(import_.job)
    elif action == "retry" and import_.job:
        queueing.retry_job(import_.job)
    elif action == "reopen":
        drafts.reopen_import(import_)
    elif action == "start":
        imports.start_import(import_, _apply_form(import_, request.POST))
    else:
        drafts.enqueue_preview(import_, _apply_form(import_, request.POST))
    return redirect("import", import_.pk)


@require_GET
def download_report(request: Request, import_id: int) -> StreamingHttpResponse:
    chunks = iter_report_csv(get_authorized_import(request.user, import_id))
    return build_download_response(chain([BOM_UTF8], chunks), f"import-{import_id}.csv", CSV_CONTENT_TYPE)
