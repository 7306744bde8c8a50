"""Reading one version of a collection over many queries, while imports replace and delete its rows."""

from collections.abc import Generator, Iterable

from scattergather.core.database import open_read_snapshot
from scattergather.documents.models import Collection
from scattergather.errors import NotFoundError


def iterate_in_snapshot[Item](collection: Collection, items: Iterable[Item]) -> Generator[Item]:
    """Consume the lazy `items` in one read snapshot, with `collection` reloaded from that snapshot.

    The generator holds this thread's database connection until it is exhausted or closed.
    """
    with open_read_snapshot():
        try:
            collection.refresh_from_db(from_queryset=Collection.objects.filter(deleted=False))
        except Collection.DoesNotExist:
            raise NotFoundError("This collection has been deleted.") from None
        yield from items
