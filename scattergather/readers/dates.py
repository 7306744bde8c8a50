"""Date parsing that preserves the precision of the input: year, month or day."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# Without accents, in English, German, French, Spanish, Italian, Portuguese, Dutch and Russian.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari январь января",
    "february februar fevrier febrero febbraio fevereiro februari февраль февраля",
    "march marz maerz mrz mars marzo marco maart mrt март марта",
    "april avril abril aprile апрель апреля",
    "may mai mayo maggio maio mei маи мая",
    "june juni juin junio giugno junho июнь июня",
    "july juli juillet julio luglio julho июль июля",
    "august aout agosto augustus август августа",
    "september septembre septiembre settembre setembro сентябрь сентября",
    "october oktober octobre octubre ottobre outubro октябрь октября",
    "november novembre noviembre novembro ноябрь ноября",
    "december dezember decembre diciembre dicembre dezembro декабрь декабря",
)
_MONTHS = {
    spelling: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4])
}
_TIME = re.compile(
    r"(?:t|\b)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m\b)?\s*(?:z\b|utc|gmt)?\s*(?:[+-]\d\d:?\d\d)?"
)
_DATE_BEFORE_TIME = re.compile(r"(\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4})\D{1,12}\d\d?[:.]\d\d")
_YEAR_FIRST = re.compile(r"(\d{4})(?:\s*[-/.年년 ]\s*(\d\d?)(?:\s*[-/.月월 ]\s*(\d\d?))?)?[/.年月日년월일]*")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(\d{6}(?:\.\d)?|t\d{6}z?)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_MONTH_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
_YEAR = re.compile(r"(?<!\d)(?:1\d|20)\d\d(?!\d)")
_GROUPED_YEAR = re.compile(r"(?:1[,.'’ ][5-9]|2[,.'’ ]0)\d\d")  # With a spreadsheet's thousands separator.
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* ")
_MAX_DATE_LENGTH = 100
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)


class ParsedDate(NamedTuple):
    iso: str
    is_lossless: bool = True  # False if `iso` omits part of the input: a time, season or range.
    is_ambiguous: bool = False
    legacy_iso: str | None = None  # What version 0.1 parsed, if it differs. Content ids depend on it.


def parse_date(text: str, order: str = "auto") -> ParsedDate | None:
    """Return the date in `text`, or None.

    `order` ("dmy" or "mdy") disambiguates 01/02/2024, for which "auto" returns only the year.
    """
    return _parse_date_cached(text, order) if len(text) <= _MAX_DATE_LENGTH else None


def detect_date_order(values: Iterable[str]) -> str:
    """Return "dmy" or "mdy" for `values`, or "auto" if they are all ambiguous or inconsistent."""
    orders = set()
    for value in values:
        text = value[:_MAX_DATE_LENGTH].lower()
        timestamp = _DATE_BEFORE_TIME.match(text)
        if numbers := _YEAR_LAST.fullmatch(timestamp[1] if timestamp else _strip_time(text)):
            first, second = int(numbers[1]), int(numbers[3])
            if min(first, second) <= 12 < max(first, second):
                orders.add("dmy" if first > second else "mdy")
    return orders.pop() if len(orders) == 1 else "auto"


@lru_cache(maxsize=1 << 16)
def _parse_date_cached(raw_text: str, order: str) -> ParsedDate | None:
    raw_text = unicodedata.normalize("NFKC", raw_text).lower()
    text = _strip_time(raw_text)
    parsed = _parse_numeric_date(text, order) or _parse_named_month_date(text)
    if not parsed:
        timestamp = _DATE_BEFORE_TIME.match(raw_text)
        if timestamp and (parsed := _parse_numeric_date(timestamp[1], order)):
            return parsed._replace(is_lossless=False, legacy_iso=parsed.iso[:4])
        if _GROUPED_YEAR.fullmatch(text):
            return ParsedDate(text[0] + text[2:], is_lossless=False, legacy_iso="")
        year = _YEAR.search(text)
        return ParsedDate(year[0], is_lossless=False) if year else None
    time = _TIME.search(raw_text)
    return parsed._replace(is_lossless=False) if time and re.search("[1-9]", time[0]) else parsed


def _strip_time(text: str) -> str:
    return _TIME.sub(" ", text).strip(" ,")


def _parse_numeric_date(text: str, order: str) -> ParsedDate | None:
    if match := _YEAR_FIRST.fullmatch(text):
        return _build_date(int(match[1]), int(match[2] or 0), int(match[3] or 0))
    if match := _COMPACT.fullmatch(text):
        return _build_date(int(match[1]), int(match[2]), int(match[3]), is_lossless=not match[4])
    if match := _MONTH_YEAR.fullmatch(text):
        return _build_date(int(match[2]), int(match[1]))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), _expand_year(match[4])
        if first <= 12 and (second > 12 or order == "mdy"):
            return _build_date(year, first, second)
        # Dot-separated dates are always day-first.
        if first > 12 or first == second or order == "dmy" or match[2] == ".":
            return _build_date(year, second, first)
        return ParsedDate(str(year), is_lossless=False, is_ambiguous=True)
    return _parse_serial_date(text)


def _parse_serial_date(text: str) -> ParsedDate | None:
    """Parse a spreadsheet serial day number, or a Unix timestamp in seconds or milliseconds."""
    if re.fullmatch(r"[2-5]\d{4}(\.\d+)?", text):
        day = _SPREADSHEET_EPOCH + datetime.timedelta(int(text[:5]))
    elif match := re.fullmatch(r"(1\d{9}|[6-9]\d{8})(\d{3}|\.\d+)?", text):
        day = datetime.datetime.fromtimestamp(int(match[1]), datetime.UTC).date()
    else:
        return None
    return ParsedDate(day.isoformat(), is_lossless=False)


def _parse_named_month_date(text: str) -> ParsedDate | None:
    unaccented = "".join(
        char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char)
    )
    words = re.findall(r"[^\W\d_]+", _WEEKDAY.sub("", unaccented))
    months = [_MONTHS[word] for word in words if word in _MONTHS]
    numbers = re.findall(r"\d+", unaccented)
    years = [number for number in numbers if len(number) == 4]
    days = [number for number in numbers if len(number) <= 2]
    if not years and len(days) == 2:  # 26-Feb-87
        years = [days.pop()]
    if not months or not years:
        return None
    is_lossless = len(months) == 1 and len(numbers) <= 2 and not re.search(r"\d\s*-\s*\d", unaccented)
    return _build_date(_expand_year(years[0]), months[0], int(days[0]) if days else 0, is_lossless)


def _expand_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 50 else 1900)


def _build_date(year: int, month: int = 0, day: int = 0, is_lossless: bool = True) -> ParsedDate | None:
    try:
        iso = datetime.date(year, month or 1, day or 1).isoformat()
    except ValueError:
        return None
    return ParsedDate(iso[: 4 if not month else 10 if day else 7], is_lossless) if year < 2200 else None
