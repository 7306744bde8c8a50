"""Selection of the cluster count that maximizes the refinement objective minus a cost per cluster."""

import numpy as np

from clustering.methods.dominance import compute_mean_similarities
from clustering.methods.merging import compact_labels
from clustering.methods.polished import merge_leaves, sample_leaves, weight_rows_by_length
from clustering.methods.refinement import Refinement
from clustering.numerics.array_types import Integers, Sparse
from clustering.vectors.matrix import get_first_rows

MAX_AUTO_CLUSTER_COUNT, LEAF_COUNT = 12, 24

_MAX_MEASURED_COUNT = 14
_MAX_ROW_COUNT, _MIN_ENTRY_COUNT = 2500, 60_000  # The sample is enlarged for short rows.
_FIRST_GAIN_COUNT, _LAST_GAIN_COUNT = 2, 4
_FIRST_GAIN_WEIGHT = 0.3
_MIN_EXTRA_LOG_DROP = 0.2
_MAX_UNRELATED_COSINE = 0.2
_MIN_UNRELATED_ROW_COUNT = 2500  # Among fewer short rows, parts of one subject can also look unrelated.


def select_cluster_count(matrix: Sparse, cost: float = 1.0, leaves: Refinement | None = None) -> int:
    """Return the best cluster count, at most `MAX_AUTO_CLUSTER_COUNT`, for the rows of `matrix`.

    `matrix` and `leaves` are as for `run_polished_pddp`. The first clusters separate subjects and the last
    ones only divide them, so the unit of `cost` is a weighted geometric mean of the objective gains of the
    two kinds.
    """
    row_count = max(_MAX_ROW_COUNT, int(np.searchsorted(matrix.indptr, _MIN_ENTRY_COUNT)))
    matrix = weight_rows_by_length(get_first_rows(matrix, row_count).astype(np.float32, copy=False))
    clusters, objectives = leaves or sample_leaves(matrix, LEAF_COUNT), []
    for count in range(min(len(clusters), _MAX_MEASURED_COUNT), 0, -1):
        clusters = merge_leaves(matrix, clusters, count)
        clusters.refine(2)
        objectives.append(clusters.compute_objective())
        if (
            count == MAX_AUTO_CLUSTER_COUNT
            and cost <= 1
            and matrix.shape[0] >= _MIN_UNRELATED_ROW_COUNT
            and _measure_nearest_cosine(matrix, clusters.labels) < _MAX_UNRELATED_COSINE
        ):
            return count  # There are more subjects than clusters, so the gains show no drop.
    gains = np.diff(objectives[::-1])
    if len(gains) < 3:
        return len(objectives)
    gains = np.maximum(gains, max(gains.max() / 50, 1e-6))  # Dividing a uniform subject can lose.
    first, last = gains[:_FIRST_GAIN_COUNT].mean(), gains[-_LAST_GAIN_COUNT:].mean()
    cluster_cost = cost * first**_FIRST_GAIN_WEIGHT * last ** (1 - _FIRST_GAIN_WEIGHT)
    best = int(np.cumsum(gains - cluster_cost).argmax())  # gains[i] is that of cluster number i + 2.
    if best < len(gains) - 1:  # Prefer an adjacent count after which the gain drops clearly more.
        adjacent = np.arange(max(best - 1, 0), min(best + 2, len(gains) - 1))
        drops = np.log(gains[adjacent] / gains[adjacent + 1]) + _MIN_EXTRA_LOG_DROP * (adjacent == best)
        best = int(adjacent[drops.argmax()])
    return min(best + 2, MAX_AUTO_CLUSTER_COUNT)


def _measure_nearest_cosine(matrix: Sparse, labels: Integers) -> float:
    """Return the median cosine between a cluster and the one most similar to it."""
    similarities = compute_mean_similarities(matrix, compact_labels(labels))
    scales = np.sqrt(similarities.diagonal() + 1e-12)
    cosines = similarities / np.outer(scales, scales)
    np.fill_diagonal(cosines, 0)
    return float(np.median(cosines.max(axis=1)))
