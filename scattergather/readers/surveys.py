"""Recognition of a table as a survey, and classification of its questions as open or closed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scattergather.readers.columns import COMMON_NAMES, KNOWN_NAMES, NON_TEXT_NAME_PARTS, parse_name_keys
from scattergather.readers.dates import parse_date
from scattergather.readers.mapping import ROLES, FieldMap, Survey, normalize_field_name
from scattergather.readers.values import count_words

_RESPONSE_ID_NAMES = parse_name_keys("response id, respondent id, submission id")
_DATE_NAMES = parse_name_keys(
    "recorded date, end date, completion time, submitted at, submit date (utc), date submitted, "
    "submission date, start date, start time"
)
# The columns that Qualtrics, SurveyMonkey and Microsoft Forms add to the questions.
ADMINISTRATIVE_NAMES = frozenset(
    _RESPONSE_ID_NAMES
    + _DATE_NAMES
    + parse_name_keys(
        "status, ip address, progress, duration (in seconds), finished, recipient last name, "
        "recipient first name, recipient email, external reference, location latitude, location longitude, "
        "distribution channel, user language, response set, collector id, email address, email, name, "
        "first name, last name, custom data 1, last modified time"
    )
)
_INSTRUCTION = re.compile(
    r"[?？؟¿]|^\W*(?:q?\d+\w?\W+)?(?:please|describe|explain|tell us|give us|let us know|what|why|how|which"
    r"|anything|any (?:other|further|additional)|in your|if (?:yes|no|so|not|you)"
    r"|bitte|veuillez|por favor)\s",
    re.IGNORECASE,
)
_QUESTION_CODE = re.compile(r"(?:q|question ?)\d+\w{0,8}(?:\W|$)", re.IGNORECASE)
_CONTACT_QUESTION = re.compile(
    r"\b(?:your|full|first|last|home|postal|mailing|street|e-?mail) (?:name|address|e-?mail|phone)\W*$"
    r"|^(?:address|affiliation)\W*$",
    re.IGNORECASE,
)
_NON_TEXT_NAME = re.compile(
    rf"\b(?:{'|'.join(NON_TEXT_NAME_PARTS)})(?:e?s|[cs]es?)?\b(?! (?:priorit|idea|concern|comment))"
)
# Between the options of a multiple-choice answer: Google's and Microsoft's, Qualtrics', Google Sheets'.
_OPTION_SEPARATORS = (re.compile(r";(?! )"), re.compile(r",(?![ \d])"), re.compile(r", "))
_MIN_QUESTION_WORDS = 6
_MIN_ANSWER_WORDS = 3
_MAX_SCALE_POINTS = 7
_MAX_PROFILED_CHARACTERS = 1000


def is_instruction(name: str) -> bool:
    """Return whether the column `name` is worded as a question or a request."""
    return bool(_INSTRUCTION.search(name))


def infer_survey_map(
    table_map: FieldMap,
    columns: tuple[str, ...],
    sample: Sequence[Mapping[str, Any]],
    declared_questions: tuple[str, ...] = (),
) -> FieldMap | None:
    """Return `table_map` with the open questions as its text, or None if the table is not a survey.

    `declared_questions` are the columns that a survey tool's header identifies as questions.
    """
    named_columns = {role: COMMON_NAMES.find_role_fields(role, columns) for role in ROLES}
    if not declared_questions and (named_columns["text"] or named_columns["doi"]):
        return None
    reserved_names = ADMINISTRATIVE_NAMES | COMMON_NAMES.get_known_names()
    answers_by_column = {
        name: [row[name][:_MAX_PROFILED_CHARACTERS] for row in sample if _is_filled_text(row.get(name))]
        for name in declared_questions
        or (name for name in columns if normalize_field_name(name) not in reserved_names)
    }
    questions = declared_questions or tuple(filter(_is_question, answers_by_column))
    separators = {
        name: separator
        for name, answers in answers_by_column.items()
        if (separator := _detect_option_separator(answers))
    }
    open_questions = tuple(
        name
        for name, answers in answers_by_column.items()
        if name not in separators
        and not _CONTACT_QUESTION.search(name)
        and (name in questions or not _NON_TEXT_NAME.search(name))
        and _has_open_answers(answers)
    )
    timestamps = tuple(name for name in columns[:3] if _is_timestamp_column(name, sample))
    if declared_questions:
        open_questions = open_questions or _select_most_varied(answers_by_column)
    elif set(open_questions).isdisjoint(questions) and (
        named_columns["title"] or not _is_form(open_questions, bool(timestamps))
    ):
        return None
    return replace(
        table_map,
        id=(*table_map.id, *(name for name in _RESPONSE_ID_NAMES if _is_distinct(name, columns, sample))),
        title=tuple(name for name in named_columns["title"] if _is_distinct(name, columns, sample)),
        text=open_questions,
        date=(*_DATE_NAMES, *timestamps, *table_map.date),
        language=(*table_map.language, "user language"),
        joins_text=True,
        survey=Survey(questions or open_questions, open_questions, separators),
    )


def _is_filled_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _is_question(name: str) -> bool:
    return (
        is_instruction(name) or bool(_QUESTION_CODE.match(name)) or count_words(name) >= _MIN_QUESTION_WORDS
    )


def _is_form(open_columns: tuple[str, ...], has_timestamp: bool) -> bool:
    """Return whether `open_columns`, whose names are short ("Likes", "Preference"), hold a form's answers."""
    keys = list(map(normalize_field_name, open_columns))
    if KNOWN_NAMES.intersection(keys[:1]):
        return False
    # The inference for other tables skips a name that contains one of these parts.
    is_skipped = bool(keys) and all(any(part in key for part in NON_TEXT_NAME_PARTS) for key in keys)
    return is_skipped or (has_timestamp and len(keys) > 1)


