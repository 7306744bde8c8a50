"""Guests and patrons: users without an account, whose row is created at their first write request."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.utils import timezone
from django.utils.crypto import salted_hmac

from scattergather.accounts.models import User
from scattergather.accounts.services.rate_limits import RateLimit
from scattergather.errors import RateLimitError

# A whole classroom or library may share one IP address.
MAX_HOURLY_VISITORS_PER_ADDRESS = 300
MAX_DAILY_VISITORS = 20_000
REQUEST_LIMIT = RateLimit(1200, "requests")
ACTION_LIMIT = RateLimit(60, "actions")
ADDRESS_ACTION_LIMIT = RateLimit(600, "actions from your network")


def build_anonymous_patron() -> User:
    """Return an unsaved user for read-only requests to an open collection, such as a crawler's."""
    return User(pk=0, kind=User.Kind.PATRON)


def create_visitor(kind: User.Kind, address: str, name: str = "") -> User:
    now, address = timezone.now(), salted_hmac("visitor", address, algorithm="sha256").hexdigest()
    daily_visitors = User.objects.filter(kind=kind, date_joined__gt=now - timedelta(days=1))
    address_visitors = daily_visitors.filter(address=address, date_joined__gt=now - timedelta(hours=1))
    if (
        address_visitors.count() >= MAX_HOURLY_VISITORS_PER_ADDRESS
        or daily_visitors.count() >= MAX_DAILY_VISITORS
    ):
        raise RateLimitError("Too many people have come without an account just now. Try later, or sign in.")
    # The colon is invalid in account usernames, so the two cannot collide.
    username = f"{kind}:{secrets.token_hex(12)}"
    return User.objects.create(
        username=username, kind=kind, name=name, address=address, password=make_password(None)
    )


def record_request(visitor: User, address: str, is_action: bool) -> None:
    REQUEST_LIMIT.record_event(visitor.username or address)
    if is_action:
        ACTION_LIMIT.record_event(visitor.username)
        ADDRESS_ACTION_LIMIT.record_event(address)
    if visitor.last_login and timezone.now() - visitor.last_login > timedelta(minutes=10):
        User.objects.filter(pk=visitor.pk).update(last_login=timezone.now())


def create_guest(patron: User | None, address: str, name: str) -> User:
    """Return a guest called `name`. An existing `patron` is converted, and keeps their sessions."""
    if patron is None:
        return create_visitor(User.Kind.GUEST, address, name)
    patron.kind, patron.name = User.Kind.GUEST, name
    patron.save(update_fields=["kind", "name"])
    return patron
