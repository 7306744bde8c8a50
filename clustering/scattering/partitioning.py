"""Partitioning of nonempty rows: fit the selected method to a sample, then assign every row."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from clustering.methods import pddp
from clustering.methods.centroids import run_buckshot, run_spherical_kmeans, sum_inliers
from clustering.methods.cluster_count import select_cluster_count
from clustering.methods.polished import run_polished_pddp
from clustering.methods.refinement import compute_gradients
from clustering.methods.specificity import cluster_term_vectors
from clustering.methods.subjects import TERM_THRESHOLDS, find_subjects
from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.numerics.sampling import sample_by_hash
from clustering.options import Options
from clustering.scattering.assignment import assign_clusters, assign_remaining_rows, iterate_vector_batches
from clustering.vectors.matrix import Vectors, normalize_rows
from clustering.vectors.weighting import TermVectorizer

ClusterCount = int | Literal["auto"]

_ROWS_PER_CLUSTER = 750
_ENTRIES_PER_CLUSTER = 45_000  # Enlarges the sample for short documents.
DEFAULT_CLUSTER_COUNT = 8
_MAX_ENTRY_COUNT_TO_RUN_TWICE = 50_000  # In a larger sample, the first run seldom ends in a poor optimum.
_PDDP_SAMPLE_SIZE = 100_000
_MAX_STOPPING_TEST_CLUSTERS = 256
_MIN_MAIN_LANGUAGE_SHARE, _MAX_MINOR_LANGUAGE_SHARE = 0.75, 0.1
_MIN_ROWS_PER_CLUSTER_TO_EXCLUDE = 20  # In a smaller sample, every row is needed to reach the count.


@dataclass(frozen=True)
class Partition:
    """The cluster label and centroid cosine of each row, both of shape (n_rows,)."""

    labels: Integers  # May have gaps.
    fit: Floats
    terms: Integers | None = None  # The term of each axis of `tree`.
    tree: pddp.Node | None = None


@dataclass(frozen=True)
class _FittedSample:
    vectorizer: TermVectorizer
    sample: Integers  # Positions of the rows of `vectors`, in hash order.
    vectors: Vectors
    labels: Integers
    tree: pddp.Node | None
    biases: Floats | None = None


def partition_rows(
    counts: Sparse,
    rows: Integers,
    hashes: Integers,
    cluster_count: ClusterCount,
    options: Options,
    min_cluster_size: int = 1,
    languages: Integers | None = None,
) -> Partition:
    """Return a partition of `rows` of `counts` into at most `cluster_count` clusters, using `options`.

    `rows` must be nonempty, each row must have a term, and `hashes` has shape (n_rows,). Clusters smaller
    than `min_cluster_size` are dissolved. With `languages`, shape (n_documents,), the default method
    defines no cluster by the rows of a minor language, and assigns them by the terms they share.
    """
    is_published_pddp = options.method == "pddp"
    if cluster_count != "auto":
        cluster_count = min(cluster_count, max(len(rows) // min_cluster_size, 1))
    expected_count = DEFAULT_CLUSTER_COUNT if cluster_count == "auto" else cluster_count
    if is_published_pddp:
        sample = sample_by_hash(hashes, _PDDP_SAMPLE_SIZE, distinct=False)
    else:
        sample = _select_sample(counts, rows, hashes, expected_count)
    is_excluded = np.zeros(len(sample), bool)
    if (
        languages is not None
        and options.method == "polished"
        and len(sample) >= _MIN_ROWS_PER_CLUSTER_TO_EXCLUDE * expected_count
    ):
        is_excluded = _find_minor_language_rows(languages[rows[sample]])
    fit_sample = partial(_fit_sample, counts, rows, sample, is_excluded, cluster_count, options)
    # Terms in a single document are noise, so they are used only as a fallback.
    fitted = None if is_published_pddp else fit_sample(min_document_frequency=2)
    fitted = fitted or fit_sample(min_document_frequency=1)
    if fitted is None:
        return Partition(np.zeros(len(rows), np.int64), np.zeros(len(rows), np.float32))
    labels = _get_initial_labels(fitted, counts, rows, hashes)
    if options.outlier_factor and not is_published_pddp:
        labels[:] = -1
    fit = _assign_all_rows(fitted, counts, rows, hashes, labels, min_cluster_size)
    return Partition(labels, fit, fitted.vectorizer.terms, fitted.tree)


def _select_sample(counts: Sparse, rows: Integers, hashes: Integers, cluster_count: int) -> Integers:
    cluster_count = max(cluster_count, DEFAULT_CLUSTER_COUNT)
    max_sample_size = max(40_000, 100 * cluster_count)
    sample = sample_by_hash(hashes, min(cluster_count * _ROWS_PER_CLUSTER, max_sample_size))
    mean_entries = (counts.indptr[rows[sample] + 1] - counts.indptr[rows[sample]]).mean()
    sample_size = min(int(cluster_count * _ENTRIES_PER_CLUSTER / mean_entries), max_sample_size)
    return sample_by_hash(hashes, sample_size) if sample_size > len(sample) else sample


def _find_minor_language_rows(languages: Integers) -> Flags:
    """Return which of `languages`, shape (n_rows,), are rare beside one main language."""
    shares = np.bincount(languages) / len(languages)
    is_minor: Flags = (shares < _MAX_MINOR_LANGUAGE_SHARE) & (shares.max() >= _MIN_MAIN_LANGUAGE_SHARE)
    return is_minor[languages]


def _fit_sample(
    counts: Sparse,
    rows: Integers,
    sample: Integers,
    is_excluded: Flags,
    cluster_count: ClusterCount,
    options: Options,
    min_document_frequency: int,
) -> _FittedSample | None:
    """Return the fitted sample, or None if `min_document_frequency` leaves too few rows or clusters.

    Rows that are `is_excluded` only add their terms to the vocabulary, so that their fit is measured in full.
    """
    vectorizer = TermVectorizer.fit(counts, rows[sample], options, min_document_frequency)
    if options.method == "polished":
        vectorizer = vectorizer.equalize_length_groups(counts, rows[sample])
    vectors = vectorizer.transform(counts, rows[sample])
    nonempty_rows = np.flatnonzero(vectors.get_nonempty_mask() & ~is_excluded)
    if not len(nonempty_rows) or (min_document_frequency > 1 and 2 * len(nonempty_rows) <= len(sample)):
        return None
    if len(nonempty_rows) < len(sample):
        vectors = vectors.take(nonempty_rows)
    run_twice = vectors.stored.nnz <= _MAX_ENTRY_COUNT_TO_RUN_TWICE
    if is_subject_search(cluster_count, options):
        subjects = find_subjects(
            vectors.stored, vectors.stored, TERM_THRESHOLDS, options.cluster_cost, run_twice
        )
        if min_document_frequency > 1 and not subjects.labels.any():
            return None
        kept = np.flatnonzero(subjects.labels >= 0)
        return _FittedSample(
            vectorizer,
            sample[nonempty_rows[kept]],
            vectors.take(kept),
            subjects.labels[kept],
            None,
            subjects.biases,
        )
    resolved_count = resolve_cluster_count(vectors, cluster_count, options)
    labels, tree = (
        (cluster_term_vectors(vectors.stored, resolved_count, run_twice), None)
        if options.method == "polished"
        else apply_method(vectors, resolved_count, options, run_twice)
    )
    min_count = max(resolved_count, 2 if cluster_count == "auto" else 1)
    if min_document_frequency > 1 and labels.max() + 1 < min(min_count, len(sample)):
        return None
    return _FittedSample(vectorizer, sample[nonempty_rows], vectors, labels, tree)


def is_subject_search(cluster_count: ClusterCount, options: Options) -> bool:
    """Return whether `cluster_count` and `options` select `find_subjects`."""
    return cluster_count == "auto" and options.method == "polished" and not options.stopping_test


def resolve_cluster_count(vectors: Vectors, cluster_count: ClusterCount, options: Options) -> int:
    """Return the number of clusters for `vectors`, resolving "auto" and the stopping test in `options`."""
    if options.stopping_test:
        max_count = _MAX_STOPPING_TEST_CLUSTERS if cluster_count == "auto" else cluster_count
        return len(pddp.grow_tree(vectors.to_float64(), max_count, stopping_test=True).get_leaves())
    return (
        select_cluster_count(vectors.stored, options.cluster_cost)
        if cluster_count == "auto"
        else cluster_count
    )


def apply_method(
    vectors: Vectors, cluster_count: int, options: Options, run_twice: bool
) -> tuple[Integers, pddp.Node | None]:
    """Cluster `vectors` with `options.method`. Return labels, shape (n_rows,), and the PDDP tree or None.

    `run_twice` applies to the polished method only.
    """
    match options.method:
        case "pddp":
            tree = pddp.grow_tree(vectors.to_float64(), cluster_count)
            return tree.get_labels(), tree
        case "kmeans":
            return run_spherical_kmeans(vectors, cluster_count, options.outlier_factor), None
        case "agglomerative":
            return run_buckshot(vectors, cluster_count, options.outlier_factor), None
    return run_polished_pddp(vectors.stored, cluster_count, run_twice), None


def propagate_labels_to_copies(hashes: Integers, sample: Integers, sample_labels: Integers) -> Integers:
    """Return the label of the sampled row with the same hash as each row, or -1, shape (n_rows,).

    `sample` holds positions in `hashes`, in hash order, and is aligned with `sample_labels`.
    """
    labels, sample_hashes = np.full(len(hashes), -1), hashes[sample]
    candidates = np.flatnonzero(hashes <= sample_hashes[-1])
    labels[sample] = sample_labels
    candidates = candidates[labels[candidates] < 0]  # Most are the sample itself.
    sample_positions = np.searchsorted(sample_hashes, hashes[candidates])
    labels[candidates] = np.where(
        sample_hashes[sample_positions] == hashes[candidates], sample_labels[sample_positions], -1
    )
    return labels


def _get_initial_labels(fitted: _FittedSample, counts: Sparse, rows: Integers, hashes: Integers) -> Integers:
    """Return labels for sampled rows, their duplicates and rows classified by a PDDP tree; otherwise -1."""
    labels = propagate_labels_to_copies(hashes, fitted.sample, fitted.labels)
    if fitted.tree:
        unlabeled = np.flatnonzero(labels < 0)
        for batch, vectors in iterate_vector_batches(fitted.vectorizer, counts, rows[unlabeled]):
            labels[unlabeled[batch]] = np.where(
                vectors.get_nonempty_mask(), pddp.classify_rows(fitted.tree, vectors), -1
            )
    return labels


def _assign_all_rows(
    fitted: _FittedSample,
    counts: Sparse,
    rows: Integers,
    hashes: Integers,
    labels: Integers,
    min_cluster_size: int,
) -> Floats:
    """Complete `labels` in place and return the fits. Rows of undersized clusters are reassigned."""
    options = fitted.vectorizer.options
    sums = sum_inliers(fitted.vectors, fitted.labels, options.outlier_factor)
    centroids = normalize_rows(sums)
    directions = (
        compute_gradients(sums, fitted.vectors.stored, with_absent_terms=fitted.biases is not None)
        if options.method == "polished"
        else centroids.copy()
    )
    cohesion = np.linalg.norm(sums, axis=1) / np.bincount(fitted.labels)
    while True:
        fit = assign_clusters(fitted.vectorizer, counts, rows, labels, centroids, directions, fitted.biases)
        assign_remaining_rows(counts, rows, hashes, labels, fallback_label=int(cohesion.argmin()))
        if min_cluster_size == 1:
            return fit
        sizes = np.where(np.isfinite(cohesion), np.bincount(labels, minlength=len(sums)), np.inf)
        smallest_cluster = sizes.argmin()
        if sizes[smallest_cluster] >= min(min_cluster_size, len(rows)):
            return fit
        labels[labels == smallest_cluster], directions[smallest_cluster], cohesion[smallest_cluster] = (
            -1,
            0,
            np.inf,
        )
