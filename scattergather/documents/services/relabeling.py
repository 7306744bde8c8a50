"""Replacing stored labels and terms that may have come from documents withdrawn since."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from pyroaring import BitMap, FrozenBitMap

from scattergather.documents.bitmaps import to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index

if TYPE_CHECKING:
    from clustering.labels import Card


def relabel_groups(collection: Collection, groups: Sequence[BitMap]) -> list[Card | None]:
    """Return a card for each of `groups`, computed without withdrawn documents, or None if none remain.

    Raises ConflictError while the index is being rebuilt.
    """
    remaining = [FrozenBitMap(group - collection.withdrawn) for group in groups]
    if not any(remaining):
        return [None] * len(groups)
    cards = iter(_compute_cards(collection, open_index(collection).name, tuple(filter(None, remaining))))
    return [next(cards) if group else None for group in remaining]


@lru_cache(maxsize=512)
def _compute_cards(collection: Collection, index_name: str, groups: tuple[FrozenBitMap, ...]) -> list[Card]:
    from clustering.labels import SAMPLE_SIZE, build_cards
    from clustering.numerics.sampling import sample_by_hash

    corpus = open_index(collection).corpus
    samples = [
        rows[sample_by_hash(corpus.hashes[rows], SAMPLE_SIZE, distinct=False)]
        for rows in (to_rows(BitMap(group)) for group in groups)
    ]
    return build_cards(corpus, samples, [len(group) for group in groups])
