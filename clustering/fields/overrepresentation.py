"""Significance test for field values that are overrepresented in a group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clustering.fields.column import Column, Indices
from clustering.numerics.jit import compile_cached

# Probability that random groups have any significant value in a field.
FAMILY_WISE_ERROR_RATE = 0.01
# Minimum effect size, since a tiny excess is significant in a large group.
MIN_LIFT = 1.25
_MAX_MIN_COUNT = 32


class OverrepresentedValue(NamedTuple):
    """A field value and the number of documents in the group that have it."""

    value: str
    documents: int
    lift: float  # The value's share in the group divided by its share in all groups.


def find_overrepresented_values(
    column: Column, groups: Sequence[ArrayLike], limit: int
) -> list[list[OverrepresentedValue]]:
    """Return up to `limit` overrepresented values of `column` for each group, most significant first.

    `column` must be merged, and `groups` are disjoint arrays of rows. Uses Fisher's one-sided exact test
    with Bonferroni correction. Documents without the field are excluded, so coverage has no effect.
    """
    group_count, totals = len(groups), np.zeros(len(column.values), np.int32)
    sizes, codes_by_group = np.zeros(group_count, np.intp), []
    for index, rows in enumerate(groups):
        sizes[index], codes = _collect_codes(column.offsets, column.codes, np.asarray(rows, np.intp), totals)
        codes_by_group.append(codes)
    population, test_count = int(sizes.sum()), max(int(np.count_nonzero(totals > 1)) * group_count, 1)
    threshold = np.log(test_count / FAMILY_WISE_ERROR_RATE)
    min_counts = _compute_min_counts(sizes, threshold)
    candidates = np.flatnonzero(totals >= min_counts.min(initial=_MAX_MIN_COUNT))
    table_columns = np.full(len(totals), len(candidates), np.uint32)  # The last is for all other values.
    table_columns[candidates] = np.arange(len(candidates))
    table = np.zeros((group_count, len(candidates) + 1), np.int32)
    for codes, table_row in zip(codes_by_group, table, strict=True):
        _count_codes(codes, table_columns, table_row)
    group, candidate = np.nonzero(table[:, :-1] >= min_counts[:, None])
    counts, code = table[group, candidate].astype(np.intp), candidates[candidate]
    total = totals[code].astype(np.intp)
    lift = counts * population / (sizes[group] * total)
    cell = np.flatnonzero(lift >= MIN_LIFT)
    negative_log_p = -_estimate_log_tail(counts[cell], sizes[group[cell]], total[cell], population)
    cell, negative_log_p = cell[negative_log_p > threshold], negative_log_p[negative_log_p > threshold]
    ranked = sorted(
        zip(
            (-negative_log_p).tolist(), column.get_values(code[cell]), group[cell].tolist(), cell, strict=True
        )
    )
    values_by_group: list[list[OverrepresentedValue]] = [[] for _ in range(group_count)]
    for _, value, group_index, position in ranked:
        if len(values := values_by_group[group_index]) < limit:
            values.append(OverrepresentedValue(value, int(counts[position]), float(lift[position])))
    return values_by_group


def _compute_min_counts(sizes: Indices, threshold: float) -> Indices:
    """Return, for each group, a count below which no value's -log p can exceed `threshold`.

    The p-value of a count is at least the probability that so many given documents are all in the group.
    """
    drawn = np.arange(_MAX_MIN_COUNT - 1)[:, None]
    bounds = np.log(np.maximum(sizes.sum() - drawn, 1) / np.maximum(sizes - drawn, 1)).cumsum(axis=0)
    return np.asarray(np.maximum((bounds <= threshold).sum(axis=0) + 1, 2))


@compile_cached
def _collect_codes(
    offsets: Indices, codes: Indices, rows: Indices, totals: NDArray[np.int32]
) -> tuple[int, NDArray[np.uint32]]:
    """Return the number of `rows` that have a value, and all their codes. Add each code to `totals`."""
    document_count = entry_count = 0
    for row in rows:
        if not 0 <= row < len(offsets) - 1:
            raise IndexError("rows must be numbers of documents in the column.")
        document_count += offsets[row + 1] > offsets[row]
        entry_count += offsets[row + 1] - offsets[row]
    selected, position = np.empty(entry_count, np.uint32), 0
    for row in rows:
        for entry in range(offsets[row], offsets[row + 1]):
            selected[position] = codes[entry]
            position += 1
    for code in selected:
        totals[code] += 1
    return document_count, selected


@compile_cached
def _count_codes(codes: NDArray[np.uint32], positions: NDArray[np.uint32], counts: NDArray[np.int32]) -> None:
    for code in codes:
        counts[positions[code]] += 1


def _estimate_log_tail(
    count: Indices, group_size: Indices, total: Indices, population: int
) -> NDArray[np.float64]:
    """Return a tight upper bound on log P(X >= count) for a hypergeometric X with mean below `count`.

    The tail is bounded by the geometric series with the ratio of its first two terms.
    """
    from scipy.special import gammaln

    def compute_log_binomial(n: Indices | int, k: Indices) -> NDArray[np.float64]:
        return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

    remainder = population - total
    log_first_term = (
        compute_log_binomial(total, count)
        + compute_log_binomial(remainder, group_size - count)
        - compute_log_binomial(population, group_size)
    )
    ratio = (total - count) * (group_size - count) / ((count + 1) * (remainder - group_size + count + 1))
    return np.asarray(log_first_term - np.log1p(-ratio))
