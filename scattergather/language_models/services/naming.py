"""The job that asks a language model for names. Each run sends one request, then releases the worker."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING

import orjson

from scattergather.accounts.services.rate_limits import RateLimit
from scattergather.core.jobs.services.runner import JobContext, JobInterruptedError
from scattergather.errors import RateLimitError, UserError
from scattergather.language_models.models import CachedAnswer, NamingTask, Suggestion
from scattergather.language_models.services import naming_tasks
from scattergather.language_models.services.groups import (
    Group,
    NamingTarget,
    get_collection,
    list_groups,
    split_into_batches,
)
from scattergather.language_models.services.verification import verify_names

if TYPE_CHECKING:
    from scattergather.language_models.services.prompts import Prompt

MINUTES_PER_DAY = 24 * 60


def suggest_names(task_id: int, context: JobContext) -> None:
    """Name the next batch of siblings of task `task_id`, and requeue the job if more remain."""
    from scattergather.language_models.services import prompts  # Keeps pydantic out of a worker's start-up.

    active_task = NamingTask.objects.filter(pk=task_id, job=context.job, consent__collection__deleted=False)
    task = active_task.first()
    if task is None:
        return
    target = task.tree or task.step
    assert target
    groups = list_groups(target)
    batches = split_into_batches([group for group in groups if group.key not in task.finished_keys])
    if not batches:
        return

    def report_progress() -> None:
        if not active_task.exists():  # The owner has withdrawn consent.
            raise JobInterruptedError
        context.report_progress("Waiting for the language model", 1 - sum(map(len, batches)) / len(groups))

    batch, collection = batches[0], get_collection(target)
    prompt = prompts.build_prompt(collection, batch, _list_subtopic_names(target, groups))
    proposals = _fetch_proposals(task, prompt, report_progress)
    names = [proposal["name"] for proposal in proposals]
    verdicts = verify_names(collection, [group.members for group in batch], names)
    with context.open_transaction():
        if not active_task.select_for_update(of=["self"]).first():
            return
        for group, proposal, is_verified in zip(batch, proposals, verdicts, strict=True):
            fields = {"members": group.members, "prompt_documents": prompt.documents, **proposal}
            fields |= {"model": task.consent.endpoint.model, "is_verified": is_verified}
            Suggestion.objects.update_or_create(task=task, key=group.key, defaults=fields)
            task.finished_keys.add(group.key)
        task.save(update_fields=["finished_keys"])
    if len(batches) > 1:
        context.requeue_job()


def _list_subtopic_names(target: NamingTarget, groups: Sequence[Group]) -> dict[int, list[str]]:
    """Return the names of each group's children, preferring verified suggestions, by the parent's key."""
    suggestions, names_by_parent = naming_tasks.get_current_suggestions(target, groups), defaultdict(list)
    for group in groups:
        if group.parent_key is not None:
            suggestion = suggestions.get(group.key)
            names_by_parent[group.parent_key].append(
                suggestion.name if suggestion and suggestion.is_verified else group.label
            )
    return names_by_parent


def _fetch_proposals(task: NamingTask, prompt: Prompt, on_poll: Callable[[], None]) -> list[dict[str, str]]:
    """Return the name and summary for each group of `prompt`, from the cache or else from the endpoint."""
    from scattergather.language_models.services import client

    consent, endpoint = task.consent, task.consent.endpoint
    digest = sha256(orjson.dumps([endpoint.model, prompt.messages])).hexdigest()
    if cached_answer := CachedAnswer.objects.filter(consent=consent, digest=digest).first():
        return list(cached_answer.proposals)
    budget = RateLimit(endpoint.daily_request_limit, "language model requests", MINUTES_PER_DAY)
    try:
        budget.record_event((endpoint.pk, consent.collection_id))
    except RateLimitError:
        raise UserError(
            f"This collection has used its budget of {endpoint.daily_request_limit:,} requests in 24 hours. "
            "Try again later, or ask an administrator to raise it."
        ) from None
    answer = client.request_completion(endpoint, prompt.messages, prompt.answer_type, on_poll)
    proposals = list(answer.model_dump().values())
    on_poll()
    CachedAnswer.objects.get_or_create(consent=consent, digest=digest, defaults={"proposals": proposals})
    return proposals
