"""Mapping OpenID Connect identities to accounts. django-allauth implements the protocol."""

import itertools
import re
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect

from scattergather.accounts.authentication import sign_in_user
from scattergather.accounts.models import MAX_USER_NAME_LENGTH, User
from scattergather.accounts.services.users import ensure_administrator
from scattergather.errors import ConflictError, ForbiddenError, UserError
from scattergather.membership.services import invitations


class OidcAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Link, sign in or create the account. Never match by email address, which is unverified locally."""
        target = sociallogin.get_redirect_url(request) or "/"
        if sociallogin.state.get("process") == "connect" and getattr(request.user, "has_account", False):
            if sociallogin.is_existing and sociallogin.user != request.user:
                raise ConflictError(f"That {settings.OIDC_NAME} identity belongs to another account here.")
            sociallogin.account.user = request.user
            sociallogin.account.save()
        elif sociallogin.is_existing:
            if not sociallogin.user.is_active:
                raise ForbiddenError(
                    f"The account {sociallogin.user.username} is suspended. Ask an administrator."
                )
            sign_in_user(request, sociallogin.user)
        else:
            secret = target.removeprefix("/invitations/") if target.startswith("/invitations/") else ""
            sign_in_user(request, _create_account(sociallogin, secret))
            target = "/" if secret else target
        raise ImmediateHttpResponse(redirect(target))

    def on_authentication_error(self, request: HttpRequest, provider: Any, **_: Any) -> None:
        raise UserError(f"Signing in with {settings.OIDC_NAME} did not succeed. Try again.")


@transaction.atomic
def _create_account(sociallogin: Any, invitation_secret: str) -> User:
    verified_email = _get_verified_email(sociallogin)
    if not invitation_secret and not {"*", verified_email.rpartition("@")[2].lower()} & set(
        settings.OIDC_DOMAINS
    ):
        raise ForbiddenError(
            "You have no account here yet. Ask for an invitation, and sign in from its link."
        )
    provider_user = sociallogin.user
    name = "".join(filter(str.isprintable, provider_user.get_full_name()))[:MAX_USER_NAME_LENGTH]
    user = User.objects.create_user(
        _find_unused_username(provider_user.username or verified_email), verified_email, name=name
    )
    sociallogin.account.user = user
    sociallogin.account.save()
    if invitation_secret:
        invitations.accept_invitation(invitations.get_invitation_by_secret(invitation_secret), user)
    return user


def _get_verified_email(sociallogin: Any) -> str:
    """Return the address that the provider has verified, or ""."""
    claims = sociallogin.account.extra_data.get("id_token", {})
    # Microsoft Entra ID sends no `email_verified`. This claim vouches only for the address in the same token.
    if str(claims.get("xms_edov")).lower() in ("true", "1"):
        return str(claims.get("email", ""))
    return next((address.email for address in sociallogin.email_addresses if address.verified), "")


def _find_unused_username(preferred_name: str) -> str:
    ensure_administrator()  # Reserves the administrator's username.
    stem = re.sub(r"[^\w.+-]", "", preferred_name.partition("@")[0])[:100] or "user"
    names = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
