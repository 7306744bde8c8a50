"""Separation of small distinct subjects, which add too little to the objective to get a cluster."""

import numpy as np

from clustering.methods.consensus import compute_held_out_cosines
from clustering.methods.dominance import compute_mean_similarities
from clustering.methods.merging import compact_labels
from clustering.methods.polished import run_polished_pddp
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.vectors.matrix import Vectors

_OUTLIER_SHARE = 0.1
_CANDIDATE_COUNT, _MIN_CANDIDATE_SIZE = 3, 10
_IGNORED_TERM_COUNT = 2  # Rows that share only one or two terms are not a subject.
_MIN_COHESION_RATIO = 1.0


def separate_small_subjects(
    matrix: Sparse, term_vectors: Sparse, labels: Integers, max_count: int
) -> Integers:
    """Return `labels` with a new label, up to `max_count` in all, for each cohesive cluster of outliers.

    `matrix` and `term_vectors` are as for `find_subjects`.
    """
    fit = compute_held_out_cosines(Vectors(matrix), labels).max(axis=1)
    outliers = np.flatnonzero(fit <= np.quantile(fit, _OUTLIER_SHARE))
    candidates = run_polished_pddp(matrix[outliers], _CANDIDATE_COUNT, run_twice=False)
    cohesion = _measure_cohesion(term_vectors[outliers], candidates)
    min_cohesion = _MIN_COHESION_RATIO * np.median(_measure_cohesion(term_vectors, labels))
    is_subject = (cohesion > min_cohesion) & (np.bincount(candidates) >= _MIN_CANDIDATE_SIZE)
    ranked = np.argsort(-cohesion, kind="stable")
    labels, cluster_count = labels.copy(), int(labels.max()) + 1
    for label, candidate in enumerate(ranked[is_subject[ranked]][: max_count - cluster_count], cluster_count):
        labels[outliers[candidates == candidate]] = label
    return compact_labels(labels)


def _measure_cohesion(term_vectors: Sparse, labels: Integers) -> Floats:
    """Return the mean similarity within each cluster without its heaviest terms, shape (n_clusters,)."""
    sizes = np.bincount(labels)
    squares = Vectors(term_vectors).sum_by_label(labels, len(sizes)) ** 2
    ignored = np.sort(squares, axis=1)[:, -_IGNORED_TERM_COUNT:].sum(axis=1) / sizes**2
    cohesion: Floats = np.maximum(compute_mean_similarities(term_vectors, labels).diagonal() - ignored, 0)
    return cohesion
