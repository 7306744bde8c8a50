"""Creating a tree that a background task populates, and storing that task's topics."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services.runner import JobContext
from scattergather.core.text import MAX_NAME_LENGTH, format_count
from scattergather.documents.models import Collection
from scattergather.topics.models import TreeTask
from scattergather.topics.services import operation_log, schemes, tree_tasks
from scattergather.topics.services.unique_labels import LabelAllocator


@dataclass
class DraftNode:
    label: str
    documents: BitMap
    children: list[DraftNode] = field(default_factory=list)
    terms: list[str] | None = None  # None for a field's value, which is kept exactly as it is.


@transaction.atomic
def create_tree_with_task(
    collection: Collection,
    user: User,
    name: str,
    kind: TreeTask.Kind,
    queue: Queue,
    documents: BitMap,
    **parameters: Any,
) -> TreeTask:
    """Create an empty tree, and enqueue a task of `kind` to populate it."""
    return tree_tasks.enqueue_task(
        schemes.create_empty_tree(collection, user, name), user, kind, queue, documents, **parameters
    )


def store_draft_nodes(task: TreeTask, context: JobContext, nodes: list[DraftNode]) -> None:
    """Store `nodes` breadth-first, so that broad topics get the unqualified labels and the lowest ids."""
    with transaction.atomic():
        with operation_log.open_edit(task.tree, task.author, automatic=True) as edit:
            label_allocator = LabelAllocator(edit.before)
            pending: deque[tuple[int | None, DraftNode]] = deque((None, node) for node in nodes)
            while pending:
                parent, node = pending.popleft()
                label = (
                    node.label[:MAX_NAME_LENGTH]
                    if node.terms is None
                    else label_allocator.allocate_label(node.label, node.terms)
                )
                topic = edit.add_topic(label, parent, named_by_person=node.terms is None)
                edit.assign_documents(
                    topic, node.documents.difference(BitMap(), *(child.documents for child in node.children))
                )
                pending += [(topic, child) for child in node.children]
            added_count = len(edit.added_ids)
            edit.set_summary(operation_log.CREATE, f"Drafted {format_count(added_count, 'topic')}")
        tree_tasks.store_result(task, context, topics=added_count)
