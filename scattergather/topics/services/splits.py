"""Scattering one topic, to preview a split."""

import clustering
from scattergather.accounts.models import User
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.bitmaps import encode_bitmap, to_bitmap, to_rows
from scattergather.documents.services.indexing import open_index
from scattergather.embeddings.services import basis_selection
from scattergather.errors import UserError
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services import tree_tasks
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.services.unique_labels import LabelAllocator
from scattergather.topics.services.word_topics import MAX_BREADTH

DEFAULT_GROUP_COUNT = 4
TYPICAL_DOCUMENT_COUNT = 3


def request_split_preview(
    tree: Tree, user: User, topic: int, group_count: int = DEFAULT_GROUP_COUNT, with_pinned: bool = False
) -> TreeTask:
    """Enqueue a scatter of the direct members of `topic`, including pinned ones if `with_pinned`."""
    if not 2 <= group_count <= MAX_BREADTH:
        raise UserError(f"A topic can be split into 2 to {MAX_BREADTH} groups, not {group_count}.")
    snapshot = load_snapshot(tree)
    state = snapshot.topics[TreeEdit(snapshot).get_live_topic(topic).id]
    documents = (state.members if with_pinned else state.automatic) & tree.collection.members
    return tree_tasks.enqueue_task(
        tree,
        user,
        TreeTask.Kind.SPLIT,
        Queue.SCATTER,
        documents,
        topic=topic,
        groups=group_count,
        with_pinned=with_pinned,
    )


def run_split_task(task: TreeTask, context: JobContext) -> None:
    parts = []
    if len(task.documents) > 1:
        corpus, label_allocator = (
            open_index(task.tree.collection).corpus,
            LabelAllocator(load_snapshot(task.tree)),
        )
        basis = basis_selection.resolve_basis(task.tree.collection, task.documents, "", None)
        branches = clustering.build_hierarchy(
            corpus,
            task.parameters["groups"],
            1,
            1,
            to_rows(task.documents),
            **basis_selection.build_scatter_arguments(task.tree.collection, basis),
        )
        parts = [
            {
                "label": label_allocator.allocate_label(cluster.label, cluster.terms),
                "terms": cluster.terms,
                "size": cluster.size,
                "typical": list(cluster.typical[:TYPICAL_DOCUMENT_COUNT]),
                "documents": encode_bitmap(to_bitmap(branch.rows)),
            }
            for branch in branches
            if not (cluster := branch.cluster).wordless
        ]
    tree_tasks.store_result(task, context, parts=parts if len(parts) > 1 else [])
