"""Server-sent events. Each carries a version number, on which the page refetches its content."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress

from asgiref.sync import sync_to_async
from django.db import connection
from django.http import HttpRequest, StreamingHttpResponse

from scattergather.accounts.authentication import build_authentication_check, get_request_user
from scattergather.core.events.services.channel_watcher import Feed, FeedState, StreamSubscriber, watcher
from scattergather.core.events.services.channels import ACCESS_CHANNEL, get_channel_versions
from scattergather.errors import RateLimitError

HEARTBEAT_SECONDS = 15
MAX_ACCOUNT_STREAMS = 500
MAX_VISITOR_STREAMS = 12
MAX_EVENT_BATCH_SIZE = 100


def build_event_stream(
    request: HttpRequest, channel: str, check_access: Callable[[], object], extra_feeds: Sequence[Feed] = ()
) -> StreamingHttpResponse:
    """Return the event stream of `channel`, starting at its current version. The caller authorises it.

    The stream ends once `check_access`, which must query the database, returns false or raises UserError.
    """
    user = get_request_user(request)
    if watcher.count_streams(user.pk) >= (MAX_ACCOUNT_STREAMS if user.has_account else MAX_VISITOR_STREAMS):
        raise RateLimitError(
            f"You have too many live pages open ({watcher.count_streams(user.pk)}). Close some of them."
        )
    feeds = [*extra_feeds, Feed(channel)]  # `channel` is last, so snapshots precede its version event.
    versions = get_channel_versions([ACCESS_CHANNEL, *(feed.channel for feed in feeds)])
    sent_states = {feed: watcher.get_state(feed, versions[feed.channel]) for feed in feeds}
    is_authenticated = build_authentication_check(request)
    subscriber = StreamSubscriber(
        feeds, lambda: is_authenticated() and check_access(), user.pk, versions[ACCESS_CHANNEL]
    )
    # EventSource does not expose comments, and other clients would interpret an event as a change.
    heartbeat = b"event: beat\ndata:\n\n" if "beats" in request.GET else b":\n\n"
    return StreamingHttpResponse(
        _iter_events(subscriber, sent_states, heartbeat, is_brief="brief" in request.GET),
        content_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},
    )


async def _iter_events(
    subscriber: StreamSubscriber, sent_states: dict[Feed, FeedState], heartbeat: bytes, is_brief: bool
) -> AsyncIterator[bytes]:
    await sync_to_async(_release_connection)()
    yield b"".join(_format_event(state.version, state.snapshot) for state in sent_states.values())
    if is_brief:
        return
    with watcher.register_subscriber(subscriber):
        while not subscriber.is_denied:
            if not watcher.needs_access_check(subscriber) and (
                new_events := _collect_new_events(sent_states)
            ):
                yield new_events
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await subscriber.wakeup_event.wait()
            if not subscriber.wakeup_event.is_set():
                yield heartbeat
            subscriber.wakeup_event.clear()
    yield b'event: ended\ndata: {"detail": "You no longer have access to this."}\n\n'


def _release_connection() -> None:
    if not connection.in_atomic_block:
        connection.close()


def _collect_new_events(sent_states: dict[Feed, FeedState]) -> bytes:
    events = []
    for feed, sent_state in sent_states.items():
        current_state = watcher.states.get(feed, sent_state)
        if current_state.version < sent_state.version:  # The watcher lags behind a new stream.
            continue
        if not feed.snapshot:
            missed_versions = range(sent_state.version + 1, current_state.version + 1)
            events += [_format_event(version) for version in missed_versions[-MAX_EVENT_BATCH_SIZE:]]
        elif current_state.snapshot != sent_state.snapshot:
            events.append(_format_event(current_state.version, current_state.snapshot))
        sent_states[feed] = current_state
    return b"".join(events)


def _format_event(version: int, snapshot: bytes = b"") -> bytes:
    if snapshot:
        return b"event: snapshot\ndata: %s\n\n" % snapshot
    return b'id: %d\ndata: {"version": %d}\n\n' % (version, version)
