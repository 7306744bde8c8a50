"""Conversion of rows of cells to records, with header detection."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from statistics import median_high
from typing import cast

from scattergather.readers.columns import KNOWN_NAMES, POSSIBLE_TEXT_NAMES, POSSIBLE_TITLE_NAMES, PROSE_NAMES
from scattergather.readers.formats import tags
from scattergather.readers.formats.interface import FilePart, PartItem, RawRecord
from scattergather.readers.formats.survey_headers import SurveyHeader, detect_survey_header, has_grouping_row
from scattergather.readers.mapping import FieldMap, normalize_field_name
from scattergather.readers.records import Notice, Rejection
from scattergather.readers.surveys import ADMINISTRATIVE_NAMES, is_instruction
from scattergather.readers.values import normalize_text

Row = tuple[int, list[str]]  # (row number, cells)
HEAD_ROWS = 60
_MAX_COLUMN_NAME_LENGTH = 60
_CODE = re.compile(r"[^\s\d]{0,20}\d[\w.,:/%-]{0,40}(?: [\d:]+)?")
_VALUE = re.compile(r"[-+$€£]?\d[\d\s.,:/%-]*|https?://.*")
_PROSE_NAMES = frozenset({*PROSE_NAMES, *POSSIBLE_TITLE_NAMES, *POSSIBLE_TEXT_NAMES})
_RULE_CHARACTERS = "-=_*`~"
_TOTALS = frozenset(
    {"total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "итого", "合计", "合計"}
)
# Null markers in database exports.
_NULLS = frozenset({"", "\\N", "NULL"})


def count_known_names(cells: Sequence[str]) -> int:
    return len(
        KNOWN_NAMES.intersection(
            normalize_field_name(cell) for cell in cells if len(cell) <= _MAX_COLUMN_NAME_LENGTH
        )
    )


def _count_filled_cells(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def find_header(rows: Sequence[list[str]]) -> tuple[int, bool]:
    """Return the index of the table's first row after any title rows, and whether it is a header."""
    if not rows:
        return 0, False
    width = median_high(map(_count_filled_cells, rows[len(rows) // 3 :]))
    start = next(
        (
            index
            for index, row in enumerate(rows)
            if _count_filled_cells(row) >= max(min(width, 2), 0.6 * width)
        ),
        0,
    )
    known_name_counts = [
        count_known_names(row) if not any(map(_VALUE.fullmatch, row[:3])) else 0 for row in rows[: start + 12]
    ]
    best_index = known_name_counts.index(max(known_name_counts))
    if known_name_counts[best_index] >= 2 or (
        known_name_counts[best_index] and width == 1 and best_index <= 3
    ):
        return best_index, True
    return start, _is_header_row(rows[start], rows[start + 1 :], bool(known_name_counts[start]))


def _is_header_row(row: list[str], following_rows: Sequence[list[str]], has_known_name: bool) -> bool:
    """Return whether `row` contains column names rather than the first record."""
    following_rows = [other_row for other_row in following_rows if other_row != row]
    columns = [
        (cell, [other_row[index] for other_row in following_rows if other_row[index : index + 1] > [""]])
        for index, cell in enumerate(row)
        if cell
    ]
    if any(cell in column for cell, column in columns) or _VALUE.fullmatch(row[0]):
        return False
    heads_numbers = any(
        column and not re.search(r"\d", cell) and all(map(_CODE.fullmatch, column))
        for cell, column in columns
    )
    has_data = any(_VALUE.fullmatch(cell) or (len(cell.split()) > 4 and cell[-1] not in "?:") for cell in row)
    is_sentence = len(row) == 1 and (row[0].endswith((".", "!", "。")) or len(row[0].encode()) > 40)
    return has_known_name or heads_numbers or not (has_data or is_sentence)


def build_table_part(
    name: str, format: str, unit: str, rows: Iterator[Row | Rejection], is_legacy_reading: bool = False
) -> FilePart:
    """Return the part for `rows`. `unit` is the word for a row in messages: "line" or "row"."""
    rows = _strip_rows(rows)
    head = list(islice(rows, HEAD_ROWS))
    cells = [row[1] for row in head if not isinstance(row, Rejection)]

    if not is_legacy_reading and (survey_header := detect_survey_header(cells)):
        return _build_survey_part(name, unit, survey_header, cells[: survey_header.end], chain(head, rows))
    start, has_header = find_header(cells)
    has_groups = (
        not is_legacy_reading
        and not count_known_names(cells[start] if cells else [])
        and has_grouping_row(cells[start:])
    )
    if has_groups:
        start, has_header = start + 1, True
    has_long_questions = (
        bool(cells) and not (has_header or is_legacy_reading) and _has_questions(cells[start:])
    )
    has_header |= has_long_questions
    skipped_row_ids = {
        id(row) for row in cells[: start + has_header] if has_header or _count_filled_cells(row) == 1
    }
    body = chain(
        (row for row in head if isinstance(row, Rejection) or id(row[1]) not in skipped_row_ids), rows
    )
    header = cells[start] if has_header else []
    columns = _build_column_names(header or [""] * max(map(len, cells), default=0))
    has_record_type = {"pt", "au", "ti", "so"}.issubset(columns)
    if has_record_type or (_has_web_of_science_tags(columns) and not is_legacy_reading):
        columns = [column.upper() if has_record_type or len(column) == 2 else column for column in columns]
        items = _iter_entries(name, unit, header, columns, body)
        field_map = _choose_web_of_science_map(columns, cells[start + 1 :])
        return FilePart(
            name, "Web of Science", items, field_map, tuple(columns), has_legacy_reading=not has_record_type
        )
    notices = []
    if has_groups or (
        header
        and not count_known_names(header)
        and (has_long_questions or not any(map(is_instruction, header)))
    ):
        names = ", ".join(filter(None, header))
        skipped = f" What stands above them ({start} {unit}s) was skipped." if start else ""
        notices.append(Notice(f"{name}: these were taken as column names: {names}.{skipped}"))
    named_columns = tuple(column for column, cell in zip(columns, header, strict=False) if cell)
    items = chain(notices, _iter_entries(name, unit, header, columns, body))
    return FilePart(
        name, format, items, None, named_columns, has_legacy_reading=has_long_questions or has_groups
    )


def _has_questions(rows: Sequence[list[str]]) -> bool:
    """Return whether only the first of `rows` has an instruction, such as "Please explain your choice."."""
    row, *following_rows = rows
    if len(following_rows) < 2 or any(map(_VALUE.fullmatch, row)):
        return False
    if any(cell in other_row for cell in filter(None, row) for other_row in following_rows):
        return False
    # An answer can be a request too, but a question also addresses the respondent.
    return any(
        is_instruction(cell)
        and re.search(r"\b(?:your?|us|describe|explain)\b", cell, re.IGNORECASE)
        and 3 * sum(is_instruction("".join(other_row[index : index + 1])) for other_row in following_rows)
        <= len(following_rows)
        for index, cell in enumerate(row)
    )


def _has_web_of_science_tags(columns: list[str]) -> bool:
    tag_count = len({"au", "af", "so", "de", "dt", "py", "di", "ut"}.intersection(columns))
    return not {"ti", "ab"}.isdisjoint(columns) and (tag_count >= 2 or "ut" in columns)


def _choose_web_of_science_map(columns: list[str], rows: Sequence[list[str]]) -> FieldMap:
    """ID is Keywords Plus, except in a table without UT and PT whose owner has numbered the rows."""
    field_map = tags.WEB_OF_SCIENCE.field_map
    if "ID" not in columns or "UT" in columns or "PT" in columns:
        return field_map
    index = columns.index("ID")
    has_ids = all(row[index:] and _CODE.fullmatch(row[index]) for row in rows)
    return replace(field_map, id=("ID",), subjects=("DE",)) if has_ids else field_map


def _build_survey_part(
    name: str,
    unit: str,
    header: SurveyHeader,
    header_rows: list[list[str]],
    rows: Iterator[Row | Rejection],
) -> FilePart:
    columns = _build_column_names(header.names)
    # Comparing values also skips the headers of concatenated exports.
    responses = (row for row in rows if isinstance(row, Rejection) or row[1] not in header_rows)
    items = _iter_entries(name, unit, header.names, columns, responses)
    options = {
        column: (normalize_text(question).lower(), option)
        for column, (question, option) in zip(columns, header.options, strict=False)
        if option
    }
    named_columns = tuple(column for column, cell in zip(columns, header.names, strict=True) if cell)
    keys = set(map(normalize_field_name, columns))
    return FilePart(
        name,
        header.tool,
        (_collect_options(item, options) for item in items),
        columns=named_columns,
        questions=tuple(
            column for column in named_columns if normalize_field_name(column) not in ADMINISTRATIVE_NAMES
        ),
        aliases={
            key: column
            for code, column in zip(header.codes, columns, strict=False)
            if (key := normalize_field_name(code)) not in keys
        },
        has_legacy_reading=True,
    )


def _collect_options(item: PartItem, options: dict[str, tuple[str, str]]) -> PartItem:
    """Replace the cells of ticked options, which repeat their subheadings, by one list for each question."""
    if isinstance(item, RawRecord):
        for column, (question, option) in options.items():
            if item.fields.get(column) == option and isinstance(item.fields.setdefault(question, []), list):
                item.fields[question].append(item.fields.pop(column))
    return item


def _strip_rows(rows: Iterator[Row | Rejection]) -> Iterator[Row | Rejection]:
    for row in rows:
        if isinstance(row, Rejection):
            yield row
        elif any(cells := list(map(str.strip, row[1]))):
            yield row[0], cells


def _is_totals_row(cells: list[str]) -> bool:
    label, *sums = filter(None, cells)
    return (
        len(label) < _MAX_COLUMN_NAME_LENGTH
        and normalize_field_name(label) in _TOTALS
        and bool(sums)
        and all(map(_VALUE.fullmatch, sums))
    )


def _build_column_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = normalize_text(cell).lower() or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def _iter_entries(
    name: str, unit: str, header: list[str], columns: list[str], rows: Iterator[Row | Rejection]
) -> Iterator[PartItem]:
    width = len(columns)
    lowered = [cell.lower() for cell in header]
    is_prose = [normalize_field_name(column) in _PROSE_NAMES for column in columns]
    may_have_headings = width >= 3 and any(is_prose) and not is_prose[0]
    # A first column with no name is the row number that pandas and R write.
    first_is_counter = bool(header) and lowered[0] in ("", "unnamed: 0")
    has_warned = False
    for row, next_row in pairwise(chain(rows, [None])):
        if not isinstance(row, tuple):
            yield cast(Rejection, row)
            continue
        number, cells = row
        location = f"{name}, {unit} {number}"
        if header and cells[0].lower() == lowered[0] and [cell.lower() for cell in cells] == lowered:
            continue  # A repeated header in concatenated exports.
        is_heading = may_have_headings and " " in cells[0] and not any(cells[1:])
        is_rule = (
            width > 1 and not cells[0].strip(_RULE_CHARACTERS) and not "".join(cells).strip(_RULE_CHARACTERS)
        )
        if is_heading or is_rule or (next_row is None and _is_totals_row(cells)):
            yield Notice(
                f"{location} is a heading, rule or total, not a record: "
                f"“{normalize_text(' '.join(cells))[:200]}”."
            )
            continue
        if first_is_counter and cells[0].isdigit():
            cells[0] = ""
        fields = {column: cell for column, cell in zip(columns, cells, strict=False) if cell not in _NULLS}
        if len(cells) > width and any(cells[width:]):
            fields.update(
                (f"column {index}", cell) for index, cell in enumerate(cells[width:], width + 1) if cell
            )
            if header and not has_warned:
                has_warned = True
                yield Notice(
                    f"{location} has {len(cells)} cells under a header of "
                    f"{width}, so its values may be in the "
                    "wrong columns. In such rows the extra cells are kept as numbered columns."
                )
        if fields:
            yield RawRecord(location, fields)
