"""Baseline clustering algorithms, run on the same stemmed counts as the engine."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import BisectingKMeans, KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize


def drop_singleton_terms(counts: Any) -> Any:
    """Return `counts` without terms that occur in one document, which only slow the baselines."""
    is_shared = np.bincount(counts.indices, minlength=counts.shape[1]) > 1
    return sparse.csr_matrix(counts[:, is_shared], dtype=np.float64)


def compute_tfidf(counts: Any) -> Any:
    return TfidfTransformer(sublinear_tf=True).fit_transform(drop_singleton_terms(counts))


def run_bisecting_kmeans(vectors: Any, cluster_count: int, seed: int) -> Any:
    return BisectingKMeans(cluster_count, random_state=seed).fit(vectors).labels_


def compute_lsa(vectors: Any, dimensions: int = 128, sample_size: int = 50_000) -> Any:
    vectors = vectors.astype(np.float32)
    return normalize(TruncatedSVD(dimensions, random_state=0).fit(vectors[:sample_size]).transform(vectors))


def run_kmeans(vectors: Any, cluster_count: int, seed: int) -> Any:
    return KMeans(cluster_count, n_init=3, random_state=seed).fit(vectors).labels_


def run_information_bottleneck(counts: Any, cluster_count: int, seed: int) -> Any:
    from sib import SIB

    counts = drop_singleton_terms(counts)
    is_nonempty, labels = np.diff(counts.indptr) > 0, np.full(counts.shape[0], cluster_count)
    labels[is_nonempty] = (
        SIB(cluster_count, n_init=3, n_jobs=1, random_state=seed).fit(counts[is_nonempty]).labels_
    )
    return labels
