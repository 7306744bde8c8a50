"""Recognizing the changes that a spreadsheet program makes to a cell that nobody edited."""

import re
from datetime import date
from decimal import Decimal
from math import isclose

from scattergather.topics.services.outline_sheets.cells import normalize_text

_NUMBER_PATTERN = re.compile(r"[+-]?(\d{1,40}([.,]\d{0,40})?|[.,]\d{1,40})([Ee][+-]?\d{1,2})?")
_SHORT_DATE_PATTERN = re.compile(
    r"\d{1,4}([-/.:]\d{1,4}){1,2}|[^\W\d]{3,9}[-/ ]?\d{1,4}|\d{1,2}[-/ ][^\W\d]{3,9}"
)
_CONVERTED_DATE_PATTERN = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?([-/.])\d\d?\1\d{4}|\d\d([/.])\d\d\2\d\d|\d\d:\d\d(:\d\d)?"
    r"|(?P<named>\d\d?(-|\. )[^\W\d]{3}|[^\W\d]{3}[- ]\d\d)"
)
_ERROR_PATTERN = re.compile(r"#(NAME\?|VALUE!|REF!|DIV/0!|N/A)|Err:\d{3}")
_SCIENTIFIC_TOLERANCE = 1e-4
_SERIAL_DATE_EPOCH = date(1899, 12, 30)
_LAST_LATIN_LETTER = "\u024f"
_LEGACY_ENCODINGS = ("cp1252", "mac_roman")


def is_automatic_conversion(exported: str, cell: str) -> bool:
    """Return whether opening and saving a CSV file can turn the text `exported` into the different `cell`."""
    return (
        _is_reformatted_number(exported, cell)
        or _is_converted_date(exported, cell)
        or _is_reformatted_date(exported, cell)
        or _has_lost_characters(exported, cell)
        or (cell in ("TRUE", "FALSE") and exported.upper() == cell)
        or (exported.startswith(("=", "+", "-", "@")) and bool(_ERROR_PATTERN.fullmatch(cell)))
    )


def _is_reformatted_number(exported: str, cell: str) -> bool:
    """A person may pad 1.1 to 1.10, but a program only drops zeros or changes the notation."""
    if not (_NUMBER_PATTERN.fullmatch(exported) and _NUMBER_PATTERN.fullmatch(cell)):
        return False
    old, new = (Decimal(text.replace(",", ".")) for text in (exported, cell))
    if "e" in cell.lower():
        return isclose(old, new, rel_tol=_SCIENTIFIC_TOLERANCE)
    return old == new and (len(cell) <= len(exported) or not exported.replace(".", "0", 1).isdigit())


def _is_converted_date(exported: str, cell: str) -> bool:
    """Return whether `cell` is a date or time with the numbers of `exported`, as 2-Jan is of 1-2."""
    match = _CONVERTED_DATE_PATTERN.fullmatch(cell)
    if not match or not _SHORT_DATE_PATTERN.fullmatch(exported):
        return False
    old, new = ({int(number) % 100 for number in re.findall(r"\d+", text)} for text in (exported, cell))
    month_count = 1 if match["named"] and not re.search(r"[^\W\d]", exported) else 0
    return len(old - new) <= month_count and bool(old & new)


def _is_reformatted_date(exported: str, cell: str) -> bool:
    """Return whether `cell` is the ISO date `exported` as a serial number or with a month name."""
    try:
        day = date.fromisoformat(exported)
    except ValueError:
        return False
    spellings = (
        f"{day.day} {day:%b %Y}",
        f"{day.day}-{day:%b-%y}",
        f"{day:%d-%b-%y}",
        f"{day:%b} {day.day}, {day:%Y}",
    )
    return cell in (str((day - _SERIAL_DATE_EPOCH).days), *spellings)


def _has_lost_characters(exported: str, cell: str) -> bool:
    """Return whether `cell` is `exported` after a legacy encoding misread or replaced its characters."""
    if exported.isascii():
        return False
    misread = (normalize_text(exported.encode().decode(name, "replace")) for name in _LEGACY_ENCODINGS)
    if cell in misread or cell in (
        exported.encode(name, "replace").decode(name) for name in _LEGACY_ENCODINGS
    ):
        return True
    # Windows writes the nearest ASCII letter for a character that its code page lacks.
    return len(cell) == len(exported) and all(
        old == new
        or (not old.isascii() and new in "?\ufffd")
        or (new.isascii() and old <= _LAST_LATIN_LETTER and not old.encode("cp1252", "ignore"))
        for old, new in zip(exported, cell, strict=True)
    )
