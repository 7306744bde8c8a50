"""The review table's rows, with their suggestions."""

from typing import Any

from ninja import Field, Router, Schema

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.documents.services.access import Role
from scattergather.topics.api.paths import TREE_PATH
from scattergather.topics.services import review_table
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.services.wording_suggestions import SuggestionKind, SuggestionSource

router = Router(tags=["topic trees"])


class WordingSuggestionOut(Schema):
    kind: SuggestionKind
    text: str
    source: SuggestionSource


class SampleDocumentOut(Schema):
    number: int
    title: str


class ReviewRowOut(Schema):
    id: int
    parent: int | None
    level: int
    label: str
    scope_note: str = Field(description="Empty until a person writes one or accepts a draft.")
    status: str
    size: int
    samples: list[SampleDocumentOut]
    suggestions: list[WordingSuggestionOut] = Field(description="Accept them with a `review` edit.")
    broken_references: list[str] = Field(description="Names in the scope note that no topic has.")


class ReviewPage(Schema):
    version: int
    total: int
    topics: list[ReviewRowOut]


@router.get(TREE_PATH + "/review", operation_id="list_review_rows", response=ReviewPage)
def list_review_rows(
    request: ApiRequest,
    tree_id: int,
    branch: Offset | None = None,
    show: review_table.ReviewFilter = "",
    query: str = "",
    seed: Offset = 0,
    offset: Offset = 0,
    limit: Limit = review_table.PAGE_SIZE,
) -> dict[str, Any]:
    """List up to 100 topics in outline order, with suggested wording and documents sampled with `seed`."""
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    snapshot = load_snapshot(tree)
    topics = review_table.list_topic_ids(snapshot, branch, show, query)
    page = slice_items(topics, offset, min(limit, review_table.PAGE_SIZE))
    rows = review_table.build_rows(tree.collection, snapshot, page, seed)
    return {"version": snapshot.version, "total": len(topics), "topics": rows}
