"""Conversion of the raw records of one file or sheet to `Record`s."""

from collections.abc import Callable
from typing import Any

from scattergather.readers.columns import PROSE_NAMES
from scattergather.readers.field_inference import apply_options
from scattergather.readers.formats.interface import Fields, FilePart, RawRecord
from scattergather.readers.identity import add_repeat_suffix, build_record, compute_response_id
from scattergather.readers.mapping import FieldMap, FieldMapper, Survey, normalize_field_name
from scattergather.readers.markup import strip_markup
from scattergather.readers.options import ReadOptions
from scattergather.readers.records import Answer, Record
from scattergather.readers.surveys import split_options
from scattergather.readers.values import convert_to_text, normalize_text, sanitize_text

_MAX_GUESSED_CHARACTERS = 500


class RecordBuilder:
    def __init__(
        self,
        part: FilePart,
        columns: tuple[str, ...],
        inferred_map: FieldMap,
        options: ReadOptions,
        get_date_order: Callable[[str], str],
    ) -> None:
        self.field_map, self.missing_columns = apply_options(inferred_map, options, columns, part.aliases)
        self.mapper = FieldMapper(self.field_map, get_date_order)
        self._guessed_columns = _find_guessed_columns(inferred_map, options, columns)
        self._strips_markup = part.may_contain_markup
        self._numbers_repeats = not part.field_map
        self._repeat_counts: dict[int | str, int] = {}
        self._survey = self.field_map.survey
        text_columns = self.field_map.find_role_fields("text", columns)
        # A column's position, unlike its rank in `text_columns`, does not depend on the user's choice.
        self._answer_numbers = {
            name: columns.index(name) + 1
            for name in (text_columns if self.field_map.joins_text else text_columns[:1])
            if options.separate_answers
        }

    def build_record(self, item: RawRecord) -> tuple[Record, bool]:
        """Return the record for `item`, and whether the source gave it an id. Mutates `item.fields`."""
        if self._survey:
            _split_multiple_choices(self._survey, item.fields)
        raw_fields = dict(item.fields) if self._survey or self._answer_numbers else {}
        source_id, title, text, metadata = self.mapper.map_fields(item.fields)
        if self._guessed_columns and "doi" in metadata:
            _keep_guessed_columns(self._guessed_columns, {"title": title, "text": text}, metadata)
        record_id = source_id
        if self._survey:
            answers = [raw_fields.get(name) for name in sorted(self._survey.questions)]
            record_id = source_id or compute_response_id(answers, metadata.get("date", ""))
            _keep_open_answers(self._survey, raw_fields, metadata)
        # Most records have no markup, and this test is much faster than a function call for each value.
        short_values = f"{title}{metadata.get('authors')}{metadata.get('subjects')}{metadata.get('source')}"
        may_have_markup = "<" in text or "&" in text or "<" in short_values or "&" in short_values
        if may_have_markup or self.mapper.legacy_date is not None:
            record = self._build_plain_record(record_id, title, text, metadata, item)
        else:
            record = build_record(record_id, title, text, metadata, item.where, item.original)
        if not source_id and self._numbers_repeats:
            add_repeat_suffix(record, self._repeat_counts, record.id if self._survey else record.fingerprint)
        if self._answer_numbers:
            record.answers = tuple(
                Answer(number, name, sanitize_text(answer))
                for name, number in self._answer_numbers.items()
                if (answer := strip_markup(convert_to_text(raw_fields.get(name))))
            )
        return record, bool(source_id)

    def _build_plain_record(
        self, record_id: str, title: str, text: str, metadata: dict[str, Any], item: RawRecord
    ) -> Record:
        plain_title, plain_text, plain_fields = title, text, {}
        if self._strips_markup:
            plain_title, plain_text = strip_markup(title), strip_markup(text)
            plain_fields = _strip_metadata_markup(metadata)
        legacy_fields = {} if self.mapper.legacy_date is None else {"date": self.mapper.legacy_date}
        # Stored content ids are hashes of the values with their markup, and of the legacy date.
        if not record_id and (legacy_fields or plain_fields or (plain_title, plain_text) != (title, text)):
            legacy_metadata = metadata | legacy_fields
            if self.mapper.legacy_date == "":
                del legacy_metadata["date"]
            record_id = build_record("", title, text, legacy_metadata, item.where).id
        metadata.update(plain_fields)
        if plain_title is not title:
            metadata["title_as_written"], title = title, normalize_text(plain_title)
        if plain_text is not text:
            metadata["text_as_written"] = text
        return build_record(record_id, title, plain_text, metadata, item.where, item.original)


def _strip_metadata_markup(metadata: dict[str, Any]) -> dict[str, Any]:
    """Return the plain values of those standard fields in `metadata` that contain markup."""
    plain_fields: dict[str, Any] = {
        name: list(filter(None, map(strip_markup, metadata[name])))
        for name in ("authors", "subjects")
        if name in metadata
    }
    if "source" in metadata:
        plain_fields["source"] = strip_markup(metadata["source"])
    return {name: value for name, value in plain_fields.items() if value != metadata[name]}


def _split_multiple_choices(survey: Survey, fields: Fields) -> None:
    for name, separator in survey.option_separators.items():
        if isinstance(answer := fields.get(name), str):
            fields[name] = split_options(answer, separator)


def _keep_open_answers(survey: Survey, raw_fields: Fields, metadata: dict[str, Any]) -> None:
    """Copy each of several open answers to `metadata`, so that a collection can be clustered by any one."""
    if len(survey.open_questions) > 1:
        for name in survey.open_questions:
            if answer := raw_fields.get(name):
                metadata[name] = strip_markup(convert_to_text(answer))


def _find_guessed_columns(
    inferred_map: FieldMap, options: ReadOptions, columns: tuple[str, ...]
) -> dict[str, str]:
    """Return by role the title and text columns that neither their names nor `options` identify."""
    is_chosen = {"title": bool(options.title_field), "text": bool(options.text_fields)}
    return {
        role: names[0]
        for role in is_chosen
        if inferred_map.is_table
        and not inferred_map.survey
        and not is_chosen[role]
        and (names := inferred_map.find_role_fields(role, columns))
        and normalize_field_name(names[0]) not in PROSE_NAMES
    }


def _keep_guessed_columns(columns: dict[str, str], values: dict[str, str], metadata: dict[str, Any]) -> None:
    """Copy inferred `columns` to `metadata`: one may be a note that an abstract must not overwrite."""
    for role, name in columns.items():
        if 0 < len(values[role]) <= _MAX_GUESSED_CHARACTERS:
            metadata.setdefault(name, values[role])
