"""Parsing of dates and date ranges into YYYYMMDD integers."""

import re

from clustering.errors import QueryError

UNDATED = 0
_MAX_DATE = 9999_12_31
_DATE_PATTERN = r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?"
_METADATA_DATE = re.compile(rf"(?<!\d)(?:(\d{{4}})(\d\d)(\d\d)|{_DATE_PATTERN})(?!\d)")
_QUERY_DATE = re.compile(_DATE_PATTERN)
_DECADE_OR_CENTURY = re.compile(r"(\d{3})0s|(\d{2,3})\*")
_YEAR_RANGE = re.compile(r"(\d{4})-(\d{4})")
_COMPARISON = re.compile(r"([<>]=?)(.+)")


def parse_date_span(value: str) -> tuple[int, int]:
    """Return the first and last day of the date in the metadata `value`, or UNDATED twice.

    "2001" gives 20010101 and 20011231. Every month ends on day 31.
    """
    match = _METADATA_DATE.search(value)
    parts = [int(part) for part in match.groups() if part] if match else [0]
    year, month, day = (*parts, 1, 1)[:3]
    if not year:
        return UNDATED, UNDATED
    if len(parts) == 1 or not (1 <= month <= 12 and 1 <= day <= 31):
        return year * 10_000 + 101, year * 10_000 + 1231
    month_start = year * 10_000 + month * 100
    return month_start + day, month_start + (day if len(parts) == 3 else 31)


def parse_period(text: str) -> tuple[int, int]:
    """Return the first and last day of `text`: a year, month, day, decade or century."""
    if match := _DECADE_OR_CENTURY.fullmatch(text):
        digits = match[1] or match[2]
        return int(digits.ljust(4, "0") + "0101"), int(digits.ljust(4, "9") + "1231")
    match = _QUERY_DATE.fullmatch(text)
    if not match or not (1 <= int(match[2] or 1) <= 12 and 1 <= int(match[3] or 1) <= 31):
        raise QueryError(f"“{text}” is not a date. Write it as 1999, 1999-12 or 1999-12-31.")
    year = int(match[1]) * 10_000
    return (
        year + int(match[2] or 1) * 100 + int(match[3] or 1),
        year + int(match[2] or 12) * 100 + int(match[3] or 31),
    )


def parse_date_bounds(first: str | int | None, last: str | int | None) -> tuple[int, int]:
    """Return the first day of period `first` and the last day of period `last`. None leaves a bound open."""
    low = parse_period(str(first))[0] if first else UNDATED + 1
    high = parse_period(str(last))[1] if last else _MAX_DATE
    if low > high:
        raise QueryError(f"The range from {first} to {last} ends before it begins.")
    return low, high


def parse_date_range(text: str) -> tuple[int, int]:
    """Return the first and last day of `text`: 1990..1999, 1990-1999, 2001-03.., >2010 or one period."""
    text = text.replace("–", "-").replace("…", "..").replace(" ", "")
    if match := _COMPARISON.fullmatch(text):
        start, end = parse_period(match[2])
        spans = {">": (end + 1, _MAX_DATE), ">=": (start, _MAX_DATE), "<": (1, start - 1), "<=": (1, end)}
        return spans[match[1]]
    if match := _YEAR_RANGE.fullmatch(text):
        return parse_date_bounds(match[1], match[2])
    if text == "*" or ".." in text:
        first, _, last = text.partition("..")
        return parse_date_bounds(first.strip("*"), last.strip(".*"))
    return parse_period(text)
