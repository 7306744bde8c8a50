"""Creating, revoking and following share links."""

from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from scattergather.accounts.authentication import get_client_address, sign_in_user
from scattergather.accounts.forms import GuestForm
from scattergather.accounts.models import User
from scattergather.accounts.requests import Request
from scattergather.accounts.services import visitors
from scattergather.core.web.requests import get_integer
from scattergather.documents.services.access import Role, parse_role
from scattergather.exploration.sessions.models import Session, ShareLink
from scattergather.exploration.sessions.services.access import (
    can_join_by_link,
    get_authorized_session,
    get_session_role,
    list_link_audiences,
)
from scattergather.exploration.sharing.request_helpers import build_link_url
from scattergather.exploration.sharing.services import links, presence

MAX_EXPIRY_DAYS = 3650


@require_http_methods(["GET", "POST"])
def share_session(request: Request, session_id: int) -> HttpResponse:
    session = get_authorized_session(request.user, session_id, Role.OWNER)
    if request.method == "POST":
        days = min(get_integer(request.POST, "days", 0), MAX_EXPIRY_DAYS)
        expires_at = timezone.now() + timedelta(days=days) if days else None
        links.create_link(
            session, parse_role(request.POST.get("role", "")), request.POST.get("audience", ""), expires_at
        )
        return redirect("share", session_id)
    context = {
        "session": session,
        "audiences": list_link_audiences(session),
        "exposure": links.describe_exposure(session),
        "links": [(link, build_link_url(request, link)) for link in links.list_links(session)],
    }
    return render(request, "exploration/sharing/share.html", context)


@require_POST
def revoke_link(request: Request, session_id: int, link_id: int) -> HttpResponse:
    session = get_authorized_session(request.user, session_id, Role.OWNER)
    links.revoke_link(session, link_id, get_integer(request.POST, "user", 0) or None)
    return redirect("share", session_id)


@login_not_required
@require_http_methods(["GET", "POST"])
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Join the link's session. It requires a POST, so that link previews and crawlers create no guests."""
    link = links.get_link_by_secret(secret)
    session, user = link.session, request.user if request.user.is_authenticated else None
    if user and (get_session_role(session, user) or 0) >= link.role and request.method == "GET":
        return _redirect_to_session(session)
    if link.audience != ShareLink.Audience.GUESTS and not (user and user.has_account):
        return redirect_to_login(request.path)
    form = None if user and user.kind != User.Kind.PATRON else GuestForm(request.POST or None)
    if form and form.is_valid():
        user = visitors.create_guest(user, get_client_address(request), form.cleaned_data["name"])
        sign_in_user(request, user)
    elif form or (request.method == "GET" and user and can_join_by_link(link, session, user)):
        context = {
            "link": link,
            "session": session,
            "exposure": links.describe_exposure(session),
            "form": form,
        }
        return render(request, "exploration/sharing/join.html", context)
    assert user
    links.join_session(link, user)
    return _redirect_to_session(session)


def _redirect_to_session(session: Session) -> HttpResponse:
    step_id = presence.find_owner_step_id(session)
    return redirect("step", step_id) if step_id else redirect("session", session.pk)
