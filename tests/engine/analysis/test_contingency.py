import numpy as np
import pytest
from scipy.stats import chi2_contingency

from clustering.analysis.contingency import compute_means, divide_numbers, find_unusual_cells
from clustering.analysis.significance import compute_deviations


def find_directions(counts):
    return find_unusual_cells(counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())[1]


def test_the_deviation_is_the_signed_root_of_scipys_g_test():
    expected = chi2_contingency([[30, 70], [20, 380]], lambda_="log-likelihood").statistic ** 0.5
    assert compute_deviations([30], [10], 50, 100, 500)[0] == pytest.approx(expected)
    assert compute_deviations([20], [40], 50, 400, 500)[0] == pytest.approx(-expected)


def test_independent_tables_are_seldom_marked_and_a_planted_cell_is():
    rng = np.random.default_rng(0)
    means = np.outer([0.4, 0.3, 0.2, 0.09, 0.01], [500, 300, 100, 10])
    assert sum(find_directions(rng.poisson(means)).any() for _ in range(200)) <= 10
    means[2, 1] *= 2
    assert find_directions(rng.poisson(means))[2, 1] == 1


def test_a_significant_but_tiny_excess_is_not_marked():
    assert not find_directions(np.array([[52_000, 48_000], [48_000, 52_000]])).any()


def test_means_skip_missing_numbers_and_resist_an_outlier():
    numbers = np.array([1, 2] * 20 + [4, 5] * 20 + [np.nan] * 3)
    low, high, missing = compute_means(numbers, np.split(np.arange(83), [40, 80]), np.arange(83))
    assert (low.mean, low.direction, high.mean, high.direction) == (1.5, -1, 4.5, 1)
    assert (missing.mean, missing.size) == (None, 0)
    citations = np.array([5000.0] + [1] * 999)
    assert compute_means(citations, [np.arange(6)], np.arange(1000))[0].direction == 0


def test_many_numbers_are_divided_into_ranges_that_cover_them():
    assert divide_numbers(np.array([2, 1, np.nan, 2]), 11) == [(1, 1), (2, 2)]
    assert divide_numbers(np.array([0] * 60 + [*range(1, 41)], float), 11) == [(0, 0), (1, 20), (21, 40)]
