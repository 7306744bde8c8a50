"""The clusters of a step and the topics of a tree, as groups of documents that can be named."""

from collections import defaultdict
from dataclasses import dataclass
from math import ceil

from pyroaring import BitMap

from scattergather.documents.models import Collection
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.steps.services.steps import load_clusters
from scattergather.topics.models import Tree
from scattergather.topics.services.snapshot_cache import load_snapshot

MAX_GROUPS_PER_PROMPT = 12

type NamingTarget = Step | Tree


@dataclass(frozen=True)
class Group:
    key: int  # The cluster's index or the topic's id.
    label: str
    members: BitMap
    parent_key: int | None = None


def get_collection(target: NamingTarget) -> Collection:
    return target.collection if isinstance(target, Tree) else target.session.collection


def list_groups(target: NamingTarget) -> list[Group]:
    """Return the groups of `target` that have documents and a subject, each before its descendants."""
    members = get_collection(target).members
    if isinstance(target, Tree):
        snapshot = load_snapshot(target)
        groups = [
            Group(
                topic.id,
                snapshot.get_label(topic.id),
                snapshot.subtree_members[topic.id] & members,
                topic.parent,
            )
            for _, topic in snapshot.walk_topics()
        ]
    else:
        groups = [
            Group(cluster.index, cluster.label, cluster.members & members)
            for cluster in load_clusters(target)
            if not (cluster.wordless or cluster.is_remainder)
        ]
    return [group for group in groups if group.members]


def split_into_batches(groups: list[Group]) -> list[list[Group]]:
    """Return the siblings that share each prompt. Children precede their parent, whose prompt lists them."""
    siblings_by_parent = defaultdict(list)
    for group in groups:
        siblings_by_parent[group.parent_key].append(group)
    batches = []
    for siblings in reversed(siblings_by_parent.values()):
        batch_count = ceil(len(siblings) / MAX_GROUPS_PER_PROMPT)
        batches += [siblings[start::batch_count] for start in range(batch_count)]
    return batches
