"""Construction and validation of sparse document-term count matrices."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from clustering.errors import ClusteringError
from clustering.numerics.jit import compile_cached
from clustering.storage import Array, compute_offsets


def count_terms(offsets: Array, terms: Array, term_count: int) -> csr_array:
    """Return the counts of the `terms` in the documents that `offsets` delimits.

    The shape is (n_documents, term_count). Negative terms are skipped, and counts are capped at 255.
    """
    lengths, indices, data = _count_block(offsets, terms, np.zeros(term_count + 1, np.int32))
    counts = build_csr_matrix(data, indices, compute_offsets(lengths), term_count)
    counts.has_sorted_indices = False
    counts.sort_indices()
    return counts


def validate_counts(matrix: Any) -> csr_array:
    """Return a canonical CSR copy of `matrix`, shape (n_documents, n_terms): uint8 if exact, else float32."""
    try:
        counts = csr_array(matrix if issparse(matrix) else np.asarray(matrix, float), dtype=float, copy=True)
    except TypeError, ValueError:
        counts = None
    if counts is None or counts.ndim != 2:
        raise ClusteringError(f"The counts must be a numeric matrix, documents × terms, not {matrix!r:.60}.")
    if 0 in counts.shape:
        raise ClusteringError(f"The matrix of counts is empty: its shape is {counts.shape}.")
    if not (abs(counts.data) <= np.finfo(np.float32).max).all():
        raise ClusteringError(
            f"The counts contain NaN, infinity or a value beyond float32: {abs(counts.data).max():g}."
        )
    if (counts.data < 0).any():
        raise ClusteringError(f"The counts contain a negative number, {counts.data.min():g}.")
    counts.sum_duplicates()
    counts.eliminate_zeros()
    byte_counts = np.minimum(counts.data, 255).astype(np.uint8)
    data = byte_counts if (byte_counts == counts.data).all() else counts.data.astype(np.float32)
    return build_csr_matrix(data, counts.indices.astype(np.int32), counts.indptr, counts.shape[1])


def compute_document_frequencies(counts: csr_array) -> Array:
    """Return the number of rows of `counts` that contain each term, shape (n_terms,)."""
    frequencies = np.zeros(counts.shape[1], np.int64)
    add_occurrences(frequencies, counts.indices)
    return frequencies


@compile_cached
def add_occurrences(totals: Array, indices: Array) -> None:
    """Add 1 to `totals` at each of `indices`. Unlike `np.bincount`, this allocates nothing."""
    for index in indices:
        totals[np.uint32(index)] += 1


def build_csr_matrix(data: Array, indices: Array, offsets: Array, term_count: int) -> csr_array:
    """Return a CSR matrix with `term_count` columns that shares `data` and the row-sorted `indices`."""
    offsets = offsets.astype(np.int32, copy=False) if offsets[-1] < 2**31 else offsets
    matrix = csr_array((data, indices, offsets), shape=(len(offsets) - 1, term_count))
    matrix.has_canonical_format = True
    return matrix


@compile_cached
def _count_block(offsets: Array, terms: Array, term_counts: Array) -> tuple[Array, Array, Array]:
    """`term_counts` is a buffer of zeros, shape (n_terms + 1,)."""
    lengths = np.empty(len(offsets) - 1, np.int32)
    indices, data = np.empty(len(terms) + 1, np.int32), np.empty(len(terms), np.uint8)
    entry_count = 0
    for row in range(len(lengths)):
        start = entry_count
        for term in terms[offsets[row] : offsets[row + 1]]:
            # Branchless, because stop words and repeats are unpredictable.
            slot, is_counted = np.uint32(max(term, 0)), term >= 0
            indices[np.uint64(entry_count)] = term
            entry_count += is_counted & (term_counts[slot] == 0)
            term_counts[slot] += is_counted
        for entry in range(start, entry_count):
            data[entry], term_counts[indices[entry]] = min(term_counts[indices[entry]], 255), 0
        lengths[row] = entry_count - start
    return lengths, indices[:entry_count].copy(), data[:entry_count].copy()
