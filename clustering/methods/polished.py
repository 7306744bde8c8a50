"""The default method: over-split with PDDP, merge down, and refine after each stage."""

import numpy as np

from clustering.methods.merging import compact_labels, merge_clusters
from clustering.methods.refinement import Refinement
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays
from clustering.numerics.sampling import group_indices_by_label
from clustering.vectors.matrix import get_first_rows, replace_data

_EXTRA_LEAF_RATIO, _MAX_EXTRA_LEAVES = 1.5, 64
_PRELIMINARY_PASSES = 3
_LENGTH_EXPONENT = 0.2
# Leaves are split on a sample of at least this much per leaf, and refined on a multiple of that.
_MIN_ROWS_PER_LEAF, _MIN_ENTRIES_PER_LEAF, _LEAF_REFINEMENT_FACTOR = 70, 5000, 1.5
_MIN_LEAF_TERM_SHARE = 0.0005
_DIRECTION_SAMPLE_SIZE = 500  # Rows used to estimate a principal direction.
_START_VECTOR = np.random.default_rng(0).standard_normal(_DIRECTION_SAMPLE_SIZE, np.float32)
_POWER_STEPS = 5
# The Gram matrix of sparse unit rows is near the identity. Subtracting most of that speeds up convergence.
_EIGENVALUE_SHIFT = 0.9


def run_polished_pddp(
    matrix: Sparse,
    cluster_count: int,
    run_twice: bool = True,
    leaves: Refinement | None = None,
    is_final: bool = True,
) -> Integers:
    """Return labels, shape (n_rows,), for at most `cluster_count` clusters of the rows of `matrix`.

    `matrix` is float32 CSR with unit rows in random order. `run_twice` splits and merges the result again
    with more noise and keeps the better run, which escapes most poor local optima. `leaves` reuses a result
    of `sample_leaves` for the same rows. Unless `is_final`, a single run is left for the caller to finish.
    """
    matrix = weight_rows_by_length(matrix)
    if leaves is None:
        extra_count = min(round(_EXTRA_LEAF_RATIO * cluster_count), _MAX_EXTRA_LEAVES)
        leaves = sample_leaves(matrix, cluster_count + extra_count)
    best = merge_leaves(matrix, leaves, cluster_count)
    if is_final or run_twice:
        best.refine(5, noise=1.0)
        best.refine(2)
    else:
        best.refine(_PRELIMINARY_PASSES, noise=1.0)
    if run_twice:
        clusters = group_indices_by_label(compact_labels(best.labels))
        leaves = _refine_leaves(matrix, _split_largest_leaves(matrix, clusters, 2 * cluster_count))
        second_run = merge_leaves(matrix, leaves, cluster_count)
        second_run.refine(12, noise=3.0)
        second_run.refine(3)
        best = max(best, second_run, key=Refinement.compute_objective)
    return compact_labels(best.labels)


def sample_leaves(matrix: Sparse, leaf_count: int) -> Refinement:
    """Return `split_into_leaves` for the first rows of `matrix`, without the terms that are rare in them."""
    row_count = int(_LEAF_REFINEMENT_FACTOR * _compute_split_sample_size(matrix, leaf_count))
    sample = get_first_rows(matrix, row_count)
    if (min_frequency := int(_MIN_LEAF_TERM_SHARE * sample.shape[0])) > 1:
        sample = sample[:, np.flatnonzero(np.bincount(sample.indices) >= min_frequency)]
    if sample is not matrix and sample.nnz:
        leaves = split_into_leaves(sample, leaf_count)
        if len(leaves) == leaf_count:  # Otherwise the sample has too few distinct rows.
            return leaves
    return split_into_leaves(matrix, leaf_count)


def split_into_leaves(matrix: Sparse, leaf_count: int) -> Refinement:
    """Return a refined partition of the rows of `matrix` into at most `leaf_count` leaves."""
    all_rows = np.arange(matrix.shape[0])
    leaves = _split_largest_leaves(
        matrix, [all_rows[: _compute_split_sample_size(matrix, leaf_count)]], leaf_count
    )
    return _refine_leaves(
        matrix, leaves if len(leaves) == leaf_count else _split_largest_leaves(matrix, [all_rows], leaf_count)
    )


