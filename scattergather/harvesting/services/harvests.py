"""Starting, stopping and finishing harvests."""

import time
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.liveness import get_process_id
from scattergather.core.jobs.services.recovery import sweep_jobs
from scattergather.core.jobs.services.runner import Handlers, ProgressListener
from scattergather.documents.services import stored_files
from scattergather.errors import ConflictError, UserError
from scattergather.harvesting.models import Harvest, Subscription
from scattergather.harvesting.services import throttling
from scattergather.imports.models import Import
from scattergather.imports.services import drafts, imports
from scattergather.readers import ReadOptions

HISTORY_LIMIT = 30  # The imports and reports of older harvests are kept.


def select_harvests_with_jobs() -> QuerySet[Harvest]:
    harvests = Harvest.objects.select_related("job", "imported__job", "subscription")
    return harvests.defer("imported__names", "imported__withdrawn").order_by("-pk")


def list_harvests(subscription: Subscription) -> list[Harvest]:
    return list(select_harvests_with_jobs().filter(subscription=subscription)[:HISTORY_LIMIT])


def find_unfinished_harvest(subscription: Subscription) -> Harvest | None:
    return select_harvests_with_jobs().filter(subscription=subscription, finished_at=None).first()


@transaction.atomic
def start_harvest(
    subscription: Subscription, author: User | None, is_full: bool = False, queue: Queue = Queue.BULK
) -> Harvest:
    """Start a harvest, or resume a stopped one. A running harvest is returned unchanged.

    The harvest is incremental unless `is_full` is true.
    """
    locked_subscription = Subscription.objects.select_for_update().get(pk=subscription.pk)
    harvest = find_unfinished_harvest(locked_subscription)
    if harvest and is_full:
        raise ConflictError(f"Harvest {harvest.pk} is unfinished. Let it finish or discard it first.")
    if harvest is None:
        since = None if is_full else locked_subscription.synced_until
        harvest = Harvest.objects.create(subscription=locked_subscription, author=author, changes_since=since)
    elif not harvest.is_stopped:
        return harvest
    if harvest.imported:
        Import.objects.filter(pk=harvest.imported.pk).update(started=False)
        imports.start_import(harvest.imported, ReadOptions(**harvest.imported.options), queue)
    else:
        position = {**harvest.position, "restarts": 0, "empty": 0}
        throttling.update_fields(harvest, last_error="", failure_count=0, position=position)
        throttling.enqueue_fetch(harvest, queue)
    return harvest


def get_current_job(subscription: Subscription) -> Job | None:
    harvest = find_unfinished_harvest(subscription)
    return harvest.current_job if harvest else None


def run_harvest_inline(
    subscription: Subscription, is_full: bool, handlers: Handlers, listener: ProgressListener | None
) -> Harvest:
    """Run a harvest in this process, sleeping through pauses. Raise UserError if it fails."""
    sweep_jobs()  # Without a server, nothing else recovers the jobs of an interrupted command.
    harvest_query = select_harvests_with_jobs().filter(
        pk=start_harvest(subscription, None, is_full, Queue.OWN_PROCESS).pk
    )
    while (harvest := harvest_query.first()) and not harvest.finished_at:
        job = harvest.current_job
        if harvest.resume_at:
            if listener:
                listener(f"Pausing until {harvest.resume_at:%H:%M:%S} UTC", None)
            time.sleep(1)
            throttling.resume_if_due(harvest, Queue.OWN_PROCESS)
        elif job is None or harvest.is_stopped:
            raise UserError(harvest.error or f"The harvest of “{subscription.name}” was cancelled.")
        elif job.process != get_process_id():
            raise ConflictError(f"A worker or another command is running harvest {harvest.pk}.")
        else:
            imports.run_job_with_followers(job, handlers, listener)
    if harvest is None:
        raise UserError(f"The harvest of “{subscription.name}” was discarded.")
    return harvest


@transaction.atomic
def cancel_harvest(subscription: Subscription) -> None:
    """Cancel the unfinished harvest of `subscription`, keeping its fetched pages."""
    if harvest := find_unfinished_harvest(subscription):
        throttling.stop_fetch(harvest)
        if harvest.current_job:
            queueing.cancel_job(harvest.current_job)


@transaction.atomic
def discard_stopped_harvest(subscription: Subscription) -> None:
    """Delete the stopped harvest of `subscription`, so that the next one does not resume it."""
    if harvest := find_unfinished_harvest(subscription):
        if not harvest.is_stopped:
            raise ConflictError(f"Harvest {harvest.pk} is running. Cancel it or let it finish first.")
        discard_harvest(harvest)


@transaction.atomic
def discard_harvest(harvest: Harvest) -> None:
    if harvest.imported:
        drafts.discard_import(harvest.imported)
    else:
        throttling.stop_fetch(harvest)
        transaction.on_commit(partial(stored_files.delete_directory, harvest.directory))
        harvest.delete()


def finish_harvest(harvest: Harvest) -> None:
    """Mark `harvest` finished. `synced_until` advances only here, so a failure loses no change."""
    throttling.update_fields(harvest, finished_at=timezone.now(), position={})
    Subscription.objects.filter(pk=harvest.subscription_id).update(synced_until=harvest.began_at)
    expired_harvests = Harvest.objects.filter(subscription=harvest.subscription_id).order_by("-pk")[
        HISTORY_LIMIT:
    ]
    Harvest.objects.filter(pk__in=list(expired_harvests.values_list("pk", flat=True))).delete()


def finish_imported_harvest(import_id: int) -> None:
    if harvest := Harvest.objects.filter(imported=import_id).first():
        finish_harvest(harvest)