def _has_open_answers(answers: list[str]) -> bool:
    """Return whether `answers` are free text: phrases that vary more than the points of a scale."""
    word_counts = {answer: count_words(answer) for answer in answers}
    phrases = [answer for answer in answers if word_counts[answer] >= _MIN_ANSWER_WORDS]
    distinct_phrases = set(phrases)
    # "No", "None" and "n/a" can be most of the answers, so only distinct ones are compared.
    if not phrases or 4 * len(distinct_phrases) < len(word_counts):
        return False
    mean_word_count = sum(map(word_counts.__getitem__, distinct_phrases)) / len(distinct_phrases)
    is_varied = len(distinct_phrases) >= 0.7 * len(phrases)
    if len(distinct_phrases) > _MAX_SCALE_POINTS:
        return is_varied or mean_word_count >= 6 or len(distinct_phrases) > 5 * _MAX_SCALE_POINTS
    return mean_word_count >= (4.5 if is_varied else 9)


def _detect_option_separator(answers: list[str]) -> re.Pattern[str] | None:
    """Return the separator if `answers` are combinations of a few options, otherwise None."""
    combinations = set(answers)
    for separator in _OPTION_SEPARATORS:
        option_lists = [split_options(answer, separator) for answer in combinations]
        options = {option for option_list in option_lists for option in option_list}
        use_count = sum(map(len, option_lists))
        # A comma and a space also occur within options ("Yes, often"), so more evidence is required.
        max_option_count = len(combinations) - 1 if separator.pattern == ", " else 0.75 * use_count
        if use_count >= 1.2 * len(combinations) and 0 < len(options) <= max_option_count:
            # Sentences that share a clause are not options.
            return None if sum(option.endswith(".") for option in options) > len(options) / 3 else separator
    return None


def split_options(answer: str, separator: re.Pattern[str]) -> list[str]:
    return [option for part in separator.split(answer) if (option := part.strip())]


def _select_most_varied(answers_by_column: Mapping[str, list[str]]) -> tuple[str, ...]:
    """Return the question with the most words in its distinct answers, or () if no answer has a word."""
    word_counts = {name: sum(map(count_words, set(answers))) for name, answers in answers_by_column.items()}
    name = max(word_counts, key=word_counts.__getitem__)
    return (name,) if word_counts[name] else ()


def _is_timestamp_column(name: str, sample: Sequence[Mapping[str, Any]]) -> bool:
    """Google Forms names this column in the form's language, so its values identify it."""
    values = [row[name] for row in sample[:20] if _is_filled_text(row.get(name))]
    return bool(values) and all(
        re.match(r"\d.{5,20}\d:\d\d", value) and parse_date(value) for value in values
    )


def _is_distinct(name: str, columns: tuple[str, ...], sample: Sequence[Mapping[str, Any]]) -> bool:
    matching_columns = [
        column for column in columns if normalize_field_name(column) == normalize_field_name(name)
    ]
    values = [str(row[column]) for column in matching_columns[:1] for row in sample if row.get(column)]
    return len(set(values)) >= 0.7 * len(values)
