"""Incremental refinement that moves each row to maximize the sum of the 1.5-norms of the cluster sums.

The 2-norm gives spherical k-means, which a few heavy terms dominate. Exponents near 1 approach the
information bottleneck, which is sensitive to rare terms. The exponent 1.5 outperforms both on most
collections, and its gradient needs only a square root.
"""

from copy import copy
from typing import Self

import numpy as np

from clustering.methods.refinement_kernels import (
    MERGE_EXPONENT,
    compute_powers,
    estimate_all_increases,
    fill_merge_scores,
    merge_sums,
    reassign_rows,
)
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays
from clustering.numerics.simd import allocate_aligned_zeros, round_up_to_lanes
from clustering.vectors.matrix import add_rows_by_label

_CONVERGENCE_FRACTION = 0.003  # Stop after a pass that moves at most this fraction of the rows.


class Refinement:
    """A partition of the rows `members` of a float32 CSR `matrix` into `cluster_count` clusters.

    `labels` has shape (n_members,), with -1 for an unassigned row.
    """

    def __init__(self, matrix: Sparse, members: Integers, labels: Integers, cluster_count: int) -> None:
        self.labels = labels.astype(np.int64)
        self._rows, self._members, self._cluster_count = get_csr_arrays(matrix), members, cluster_count
        width = round_up_to_lanes(cluster_count)
        self._sums = allocate_aligned_zeros(matrix.shape[1], width)
        self._margins = np.zeros(len(members), np.float32)
        self._powers: Floats | None = None
        # A row's weight at the midpoint of a move: the window at `width - label` has -0.5 in lane `label`.
        self._midpoints = np.full(2 * width + 1, 0.5, np.float32)
        self._midpoints[width] = -0.5
        add_rows_by_label(self._rows, members, self.labels, self._sums.ravel(), 1, width)

    def copy(self) -> Self:
        """Return a copy that can be refined or merged independently."""
        copied = copy(self)
        copied.labels, copied._margins, copied._powers = self.labels.copy(), self._margins.copy(), None
        copied._sums = allocate_aligned_zeros(*self._sums.shape)
        copied._sums[:] = self._sums
        return copied

    def refine(self, max_passes: int, noise: float = 0.0) -> None:
        """Reassign rows for up to `max_passes` passes, updating `labels`.

        `noise` randomizes near ties to escape local optima, and decays linearly over the passes.
        """
        self._powers = None
        for pass_index in range(max_passes):
            moved_count = reassign_rows(
                self._rows,
                self._members,
                self.labels,
                self._margins,
                self._cluster_count,
                self._sums,
                self._midpoints,
                noise * (1 - pass_index / max_passes),
                pass_index + 1,
            )
            if moved_count <= _CONVERGENCE_FRACTION * len(self.labels):
                break

    def compute_gains(self) -> Floats:
        """Return each row's gain per cluster, left out of its own, shape (n_members, n_clusters)."""
        gains = np.empty((len(self.labels), self._sums.shape[1]), np.float32)
        estimate_all_increases(self._rows, self._members, self.labels, self._sums, self._midpoints, gains)
        norms = np.cbrt(self._get_powers() + 1e-12)
        return np.asarray(gains[:, : self._cluster_count] / norms.astype(np.float32))

    def get_sums(self) -> Floats:
        """Return the vector sum of each cluster, shape (n_clusters, n_terms)."""
        return self._sums[:, : self._cluster_count].T

    def compute_objective(self) -> float:
        """Return the value of the merge objective. Higher is better."""
        return float((self._get_powers() ** (MERGE_EXPONENT / 1.5)).sum())

    def __len__(self) -> int:
        return self._cluster_count

    def compute_merge_scores(self, cluster: int) -> Floats:
        """Return the objective gain from merging `cluster` with each cluster, shape (n_clusters,)."""
        scores = np.empty(self._cluster_count)
        fill_merge_scores(self._sums, self._get_powers(), cluster, scores)
        return scores

    def merge_pair(self, kept: int, absorbed: int) -> None:
        """Add the sum of cluster `absorbed` to cluster `kept`. `labels` is not updated."""
        powers = self._get_powers()
        powers[kept] = merge_sums(self._sums, kept, absorbed)

    def _get_powers(self) -> Floats:
        """Return Σ abs(sum)^1.5 over the terms, shape (n_clusters,)."""
        if self._powers is None:
            powers = np.empty(self._sums.shape[1], np.float32)
            compute_powers(self._sums, powers, False)
            self._powers = powers[: self._cluster_count].astype(np.float64)
        return self._powers


def compute_gradients(sums: Floats, matrix: Sparse, with_absent_terms: bool = False) -> Floats:
    """Return the objective's gradient at `sums`, shape (n_clusters, n_terms).

    Its product with a new row distributed like those of `matrix` approximates that row's gain per cluster.
    `with_absent_terms` includes the gain from terms that a cluster lacks, as small ones often do.
    """
    totals, entry_counts = _sum_columns(get_csr_arrays(matrix), matrix.shape[1]).T
    column_means = totals / np.maximum(entry_counts, 1)
    roots = np.copysign(np.sqrt(np.abs(sums) + column_means / 2), sums) * (with_absent_terms | (sums != 0))
    scaled: Floats = roots / np.cbrt(np.einsum("ij,ij->i", sums, roots) + 1e-12)[:, None]
    return scaled


@compile_cached
def _sum_columns(rows: CsrArrays, column_count: int) -> Floats:
    """Return the absolute sum and the entry count of each column, shape (column_count, 2)."""
    _, columns, values = rows
    totals = np.zeros((column_count, 2), np.float32)
    for entry, column in enumerate(columns):
        totals[column, 0] += abs(values[entry])
        totals[column, 1] += np.float32(1)
    return totals
