"""Detection of a dominant subject that the refinement objective has divided into several clusters.

The objective rewards equal sizes, and no pairwise similarity separates two parts of one subject from two
related subjects. Whole groups of clusters are therefore scored, by a conditional logit model,
which `benchmarks/dominance_model.py` fits.
"""

from itertools import product

import numpy as np

from clustering.methods.polished import bisect_clusters
from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.vectors.matrix import Vectors, replace_data

# The number of clusters and the maximum number of rows that the model was fitted on.
PART_COUNT, MAX_ROW_COUNT = 8, 3000

_MIN_SHARE = 0.28
_MIN_TERM_SHARE = 0.01  # A rarer term cannot correlate strongly with a large group.
_SIMILARITY_FLOOR = 0.02  # Relative to the mean similarity within clusters.
_MIN_LOG_RATIO = 0.02

COEFFICIENTS = {
    "intercept": 25.40,
    "share": 10.58,
    "contrast": 11.44,
    "rest_cohesion": -17.73,
    "signature": 13.27,
    "rest_signature": 8.81,
    "divisibility": 11.40,
    "rest_divisibility": 3.15,
    "row_count": -2.73,
}


def score_groups(term_vectors: Sparse, labels: Integers) -> tuple[Flags, Floats]:
    """Return candidate groups, shape (n_groups, n_clusters), and the log-odds that each is one subject.

    `term_vectors` has nonnegative unit rows, and `labels` at most `PART_COUNT` values without gaps.
    """
    groups = list_candidate_groups(labels)
    if not len(groups):
        return groups, np.zeros(0)
    features = compute_group_features(term_vectors, labels, groups)
    return groups, np.sum([COEFFICIENTS[name] * values for name, values in features.items()], axis=0)


def list_candidate_groups(labels: Integers) -> Flags:
    """Return every large proper subset of two or more clusters, shape (n_groups, n_clusters)."""
    shares = np.bincount(labels) / len(labels)
    groups = np.array(list(product([False, True], repeat=len(shares))))
    candidates: Flags = groups[
        (groups @ shares > _MIN_SHARE) & (groups.sum(axis=1) > 1) & ~groups.all(axis=1)
    ]
    return candidates


def compute_group_features(term_vectors: Sparse, labels: Integers, groups: Flags) -> dict[str, Floats]:
    """Return the features of `groups` by the names in `COEFFICIENTS`, as logarithms of shape (n_groups,)."""
    shares = np.bincount(labels) / len(labels)
    share = groups @ shares
    inside, outside = groups * shares / share[:, None], ~groups * shares / (1 - share[:, None])

    similarities = compute_mean_similarities(term_vectors, labels)
    floor = _SIMILARITY_FLOOR * similarities.diagonal().mean() + 1e-9
    logs = np.log(similarities + floor)
    cohesion = logs.diagonal()
    within = (inside @ (logs - np.diag(cohesion)) * inside).sum(axis=1) / (1 - (inside**2).sum(axis=1))
    across = (inside @ logs * outside).sum(axis=1)

    correlations = _correlate_terms(
        term_vectors, labels, np.vstack([groups, np.eye(len(shares), dtype=bool)])
    )
    # The 8-norm is determined by the few best terms.
    fourth_powers = np.square(np.square(correlations))
    signatures = np.vecdot(fourth_powers, fourth_powers).astype(np.float64) + 1e-30
    energies = (correlations[len(groups) :] ** 2).sum(axis=1, dtype=np.float64) + 1e-30
    divisibility = _measure_divisibility(term_vectors, labels, float(floor))
    return {
        "intercept": np.ones(len(groups)),
        "share": np.log(share),
        # How much more similar the members are to each other than to the other clusters.
        "contrast": np.log(np.maximum(within - across, _MIN_LOG_RATIO)),
        # Beside a dominant subject, the other clusters pool small subjects and so are loose.
        "rest_cohesion": np.log(np.maximum(outside @ cohesion - across, _MIN_LOG_RATIO)),
        # How much better the best terms of the group identify it than those of its members identify them.
        "signature": np.log(signatures[: len(groups)] / (inside @ signatures[len(groups) :])) / 8,
        # A subject has more terms of its own than a part of one has.
        "rest_signature": np.log((outside @ energies) / (inside @ energies)) / 2,
        # A part of a subject has further parts, and so has a pool of small subjects.
        "divisibility": np.log(inside @ divisibility),
        "rest_divisibility": np.log(np.where(groups, 0, divisibility).max(axis=1)),
        # Fewer rows bias the other estimates.
        "row_count": np.full(len(groups), np.log(len(labels) / MAX_ROW_COUNT)),
    }


def compute_mean_similarities(matrix: Sparse, labels: Integers, min_count: int = 0) -> Floats:
    """Return the mean product of two different rows per pair of clusters, shape (n_clusters, n_clusters)."""
    sizes = np.bincount(labels, minlength=min_count)
    sums = Vectors(matrix).sum_by_label(labels, len(sizes)).astype(np.float64)
    products = sums @ sums.T - np.diag(
        np.bincount(labels, Vectors(matrix).compute_squared_norms(), len(sizes))
    )
    means: Floats = np.maximum(products, 0) / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    return means


def _measure_divisibility(term_vectors: Sparse, labels: Integers, floor: float) -> Floats:
    """Return each cluster's log ratio of the similarity within its two halves to that between them."""
    halves = 2 * labels + bisect_clusters(term_vectors, labels)
    logs = np.log(compute_mean_similarities(term_vectors, halves, 2 * int(labels.max()) + 2) + floor)
    log_ratios: Floats = logs.diagonal().reshape(-1, 2).mean(axis=1) - logs.diagonal(1)[::2]
    return np.maximum(log_ratios, _MIN_LOG_RATIO)


def _correlate_terms(term_vectors: Sparse, labels: Integers, groups: Flags) -> Floats:
    """Return the positive part of the phi coefficient of each group with each frequent term."""
    presence = replace_data(term_vectors, np.ones_like(term_vectors.data))
    joint = Vectors(presence).sum_by_label(labels, groups.shape[1]).astype(np.float64) / len(labels)
    joint = joint[:, joint.sum(axis=0) >= _MIN_TERM_SHARE]
    term_shares, shares = joint.sum(axis=0), np.bincount(labels) / len(labels)
    group_shares = groups @ shares
    # Covariances add over a group's clusters, so the only large product is the last one.
    covariances = (joint - np.outer(shares, term_shares)) / _compute_deviations(term_shares)
    weights = groups / _compute_deviations(group_shares)[:, None]
    correlations: Floats = np.maximum(weights.astype(np.float32) @ covariances.astype(np.float32), 0)
    return correlations


def _compute_deviations(shares: Floats) -> Floats:
    """Return the standard deviation of a binary variable with each of `shares` as its mean."""
    deviations: Floats = np.sqrt(np.maximum(shares * (1 - shares), 1e-12))
    return deviations
