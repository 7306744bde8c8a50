"""Terms and clusters as shares of each period."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scattergather.core.text import format_name_list
from scattergather.core.web.template_filters import format_percent
from scattergather.exploration.analyses.blocks import Block
from scattergather.exploration.analyses.divisions import Timeline
from scattergather.exploration.analyses.sources import AnalysisSource, Count, DocumentSet, expand_subgroups

if TYPE_CHECKING:
    from clustering.analysis.term_changes import TermChange, TermTrends

DISPLAYED_TERM_COUNT = 8
MAX_TERM_COUNT = 30
KEY_TERM_COUNT = 3
MIN_SHARE_RATIO = 1.2
MIN_REPORTED_LENGTH_RATIO = 1.5


@dataclass(frozen=True)
class Series:
    """The share of each period that `subject` has, and the two spans between which it changes most."""

    subject: DocumentSet
    counts: list[Count]
    before: Count
    after: Count
    before_label: str
    after_label: str
    direction: int  # 1 for a significant rise, -1 for a fall, otherwise 0.

    @property
    def document_counts(self) -> list[int]:
        return [count.documents for count in self.counts]

    @property
    def shares(self) -> list[float]:
        return [round(count.share, 6) for count in self.counts]

    @property
    def has_changed(self) -> bool:
        """Whether the exact shares confirm `direction`, which may have been found in a sample."""
        low, high = (self.before.share, self.after.share)[:: self.direction or 1]
        return bool(self.direction) and high > MIN_SHARE_RATIO * low

    def describe_change(self) -> str:
        return (
            f"from {format_percent(self.before.share)} of the documents ({self.before_label}) "
            f"to {format_percent(self.after.share)} ({self.after_label})"
        )


@dataclass(frozen=True)
class TimeBlock(Block):
    timeline: Timeline

    @property
    def periods(self) -> list[tuple[str, Count]]:
        return [(period.name, period.count_within(self.documents)) for period in self.timeline.sets]

    @property
    def is_comparable(self) -> bool:
        return _is_comparable(self.timeline)


@dataclass(frozen=True)
class TrendsBlock(TimeBlock):
    kind = "trends"
    rising: list[Series]
    falling: list[Series]
    emerging: list[Series]
    vanishing: list[Series]
    chosen: list[Series]
    length_ratio: float | None  # The last period's mean length over the first's, if they differ much.

    @property
    def title(self) -> str:
        return "Chosen words over time" if self.chosen else "What is changing"

    @property
    def lists(self) -> list[tuple[str, list[Series]]]:
        """The nonempty lists to display, with their headings."""
        lists = {
            "": self.chosen,
            "Rising": self.rising,
            "Falling": self.falling,
            "New lately": self.emerging,
            "Gone, or nearly": self.vanishing,
        }
        return [(heading, series) for heading, series in lists.items() if series]

    @property
    def key_points(self) -> list[str]:
        points = []
        for verb, series_list in ("rose", self.rising), ("fell", self.falling):
            if series_list:
                first, others = series_list[0], _quote_terms(series_list[1 : KEY_TERM_COUNT + 1])
                points.append(
                    f"“{first.subject.name}” {verb} {first.describe_change()}."
                    + (f" {others} also {verb}." if others else "")
                )
        return points + ([f"New lately: {_quote_terms(self.emerging)}."] if self.emerging else [])


@dataclass(frozen=True)
class TimelineBlock(TimeBlock):
    kind = "timeline"
    groups: list[Series]

    @property
    def title(self) -> str:
        return "The groups over time"

    @property
    def key_points(self) -> list[str]:
        changed = sorted(
            (
                series
                for series in self.groups
                if series.direction and not (series.subject.is_residual or series.subject.subgroups)
            ),
            key=lambda series: series.after.share - series.before.share,
        )
        extremes = [("grew", 1, changed[-1]), ("shrank", -1, changed[0])] if changed else []
        return [
            f"The group “{series.subject.name}” {verb} {series.describe_change()}."
            for verb, direction, series in extremes
            if series.direction == direction
        ]


def build_trends(source: AnalysisSource, timeline: Timeline, limit: int | None = None) -> TrendsBlock:
    """Return `limit` terms in each list or, for None, a page's worth in which no term is repeated."""
    lists: list[list[Series]] = []
    for changes in _rank_terms(source, timeline):
        used_terms = {series.subject.name for earlier in lists for series in earlier if limit is None}
        unused_changes = [change for change in changes if change.text not in used_terms]
        lists.append(_build_term_series(source, timeline, unused_changes, limit or DISPLAYED_TERM_COUNT))
    rising, falling, emerging, vanishing = lists
    length_ratio = _compute_length_ratio(source, timeline)
    return TrendsBlock(timeline.documents, timeline, rising, falling, emerging, vanishing, [], length_ratio)


