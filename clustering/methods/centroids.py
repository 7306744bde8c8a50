"""Centroid-based methods: spherical k-means, agglomerative clustering and Buckshot."""

import math

import numpy as np

from clustering.methods.merging import GramClusters, compact_labels, compute_cosines, merge_clusters
from clustering.numerics.array_types import Floats, Integers
from clustering.vectors.matrix import Vectors, normalize_rows

_MAX_KMEANS_ITERATIONS = 30
_MAX_FULL_AGGLOMERATION_SIZE = 300


def sum_inliers(vectors: Vectors, labels: Integers, outlier_factor: float = 0.0) -> Floats:
    """Return the sum of unit `vectors` per value of `labels`, shape (n_clusters, n_terms).

    A nonzero `outlier_factor` excludes rows beyond that multiple of their cluster's mean cosine distance.
    """
    cluster_count = int(labels.max()) + 1
    sums = vectors.sum_by_label(labels, cluster_count)
    if not outlier_factor:
        return sums
    distances = 1 - vectors.multiply(normalize_rows(sums).T)[np.arange(len(labels)), labels].astype(
        np.float64
    )
    means = np.bincount(labels, distances) / np.maximum(np.bincount(labels), 1)
    return vectors.sum_by_label(
        np.where(distances > outlier_factor * means[labels] + 1e-6, -1, labels), cluster_count
    )


def run_spherical_kmeans(vectors: Vectors, cluster_count: int, outlier_factor: float = 0.0) -> Integers:
    """Return k-means labels, shape (n_rows,), for unit `vectors` in at most `cluster_count` clusters.

    `outlier_factor` is passed to `sum_inliers`.
    """
    return _iterate_kmeans(vectors, _select_seeds(vectors, cluster_count), outlier_factor)


def run_buckshot(vectors: Vectors, cluster_count: int, outlier_factor: float = 0.0) -> Integers:
    """Return labels, shape (n_rows,), for unit `vectors` in at most `cluster_count` clusters.

    A small input is agglomerated directly. Otherwise √(kn) rows are agglomerated to initialize k-means, which
    uses `outlier_factor`.
    """
    if len(vectors) <= max(_MAX_FULL_AGGLOMERATION_SIZE, cluster_count):
        return agglomerate_rows(vectors, cluster_count)
    sample = vectors.take(np.arange(math.isqrt(cluster_count * len(vectors))))
    return _iterate_kmeans(
        vectors, normalize_rows(sum_inliers(sample, agglomerate_rows(sample, cluster_count))), outlier_factor
    )


def _iterate_kmeans(vectors: Vectors, centroids: Floats, outlier_factor: float) -> Integers:
    labels: Integers = compact_labels(vectors.multiply(centroids.T).argmax(axis=1))
    for _ in range(_MAX_KMEANS_ITERATIONS):
        centroids = normalize_rows(sum_inliers(vectors, labels, outlier_factor))
        nearest = vectors.multiply(centroids.T).argmax(axis=1)
        if np.array_equal(nearest, labels) or len(np.unique(nearest)) < len(centroids):
            break
        labels = nearest
    return labels


def _select_seeds(vectors: Vectors, cluster_count: int) -> Floats:
    """Return distinct rows, each sampled in proportion to its distance from the previous seeds."""
    rng, distances = np.random.default_rng(0), np.ones(len(vectors))
    seeds: list[Floats] = []
    while len(seeds) < cluster_count and distances.any():
        selected = rng.choice(len(vectors), 1, p=distances / distances.sum())
        seeds.append(vectors.take(selected).combine_rows(np.ones(1, np.float32)))
        distances = np.minimum(distances, 1 - vectors.multiply(seeds[-1]))
        distances[distances < 1e-5] = 0
    return np.array(seeds)


def agglomerate_rows(vectors: Vectors, cluster_count: int) -> Integers:
    """Return labels, shape (n_rows,), from merging `vectors` by centroid cosine down to `cluster_count`."""
    gram = vectors.compute_gram_matrix()
    distinct_count = np.count_nonzero(~np.tril(gram > 1 - 1e-5, -1).any(axis=1))
    return merge_clusters(GramClusters(gram, compute_cosines), min(cluster_count, int(distinct_count)))
