"""RIS. The fields that have no tag share one note: "name: value | name: value"."""

from collections.abc import Iterator

from scattergather.exploration.steps.formats.creators import Creator, pop_creators
from scattergather.exploration.steps.formats.records import (
    ExportRecord,
    ExportSource,
    flatten_value,
    to_strings,
)
from scattergather.exploration.steps.formats.reference_types import ReferenceType, infer_reference_type
from scattergather.exploration.steps.formats.references import (
    collapse_whitespace,
    pop_date_parts,
    standardize_fields,
)

_TAGS = {
    "id": "ID",
    "title": "TI",
    "text": "AB",
    "source": "T2",
    "language": "LA",
    "url": "UR",
    "doi": "DO",
    "volume": "VL",
    "issue": "IS",
    "first_page": "SP",
    "pages": "SP",
    "last_page": "EP",
    "publisher": "PB",
    "place": "CY",
    "edition": "ET",
    "issn_or_isbn": "SN",
    "issn": "SN",
    "isbn": "SN",
    "series": "T3",
    "call_number": "CN",
}
_TAGS_BY_TYPE = {  # By BibTeX entry type.
    "book": {"issue": "M1"},  # The number in a series.
    "patent": {"issue": "SN", "number": "SN"},
    # Importers take SN for the report's number, so an ISBN or ISSN has no tag.
    "techreport": {"issue": "SN", "number": "SN", "isbn": "", "issn": "", "type_of_work": "M3"},
    "phdthesis": {"type_of_work": "M3"},
    "mastersthesis": {"type_of_work": "M3"},
}


def write_ris(export: ExportSource) -> Iterator[bytes]:
    for batch in export.read_batches():
        yield "".join(map(_format_reference, batch)).encode()


def _format_reference(record: ExportRecord) -> str:
    reference_type = infer_reference_type(record)
    standardize_fields(record)
    date = pop_date_parts(record)
    lines = [
        ("TY", reference_type.ris),
        ("PY", "".join(date[:1])),
        ("DA", "/".join(date) if date[1:] else ""),
    ]
    creator_tags = _get_creator_tags(reference_type)
    for role, creators in pop_creators(record).items():
        lines += [(creator_tags[role], _format_creator(creator)) for creator in creators]
    lines += [("KW", subject) for subject in to_strings(record.pop("subjects", None))]
    tags = _TAGS | _TAGS_BY_TYPE.get(reference_type.bibtex, {})
    notes = to_strings(record.pop("notes", None))
    for name, value in record.items():
        text = flatten_value(value)
        if tags.get(name):
            lines.append((tags[name], text))
        elif text and (name, text) != ("type", reference_type.ris):
            notes.append(f"{name}: {text}")
    lines.append(("N1", " | ".join(notes)))
    return (
        "".join(f"{tag}  - {collapse_whitespace(text)}\r\n" for tag, text in lines if text.strip())
        + "ER  - \r\n\r\n"
    )


def _get_creator_tags(reference_type: ReferenceType) -> dict[str, str]:
    """A2 and A3 mean different roles in each type. ED means an editor in all of them."""
    if reference_type.bibtex in ("book", "proceedings"):
        return {"author": "AU", "editor": "A3", "series_editor": "A2"}
    is_part = reference_type.bibtex in ("article", "incollection", "inproceedings")
    return {"author": "AU", "editor": "A2" if is_part else "ED", "series_editor": "A3"}


def _format_creator(creator: Creator) -> str:
    # Importers divide a name at its first comma, so an organization's name must have none.
    return (
        ", ".join(filter(None, creator)) if creator.given_name else creator.family_name.replace(", ", " - ")
    )
