"""Reading a tree's topics and their documents."""

from typing import Any, Literal

from ninja import Router
from pyroaring import BitMap

from clustering import join
from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.documents.services import lookup
from scattergather.documents.services.access import Role
from scattergather.topics import schemas
from scattergather.topics.api.paths import TOPIC_PATH, TREE_PATH
from scattergather.topics.services import sessions, topic_documents, topic_summaries, wording_suggestions
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_exportable_snapshot, load_snapshot
from scattergather.topics.snapshots import Snapshot

router = Router(tags=["topic trees"])


def _serialize_topic(snapshot: Snapshot, members: BitMap, topic_id: int) -> dict[str, Any]:
    topic = snapshot.get_topic(topic_id)
    return topic.to_json() | {
        "uri": snapshot.get_uri(topic_id),
        "label": snapshot.get_label(topic_id),
        "size": snapshot.subtree_members.get(topic_id, BitMap()).intersection_cardinality(members),
        "own_size": topic.members.intersection_cardinality(members),
    }


@router.get(
    TREE_PATH + "/topics",
    operation_id="scattergather_topics_api_topics_list_topics",
    response=schemas.TopicsOut,
)
def list_topics(
    request: ApiRequest, tree_id: int, offset: Offset = 0, limit: Limit | None = None
) -> dict[str, Any]:
    """List the live topics in outline order, then the retired ones."""
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    snapshot, members = load_exportable_snapshot(tree), tree.collection.members
    order = [
        *(topic.id for _, topic in snapshot.walk_topics()),
        *sorted(snapshot.topics.keys() - snapshot.live.keys()),
    ]
    topics = [_serialize_topic(snapshot, members, topic) for topic in slice_items(order, offset, limit)]
    return {"version": snapshot.version, "unfiled": len(members - snapshot.filed), "topics": topics}


@router.get(
    TOPIC_PATH, operation_id="scattergather_topics_api_topics_get_topic", response=schemas.TopicDetailOut
)
def get_topic(request: ApiRequest, tree_id: int, topic_id: int) -> dict[str, Any]:
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    snapshot = load_exportable_snapshot(tree)
    suggestions = wording_suggestions.list_suggestions(tree.collection, snapshot, [topic_id])[topic_id]
    return _serialize_topic(snapshot, tree.collection.members, topic_id) | {
        "children": snapshot.get_children(topic_id),
        "terms": [
            term.text for term in topic_summaries.get_distinctive_terms(tree.collection, snapshot, topic_id)
        ],
        "suggested_names": [name.text for name in wording_suggestions.select_names(suggestions)],
    }


@router.get(
    TOPIC_PATH + "/documents",
    operation_id="scattergather_topics_api_topics_list_topic_documents",
    response=schemas.FiledDocumentPage,
)
def list_topic_documents(
    request: ApiRequest,
    tree_id: int,
    topic_id: int,
    query: str = "",
    show: Literal["", "odd", "own", "pinned"] = "",
    offset: Offset = 0,
    limit: Limit = 50,
) -> dict[str, Any]:
    """List the documents at or below the topic, most typical first, or least typical with `show=odd`.

    Topic 0 lists the unfiled documents.
    """
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    snapshot = load_snapshot(tree)
    numbers = topic_documents.list_document_numbers(tree.collection, snapshot, topic_id, query, show)
    topics_by_document = snapshot.get_topics_by_document(BitMap(page := slice_items(numbers, offset, limit)))
    documents = [
        {
            "id": document.source_id,
            "number": document.number,
            "title": document.title,
            "topics": topics_by_document[document.number],
            "pinned": document.number in snapshot.pinned_documents,
        }
        for document in lookup.iter_documents(tree.collection, page)
    ]
    return {"total": len(numbers), "documents": documents}


@router.get(
    TREE_PATH + "/merge-suggestions",
    operation_id="scattergather_topics_api_topics_suggest_merges",
    response=list[schemas.MergeSuggestionOut],
)
def suggest_merges(
    request: ApiRequest,
    tree_id: int,
    parent: int | None = None,
    k: int = join.DEFAULT_K,
    l: int = join.DEFAULT_L,
    offset: Offset = 0,
    limit: Limit | None = None,
) -> list[topic_summaries.MergeSuggestion]:
    """Run the k/l join over the children of `parent`, or over the top level."""
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    return slice_items(
        topic_summaries.suggest_merges(tree.collection, load_snapshot(tree), parent, k, l), offset, limit
    )


@router.post(
    TOPIC_PATH + "/sessions",
    operation_id="scattergather_topics_api_topics_open_topic",
    response=dict[str, int],
)
def open_topic(request: ApiRequest, tree_id: int, topic_id: int) -> dict[str, int]:
    """Create a session on the topic's documents, and return its id and that of its first step."""
    step = sessions.create_topic_session(
        get_authorized_tree(request.auth, tree_id, Role.EXPLORER), request.auth, topic_id
    )
    return {"id": step.session_id, "step": step.pk}
