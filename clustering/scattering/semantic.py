"""Partitioning by embeddings, optionally combined with term vectors.

As in `partitioning`, the selected method is fitted to a sample and then every row is assigned.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from clustering.corpus import Corpus
from clustering.methods.smoothing import build_anchor_vectors, smooth_vectors
from clustering.methods.subjects import COMBINED_THRESHOLDS, EMBEDDING_THRESHOLDS, find_subjects
from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.numerics.sampling import sample_by_hash
from clustering.options import Options
from clustering.scattering.assignment import assign_remaining_rows, iterate_vector_batches
from clustering.scattering.partitioning import (
    DEFAULT_CLUSTER_COUNT,
    ClusterCount,
    Partition,
    apply_method,
    is_subject_search,
    partition_rows,
    propagate_labels_to_copies,
    resolve_cluster_count,
)
from clustering.scattering.unembedded import assign_unembedded_rows
from clustering.vectors.dense import SAMPLE_SIZE, DenseMatrix, iterate_products, validate_vectors
from clustering.vectors.matrix import Vectors, normalize_rows
from clustering.vectors.weighting import TermVectorizer

_MAX_NEIGHBOR_COUNT = 12
_ROWS_PER_NEIGHBOR = 4  # Relative to the mean cluster size, so that neighbors are mostly in the same cluster.
_WORD_WEIGHT = 4.0  # Compensates for term cosines being much lower than embedding cosines.
_MONOLINGUAL_FRACTION = 0.95
_RIDGE_PENALTY = 3.0
_TERM_SMOOTHING = 0.3
_TERM_VOTE_WEIGHT = 1.5
_MAX_BATCH_CELLS = 4_000_000  # Rows times clusters.


@dataclass(frozen=True)
class _LinearScorer:
    """Scores documents per cluster by a linear function of the embedding plus term weights."""

    centroids: Floats  # Shape (n_dimensions, n_clusters).
    weights: Floats  # Shape (n_dimensions, n_clusters).
    intercepts: Floats
    vectorizer: TermVectorizer | None
    term_weights: Floats  # Shape (n_terms, n_clusters).


def partition_by_vectors(
    corpus: Corpus,
    rows: Integers,
    embeddings: ArrayLike,
    with_words: bool,
    cluster_count: ClusterCount,
    options: Options,
    min_cluster_size: int,
) -> Partition:
    """Return a partition of `rows` by `embeddings`, shape (n_documents, n_dimensions).

    `rows` must be nonempty and each row must have a term. `with_words` adds term vectors. A row with a zero
    embedding is assigned by its terms. Other parameters are those of `partition_rows`.
    """
    vectors, hashes = validate_vectors(embeddings, len(corpus)), corpus.hashes[rows]
    if cluster_count != "auto":
        cluster_count = min(cluster_count, max(len(rows) // min_cluster_size, 1))
    expected_count = DEFAULT_CLUSTER_COUNT if cluster_count == "auto" else cluster_count
    sample = sample_by_hash(hashes, max(SAMPLE_SIZE, 10 * expected_count))
    sample = sample[vectors[rows[sample]].any(axis=1)]
    if len(sample) < 2:
        return partition_rows(corpus.counts, rows, hashes, cluster_count, options, min_cluster_size)
    points = normalize_rows(vectors[rows[sample]].astype(np.float32))
    # method="pddp" would add the shared component of equation 3.1, which neighbor search does not need.
    weighting = replace(options, method="polished")
    vectorizer = (
        TermVectorizer.fit(
            corpus.counts, rows[sample], weighting, min_document_frequency=2
        ).equalize_length_groups(corpus.counts, rows[sample])
        if with_words
        else None
    )
    term_vectors = (
        vectorizer.transform(corpus.counts, rows[sample]).stored
        if vectorizer
        else sparse.csr_array((len(sample), 0))
    )
    term_vectors = term_vectors.astype(np.float32)

    neighbor_count = min(len(sample) // (expected_count * _ROWS_PER_NEIGHBOR), _MAX_NEIGHBOR_COUNT)
    matrix = sparse.csr_array(smooth_vectors(points - points.mean(axis=0), term_vectors, neighbor_count))
    if not matrix.nnz:
        return partition_rows(corpus.counts, rows, hashes, cluster_count, options, min_cluster_size)
    # In a multilingual sample, term vectors would separate documents by language.
    main_language_count = np.bincount(corpus.languages[rows[sample]]).max()
    uses_terms = term_vectors.nnz and main_language_count >= _MONOLINGUAL_FRACTION * len(sample)
    if uses_terms:
        matrix = sparse.hstack([matrix, _WORD_WEIGHT * term_vectors], "csr") * np.float32(
            1 / np.hypot(1, _WORD_WEIGHT)
        )
    if is_subject_search(cluster_count, options):
        evidence = term_vectors if uses_terms else build_anchor_vectors(points)
        thresholds = COMBINED_THRESHOLDS if uses_terms else EMBEDDING_THRESHOLDS
        sample_labels = find_subjects(
            matrix, evidence, thresholds, options.cluster_cost, run_twice=True
        ).labels
        kept = np.flatnonzero(sample_labels >= 0)
        sample, sample_labels = sample[kept], sample_labels[kept]
        points, term_vectors = points[kept], term_vectors[kept]
    else:
        cluster_count = resolve_cluster_count(Vectors(matrix), cluster_count, options)
        sample_labels, _ = apply_method(Vectors(matrix), cluster_count, options, run_twice=True)

    scorer = _fit_scorer(points, vectorizer, term_vectors, sample_labels)
    labels, fit = propagate_labels_to_copies(hashes, sample, sample_labels), np.zeros(len(rows), np.float32)
    pending, is_active = np.arange(len(rows)), np.ones(len(scorer.intercepts), bool)
    while True:
        labels[pending], fit[pending] = _assign_rows(
            scorer, corpus, vectors, rows[pending], labels[pending], is_active
        )
        assign_unembedded_rows(corpus, rows, sample, labels, fit)
        assign_remaining_rows(corpus.counts, rows, hashes, labels, fallback_label=int(is_active.argmax()))
        sizes = np.where(is_active, np.bincount(labels, minlength=len(is_active)), np.inf)
        if sizes[smallest_cluster := sizes.argmin()] >= min(min_cluster_size, len(rows)):
            return Partition(labels, fit)
        pending = np.flatnonzero(labels == smallest_cluster)
        labels[pending], is_active[smallest_cluster] = -1, False


def _fit_scorer(
    points: Floats, vectorizer: TermVectorizer | None, term_vectors: Sparse, labels: Integers
) -> _LinearScorer:
    """Fit a ridge regression to `labels`, which reproduces the cluster boundaries better than centroids."""
    cluster_count, mean, sizes = (
        int(labels.max()) + 1,
        points.mean(axis=0),
        np.bincount(labels).astype(np.float32),
    )
    sums, centered = Vectors(points).sum_by_label(labels, cluster_count).T, points - mean
    covariance = centered.T @ centered + _RIDGE_PENALTY * np.eye(len(mean), dtype=np.float32)
    weights = np.linalg.solve(covariance, sums - np.outer(mean, sizes))
    term_sums = Vectors(term_vectors).sum_by_label(labels, cluster_count).T
    term_weights = _TERM_VOTE_WEIGHT * term_sums / (term_sums.sum(axis=1, keepdims=True) + _TERM_SMOOTHING)
    intercepts = sizes / len(labels) - mean @ weights
    return _LinearScorer(
        normalize_rows(sums.T).T, weights, intercepts, vectorizer, np.ascontiguousarray(term_weights)
    )


def _assign_rows(
    scorer: _LinearScorer,
    corpus: Corpus,
    vectors: DenseMatrix,
    rows: Integers,
    labels: Integers,
    is_active: Flags,
) -> tuple[Integers, Floats]:
    """Return `labels`, with -1 replaced where the row has an embedding, and the centroid cosines."""
    fit, cluster_count = np.zeros(len(rows), np.float32), len(is_active)
    columns, intercepts = (
        np.hstack([scorer.weights, scorer.centroids]),
        np.where(is_active, scorer.intercepts, -np.inf),
    )
    batch_size = _MAX_BATCH_CELLS // cluster_count
    for start in range(0, len(rows), batch_size):
        row_slice = slice(start, start + batch_size)
        products = np.concatenate([block for _, block in iterate_products(vectors, rows[row_slice], columns)])
        scores, has_vector = products[:, :cluster_count] + intercepts, ~np.isnan(products[:, 0])
        if scorer.vectorizer and len(scorer.term_weights):
            for batch, term_vectors in iterate_vector_batches(
                scorer.vectorizer, corpus.counts, rows[row_slice]
            ):
                scores[batch] += (
                    term_vectors.multiply(scorer.term_weights)
                    / np.maximum(term_vectors.stored.sum(axis=1), 1)[:, None]
                )
        labels[row_slice] = np.where(
            (labels[row_slice] < 0) & has_vector, scores.argmax(axis=1), labels[row_slice]
        )
        fit[row_slice] = np.where(
            has_vector, products[np.arange(len(products)), cluster_count + labels[row_slice]], 0
        ).clip(0, 1)
    return labels, fit
