"""Significance tests for many 2 × 2 tables at once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, xlogy

from clustering.numerics.array_types import Flags, Floats

FALSE_DISCOVERY_RATE = 0.05


def compute_deviations(
    observed: ArrayLike, expected: ArrayLike, total: ArrayLike, group_size: ArrayLike, population: ArrayLike
) -> Floats:
    """Return the signed square root of the G statistic, which is about standard normal by chance.

    Of `population` documents, `total` have a property, and `observed` of those are in a group of `group_size`
    where `expected` would be. Unlike chi-squared, G does not overrate rare properties. Arguments broadcast.
    """
    excess = np.subtract(observed, expected, dtype=np.float64)
    corrected = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)  # Yates's continuity correction.
    outside = np.subtract(total, expected)
    cells = (expected, 1), (outside, -1), (np.subtract(group_size, expected), -1)
    statistic = np.zeros(excess.shape)
    for cell_expected, sign in (*cells, (np.subtract(population, group_size) - outside, 1)):
        cell = np.maximum(cell_expected + sign * corrected, 0)
        statistic += 2 * xlogy(cell, cell / np.maximum(cell_expected, 1e-9))
    deviations: Floats = np.sign(excess) * np.sqrt(np.maximum(statistic, 0))
    return deviations


def find_significant(deviations: Floats, test_count: int, variant_count: int = 1) -> Flags:
    """Return which `deviations` pass the Benjamini-Hochberg procedure among `test_count` two-sided tests.

    Tests without an entry count as not significant. Each entry is the largest of `variant_count` variants.
    """
    p_values = 2 * variant_count * ndtr(-np.abs(deviations))
    ordered = np.sort(p_values, axis=None)
    passing = ordered[ordered <= FALSE_DISCOVERY_RATE * np.arange(1, ordered.size + 1) / max(test_count, 1)]
    return np.asarray(p_values <= passing.max(initial=-1))
