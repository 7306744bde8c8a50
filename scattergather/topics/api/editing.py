"""Edits, their previews and their history."""

from collections.abc import Iterable
from typing import Any

from ninja import Router

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.schemas import Wait
from scattergather.documents.services.access import Role
from scattergather.exploration.sessions.services.access import get_authorized_step
from scattergather.topics import schemas
from scattergather.topics.api.paths import TOPIC_PATH, TREE_PATH
from scattergather.topics.models import Operation, Tree, TreeTask
from scattergather.topics.services import (
    actions,
    cluster_topics,
    document_suggestions,
    health_checks,
    history,
    splits,
    tree_tasks,
)
from scattergather.topics.services.access import get_authorized_tree

router = Router(tags=["topic trees"])


def _serialize_result(
    tree: Tree, operation: Operation | None, added_ids: Iterable[int] = ()
) -> dict[str, Any]:
    return {"version": tree.version, "summary": operation and operation.summary, "added": list(added_ids)}


@router.post(
    TOPIC_PATH + "/splits",
    operation_id="scattergather_topics_api_editing_preview_split",
    response=schemas.TreeTaskOut,
)
def preview_split(request: ApiRequest, tree_id: int, topic_id: int, body: schemas.NewSplit) -> TreeTask:
    """Start a task that previews a split. Apply its result with a `split` edit."""
    tree = get_authorized_tree(request.auth, tree_id, Role.EXPLORER)
    return splits.request_split_preview(tree, request.auth, topic_id, body.groups, body.with_pinned)


@router.post(
    TREE_PATH + "/suggestions",
    operation_id="scattergather_topics_api_editing_suggest_documents",
    response=schemas.TreeTaskOut,
)
def suggest_documents(request: ApiRequest, tree_id: int) -> TreeTask:
    """Start a task that suggests documents for topics. Apply its result with a `file_suggested` edit."""
    return document_suggestions.request_suggestions(
        get_authorized_tree(request.auth, tree_id, Role.CURATOR), request.auth
    )


@router.post(
    TREE_PATH + "/checks",
    operation_id="scattergather_topics_api_editing_check_tree",
    response=schemas.TreeTaskOut,
)
def check_tree(request: ApiRequest, tree_id: int) -> TreeTask:
    """Start a task that finds misfit documents and similar topics for the tree's health report."""
    return health_checks.request_check(
        get_authorized_tree(request.auth, tree_id, Role.EXPLORER), request.auth
    )


@router.get(
    TREE_PATH + "/errands/{int:errand_id}",
    operation_id="scattergather_topics_api_editing_get_errand",
    response=schemas.TreeTaskOut,
)
def get_tree_task(request: ApiRequest, tree_id: int, errand_id: int, wait: Wait = 0) -> TreeTask:
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    return tree_tasks.get_task(tree, errand_id, wait)


@router.post(
    TREE_PATH + "/edits", operation_id="scattergather_topics_api_editing_edit_tree", response=schemas.EditOut
)
def edit_tree(request: ApiRequest, tree_id: int, body: schemas.NewEdit) -> dict[str, Any]:
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    edit = actions.perform_action(tree, request.auth, body.edit, body.seen)
    return _serialize_result(tree, edit.operation, edit.added_ids)


@router.post(
    TREE_PATH + "/cards", operation_id="scattergather_topics_api_editing_keep_cards", response=schemas.EditOut
)
def keep_cards(request: ApiRequest, tree_id: int, body: schemas.KeepClustersIn) -> dict[str, Any]:
    """Keep clusters of a step as topics."""
    tree, step = (
        get_authorized_tree(request.auth, tree_id, Role.CURATOR),
        get_authorized_step(request.auth, body.step, Role.VIEWER),
    )
    _, edit = cluster_topics.keep_clusters(step, request.auth, body.clusters, tree, parent=body.parent)
    return _serialize_result(tree, edit.operation, edit.added_ids)


@router.post(
    TREE_PATH + "/undo", operation_id="scattergather_topics_api_editing_undo_edit", response=schemas.EditOut
)
def undo_edit(request: ApiRequest, tree_id: int, version: Offset | None = None) -> dict[str, Any]:
    """Undo the edit that created `version`, by default your latest."""
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    return _serialize_result(tree, history.undo_operation(tree, request.auth, version))


@router.post(
    TREE_PATH + "/redo", operation_id="scattergather_topics_api_editing_redo_edit", response=schemas.EditOut
)
def redo_edit(request: ApiRequest, tree_id: int) -> dict[str, Any]:
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    return _serialize_result(tree, history.redo_operation(tree, request.auth))


@router.post(
    TREE_PATH + "/restore",
    operation_id="scattergather_topics_api_editing_restore_tree",
    response=schemas.EditOut,
)
def restore_tree(request: ApiRequest, tree_id: int, body: schemas.RestoreIn) -> dict[str, Any]:
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    return _serialize_result(tree, history.restore_version(tree, request.auth, body.version))


@router.get(
    TREE_PATH + "/history",
    operation_id="scattergather_topics_api_editing_list_history",
    response=list[schemas.OperationOut],
)
def list_history(
    request: ApiRequest, tree_id: int, topic: Offset | None = None, offset: Offset = 0, limit: Limit = 50
) -> Iterable[Operation]:
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    numbers = slice_items(history.list_operation_numbers(tree, topic), offset, limit)
    return history.list_operations(tree).filter(number__in=numbers)
