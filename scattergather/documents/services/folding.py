"""Mapping document numbers through a collection's folded duplicate groups.

Tags, notes and topics stay stored on the document that they were given to. Readers map them to the kept
document, so unfolding has nothing to restore.
"""

from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from pyroaring import BitMap, FrozenBitMap

from scattergather.documents.models import Collection, DuplicateGroup


@dataclass(frozen=True)
class FoldMap:
    """Each method takes time in proportion to the folded documents in `numbers`, and returns a new bitmap."""

    kept_by_copy: dict[int, int]
    copies_by_kept: dict[int, list[int]]
    copies: FrozenBitMap
    kept: FrozenBitMap

    def resolve_number(self, number: int) -> int:
        """Return the kept document if `number` is a folded copy, and otherwise `number`."""
        return self.kept_by_copy.get(number, number)

    def map_to_kept(self, numbers: BitMap) -> BitMap:
        """Return `numbers` with each folded copy replaced by its kept document."""
        return (numbers - self.copies) | BitMap([self.kept_by_copy[copy] for copy in numbers & self.copies])

    def include_copies(self, numbers: BitMap) -> BitMap:
        """Return `numbers` and every copy that is folded into one of them."""
        return numbers | BitMap([copy for kept in numbers & self.kept for copy in self.copies_by_kept[kept]])


EMPTY_FOLD_MAP = FoldMap({}, {}, FrozenBitMap(), FrozenBitMap())


def get_fold_map(collection: Collection) -> FoldMap:
    """Return the fold map of `collection`, cached per process and `collection.fold_revision`."""
    return _load_fold_map(collection.pk, collection.fold_revision) if collection.folded else EMPTY_FOLD_MAP


@lru_cache(maxsize=16)
def _load_fold_map(collection_id: int, fold_revision: UUID) -> FoldMap:
    groups = DuplicateGroup.objects.filter(collection=collection_id, folded=True).order_by("pk")
    parents = {copy: kept for kept, copies in groups.values_list("kept", "copies") for copy in copies}
    kept_by_copy = {copy: _find_root(parents, copy) for copy in parents}
    copies_by_kept: dict[int, list[int]] = {}
    for copy, kept in kept_by_copy.items():
        copies_by_kept.setdefault(kept, []).append(copy)
    return FoldMap(kept_by_copy, copies_by_kept, FrozenBitMap(kept_by_copy), FrozenBitMap(copies_by_kept))


def _find_root(parents: dict[int, int], number: int) -> int:
    """Follow `parents` from `number` to its final kept document. `visited` guards against cycles."""
    visited = set()
    while number in parents and number not in visited:
        visited.add(number)
        number = parents[number]
    return number
