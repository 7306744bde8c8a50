"""Sampling and ordering by content hash, which makes results independent of row order."""

import numpy as np

from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.jit import compile_cached


def sample_by_hash(hashes: Integers, sample_size: int, distinct: bool = True) -> Integers:
    """Return the positions of the `sample_size` smallest `hashes`, in hash order.

    This is a uniform sample. With `distinct`, equal hashes are sampled once.
    """
    fraction = _estimate_hash_fraction(sample_size, len(hashes))
    while True:
        selected = np.flatnonzero(hashes <= _compute_hash_limit(fraction))
        selected = selected[np.argsort(hashes[selected])]
        if distinct and len(selected):
            ordered = hashes[selected]
            selected = selected[np.append(True, ordered[1:] != ordered[:-1])]
        if fraction >= 1 or len(selected) >= sample_size:
            return selected[:sample_size]
        fraction *= 4


def sample_each_cluster(
    labels: Integers, sizes: Integers, hashes: Integers, sample_size: int
) -> list[Integers]:
    """Return the positions of each cluster's `sample_size` smallest hashes, in hash order.

    `labels` and `hashes` have shape (n_rows,); `sizes` has shape (n_clusters,).
    """
    limits = np.array(
        [
            _compute_hash_limit(_estimate_hash_fraction(sample_size, row_count))
            for row_count in sizes.tolist()
        ],
        np.uint64,
    )
    candidates = _find_below_limits(labels, hashes, limits)
    cluster_samples = []
    for label, group in enumerate(group_indices_by_label(labels[candidates], len(sizes))):
        members = (
            candidates[group]
            if len(group) >= min(sample_size, sizes[label])
            else np.flatnonzero(labels == label)
        )
        cluster_samples.append(members[np.argsort(hashes[members])[:sample_size]])
    return cluster_samples


def find_most_typical(
    labels: Integers, cluster_count: int, fit: Floats, hashes: Integers, max_count: int
) -> list[Integers]:
    """Return the positions of each cluster's `max_count` highest fits with distinct hashes, best first.

    `labels`, `fit` and `hashes` have shape (n_rows,).
    """
    best = np.full((cluster_count, min(max_count, len(labels))), -1)
    _select_best_fits(labels, fit, hashes, best)
    return [positions[positions >= 0] for positions in best]


def group_indices_by_label(labels: Integers, min_label_count: int = 0) -> list[Integers]:
    """Return the positions of each value in `labels`, as a list of at least `min_label_count` arrays."""
    sizes = np.bincount(labels, minlength=min_label_count)
    # NumPy uses radix sort here.
    order = np.argsort(labels.astype(np.min_scalar_type(len(sizes))), kind="stable")
    return [*np.split(order, np.cumsum(sizes))[:-1]]


def _estimate_hash_fraction(sample_size: int, row_count: int) -> float:
    """Return the fraction of the hash range that almost always contains the `sample_size` smallest hashes."""
    return (1.2 * sample_size + 20) / max(row_count, 1)


def _compute_hash_limit(fraction: float) -> np.uint64:
    return np.uint64(min(int(fraction * 2**64), 2**64 - 1))


@compile_cached
def _find_below_limits(labels: Integers, hashes: Integers, limits: Integers) -> Integers:
    positions, found_count = np.empty(len(labels), np.int64), 0
    for position, label in enumerate(labels):
        positions[found_count] = position
        found_count += hashes[position] <= limits[label]
    return positions[:found_count]


@compile_cached
def _select_best_fits(labels: Integers, fit: Floats, hashes: Integers, best: Integers) -> None:
    """Insertion-sort positions into each cluster's row of `best`, initially -1. Hashes break ties."""
    max_count, min_fits = best.shape[1], np.full(len(best), -np.inf)
    for position, label in enumerate(labels):
        if fit[position] < min_fits[label]:
            continue
        rank, is_copy = 0, False
        for selected_position in best[label]:
            if selected_position >= 0:
                is_copy |= hashes[selected_position] == hashes[position]
                rank += (-fit[selected_position], hashes[selected_position]) < (
                    -fit[position],
                    hashes[position],
                )
        if rank < max_count and not is_copy:
            for later_rank in range(max_count - 1, rank, -1):
                best[label, later_rank] = best[label, later_rank - 1]
            best[label, rank] = position
            if best[label, -1] >= 0:
                min_fits[label] = fit[best[label, -1]]
