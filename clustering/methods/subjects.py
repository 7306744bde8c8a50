"""The default method without a cluster count: one cluster per subject, whatever the subjects' sizes."""

import math
from dataclasses import dataclass

import numpy as np

from clustering.methods.cluster_count import LEAF_COUNT, MAX_AUTO_CLUSTER_COUNT, select_cluster_count
from clustering.methods.consensus import cluster_by_consensus
from clustering.methods.dominance import MAX_ROW_COUNT, PART_COUNT, compute_mean_similarities, score_groups
from clustering.methods.merging import compact_labels
from clustering.methods.polished import run_polished_pddp, sample_leaves, weight_rows_by_length
from clustering.methods.priors import compute_held_out_gains, compute_size_biases, refine_with_priors
from clustering.methods.refinement import Refinement
from clustering.methods.small_subjects import separate_small_subjects
from clustering.methods.specificity import cluster_term_vectors, weight_by_specificity
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.vectors.matrix import get_first_rows, take_rows

_MAX_CONSENSUS_ROW_COUNT = 250
_MAX_DOMINANT_COUNT = 3
_MIN_MEAN_REST_SHARE = 0.04  # Limits the number of clusters beside the dominant subjects.
_LOG_ODDS_PER_LOG_COST = 3.0
_MIN_MEMBER_SIMILARITY_RATIO = 0.6
# The rest beside a dominant subject pools unrelated rows, which makes a group in it look more distinct.
_FURTHER_SUBJECT_LOG_ODDS = 1.5
_COMPLEMENT_LOG_ODDS = 3.0  # The evidence that a dominant subject gives for its complement.


@dataclass(frozen=True)
class Subjects:
    """`labels`, shape (n_rows,), with -1 for a row in no cluster, and the clusters' size `biases`."""

    labels: Integers
    biases: Floats | None = None  # Shape (n_clusters,), added to the gains when new rows are assigned.


@dataclass(frozen=True)
class Thresholds:
    """The decision thresholds for one kind of vectors. Embeddings correlate more than terms do."""

    min_log_odds: float  # Of a dominant subject.
    min_correlation: float  # Of the rows of one cluster in a small set.

    def apply_cost(self, cost: float) -> Thresholds:
        """Return thresholds that give fewer clusters if `cost` is above 1, and more if it is below."""
        cost = max(cost, 1e-9)
        return Thresholds(
            self.min_log_odds - _LOG_ODDS_PER_LOG_COST * np.log(cost), min(self.min_correlation**cost, 0.99)
        )


# Above 0, because a false dominant subject hides several true ones.
TERM_THRESHOLDS = Thresholds(1.0, 0.2)
COMBINED_THRESHOLDS = Thresholds(1.0, 0.3)
EMBEDDING_THRESHOLDS = Thresholds(-4.0, 0.6)


def find_subjects(
    matrix: Sparse, term_vectors: Sparse, thresholds: Thresholds, cost: float, run_twice: bool
) -> Subjects:
    """Return 2 to `MAX_AUTO_CLUSTER_COUNT` clusters of the rows of `matrix`, or one if they are identical.

    `matrix` and `run_twice` are as for `run_polished_pddp`. `term_vectors` has the same rows, nonnegative,
    and supplies the evidence for dominant and small subjects; it is `matrix` itself without embeddings.
    A higher `cost` gives fewer clusters.
    """
    thresholds, has_only_terms = thresholds.apply_cost(cost), matrix is term_vectors

    def cluster_rows(rows: Sparse, max_count: int, leaves: Refinement | None = None) -> Integers:
        if rows.shape[0] > _MAX_CONSENSUS_ROW_COUNT:
            leaves = leaves or _sample_shared_leaves(rows)
            count = min(select_cluster_count(rows, cost, leaves), max_count)
            run_method = cluster_term_vectors if has_only_terms else run_polished_pddp
            return run_method(rows, count, run_twice, leaves)
        labels = cluster_by_consensus(rows, max_count, thresholds.min_correlation)
        return labels if labels.max() > 0 else run_polished_pddp(rows, 2)

    if matrix.shape[0] <= _MAX_CONSENSUS_ROW_COUNT:
        return Subjects(cluster_rows(matrix, MAX_AUTO_CLUSTER_COUNT))
    labels, rest_leaves = _label_dominant_subjects(matrix, term_vectors, thresholds.min_log_odds)
    dominant_count, rest = int(labels.max()) + 1, np.flatnonzero(labels < 0)
    if len(rest):
        max_count = min(
            MAX_AUTO_CLUSTER_COUNT - dominant_count, math.ceil(len(rest) / len(labels) / _MIN_MEAN_REST_SHARE)
        )
        rest_labels = (
            cluster_rows(take_rows(matrix, rest), max_count, rest_leaves)
            if max_count > 1
            else np.zeros_like(rest)
        )
        labels[rest] = np.where(rest_labels < 0, -1, rest_labels + dominant_count)
    kept = np.flatnonzero(labels >= 0)
    matrix, term_vectors, equalized = take_rows(matrix, kept), take_rows(term_vectors, kept), labels[kept]
    merged = _merge_similar_clusters(term_vectors, equalized) if dominant_count else equalized
    separated = separate_small_subjects(matrix, term_vectors, merged, MAX_AUTO_CLUSTER_COUNT)
    if not separated.any():
        return Subjects(labels)
    refined = refine_with_priors(
        weight_by_specificity(matrix, separated) if has_only_terms else matrix, separated
    )
    if cost < 1 and refined.max() < separated.max():  # The priors would undo the finer division.
        return Subjects(labels)
    labels[kept] = refined
    return Subjects(labels, compute_size_biases(compute_held_out_gains(matrix, refined), refined))


