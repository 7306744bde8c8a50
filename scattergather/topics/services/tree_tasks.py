"""Background tasks of a tree, and their stored results."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services import fairness, queueing
from scattergather.core.jobs.services.runner import Handler, JobContext
from scattergather.errors import NotFoundError
from scattergather.topics.models import Tree, TreeTask

JOB_KINDS = {
    TreeTask.Kind.DRAFT: "draft_topics",
    TreeTask.Kind.FIELD: "create_field_topics",
    TreeTask.Kind.SPLIT: "scatter_topic",
    TreeTask.Kind.SUGGEST: "suggest_documents",
    TreeTask.Kind.CHECK: "check_documents",
}


@transaction.atomic
def enqueue_task(
    tree: Tree,
    user: User,
    kind: TreeTask.Kind,
    queue: Queue,
    documents: BitMap | None = None,
    **parameters: Any,
) -> TreeTask:
    task = tree.tasks.create(author=user, kind=kind, parameters=parameters, documents=documents or BitMap())
    lock = fairness.choose_user_lock(user.pk, task.pk, len(task.documents)) if queue == Queue.SCATTER else ""
    task.job = queueing.enqueue_job(JOB_KINDS[kind], task.pk, queue, lock=lock)
    task.save(update_fields=["job"])
    return task


def get_task(tree: Tree, task_id: int, timeout: float = 0) -> TreeTask:
    """Return task `task_id` of `tree`, waiting up to `timeout` seconds for its result."""
    task = tree.tasks.select_related("job").filter(pk=task_id).first()
    if task is None:
        raise NotFoundError(f"Task {task_id} does not exist in tree {tree.pk}.")
    queueing.wait_for_result(task, timeout)
    return task


def get_latest_task(tree: Tree, *kinds: str) -> TreeTask | None:
    return tree.tasks.select_related("job").defer("documents").filter(kind__in=kinds).order_by("pk").last()


def build_job_handler(run_task: Callable[[TreeTask, JobContext], None]) -> Handler:
    def handle_job(task_id: int, context: JobContext) -> None:
        tasks = TreeTask.objects.select_related("tree__collection", "author").filter(
            pk=task_id, tree__deleted=False
        )
        if (task := tasks.first()) and task.result is None:
            run_task(task, context)

    return handle_job


def store_result(task: TreeTask, context: JobContext, **result: Any) -> None:
    with context.open_final_transaction():
        TreeTask.objects.filter(pk=task.pk).update(result=result)
