"""API tokens and one-time sign-in links."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.tokens import default_token_generator
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from scattergather.accounts.models import ApiToken, SignInLink, User
from scattergather.accounts.services.users import require_account
from scattergather.core.events.services.channels import publish_access_change
from scattergather.errors import NotFoundError

LINK_LIFETIME = timedelta(days=1)
USED_AT_RESOLUTION = timedelta(hours=1)


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(user: User, name: str = "") -> str:
    require_account(user)
    secret = "sg_" + secrets.token_urlsafe(32)
    ApiToken.objects.create(user=user, digest=hash_secret(secret), name=name)
    return secret


def find_user_by_token(secret: str) -> User | None:
    tokens = ApiToken.objects.filter(digest=hash_secret(secret), user__is_active=True)
    token = tokens.select_related("user").first()
    if token and not (token.used_at and timezone.now() - token.used_at < USED_AT_RESOLUTION):
        tokens.update(used_at=timezone.now())
    return token.user if token else None


def list_tokens(user: User) -> QuerySet[ApiToken]:
    return ApiToken.objects.filter(user=user).order_by("-pk")


def revoke_token(user: User, token_id: int) -> None:
    if not list_tokens(user).filter(pk=token_id).delete()[0]:
        raise NotFoundError(f"You have no token with id {token_id}.")
    publish_access_change()


def issue_link(user: User) -> str:
    """Return the secret of a new sign-in link, which replaces the earlier links of `user`."""
    secret = secrets.token_urlsafe(32)
    SignInLink.objects.filter(user=user).delete()
    SignInLink.objects.create(user=user, digest=hash_secret(secret))
    return secret


def redeem_link(secret: str) -> User | None:
    links = SignInLink.objects.filter(
        digest=hash_secret(secret), created_at__gt=timezone.now() - LINK_LIFETIME
    )
    link = links.select_related("user").first()
    # Of two concurrent requests, only one deletes the row.
    return link.user if link and links.delete()[0] and link.user.is_active else None


def create_password_reset_secret(user: User) -> tuple[str, str]:
    """Return the encoded user id and the token of a single-use password reset link."""
    return urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)
