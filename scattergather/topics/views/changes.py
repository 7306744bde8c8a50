"""JSON endpoints through which the editor's JavaScript applies or proposes edits."""

from dataclasses import asdict

from django.http import JsonResponse
from django.views.decorators.http import require_POST

from scattergather.accounts.requests import Request
from scattergather.core.web.requests import get_integer, get_optional_integer
from scattergather.documents.services.access import Role
from scattergather.topics.models import Operation
from scattergather.topics.services import actions, history, proposals
from scattergather.topics.services.access import get_authorized_tree


def _build_response(operation: Operation | None, added_ids: list[int] | None = None) -> JsonResponse:
    return JsonResponse(
        {"summary": operation.summary if operation else "Nothing changed", "added": added_ids or []}
    )


@require_POST
def apply_edit(request: Request, tree_id: int) -> JsonResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    action = actions.parse_action(request.POST.get("action", ""))
    edit = actions.perform_action(tree, request.user, action, get_optional_integer(request.POST, "seen"))
    return _build_response(edit.operation, edit.added_ids)


@require_POST
def undo_edit(request: Request, tree_id: int) -> JsonResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    return _build_response(
        history.undo_operation(tree, request.user, get_optional_integer(request.POST, "version"))
    )


@require_POST
def redo_edit(request: Request, tree_id: int) -> JsonResponse:
    return _build_response(
        history.redo_operation(get_authorized_tree(request.user, tree_id, Role.CURATOR), request.user)
    )


@require_POST
def restore_version(request: Request, tree_id: int) -> JsonResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    return _build_response(
        history.restore_version(tree, request.user, get_integer(request.POST, "version", 0))
    )


@require_POST
def preview_effect(request: Request, tree_id: int) -> JsonResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.EXPLORER)
    effect = proposals.compute_effect(tree, actions.parse_action(request.POST.get("action", "")))
    return JsonResponse(asdict(effect) | {"text": effect.text})


@require_POST
def propose_edit(request: Request, tree_id: int) -> JsonResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.EXPLORER)
    action = actions.parse_action(request.POST.get("action", ""))
    proposals.create_proposal(tree, request.user, action, request.POST.get("reason", ""))
    return JsonResponse({"summary": "Your proposal has gone to the curators", "added": []})
