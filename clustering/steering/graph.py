"""A nearest-neighbor graph of documents, and diffusion over it."""

import numpy as np
from scipy import sparse

from clustering.methods.neighbors import find_nearest_neighbors
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.steering.reweighting import FeatureSpace
from clustering.vectors.matrix import normalize_rows

_MAX_NEIGHBOR_COUNT, _ROWS_PER_NEIGHBOR = 25, 8
_MAX_DOCUMENT_FREQUENCY = 1000  # More frequent terms have little weight, and are the most expensive.
_EMBEDDING_WEIGHT = 0.5
_DECAY, _STEP_COUNT = 0.8, 5


def build_neighbor_graph(space: FeatureSpace, rows: Integers, term_vectors: Sparse) -> Sparse:
    """Return the symmetrically normalized graph of the corpus `rows`, shape (n_rows, n_rows)."""
    points = np.zeros((len(rows), 0), np.float32)
    if space.vectors is not None:
        points = normalize_rows(space.vectors[rows].astype(np.float32))
        points = normalize_rows(points - points.mean(axis=0) * points.any(axis=1, keepdims=True))
    count = min(min(_MAX_NEIGHBOR_COUNT, len(rows) // _ROWS_PER_NEIGHBOR) + 2, len(rows))
    neighbors, scores = find_nearest_neighbors(
        points, term_vectors, space.with_words / _EMBEDDING_WEIGHT, _MAX_DOCUMENT_FREQUENCY, count
    )
    weights = scores.clip(0) * (neighbors != np.arange(len(rows))[:, None])
    offsets = np.arange(0, neighbors.size + 1, count)
    graph = sparse.csr_array((weights.ravel(), neighbors.ravel(), offsets), [len(rows)] * 2)
    graph = graph + graph.T
    scales = 1 / np.sqrt(graph.sum(axis=1) + np.float32(1e-9))
    graph.data *= np.repeat(scales, np.diff(graph.indptr)) * scales[graph.indices]
    return graph


def diffuse_values(graph: Sparse, values: Floats) -> Floats:
    """Return what each row receives from `values`, shape (n_rows, n_columns), along the paths of `graph`."""
    received = np.zeros_like(values)
    for _ in range(_STEP_COUNT):
        received = _DECAY * (graph @ (values + received))
    return received
