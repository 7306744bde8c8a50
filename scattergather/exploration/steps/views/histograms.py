"""Counts by year, laid out for an SVG that is one unit wide for each bar and 100 high."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate

from scattergather.core.batching import iter_batches

MAX_BAR_COUNT = 80
OUTLIER_FRACTION = 0.02
MIN_BAR_HEIGHT = 4  # Keeps a small nonzero count visible.


@dataclass(frozen=True)
class HistogramBar:
    since: int
    until: int
    documents: int
    top: int


@dataclass(frozen=True)
class Histogram:
    bars: list[HistogramBar]
    lower_quartile: int  # A year, like `upper_quartile`.
    upper_quartile: int

    @property
    def svg_path(self) -> str:
        return "M0 100" + "".join(f"V{bar.top}h1" for bar in self.bars) + "V100z"


def build_histograms(groups: list[list[tuple[int, int]]]) -> list[Histogram | None]:
    """Return one histogram per group on a common axis, which omits early outlier years."""
    starts = []
    for years in groups:
        cumulative_counts = list(accumulate(count for _, count in years))
        starts += (
            [bisect_left(cumulative_counts, cumulative_counts[-1] * OUTLIER_FRACTION)]
            if any(cumulative_counts)
            else []
        )
    return [build_histogram(years, min(starts, default=0)) for years in groups]


def build_histogram(years: list[tuple[int, int]], start: int = 0) -> Histogram | None:
    cumulative_counts = list(accumulate(count for _, count in years))
    if not any(cumulative_counts):
        return None
    bins = list(iter_batches(years[start:], math.ceil((len(years) - start) / MAX_BAR_COUNT)))
    counts = [sum(count for _, count in year_bin) for year_bin in bins]
    max_count = max(counts)
    bars = [
        HistogramBar(
            year_bin[0][0],
            year_bin[-1][0],
            count,
            100 - (count and max(100 * count // max_count, MIN_BAR_HEIGHT)),
        )
        for year_bin, count in zip(bins, counts, strict=True)
    ]
    lower_quartile, upper_quartile = (
        years[bisect_left(cumulative_counts, cumulative_counts[-1] * quantile)][0]
        for quantile in (0.25, 0.75)
    )
    return Histogram(bars, lower_quartile, upper_quartile)
