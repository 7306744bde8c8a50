"""Identifying the user of a request, and revalidating their credentials later."""

from collections.abc import Callable

from django.contrib.auth import login
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.accounts.services.credentials import find_user_by_token


def sign_in_user(request: HttpRequest, user: User) -> None:
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    if user.kind == User.Kind.PATRON:  # On a shared computer, the session must end with the browser.
        request.session.set_expiry(0)


def get_client_address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


def get_bearer_token(request: HttpRequest) -> str:
    return request.headers.get("Authorization", "").partition(" ")[2]


def get_request_user(request: HttpRequest) -> User:
    user = getattr(request, "auth", request.user)
    assert isinstance(user, User)
    return user


def build_authentication_check(request: HttpRequest) -> Callable[[], bool]:
    """Return a function that tests whether the token or session of `request` is still valid."""
    if hasattr(request, "auth"):
        token = get_bearer_token(request)
        return lambda: find_user_by_token(token) is not None
    user, session_key = get_request_user(request), request.session.session_key
    unchanged_user = User.objects.filter(pk=user.pk, is_active=True, password=user.password)
    sessions = Session.objects.filter(session_key=session_key)
    return lambda: unchanged_user.exists() and sessions.filter(expire_date__gt=timezone.now()).exists()


LINK_SIGN_IN_KEY = "came_by_link"
