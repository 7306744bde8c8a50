"""Delimited text (CSV, TSV) with any common separator and quoting."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats.grid import (
    HEAD_ROWS,
    Row,
    build_table_part,
    count_known_names,
    find_header,
)
from scattergather.readers.formats.interface import FilePart
from scattergather.readers.records import Rejection, UnreadableError
from scattergather.spreadsheets import unescape_formula

_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_SEPARATORS = "\t,;|"
_SEPARATOR = re.compile(f"[{_SEPARATORS}]")
_NO_SEPARATOR = "\x1f"
_QUOTINGS: tuple[tuple[str, dict[str, Any]], ...] = (
    ("", {}),
    ('"', {"quoting": csv.QUOTE_NONE}),
    ('\\"', {"escapechar": "\\"}),
)
# Excel's ="0123", which keeps a number as text.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_MAX_REREAD_LINES = 5_000_000


class _CsvDialect(NamedTuple):
    settings: dict[str, Any]
    known_name_count: int
    regularity: float  # The fraction of sampled rows with the width of the first row.
    width: int
    row_count: int


def has_known_header(file: InputFile) -> bool:
    lines = file.head_text[:20_000].split("\n")[:HEAD_ROWS]
    if not any(len(cells := _SEPARATOR.split(line)) > 1 and count_known_names(cells) >= 2 for line in lines):
        return False
    dialect = _detect_dialect(file.head_text)
    return dialect.known_name_count >= 2 and dialect.row_count >= 2 and dialect.regularity >= 0.6


def is_table(file: InputFile) -> bool:
    """Return whether `file` is a table. Without a table suffix, its row widths must be very regular."""
    if file.suffix in _SUFFIXES:
        return True
    if not re.match(r".*?(?:\t|[,;|][^\s\d])", file.head_text[:2000].lstrip()):
        return False
    dialect = _detect_dialect(file.head_text)
    separator = dialect.settings["delimiter"]
    if dialect.width < 2 or dialect.row_count < 3 or dialect.regularity < 0.95:
        return False
    lines = list(filter(None, file.head_text.split("\n", HEAD_ROWS)[:HEAD_ROWS]))
    if separator == "\t":
        return "\t" in lines[0] and sum(line.startswith("\t") for line in lines) <= 1
    return bool(re.search(rf"\S[{separator}][^\s\d]", lines[0])) and f"{separator} " not in lines[0]


def read_parts(file: InputFile) -> Iterator[FilePart]:
    dialect = _detect_dialect(file.head_text)
    format = "TSV" if dialect.settings["delimiter"] == "\t" else "CSV"
    rows = _iter_rows(file.name, file.iter_lines(), dialect)
    yield build_table_part(file.name, format, "line", rows, file.is_legacy_reading)


def read_rows(name: str, text: str, separator: str) -> list[Row | Rejection]:
    """Return the rows of `text`, whose `separator` is known, with the spaces around each cell kept.

    `name` is the file's name in each Rejection.
    """
    csv.field_size_limit(limits.MAX_RECORD_CHARACTERS)
    lines = re.split(r"\r\n?|\n", text)
    dialect = _evaluate_dialect([line + "\n" for line in lines[:2000]], {"delimiter": separator})
    return list(_iter_rows(name, iter(lines), dialect))


@lru_cache(maxsize=1)
def _detect_dialect(head: str) -> _CsvDialect:
    """Return the dialect with the most known header names and the most regular row widths in `head`."""
    csv.field_size_limit(limits.MAX_RECORD_CHARACTERS)
    lines = [line + "\n" for line in head.split("\n", 2000)[:2000]]
    candidates = [
        _evaluate_dialect(lines, {"delimiter": separator, "skipinitialspace": True, **quoting})
        for separator in _SEPARATORS
        for marker, quoting in _QUOTINGS
        if separator in head and marker in head
    ]
    single_column = _evaluate_dialect(lines, {"delimiter": _NO_SEPARATOR})
    tables = [dialect for dialect in candidates if _is_plausible(dialect, single_column)]
    return max(tables, key=_score_dialect, default=single_column)


def _is_plausible(dialect: _CsvDialect, single_column: _CsvDialect) -> bool:
    """Return whether `dialect` fits the file better than `single_column` does."""
    if dialect.width < 2 or dialect.known_name_count < single_column.known_name_count:
        return False
    covers_the_file = (
        dialect.row_count >= min(2, single_column.row_count)
        and dialect.row_count >= 0.3 * single_column.row_count
    )
    return dialect.known_name_count > single_column.known_name_count or (
        dialect.regularity >= 0.8 and covers_the_file
    )


def _score_dialect(dialect: _CsvDialect) -> tuple[int, float]:
    # Prefer standard quoting unless another dialect is much more regular. For TSV, which often has no
    # quoting, any improvement suffices.
    is_standard = len(dialect.settings) == 2 or dialect.settings["delimiter"] == "\t"
    return dialect.known_name_count, dialect.regularity - (
        0 if is_standard or "escapechar" in dialect.settings else 0.5
    )


def _evaluate_dialect(lines: list[str], settings: dict[str, Any]) -> _CsvDialect:
    stripped = ([cell.strip() for cell in row] for row in csv.reader(lines, **settings))
    rows = list(islice(filter(any, stripped), HEAD_ROWS))
    start, has_header = find_header(rows)
    rows = rows[start:]
    if not rows:
        return _CsvDialect(settings, 0, 0, 0, 0)
    width = len(rows[0])
    # Some programs end each row, but not the header, with a separator.
    widths = Counter(len(row) - (len(row) == width + 1 and not row[-1]) for row in rows)
    return _CsvDialect(
        settings, count_known_names(rows[0]) if has_header else 0, widths[width] / len(rows), width, len(rows)
    )


def _iter_rows(name: str, lines: Iterator[str], dialect: _CsvDialect) -> Iterator[Row | Rejection]:
    """Yield the rows of `file`. An unclosed quote rejects one line; the lines after it are parsed again."""
    reread_queue: deque[str] = deque()
    consumed_lines: list[str] = []

    def iter_input_lines() -> Iterator[str]:
        while (line := reread_queue.popleft() if reread_queue else next(lines, None)) is not None:
            consumed_lines.append(line)
            yield line + "\n"

    line_number, reread_count = 1, 0
    while True:
        try:
            for cells in csv.reader(iter_input_lines(), strict=True, **dialect.settings):
                if len(consumed_lines[0]) > limits.MAX_RECORD_CHARACTERS:
                    raise csv.Error(f"field limit exceeded at line {line_number}")
                if len(consumed_lines) > 1 and _are_complete_rows(consumed_lines, dialect):
                    raise csv.Error(f"unbalanced quotes at line {line_number}")
                if '="' in consumed_lines[0] or '="' in consumed_lines[-1]:
                    cells = [match[1] if (match := _TEXT_FORMULA.fullmatch(cell)) else cell for cell in cells]
                if "'" in "".join(consumed_lines):
                    cells = list(map(unescape_formula, cells))
                yield line_number, cells
                line_number += len(consumed_lines)
                consumed_lines.clear()
            return
        except csv.Error as error:
            location = f"{name}, line {line_number}"
            if "field limit" in str(error):
                yield Rejection(
                    location, f"{limits.format_record_length_error()} A quotation mark may be left open."
                )
            elif cells := _parse_loose_quotes(consumed_lines[0], dialect):
                yield line_number, cells
            else:
                yield Rejection(
                    location,
                    f"A quotation mark is not closed in the line that starts: {consumed_lines[0][:60]}",
                )
        reread_queue.extendleft(reversed(consumed_lines[1:]))
        line_number, reread_count = line_number + 1, reread_count + len(consumed_lines)
        consumed_lines.clear()
        if reread_count > _MAX_REREAD_LINES:
            raise UnreadableError(
                f"Too many quotation marks are left open to tell the rows apart at line {line_number}."
            )


def _are_complete_rows(lines: list[str], dialect: _CsvDialect) -> bool:
    """Return whether `lines`, parsed as one row, each have the table's width beyond chance."""
    separator = dialect.settings["delimiter"]
    expected_count = dialect.width - 1
    is_significant = (
        expected_count >= 1
        if separator == "\t"
        else expected_count >= 2 and expected_count * (len(lines) - 1) >= 6
    )
    return is_significant and all(
        line.count(separator) - line.count(", ") * (separator == ",") == expected_count for line in lines
    )


def _parse_loose_quotes(line: str, dialect: _CsvDialect) -> list[str]:
    """Return the cells of a `line` with balanced but unescaped quotes: 7,"Jaws" and after,1975"""
    # Tab-separated files often have no quoting, and a quotation mark in them is just a character.
    if line.count('"') % 2 and dialect.settings["delimiter"] != "\t":
        return []
    separator = re.escape(dialect.settings["delimiter"])
    cell = re.compile(rf'(?:^|{separator}) *(?:"(.*?)" *(?={separator}|$)|([^{separator}]*))')
    candidates = [line.split(dialect.settings["delimiter"])]
    if len(line) < 20_000:  # The pattern takes quadratic time.
        candidates.insert(
            0, [quoted.replace('""', '"') or unquoted for quoted, unquoted in cell.findall(line)]
        )
    return next((cells for cells in candidates if len(cells) == dialect.width), [])
