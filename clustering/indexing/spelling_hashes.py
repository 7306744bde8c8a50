"""Hashes of spellings, for comparing words without their strings."""

from collections.abc import Iterable

import numpy as np

from clustering.numerics.jit import compile_cached
from clustering.storage import Array, StringTable

_FILTER_BITS = 18


def hash_spellings(folded: StringTable) -> Array:
    """Return a hash of each of the `folded` spellings, stable across languages and collections."""
    spelling_hashes: Array = _hash_strings(folded.data, folded.offsets)
    return spelling_hashes


def match_words(spelling_hashes: Array, words: Iterable[str]) -> Array:
    """Return the mask of the `spelling_hashes` that are the hash of one of `words`."""
    return match_hashes(spelling_hashes, hash_spellings(StringTable.build(words)))


def match_hashes(hashes: Array, targets: Array) -> Array:
    """Return `np.isin(hashes, targets)` for uint64 hashes. A filter on their high bits saves most work."""
    shift = np.uint64(64 - _FILTER_BITS)
    is_possible = np.zeros(1 << _FILTER_BITS, bool)
    is_possible[targets >> shift] = True
    is_match: Array = is_possible.take((hashes >> shift).view(np.int64))
    candidates, targets = hashes[is_match], np.sort(targets)
    is_match[is_match] = targets.take(np.searchsorted(targets, candidates), mode="clip") == candidates
    return is_match


@compile_cached
def _hash_strings(data: Array, offsets: Array) -> Array:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for string in range(len(hashes)):
        key = 0x243F6A8885A308D3
        for index in range(offsets[string], offsets[string + 1]):
            key = (key ^ data[index]) * 0x2545F4914F6CDD1D
            key ^= key >> 29
        hashes[string] = key
    return hashes
