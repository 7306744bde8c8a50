"""The current user's profile and API tokens."""

from copy import copy

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from scattergather.accounts.forms import ProfileForm
from scattergather.accounts.idempotency.middleware import mark_response_secret
from scattergather.accounts.preconditions import get_profile_state
from scattergather.accounts.requests import Request
from scattergather.accounts.services import credentials
from scattergather.accounts.services.users import require_account
from scattergather.core.text import clean_name
from scattergather.core.web.preconditions import guard_write


@require_http_methods(["GET", "POST"])
def show_account(request: Request) -> HttpResponse:
    require_account(request.user)
    profile_data, token = request.POST or None, ""
    if "token" in request.POST:
        mark_response_secret(request)
        profile_data, token = (
            None,
            credentials.issue_token(request.user, clean_name(request.POST.get("token", ""))),
        )
    user = copy(request.user)
    form = ProfileForm(profile_data, instance=user)
    if form.is_bound:
        with guard_write(request, user, get_profile_state):
            if form.is_valid():
                user.save(update_fields=["name", "email"])
                messages.success(request, "Saved.")
                return redirect("account")
    identities = getattr(request.user, "socialaccount_set", None)
    context = {
        "form": form,
        "profile_state": get_profile_state(request.user),
        "tokens": credentials.list_tokens(request.user),
        "new_token": token,
        "provider": settings.OIDC_NAME,
        "connected": identities and identities.filter(provider=settings.OIDC_ISSUER).exists(),
    }
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: Request, token_id: int) -> HttpResponse:
    credentials.revoke_token(request.user, token_id)
    return redirect("account")
