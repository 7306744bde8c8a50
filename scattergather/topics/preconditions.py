"""The state that each of this package's forms and routes overwrites. See web/preconditions.py."""

from pyroaring import BitMap

from scattergather.core.text import format_count
from scattergather.core.web.preconditions import State
from scattergather.topics.models import Tree
from scattergather.topics.services import proposals
from scattergather.topics.services.actions import AnyAction
from scattergather.topics.services.actions.structure import MergeAction, RetireAction
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot


def get_tree_state(tree: Tree) -> State:
    return {"Name": tree.name, "Language": tree.language, "URI base": tree.uri_base}


def get_proposal_state(tree: Tree, proposal_id: int) -> State:
    proposal = proposals.get_open_proposal(tree, proposal_id)
    return describe_effect(proposals.compute_proposal_effect(tree, proposal, load_snapshot(tree)))


def describe_effect(effect: proposals.EditEffect) -> State:
    return {
        "The edit": effect.summary,
        "Its effect": effect.obstacle or effect.text,
        **{label: current_text for label, current_text, _ in effect.wording},
    }


def describe_remedy(snapshot: Snapshot, members: BitMap, remedy: AnyAction | None) -> State:
    """Return the state of the topics that `remedy` retires or merges.

    `members` holds the collection's visible documents.
    """
    match remedy:
        case RetireAction():
            topic_ids = [remedy.topic]
        case MergeAction():
            topic_ids = [remedy.into, *remedy.topics]
        case _:
            topic_ids = []
    return {
        f"{snapshot.get_label(topic_id)} (topic {topic_id})": _describe_topic(snapshot, members, topic_id)
        for topic_id in topic_ids
    }


def _describe_topic(snapshot: Snapshot, members: BitMap, topic_id: int) -> str:
    if topic_id not in snapshot.live:
        return "No longer in the tree"
    document_count = snapshot.subtree_members[topic_id].intersection_cardinality(members)
    narrower_count = sum(1 for _ in snapshot.walk_topics(topic_id))
    texts = proposals.get_topic_texts(snapshot, snapshot.live[topic_id])
    return "\n".join(
        [
            f"{format_count(document_count, 'document')}, {format_count(narrower_count, 'narrower topic')}",
            *(f"{label}: {text}" for label, text in sorted(texts.items()) if text),
        ]
    )
