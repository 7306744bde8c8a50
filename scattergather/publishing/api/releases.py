from datetime import datetime
from typing import Annotated, Any

from django.http import StreamingHttpResponse
from ninja import Field, Router, Schema

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.api import DocumentPage, build_document_page
from scattergather.documents.services.access import Role
from scattergather.errors import ForbiddenError
from scattergather.publishing.api.accuracy import EstimateOut
from scattergather.publishing.models import Release
from scattergather.publishing.preconditions import get_release_state
from scattergather.publishing.services import exports, releases
from scattergather.publishing.services.access import get_access_by_id
from scattergather.publishing.services.changes import CHANGE_HEADINGS, ReleaseChange, compare_releases
from scattergather.publishing.services.presentation import ReleasePresenter
from scattergather.publishing.views.downloads import build_export_response
from scattergather.topics.services.access import get_authorized_tree

router = Router(tags=["publishing"])

FormatName = Annotated[str, Field(description=f"One of {', '.join(exports.FORMATS)}.")]


class ReleaseOut(Schema):
    number: int
    created_at: datetime
    note: str
    public: bool
    version: int
    topic_count: int
    accuracy: EstimateOut | None = Field(description="Null unless exactly its placements were sampled.")


class NewRelease(RequestBody):
    note: str = ""
    public: bool = Field(False, description="Only the collection's owner can set this.")
    uri_base: str | None = Field(None, description="Cannot change after the first release.")


class Visibility(RequestBody):
    public: bool


class ChangeOut(Schema):
    kind: str = Field(description=f"One of {', '.join(CHANGE_HEADINGS)}.")
    topic: int | None
    text: str


class ReleasedTopicOut(Schema):
    id: int
    uri: str
    label: str
    status: str
    parent: int | None
    successor: int | None
    labels: dict[str, str]
    alt_labels: dict[str, list[str]]
    scope_notes: dict[str, str]
    notation: str
    extra_parents: list[int]
    related: list[int]
    matches: list[list[str]]
    documents: int | None = Field(description="At or below it. Null if the documents are private to you.")


class ReleasedTopics(Schema):
    total: int
    topics: list[ReleasedTopicOut]


def _serialize_topic(presenter: ReleasePresenter, number: int) -> dict[str, Any]:
    entry = presenter.build_entry(number)
    display_fields = {"uri": entry.uri, "label": entry.label.text, "documents": entry.documents}
    return presenter.tree.topics[number].to_json() | display_fields


@router.get("/trees/{tree_id}/export", operation_id="scattergather_publishing_api_export_tree")
def export_tree(request: ApiRequest, tree_id: int, format: FormatName = "turtle") -> StreamingHttpResponse:
    """Export the working tree, proposed topics included."""
    get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    return build_export_response(get_access_by_id(request.auth, tree_id), None, format)


@router.get(
    "/trees/{tree_id}/releases",
    operation_id="scattergather_publishing_api_list_releases",
    response=list[ReleaseOut],
)
def list_releases(
    request: ApiRequest, tree_id: int, offset: Offset = 0, limit: Limit | None = None
) -> list[Release]:
    """List the releases, latest first. Non-members of the collection see only the public ones."""
    return slice_items(get_access_by_id(request.auth, tree_id).releases, offset, limit)


@router.post(
    "/trees/{tree_id}/releases", operation_id="scattergather_publishing_api_make_release", response=ReleaseOut
)
def create_release(request: ApiRequest, tree_id: int, body: NewRelease) -> Release:
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    return releases.create_release(tree, request.auth, body.note, body.public, body.uri_base)


@router.get(
    "/trees/{tree_id}/releases/{release_number}",
    operation_id="scattergather_publishing_api_get_release",
    response=ReleaseOut,
)
def get_release(request: ApiRequest, tree_id: int, release_number: int) -> Release:
    release = get_access_by_id(request.auth, tree_id).get_release(release_number)
    set_etag(request, get_release_state(release))
    return release


@router.patch(
    "/trees/{tree_id}/releases/{release_number}",
    operation_id="scattergather_publishing_api_publish_release",
    response=ReleaseOut,
    openapi_extra=CONDITIONAL,
)
def publish_release(request: ApiRequest, tree_id: int, release_number: int, body: Visibility) -> Release:
    release = get_access_by_id(request.auth, tree_id).get_release(release_number)
    with guard_write(request, release, get_release_state):
        releases.set_public(release, request.auth, body.public)
    return release


@router.get(
    "/trees/{tree_id}/releases/{release_number}/topics",
    operation_id="scattergather_publishing_api_list_released_topics",
    response=ReleasedTopics,
)
def list_released_topics(
    request: ApiRequest,
    tree_id: int,
    release_number: int,
    q: str = "",
    offset: Offset = 0,
    limit: Limit = 1000,
) -> dict[str, Any]:
    """List the topics in outline order, retired ones last. With `q`, list the matches, best first."""
    access = get_access_by_id(request.auth, tree_id)
    presenter = ReleasePresenter(
        snapshot := releases.load_release_snapshot(access.get_release(release_number)), access.documents
    )
    if q.strip():
        numbers = [number for number, _ in presenter.search_topics(q)]
    else:
        numbers = [topic.id for _, topic in snapshot.walk_topics()] + sorted(
            snapshot.topics.keys() - snapshot.live.keys()
        )
    return {
        "total": len(numbers),
        "topics": [_serialize_topic(presenter, topic_id) for topic_id in slice_items(numbers, offset, limit)],
    }


@router.get(
    "/trees/{tree_id}/releases/{release_number}/topics/{topic_id}/documents",
    operation_id="scattergather_publishing_api_list_released_documents",
    response=DocumentPage,
)
def list_released_documents(
    request: ApiRequest,
    tree_id: int,
    release_number: int,
    topic_id: int,
    offset: Offset = 0,
    limit: Limit = 100,
) -> dict[str, Any]:
    """List the documents at or below the topic."""
    access = get_access_by_id(request.auth, tree_id)
    presenter = ReleasePresenter(
        releases.load_release_snapshot(access.get_release(release_number)), access.documents
    )
    if (documents := presenter.get_subtree_documents(presenter.tree.get_topic(topic_id).id)) is None:
        raise ForbiddenError(f"The documents of topic {topic_id} are private.")
    return build_document_page(access.tree.collection, documents, offset, limit)


@router.get(
    "/trees/{tree_id}/releases/{release_number}/changes",
    operation_id="scattergather_publishing_api_list_release_changes",
    response=list[ChangeOut],
)
def list_release_changes(
    request: ApiRequest,
    tree_id: int,
    release_number: int,
    to: int | None = None,
    offset: Offset = 0,
    limit: Limit | None = None,
) -> list[ReleaseChange]:
    """List the changes from this release to release `to`, by default to the working tree."""
    return slice_items(
        compare_releases(get_access_by_id(request.auth, tree_id), release_number, to), offset, limit
    )


@router.get(
    "/trees/{tree_id}/releases/{release_number}/export",
    operation_id="scattergather_publishing_api_export_release",
)
def export_release(
    request: ApiRequest, tree_id: int, release_number: int, format: FormatName = "turtle"
) -> StreamingHttpResponse:
    access = get_access_by_id(request.auth, tree_id)
    return build_export_response(access, access.get_release(release_number), format)
