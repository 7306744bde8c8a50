"""Greedy agglomeration of clusters under a pluggable merge score."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Protocol

import numpy as np

from clustering.numerics.array_types import Floats, Integers


class Mergeable(Protocol):
    """Clusters that can be scored and merged in pairs."""

    def __len__(self) -> int: ...

    def compute_merge_scores(self, cluster: int) -> Floats:
        """Return the score for merging `cluster` with each cluster, shape (n_clusters,). Higher is better."""

    def merge_pair(self, kept: int, absorbed: int) -> None:
        """Merge cluster `absorbed` into cluster `kept`."""


class GramClusters:
    """Clusters represented by `products`, the Gram matrix of their vector sums, and scored by `measure`."""

    def __init__(self, products: Floats, measure: Callable[[Floats, float, Floats], Floats]) -> None:
        self._products, self._measure = products.astype(np.float64), measure
        self._squares = self._products.diagonal().copy()

    def __len__(self) -> int:
        return len(self._squares)

    def compute_merge_scores(self, cluster: int) -> Floats:
        """Return the score for merging `cluster` with each cluster, shape (n_clusters,)."""
        return self._measure(self._products[cluster], self._squares[cluster], self._squares)

    def merge_pair(self, kept: int, absorbed: int) -> None:
        """Add the sum of cluster `absorbed` to cluster `kept`."""
        products = self._products
        self._squares[kept] += self._squares[absorbed] + 2 * products[kept, absorbed]
        products[kept] = products[:, kept] = products[kept] + products[absorbed]


def compute_cosines(products: Floats, squared_norm: float, squared_norms: Floats) -> Floats:
    """Return the cosines of one cluster to all clusters, shape (n_clusters,), from their dot `products`."""
    cosines: Floats = products / np.sqrt(np.maximum(squared_norm * squared_norms, 1e-30))
    return cosines


def compute_benefit_change(products: Floats, squared_norm: float, squared_norms: Floats) -> Floats:
    """Return the change in benefit from merging one cluster with each cluster, shape (n_clusters,).

    The benefit of a cluster is the norm of its sum, which equals its rows' total cosine to the centroid.
    """
    change: Floats = np.sqrt(squared_norm + squared_norms + 2 * products) - (
        squared_norm**0.5 + np.sqrt(squared_norms)
    )
    return change


def iterate_merges(clusters: Mergeable) -> Iterator[tuple[int, int, float]]:
    """Merge `clusters` until one remains, yielding (kept, absorbed, score). The lower index is kept."""
    is_merged = np.zeros(len(clusters), bool)
    scores = np.array([clusters.compute_merge_scores(cluster) for cluster in range(len(clusters))])
    np.fill_diagonal(scores, -np.inf)
    # Each pair's score is at most the bound of one of its rows. Only the largest bound is recomputed.
    bounds = scores.max(axis=1)
    for _ in range(len(clusters) - 1):
        while bounds[first := int(bounds.argmax())] > (best_score := scores[first].max()):
            bounds[first] = best_score
        kept, absorbed = sorted((first, int(scores[first].argmax())))
        clusters.merge_pair(kept, absorbed)
        yield kept, absorbed, float(best_score)
        is_merged[absorbed] = True
        scores[kept] = scores[:, kept] = np.where(is_merged, -np.inf, clusters.compute_merge_scores(kept))
        scores[absorbed] = scores[:, absorbed] = scores[kept, kept] = bounds[absorbed] = -np.inf
        bounds[kept] = scores[kept].max()


def merge_clusters(clusters: Mergeable, cluster_count: int, min_score: float = -np.inf) -> Integers:
    """Merge `clusters` down to `cluster_count` and return the new label of each, shape (n_clusters,).

    Merging stops earlier at a score below `min_score`.
    """
    labels = np.arange(len(clusters))
    for kept, absorbed, score in islice(iterate_merges(clusters), max(len(clusters) - cluster_count, 0)):
        if score < min_score:
            break
        labels[labels == absorbed] = kept
    return compact_labels(labels)


def compact_labels(labels: Integers) -> Integers:
    """Return `labels` renumbered from 0 without gaps, preserving their order."""
    compacted: Integers = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    return compacted
