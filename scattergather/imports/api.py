from typing import Any

from django.http import StreamingHttpResponse
from ninja import Body, File, Form, Router, Schema, Status, UploadedFile
from pydantic import TypeAdapter, ValidationError

from scattergather.accounts.requests import ApiRequest
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.status import get_error
from scattergather.core.web.downloads import CSV_CONTENT_TYPE, build_download_response
from scattergather.core.web.schemas import Wait
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.errors import UserError
from scattergather.imports.models import Import
from scattergather.imports.services import corrections, drafts, imports, undo
from scattergather.imports.services.access import get_authorized_import
from scattergather.imports.services.report import iter_report_csv
from scattergather.readers import ReadOptions

router = Router(tags=["imports"])


class ImportOut(Schema):
    id: int
    status: str
    options: dict[str, Any]
    preview: dict[str, Any] | None
    counts: dict[str, int] | None
    rejections: list[dict[str, str]]
    notices: list[str]
    activity: str
    error: str

    @staticmethod
    def resolve_activity(import_: Import) -> str:
        job = import_.undo_job or import_.job
        return job.activity if job and job.is_unfinished else ""

    @staticmethod
    def resolve_error(import_: Import) -> str:
        job = import_.undo_job or import_.job
        return get_error(job)

    @staticmethod
    def resolve_status(import_: Import) -> str:
        return "undoing" if import_.undo_job and import_.undo_job.is_unfinished else import_.status


@router.post(
    "/collections/{slug}/imports", operation_id="scattergather_importing_api_upload", response=ImportOut
)
def upload_files(
    request: ApiRequest,
    slug: str,
    files: File[list[UploadedFile]],
    options: Form[str] = "{}",
    preview: Form[bool] = False,
) -> Import:
    """Import files. `options` is a JSON object, as for `start`. With `preview`, only create a draft."""
    collection = get_authorized_collection(request.auth, slug, Role.CURATOR)
    try:
        read_options = TypeAdapter(ReadOptions).validate_json(options, extra="forbid")
    except ValidationError as error:
        first_error = error.errors()[0]
        raise UserError(
            f"The options cannot be used: {first_error['msg']} {list(first_error['loc']) or ''}".strip()
        ) from None
    draft = drafts.create_draft(request.auth, collection, [(str(file.name), file) for file in files])
    (drafts.enqueue_preview if preview else imports.start_import)(draft, read_options)
    return draft


@router.get(
    "/imports/{int:import_id}", operation_id="scattergather_importing_api_get_import", response=ImportOut
)
def get_import(request: ApiRequest, import_id: int, wait: Wait = 0) -> Import:
    import_ = get_authorized_import(request.auth, import_id)
    drafts.wait_for_import(import_, wait)
    return import_


@router.post(
    "/imports/{int:import_id}/start", operation_id="scattergather_importing_api_start", response=ImportOut
)
def start_import(request: ApiRequest, import_id: int, options: Body[ReadOptions]) -> Import:
    draft = get_authorized_import(request.auth, import_id)
    imports.start_import(draft, options)
    return draft


@router.post(
    "/imports/{int:import_id}/cancel", operation_id="scattergather_importing_api_cancel", response=ImportOut
)
def cancel_import(request: ApiRequest, import_id: int) -> Import:
    if job := get_authorized_import(request.auth, import_id).job:
        queueing.cancel_job(job)
    return get_authorized_import(request.auth, import_id)


@router.post(
    "/imports/{int:import_id}/retry",
    operation_id="scattergather_importing_api_retry_import",
    response=ImportOut,
)
def retry_import(request: ApiRequest, import_id: int) -> Import:
    import_ = get_authorized_import(request.auth, import_id)
    if import_.job:
        queueing.retry_job(import_.job)
    return import_


@router.post("/imports/{int:import_id}/undo", operation_id="undo_import", response=ImportOut)
def undo_import(request: ApiRequest, import_id: int) -> Import:
    """Remove the documents that the latest import added, and restore those that it updated."""
    import_ = get_authorized_import(request.auth, import_id, Role.OWNER)
    undo.enqueue_undo(import_)
    return import_


@router.put("/imports/{int:import_id}/files/{file_key}", operation_id="correct_file", response=ImportOut)
def correct_file(request: ApiRequest, import_id: int, file_key: str, options: Body[ReadOptions]) -> Import:
    """Set the column options of one file of a draft, by its `key` in the preview, and preview it again."""
    draft = get_authorized_import(request.auth, import_id)
    corrections.set_correction(draft, file_key, options)
    drafts.enqueue_preview(draft, ReadOptions(**draft.options))
    return draft


@router.delete(
    "/imports/{int:import_id}", operation_id="scattergather_importing_api_discard", response={204: None}
)
def discard_import(request: ApiRequest, import_id: int) -> Status[None]:
    drafts.discard_import(get_authorized_import(request.auth, import_id))
    return Status(204, None)


@router.get("/imports/{int:import_id}/report", operation_id="scattergather_importing_api_report")
def get_import_report(request: ApiRequest, import_id: int) -> StreamingHttpResponse:
    """Download the outcome of every record, as CSV."""
    return build_download_response(
        iter_report_csv(get_authorized_import(request.auth, import_id)),
        f"import-{import_id}.csv",
        CSV_CONTENT_TYPE,
    )
