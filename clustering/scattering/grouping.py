"""Size-constrained grouping of many fine clusters into a few coarse groups."""

import numpy as np

from clustering.methods.merging import compact_labels
from clustering.numerics.array_types import Floats, Integers
from clustering.vectors.matrix import normalize_rows

_DAMPING_EXPONENT = 0.75  # Reduces the dominance of each cluster's few heaviest terms.
_RESTART_COUNT = 12
_MIN_GAIN = 1e-7
_MAX_NATURAL_GROUP_COUNT, _MAX_NATURAL_GROUP_SIZE, _MIN_MEAN_GROUP_SIZE = 14, 16, 4


def compute_fragmentation(coarse_labels: Integers, fine_labels: Integers) -> float:
    """Return the fraction of rows whose coarse label is not the majority one for their fine label.

    `coarse_labels` and `fine_labels` have shape (n_rows,).
    """
    contingency = np.zeros((fine_labels.max() + 1, coarse_labels.max() + 1), np.int64)
    np.add.at(contingency, (fine_labels, coarse_labels), 1)
    return float(1 - contingency.max(axis=1).sum() / len(fine_labels))


def group_clusters(sums: Floats, group_count: int, max_group_size: int) -> Integers:
    """Return a group label for each row of `sums`, shape (n_clusters, n_terms).

    There are `group_count` groups of at most `max_group_size` clusters. Sums are normalized and centered;
    otherwise common terms would dominate and one group would absorb most clusters.
    """
    return _find_best_groups(_compute_profile_cosines(sums), group_count, max_group_size)


def find_natural_groups(sums: Floats) -> Integers:
    """Return group labels as `group_clusters` does, for the group count with the best mean silhouette."""
    if len(sums) < 2 * _MIN_MEAN_GROUP_SIZE:
        return np.arange(len(sums))
    cosines = _compute_profile_cosines(sums)
    min_count = max(2, -(-len(sums) // _MAX_NATURAL_GROUP_SIZE))
    max_count = max(min_count, min(len(sums) // _MIN_MEAN_GROUP_SIZE, _MAX_NATURAL_GROUP_COUNT))
    candidates = (
        _find_best_groups(cosines, group_count, _MAX_NATURAL_GROUP_SIZE)
        for group_count in range(min_count, max_count + 1)
    )
    return max(candidates, key=lambda labels: _compute_silhouette(cosines, labels))


def _compute_silhouette(cosines: Floats, labels: Integers) -> float:
    """Return the mean silhouette of `labels` under the distance 1 - `cosines`. A singleton scores 0."""
    membership = np.eye(labels.max() + 1, dtype=bool)[labels]
    sizes, distance_sums = membership.sum(axis=0), (1 - cosines) @ membership
    own = distance_sums[membership] / np.maximum(sizes[labels] - 1, 1)
    nearest = np.where(membership, 2, distance_sums / sizes).min(axis=1)
    return float(((sizes[labels] > 1) * (nearest - own) / np.maximum(nearest, own).clip(_MIN_GAIN)).mean())


def _compute_profile_cosines(sums: Floats) -> Floats:
    profiles = normalize_rows(np.maximum(sums, 0) ** _DAMPING_EXPONENT)
    profiles = normalize_rows(profiles - profiles.mean(axis=0))
    cosines: Floats = (profiles @ profiles.T).astype(np.float64)
    return cosines


def _find_best_groups(products: Floats, group_count: int, max_group_size: int) -> Integers:
    rng = np.random.default_rng(0)
    restarts = (
        _optimize_groups(products, rng.permutation(len(products)) % group_count, group_count, max_group_size)
        for _ in range(_RESTART_COUNT)
    )
    return compact_labels(max(restarts, key=lambda result: result[0])[1])


def _optimize_groups(
    products: Floats, labels: Integers, group_count: int, max_group_size: int
) -> tuple[float, Integers]:
    """Apply the best move or swap until the sum of the group norms converges. Return it and the labels."""
    clusters, self_products = np.arange(len(labels)), products.diagonal()
    while True:
        membership = np.eye(group_count)[labels]
        group_products = products @ membership
        squares = (membership * group_products).sum(axis=0)
        norms = _compute_clipped_sqrt(squares)
        squares_after_removal = (squares[labels] - 2 * group_products[clusters, labels] + self_products)[
            :, None
        ]
        current_norms = norms[labels, None]

        move_gains = (
            _compute_clipped_sqrt(squares + 2 * group_products + self_products[:, None])
            - norms
            + _compute_clipped_sqrt(squares_after_removal)
            - current_norms
        )
        move_gains[:, membership.sum(axis=0) >= max_group_size] = move_gains[clusters, labels] = 0
        replacement_gains = (
            _compute_clipped_sqrt(
                squares_after_removal + 2 * (group_products[:, labels].T - products) + self_products
            )
            - current_norms
        )
        swap_gains = (replacement_gains + replacement_gains.T) * (labels[:, None] != labels)

        if max(move_gains.max(), swap_gains.max()) < _MIN_GAIN:
            return float(norms.sum()), labels
        if move_gains.max() >= swap_gains.max():
            cluster, group = np.unravel_index(move_gains.argmax(), move_gains.shape)
            labels[cluster] = group
        else:
            pair = list(np.unravel_index(swap_gains.argmax(), swap_gains.shape))
            labels[pair] = labels[pair[::-1]]


def _compute_clipped_sqrt(squares: Floats) -> Floats:
    roots: Floats = np.sqrt(np.maximum(squares, 0))
    return roots
