"""Request helpers shared by views and API routes: share link URLs and session event streams."""

from functools import partial

from django.http import HttpRequest, StreamingHttpResponse
from django.urls import reverse

from scattergather.accounts.authentication import get_request_user
from scattergather.accounts.idempotency.middleware import mark_response_secret
from scattergather.accounts.streams import build_event_stream
from scattergather.core.events.services.channel_watcher import Feed
from scattergather.documents.services.access import Role
from scattergather.documents.services.withdrawal import get_withdrawal_channel, get_withdrawn_digest
from scattergather.exploration.sessions.models import ShareLink
from scattergather.exploration.sessions.services.access import authorize_session, get_authorized_session
from scattergather.exploration.sessions.services.sessions import get_presence_channel
from scattergather.exploration.sharing.services import links, presence


def build_link_url(request: HttpRequest, link: ShareLink) -> str:
    mark_response_secret(request)
    return request.build_absolute_uri(reverse("shared", args=[links.compute_link_secret(link)]))


def open_session_stream(
    request: HttpRequest, session_id: int, channel: str, feeds: list[Feed]
) -> StreamingHttpResponse:
    get_authorized_session(get_request_user(request), session_id, Role.VIEWER)
    # The thread that rechecks access serves every stream, so it must not wait for step names to be redacted.
    check_access = partial(authorize_session, get_request_user(request), session_id, Role.VIEWER)
    return build_event_stream(request, channel, check_access, feeds)


def create_withdrawal_feed(collection_id: int) -> Feed:
    snapshot = partial(get_withdrawn_digest, collection_id)
    return Feed(get_withdrawal_channel(collection_id), "withdrawals", snapshot)


def create_presence_feed(session_id: int) -> Feed:
    return Feed(
        get_presence_channel(session_id), "room", partial(presence.build_presence_snapshot, session_id)
    )
