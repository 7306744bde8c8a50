"""CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable

# The first cell of each sheet of counts in an exported workbook, by which an import skips the sheet.
SUMMARY_SHEET_MARKER = "cluster (summary)"

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def escape_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return "'" + cell if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unescape_formula(cell: str) -> str:
    """Return `cell` without the apostrophe that `escape_formula` adds."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def encode_csv(rows: Iterable[Iterable[str]]) -> bytes:
    """Return `rows`, each of one cell or more, as `csv.writer` would, in UTF-8 and with formulas escaped.

    On long texts `csv.writer` is much slower, and PyArrow's writer quotes every string.
    """
    return b"\r\n".join([*map(_encode_row, rows), b""])


def _encode_row(row: Iterable[str]) -> bytes:
    cells = []
    for cell in row:
        if cell and not cell[0].isalnum():  # No formula starts with a letter or digit.
            cell = escape_formula(cell)
        if '"' in cell:
            cell = cell.replace('"', '""')
            cell = f'"{cell}"'
        elif "," in cell or "\n" in cell or "\r" in cell:
            cell = f'"{cell}"'
        cells.append(cell.encode())
    return b",".join(cells) or b'""'  # Readers skip a blank line.
