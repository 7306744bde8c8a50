"""Inference of a table's title, text and id columns from their names and a sample of values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scattergather.readers.columns import (
    COMMON_NAMES,
    NON_TEXT_NAME_PARTS,
    POSSIBLE_TEXT_NAMES,
    POSSIBLE_TITLE_NAMES,
    SUMMARY_NAMES,
)
from scattergather.readers.dates import parse_date
from scattergather.readers.mapping import ROLES, FieldMap, extract_date_text, normalize_field_name
from scattergather.readers.options import ReadOptions
from scattergather.readers.values import convert_to_text, count_words

_PROFILE_ROW_COUNT = 200
_MAX_TITLE_WORDS = 25


@dataclass(frozen=True)
class _ColumnProfile:
    name: str
    mean_word_count: float  # Over non-empty cells.
    fill_ratio: float
    distinct_ratio: float
    is_date_column: bool

    @classmethod
    def from_rows(cls, name: str, rows: Sequence[Mapping[str, Any]]) -> _ColumnProfile:
        values = [row[name] for row in rows if row.get(name) not in (None, "", [])]
        texts = [convert_to_text(value)[:3000] for value in values if not _is_record_list(value)] or [""]
        mean_word_count = sum(count_words(text) for text in texts) / len(texts)
        dates = (parse_date(text) for text in texts)
        is_date_column = all(date and date.is_lossless and len(date.iso) == 10 for date in dates)
        return cls(
            name, mean_word_count, len(values) / len(rows), len(set(texts)) / len(texts), is_date_column
        )


def _is_record_list(value: Any) -> bool:
    return isinstance(value, list) and isinstance(value[0], dict)


def infer_field_map(columns: tuple[str, ...], sample: Sequence[Mapping[str, Any]]) -> FieldMap:
    columns_by_role = {role: COMMON_NAMES.find_role_fields(role, columns) for role in ROLES}
    non_date_names = {
        normalize_field_name(name) for name in columns_by_role["date"] if not _contains_dates(name, sample)
    }
    columns_by_role["date"] = [
        name for name in columns_by_role["date"] if normalize_field_name(name) not in non_date_names
    ]
    titles, texts = columns_by_role["title"], columns_by_role["text"]
    inferred_map = replace(
        COMMON_NAMES,
        date=tuple(name for name in COMMON_NAMES.date if name not in non_date_names),
        id=("id", *_filter_id_columns(columns_by_role["id"], sample)),
        local_id=_filter_id_columns(columns_by_role["local_id"], sample),
    )
    if titles and texts and normalize_field_name(texts[0]) not in SUMMARY_NAMES and columns_by_role["date"]:
        return inferred_map

    rows = sample[:: max(1, len(sample) // _PROFILE_ROW_COUNT)]
    assigned_columns = {
        name
        for names in columns_by_role.values()
        for name in names
        if normalize_field_name(name) not in POSSIBLE_TITLE_NAMES
    }
    profiles = [
        _ColumnProfile.from_rows(name, rows)
        for name in columns
        if name not in assigned_columns and normalize_field_name(name)
    ]
    if not columns_by_role["date"]:
        inferred_map = replace(
            inferred_map,
            date=(*inferred_map.date, *[column.name for column in profiles if column.is_date_column][:1]),
        )
    candidates = [
        column
        for column in profiles
        if column.mean_word_count
        and not column.is_date_column
        and not any(part in normalize_field_name(column.name) for part in NON_TEXT_NAME_PARTS)
    ]
    named_text = _ColumnProfile.from_rows(texts[0], rows) if texts else None
    text = _select_text_column(candidates, bool(titles), named_text)
    if text:
        inferred_map = replace(inferred_map, text=(text.name, *inferred_map.text))
    text = text or named_text
    title = (
        None
        if titles
        else _select_title_column(
            [column for column in candidates if not text or column.name != text.name], text
        )
    )
    if title:
        inferred_map = replace(inferred_map, title=(title.name, *inferred_map.title))
    elif not text and not titles and candidates:
        inferred_map = replace(
            inferred_map,
            title=(max(candidates, key=lambda column: column.mean_word_count * column.distinct_ratio).name,),
        )
    return inferred_map


def _contains_dates(name: str, sample: Sequence[Mapping[str, Any]]) -> bool:
    """Return whether column `name` contains dates. "data" or "published" may contain anything."""
    values = [extract_date_text(row[name]) for row in sample if row.get(name)]
    return normalize_field_name(name) in ("date", "year") or 2 * sum(
        len(value) < 50 and bool(parse_date(value)) for value in values
    ) >= len(values)


def _filter_id_columns(names: list[str], sample: Sequence[Mapping[str, Any]]) -> tuple[str, ...]:
    """Return the columns in `names` whose values in `sample` are distinct enough to be ids."""
    id_columns = []
    for name in names:
        unique_rows = {repr(row): row for row in sample if row.get(name)} if name != "id" else {}
        values = [convert_to_text(row[name]) for row in unique_rows.values()]
        if len(set(values)) >= 0.6 * len(values) and not any(value.count(" ") > 1 for value in values):
            id_columns.append(name)
    return tuple(id_columns)


def _select_text_column(
    candidates: list[_ColumnProfile], has_title: bool, named_column: _ColumnProfile | None
) -> _ColumnProfile | None:
    if named_column and normalize_field_name(named_column.name) not in SUMMARY_NAMES:
        return None

    def is_prose(column: _ColumnProfile) -> bool:
        if named_column:
            return column.mean_word_count > 2 * named_column.mean_word_count and column.mean_word_count >= (
                30 if has_title else 8
            )
        if normalize_field_name(column.name) in POSSIBLE_TEXT_NAMES:
            return column.mean_word_count >= (3 if has_title else 1)
        return column.mean_word_count >= (6 if has_title else 3) and column.distinct_ratio > 0.2

    return max(
        filter(is_prose, candidates),
        key=lambda column: column.mean_word_count * column.fill_ratio,
        default=None,
    )


def _select_title_column(
    candidates: list[_ColumnProfile], text: _ColumnProfile | None
) -> _ColumnProfile | None:
    # A column with repeated values is a category, which must not be clustered as document text.
    distinct_columns = [
        column for column in candidates if column.distinct_ratio >= 0.7 and column.fill_ratio >= 0.5
    ]
    for name in POSSIBLE_TITLE_NAMES:
        for column in distinct_columns:
            if normalize_field_name(column.name) == name:
                return column
    if not text:
        return None
    title_candidates = [
        column
        for column in distinct_columns
        if 2.5 <= column.mean_word_count <= min(_MAX_TITLE_WORDS, text.mean_word_count)
    ]
    return max(title_candidates, key=lambda column: column.mean_word_count, default=None)


def apply_options(
    inferred_map: FieldMap, options: ReadOptions, columns: tuple[str, ...], aliases: Mapping[str, str]
) -> tuple[FieldMap, list[str]]:
    """Return `inferred_map` overridden by `options`, and the option names missing from `columns`.

    `aliases` maps other normalized names that `options` may use to columns.
    """
    choices = {
        "title": (options.title_field,),
        "text": options.text_fields,
        "id": (options.id_field,),
        "date": (options.date_field,),
    }
    column_keys = set(map(normalize_field_name, columns))
    chosen: dict[str, tuple[str, ...]] = {}
    missing: list[str] = []
    for role, option_names in choices.items():
        names = tuple(aliases.get(normalize_field_name(name), name) for name in option_names if name)
        missing += [name for name in names if normalize_field_name(name) not in column_keys]
        if any(normalize_field_name(name) in column_keys for name in names):
            chosen[role] = names
    changes: dict[str, Any] = {**chosen, "joins_text": inferred_map.joins_text or "text" in chosen}
    # A column selected as the text cannot remain the inferred title, and vice versa.
    for role, other_role in (("title", "text"), ("text", "title")):
        if role in chosen and other_role not in chosen:
            used = set(map(normalize_field_name, chosen[role]))
            changes[other_role] = tuple(
                name for name in getattr(inferred_map, other_role) if normalize_field_name(name) not in used
            )
    if options.ignore_ids:
        changes.update(id=(), local_id=())
    return replace(inferred_map, **changes), missing
