"""Starting and resuming the harvests that are due."""

from django.db import transaction
from django.utils import timezone

from scattergather.harvesting.models import Harvest, Source, Subscription
from scattergather.harvesting.services import harvests, subscriptions, throttling


def enqueue_due_harvests() -> None:
    """Called every minute. Each row is claimed by a conditional update, so several servers may call it."""
    now = timezone.now()
    due_harvests = Harvest.objects.filter(resume_at__lte=now, subscription__collection__deleted=False)
    for source in Source.objects.filter(resume_at__lte=now):
        throttling.resume_if_due(source)
    for harvest in due_harvests:
        throttling.resume_if_due(harvest)
    for subscription in Subscription.objects.filter(next_at__lte=now, collection__deleted=False):
        with transaction.atomic():
            due = Subscription.objects.filter(pk=subscription.pk, next_at=subscription.next_at)
            if due.update(next_at=subscriptions.compute_next_run(subscription.schedule)):
                harvests.start_harvest(subscription, None)
