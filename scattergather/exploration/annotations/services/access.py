"""Authorization for tags, notes and read marks."""

from dataclasses import dataclass

from django.db.models import Q
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role, get_authorized_collection, get_collection_role
from scattergather.documents.services.folding import FoldMap, get_fold_map
from scattergather.errors import ForbiddenError, NotFoundError
from scattergather.exploration.sessions.models import Session
from scattergather.exploration.sessions.services.access import get_accessible_documents


@dataclass(frozen=True)
class ReaderContext:
    """A user's permissions in a collection, accessed directly or through `session`."""

    user: User
    collection: Collection
    session: Session | None
    role: Role | None  # The collection role. None for access through a share link.
    accessible_documents: BitMap

    @property
    def is_member(self) -> bool:
        """Whether the user can see shared marks, which are hidden from guests and the public."""
        return (self.role or 0) >= Role.VIEWER

    @property
    def can_share(self) -> bool:
        return (self.role or 0) >= Role.EXPLORER

    @property
    def can_view_collection(self) -> bool:
        return self.role is not None

    @property
    def fold_map(self) -> FoldMap:
        return get_fold_map(self.collection)

    @property
    def visibility_filter(self) -> Q:
        """A filter for the tags or notes that the user can see."""
        owners = Q(owner=self.user) | Q(owner=None) if self.is_member else Q(owner=self.user)
        return Q(owners, collection=self.collection)

    def get_authorized_owner(self, shared: bool) -> User | None:
        """Return the `owner` of a mark to write: None if `shared`, which requires the explorer role."""
        if shared and not self.can_share:
            raise ForbiddenError("Changing shared tags and notes needs the explorer role in the collection.")
        return None if shared else self.user

    def require_document(self, number: int) -> int:
        """Return `number`, or raise NotFoundError if the user cannot access that document."""
        if not (0 <= number < self.collection.next_number and number in self.accessible_documents):
            raise NotFoundError(f"There is no document number {number} here. It may have been withdrawn.")
        return number


def create_session_reader(session: Session, user: User) -> ReaderContext:
    """`session` must come from `get_authorized_session` or `get_authorized_step`."""
    collection = session.collection
    accessible_documents = get_accessible_documents(session, user) & collection.members
    return ReaderContext(
        user, collection, session, get_collection_role(collection, user), accessible_documents
    )


def get_authorized_reader(user: User, slug: str) -> ReaderContext:
    collection = get_authorized_collection(user, slug, Role.PATRON)
    return ReaderContext(user, collection, None, get_collection_role(collection, user), collection.members)
