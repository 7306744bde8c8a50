"""The members of a collection, the site's accounts, and invitations to both."""

from functools import partial

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from scattergather.accounts.authentication import sign_in_user
from scattergather.accounts.forms import NewAccountForm
from scattergather.accounts.idempotency.middleware import mark_response_secret
from scattergather.accounts.models import User
from scattergather.accounts.preconditions import get_account_state
from scattergather.accounts.requests import Request
from scattergather.accounts.services import credentials, users
from scattergather.core.web.pagination import get_page
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_integer
from scattergather.documents.services.access import (
    Role,
    get_authorized_collection,
    get_collection_role,
    parse_role,
)
from scattergather.errors import ConflictError
from scattergather.membership.preconditions import (
    describe_policy,
    describe_role,
    get_member_state,
    get_policy_state,
)
from scattergather.membership.requests import create_invitation_from_request
from scattergather.membership.services import invitations, members

PAGE_SIZE = 50


@require_http_methods(["GET", "POST"])
def manage_members(request: Request, slug: str) -> HttpResponse:
    """List the members. A POST creates an invitation, whose link appears only in that response."""
    collection = get_authorized_collection(
        request.user, slug, Role.OWNER if request.method == "POST" else Role.VIEWER
    )
    issued_invitation = None
    if request.method == "POST":
        role = parse_role(request.POST.get("role", ""))
        issued_invitation = create_invitation_from_request(
            request, collection, role, request.POST.get("email", "")
        )
    page = get_page(request, members.list_members(collection), PAGE_SIZE)
    policy = members.get_policy(collection)
    context = {
        "collection": collection,
        "is_owner": get_collection_role(collection, request.user) == Role.OWNER,
        "page": page,
        "rows": [(member, describe_role(member.role)) for member in page],
        "roles": members.ROLE_DESCRIPTIONS,
        "policy": policy,
        "policy_state": describe_policy(policy),
        "invitations": invitations.list_pending_invitations(collection),
        "sent": issued_invitation,
        "has_mail": bool(settings.EMAIL_URL),
    }
    return render(request, "membership/members.html", context)


@require_POST
def set_role(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.OWNER)
    role = None if "remove" in request.POST else parse_role(request.POST.get("role", ""))
    user = users.get_user_by_name(request.POST.get("username", ""), include_suspended=True)
    with guard_write(request, collection, partial(get_member_state, user=user)):
        if "add" in request.POST and (current_role := get_collection_role(collection, user)):
            raise ConflictError(
                f"{user} is already {current_role.name.lower()} here. Change that in the list of members."
            )
        members.set_role(collection, user, role)
    messages.success(request, f"{user} is {f'now {role.name.lower()}' if role else 'no longer a member'}.")
    return redirect("members", slug) if get_collection_role(collection, request.user) else redirect("home")


@require_POST
def leave_collection(request: Request, slug: str) -> HttpResponse:
    members.set_role(get_authorized_collection(request.user, slug, Role.VIEWER), request.user, None)
    return redirect("home")


@require_POST
def change_policy(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.OWNER)
    with guard_write(request, collection, get_policy_state):
        policy = members.change_policy(
            collection, "is_open" in request.POST, "shares_outside" in request.POST
        )
    messages.success(
        request, f"Saved. The collection is {'open to everyone' if policy.is_open else 'private'}."
    )
    return redirect("members", slug)


@require_POST
def withdraw_invitation(request: Request, invitation_id: int) -> HttpResponse:
    collection = invitations.withdraw_invitation(request.user, invitation_id).collection
    return redirect("members", collection.slug) if collection else redirect("accounts")


@login_not_required
@require_http_methods(["GET", "POST"])
def accept_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.get_invitation_by_secret(secret)
    user = request.user if request.user.is_authenticated and request.user.has_account else None
    form = None if user else NewAccountForm(request.POST or None, instance=User(email=invitation.email))
    if request.method == "POST" and (form is None or form.is_valid()):
        with transaction.atomic():
            member = form.save() if form else user
            assert member
            invitations.accept_invitation(invitation, member)
        if form:
            sign_in_user(request, member)
        return (
            redirect("collection", invitation.collection.slug) if invitation.collection else redirect("home")
        )
    context = {"invitation": invitation, "form": form, "provider": settings.OIDC_NAME, "next": request.path}
    return render(request, "membership/invitation.html", context)


@require_http_methods(["GET", "POST"])
def manage_accounts(request: Request) -> HttpResponse:
    users.require_administrator(request.user)
    context: dict[str, object] = {"has_mail": bool(settings.EMAIL_URL)}
    if action := request.POST.get("action"):
        user = users.get_authorized_account(request.user, get_integer(request.POST, "user", 0))
        if action == "reset":
            mark_response_secret(request)
            link = reverse("reset-password", args=credentials.create_password_reset_secret(user))
            context |= {"reset_link": request.build_absolute_uri(link), "reset_user": user}
        else:
            is_active_by_action, is_administrator_by_action = (
                {"suspend": False, "restore": True},
                {"demote": False, "promote": True},
            )
            with guard_write(request, user, get_account_state):
                users.update_account(
                    request.user,
                    user,
                    is_active_by_action.get(action),
                    is_administrator_by_action.get(action),
                )
            return redirect(request.get_full_path())
    elif request.method == "POST":
        context["sent"] = create_invitation_from_request(request, None, None, request.POST.get("email", ""))
    page = get_page(request, users.list_accounts(), PAGE_SIZE)
    context |= {"page": page, "rows": [(account, get_account_state(account)) for account in page]}
    return render(
        request,
        "membership/accounts.html",
        {**context, "invitations": invitations.list_pending_invitations(None)},
    )
