"""Starting and cancelling a naming task, and reading its suggestions."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.documents.services.access import Role, get_collection_role, require_role
from scattergather.errors import ConflictError
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.sessions.services.access import get_authorized_step
from scattergather.language_models.models import Consent, NamingTask, Suggestion
from scattergather.language_models.services.groups import Group, NamingTarget, get_collection
from scattergather.topics.models import Tree

SUGGEST_NAMES = "suggest_names"
MIN_MEMBER_OVERLAP = 0.8  # Jaccard index. Below it, a topic has changed too much for its suggestion.


def get_nameable_step(user: User, step_id: int) -> Step:
    """Return step `step_id` if `user` may spend the budget on it, which guests and patrons may not."""
    step = get_authorized_step(user, step_id, Role.EXPLORER)
    require_role(get_collection_role(step.session.collection, user), Role.EXPLORER, "collection")
    return step


def _get_lookup(target: NamingTarget) -> dict[str, Any]:
    return {"tree" if isinstance(target, Tree) else "step": target}


def find_job(target: NamingTarget) -> Job | None:
    """Return the job of the latest request to name `target`."""
    task = NamingTask.objects.select_related("job").filter(**_get_lookup(target)).first()
    return task.job if task else None


@transaction.atomic
def start_task(target: NamingTarget) -> None:
    """Name every group of `target` again, unless that is in progress. Cached answers cost no request."""
    collection = get_collection(target)
    consent = Consent.objects.select_for_update().filter(collection=collection).first()
    if consent is None:
        raise ConflictError(f"The owner of “{collection.name}” has not switched on a language model.")
    task, _ = NamingTask.objects.get_or_create(consent=consent, **_get_lookup(target))
    if not (task.job and task.job.is_unfinished):
        task.finished_keys, task.job = BitMap(), queueing.enqueue_job(SUGGEST_NAMES, task.pk, Queue.BULK)
        task.save()


def cancel_task(target: NamingTarget) -> None:
    """Stop the task of `target`. The suggestions that it has stored remain."""
    if job := find_job(target):
        queueing.cancel_job(job)


def select_suggestions(target: NamingTarget) -> QuerySet[Suggestion]:
    return Suggestion.objects.filter(task__in=NamingTask.objects.filter(**_get_lookup(target))).order_by(
        "key"
    )


def get_current_suggestions(target: NamingTarget, groups: Sequence[Group]) -> dict[int, Suggestion]:
    """Return the suggestions that still describe `groups` and use no withdrawn document, by group key."""
    withdrawn, members_by_key = (
        get_collection(target).withdrawn,
        {group.key: group.members for group in groups},
    )
    return {
        suggestion.key: suggestion
        for suggestion in select_suggestions(target)
        if suggestion.members.jaccard_index(members_by_key.get(suggestion.key, BitMap()))
        >= MIN_MEMBER_OVERLAP
        and not withdrawn.intersect(suggestion.members | suggestion.prompt_documents)
    }
