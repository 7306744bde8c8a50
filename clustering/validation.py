"""Validation of arguments shared by the engine's entry points. Invalid values raise `ClusteringError`."""

from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from clustering.corpus import Corpus
from clustering.errors import ClusteringError
from clustering.numerics.array_types import Flags, Integers


def validate_cluster_count(clusters: object) -> int | Literal["auto"]:
    """Return `clusters` as a positive integer or "auto"."""
    if isinstance(clusters, str) and clusters == "auto":
        return "auto"
    return validate_integer(1, clusters, 'The number of clusters must be "auto" or')


def validate_integer(minimum: int, value: object, message_prefix: str) -> int:
    """Return `value` as an integer of at least `minimum`. `message_prefix` starts the error message."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ClusteringError(f"{message_prefix} a whole number, {minimum} or more, not {value!r}.")
    return int(value)


def validate_rows(corpus: Corpus, rows: ArrayLike | None) -> Integers:
    """Return `rows` as a new int64 array of indices into `corpus`.

    `rows` may be indices, a boolean mask of shape (n_documents,), or None for all rows.
    """
    if rows is None:
        return np.arange(len(corpus))
    row_array = np.asarray(rows)
    if row_array.dtype == bool and row_array.shape == (len(corpus),):
        return np.flatnonzero(row_array)
    if row_array.ndim != 1 or (row_array.size and row_array.dtype.kind not in "iu"):
        raise ClusteringError(
            f"Rows must be a list of whole numbers, not {row_array.dtype} with shape {row_array.shape}."
        )
    if row_array.size and (row_array.min() < 0 or row_array.max() >= len(corpus)):
        raise ClusteringError(
            f"Rows must be at least 0 and below {len(corpus)}, the number of documents, "
            f"but range from {row_array.min()} to {row_array.max()}."
        )
    return row_array.astype(np.int64)


def has_terms(corpus: Corpus, rows: Integers | slice) -> Flags:
    """Return whether each of `rows` has a nonzero count in `corpus`, shape (n_rows,)."""
    offsets = corpus.counts.indptr
    is_nonempty: Flags = (offsets[1:] > offsets[:-1])[rows]
    return is_nonempty


def select_rows_with_terms(corpus: Corpus, rows: ArrayLike | None) -> Integers:
    """Return the subset of `rows` with at least one term in `corpus`, which must not be empty."""
    valid_rows = validate_rows(corpus, rows)
    nonempty_rows = valid_rows[has_terms(corpus, valid_rows)]
    if not len(nonempty_rows):
        raise ClusteringError(f"None of the {len(valid_rows):,} documents has any usable words.")
    return nonempty_rows
