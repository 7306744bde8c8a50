"""Ranked results."""

from typing import NamedTuple

import numpy as np

from clustering.storage import Array


class Hits(NamedTuple):
    """Corpus rows and their scores, both of shape (n_hits,), best first."""

    rows: Array
    scores: Array


def rank_hits(rows: Array, scores: Array) -> Hits:
    """Return `rows` and their non-negative `scores` sorted by descending score, then by row."""
    # Non-negative floats sort like their bit patterns, and an integer sort is several times faster than
    # argsort.
    keys = np.sort(-scores.astype(np.float32).view(np.int32).astype(np.int64) << 32 | rows)
    return Hits(keys & 0xFFFFFFFF, (-(keys >> 32)).astype(np.int32).view(np.float32))
