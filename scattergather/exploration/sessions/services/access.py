"""Authorization for sessions, steps and share links."""

from django.db.models import Q, QuerySet
from django.utils import timezone
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.documents.models import Collection, Membership, Policy, RoleRevocation
from scattergather.documents.services.access import (
    Role,
    can_role_explore,
    get_collection_role,
    get_role_by_user_id,
    require_role,
)
from scattergather.exploration.sessions.models import Session, ShareLink, Step
from scattergather.exploration.sessions.services.sessions import refresh_step_names


def list_unexpired_links() -> QuerySet[ShareLink]:
    return ShareLink.objects.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()))


def list_managed_sessions(user: User, collection: Collection) -> QuerySet[Session]:
    """Return the sessions that `user` owns, plus the orphaned ones if `user` owns `collection`."""
    role, condition = get_collection_role(collection, user), Q(owner=user)
    if role == Role.OWNER:
        explorers = Membership.objects.filter(collection=collection, role__gte=Role.EXPLORER).values("user")
        can_manage = Q(Q(owner__in=explorers) | Q(owner=collection.owner_id), owner__is_active=True)
        condition |= Q(shared_by_member=True) & ~can_manage
    elif not role:
        condition &= Q(shared_by_member=False)
    return Session.objects.filter(condition, collection=collection).order_by("-changed_at")


def is_orphaned(session: Session) -> bool:
    """Return whether the session is shared and its owner was since removed, suspended or demoted."""
    if not session.shared_by_member:
        return False
    return (
        not session.owner.is_active
        or (get_role_by_user_id(session.collection, session.owner_id) or 0) < Role.EXPLORER
    )


def get_manager(session: Session) -> User:
    """Return the user whose role limits the session's new links."""
    return session.collection.owner if is_orphaned(session) else session.owner


def list_link_audiences(session: Session) -> list[ShareLink.Audience]:
    """Return the audiences allowed for new links to `session`."""
    return _get_allowed_audiences(session.collection, get_manager(session))


def _get_allowed_audiences(collection: Collection, creator: User) -> list[ShareLink.Audience]:
    role = get_collection_role(collection, creator)
    if not (creator.is_active and can_role_explore(collection, role)):
        return []
    permissive_policies = Policy.objects.filter(
        Q(is_open=True) | Q(shares_outside=True), collection=collection
    )
    return (
        list(ShareLink.Audience)
        if role == Role.OWNER or permissive_policies.exists()
        else [ShareLink.Audience.MEMBERS]
    )


def is_link_active(link: ShareLink, session: Session) -> bool:
    """Return whether the creator of `link` is still allowed to share with its audience."""
    if link.created_by is None and is_orphaned(session):
        return False
    return link.audience in _get_allowed_audiences(session.collection, link.created_by or session.owner)


def is_blocked(link: ShareLink, session: Session, user: User) -> bool:
    """Return whether `user` was removed from the link's session or from its collection."""
    revocations = RoleRevocation.objects.filter(collection=session.collection_id, user=user)
    return link.blocked_users.contains(user) or (
        revocations.exists() and not get_collection_role(session.collection, user)
    )


def can_join_by_link(link: ShareLink, session: Session, user: User) -> bool:
    return (
        is_link_active(link, session)
        and _is_in_audience(link, session, user)
        and not is_blocked(link, session, user)
    )


def _is_in_audience(link: ShareLink, session: Session, user: User) -> bool:
    if link.audience == ShareLink.Audience.MEMBERS:
        return bool(get_collection_role(session.collection, user))
    return user.has_account or link.audience == ShareLink.Audience.GUESTS


def get_session_role(session: Session, user: User) -> Role | None:
    role = get_collection_role(session.collection, user)
    if session.owner_id == user.pk:
        if session.shared_by_member and (role or 0) < Role.EXPLORER:
            return role or None
        return Role.OWNER if can_role_explore(session.collection, role) else role
    if role == Role.OWNER and is_orphaned(session):
        return Role.OWNER
    # A collection member who has joined keeps the link's role, even if the link becomes inactive.
    links = list_unexpired_links().filter(session=session, users=user).order_by("-role")
    valid_links = (
        link
        for link in links
        if role or (is_link_active(link, session) and _is_in_audience(link, session, user))
    )
    return next((Role(link.role) for link in valid_links), None)


def get_session_documents(session: Session) -> BitMap:
    """Return the union of the members of the session's steps, which is what a share link exposes."""
    collection_members, documents = session.collection.members, BitMap()
    for members in session.steps.order_by("pk").values_list("members", flat=True).iterator(20):
        documents |= members & collection_members
        if len(documents) == len(collection_members):
            break
    return documents


def get_accessible_documents(session: Session, user: User) -> BitMap:
    """Return the documents that `user` can access through `session`."""
    return (
        get_session_documents(session)
        if get_collection_role(session.collection, user) is None
        else session.collection.members
    )


def authorize_session(user: User, session_id: int, required_role: Role) -> Session:
    """Like `get_authorized_session`, but without refreshing step names, for callers that read none."""
    session = Session.objects.select_related("collection", "owner").filter(pk=session_id).first()
    require_role(get_session_role(session, user) if session else None, required_role, "session")
    assert session
    return session


def get_authorized_session(user: User, session_id: int, required_role: Role) -> Session:
    session = authorize_session(user, session_id, required_role)
    refresh_step_names(session.collection, Step.all_objects.filter(session=session))
    return session


def get_authorized_step(user: User, step_id: int, required_role: Role) -> Step:
    step = (
        Step.objects.select_related("session__collection", "session__owner", "job").filter(pk=step_id).first()
    )
    require_role(get_session_role(step.session, user) if step else None, required_role, "step")
    assert step
    collection = step.session.collection
    refresh_step_names(collection, Step.all_objects.filter(session=step.session_id))
    if step.withdrawn_digest != collection.withdrawn_digest:
        step.refresh_from_db(fields=["name", "original_name", "withdrawn_digest"])
    return step