def merge_leaves(matrix: Sparse, leaves: Refinement, cluster_count: int) -> Refinement:
    """Return an unrefined partition of `matrix`, whose first rows have their merged `leaves` as labels."""
    merged = merge_clusters(leaves.copy(), cluster_count)
    labels = np.full(matrix.shape[0], -1)
    labels[: len(leaves.labels)] = merged[leaves.labels[: len(labels)]]
    return Refinement(matrix, np.arange(len(labels)), labels, int(merged.max()) + 1)


def bisect_clusters(matrix: Sparse, labels: Integers) -> Integers:
    """Return the side, 0 or 1, of each row of `matrix` when each cluster in `labels` is bisected."""
    sides = np.zeros(len(labels), np.int64)
    for members in group_indices_by_label(labels):
        sides[members] = _bisect_leaf(matrix, members) > 0
    return sides


def weight_rows_by_length(matrix: Sparse) -> Sparse:
    """Return `matrix` with rows scaled up slightly by their term count, since longer rows are less noisy."""
    lengths = np.diff(matrix.indptr)
    weights = ((lengths / lengths.mean()) ** _LENGTH_EXPONENT).astype(np.float32).repeat(lengths)
    weights *= matrix.data
    return replace_data(matrix, weights)


def _refine_leaves(matrix: Sparse, leaves: list[Integers]) -> Refinement:
    labels = np.full(matrix.shape[0], -1)
    for label, members in enumerate(leaves):
        labels[members] = label
    refinement = Refinement(matrix, np.arange(len(labels)), labels, len(leaves))
    refinement.refine(3)
    return refinement


def _compute_split_sample_size(matrix: Sparse, leaf_count: int) -> int:
    return int(leaf_count * max(_MIN_ROWS_PER_LEAF, _MIN_ENTRIES_PER_LEAF * matrix.shape[0] // matrix.nnz))


def _split_largest_leaves(matrix: Sparse, leaves: list[Integers], cluster_count: int) -> list[Integers]:
    """Bisect the largest leaf until there are `cluster_count` leaves or none can be split."""
    leaves, unsplittable = list(leaves), list[Integers]()
    while leaves and len(leaves) + len(unsplittable) < cluster_count:
        leaves.sort(key=len)
        members = leaves.pop()
        is_right = _bisect_leaf(matrix, members) > 0
        if 0 < np.count_nonzero(is_right) < len(members):
            leaves += [members.compress(~is_right), members.compress(is_right)]
        else:
            unsplittable.append(members)
    return leaves + unsplittable


def _bisect_leaf(matrix: Sparse, members: Integers) -> Integers:
    sides = np.full(len(members), -1)
    for sample in (members[:_DIRECTION_SAMPLE_SIZE], members):  # The first rows may all be identical.
        projections = _START_VECTOR.take(np.arange(len(sample)), mode="wrap")
        _project_on_principal_direction(get_csr_arrays(matrix), matrix.shape[1], sample, projections)
        if 0 < np.count_nonzero(is_right := projections > 0) < len(sample):
            sides[: len(sample)] = is_right
            refinement = Refinement(matrix, members, sides, 2)
            refinement.refine(2)
            return refinement.labels
    return sides


@compile_cached
def _project_on_principal_direction(
    rows: CsrArrays, column_count: int, members: Integers, projections: Floats
) -> None:
    """Turn the random `projections` of the rows `members` into centered ones, by power iteration."""
    offsets, columns, values = rows
    direction = np.empty(column_count, np.float32)
    for step in range(_POWER_STEPS + 1):
        mean, scale = 0.0, 1e-30
        for projection in projections:
            mean, scale = mean + projection, max(scale, abs(projection))
        for member in range(len(members)):
            projections[member] = (projections[member] - mean / len(members)) / scale
        if step == _POWER_STEPS:
            break
        for column in range(column_count):
            direction[column] = 0
        for member, row in enumerate(members):
            weight = projections[member]
            for entry in range(offsets[row], offsets[row + 1]):
                direction[columns[entry]] += weight * values[entry]
        shift = _EIGENVALUE_SHIFT * (step < _POWER_STEPS - 1)  # The last step must not separate equal rows.
        for member, row in enumerate(members):
            product = np.float32(0)
            for entry in range(offsets[row], offsets[row + 1]):
                product += direction[columns[entry]] * values[entry]
            projections[member] = product - shift * projections[member]
