"""Views for a session's event stream, presence, comments and activity feed."""

from datetime import UTC, datetime
from functools import partial
from urllib.parse import urlsplit

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from scattergather.accounts.requests import Request
from scattergather.core.events.services.channel_watcher import Feed
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_integer, get_integer_list, get_optional_integer
from scattergather.documents.services.access import Role
from scattergather.exploration.sessions.services.access import (
    get_authorized_session,
    get_authorized_step,
    get_session_role,
)
from scattergather.exploration.sessions.services.sessions import get_session_channel, get_trail_channel
from scattergather.exploration.sharing.preconditions import describe_card_name, get_card_state
from scattergather.exploration.sharing.request_helpers import (
    create_presence_feed,
    create_withdrawal_feed,
    open_session_stream,
)
from scattergather.exploration.sharing.services import activity, contributions, presence
from scattergather.exploration.sharing.services.session_snapshots import build_session_snapshot
from scattergather.exploration.sharing.templatetags.sharing import build_thread_context
from scattergather.exploration.steps.views.list_queries import parse_subgroup_keys
from scattergather.exploration.visualizations.views.trail import render_shared_trail

DEFAULT_EVENT_LIMIT = 50
MAX_EVENT_LIMIT = 5000


@require_GET
def stream_events(request: Request, session_id: int) -> StreamingHttpResponse:
    session_feed = Feed(
        get_session_channel(session_id), "bulletin", partial(build_session_snapshot, session_id)
    )
    trail_feed = Feed(get_trail_channel(session_id), "trail", partial(render_shared_trail, session_id))
    withdrawal_feed = create_withdrawal_feed(
        get_authorized_session(request.user, session_id, Role.VIEWER).collection_id
    )
    feeds = [session_feed, trail_feed, create_presence_feed(session_id), withdrawal_feed]
    return open_session_stream(request, session_id, trail_feed.channel, feeds)


@require_POST
def report_presence(request: Request, step_id: int) -> HttpResponse:
    step, form = get_authorized_step(request.user, step_id, Role.VIEWER), request.POST
    if "leaving" in form:
        presence.leave_session(request.user, step.session, form.get("tab", ""))
    else:
        update = presence.PresenceUpdate(
            ticks=get_integer_list(form, "ticks"),
            subgroup_ticks=parse_subgroup_keys(form),
            following=get_optional_integer(form, "following"),
            presenting="presenting" in form,
            view=form.get("view", ""),
            tab=form.get("tab", ""),
        )
        presence.update_presence(request.user, step, update)
    return HttpResponse(status=204)


@require_http_methods(["GET", "POST"])
def handle_comments(request: Request, step_id: int) -> HttpResponse:
    step = get_authorized_step(
        request.user, step_id, Role.EXPLORER if request.method == "POST" else Role.VIEWER
    )
    target = get_optional_integer(request.GET, "cluster"), get_optional_integer(request.GET, "document")
    thread = contributions.get_authorized_thread(request.user, step, *target)
    if request.method == "POST":
        contributions.add_comment(request.user, thread, request.POST.get("text", ""))
    context = build_thread_context(request.user, thread)
    if request.htmx.target != "drawer-body":
        return render(request, "exploration/sharing/thread.html#comments", context)
    subject = thread.subject
    return render(
        request,
        "exploration/sharing/discussion.html",
        context | {"subject": subject, "card_state": describe_card_name(subject)},
    )


@require_POST
def delete_comment(request: Request, comment_id: int) -> HttpResponse:
    thread = contributions.delete_comment(request.user, comment_id)
    return render(
        request, "exploration/sharing/thread.html#comments", build_thread_context(request.user, thread)
    )


@require_POST
def rename_card(request: Request, step_id: int, index: int) -> HttpResponse:
    step = get_authorized_step(request.user, step_id, Role.EXPLORER)
    with guard_write(request, step.session, lambda _: get_card_state(step, index)):
        contributions.rename_card(request.user, step, index, request.POST.get("name", ""))
    return HttpResponse(status=204)


def _parse_timestamp(text: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(text)).replace(tzinfo=UTC)
    except ValueError:
        return None


@require_POST
def read_activity(request: Request, session_id: int) -> HttpResponse:
    """Render the activity feed and mark it as read. On a refresh, events after `since` stay marked as new."""
    session = get_authorized_session(request.user, session_id, Role.VIEWER)
    since = (
        _parse_timestamp(request.POST["since"])
        if "since" in request.POST
        else activity.get_read_time(request.user, session)
    )
    activity.mark_events_read(request.user, session)
    limit = min(get_integer(request.POST, "most", DEFAULT_EVENT_LIMIT), MAX_EVENT_LIMIT)
    activity_events = activity.list_events(request.user, session, limit + 1, since)
    context = {
        "session": session,
        "events": activity_events[:limit],
        "most": limit,
        "more": min(4 * limit, MAX_EVENT_LIMIT) if len(activity_events) > limit < MAX_EVENT_LIMIT else None,
        "since": since.isoformat() if since else "",
        "can_undo": (get_session_role(session, request.user) or 0) >= Role.EXPLORER,
    }
    return render(
        request,
        "exploration/sharing/activity.html#events"
        if "since" in request.POST
        else "exploration/sharing/activity.html",
        context,
    )


@require_POST
def undo_activity(request: Request, session_id: int, kind: str, event_id: int) -> HttpResponse:
    session = get_authorized_session(request.user, session_id, Role.EXPLORER)
    is_current_step = kind == "step" and urlsplit(request.htmx.current_url or "").path == reverse(
        "step", args=[event_id]
    )
    parent_id = (
        session.steps.filter(pk=event_id).values_list("parent", flat=True).first()
        if is_current_step
        else None
    )
    activity.undo_event(request.user, session, kind, event_id)
    return (
        HttpResponseClientRedirect(reverse("step", args=[parent_id]))
        if parent_id
        else HttpResponse(status=204)
    )
