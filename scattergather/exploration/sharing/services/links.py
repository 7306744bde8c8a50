"""Sharing a session by link."""

import secrets
from datetime import datetime

from django.core.signing import BadSignature, Signer
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.accounts.services.users import require_account
from scattergather.core.events.services.channels import publish_access_change
from scattergather.core.text import format_count
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role, get_collection_role
from scattergather.errors import ForbiddenError, NotFoundError, UserError
from scattergather.exploration.sessions.models import CardName, Comment, Session, ShareLink, Step
from scattergather.exploration.sessions.services import access
from scattergather.exploration.sessions.services.sessions import record_change
from scattergather.exploration.sharing.services import presence

MAX_LINK_COUNT = 50
KEY_BYTES = 6
INVALID_LINK_MESSAGE = "This link has been revoked or has expired. Ask for a new one."


def _create_signer() -> Signer:
    return Signer(salt="share link", sep=".")


def compute_link_secret(link: ShareLink) -> str:
    """Return the signed key of `link`. It is derived, so it can be shown again but is absent from database
    dumps.
    """
    return _create_signer().sign(link.key)


def list_links(session: Session) -> QuerySet[ShareLink]:
    return access.list_unexpired_links().filter(session=session).prefetch_related("users").order_by("-pk")


def list_joined_sessions(user: User) -> QuerySet[Session]:
    links = access.list_unexpired_links().filter(users=user)
    sessions = Session.objects.filter(pk__in=links.values("session"), collection__deleted=False)
    return sessions.select_related("owner", "collection").order_by("-changed_at")


def describe_exposure(session: Session) -> str:
    """Return a user-facing description of the documents that a link to `session` exposes."""
    document_count, collection = len(access.get_session_documents(session)), session.collection
    if document_count == collection.size:
        return f"every document of “{collection.name}” ({document_count:,}), in full"
    count_text = format_count(document_count, "document")
    return (
        f"the {count_text} of “{collection.name}” in this session’s steps, in full, "
        "and any that a member brings into a later step"
    )


@transaction.atomic
def create_link(session: Session, role: Role, audience: str, expires_at: datetime | None) -> ShareLink:
    manager = access.get_manager(session)
    require_account(manager)
    if role not in (Role.VIEWER, Role.EXPLORER):
        raise UserError(f"A link’s role must be viewer or explorer, not {role.name.lower()}.")
    if audience not in ShareLink.Audience.values:
        raise UserError(f"A link is for members, accounts or guests, not {audience[:80]!r}.")
    if audience not in access.list_link_audiences(session):
        raise ForbiddenError(
            f"The owner of this collection lets you share only with its members, not {audience}."
        )
    if expires_at and expires_at <= timezone.now():
        raise UserError(f"The expiry time {expires_at.isoformat(timespec='minutes')} is in the past.")
    if list_links(session).count() >= MAX_LINK_COUNT:
        raise UserError(f"A session has at most {MAX_LINK_COUNT} links. Revoke one first.")
    record_change(session, affects_trail=False)
    presence.publish_presence_change(session.pk)
    if (get_collection_role(session.collection, manager) or 0) >= Role.EXPLORER:
        _set_shared_by_member(session, True)
    return ShareLink.objects.create(
        session=session,
        key=secrets.token_hex(KEY_BYTES),
        role=role,
        audience=audience,
        expires_at=expires_at,
        created_by=None if manager == session.owner else manager,
    )


def _set_shared_by_member(session: Session, shared: bool) -> None:
    session.shared_by_member = shared
    session.save(update_fields=["shared_by_member"])


def get_link_by_secret(secret: str) -> ShareLink:
    try:
        link = access.list_unexpired_links().filter(key=_create_signer().unsign(secret)).first()
    except BadSignature:
        link = None
    if link is None or not access.is_link_active(link, link.session):
        raise NotFoundError(INVALID_LINK_MESSAGE)
    return link


@transaction.atomic
def join_session(link: ShareLink, user: User) -> None:
    # Locked first, so that a concurrent removal either sees this user or is seen here.
    Collection.objects.select_for_update().only("pk").get(pk=link.session.collection_id)
    if not ShareLink.objects.select_for_update().filter(pk=link.pk, key=link.key):
        raise NotFoundError(INVALID_LINK_MESSAGE)
    if access.is_blocked(link, link.session, user):
        raise ForbiddenError(
            "Your access was removed, so this link no longer admits you. Ask to be invited again."
        )
    if not access.can_join_by_link(link, link.session, user):
        raise ForbiddenError(f"This link is only for {ShareLink.Audience(link.audience).label.lower()}.")
    if user.pk != link.session.owner_id:
        link.users.add(user)


@transaction.atomic
def revoke_link(session: Session, link_id: int, user_id: int | None = None) -> None:
    """Delete a link, or remove the user `user_id` from the session and block them from its existing links."""
    session_links = {link.pk: link for link in ShareLink.objects.select_for_update().filter(session=session)}
    link = session_links.get(link_id)
    if link is None:
        raise NotFoundError(f"Link {link_id} does not exist in session {session.pk}.")
    if user_id is None:
        link.delete()
        if (
            len(session_links) == 1
            and not _has_other_contributors(session)
            and not access.is_orphaned(session)
        ):
            _set_shared_by_member(session, False)
    elif user := link.users.filter(pk=user_id).first():
        for session_link in session_links.values():
            session_link.blocked_users.add(user)
        remove_user(user, Session.objects.filter(pk=session.pk))
    record_change(session, affects_trail=False)
    presence.expire_unauthorized_presences(session)
    publish_access_change()


def _has_other_contributors(session: Session) -> bool:
    return any(
        model.objects.filter(session=session).exclude(author=session.owner_id).exists()
        for model in (Step, Comment, CardName)
    )


def remove_user(user: User, sessions: QuerySet[Session]) -> None:
    """Revoke the access that links gave `user` to `sessions`.

    A guest link accepts anyone under a new name, so the guest links that `user` may know get a new key.
    """
    joined_links = ShareLink.objects.filter(session__in=sessions, users=user)
    known_to_user = Q(session__in=joined_links.values("session")) | Q(session__in=sessions.filter(owner=user))
    for link in ShareLink.objects.filter(known_to_user, audience=ShareLink.Audience.GUESTS):
        link.key = secrets.token_hex(KEY_BYTES)
        link.save(update_fields=["key"])
    user.share_links.remove(*joined_links)
