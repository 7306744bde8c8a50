"""Signing in and out."""

from typing import Any

from django.conf import settings
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect

from scattergather.accounts.authentication import LINK_SIGN_IN_KEY, get_client_address, sign_in_user
from scattergather.accounts.forms import SignInForm
from scattergather.accounts.idempotency.middleware import mark_response_secret
from scattergather.accounts.services.credentials import redeem_link
from scattergather.accounts.services.rate_limits import RateLimit
from scattergather.core.events.services.channels import publish_access_change
from scattergather.documents.services.access import list_open_collections
from scattergather.errors import ForbiddenError, NotFoundError, UserError

# django-axes counts failures per username. This limit slows password spraying across usernames.
SIGN_IN_LIMIT = RateLimit(120, "attempts to sign in from your network")


class SignInView(LoginView):
    form_class = SignInForm
    template_name = "membership/sign_in.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            provider=settings.OIDC_NAME, open_collections=list_open_collections().order_by("name"), **context
        )

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        SIGN_IN_LIMIT.record_event(get_client_address(request))
        return super().post(request, *args, **kwargs)


@login_not_required
@require_GET
def sign_in_with_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := redeem_link(secret):
        sign_in_user(request, user)
        request.session[LINK_SIGN_IN_KEY] = True
    elif not request.user.is_authenticated:
        raise ForbiddenError(
            "This link has been used or has expired. `scattergather link USERNAME` makes a new one."
        )
    target = request.GET.get("next", "")
    return redirect(
        target if target.startswith("/") and url_has_allowed_host_and_scheme(target, None) else "home"
    )


@require_POST
def sign_out_user(request: HttpRequest) -> HttpResponse:
    logout(request)
    publish_access_change()
    return redirect("sign-in")


def _import_provider_views() -> Any:
    """Return django-allauth's views. It slows startup, so it is loaded only if OIDC_ISSUER is set."""
    if not settings.OIDC_ISSUER:
        raise NotFoundError("This site has no single sign-on.")
    from allauth.socialaccount.providers.openid_connect import views

    return views


@login_not_required
@require_POST
def redirect_to_provider(request: HttpRequest) -> HttpResponse:
    SIGN_IN_LIMIT.record_event(get_client_address(request))
    mark_response_secret(request)
    try:
        response = _import_provider_views().login(request, settings.OIDC_ISSUER)
    except OSError:
        raise UserError(f"{settings.OIDC_NAME} cannot be reached. Try again later.") from None
    # The CSP's form-action forbids a cross-origin redirect, so htmx performs the navigation.
    return HttpResponseClientRedirect(response["Location"])


@login_not_required
@require_GET
def handle_provider_callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    response: HttpResponse = _import_provider_views().callback(request, provider_id)
    return response
