"""Combining two versions of one document, so that a record with fewer fields erases none."""

from typing import Any

import orjson

from scattergather.readers.identity import build_record
from scattergather.readers.records import Record

_DESCRIPTIVE_FIELDS = ("authors", "date", "source", "subjects")


def merge_records(stored: Record, incoming: Record) -> Record:
    """Return `stored` with the non-empty values of `incoming`, or `stored` itself if that changes nothing.

    Raises UnreadableError if the result exceeds the size limit of a record.
    """
    has_fewer_fields = _list_descriptive_fields(incoming) < _list_descriptive_fields(stored)
    # Records that share a DOI come from different databases, which abbreviate the same values differently.
    may_abbreviate = has_fewer_fields and "doi" in incoming.metadata
    title, text = (
        stored_value
        if not value
        or (stored_own_content and not own_content)
        or (may_abbreviate and stored_own_content and _is_abbreviation(value, stored_value))
        else value
        for stored_value, stored_own_content, value, own_content in zip(
            (stored.title, stored.text),
            get_own_content(stored),
            (incoming.title, incoming.text),
            get_own_content(incoming),
            strict=True,
        )
    )
    # The round trip gives dates and tuples the types that they have when they are read from storage.
    incoming_metadata = orjson.loads(orjson.dumps(incoming.metadata))
    metadata = _merge_fields(stored.metadata, incoming_metadata)
    for name in _DESCRIPTIVE_FIELDS:
        applies = may_abbreviate or (has_fewer_fields and name == "date")
        if applies and _is_abbreviation(metadata.get(name), stored.metadata.get(name)):
            metadata[name] = stored.metadata[name]

    # After a column correction, a value that moved must not also stay in its earlier position.
    moved_values = [
        value
        for value, stored_content in ((title, stored.title), (text, stored.text))
        if value != stored_content
    ]
    superseded_originals = {
        "title_as_written" if title != stored.title else "",
        "text_as_written" if text != stored.text else "",
    } - {""}
    for name in stored.metadata.keys() - incoming_metadata.keys():
        is_now_parsed = name == "date_as_written" and metadata.get("date") != stored.metadata.get("date")
        is_superseded = name in superseded_originals
        if metadata[name] in moved_values or is_now_parsed or is_superseded:
            del metadata[name]
    if not incoming.title and title in moved_values:
        title = ""
    if not incoming.text and (text in moved_values or _consists_of_fields(text, incoming)):
        text = ""

    if (title, text, metadata) == (stored.title, stored.text, stored.metadata):
        return stored
    original = (
        (stored.original or incoming.original) if has_fewer_fields else (incoming.original or stored.original)
    )
    return build_record(stored.id, title, text, metadata, incoming.where, original)


def _consists_of_fields(text: str, record: Record) -> bool:
    """Return whether each paragraph of `text` is in a field of `record`, as a deselected answer is."""
    values = (value for value in record.metadata.values() if isinstance(value, str))
    return {paragraph for value in values for paragraph in value.split("\n\n")}.issuperset(text.split("\n\n"))


def subtract_record(stored: Record, legacy_record: Record) -> Record:
    """Return `stored` with only the fields that other files have added to `legacy_record`."""
    metadata = {name: value for name, value in stored.metadata.items() if name not in legacy_record.metadata}
    return build_record(stored.id, "", "", metadata, stored.where)


def get_own_content(record: Record) -> tuple[str, str]:
    """Return the title and the text, each "" if it is only a guessed column such as a reviewer's note.

    `building._keep_guessed_columns` marks such a column by keeping it in the metadata too.
    """
    if "doi" not in record.metadata:
        return record.title, record.text
    guessed_values = [value for name, value in record.metadata.items() if "title" not in name.lower()]
    return (
        "" if record.title in guessed_values else record.title,
        "" if record.text in guessed_values else record.text,
    )


def is_empty(value: Any) -> bool:
    return value in (None, "", [], {})


def _merge_fields(stored: dict[str, Any], incoming: dict[str, Any]) -> dict[str, Any]:
    merged = dict(stored)
    for name, value in incoming.items():
        if isinstance(value, dict) and isinstance(stored.get(name), dict):
            merged[name] = _merge_fields(stored[name], value)
        elif name not in stored or not is_empty(value):
            merged[name] = value
    return merged


def _list_descriptive_fields(record: Record) -> set[str]:
    title, text = get_own_content(record)
    values = {"title": title, "text": text} | {
        name: record.metadata.get(name) for name in _DESCRIPTIVE_FIELDS
    }
    return {name for name, value in values.items() if value}


def _is_abbreviation(value: Any, full_value: Any) -> bool:
    """Return whether `value` is a shorter list than `full_value`, or the start of its letters and digits."""
    if isinstance(value, list) and isinstance(full_value, list):
        return len(value) < len(full_value)
    if not (isinstance(value, str) and isinstance(full_value, str)):
        return False
    prefix, full_text = ("".join(filter(str.isalnum, text.casefold())) for text in (value, full_value))
    return full_text.startswith(prefix)
