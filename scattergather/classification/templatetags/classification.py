from django import template

from scattergather.classification.services.inboxes import get_inbox, get_pending_documents
from scattergather.topics.models import Tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

register = template.Library()


@register.filter
def count_pending_documents(tree: Tree) -> int:
    inbox = get_inbox(tree)
    return (
        len(get_pending_documents(inbox, load_snapshot(tree)))
        if inbox.arrived or inbox.possibly_misfiled or inbox.referrals.exists()
        else 0
    )


@register.filter
def format_topic_path(topic: int, snapshot: Snapshot) -> str:
    return snapshot.format_path(topic)
