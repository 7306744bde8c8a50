"""Generation of Boolean queries that retrieve a cluster or a topic."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.documents.bitmaps import to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role
from scattergather.documents.services.indexing import open_index
from scattergather.errors import NotFoundError
from scattergather.exploration.sessions.services.access import get_accessible_documents, get_authorized_step
from scattergather.exploration.steps.services import steps
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot

if TYPE_CHECKING:
    from clustering.boolean_query import BooleanQuery


@dataclass(frozen=True)
class QueryTarget:
    """The documents to retrieve (`members`) among those visible to the user (`reach`)."""

    collection: Collection
    name: str
    members: BitMap
    reach: BitMap


def get_cluster_target(user: User, step_id: int, index: int) -> QueryTarget:
    step = get_authorized_step(user, step_id, Role.VIEWER)
    cluster, visible_documents = (
        steps.get_cluster(steps.load_clusters(step), index),
        get_accessible_documents(step.session, user),
    )
    return QueryTarget(
        step.session.collection, cluster.label, cluster.members & visible_documents, visible_documents
    )


def get_topic_target(user: User, tree_id: int, topic_id: int) -> QueryTarget:
    """Return the target for topic `topic_id`, including the documents of its descendants."""
    tree = get_authorized_tree(user, tree_id, Role.VIEWER)
    snapshot, collection_members = load_snapshot(tree), tree.collection.members
    if topic_id not in snapshot.topics or not snapshot.topics[topic_id].is_live:
        raise NotFoundError(f"Topic {topic_id} does not exist in tree {tree_id}.")
    return QueryTarget(
        tree.collection,
        snapshot.get_label(topic_id),
        snapshot.subtree_members[topic_id] & collection_members,
        collection_members,
    )


def generate_queries(target: QueryTarget, truncate: bool = True) -> dict[str, BooleanQuery]:
    from clustering.boolean_query import build_boolean_queries

    searcher = open_index(target.collection).searcher
    return build_boolean_queries(searcher, to_rows(target.members), to_rows(target.reach), truncate)


def evaluate_query(target: QueryTarget, text: str) -> BooleanQuery:
    from clustering.boolean_query import evaluate_query

    index = open_index(target.collection)
    return evaluate_query(index.searcher, text, to_rows(target.members), to_rows(target.reach), index.fields)
