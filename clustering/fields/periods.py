"""Division of a range of YYYYMMDD dates into periods."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clustering.errors import QueryError
from clustering.fields.column import Indices
from clustering.fields.dates import UNDATED, parse_date_bounds, parse_date_range
from clustering.numerics.array_types import Integers

AUTO = "auto"
MAX_PERIOD_COUNT = 99
# Each unit is a NumPy datetime unit and a multiple of it, finest first.
_NAMED_UNITS = {
    "day": ("D", 1),
    "week": ("D", 7),
    "month": ("M", 1),
    "quarter": ("M", 3),
    "year": ("Y", 1),
    "decade": ("Y", 10),
}
_AUTO_UNITS = [*list(_NAMED_UNITS.values())[:5], *(("Y", width) for width in (2, 5, 10, 25, 100, 1000, 9999))]
_YEAR_MULTIPLE = re.compile(r"([1-9]\d{0,2}) ?years?")
# Subtracted from NumPy's ticks, so that weeks start on Monday and decades on a multiple of ten.
_ORIGINS = {"D": 4, "M": 0, "Y": -1970}
_TAIL_FRACTION = 0.04  # The share of the dates at each end that may be pooled into one period.
_MAX_UNASSIGNED_FRACTION = 0.1
_MIN_MEAN_PERIOD_SIZE = 25
_MIN_AUTO_PERIOD_COUNT = 6


class Period(NamedTuple):
    """An inclusive range of YYYYMMDD dates."""

    first_day: int
    last_day: int

    @property
    def bounds(self) -> tuple[str, str]:
        """The shortest `first` and `last` for which `parse_date_bounds` returns this range."""
        first, last = (f"{day // 10_000:04}-{day // 100 % 100:02}-{day % 100:02}" for day in self)
        if first.endswith("-01-01") and last.endswith("-12-31"):
            return first[:4], last[:4]
        return (first[:7], last[:7]) if first.endswith("-01") and last.endswith("-31") else (first, last)

    @property
    def label(self) -> str:
        """Such as "2019", "2015–2019" or "2019-01 to 2019-03"."""
        first, last = self.bounds
        return first if first == last else f"{first}–{last}" if len(first) == 4 else f"{first} to {last}"


def build_periods(first_days: Integers, last_days: Integers, periods: str, max_count: int) -> list[Period]:
    """Return ascending, disjoint periods for the dates from `first_days` to `last_days`, shape (n_rows,).

    `periods` is "auto", a unit ("month", "5 years") or a list of ranges ("..2014, 2015..2018, 2019..").
    With a unit, the ends are pooled if there would be more than `max_count` periods.
    """
    is_dated = first_days != UNDATED
    first_days, last_days = first_days[is_dated], last_days[is_dated]
    text = periods.strip().lower() or AUTO
    unit = ("Y", int(match[1])) if (match := _YEAR_MULTIPLE.fullmatch(text)) else _NAMED_UNITS.get(text)
    ranges = [] if unit or text == AUTO else _parse_ranges(text, max_count)
    if not len(first_days):
        return []
    if ranges:
        extent = Period(int(first_days.min()), int(last_days.max()))
        return [_close_range(period, extent) for period in ranges]
    extremes = np.quantile(first_days, [0, _TAIL_FRACTION, 1 - _TAIL_FRACTION, 1], method="nearest")
    extremes[-1] = last_days.max()
    if unit:
        result = _divide_range(extremes, *unit, max_count, always_pool=False)
        if not result:
            raise QueryError(f"Periods of “{text}” would be more than {max_count}. Choose longer ones.")
        return result
    max_count = min(max_count, max(_MIN_AUTO_PERIOD_COUNT, len(first_days) // _MIN_MEAN_PERIOD_SIZE))
    for unit in _AUTO_UNITS:
        result = _divide_range(extremes, *unit, max_count, always_pool=True)
        is_imprecise = find_period_indices(result, first_days, last_days) < 0
        if is_imprecise.mean() <= _MAX_UNASSIGNED_FRACTION:
            return result
    return [Period(int(extremes[0]), int(extremes[-1]))]


def find_period_indices(periods: Sequence[Period], first_days: Integers, last_days: Integers) -> Indices:
    """Return the index of the period that contains each whole date, or -1, shape (n_rows,)."""
    if not periods:
        return np.full(len(first_days), -1)
    starts, ends = np.array(periods).T
    indices = np.searchsorted(starts, first_days, "right") - 1
    return np.where(last_days <= ends[indices], indices, -1)


def _parse_ranges(text: str, max_count: int) -> list[Period]:
    parts = [part for part in text.split(",") if part.strip()]
    if not 0 < len(parts) <= max_count:
        raise QueryError(f"Give 1 to {max_count} periods, not {len(parts)}.")
    try:
        ranges = sorted(Period(*parse_date_range(part)) for part in parts)
    except QueryError as error:
        raise QueryError(
            f"{error} Periods are auto, {', '.join(_NAMED_UNITS)}, a length such as 5 years, "
            "or ranges such as ..2014, 2015..2018, 2019.."
        ) from None
    if any(first.last_day >= second.first_day for first, second in pairwise(ranges)):
        raise QueryError(f"The periods “{text[:80]}” overlap.")
    return [Period(_to_valid_day(first, 1), _to_valid_day(last, -1)) for first, last in ranges]


def _to_valid_day(day: int, direction: int) -> int:
    """Return the nearest date in `direction` with a month and a day. Comparisons give bounds without them."""
    while not (1 <= day // 100 % 100 <= 12 and 1 <= day % 100 <= 31):
        day += direction
    return day


def _close_range(period: Period, extent: Period) -> Period:
    """Return `period` with each open bound replaced by the year of that end of `extent`."""
    first, last = period
    if first < 10_000:
        first = min(extent.first_day, last) // 10_000 * 10_000 + 101
    if last == parse_date_bounds(None, None)[1]:
        last = max(extent.last_day, first) // 10_000 * 10_000 + 1231
    return Period(first, last)


def _divide_range(
    extremes: Integers, unit: str, width: int, max_count: int, always_pool: bool
) -> list[Period]:
    """Return the periods of `width` units, or [] if there are more than `max_count`.

    `extremes` holds the minimum, the ends of the two tails, and the maximum.
    """
    months = (extremes // 10_000 - 1970) * 12 + extremes // 100 % 100 - 1
    days = (
        np.minimum(_convert_ticks(months, "M", "D") + extremes % 100, _convert_ticks(months + 1, "M", "D"))
        - 1
    )
    ticks = (_convert_ticks(days, "D", unit) - _ORIGINS[unit]) // width
    first, low, high, last = ticks.tolist()
    if not always_pool and last - first < max_count:
        low, high = first, last
    else:  # Pool a tail only if it is long, and keep one period for it.
        max_tail_length = (high - low) // 4 + 1
        low = first if low - first <= max_tail_length else low - 1
        high = last if last - high <= max_tail_length else high + 1
    if high - low >= max_count:
        return []
    edges = np.array([first, *range(low + 1, high + 1), last + 1]) * width + _ORIGINS[unit]
    edge_days = _convert_ticks(edges, unit, "D")
    starts, ends = _to_dates(edge_days[:-1]), _to_dates(edge_days[1:] - 1)
    ends = np.where(_to_dates(edge_days[1:]) % 100 == 1, ends // 100 * 100 + 31, ends)
    return list(map(Period, starts.clip(1_01_01).tolist(), ends.clip(None, 9999_12_31).tolist(), strict=True))


def _convert_ticks(ticks: Integers, unit: str, new_unit: str) -> Integers:
    """Convert `ticks`, counted from 1970, between NumPy datetime units."""
    converted: Integers = ticks.astype(f"M8[{unit}]").astype(f"M8[{new_unit}]").astype(np.int64)
    return converted


def _to_dates(days: Integers) -> Integers:
    """Return `days`, counted from 1970, as YYYYMMDD."""
    months = _convert_ticks(days, "D", "M")
    dates: Integers = (
        (months // 12 + 1970) * 10_000 + months % 12 * 100 + days - _convert_ticks(months, "M", "D")
    )
    return dates + 101
