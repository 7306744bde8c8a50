"""Creating, updating and deleting trees."""

from collections.abc import Iterable
from typing import Any

from django.http import StreamingHttpResponse
from ninja import Router, Status

from scattergather.accounts.requests import ApiRequest
from scattergather.accounts.streams import build_event_stream
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.errors import UserError
from scattergather.exploration.sessions.services.access import get_authorized_step
from scattergather.topics import schemas
from scattergather.topics.api.paths import TREE_PATH
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.preconditions import get_tree_state
from scattergather.topics.services import field_topics, schemes, trees, word_topics
from scattergather.topics.services.access import get_authorized_tree

router = Router(tags=["topic trees"])


@router.get(
    "/collections/{slug}/trees",
    operation_id="scattergather_topics_api_trees_list_trees",
    response=list[schemas.TreeOut],
)
def list_trees(
    request: ApiRequest, slug: str, offset: Offset = 0, limit: Limit | None = None
) -> Iterable[Tree]:
    return slice_items(
        get_authorized_collection(request.auth, slug, Role.VIEWER).trees.order_by("name"), offset, limit
    )


@router.post(
    "/collections/{slug}/trees",
    operation_id="scattergather_topics_api_trees_create_tree",
    response=schemas.CreatedTree,
)
def create_tree(request: ApiRequest, slug: str, body: schemas.NewTree) -> dict[str, Any]:
    collection = get_authorized_collection(request.auth, slug, Role.CURATOR)
    warnings: list[str] = []
    if body.scheme is None:
        tree = schemes.create_empty_tree(collection, request.auth, body.name)
    else:
        tree = schemes.create_tree_from_scheme(
            collection, request.auth, body.name, body.scheme.encode(), warnings.append
        )
    return {"warnings": warnings, **schemas.TreeOut.from_orm(tree).model_dump()}


@router.post(
    "/collections/{slug}/drafts",
    operation_id="scattergather_topics_api_trees_draft_tree",
    response=schemas.TreeTaskOut,
)
def draft_tree(request: ApiRequest, slug: str, body: schemas.NewDraft) -> TreeTask:
    """Create an empty tree and start a task that drafts its topics."""
    collection = get_authorized_collection(request.auth, slug, Role.CURATOR)
    step = None if body.step is None else get_authorized_step(request.auth, body.step, Role.VIEWER)
    if body.from_field:
        if step:
            raise UserError(
                f"A tree of a field’s values is made from the whole collection, so omit step {step.pk}."
            )
        return field_topics.request_field_draft(
            collection, request.auth, body.name, body.from_field, body.smallest or 1
        )
    parameters = word_topics.DraftParameters(
        body.breadth, body.depth, body.smallest, body.first_level, body.options, body.by
    )
    return word_topics.request_draft(collection, request.auth, body.name, parameters, step)


@router.get(TREE_PATH, operation_id="scattergather_topics_api_trees_get_tree", response=schemas.TreeOut)
def get_tree(request: ApiRequest, tree_id: int) -> Tree:
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    set_etag(request, get_tree_state(tree))
    return tree


@router.patch(
    TREE_PATH,
    operation_id="scattergather_topics_api_trees_change_tree",
    response=schemas.TreeOut,
    openapi_extra=CONDITIONAL,
)
def change_tree(request: ApiRequest, tree_id: int, body: schemas.TreeChanges) -> Tree:
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    with guard_write(request, tree, get_tree_state):
        trees.update_settings(tree, request.auth, **body.model_dump())
    return tree


@router.delete(
    TREE_PATH,
    operation_id="scattergather_topics_api_trees_delete_tree",
    response={204: None},
    openapi_extra=CONDITIONAL,
)
def delete_tree(request: ApiRequest, tree_id: int) -> Status[None]:
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    with guard_write(request, tree, get_tree_state):
        trees.delete_tree(tree, request.auth)
    return Status(204, None)


@router.post(TREE_PATH + "/undelete", operation_id="undelete_tree", response=schemas.TreeOut)
def undelete_tree(request: ApiRequest, tree_id: int) -> Tree:
    """Restore a released tree that was deleted."""
    tree = get_authorized_tree(request.auth, tree_id, Role.OWNER, include_deleted=True)
    trees.undelete_tree(tree)
    return tree


@router.get(TREE_PATH + "/events", operation_id="scattergather_topics_api_trees_tree_events")
def stream_tree_events(request: ApiRequest, tree_id: int) -> StreamingHttpResponse:
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    return build_event_stream(
        request, tree.channel, lambda: get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    )
