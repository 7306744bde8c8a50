from typing import Any

from django import template

from scattergather.core.languages import get_language_name
from scattergather.documents.models import Document
from scattergather.documents.services.access import Role, get_collection_role
from scattergather.topics.models import Proposal, Tree
from scattergather.topics.services.sessions import get_session_origin
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

register = template.Library()
register.filter(get_language_name)


@register.filter
def get_topic_label(topic: int, snapshot: Snapshot) -> str:
    return snapshot.get_label(topic)


@register.filter
def get_parent_label(topic: int, snapshot: Snapshot) -> str:
    parent = snapshot.topics[topic].parent
    return snapshot.get_label(parent) if parent in snapshot.live else ""


@register.filter
def exclude_topic(topics: list[int], topic: int) -> list[int]:
    return [topic_id for topic_id in topics if topic_id != topic]


@register.filter
def count_open_proposals(tree: Tree) -> int:
    return tree.proposals.filter(status=Proposal.Status.OPEN).count()


@register.simple_tag(takes_context=True)
def has_role(context: template.Context, role: str) -> bool:
    return (get_collection_role(context["collection"], context["user"]) or 0) >= Role[role]


@register.simple_tag(takes_context=True)
def list_document_trees(
    context: template.Context, document: Document
) -> list[tuple[Tree, list[tuple[int, str]]]]:
    """Return each tree that contains `document`, with its (topic id, path) pairs. Empty for non-members."""
    if not has_role(context, "VIEWER"):
        return []
    snapshots = (
        (tree, load_snapshot(tree)) for tree in context["collection"].trees.only("name", "collection")
    )
    return [
        (tree, [(topic, snapshot.format_path(topic)) for topic in topics])
        for tree, snapshot in snapshots
        if (topics := snapshot.get_document_topics(document.number))
    ]


@register.simple_tag(takes_context=True)
def list_keep_targets(context: template.Context) -> list[dict[str, Any]]:
    """Return the targets for keeping a step's cards: the session's origin topic, then every tree."""
    origin_tree_id, topic = get_session_origin(context["step"])
    targets = []
    for tree in context["collection"].trees.only("name", "collection").order_by("-pk"):
        targets.append({"value": tree.pk, "text": tree.name})
        if tree.pk == origin_tree_id and topic in (snapshot := load_snapshot(tree)).live:
            targets.insert(
                0, {"value": f"{tree.pk}:{topic}", "text": f"{tree.name}, under {snapshot.get_label(topic)}"}
            )
    return targets
