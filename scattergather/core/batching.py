"""Splitting long sequences into batches that fit one SQL statement."""

from collections.abc import Iterable, Iterator
from itertools import islice

from django.db.models.expressions import RawSQL

# Well under the 32,766 variables that a default SQLite build allows in one statement.
DEFAULT_BATCH_SIZE = 2000


def iter_batches[Item](items: Iterable[Item], batch_size: int = DEFAULT_BATCH_SIZE) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, batch_size)):
        yield batch


def inline_integers(numbers: Iterable[int]) -> RawSQL:
    """Return the nonempty `numbers` for an `__in` lookup. Preparing parameters costs as much as the query."""
    return RawSQL(",".join(f"{number:d}" for number in numbers), ())
