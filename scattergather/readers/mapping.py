"""Mapping of format-specific fields to document fields, as declared by a `FieldMap`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from clustering.normalization import normalize_unicode
from scattergather.readers.dates import ParsedDate, parse_date
from scattergather.readers.values import (
    convert_to_text,
    extract_doi,
    extract_first_text,
    extract_url,
    parse_authors,
    parse_subjects,
)

ROLES = ("id", "local_id", "title", "text", "authors", "date", "source", "subjects", "language", "url", "doi")
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "authors": parse_authors,
    "source": extract_first_text,
    "language": extract_first_text,
    "url": extract_url,
    "doi": extract_doi,
}
_STANDARD_KEYS = frozenset({*_CONVERTERS, "date", "subjects"})
# Envelopes and namespaces around a field's name: "_source.title", "dc:title", DSpace's "dc.title[en]".
_ENVELOPE = re.compile(
    r"^(?:(?:_source|fields|data|meta|metadata|attributes|properties|dc|dcterms)[.:])+|\[.{0,5}\]$"
)
# "7", "ref12" and "RefWorks:31" only number the records of one export.
_COUNTER = re.compile(
    r"(?:(?:ref|item|rn|refworks|id|key|rec|record|entry|bib|b|r)[-_: ]?)?#?\d{1,5}", re.IGNORECASE
)
# pandas writes an integer column with missing values as floats. Short values may be section numbers.
_FLOAT_FORMATTED_ID = re.compile(r"\d{5,}\.0")
_NULL_IDS = frozenset({"", "-", "n/a", "null", "none", "nan"})


@lru_cache(maxsize=1 << 17)  # Large enough for all the column names of a wide table.
def normalize_field_name(name: str) -> str:
    """Return `name` without case, accents, whitespace, punctuation or namespace prefix."""
    stripped_name = _ENVELOPE.sub("", name.strip().casefold())
    return "".join(char for char in normalize_unicode("NFKD", stripped_name) if char.isalnum())


@dataclass(frozen=True)
class Survey:
    questions: tuple[str, ...]
    open_questions: tuple[str, ...]
    option_separators: Mapping[str, re.Pattern[str]]  # By multiple-choice question.


@dataclass(frozen=True)
class FieldMap:
    """The candidate field names for each document role. The first non-empty field is used.

    `subjects` combines all its fields. `local_id` ranks below the DOI, and is ignored if it is a counter.
    """

    id: tuple[str, ...] = ("id",)
    local_id: tuple[str, ...] = ()
    title: tuple[str, ...] = ("title",)
    text: tuple[str, ...] = ("text",)
    authors: tuple[str, ...] = ("authors",)
    date: tuple[str, ...] = ("date",)
    source: tuple[str, ...] = ("source",)
    subjects: tuple[str, ...] = ("subjects",)
    language: tuple[str, ...] = ("language",)
    url: tuple[str, ...] = ("url",)
    doi: tuple[str, ...] = ("doi",)
    names: Mapping[str, str] = field(default_factory=dict)  # Display names for unmapped fields.
    joins_text: bool = False  # Concatenate all `text` fields instead of using the first.
    is_table: bool = False  # Field names are user-defined, so names and values are preserved.
    survey: Survey | None = None

    def get_known_names(self) -> set[str]:
        return {name for role in ROLES for name in getattr(self, role)}

    def find_role_fields(self, role: str, field_names: tuple[str, ...]) -> list[str]:
        """Return the `field_names` that match `role`, in order of preference."""
        ranks = _rank_names(getattr(self, role))
        matching_names = [name for name in field_names if normalize_field_name(name) in ranks]
        return sorted(matching_names, key=lambda name: (ranks[normalize_field_name(name)], len(name)))


@lru_cache(maxsize=256)
def _rank_names(names: tuple[str, ...]) -> dict[str, int]:
    return {normalize_field_name(name): rank for rank, name in reversed(list(enumerate(names)))}


class FieldMapper:
    """Maps the records of one file. Calls `get_date_order` once per field with an ambiguous date."""

    def __init__(self, field_map: FieldMap, get_date_order: Callable[[str], str]) -> None:
        self._field_map = field_map
        self._get_date_order = lru_cache(maxsize=None)(get_date_order)
        self._get_plan = lru_cache(maxsize=4096)(self._build_plan)
        self.ambiguous_date: str | None = None
        self.legacy_date: str | None = None  # `ParsedDate.legacy_iso` of the last record.

    def map_fields(self, fields: dict[str, Any]) -> tuple[str, str, str, dict[str, Any]]:
        """Return the id ("" if absent), title, text and metadata of a record. Mutates `fields`."""
        plan, standard_roles = self._get_plan(tuple(fields))
        source_id = _extract_source_id(fields, plan["id"])
        title = _extract_text(fields, plan["title"], extract_first_text)
        if self._field_map.joins_text:
            text = convert_to_text([fields.pop(name, None) for name in plan["text"]])
        else:
            text = _extract_text(fields, plan["text"], convert_to_text)
        metadata: dict[str, Any] = {}
        self.legacy_date = None
        for role in standard_roles:
            if role == "date":
                self._extract_date(fields, plan[role], metadata)
            elif role == "subjects":
                subjects = [
                    subject for name in plan[role] for subject in parse_subjects(fields.pop(name, None))
                ]
                if subjects:
                    metadata[role] = list(dict.fromkeys(subjects))
            else:
                self._extract_field(role, fields, plan[role], metadata)
        source_id = source_id or metadata.get("doi") or _find_local_id(fields, plan["local_id"])
        if not self._field_map.is_table:
            fields = self._rename_fields(fields)
        # Rename a remaining field with a standard name: it was outranked, or its value did not parse.
        for name in _STANDARD_KEYS.intersection(fields):
            if (value := fields.pop(name)) not in (None, "", []):
                fields.setdefault(f"{name}_as_written", value)
        metadata.update(fields)
        return source_id, title, text, metadata

    def _build_plan(self, field_names: tuple[str, ...]) -> tuple[dict[str, list[str]], list[str]]:
        plan = {role: self._field_map.find_role_fields(role, field_names) for role in ROLES}
        return plan, [role for role in ROLES if role in _STANDARD_KEYS and plan[role]]

    def _extract_field(
        self, role: str, fields: dict[str, Any], names: list[str], metadata: dict[str, Any]
    ) -> None:
        for name in names:
            raw_value = fields.get(name)
            if raw_value and (value := _CONVERTERS[role](raw_value)):
                metadata[role] = value
                # Keep a "journal" or "venue" column under its original name too.
                is_custom_name = role == "source" and self._field_map.is_table and name != role
                if not is_custom_name and _is_lossless_conversion(raw_value, value, role):
                    del fields[name]
                return

    def _extract_date(self, fields: dict[str, Any], names: list[str], metadata: dict[str, Any]) -> None:
        best: tuple[str, ParsedDate] | None = None
        for name in names:
            parsed = self._parse_date(name, fields.get(name))
            if best and not parsed and not self._field_map.is_table:  # A separate month field.
                parsed = parse_date(f"{best[1].iso} {extract_date_text(fields.get(name))}")
                parsed = parsed and parsed._replace(is_lossless=False)
            # A later field takes precedence only if it has the same year and more precision.
            if parsed and (not best or (len(best[1].iso) == 4 and parsed.iso.startswith(best[1].iso + "-"))):
                best = name, parsed
        if best:
            name, parsed = best
            metadata["date"], self.legacy_date = parsed.iso, parsed.legacy_iso
            if parsed.is_ambiguous and not self.ambiguous_date:
                self.ambiguous_date = extract_date_text(fields[name])
            is_year_column = self._field_map.is_table and len(parsed.iso) == 4 and "year" in name.lower()
            if parsed.is_lossless and not is_year_column:
                del fields[name]

    def _parse_date(self, name: str, value: Any) -> ParsedDate | None:
        text = value if type(value) is str else extract_date_text(value)
        parsed = parse_date(text)
        return parse_date(text, self._get_date_order(name)) if parsed and parsed.is_ambiguous else parsed

    def _rename_fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        renamed: dict[str, Any] = {}
        for name, value in fields.items():
            if value:
                display_name = self._field_map.names.get(name, name)
                is_single = isinstance(value, list) and len(value) == 1
                renamed[name if display_name in renamed else display_name] = value[0] if is_single else value
        return renamed


def extract_date_text(value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], list):  # CSL's [[2003, 5, 1]]
        return convert_to_text(value[0], "-")
    return extract_first_text(value)


def _is_lossless_conversion(raw_value: Any, value: Any, role: str) -> bool:
    """Return whether the converted `value` retains all the information in `raw_value`."""
    if role == "authors" or raw_value == value:
        return True
    if isinstance(raw_value, list) and len(raw_value) > 1:
        return False
    return role == "doi" or extract_first_text(raw_value) == value


def _extract_source_id(fields: dict[str, Any], names: list[str]) -> str:
    for name in names:
        value = extract_first_text(fields.get(name)).strip()
        if value.lower() not in _NULL_IDS:
            if name == "id":
                del fields[name]
            return value[:-2] if value.endswith(".0") and _FLOAT_FORMATTED_ID.fullmatch(value) else value
    return ""


def _find_local_id(fields: dict[str, Any], names: list[str]) -> str:
    values = (extract_first_text(fields.get(name)).strip() for name in names)
    return next(
        (value for value in values if value.lower() not in _NULL_IDS and not _COUNTER.fullmatch(value)), ""
    )


def _extract_text(fields: dict[str, Any], names: list[str], convert: Callable[[Any], str]) -> str:
    for name in names:
        raw_value = fields.pop(name, None)
        if raw_value and type(raw_value) is str:
            return raw_value
        if text := convert(raw_value):
            if convert is extract_first_text and isinstance(raw_value, list) and len(raw_value) > 1:
                fields[f"other_{name}"] = raw_value[1:]
            return text
    return ""
