"""Parsing of a scheme in a table, with either one column per level or a parent column."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from scattergather.core.text import MAX_NAME_LENGTH, clean_name, clean_note
from scattergather.errors import UserError
from scattergather.readers.formats.delimited import read_rows
from scattergather.readers.formats.grid import Row
from scattergather.readers.formats.office import check_workbook_size
from scattergather.readers.limits import MB
from scattergather.readers.records import Rejection, UnreadableError, describe_read_error
from scattergather.topics.snapshots import TopicState

if TYPE_CHECKING:
    from scattergather.readers.formats.workbook import Worksheet

# Lower than the limits of an import, because the web process reads a scheme.
MAX_UNPACKED_BYTES = 50 * MB
MAX_CELLS = 2_000_000

_COLUMN_ROLE_PATTERNS = {
    "name": r"(main |top |sub ?)*(level|topic|subject|category|term|heading|class|concept|name"
    r"|(pref(erred)? ?)?(label|term))s?( ?\d+)?|l\d|narrower( terms?)?",
    "parent": r"(parent|broader)( ?(term|topic|concept|category|name|label|id|code))?|bt",
    "note": r"(scope ?)?notes?|definition|description|sn",
    "notation": r"notation|code|id|number|no\.?",
    "alternatives": r"alt(ernative)? ?labels?|synonyms?|used? for|uf",
}
_HEADER_SEARCH_ROW_COUNT = 6


def read_worksheets(content: bytes) -> Iterator[tuple[Worksheet, list[list[str]]]]:
    """Yield each non-empty worksheet in `content` with its rows."""
    from scattergather.readers.formats.workbook import iterate_worksheets

    try:
        check_workbook_size(content, MAX_UNPACKED_BYTES, MAX_CELLS)
        for worksheet in iterate_worksheets(content):
            yield worksheet, list(worksheet.iterate_rows())
    except Exception as error:  # zipfile and python_calamine raise many exception types.
        raise UserError(f"The workbook was refused. {describe_read_error(error)}") from None


def read_first_worksheet(content: bytes, warn: Callable[[str], object]) -> str:
    """Return the first non-empty worksheet in `content` as the text that copying its cells would give."""
    worksheet, rows = next(read_worksheets(content))
    if worksheet.has_siblings:
        warn(f"Only the sheet “{worksheet.sheet.name}” was read.")
    if len(rows[0]) == 1:  # An outline: indentation is significant and nothing is quoted.
        return "\n".join(cell.replace("\n", " ") for (cell,) in rows)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def parse_sheet(text: str, language: str, warn: Callable[[str], object]) -> dict[int, TopicState] | None:
    """Parse `text`, delimited by tabs, semicolons or commas, into topics. Return None if it is no table."""
    tables = [read_table(text, separator) for separator in "\t;," if separator in text]
    for rows, rejections in tables:
        for index, (_, cells) in enumerate(rows[:_HEADER_SEARCH_ROW_COUNT]):
            roles = list(map(_detect_column_role, cells))
            if "name" in roles and sum(map(bool, roles)) > 1:
                if rejections:
                    raise UserError(f"{rejections[0].where}: {rejections[0].reason}")
                if ignored := [cell for cell, role in zip(cells, roles, strict=True) if cell and not role]:
                    warn(f"These columns were not read: {', '.join(ignored)[:200]}.")
                if not (
                    topics := _build_topics(_sort_level_columns(rows[index:], roles)[1:], roles, language)
                ):
                    raise UserError(f"This table has headings in row {index + 1}, but no topics below them.")
                return topics
    for rows, rejections in tables:
        if _has_column_per_level(rows):
            if rejections:
                raise UserError(f"{rejections[0].where}: {rejections[0].reason}")
            return _build_topics(rows, ["name"] * max(len(cells) for _, cells in rows), language)
    return None


def read_table(text: str, separator: str) -> tuple[list[Row], list[Rejection]]:
    """Return the rows that contain a letter or digit, and the lines that could not be parsed."""
    try:
        items = read_rows("This table", text, separator)
    except csv.Error, UnreadableError:
        return [], []
    rows = [
        item for item in items if not isinstance(item, Rejection) and any(map(str.isalnum, "".join(item[1])))
    ]
    return rows, [item for item in items if isinstance(item, Rejection)]


def _normalize_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _detect_column_role(heading: str) -> str:
    normalized = _normalize_text(re.sub("[_-]|skos:", " ", heading))
    return next(
        (role for role, pattern in _COLUMN_ROLE_PATTERNS.items() if re.fullmatch(pattern, normalized)), ""
    )


def _sort_level_columns(rows: list[Row], roles: list[str]) -> list[Row]:
    """Reorder the name columns of `rows` by the numbers in headers such as "Level 2"."""
    levels = [index for index, role in enumerate(roles) if role == "name"]
    numbers = {index: re.sub(r"\D", "", rows[0][1][index]) for index in levels}
    if not all(numbers.values()):
        return rows
    source = dict(zip(levels, sorted(levels, key=lambda index: numbers[index].zfill(9)), strict=True))
    padded = ((line, cells + [""] * len(roles)) for line, cells in rows)
    return [
        (line, [cells[source.get(index, index)] for index in range(len(roles))]) for line, cells in padded
    ]


def _has_column_per_level(rows: list[Row]) -> bool:
    """Return whether `rows` look like a spreadsheet export: equal widths, no space after delimiters."""
    widths = {len(cells) for _, cells in rows}
    has_leading_spaces = any(cell.startswith(" ") for _, cells in rows for cell in cells[1:])
    filled = [[bool(cell.strip()) for cell in cells] for _, cells in rows]
    is_numbered = all(re.fullmatch(r"[\d.)\s•*–-]*", cells[0]) for _, cells in rows)
    return (
        len(widths) == 1
        and min(widths) > 1
        and any(any(row[1:]) for row in filled)
        and not (has_leading_spaces or is_numbered)
    )


def _build_topics(rows: list[Row], roles: list[str], language: str) -> dict[int, TopicState]:
    topics: dict[int, TopicState] = {}
    ids: dict[tuple[int | None, str], int] = {}
    parents: dict[int, tuple[int, str]] = {}
    path: list[int] = []
    for line, row in rows:
        cells = list(zip(roles, map(str.strip, row), strict=False))
        names = [cell for role, cell in cells if role == "name"]
        if not any(names):
            continue
        cells_by_role = {role: cell for role, cell in cells if cell}
        del path[next(level for level, name in enumerate(names) if name) :]  # Blanks repeat the row above.
        for name in filter(None, names):
            if len(name) > MAX_NAME_LENGTH:
                raise UserError(
                    f"Line {line:,} has a name of over {MAX_NAME_LENGTH} characters. "
                    "Begin with a row of headings, such as Label and Scope note."
                )
            parent = path[-1] if path else None
            key = _normalize_text(name) + "\n" + _normalize_text(cells_by_role.get("parent", ""))
            number = ids.setdefault((parent, key), len(ids) + 1)
            labels = {language: clean_name(name)}
            topics.setdefault(number, TopicState(number, labels, parent, number, named_by_person=True))
            path.append(number)
        topics[number] = _apply_description(topics[number], cells_by_role, language)
        if "parent" in cells_by_role:
            parents[number] = line, cells_by_role["parent"]
    return _resolve_parent_names(topics, parents, language)


def _apply_description(topic: TopicState, cells_by_role: dict[str, str], language: str) -> TopicState:
    alt_labels = [
        clean_name(label)
        for label in re.split(r"[;|\n]", cells_by_role.get("alternatives", ""))
        if label.strip()
    ]
    return replace(
        topic,
        notation=clean_name(cells_by_role["notation"]) if "notation" in cells_by_role else topic.notation,
        scope_notes={language: clean_note(cells_by_role["note"])}
        if "note" in cells_by_role
        else topic.scope_notes,
        alt_labels={language: alt_labels} if alt_labels else topic.alt_labels,
    )


def _parse_number(text: str) -> Decimal | None:
    return Decimal(text) if re.fullmatch(r"\d{1,20}(\.\d{1,20})?([Ee][+-]?\d\d?)?", text) else None


def _resolve_parent_names(
    topics: dict[int, TopicState], parents: dict[int, tuple[int, str]], language: str
) -> dict[int, TopicState]:
    ids_by_name: dict[str, list[int]] = {}
    ids_by_number: dict[Decimal | None, list[int]] = {}  # A spreadsheet may write 520 as 520.0 in one column.
    for topic in topics.values():
        if (notation := _parse_number(topic.notation)) is not None:
            ids_by_number.setdefault(notation, []).append(topic.id)
        for name in {_normalize_text(topic.labels[language]), _normalize_text(topic.notation)}:
            ids_by_name.setdefault(name, []).append(topic.id)
    for number, (line, name) in parents.items():
        matching_ids = ids_by_name.get(_normalize_text(name)) or ids_by_number.get(_parse_number(name), [])
        candidate_ids = [topic_id for topic_id in matching_ids if topic_id != number]
        if len(candidate_ids) != 1:
            raise UserError(
                f"Line {line:,} has the parent “{name[:80]}”, "
                f"but {'several rows have' if candidate_ids else 'no row has'} that name or notation."
            )
        topics[number] = replace(topics[number], parent=candidate_ids[0])
    return topics
