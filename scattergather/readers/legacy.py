"""Pairing of records with those that version 0.1 read from the same file.

That version had no readers for surveys, Slack, Zotero RDF or TEI, and converted less LaTeX, so the documents
that it stored have other ids and texts. Reading such a file a second time with `InputFile.is_legacy_reading`
reproduces them, which lets an import update them instead of adding copies.
"""

import re
from collections.abc import Iterable, Iterator

from scattergather.readers.records import Record

_POSITION = re.compile(r"\d+$")


def attach_legacy_records[T](outcomes: Iterable[T], legacy_outcomes: Iterable[object]) -> Iterator[T]:
    """Yield `outcomes`, adding to each record the legacy record at its position. Both are in file order."""
    legacy_records = (outcome for outcome in legacy_outcomes if isinstance(outcome, Record))
    legacy_record = next(legacy_records, None)
    for outcome in outcomes:
        if isinstance(outcome, Record):
            while legacy_record and _parse_position(legacy_record) < _parse_position(outcome):
                legacy_record = next(legacy_records, None)
            if legacy_record and legacy_record.where == outcome.where:
                outcome.legacy_records += (legacy_record,)
        yield outcome


def _parse_position(record: Record) -> int:
    match = _POSITION.search(record.where[-20:])
    return int(match[0]) if match else 0