def _sample_shared_leaves(matrix: Sparse) -> Refinement:
    """Return the leaves that the dominance test, the count selection and the final run all merge."""
    return sample_leaves(weight_rows_by_length(matrix), LEAF_COUNT)


def _label_dominant_subjects(
    matrix: Sparse, term_vectors: Sparse, min_log_odds: float
) -> tuple[Integers, Refinement | None]:
    """Return a label for each row of a dominant subject, or of one that dominates the rest; otherwise -1.

    The second value is the leaves of the unlabeled rows, if they have been computed.
    """
    labels, rest = np.full(matrix.shape[0], -1), np.arange(matrix.shape[0])
    for label in range(_MAX_DOMINANT_COUNT):
        rest_matrix = take_rows(matrix, rest)
        leaves = _sample_shared_leaves(rest_matrix)
        parts = run_polished_pddp(
            get_first_rows(rest_matrix, MAX_ROW_COUNT), PART_COUNT, run_twice=False, leaves=leaves
        )
        groups, log_odds = score_groups(take_rows(term_vectors, rest[:MAX_ROW_COUNT]), parts)
        if not (log_odds > min_log_odds + _FURTHER_SUBJECT_LOG_ODDS * (label > 0)).any():
            return labels, leaves
        group, parts = groups[log_odds.argmax()], _extend_labels(rest_matrix, parts)
        refined = refine_with_priors(rest_matrix, np.where(group[parts], 0, parts + 1))
        labels[rest[refined == 0]], rest = label, rest[refined > 0]
        if (log_odds[(groups != group).all(axis=1)] + _COMPLEMENT_LOG_ODDS > min_log_odds).any():
            labels[rest] = label + 1
            break
        if len(rest) <= _MAX_CONSENSUS_ROW_COUNT:
            break
    return labels, None


def _extend_labels(matrix: Sparse, first_labels: Integers) -> Integers:
    """Return labels for all rows of `matrix`, given those of its first rows."""
    if not (missing_count := matrix.shape[0] - len(first_labels)):
        return first_labels
    labels = np.append(first_labels, np.full(missing_count, -1))
    refinement = Refinement(matrix, np.arange(len(labels)), labels, int(labels.max()) + 1)
    refinement.refine(2)
    return refinement.labels


def _merge_similar_clusters(term_vectors: Sparse, labels: Integers) -> Integers:
    """Return `labels` with a cluster merged into a larger one that it resembles almost as a member does.

    The rows outside the dominant subject are always divided, even if they are one subject.
    """
    if labels.max() < 2:
        return labels
    pairs = np.triu_indices(labels.max() + 1, 1)
    background = np.quantile(compute_mean_similarities(term_vectors, labels)[pairs], 0.25)
    while labels.max() > 1:
        similarities = compute_mean_similarities(term_vectors, labels) - background
        ratios = similarities / np.maximum(similarities.diagonal(), background / 2 + 1e-9)[:, None]
        sizes = np.bincount(labels)
        ratios[sizes[:, None] < sizes] = 0
        np.fill_diagonal(ratios, 0)
        if ratios.max() < _MIN_MEMBER_SIMILARITY_RATIO:
            break
        kept, absorbed = np.unravel_index(ratios.argmax(), ratios.shape)
        labels = compact_labels(np.where(labels == absorbed, kept, labels))
    return labels
