"""Collection roles, and loaders that also authorise the user."""

from enum import IntEnum

from django.db.models import Q, QuerySet

from scattergather.accounts.models import User
from scattergather.documents.models import Collection, Membership, Policy
from scattergather.errors import ForbiddenError, NotFoundError, UserError


class Role(IntEnum):
    """Each role includes the permissions of all lower ones."""

    # Any user of an open collection. Falsy, so that `if get_collection_role(...)` tests membership.
    PATRON = 0
    VIEWER = 1
    EXPLORER = 2
    CURATOR = 3
    OWNER = 4


def list_open_collections() -> QuerySet[Collection]:
    return Collection.objects.filter(policy__is_open=True, deleted=False)


def list_user_collections(user: User) -> QuerySet[Collection]:
    """Return the collections that `user` owns or is a member of."""
    member_collection_ids = Membership.objects.filter(user=user).values("collection")
    return Collection.objects.filter(Q(owner=user) | Q(pk__in=member_collection_ids), deleted=False)


def is_open(collection: Collection) -> bool:
    return Policy.objects.filter(collection=collection, is_open=True).exists()


def get_role_by_user_id(collection: Collection, user_id: int) -> Role | None:
    if collection.deleted:
        return None
    if collection.owner_id == user_id:
        return Role.OWNER
    if membership := Membership.objects.filter(collection=collection, user=user_id).first():
        return Role(membership.role)
    return Role.PATRON if is_open(collection) else None


def get_collection_role(collection: Collection, user: User) -> Role | None:
    return get_role_by_user_id(collection, user.pk)


def can_role_explore(collection: Collection, role: Role | None) -> bool:
    """Return whether a user with `role` may create sessions in `collection`."""
    return role is not None and (role != Role.VIEWER or is_open(collection))


def require_role(role: Role | None, minimum_role: Role, resource_name: str) -> None:
    if role is None:
        raise NotFoundError(f"There is no such {resource_name}, or it is not shared with you.")
    if role < minimum_role:
        raise ForbiddenError(
            f"You need to be at least {minimum_role.name.lower()} of this {resource_name} to do that."
        )


def get_authorized_collection(user: User, slug: str, minimum_role: Role) -> Collection:
    collection = Collection.objects.filter(slug=slug).first() if slug.isprintable() else None
    require_role(get_collection_role(collection, user) if collection else None, minimum_role, "collection")
    assert collection
    return collection


def get_explorable_collection(user: User, slug: str) -> Collection:
    """Return collection `slug` if `user` may start a session: as an explorer, or because it is open."""
    collection = get_authorized_collection(user, slug, Role.PATRON)
    if not can_role_explore(collection, role := get_collection_role(collection, user)):
        require_role(role, Role.EXPLORER, "collection")
    return collection


def parse_role(name: str) -> Role:
    role = Role.__members__.get(name.strip().upper())
    if not role:
        raise UserError(f"A role is viewer, explorer, curator or owner, not {name[:40]!r}.")
    return role
