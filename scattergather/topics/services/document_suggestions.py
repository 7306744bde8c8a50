"""Requesting a filing preview, and filing its suggestions. `scheme_filing` computes and presents it."""

from collections import defaultdict

from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Queue
from scattergather.core.text import format_count
from scattergather.documents.bitmaps import to_bitmap
from scattergather.errors import UserError
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services import tree_tasks
from scattergather.topics.services.deltas import iter_placement_changes
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.services.suggestion_tables import SuggestionTable
from scattergather.topics.snapshots import Snapshot

FILING_OPERATION = "file_suggested"
MAX_STORED_PREVIEWS = 10  # Per tree. Each holds a few bytes per unfiled document.


def get_waiting_documents(tree: Tree, snapshot: Snapshot) -> BitMap:
    return tree.collection.members - snapshot.filed - snapshot.left_unfiled


def request_suggestions(tree: Tree, user: User) -> TreeTask:
    snapshot = load_snapshot(tree)
    if not snapshot.live:
        raise UserError(f"“{tree.name}” has no topics to suggest documents for. Add some first.")
    if not get_waiting_documents(tree, snapshot):
        raise UserError(f"No document is waiting to be filed in “{tree.name}”.")
    return enqueue_preview(tree, user)


def enqueue_preview(tree: Tree, user: User) -> TreeTask:
    finished = tree.tasks.filter(kind=TreeTask.Kind.SUGGEST, result__isnull=False).order_by("-pk")
    tree.tasks.filter(pk__in=finished.values("pk")[MAX_STORED_PREVIEWS - 1 :]).delete()
    documents = get_waiting_documents(tree, load_snapshot(tree))
    return tree_tasks.enqueue_task(tree, user, TreeTask.Kind.SUGGEST, Queue.BULK, documents)


def load_table(task: TreeTask, snapshot: Snapshot) -> SuggestionTable:
    """Return the suggestions of `task` for the documents that are still waiting in `snapshot`."""
    assert task.result is not None
    table = SuggestionTable.from_result(task.result)
    return table.filter_documents(get_waiting_documents(task.tree, snapshot)).resolve_topics(snapshot)


def file_suggestions(edit: TreeEdit, accepted: SuggestionTable) -> str:
    """File `accepted` without pinning, and return a summary."""
    documents_by_topic = accepted.group_documents()
    for topic, documents in documents_by_topic.items():
        edit.assign_documents(topic, documents)
    return (
        f"Filed {format_count(len(to_bitmap(accepted.documents)), 'suggested document')} "
        f"under {format_count(len(documents_by_topic), 'topic')}"
    )


def get_suggested_placements(tree: Tree) -> defaultdict[int, BitMap]:
    """Return the documents that the previews in effect have filed, by topic id."""
    documents_by_topic = defaultdict[int, BitMap](BitMap)
    filings = tree.operations.filter(kind=FILING_OPERATION, reverted=False)
    for changes in filings.values_list("changes", flat=True):
        for topic, _, _, added in iter_placement_changes(changes):
            documents_by_topic[topic] |= added
    return documents_by_topic
