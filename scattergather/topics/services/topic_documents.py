"""Selection and ordering of a topic's documents."""

from collections.abc import Sequence

from pyroaring import BitMap

from scattergather.documents.models import Collection
from scattergather.search import queries
from scattergather.topics.services import topic_summaries
from scattergather.topics.services.deltas import UNFILED
from scattergather.topics.snapshots import Snapshot


def get_topic_documents(collection: Collection, snapshot: Snapshot, topic: int | None) -> BitMap:
    """Return the documents at or below `topic`, the unfiled ones for UNFILED, or all for None."""
    if topic is None:
        return collection.members
    if topic == UNFILED:
        return collection.members - snapshot.filed
    return snapshot.subtree_members.get(snapshot.get_topic(topic).id, BitMap()) & collection.members


def list_descendants_and_self(snapshot: Snapshot, topic: int) -> list[int]:
    """Return the sorted ids of `topic` and its descendants, following extra parents too."""
    topic_ids = {topic}
    for number in snapshot.sort_topologically():
        if not topic_ids.isdisjoint(snapshot.topics[number].parents):
            topic_ids.add(number)
    return sorted(topic_ids)


def list_document_numbers(
    collection: Collection, snapshot: Snapshot, topic: int, query: str = "", show: str = ""
) -> Sequence[int]:
    """Return the documents of `topic`, ranked by `query` or, without one, by typicality.

    `show` is "odd" for the least typical first, "own" for direct members only, "pinned", or empty.
    """
    documents = get_topic_documents(collection, snapshot, topic)
    if show == "own" and topic != UNFILED:
        documents &= snapshot.topics[topic].members
    elif show == "pinned":
        documents &= snapshot.pinned_documents
    if not documents:
        return []
    if query.strip():
        return list(queries.search_documents(collection, query, documents).rows.tolist())
    if topic == UNFILED:
        return [*(documents - snapshot.left_unfiled), *(documents & snapshot.left_unfiled)]
    ordered: list[int] = topic_summaries.sort_by_typicality(collection, documents).tolist()
    return ordered[::-1] if show == "odd" else ordered
