"""Terms whose frequency differs between two sets of documents, or changes over a series of periods.

Both compare documents of similar length only, because a longer document is likelier to contain any term.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clustering.analysis.significance import compute_deviations, find_significant
from clustering.analysis.term_sample import TermSample
from clustering.analysis.term_selection import TermSelector
from clustering.corpus import Corpus
from clustering.numerics.array_types import Flags, Floats, Integers

_MIN_RATIO = 1.3
_MIN_EMERGING_RATIO, _MAX_VANISHING_RATIO = 4, 0.125
_RECENT_FRACTION = 1 / 3  # The share of the sample that counts as recent.
_MIN_EXCESS_DEVIATION = 1.5  # Terms below it at every split cannot be significant, and are not tested.


class TermChange(NamedTuple):
    """A term whose frequency changes most between the groups before index `split` and the others."""

    text: str
    split: int
    ratio: float  # The frequency from `split` on, divided by the frequency before, at equal document length.
    score: float  # The absolute deviation from chance, in standard errors.


class TermTrends(NamedTuple):
    """Significant changes, strongest first. `emerging` and `vanishing` may repeat the other two."""

    rising: list[TermChange]
    falling: list[TermChange]
    emerging: list[TermChange]  # Rare until a recent period.
    vanishing: list[TermChange]  # Rare since some period.


class GroupChanges(NamedTuple):
    """The best split of each series of counts. Arrays have shape (n_series,)."""

    splits: Integers
    deviations: Floats  # Positive for a rise.
    ratios: Floats
    is_significant: Flags


def find_changes(observed: Integers, expected: Floats, sizes: Integers) -> GroupChanges:
    """Return the split between consecutive groups of `sizes` at which each series changes most.

    `observed` and `expected` have shape (n_series, n_groups), with at least two groups. A series that rose
    and then fell gets the direction of its recent groups. The direction must also hold for plain shares.
    """
    totals, population = observed.sum(axis=1, keepdims=True), sizes.sum()
    later, later_expected, later_sizes = (
        np.cumsum(values[..., :0:-1], axis=-1)[..., ::-1] for values in (observed, expected, sizes)
    )
    excess, recent_split = later - later_expected, _find_recent_split(sizes)
    directions = np.sign(excess[:, [recent_split - 1]])
    is_consistent = (np.sign(excess) == directions) & (
        np.sign(later - totals * later_sizes / max(population, 1)) == directions
    )
    variances = later_expected * (totals - later_expected) / np.maximum(totals, 1) * (1 - totals / population)
    series, splits = np.nonzero(is_consistent & (excess**2 > _MIN_EXCESS_DEVIATION**2 * variances))
    all_deviations = np.zeros(excess.shape)
    all_deviations[series, splits] = compute_deviations(
        later[series, splits],
        later_expected[series, splits],
        totals[series, 0],
        later_sizes[splits],
        population,
    )
    best_splits = np.where(
        all_deviations.any(axis=1), np.abs(all_deviations).argmax(axis=1), recent_split - 1
    )
    best = np.arange(len(observed)), best_splits
    later_rates = (later[best] + 0.5) / (later_expected[best] + 0.5)
    ratios = later_rates * (totals[:, 0] - later_expected[best] + 0.5) / (totals[:, 0] - later[best] + 0.5)
    is_significant = find_significant(all_deviations[best], len(observed), len(sizes) - 1)
    is_large = np.abs(np.log(ratios)) >= np.log(_MIN_RATIO)
    return GroupChanges(best[1] + 1, all_deviations[best], ratios, is_significant & is_large)


def find_term_trends(corpus: Corpus, periods: Sequence[Integers], limit: int = 20) -> TermTrends:
    """Return up to `limit` terms of each kind. `periods` holds disjoint rows of `corpus`, earliest first."""
    if sum(len(rows) > 0 for rows in periods) < 2:
        return TermTrends([], [], [], [])
    sample = TermSample(corpus, periods)
    changes, selector = find_changes(sample.observed, sample.expected, sample.sizes), TermSelector(sample)
    is_recent = changes.splits >= _find_recent_split(sample.sizes)
    masks = (
        changes.deviations > 0,
        changes.deviations < 0,
        (changes.ratios >= _MIN_EMERGING_RATIO) & is_recent,
        changes.ratios <= _MAX_VANISHING_RATIO,
    )
    return TermTrends(*(_select_changes(selector, changes, mask, limit) for mask in masks))


def find_distinguishing_terms(
    corpus: Corpus, first: Integers, second: Integers, limit: int = 10
) -> tuple[list[TermChange], list[TermChange]]:
    """Return up to `limit` terms that are more frequent in the rows `first`, and as many for `second`.

    The sets must be disjoint. Each `ratio` is the frequency in `second` divided by that in `first`.
    """
    if not (len(first) and len(second)):
        return [], []
    sample = TermSample(corpus, [first, second])
    changes, selector = find_changes(sample.observed, sample.expected, sample.sizes), TermSelector(sample)
    return (
        _select_changes(selector, changes, changes.deviations < 0, limit),
        _select_changes(selector, changes, changes.deviations > 0, limit),
    )


def _find_recent_split(sizes: Integers) -> int:
    """Return the last split with _RECENT_FRACTION of the documents after it, or else the first."""
    later_sizes = np.cumsum(sizes[::-1])[::-1]
    first_split = min(int(np.argmax(sizes > 0)) + 1, len(sizes) - 1)
    return max(int(np.flatnonzero(later_sizes >= _RECENT_FRACTION * later_sizes[0])[-1]), first_split)


def _select_changes(
    selector: TermSelector, changes: GroupChanges, mask: Flags, limit: int
) -> list[TermChange]:
    terms = np.flatnonzero(mask & changes.is_significant)
    splits, deviations, ratios = changes.splits[terms], changes.deviations[terms], changes.ratios[terms]
    return [
        TermChange(text, int(splits[index]), float(ratios[index]), abs(float(deviations[index])))
        for index, text in selector.select_terms(terms, deviations, ratios, limit).items()
    ]
