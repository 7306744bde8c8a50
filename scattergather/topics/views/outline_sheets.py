"""Downloading the outline as a spreadsheet, and previewing and applying an edited copy."""

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from scattergather.accounts.requests import Request
from scattergather.core.export_formats import get_export_format
from scattergather.core.web.downloads import download_export
from scattergather.core.web.pagination import get_page
from scattergather.core.web.requests import get_optional_integer
from scattergather.documents.services.access import Role
from scattergather.errors import READABLE_ERRORS, UserError
from scattergather.topics.models import Tree
from scattergather.topics.services import actions
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.actions.outlines import ApplyOutlineAction
from scattergather.topics.services.outline_sheets import export, reader, uploads

CHANGE_PAGE_SIZE = 200
MAX_LISTED_CONFLICTS = 500  # Each is a form field, and Django accepts 1,000.


def build_sheet_response(tree: Tree, format_name: str) -> StreamingHttpResponse:
    export_format = get_export_format(export.FORMATS, format_name)
    return download_export(export_format.write(tree), tree.slug, export_format)


@require_GET
def download_sheet(request: Request, tree_id: int) -> StreamingHttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    return build_sheet_response(tree, request.GET.get("format", "xlsx"))


@require_http_methods(["GET", "POST"])
def upload_sheet(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(
        request.user, tree_id, Role.CURATOR if request.method == "POST" else Role.VIEWER
    )
    context: dict[str, object] = {"tree": tree, "collection": tree.collection}
    if request.method == "POST":
        try:
            if (file := request.FILES.get("file")) is None:
                raise UserError("Choose the file that you edited.")
            task = uploads.store_upload(tree, request.user, file.read(reader.MAX_FILE_BYTES + 1))
            return redirect("outline-preview", tree.pk, task.pk)
        except READABLE_ERRORS as error:
            context["problem"] = error
    return render(request, "topics/outline_sheet.html", context)


@require_http_methods(["GET", "POST"])
def preview_sheet(request: Request, tree_id: int, upload_id: int) -> HttpResponse:
    tree, form = get_authorized_tree(request.user, tree_id, Role.CURATOR), request.POST
    context: dict[str, object] = {"tree": tree, "collection": tree.collection}
    if request.method == "POST":
        action = ApplyOutlineAction(
            errand=upload_id,
            overwrite=form.getlist("overwrite"),
            retire_missing="retire_missing" in form,
            reorder="reorder" in form,
        )
        try:
            edit = actions.perform_action(tree, request.user, action, get_optional_integer(form, "seen"))
        except READABLE_ERRORS as error:
            context["problem"] = error
        else:
            messages.success(request, f"{edit.summary}.")
            return redirect("tree-review", tree.pk)
    preview = uploads.build_preview(tree, upload_id)
    context |= {
        "preview": preview,
        "conflicts": preview.conflicts[:MAX_LISTED_CONFLICTS],
        "page": get_page(request, preview.changes, CHANGE_PAGE_SIZE),
    }
    return render(request, "topics/outline_preview.html", context)
