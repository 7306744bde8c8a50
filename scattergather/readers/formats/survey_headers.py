"""The header rows of survey tools' exports."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from scattergather.readers.mapping import normalize_field_name
from scattergather.readers.markup import strip_markup
from scattergather.readers.surveys import ADMINISTRATIVE_NAMES, is_instruction

_IMPORT_ID = re.compile(r"""\{\s*["']?ImportId["']?\s*:""")
_QUALTRICS_CODES = frozenset({"startdate", "enddate", "responseid", "recordeddate", "v1", "v8", "v9"})
_QUALTRICS_DATE_CODES = frozenset({"StartDate", "EndDate", "RecordedDate"})
_QUESTION_CODE = re.compile(r"Q(?:ID)?\d[\w.#]*")
_SURVEYMONKEY_KINDS = frozenset({"Response", "Open-Ended Response"})
_MAX_TITLE_ROWS = 10


class SurveyHeader(NamedTuple):
    tool: str
    end: int  # The index of the first response.
    names: list[str]
    codes: Sequence[str] = ()  # Qualtrics' short name of each column, such as "Q2".
    options: Sequence[tuple[str, str]] = ()  # SurveyMonkey's question and option of each column.


def detect_survey_header(rows: Sequence[list[str]]) -> SurveyHeader | None:
    """Return the header among the first non-empty `rows` if it is that of Qualtrics or SurveyMonkey."""
    for index, (first_row, second_row) in enumerate(pairwise(rows[:_MAX_TITLE_ROWS])):
        third_row = rows[index + 2] if index + 2 < len(rows) else []
        # CSV and TSV have a third row of import ids. Excel files and the legacy format do not.
        if _has_import_ids(second_row):
            return SurveyHeader("Qualtrics", index + 2, first_row)
        if _has_import_ids(third_row) or _is_qualtrics_header(first_row, second_row):
            names = [_choose_name(*cells) for cells in zip_longest(first_row, second_row, fillvalue="")]
            return SurveyHeader("Qualtrics", index + 2 + _has_import_ids(third_row), names, first_row)
        if _is_surveymonkey_header(first_row, second_row):
            return _join_surveymonkey_rows(first_row, second_row, index + 2)
    return None


def has_grouping_row(rows: Sequence[list[str]]) -> bool:
    """Return whether the first of `rows` only names groups of the questions in the second."""
    if len(rows) < 4:
        return False
    groups, names, *responses = rows
    # A group that spans columns repeats its name, or leaves the other cells empty.
    has_spans = len(set(filter(None, groups))) < len(names) and any(groups[: len(names)])
    is_counter_header = not groups[0] and all(groups[1:]) and len(set(groups)) == len(groups)
    if not has_spans or is_counter_header or any(map(is_instruction, groups)):
        return False
    if not all(re.search(r"[^\W\d]", name) for name in names):
        return False
    columns = list(zip_longest(*responses, fillvalue=""))
    return all(name not in column for name, column in zip(names, columns, strict=False)) and any(
        is_instruction(name) and 10 * sum(map(is_instruction, column)) <= len(column)
        for name, column in zip(names, columns, strict=False)
    )


def _has_import_ids(row: list[str]) -> bool:
    return 2 * sum(bool(_IMPORT_ID.match(cell)) for cell in row) > sum(map(bool, row))


def _is_qualtrics_header(codes: list[str], labels: list[str]) -> bool:
    pairs = [(code, label) for code, label in zip(codes, labels, strict=False) if len(code) < 60]
    if any(label[:1].isdigit() and not _QUESTION_CODE.fullmatch(code) for code, label in pairs):
        return False
    has_labels = any(
        normalize_field_name(code) in _QUALTRICS_CODES and normalize_field_name(label) in ADMINISTRATIVE_NAMES
        for code, label in pairs
    )
    # In any language, the label of a date column has no digits, unlike a response.
    date_labels = [label for code, label in pairs if code in _QUALTRICS_DATE_CODES]
    has_labels |= len(date_labels) > 1 and all(re.fullmatch(r"\D{3,}", label) for label in date_labels)
    # Users delete the administrative columns.
    question_labels = [label for code, label in pairs if _QUESTION_CODE.fullmatch(code)]
    has_questions = len(question_labels) > 1 and 3 * sum(map(is_instruction, question_labels)) >= 2 * len(
        question_labels
    )
    return (has_labels and codes != labels) or has_questions


def _choose_name(code: str, label: str) -> str:
    """Return the question's text. Administrative columns keep their English names in any language."""
    key = normalize_field_name(code)
    is_translated = key in ADMINISTRATIVE_NAMES and key != normalize_field_name(label)
    return code if is_translated or not label else strip_markup(label)


def _is_surveymonkey_header(questions: list[str], subheadings: list[str]) -> bool:
    if "Open-Ended Response" in subheadings and "Open-Ended Response" not in questions:
        return True
    keys = [normalize_field_name(cell[:60]) for cell in questions[:2]]
    return keys == ["respondentid", "collectorid"] and not any(subheadings[:2])


def _join_surveymonkey_rows(questions: list[str], subheadings: list[str], end: int) -> SurveyHeader:
    """A question that spans several columns is named only in the first of them."""
    names, options, question = [], [], ""
    for cell, subheading in zip_longest(questions, subheadings, fillvalue=""):
        question = strip_markup(cell) or (question if subheading else "")
        is_option = bool(subheading) and subheading not in _SURVEYMONKEY_KINDS
        names.append(f"{question} - {subheading}" if is_option else question)
        options.append((question, subheading if is_option else ""))
    return SurveyHeader("SurveyMonkey", end, names, options=options)
