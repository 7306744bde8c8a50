"""One thread per web process polls channel versions and checks access for all of its streams."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import orjson
from django.conf import settings
from django.db import connection

from scattergather.core.events.services import pubsub
from scattergather.core.events.services.channels import ACCESS_CHANNEL, get_channel_versions
from scattergather.errors import UserError

POLL_SECONDS = 0.05
POLL_SECONDS_WITH_REDIS = 1
# Link expiry and presence timeouts publish no change, so access and snapshots are reread at this interval.
RECHECK_SECONDS = 20
OVERDUE_SECONDS = 45
# Time budget for access checks per iteration, so that hundreds of them do not delay change events.
CHECK_BUDGET_SECONDS = 0.01

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FeedState:
    version: int
    snapshot: bytes = b""
    read_at: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Feed:
    """The payload of one channel in a stream: by default only its version.

    Data that changes often and is equal for all users can be sent in the event instead. `snapshot` is then
    called once per process and version, regardless of the number of subscribers.
    """

    channel: str
    name: str = ""
    snapshot: Callable[[], object] | None = field(default=None, compare=False)

    def read_state(self, version: int) -> FeedState:
        return FeedState(version, orjson.dumps({self.name: self.snapshot()}) if self.snapshot else b"")


@dataclass(eq=False)
class StreamSubscriber:
    feeds: Sequence[Feed]
    check_access: Callable[[], object]
    user_id: int | None
    access_version: int
    is_denied: bool = False
    checked_at: float = field(default_factory=time.monotonic)
    wakeup_event: asyncio.Event = field(default_factory=asyncio.Event)


class ChannelWatcher:
    def __init__(self) -> None:
        self.states: dict[Feed, FeedState] = {}
        self._access_version = 0
        self._loops: dict[StreamSubscriber, asyncio.AbstractEventLoop] = {}
        self._is_started = False

    @contextmanager
    def register_subscriber(self, subscriber: StreamSubscriber) -> Iterator[None]:
        self._loops[subscriber] = asyncio.get_running_loop()
        if not self._is_started:
            self._is_started = True
            for target in (
                (self._poll_channels, pubsub.subscribe_to_redis)
                if settings.REDIS_URL
                else (self._poll_channels,)
            ):
                threading.Thread(target=target, daemon=True).start()
        pubsub.change_event.set()
        try:
            yield
        finally:
            del self._loops[subscriber]

    def count_streams(self, user_id: int | None) -> int:
        return sum(subscriber.user_id == user_id for subscriber in self._loops.copy())

    def get_state(self, feed: Feed, version: int) -> FeedState:
        """Return the state of `feed` at `version`, cached so that simultaneous reconnects share one
        snapshot.
        """
        state = self.states.get(feed)
        if state and state.version == version and not _is_stale(state.read_at):
            return state
        return feed.read_state(version)

    def needs_access_check(self, subscriber: StreamSubscriber) -> bool:
        """Return whether any access has changed since `subscriber` was last checked."""
        return subscriber.access_version < self._access_version

    def _poll_channels(self) -> None:
        while True:
            has_due_checks = any(_is_stale(subscriber.checked_at) for subscriber in self._loops.copy())
            poll_seconds = (
                POLL_SECONDS_WITH_REDIS
                if pubsub.redis_connected.is_set() and not has_due_checks
                else POLL_SECONDS
            )
            is_idle = not pubsub.change_event.wait(poll_seconds if self._loops else None)
            pubsub.change_event.clear()
            subscribers = list(self._loops.copy())
            try:
                self._notify_subscribers(self._read_changes(subscribers))
                self._notify_subscribers(self._check_access(subscribers, is_idle))
            except Exception:
                logger.exception("Polling channels for %d subscribers failed", len(subscribers))
                connection.close()
                time.sleep(1)
            if not self._loops:
                connection.close()

    def _read_changes(self, subscribers: Sequence[StreamSubscriber]) -> list[StreamSubscriber]:
        feeds = {feed for subscriber in subscribers for feed in subscriber.feeds}
        versions = get_channel_versions([ACCESS_CHANNEL, *(feed.channel for feed in feeds)])
        self._access_version = versions[ACCESS_CHANNEL]
        states = {feed: self.get_state(feed, versions[feed.channel]) for feed in feeds}
        changed_feeds = {feed for feed in feeds if states[feed] is not self.states.get(feed)}
        self.states = states
        return [subscriber for subscriber in subscribers if not changed_feeds.isdisjoint(subscriber.feeds)]

    def _check_access(self, subscribers: Sequence[StreamSubscriber], is_idle: bool) -> list[StreamSubscriber]:
        """Return the subscribers checked within CHECK_BUDGET_SECONDS.

        Routine checks run only if `is_idle`.
        """
        urgent = [
            candidate
            for candidate in subscribers
            if self.needs_access_check(candidate) or _is_stale(candidate.checked_at, OVERDUE_SECONDS)
        ]
        routine = [candidate for candidate in subscribers if is_idle and _is_stale(candidate.checked_at)]
        deadline = time.monotonic() + CHECK_BUDGET_SECONDS
        checked: list[StreamSubscriber] = []
        for subscriber in urgent or routine:
            if checked and time.monotonic() > deadline:
                if urgent:
                    pubsub.change_event.set()
                break
            try:
                subscriber.is_denied = not subscriber.check_access()
            except UserError:
                subscriber.is_denied = True
            subscriber.access_version, subscriber.checked_at = self._access_version, time.monotonic()
            checked.append(subscriber)
        return checked

    def _notify_subscribers(self, subscribers: Sequence[StreamSubscriber]) -> None:
        for loop in {self._loops.get(subscriber) for subscriber in subscribers}:
            if loop:
                with suppress(RuntimeError):  # The loop has closed.
                    loop.call_soon_threadsafe(
                        _set_wakeup_events,
                        [candidate for candidate in subscribers if self._loops.get(candidate) is loop],
                    )


def _is_stale(timestamp: float, max_age_seconds: float = RECHECK_SECONDS) -> bool:
    return time.monotonic() - timestamp > max_age_seconds


def _set_wakeup_events(subscribers: Iterable[StreamSubscriber]) -> None:
    for subscriber in subscribers:
        subscriber.wakeup_event.set()


watcher = ChannelWatcher()
