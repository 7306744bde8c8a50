"""The health checks that read the index, and therefore run as a background task."""

from django.db import transaction

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.bitmaps import to_rows
from scattergather.documents.services.indexing import open_index
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services import operation_log, tree_tasks
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

MIN_OVERLAP_COSINE = 0.8
MISFIT_MARGIN = 0.15
MIN_PROFILE_SIZE = 5
MAX_FINDING_COUNT = 10_000


@transaction.atomic
def request_check(tree: Tree, user: User) -> TreeTask:
    """Enqueue a check of `tree`, or return the latest one if it is pending or still current."""
    operation_log.lock_tree(tree)
    latest_check = tree_tasks.get_latest_task(tree, TreeTask.Kind.CHECK)
    if latest_check and (latest_check.status == "pending" or is_current(tree, latest_check)):
        return latest_check
    tree.tasks.filter(kind=TreeTask.Kind.CHECK).delete()
    return tree_tasks.enqueue_task(
        tree, user, TreeTask.Kind.CHECK, Queue.BULK, versions=[tree.version, tree.collection.version]
    )


def is_current(tree: Tree, check: TreeTask) -> bool:
    return check.status == "done" and check.parameters["versions"] == [tree.version, tree.collection.version]


def list_unresolved_misfits(tree: Tree, snapshot: Snapshot, check: TreeTask | None) -> list[list[int]]:
    """Return [document, current topic, closer topic] for each misfit of `check` that is unchanged."""
    unpinned, live = tree.collection.members - snapshot.pinned_documents, snapshot.live
    return [
        [number, source, target]
        for number, source, target in ((check and check.result) or {}).get("misfits", [])
        if number in unpinned and source in live and target in live
        if number in live[source].automatic and number not in live[target].automatic
    ]


def run_check_task(task: TreeTask, context: JobContext) -> None:
    import numpy as np

    from clustering.analysis.profiles import GroupProfiles

    collection, snapshot = task.tree.collection, load_snapshot(task.tree)
    members = collection.members
    members_by_topic = {
        topic_id: documents
        for topic_id, topic in snapshot.live.items()
        if len(documents := topic.members & members) >= MIN_PROFILE_SIZE
    }
    if len(members_by_topic) < 2:
        tree_tasks.store_result(task, context, alike=[], misfits=[])
        return
    context.report_progress("Comparing the topics")
    topics = list(members_by_topic)
    profiles = GroupProfiles.from_members(
        open_index(collection).corpus, [to_rows(members_by_topic[topic]) for topic in topics]
    )
    similar_pairs = sorted(profiles.find_similar_pairs(MIN_OVERLAP_COSINE), key=lambda pair: -pair[2])[
        :MAX_FINDING_COUNT
    ]
    context.report_progress("Looking for documents out of place")
    unpinned_rows = [to_rows(members_by_topic[topic] - snapshot.pinned_documents) for topic in topics]
    topic_indexes = np.repeat(np.arange(len(topics)), list(map(len, unpinned_rows)))
    misfits = profiles.find_misfits(np.concatenate(unpinned_rows), topic_indexes, MISFIT_MARGIN)[
        :MAX_FINDING_COUNT
    ]
    tree_tasks.store_result(
        task,
        context,
        alike=[[topics[first], topics[second], round(cosine, 2)] for first, second, cosine in similar_pairs],
        misfits=[[misfit.row, topics[misfit.group], topics[misfit.better_group]] for misfit in misfits],
    )
