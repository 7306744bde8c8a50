"""Reading an edited outline sheet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from scattergather.errors import UserError
from scattergather.readers.encodings import decode_bytes
from scattergather.readers.formats.grid import Row
from scattergather.readers.formats.office import is_workbook
from scattergather.spreadsheets import unescape_formula
from scattergather.topics.services import sheets
from scattergather.topics.services.edits import MAX_TOPIC_COUNT
from scattergather.topics.services.outline_sheets.cells import HEADINGS, normalize_name

MAX_FILE_BYTES = 30_000_000
MAX_REPORTED_PROBLEMS = 5
_HEADER_SEARCH_ROW_COUNT = 20
_VERSION_PATTERN = re.compile(r"tree (\d{1,10}) version (\d{1,9})")
# A spreadsheet may format 1234 as 1,234, 1 234 or 1234.00.
_ID_PATTERN = re.compile(r"'?#?(\d{1,3}(?:[,.' ]\d{3}){1,2}|\d{1,9})(?:[.,]0+)?")


@dataclass(frozen=True)
class SheetRow:
    line: int
    id: int | None  # None for a new topic.
    cells: dict[str, str]  # By key of HEADINGS. A column that the file lacks is absent.


@dataclass(frozen=True)
class OutlineSheet:
    version: int | None  # Of the tree when it was exported, or None if the file does not state it.
    rows: list[SheetRow]
    ignored_headings: list[str]


def raise_problems(problems: list[str]) -> None:
    """Raise UserError with the first of `problems`, if there are any."""
    if problems:
        remaining_count = len(problems) - MAX_REPORTED_PROBLEMS
        suffix = [f"And {remaining_count:,} more."] if remaining_count > 0 else []
        raise UserError("\n".join([*problems[:MAX_REPORTED_PROBLEMS], *suffix]))


def parse_id(text: str) -> int | None:
    match = _ID_PATTERN.fullmatch(normalize_name(text))
    return int(re.sub(r"\D", "", match[1])) if match else None


def read_sheet(content: bytes, tree_id: int) -> OutlineSheet:
    """Parse `content`, a workbook or delimited text that was exported from tree `tree_id`."""
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"An outline can be at most {MAX_FILE_BYTES // 1_000_000} MB.")
    headings, table = _find_table(content)
    columns = list(map(_detect_column, headings))
    if repeated := [HEADINGS[column] for column in HEADINGS if columns.count(column) > 1]:
        raise UserError(f"The file has more than one column headed “{repeated[0]}”. Delete or rename one.")
    if len(table) > MAX_TOPIC_COUNT:
        raise UserError(f"An outline can have at most {MAX_TOPIC_COUNT:,} rows, not {len(table):,}.")
    rows, problems, lines_by_id = [], [], dict[int, int]()
    for line, values in table:
        padded = [*values, *[""] * len(columns)]
        cells = {
            column: unescape_formula(value.strip()) if value[:1].isspace() else value.strip()
            for column, value in zip(columns, padded, strict=False)
            if column
        }
        topic = parse_id(cells["id"])
        if _detect_column(cells["id"]) == "id" or (topic is None and not cells["name"]):
            continue  # A repeated header, or a row of totals or remarks.
        if any(value.strip() for value in values[len(columns) :]):
            problems.append(f"Row {line:,} has more cells than there are headings.")
        elif cells["id"] and topic is None:
            problems.append(f"Row {line:,} has the Id “{cells['id'][:40]}”. Leave it empty for a new topic.")
        elif topic is not None and (first_line := lines_by_id.setdefault(topic, line)) != line:
            problems.append(
                f"Rows {first_line:,} and {line:,} both have the Id {topic}. Leave it empty for a new topic."
            )
        rows.append(SheetRow(line, topic, cells))
    raise_problems(problems)
    if not rows:
        raise UserError("The file has headings, but no topics below them.")
    ignored = [
        heading[:80] for heading, column in zip(headings, columns, strict=True) if heading and not column
    ]
    return OutlineSheet(_read_version(rows, tree_id), rows, ignored[:10])


def _detect_column(heading: str) -> str:
    key = re.sub(r"[\W_]", "", heading).casefold()
    return next((column for column, name in HEADINGS.items() if key == name.replace(" ", "").casefold()), "")


def _find_table(content: bytes) -> tuple[list[str], list[Row]]:
    """Return the header and the later rows of the first table in `content` with the columns Id and Name."""
    for rows, problems in _iter_tables(content):
        for index, (_, cells) in enumerate(rows[:_HEADER_SEARCH_ROW_COUNT]):
            if {"id", "name"} <= set(map(_detect_column, cells)):
                raise_problems(problems)
                return [cell.strip() for cell in cells], rows[index + 1 :]
    raise UserError(
        "The file has no row of headings with Id and Name. "
        "Download the outline, edit it, and save it as XLSX, ODS or CSV."
    )


def _iter_tables(content: bytes) -> Iterator[tuple[list[Row], list[str]]]:
    """Yield the rows and the parse errors of each worksheet, or of the text with each separator."""
    if is_workbook(content):
        for _, grid in sheets.read_worksheets(content):
            yield [(line, cells) for line, cells in enumerate(grid, 1) if any(cells)], []
    elif "\0" not in (text := decode_bytes(content)):
        for separator in filter(text.__contains__, "\t;,|"):
            rows, rejections = sheets.read_table(text, separator)
            yield rows, [f"{rejection.where}: {rejection.reason}" for rejection in rejections]


def _read_version(rows: list[SheetRow], tree_id: int) -> int | None:
    sources = {
        (int(match[1]), int(match[2]))
        for row in rows
        if row.id is not None
        and (match := _VERSION_PATTERN.search(normalize_name(row.cells.get("version", ""))))
    }
    if other_trees := {tree for tree, _ in sources} - {tree_id}:
        raise UserError(
            f"This outline was exported from tree {min(other_trees)}, and this is tree {tree_id}."
        )
    if len(sources) > 1:
        raise UserError(
            f"The column “{HEADINGS['version']}” mixes versions {min(sources)[1]} and {max(sources)[1]}. "
            "Apply the rows of each export as a separate file."
        )
    return next((version for _, version in sources), None)
