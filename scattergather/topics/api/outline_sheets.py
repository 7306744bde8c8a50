"""The outline as a spreadsheet."""

from typing import Literal

from django.http import StreamingHttpResponse
from ninja import Field, File, Router, Schema, UploadedFile

from scattergather.accounts.requests import ApiRequest
from scattergather.documents.services.access import Role
from scattergather.topics.api.paths import TREE_PATH
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.outline_sheets import reader, uploads
from scattergather.topics.views.outline_sheets import build_sheet_response

router = Router(tags=["topic trees"])


class LaterEditOut(Schema):
    version: int
    author: str
    summary: str


class CellChangeOut(Schema):
    line: int | None
    topic: int = Field(description="Negative for a new topic.")
    label: str
    column: str
    current: str
    text: str
    conflict: LaterEditOut | None
    key: str = Field(description="For a conflict, the value to list in `overwrite`.")


class OutlinePreviewOut(Schema):
    errand: int
    version: int
    changes: list[CellChangeOut]
    conflicts: list[CellChangeOut]
    conversions: list[CellChangeOut] = Field(
        description="Cells that a spreadsheet altered. They are ignored."
    )
    missing: list[CellChangeOut] = Field(description="Topics whose rows were deleted.")
    warnings: list[str]
    is_reordered: bool
    obstacle: str


@router.get(TREE_PATH + "/outline", operation_id="export_outline_sheet")
def export_outline_sheet(
    request: ApiRequest, tree_id: int, format: Literal["csv", "xlsx"] = "csv"
) -> StreamingHttpResponse:
    return build_sheet_response(get_authorized_tree(request.auth, tree_id, Role.VIEWER), format)


@router.post(TREE_PATH + "/outline", operation_id="preview_outline_sheet", response=OutlinePreviewOut)
def preview_outline_sheet(
    request: ApiRequest, tree_id: int, file: File[UploadedFile]
) -> uploads.OutlinePreview:
    """Preview an edited outline. Apply it with an `apply_outline` edit."""
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    task = uploads.store_upload(tree, request.auth, file.read(reader.MAX_FILE_BYTES + 1))
    return uploads.build_preview(tree, task.pk)
