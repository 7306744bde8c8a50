"""Document counts per cluster and period. They are cheap to compute, so they are not stored."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyroaring import BitMap

from scattergather.documents.bitmaps import to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index
from scattergather.exploration.sessions.models import Cluster

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

MAX_PERIOD_COUNT = 80
MIN_YEAR_COUNT = 6
MIN_MONTH_COUNT = 4
OUTLIER_FRACTION = 0.005
_PERIOD_WIDTHS_IN_YEARS = (1, 2, 5, 10, 25, 50, 100, 250)


def compute_timeline(
    collection: Collection, clusters: Sequence[Cluster], documents: BitMap
) -> dict[str, Any]:
    dates = open_index(collection).fields.days if clusters else None
    return count_by_period(
        [dates[to_rows(cluster.members & documents)] for cluster in clusters if dates is not None]
    )


def count_by_period(dates: Sequence[Integers]) -> dict[str, Any]:
    """Count `dates` per period. `dates` has one array per cluster, of YYYYMMDD values or 0 for undated."""
    import numpy as np

    days = np.concatenate([np.empty(0, np.int32), *dates])
    cluster_indexes = np.repeat(np.arange(len(dates)), [len(cluster_dates) for cluster_dates in dates])[
        days > 0
    ]
    undated_count = len(days) - len(cluster_indexes)
    if not len(cluster_indexes):
        return {"unit": None, "periods": [], "undated": undated_count}
    unit, labels, period_indexes = _assign_periods(days[days > 0])
    counts = np.bincount(period_indexes * len(dates) + cluster_indexes, minlength=len(labels) * len(dates))
    periods = [
        {
            "label": label,
            "total": sum(row),
            "counts": row,
            "shares": [round(count / (sum(row) or 1), 4) for count in row],
        }
        for label, row in zip(labels, counts.reshape(len(labels), -1).tolist(), strict=True)
    ]
    return {"unit": unit, "periods": periods, "undated": undated_count}


def _assign_periods(days: Integers) -> tuple[str, list[str], Integers]:
    """Return the unit, the labels of consecutive periods, and the period index of each date in `days`."""
    import numpy as np

    years = days // 10_000
    months = (years - 1970) * 12 + days // 100 % 100 - 1
    first, last = _compute_axis_range(years)
    # A date with only a year, or a year and month, is stored as the first day of that period.
    if last - first + 1 >= MIN_YEAR_COUNT or (days % 10_000 == 101).mean() > 0.5:
        width = next(
            width for width in _PERIOD_WIDTHS_IN_YEARS if last // width - first // width < MAX_PERIOD_COUNT
        )
        unit, ticks, first, last = (
            "year" if width == 1 else f"{width} years",
            years // width,
            first // width,
            last // width,
        )
        starts = range(first * width, (last + 1) * width, width)
        labels = [f"{start}–{start + width - 1}" if width > 1 else str(start) for start in starts]
    else:
        (first, last), unit, unit_code, ticks = _compute_axis_range(months), "month", "M", months
        if last - first + 1 < MIN_MONTH_COUNT and (days % 100 == 1).mean() <= 0.5:
            ticks = months.astype("M8[M]").astype("M8[D]").astype(np.int64) + days % 100 - 1
            unit, unit_code = "day", "D"
        first, last = _compute_axis_range(ticks[(first <= months) & (months <= last)])
        labels = np.arange(first, last + 1).astype(f"M8[{unit_code}]").astype(str).tolist()
    if ticks.min() < first:
        labels[0] += " or earlier"
    if ticks.max() > last:
        labels[-1] += " or later"
    return unit, labels, ticks.clip(first, last) - first


def _compute_axis_range(ticks: Integers) -> tuple[int, int]:
    """Return the minimum and maximum of `ticks`, clipped where outliers would compress the axis."""
    import numpy as np

    minimum, low, high, maximum = np.quantile(
        ticks, [0, OUTLIER_FRACTION, 1 - OUTLIER_FRACTION, 1], method="nearest"
    ).tolist()
    max_gap = (high - low) // 4 + 2
    return low - 1 if low - minimum > max_gap else minimum, high + 1 if maximum - high > max_gap else maximum
