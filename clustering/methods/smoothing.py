"""Diffusion over a nearest-neighbor graph, which makes non-spherical clusters compact."""

import numpy as np
from scipy import sparse

from clustering.methods.neighbors import find_nearest_neighbors
from clustering.numerics.array_types import Floats, Sparse
from clustering.vectors.matrix import normalize_rows

_SEARCH_DIMENSIONS, _OUTPUT_DIMENSIONS = 128, 64
_DIFFUSION_STEPS = 10
_WORD_WEIGHT = 0.7
# More frequent terms are uninformative for neighbors and the most expensive.
_MAX_DOCUMENT_FREQUENCY = 300
_ANCHOR_COUNT, _ANCHOR_FRACTION = 128, 0.15


def smooth_vectors(centered: Floats, term_vectors: Sparse, neighbor_count: int) -> Floats:
    """Return unit rows on the leading principal axes, each averaged with its diffused position.

    `centered` has shape (n_rows, n_dimensions). The graph links each row to `neighbor_count` rows by the
    cosine of `centered` plus a weighted cosine of `term_vectors`, which may have no columns.
    """
    axes = np.linalg.eigh(centered.T @ centered)[1][:, ::-1][:, :_SEARCH_DIMENSIONS]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    points = normalize_rows(centered @ axes)
    original = diffused = normalize_rows(points[:, :_OUTPUT_DIMENSIONS])
    if not neighbor_count:
        return original
    # Each row is its own nearest neighbor.
    graph = _build_neighbor_graph(points, term_vectors, min(neighbor_count + 1, len(points)))
    for _ in range(_DIFFUSION_STEPS):
        diffused = normalize_rows(graph @ diffused)
    return normalize_rows(original + diffused)


def build_anchor_vectors(points: Floats) -> Sparse:
    """Return sparse unit rows to use as term vectors: the nearest of the first `points` to each."""
    cosines = points @ points[:_ANCHOR_COUNT].T
    is_near = cosines >= np.quantile(cosines, 1 - _ANCHOR_FRACTION, axis=1, keepdims=True, method="lower")
    return sparse.csr_array(normalize_rows(is_near.astype(np.float32)))


def _build_neighbor_graph(points: Floats, term_vectors: Sparse, neighbor_count: int) -> Sparse:
    nearest, _ = find_nearest_neighbors(
        points, term_vectors, _WORD_WEIGHT, _MAX_DOCUMENT_FREQUENCY, neighbor_count
    )
    offsets = np.arange(0, nearest.size + 1, neighbor_count)
    graph = sparse.csr_array((np.ones(nearest.size, np.float32), nearest.ravel(), offsets), [len(points)] * 2)
    return graph + graph.T
