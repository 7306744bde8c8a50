"""The interface of a format module: `read_parts` takes an `InputFile` and yields `FilePart`s."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from scattergather.readers.files import InputFile
from scattergather.readers.mapping import FieldMap
from scattergather.readers.records import Notice, Rejection

Fields = dict[str, Any]
# For formats whose readers give their fields the standard names.
STANDARD_FIELD_MAP = FieldMap()


@dataclass(slots=True)
class RawRecord:
    """A record with format-specific field names. A string value may be split later; a list is not."""

    where: str
    fields: Fields
    original: bytes | None = None


PartItem = RawRecord | Rejection | Notice


@dataclass
class FilePart:
    """A file or one sheet. If `field_map` is None, it is inferred from the first records."""

    name: str
    format: str
    items: Iterator[PartItem]
    field_map: FieldMap | None = None
    columns: tuple[str, ...] = ()
    is_whole_file: bool = False
    questions: tuple[str, ...] = ()  # The columns that a survey tool's header declares as questions.
    aliases: Mapping[str, str] = field(default_factory=dict)  # Columns by other normalized names.
    may_contain_markup: bool = True  # False if the reader has already produced plain text.
    has_legacy_reading: bool = False  # Version 0.1 read the records differently.


def build_document_part(
    file: InputFile, format: str, fields: Fields, notices: Iterable[str] = ()
) -> FilePart:
    """Return the part for a `file` that is a single document, identified by its path."""
    items: list[PartItem] = [RawRecord(file.name, {"id": file.document_id, **fields})]
    items += [Notice(f"{file.name} {notice}") for notice in notices]
    return FilePart(
        file.name, format, iter(items), STANDARD_FIELD_MAP, is_whole_file=True, may_contain_markup=False
    )


def group_field_values(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Return the non-empty values of `pairs`, grouped by field name."""
    fields: dict[str, list[str]] = {}
    for name, value in pairs:
        if value:
            fields.setdefault(name, []).append(value)
    return fields
