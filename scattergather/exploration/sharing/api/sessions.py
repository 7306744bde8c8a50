"""Routes for share links, presence, comments and activity."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import StreamingHttpResponse
from ninja import Field, Router, Schema, Status
from pydantic import AwareDatetime

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.requests import MAX_INTEGER
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.services.access import Role, parse_role
from scattergather.exploration.sessions.models import Comment, Session, ShareLink
from scattergather.exploration.sessions.services.access import (
    get_authorized_session,
    get_authorized_step,
    get_session_role,
)
from scattergather.exploration.sessions.services.sessions import get_session_channel
from scattergather.exploration.sharing.preconditions import describe_card_name, get_card_state
from scattergather.exploration.sharing.request_helpers import (
    build_link_url,
    create_presence_feed,
    open_session_stream,
)
from scattergather.exploration.sharing.services import activity, contributions, links, presence

router = Router()

NonNegativeInteger = Annotated[int, Field(ge=0, le=MAX_INTEGER)]


class ShareLinkIn(RequestBody):
    role: Literal["viewer", "explorer"] = "explorer"
    audience: Literal["members", "accounts", "guests"] = "members"
    expires_at: AwareDatetime | None = None


class JoinSessionIn(RequestBody):
    url: str = Field(description="A share link.")


class PresenceIn(RequestBody):
    ticks: list[NonNegativeInteger] = []
    subgroup_ticks: list[tuple[NonNegativeInteger, NonNegativeInteger]] = []
    following: NonNegativeInteger | None = None
    presenting: bool = False


class CommentIn(RequestBody):
    text: str
    cluster: NonNegativeInteger | None = None
    document: NonNegativeInteger | None = Field(None, description="The document number.")


class CardNameIn(RequestBody):
    name: str


class AuthoredOut(Schema):
    id: int
    author: str | None

    @staticmethod
    def resolve_author(item: Comment | activity.ActivityEvent) -> str | None:
        return str(item.author) if item.author else None


class CommentOut(AuthoredOut):
    step: int = Field(validation_alias="step_id")
    cluster: int | None
    document: int | None
    text: str
    created_at: datetime


class ActivityEventOut(AuthoredOut):
    kind: str
    at: datetime
    verb: str
    subject: str
    step: int | None
    cluster: int | None
    document: int | None
    text: str
    undoable: bool
    new: bool


def _serialize_link(request: ApiRequest, link: ShareLink, exposure: str) -> dict[str, Any]:
    return {
        "id": link.pk,
        "url": build_link_url(request, link),
        "role": Role(link.role).name.lower(),
        "audience": link.audience,
        "expires_at": link.expires_at,
        "exposes": exposure,
        "people": [{"id": user.pk, "name": str(user)} for user in link.users.all()],
    }


def _serialize_joined_session(request: ApiRequest, session: Session) -> dict[str, Any] | None:
    role = get_session_role(session, request.auth)
    return {"id": session.pk, "name": session.name, "role": role.name.lower()} if role else None


@router.get(
    "/sessions/{int:session_id}/events", operation_id="scattergather_teams_api_sessions_session_events"
)
def stream_session_events(
    request: ApiRequest, session_id: int, people: bool = False
) -> StreamingHttpResponse:
    """Stream server-sent events with the session's version, at once and after every change.

    With `people`, `snapshot` events also carry presence. An `ended` event signals that access was lost.
    """
    return open_session_stream(
        request,
        session_id,
        get_session_channel(session_id),
        [create_presence_feed(session_id)] if people else [],
    )


@router.get("/sessions/{int:session_id}/links", operation_id="scattergather_teams_api_sessions_list_links")
def list_links(
    request: ApiRequest, session_id: int, offset: Offset = 0, limit: Limit | None = None
) -> list[dict[str, Any]]:
    session = get_authorized_session(request.auth, session_id, Role.OWNER)
    exposure = links.describe_exposure(session)
    return [
        _serialize_link(request, link, exposure)
        for link in slice_items(links.list_links(session), offset, limit)
    ]


@router.post(
    "/sessions/{int:session_id}/links", operation_id="scattergather_teams_api_sessions_share_session"
)
def share_session(request: ApiRequest, session_id: int, body: ShareLinkIn) -> dict[str, Any]:
    session = get_authorized_session(request.auth, session_id, Role.OWNER)
    link = links.create_link(session, parse_role(body.role), body.audience, body.expires_at)
    return _serialize_link(request, link, links.describe_exposure(session))


@router.delete(
    "/sessions/{int:session_id}/links/{int:link_id}",
    operation_id="scattergather_teams_api_sessions_revoke_link",
    response={204: None},
)
def revoke_link(
    request: ApiRequest, session_id: int, link_id: int, person: int | None = None
) -> Status[None]:
    """Revoke the link or, with `person`, remove only that user from the session."""
    links.revoke_link(get_authorized_session(request.auth, session_id, Role.OWNER), link_id, person)
    return Status(204, None)


@router.post("/shared", operation_id="scattergather_teams_api_sessions_join_session")
def join_session(request: ApiRequest, body: JoinSessionIn) -> dict[str, Any] | None:
    link = links.get_link_by_secret(body.url.strip().rpartition("/")[2])
    links.join_session(link, request.auth)
    return _serialize_joined_session(request, link.session)


@router.get("/shared", operation_id="scattergather_teams_api_sessions_list_joined_sessions")
def list_joined_sessions(request: ApiRequest, offset: Offset = 0, limit: Limit = 50) -> list[dict[str, Any]]:
    sessions = slice_items(links.list_joined_sessions(request.auth), offset, limit)
    return [summary for session in sessions if (summary := _serialize_joined_session(request, session))]


@router.get("/sessions/{int:session_id}/people", operation_id="scattergather_teams_api_sessions_list_people")
def list_people(request: ApiRequest, session_id: int, offset: Offset = 0, limit: Limit | None = None) -> Any:
    return slice_items(
        presence.build_presence_snapshot(get_authorized_session(request.auth, session_id, Role.VIEWER).pk)[
            "people"
        ],
        offset,
        limit,
    )


@router.put(
    "/steps/{int:step_id}/presence",
    operation_id="scattergather_teams_api_sessions_report_presence",
    response={204: None},
)
def report_presence(request: ApiRequest, step_id: int, body: PresenceIn) -> Status[None]:
    """Show the caller as present at this step for the next 60 seconds."""
    presence.update_presence(
        request.auth,
        get_authorized_step(request.auth, step_id, Role.VIEWER),
        presence.PresenceUpdate(**body.model_dump()),
    )
    return Status(204, None)


@router.get(
    "/sessions/{int:session_id}/comments",
    operation_id="scattergather_teams_api_sessions_list_comments",
    response=list[CommentOut],
)
def list_comments(
    request: ApiRequest, session_id: int, offset: Offset = 0, limit: Limit = 50
) -> Iterable[Comment]:
    comments = contributions.list_visible_comments(
        request.auth, get_authorized_session(request.auth, session_id, Role.VIEWER)
    )
    return slice_items(comments.select_related("author").order_by("pk"), offset, limit)


@router.post(
    "/steps/{int:step_id}/comments",
    operation_id="scattergather_teams_api_sessions_add_comment",
    response=CommentOut,
)
def add_comment(request: ApiRequest, step_id: int, body: CommentIn) -> Comment:
    step = get_authorized_step(request.auth, step_id, Role.EXPLORER)
    thread = contributions.get_authorized_thread(request.auth, step, body.cluster, body.document)
    return contributions.add_comment(request.auth, thread, body.text)


@router.delete(
    "/comments/{int:comment_id}",
    operation_id="scattergather_teams_api_sessions_delete_comment",
    response={204: None},
)
def delete_comment(request: ApiRequest, comment_id: int) -> Status[None]:
    contributions.delete_comment(request.auth, comment_id)
    return Status(204, None)


@router.get("/steps/{int:step_id}/clusters/{int:index}/name", operation_id="get_card_name")
def get_card_name(request: ApiRequest, step_id: int, index: int) -> dict[str, str]:
    name = contributions.CommentThread(get_authorized_step(request.auth, step_id, Role.VIEWER), index).subject
    set_etag(request, describe_card_name(name))
    return {"name": name}


@router.put(
    "/steps/{int:step_id}/clusters/{int:index}/name",
    operation_id="scattergather_teams_api_sessions_rename_card",
    response={204: None},
    openapi_extra=CONDITIONAL,
)
def rename_card(request: ApiRequest, step_id: int, index: int, body: CardNameIn) -> Status[None]:
    step = get_authorized_step(request.auth, step_id, Role.EXPLORER)
    with guard_write(request, step.session, lambda _: get_card_state(step, index)):
        contributions.rename_card(request.auth, step, index, body.name)
    return Status(204, None)


@router.get(
    "/sessions/{int:session_id}/activity",
    operation_id="scattergather_teams_api_sessions_list_activity",
    response=list[ActivityEventOut],
)
def list_activity(
    request: ApiRequest, session_id: int, offset: Offset = 0, limit: Limit = 50
) -> list[activity.ActivityEvent]:
    """List the session's activity events, latest first."""
    session = get_authorized_session(request.auth, session_id, Role.VIEWER)
    events = activity.list_events(
        request.auth, session, offset + limit, activity.get_read_time(request.auth, session)
    )
    return slice_items(events, offset, limit)


@router.post(
    "/sessions/{int:session_id}/activity/read",
    operation_id="scattergather_teams_api_sessions_mark_activity_read",
    response={204: None},
)
def mark_activity_read(request: ApiRequest, session_id: int) -> Status[None]:
    activity.mark_events_read(request.auth, get_authorized_session(request.auth, session_id, Role.VIEWER))
    return Status(204, None)


@router.post(
    "/sessions/{int:session_id}/activity/{slug:kind}/{int:event_id}/undo",
    operation_id="scattergather_teams_api_sessions_undo_activity",
    response={204: None},
)
def undo_activity(request: ApiRequest, session_id: int, kind: str, event_id: int) -> Status[None]:
    activity.undo_event(
        request.auth, get_authorized_session(request.auth, session_id, Role.EXPLORER), kind, event_id
    )
    return Status(204, None)
