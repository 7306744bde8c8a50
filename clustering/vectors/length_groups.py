"""Term weights that keep short and long records on one subject together.

In a catalogue where only some records have an abstract, terms such as "propose" and "results" mark the long
records and "review" or "index" the short ones. Unweighted, they would define clusters of their own.
"""

from dataclasses import dataclass

import numpy as np

from clustering.numerics.array_types import Floats, Integers, Sparse

_MIN_LENGTH_RATIO = 5.0  # Of the groups' geometric means. Ordinary collections stay below it.
_MIN_GROUP_SIZE = 20
# A term of only the short rows may still be a subject, so it keeps more weight.
_MIN_SHORT_WEIGHT, _MIN_LONG_WEIGHT = 0.3, 0.1
_LONG_EXPONENT = 1.5


@dataclass(frozen=True)
class LengthGroups:
    """Term `weights`, shape (2, n_terms), for rows of at most `max_short_length` terms and for the others."""

    max_short_length: int
    weights: Floats


def fit_length_groups(vectors: Sparse, lengths: Integers, max_short_length: int) -> LengthGroups | None:
    """Return weights that reduce each term in the group that overuses it, or None if a group has no entry.

    `vectors` has nonnegative unit rows, and `lengths`, shape (n_rows,), is their number of distinct terms.
    """
    membership = np.array([lengths <= max_short_length, lengths > max_short_length], np.float32)
    sums, entry_counts = membership @ vectors, membership @ np.diff(vectors.indptr)
    if not entry_counts.all():
        return None
    # One pseudo-occurrence keeps the ratio of a rare term near 1.
    short_shares, long_shares = sums / sums.sum(axis=1, keepdims=True) + 1 / entry_counts.min()
    ratios = short_shares / long_shares
    weights = [
        np.clip(1 / ratios, _MIN_SHORT_WEIGHT, 1),
        np.clip(ratios**_LONG_EXPONENT, _MIN_LONG_WEIGHT, 1),
    ]
    return LengthGroups(max_short_length, np.array(weights, np.float32))


def find_length_threshold(lengths: Integers) -> int | None:
    """Return Otsu's threshold on the logarithm of `lengths`, or None if the two sides differ too little."""
    values, counts = np.unique_counts(lengths[lengths > 0])
    short_counts, short_totals = np.cumsum(counts)[:-1], np.cumsum(counts * np.log(values))[:-1]
    if not len(short_counts):
        return None
    long_counts = counts.sum() - short_counts
    differences = (counts @ np.log(values) - short_totals) / long_counts - short_totals / short_counts
    best = (short_counts * long_counts * differences**2).argmax()
    is_bimodal = (
        differences[best] >= np.log(_MIN_LENGTH_RATIO)
        and min(short_counts[best], long_counts[best]) >= _MIN_GROUP_SIZE
    )
    return int(values[best]) if is_bimodal else None
