"""Publishing changes. Channel versions are stored in the database, so they survive a process crash."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import F

from scattergather.core.batching import iter_batches
from scattergather.core.events.models import Channel
from scattergather.core.events.services.pubsub import notify_watchers

ACCESS_CHANNEL = "access"


def publish_change(channel: str) -> None:
    """Increment the version of `channel` in the caller's transaction, and notify watchers on commit."""
    row = Channel.objects.filter(name=channel)
    if not row.update(version=F("version") + 1):
        Channel.objects.bulk_create([Channel(name=channel)], ignore_conflicts=True)
        row.update(version=F("version") + 1)
    transaction.on_commit(notify_watchers)


def publish_access_change() -> None:
    """Make every open stream recheck its access before it sends another event."""
    publish_change(ACCESS_CHANNEL)


def get_channel_versions(channels: Iterable[str]) -> dict[str, int]:
    versions = dict.fromkeys(channels, 0)
    for batch in iter_batches(list(versions)):
        versions.update(Channel.objects.filter(name__in=batch).values_list("name", "version"))
    return versions


def delete_channels(*channels: str) -> None:
    """Delete the rows of `channels`, after the object that they belong to is deleted."""
    Channel.objects.filter(name__in=channels).delete()
