"""Authorization for a tree's releases. A public release does not expose the collection's documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.documents.services.access import Role, get_collection_role, is_open
from scattergather.errors import ForbiddenError, NotFoundError
from scattergather.publishing.models import Release
from scattergather.publishing.services import exports
from scattergather.topics.models import Tree
from scattergather.topics.snapshots import Snapshot

_NOT_FOUND_MESSAGE = (
    "Nothing is published at this address. If it belongs to a collection of yours, sign in to see it."
)


@dataclass(frozen=True)
class ReleaseAccess:
    tree: Tree
    role: Role | None

    @property
    def is_member(self) -> bool:
        return bool(self.role)

    @property
    def can_read_working_tree(self) -> bool:
        return self.is_member and not self.tree.deleted

    @cached_property
    def releases(self) -> list[Release]:
        """The visible releases, latest first."""
        releases = self.tree.releases.select_related("author").order_by("-number")
        return list(releases if self.is_member else releases.filter(public=True))

    def get_release(self, number: int | None = None) -> Release:
        """Return the visible release `number`, by default the latest."""
        for release in self.releases:
            if number in (None, release.number):
                return release
        missing = "releases" if number is None else f"release {number}"
        raise NotFoundError(f"“{self.tree.name}” has no {missing}." if self.is_member else _NOT_FOUND_MESSAGE)

    @cached_property
    def documents(self) -> BitMap | None:
        """The documents that may be listed, searched or counted, or None if they are private."""
        return None if self.role is None else self.tree.collection.members

    @property
    def formats(self) -> dict[str, exports.TreeFormat]:
        if self.is_member:
            return exports.list_available_formats(self.tree.collection)
        return {name: format for name, format in exports.FORMATS.items() if not format.holds_documents}

    def export_snapshot(self, snapshot: Snapshot, format: exports.TreeFormat) -> Iterator[bytes]:
        if format.holds_documents and not self.is_member:
            raise ForbiddenError(f"Only members of the collection can export its documents ({format.label}).")
        return exports.export_snapshot(self.tree.collection, snapshot, format)


def get_access_by_id(user: User | None, tree_id: int) -> ReleaseAccess:
    return _authorize_access(user, Tree.all_objects.filter(pk=tree_id))


def get_access_by_slugs(user: User | None, collection_slug: str, tree_slug: str) -> ReleaseAccess:
    return _authorize_access(user, Tree.all_objects.filter(collection__slug=collection_slug, slug=tree_slug))


def get_access_by_base_path(user: User | None, base_path: str) -> ReleaseAccess:
    """Return access to the tree at `base_path`. If URI bases differ only by host, the first released wins."""
    releases = Release.objects.filter(base_path=base_path, tree__collection__deleted=False).order_by("pk")
    return get_access_by_id(user, releases.values_list("tree", flat=True).first() or 0)


def _authorize_access(user: User | None, trees: QuerySet[Tree]) -> ReleaseAccess:
    tree = trees.filter(collection__deleted=False).select_related("collection").defer("statements").first()
    if tree is None:
        raise NotFoundError(_NOT_FOUND_MESSAGE)
    if user:
        access = ReleaseAccess(tree, get_collection_role(tree.collection, user))
    else:
        access = ReleaseAccess(tree, Role.PATRON if is_open(tree.collection) else None)
    if not (access.is_member or access.releases):
        raise NotFoundError(_NOT_FOUND_MESSAGE)
    return access
