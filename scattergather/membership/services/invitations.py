"""Single-use links that create an account or a collection membership."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.accounts.services import mail
from scattergather.accounts.services.credentials import hash_secret
from scattergather.accounts.services.rate_limits import RateLimit
from scattergather.accounts.services.users import require_administrator
from scattergather.documents.models import Collection, Invitation, RoleRevocation
from scattergather.documents.services.access import Role, get_collection_role, require_role
from scattergather.errors import ForbiddenError, NotFoundError, UserError
from scattergather.membership.services.members import set_role

LIFETIME = timedelta(days=7)
MAX_EMAIL_LENGTH = 254
INVITATION_LIMIT = RateLimit(500, "invitations", minutes=60)
INVALID_INVITATION_MESSAGE = "This invitation has been used, withdrawn or has expired. Ask for a new one."


@dataclass(frozen=True)
class IssuedInvitation:
    invitation: Invitation
    url: str
    mailed: bool


def list_pending_invitations(collection: Collection | None) -> QuerySet[Invitation]:
    return Invitation.objects.filter(collection=collection, expires_at__gt=timezone.now()).order_by("-pk")


def create_invitation(
    sender: User,
    collection: Collection | None,
    role: Role | None,
    email: str,
    build_url: Callable[[str], str],
) -> IssuedInvitation:
    """Create an invitation and email it if possible. If `collection` is None, it grants only an account."""
    _require_invite_permission(sender, collection)
    INVITATION_LIMIT.record_event(sender.pk)
    secret = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        digest=hash_secret(secret),
        sender=sender,
        collection=collection,
        role=role,
        email=_clean_email(email.strip()),
        expires_at=timezone.now() + LIFETIME,
    )
    context = {"invitation": invitation, "url": build_url(secret)}
    is_mailed = mail.send_template_mail(
        invitation.email, f"{sender} invites you to Scattergather", "membership/invitation.txt", context
    )
    return IssuedInvitation(invitation, build_url(secret), is_mailed)


def withdraw_invitation(user: User, invitation_id: int) -> Invitation:
    invitation = Invitation.objects.filter(pk=invitation_id).first()
    if invitation is None:
        raise NotFoundError(INVALID_INVITATION_MESSAGE)
    _require_invite_permission(user, invitation.collection)
    invitation.delete()
    return invitation


def get_invitation_by_secret(secret: str) -> Invitation:
    """Return the invitation for `secret`. It is valid only while its sender has permission to invite."""
    valid_invitations = Invitation.objects.filter(expires_at__gt=timezone.now(), sender__is_active=True)
    invitation = valid_invitations.filter(digest=hash_secret(secret)).first()
    if invitation is None:
        raise NotFoundError(INVALID_INVITATION_MESSAGE)
    try:
        _require_invite_permission(invitation.sender, invitation.collection)
    except UserError:
        raise NotFoundError(INVALID_INVITATION_MESSAGE) from None
    return invitation


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    # Of two concurrent requests, only one deletes the row.
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise NotFoundError(INVALID_INVITATION_MESSAGE)
    collection, role = invitation.collection, invitation.role
    if collection and role and role > (get_collection_role(collection, user) or 0):
        sent_at = invitation.expires_at - LIFETIME
        if RoleRevocation.objects.filter(collection=collection, user=user, revoked_at__gt=sent_at).exists():
            raise ForbiddenError("This invitation was made before your role was removed. Ask for a new one.")
        set_role(collection, user, Role(role))


def _require_invite_permission(user: User, collection: Collection | None) -> None:
    if collection:
        require_role(get_collection_role(collection, user), Role.OWNER, "collection")
    else:
        require_administrator(user)


def _clean_email(email: str) -> str:
    try:
        if email:
            validate_email(email if len(email) <= MAX_EMAIL_LENGTH and email.isprintable() else "")
    except ValidationError:
        raise UserError(f"{email[:80]!r} is not a mail address.") from None
    return email
