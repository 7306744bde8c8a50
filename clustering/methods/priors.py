"""Refinement with a prior on cluster size, which keeps small clusters from absorbing parts of a large one."""

import numpy as np

from clustering.methods.merging import compact_labels
from clustering.methods.refinement import Refinement
from clustering.numerics.array_types import Floats, Integers, Sparse

_PRIOR_WEIGHT = 0.45  # In standard deviations of a row's gains, per unit of log size.
_MAX_PASSES = 4


def refine_with_priors(matrix: Sparse, labels: Integers) -> Integers:
    """Return new `labels` without gaps. `matrix` is as for `run_polished_pddp`."""
    labels = compact_labels(labels)
    for _ in range(_MAX_PASSES):
        gains = compute_held_out_gains(matrix, labels)
        best = compact_labels((gains + compute_size_biases(gains, labels)).argmax(axis=1))
        if not best.any() or np.array_equal(best, labels):
            break
        labels = best
    return labels


def compute_size_biases(gains: Floats, labels: Integers) -> Floats:
    """Return the prior to add to each column of `gains`, shape (n_rows, n_clusters)."""
    # Transposed, since NumPy is slow to reduce a short last axis.
    biases: Floats = (
        _PRIOR_WEIGHT * np.ascontiguousarray(gains.T).std(axis=0).mean() * np.log(np.bincount(labels))
    )
    return biases.astype(np.float32)


def compute_held_out_gains(matrix: Sparse, labels: Integers) -> Floats:
    """Return each row's gain per cluster, with the row left out of its own, shape (n_rows, n_clusters)."""
    return Refinement(matrix, np.arange(len(labels)), labels, int(labels.max()) + 1).compute_gains()
