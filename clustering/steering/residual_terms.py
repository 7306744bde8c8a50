"""Term weights for a second partition that is independent of a given one.

Removing the terms that predict a cluster leaves mostly subtopics of single clusters. The terms of a subject
that cuts across the clusters are recognized because they have the same companions in different clusters.
"""

import numpy as np

from clustering.numerics.array_types import Flags, Floats, Sparse
from clustering.vectors.matrix import Vectors, replace_data

_MIN_CERTAINTY, _MIN_Z_SCORE = 0.2, 2.0
_MAX_TERM_COUNT, _MAX_FOLD_COUNT = 1200, 6
_SHORT_LENGTH = 3  # In remaining terms per row. Up to this mean, all of them have full weight.
_COLLOCATION_COUNT = 4  # This many strongest companions of a term count no more than the next.
_ITERATION_COUNT, _VARIANCE_EXPONENT, _FULL_WEIGHT_QUANTILE = 2, 0.75, 0.98


def compute_residual_weights(counts: Sparse, membership: Flags) -> Floats:
    """Return a weight from 0 to 1 for each column of `counts`. `membership` is (n_clusters, n_rows)."""
    occurrences = replace_data(counts, np.ones(counts.nnz, np.float32))
    frequencies = occurrences.sum(axis=0)
    terms = np.flatnonzero(frequencies)
    occurrences = occurrences[:, terms]
    is_residual = ~_find_predictive_terms(occurrences, membership)
    residual = np.flatnonzero(is_residual)
    kept = residual[np.argsort(-frequencies[terms[residual]], kind="stable")[:_MAX_TERM_COUNT]]
    weights = np.zeros(counts.shape[1], np.float32)
    weights[terms[kept]] = _measure_replication(occurrences[:, kept], membership)
    # Short texts have too few pairs of terms for that measure, and no term to spare.
    mean_length = frequencies[terms[residual]].sum() / counts.shape[0]
    weights[terms[residual]] = weights[terms[residual]].clip(_SHORT_LENGTH / max(mean_length, _SHORT_LENGTH))
    return weights


def _find_predictive_terms(occurrences: Sparse, membership: Flags) -> Flags:
    """Return which columns of the binary `occurrences` predict a cluster of `membership`.

    The certainty factor is 0 for a term that is independent of a cluster, and 1 if it occurs nowhere else.
    """
    is_predictive, frequencies = np.zeros(occurrences.shape[1], bool), occurrences.sum(axis=0)
    for is_member in membership:
        prior = is_member.mean()
        excess = Vectors(occurrences).combine_rows(is_member.astype(np.float32)) / frequencies - prior
        certainty, z_scores = excess / (1 - prior), excess * np.sqrt(frequencies / (prior * (1 - prior)))
        is_predictive |= (certainty > 1 - 1e-6) | ((certainty > _MIN_CERTAINTY) & (z_scores > _MIN_Z_SCORE))
    return is_predictive


def _measure_replication(occurrences: Sparse, membership: Flags) -> Floats:
    """Return, from 0 to 1, how well each term's excess co-occurrences agree between the clusters.

    All terms get 1 if there is too little to compare.
    """
    weights: Floats = np.ones(occurrences.shape[1], np.float32)
    if len(weights) <= 10 * _COLLOCATION_COUNT:
        return weights
    lengths = np.diff(occurrences.indptr)
    occurrences.data /= np.sqrt(occurrences.sum(axis=0)[occurrences.indices] * np.repeat(lengths, lengths))
    sums, squares = np.zeros((2, len(weights), len(weights)), np.float32)
    folds = membership.argmax(axis=0) % _MAX_FOLD_COUNT
    for fold in np.unique(folds):
        rows = occurrences[folds == fold]
        excess = (rows.T @ rows).toarray("C")
        np.fill_diagonal(excess, 0)
        totals = excess.sum(axis=0)
        excess -= np.outer(totals, totals / (totals.sum() + 1e-9))
        np.fill_diagonal(excess, 0)
        sums += excess
        squares += excess * excess
    agreement = sums * sums - squares  # The sum of the products between different folds.
    limits = np.partition(agreement, -_COLLOCATION_COUNT - 1, axis=1)[:, -_COLLOCATION_COUNT - 1]
    agreement = np.minimum(agreement, limits[:, None])
    for _ in range(_ITERATION_COUNT):
        scores = agreement @ weights / (squares @ weights + 1e-12) ** _VARIANCE_EXPONENT
        if (full_score := np.quantile(scores, _FULL_WEIGHT_QUANTILE)) > 0:
            weights = (scores / full_score).clip(0, 1).astype(np.float32)
    return weights
