"""The members of a collection, their roles, and its policy for non-members."""

from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.core.events.services.channels import publish_access_change
from scattergather.documents.models import Collection, Membership, Policy, RoleRevocation
from scattergather.documents.services.access import Role, get_collection_role
from scattergather.errors import ConflictError
from scattergather.exploration.sharing.services import links

ROLE_DESCRIPTIONS = {
    Role.VIEWER: "reads the documents and the topic trees",
    Role.EXPLORER: "also explores, shares sessions and tags documents",
    Role.CURATOR: "also imports documents and edits topic trees",
    Role.OWNER: "also decides who has access, and can delete the collection",
}


@dataclass(frozen=True)
class Member:
    user: User
    role: Role


def list_members(collection: Collection) -> list[Member]:
    rows = Membership.objects.filter(collection=collection).select_related("user")
    members = [Member(collection.owner, Role.OWNER), *(Member(row.user, Role(row.role)) for row in rows)]
    return sorted(members, key=lambda member: (-member.role, str(member.user).casefold()))


@transaction.atomic
def set_role(collection: Collection, user: User, role: Role | None) -> None:
    """Add `user` to `collection` or change their role. If `role` is None, remove them."""
    # Locked, so that two owners who remove each other cannot leave none.
    collection.owner_id = Collection.objects.select_for_update().only("owner").get(pk=collection.pk).owner_id
    if (role or 0) < (get_collection_role(collection, user) or 0):
        RoleRevocation.objects.update_or_create(
            collection=collection, user=user, defaults={"revoked_at": timezone.now()}
        )
    if user.pk == collection.owner_id:
        if role == Role.OWNER:
            return
        _transfer_ownership(collection)
    if role:
        Membership.objects.update_or_create(collection=collection, user=user, defaults={"role": role})
    else:
        Membership.objects.filter(collection=collection, user=user).delete()
        links.remove_user(user, collection.session_set.all())
    publish_access_change()


def _transfer_ownership(collection: Collection) -> None:
    owners = Membership.objects.filter(collection=collection, role=Role.OWNER, user__is_active=True)
    successor = owners.order_by("pk").first()
    if successor is None:
        raise ConflictError(f"“{collection.name}” needs an owner. Make someone else an owner first.")
    collection.owner = successor.user
    collection.save(update_fields=["owner"])
    successor.delete()


def get_policy(collection: Collection) -> Policy:
    return Policy.objects.filter(collection=collection).first() or Policy(collection=collection)


@transaction.atomic
def change_policy(collection: Collection, is_open: bool | None, shares_outside: bool | None) -> Policy:
    requested = {"is_open": is_open, "shares_outside": shares_outside}
    changes = {name: value for name, value in requested.items() if value is not None}
    publish_access_change()
    return Policy.objects.update_or_create(collection=collection, defaults=changes)[0]
