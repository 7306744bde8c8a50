"""Cosine similarity on dense document vectors. A zero row means that the document has no vector."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clustering.errors import ClusteringError
from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.ranking import Hits, rank_hits
from clustering.vectors.matrix import normalize_rows

DenseMatrix = NDArray[Any]  # Floats, or int8 from `quantize_vectors`.

SAMPLE_SIZE = 6000  # The rows that a scatter by embeddings is fitted to.
_BLOCK_SIZE = 512  # A converted block fits in the CPU cache.
_REFERENCE_RANK = 10
_HIT_THRESHOLD_FRACTION = 0.5


def validate_vectors(vectors: ArrayLike, row_count: int) -> DenseMatrix:
    """Return `vectors` as a finite matrix, shape (row_count, n_dimensions), or raise `ClusteringError`."""
    matrix = np.asarray(vectors)
    if matrix.ndim != 2 or len(matrix) != row_count or not matrix.shape[1] or matrix.dtype.kind not in "fi":
        raise ClusteringError(
            f"vectors must be a numeric matrix with {row_count} rows, one per document, "
            f"not {matrix.dtype} with shape {matrix.shape}."
        )
    if matrix.dtype.kind == "f" and not np.isfinite(matrix).all():
        raise ClusteringError(
            f"Row {np.isfinite(matrix).all(axis=1).argmin()} of vectors contains NaN or infinity."
        )
    return matrix


def quantize_vectors(vectors: Floats) -> NDArray[np.int8]:
    """Return `vectors`, shape (n_rows, n_dimensions), scaled per row to int8.

    Cosines change by about 0.001.
    """
    max_magnitudes = np.abs(vectors).max(axis=1, keepdims=True)
    quantized: NDArray[np.int8] = np.rint(
        127 * vectors / np.where(max_magnitudes > 0, max_magnitudes, 1)
    ).astype(np.int8)
    return quantized


def iterate_products(vectors: DenseMatrix, rows: Integers, columns: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield (slice of `rows`, products of those normalized rows with `columns`) for each block.

    `columns` has shape (n_dimensions, n_columns). A zero row gives NaN.
    """
    for start in range(0, len(rows), _BLOCK_SIZE):
        block = vectors[rows[start : start + _BLOCK_SIZE]].astype(np.float32)
        norms = np.sqrt(np.vecdot(block, block))
        yield slice(start, start + _BLOCK_SIZE), block @ columns / np.where(norms > 0, norms, np.nan)[:, None]


def search_vectors(vectors: DenseMatrix, query: Floats) -> Hits:
    """Return the rows of `vectors` that are similar to `query`, shape (n_dimensions,), best first.

    Cosine scales differ between models, so the threshold is midway between the median and the top scores.
    """
    cosines = _compute_cosines(vectors, np.arange(len(vectors)), query)
    valid_cosines = cosines[~np.isnan(cosines)]
    if not len(valid_cosines):
        return Hits(np.zeros(0, np.int64), valid_cosines)
    # Skip the top scores, which may be duplicates of the query.
    ranks = [len(valid_cosines) // 2, len(valid_cosines) - 1 - min(_REFERENCE_RANK, len(valid_cosines) // 10)]
    median, best = np.partition(valid_cosines, ranks)[ranks]
    rows = np.flatnonzero((cosines >= median + _HIT_THRESHOLD_FRACTION * (best - median)) & (cosines > 0))
    return rank_hits(rows, cosines[rows])


def find_similar_rows(vectors: DenseMatrix, row: int, candidate_rows: Integers, limit: int) -> Hits:
    """Return up to `limit` of `candidate_rows` with the highest cosine to `row`, excluding `row`."""
    cosines = _compute_cosines(vectors, candidate_rows, vectors[row])
    kept = np.flatnonzero((cosines > 0) & (candidate_rows != row))
    if len(kept) > limit:
        kept = kept[cosines[kept] >= np.partition(cosines[kept], -limit)[-limit]]
    hits = rank_hits(candidate_rows[kept], cosines[kept].clip(max=1))
    return Hits(hits.rows[:limit], hits.scores[:limit])


def _compute_cosines(vectors: DenseMatrix, rows: Integers, query: DenseMatrix) -> Floats:
    """Return the cosine of each of `rows` to `query`, or NaN for a zero row."""
    cosines, direction = np.empty(len(rows), np.float32), normalize_rows(query[None].astype(np.float32)).T
    for block, products in iterate_products(vectors, rows, direction):
        cosines[block] = products[:, 0]
    return cosines
