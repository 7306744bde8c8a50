"""Statistics of metadata across groups of documents: unusual counts, means and distinguishing values."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clustering.analysis.significance import compute_deviations, find_significant
from clustering.fields import Fields
from clustering.fields.collection import build_row_mask
from clustering.numerics.array_types import Floats, Integers

_MIN_LIFT = 1.2
_MIN_MEAN_SIZE = 5
_MIN_MEAN_EFFECT = 0.2  # In standard deviations.
_CONFIDENCE_FACTOR = 1.96


class GroupMean(NamedTuple):
    """The mean of the `size` numbers of a group, or None if it has none."""

    mean: float | None
    size: int
    margin: float | None  # Half of the 95% confidence interval.
    direction: int = 0  # 1 or -1 if it is significantly above or below the other documents' mean.


class ValueContrast(NamedTuple):
    """A field's value whose share differs between two sets."""

    field: str
    value: str
    deviation: float  # Positive if it is more frequent in the first set.


def find_unusual_cells(
    counts: Integers, row_totals: Integers, column_totals: Integers, population: int
) -> tuple[Floats, Integers]:
    """Return the expected `counts` under independence, and 1 or -1 where a count is far above or below it.

    All have shape (n_rows, n_columns). Rows and columns may overlap, so their totals are given.
    """
    expected = np.outer(row_totals, column_totals) / max(population, 1)
    deviations = compute_deviations(counts, expected, column_totals, row_totals[:, None], population)
    # A tiny excess is significant in a large table. Against the other rows, it must be large too.
    odds = [
        (part + 0.5) / (whole - part + 0.5)
        for part, whole in [
            (counts, row_totals[:, None]),
            (column_totals - counts, population - row_totals[:, None]),
        ]
    ]
    is_large = np.abs(np.log(odds[0] / odds[1])) >= 2 * np.log(_MIN_LIFT)
    return expected, np.sign(deviations).astype(int) * (find_significant(deviations, counts.size) & is_large)


def compute_means(numbers: Floats, groups: Sequence[Integers], rows: Integers) -> list[GroupMean]:
    """Return the mean of `numbers`, shape (n_documents,), in each of `groups`, all subsets of `rows`."""
    population, *samples = (values[~np.isnan(values)] for values in map(numbers.take, [rows, *groups]))
    overall_mean, spread = (population.mean(), population.std()) if len(population) else (0, 0)
    deviations, means = np.zeros(len(groups)), []
    for index, values in enumerate(samples):
        size, other_size = len(values), len(population) - len(values)
        margin = _CONFIDENCE_FACTOR * float(values.std(ddof=1)) / size**0.5 if size > 1 else None
        means.append(GroupMean(float(values.mean()) if size else None, size, margin))
        if min(size, other_size) >= _MIN_MEAN_SIZE and spread:
            effect = (values.mean() - overall_mean) * len(population) / other_size / spread
            # The group's own spread guards against one outlier, as among citation counts.
            error = np.sqrt(max(float(values.var(ddof=1) / spread**2), 1.0) / size + 1 / other_size)
            deviations[index] = effect / error * (abs(effect) >= _MIN_MEAN_EFFECT)
    directions = np.sign(deviations) * find_significant(deviations, len(groups))
    return [mean._replace(direction=int(sign)) for mean, sign in zip(means, directions, strict=True)]


def divide_numbers(numbers: Floats, max_value_count: int, range_count: int = 5) -> list[tuple[float, float]]:
    """Return ascending inclusive ranges that cover `numbers`, ignoring NaN.

    Each distinct number is a range if there are at most `max_value_count`. Otherwise they are quantiles.
    """
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    ends = np.arange(len(values))
    if len(values) > max_value_count:
        ends = np.unique(
            np.searchsorted(np.cumsum(counts), np.linspace(0, counts.sum(), range_count + 1)[1:])
        )
    return [(float(values[previous + 1]), float(values[end])) for previous, end in pairwise([-1, *ends])]


def find_distinguishing_values(
    fields: Fields, name: str, first: Integers, second: Integers, limit: int
) -> list[ValueContrast]:
    """Return up to `limit` values of field `name` whose shares differ most between two disjoint row sets.

    Documents without the field are excluded, so coverage has no effect.
    """
    column = fields.get_column(name).merged
    has_value = build_row_mask(column.rows, fields.size)
    counts = np.array([column.count_codes(build_row_mask(rows, fields.size)) for rows in (first, second)])
    sizes = np.array([np.count_nonzero(has_value[rows]) for rows in (first, second)])
    codes = np.flatnonzero(counts.sum(axis=0) > 2)
    if not sizes.all():
        return []
    counts, totals = counts[:, codes], counts[:, codes].sum(axis=0)
    deviations = compute_deviations(counts[0], totals * sizes[0] / sizes.sum(), totals, sizes[0], sizes.sum())
    shares = (counts + 0.5) / sizes[:, None]
    is_large = shares.max(axis=0) >= _MIN_LIFT * shares.min(axis=0)
    kept = np.flatnonzero(find_significant(deviations, len(codes)) & is_large)
    kept = kept[np.argsort(-np.abs(deviations[kept]), kind="stable")[:limit]]
    return [
        ValueContrast(name, value, float(deviation))
        for value, deviation in zip(column.get_values(codes[kept]), deviations[kept], strict=True)
    ]
