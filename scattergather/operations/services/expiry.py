"""Deleting idle visitors and expired rows."""

from datetime import timedelta

from axes.models import AccessAttempt
from django.contrib.sessions.models import Session as SignIn
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from scattergather.accounts.models import SignInLink, User
from scattergather.accounts.services.credentials import LINK_LIFETIME
from scattergather.documents.models import Invitation
from scattergather.exploration.sessions.models import CardName, Comment, Session, ShareLink, Step
from scattergather.exploration.sessions.services.sessions import delete_session

IDLE_TIMEOUTS = {User.Kind.PATRON: timedelta(days=1), User.Kind.GUEST: timedelta(days=14)}


def delete_expired_rows() -> None:
    """Delete idle visitors and expired links, invitations and sign-ins. Safe to run concurrently."""
    now = timezone.now()
    delete_idle_visitors()
    ShareLink.objects.filter(expires_at__lt=now).delete()
    Invitation.objects.filter(expires_at__lt=now).delete()
    SignInLink.objects.filter(created_at__lt=now - LINK_LIFETIME).delete()
    SignIn.objects.filter(expire_date__lt=now).delete()
    AccessAttempt.objects.filter(attempt_time__lt=now - timedelta(days=1)).delete()


def delete_idle_visitors() -> None:
    is_idle = Q()
    for kind, timeout in IDLE_TIMEOUTS.items():
        is_idle |= Q(kind=kind, last_seen__lt=timezone.now() - timeout)
    visitors = User.objects.alias(last_seen=Coalesce("last_login", "date_joined")).filter(is_idle)
    for visitor in list(visitors.filter(is_active=True)):  # Short transactions do not block requests.
        for session in Session.objects.filter(owner=visitor):
            delete_session(session)
        if any(model.objects.filter(author=visitor).exists() for model in (Step, Comment, CardName)):
            # Keep the row, so that contributions to other users' sessions keep their author.
            visitor.share_links.clear()
            User.objects.filter(pk=visitor.pk).update(is_active=False, address="")
        else:
            visitor.delete()