def build_chosen_trends(source: AnalysisSource, timeline: Timeline, terms: Sequence[str]) -> TrendsBlock:
    """Return the series of those `terms` that occur. Only the ranked ones have a direction."""
    subjects = [subject for subject in source.find_terms(terms, timeline.documents) if subject.members]
    ranked = {change.text: change for changes in _rank_terms(source, timeline) for change in changes}
    chosen = [
        _build_ranked_series(timeline, subject, ranked[subject.name])
        if subject.name in ranked
        else _build_series(timeline, subject, split, 0)
        for subject, split in zip(subjects, _find_splits(timeline, subjects)[0], strict=False)
    ]
    length_ratio = _compute_length_ratio(source, timeline)
    return TrendsBlock(timeline.documents, timeline, [], [], [], [], chosen, length_ratio)


def build_timeline(timeline: Timeline, groups: Sequence[DocumentSet]) -> TimelineBlock:
    groups = expand_subgroups(groups)
    changes = zip(groups, *_find_splits(timeline, groups), strict=False)
    return TimelineBlock(
        timeline.documents, timeline, [_build_series(timeline, *change) for change in changes]
    )


def _is_comparable(timeline: Timeline) -> bool:
    return sum(period.size > 0 for period in timeline.sets) > 1


def _find_splits(timeline: Timeline, subjects: Sequence[DocumentSet]) -> tuple[list[int], list[int]]:
    """Return the split and the direction of each of `subjects`, or nothing if there is only one period."""
    import numpy as np

    from clustering.analysis.term_changes import find_changes

    if not (subjects and _is_comparable(timeline)):
        return [], []
    sizes = np.array([period.size for period in timeline.sets])
    counts = np.array(
        [
            [subject.members.intersection_cardinality(part.members) for part in timeline.sets]
            for subject in subjects
        ]
    )
    changes = find_changes(counts, np.outer(counts.sum(axis=1), sizes / sizes.sum()), sizes)
    return changes.splits.tolist(), (
        np.sign(changes.deviations).astype(int) * changes.is_significant
    ).tolist()


def _build_term_series(
    source: AnalysisSource, timeline: Timeline, changes: list[TermChange], limit: int
) -> list[Series]:
    confirmed: list[Series] = []
    while changes and (missing_count := limit - len(confirmed)):
        batch, changes = changes[:missing_count], changes[missing_count:]
        subjects = source.find_terms([change.text for change in batch], timeline.documents)
        candidates = (
            _build_ranked_series(timeline, subject, change)
            for subject, change in zip(subjects, batch, strict=True)
        )
        confirmed += [series for series in candidates if series.has_changed]
    return confirmed


def _rank_terms(source: AnalysisSource, timeline: Timeline) -> TermTrends:
    from clustering.analysis.term_changes import find_term_trends

    def find_trends() -> TermTrends:
        return find_term_trends(
            source.index.corpus, [period.rows for period in timeline.sets], MAX_TERM_COUNT
        )

    return source.get_or_compute(find_trends, timeline.documents, timeline.periods)


def _build_ranked_series(timeline: Timeline, subject: DocumentSet, change: TermChange) -> Series:
    return _build_series(timeline, subject, change.split, 1 if change.ratio > 1 else -1)


def _build_series(timeline: Timeline, subject: DocumentSet, split: int, direction: int) -> Series:
    before, after = timeline.join_periods(0, split), timeline.join_periods(split, len(timeline.sets))
    counts = [subject.count_within(period) for period in timeline.sets]
    totals = subject.count_within(before), subject.count_within(after)
    return Series(subject, counts, *totals, before.name, after.name, direction)


def _compute_length_ratio(source: AnalysisSource, timeline: Timeline) -> float | None:
    lengths = source.index.corpus.unmasked.stream.layout.lengths
    means = [max(float(lengths[period.rows].mean()), 1) for period in timeline.sets if period.size]
    ratio = means[-1] / means[0] if means else 1
    return ratio if max(ratio, 1 / ratio) >= MIN_REPORTED_LENGTH_RATIO else None


def _quote_terms(series_list: Sequence[Series]) -> str:
    names = [f"“{series.subject.name}”" for series in series_list]
    return format_name_list(names, len(names)) if names else ""
