"""Clustering of a small set by the consensus of several PDDP partitions.

Any one partition of a hundred documents is noisy, and two short documents on one subject often share no
term. Their similarities to the clusters of several partitions still correlate.
"""

import numpy as np

from clustering.methods.merging import merge_clusters
from clustering.methods.polished import run_polished_pddp
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.vectors.matrix import Vectors, normalize_rows

_CLUSTER_COUNTS = (6, 8, 10, 12, 16)
_MIN_MEAN_CLUSTER_SIZE = 3


class _AverageLinkage:
    """Clusters scored by the mean of `similarities`, shape (n_rows, n_rows), over pairs of their rows."""

    def __init__(self, similarities: Floats) -> None:
        self._totals, self._sizes = similarities.astype(np.float64), np.ones(len(similarities))

    def __len__(self) -> int:
        return len(self._sizes)

    def compute_merge_scores(self, cluster: int) -> Floats:
        means: Floats = self._totals[cluster] / (self._sizes[cluster] * self._sizes)
        return means

    def merge_pair(self, kept: int, absorbed: int) -> None:
        self._totals[kept] = self._totals[:, kept] = self._totals[kept] + self._totals[absorbed]
        self._sizes[kept] += self._sizes[absorbed]


def cluster_by_consensus(matrix: Sparse, max_count: int, min_correlation: float) -> Integers:
    """Return labels, shape (n_rows,), for the `max_count` largest clusters of two rows or more; otherwise -1.

    `matrix` is as for `run_polished_pddp`. Clusters merge while their rows' mean correlation is
    at least `min_correlation`.
    """
    count_limit = max(matrix.shape[0] // _MIN_MEAN_CLUSTER_SIZE, 2)
    vectors = Vectors(matrix).to_float64()
    profiles = np.hstack(
        [
            compute_held_out_cosines(vectors, run_polished_pddp(matrix, count, run_twice=False))
            for count in sorted({min(count, count_limit) for count in _CLUSTER_COUNTS})
        ]
    )
    profiles = profiles.round(9)  # Cancellation error would give an isolated row a nonzero profile.
    profiles = normalize_rows(profiles - profiles.mean(axis=1, keepdims=True))
    labels = merge_clusters(_AverageLinkage(profiles @ profiles.T), 2, min_correlation)
    sizes = np.bincount(labels)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where((ranks < max_count) & (sizes > 1), ranks, -1)[labels]


def compute_held_out_cosines(vectors: Vectors, labels: Integers) -> Floats:
    """Return each row's product with each unit centroid computed without it, shape (n_rows, n_clusters)."""
    sums = vectors.sum_by_label(labels, int(labels.max()) + 1)
    is_member = labels[:, None] == np.arange(len(sums))
    products, own_squares = vectors.multiply(sums.T), is_member * vectors.compute_squared_norms()[:, None]
    squared_norms = (sums**2).sum(axis=1) - 2 * is_member * products + own_squares
    cosines: Floats = (products - own_squares) / np.sqrt(np.maximum(squared_norms, 1e-6))
    return cosines
