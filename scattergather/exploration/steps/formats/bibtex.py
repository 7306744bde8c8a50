"""BibTeX, in UTF-8. Text is escaped, so that LaTeX prints it and never runs it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import xxhash

from scattergather.exploration.steps.formats.creators import Creator, pop_creators
from scattergather.exploration.steps.formats.records import (
    ExportRecord,
    ExportSource,
    flatten_value,
    to_strings,
)
from scattergather.exploration.steps.formats.reference_types import ARTICLE, infer_reference_type
from scattergather.exploration.steps.formats.references import (
    collapse_whitespace,
    pop_date_parts,
    standardize_fields,
)

# Imported entry types that are written unchanged. Zotero discards an entry whose type it does not know.
_ENTRY_TYPE = re.compile(
    "article|book|booklet|collection|conference|electronic|inbook|incollection|inproceedings|inreference|letter"
    "|manual|mastersthesis|misc|mvbook|online|patent|phdthesis|proceedings|report|techreport|thesis|unpublished"
)
_FIELD_NAMES = {
    "id": "source_id",
    "text": "abstract",
    "subjects": "keywords",
    "issue": "number",
    "place": "address",
    "notes": "note",
    "type_of_work": "type",
    "crossref": "original_crossref",  # The entry it names may not be among those exported.
}
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "%&$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\~{}",  # Zotero does not know \textasciitilde or \textbraceleft.
    "^": r"\^{}",
    **{sign: sign + "{}" for sign in "-`'"},  # LaTeX turns doubled ones into ligatures.
}
# BibTeX counts even escaped braces, so one without a counterpart needs a command.
_UNPAIRED_BRACES = {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
# It starts with one character class, which `re` scans for several times faster than for an alternation.
_SPECIAL_CHARACTERS = re.compile(r"([%&$#_\\{}~^`'-])(?:(?<![`'-])|(?=\1))")
_BRACES = re.compile("[{}]")
_NAME_SEPARATOR = re.compile(r"(?i)\band\b|,")
_INVALID_KEY_CHARACTERS = re.compile(r"[^A-Za-z0-9_:./+-]+")
_INVALID_URL_CHARACTERS = re.compile(r"[\\{}]")
_MAX_KEY_LENGTH = 80


def write_bibtex(export: ExportSource) -> Iterator[bytes]:
    used_keys: set[str] = set()  # Only the documents' original citation keys.
    for batch in export.read_batches():
        yield "".join(_format_entry(record, used_keys) for record in batch).encode()


def _format_entry(record: ExportRecord, used_keys: set[str]) -> str:
    reference_type = infer_reference_type(record)
    names = _FIELD_NAMES | {
        "source": reference_type.source_field,
        "publisher": reference_type.publisher_field,
    }
    if "entry_type" not in record:  # In BibTeX, `type` is printed instead of "PhD thesis" or "Report".
        names["type"] = "source_type"
    standardize_fields(record)
    if reference_type == ARTICLE and "issn" not in record:
        names["issn_or_isbn"] = "issn"
    elif reference_type.bibtex in ("book", "incollection"):
        names["issn_or_isbn"] = "isbn"
    elif reference_type.bibtex in ("techreport", "patent"):  # In RIS, their SN tag is the number.
        names["issn_or_isbn"] = "number"
    entry_type = flatten_value(record.pop("entry_type", None))
    if not _ENTRY_TYPE.fullmatch(entry_type):
        record.setdefault("source_type", entry_type)
        entry_type = reference_type.bibtex
    key, date = _choose_citation_key(record, used_keys), pop_date_parts(record)
    fields = {role: " and ".join(map(_format_creator, group)) for role, group in pop_creators(record).items()}
    fields |= {"year": "".join(date[:1]), "date": "-".join(date) if date[1:] else ""}
    if record.get("first_page") and not record.get("pages"):
        pages = to_strings([record.pop("first_page"), record.pop("last_page", None)])
        fields["pages"] = "--".join(map(_escape_latex, pages))
    for field, value in record.items():
        name = names.get(field) or _normalize_field_name(field)
        formatted_value = _format_value(name, value)
        while formatted_value and fields.get(name, formatted_value) not in ("", formatted_value):
            name = f"other_{name}"
        fields[name] = formatted_value or fields.get(name, "")
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{entry_type}{{{key},\n{lines}}}\n\n"


def _choose_citation_key(record: ExportRecord, used_keys: set[str]) -> str:
    """Return the record's citation key if it is valid and unused, else its id, plus a hash if the id was
    altered.
    """
    original_key = flatten_value(record.pop("citation_key", None))
    if (
        original_key
        and original_key.lower() not in used_keys
        and not _INVALID_KEY_CHARACTERS.search(original_key)
    ):
        used_keys.add(original_key.lower())
        return original_key
    source_id: str = record["id"]
    key = _INVALID_KEY_CHARACTERS.sub("-", source_id)[:_MAX_KEY_LENGTH]
    if key == source_id and key.lower() not in used_keys:
        return key
    return f"{key}-{xxhash.xxh32_hexdigest(source_id.encode())}"


@lru_cache(1024)
def _normalize_field_name(field: str) -> str:
    name = re.sub(r"[^a-z0-9_-]+", "_", field.lower()).strip("_")
    return name if name[:1].isalpha() else f"field_{name}"


def _format_value(name: str, value: Any) -> str:
    if name in ("url", "doi"):
        return _INVALID_URL_CHARACTERS.sub(
            lambda match: f"%{ord(match[0]):X}", collapse_whitespace(flatten_value(value))
        )
    return _escape_latex(flatten_value(value))


def _format_creator(creator: Creator) -> str:
    """Return "Family, Suffix, Given". Braces keep a part whole, as the name of an organization must be."""
    parts = map(_escape_latex, filter(None, (creator.family_name, creator.suffix, creator.given_name)))
    is_whole = not creator.given_name and " " in creator.family_name
    return ", ".join(f"{{{part}}}" if is_whole or _NAME_SEPARATOR.search(part) else part for part in parts)


def _escape_latex(text: str) -> str:
    text = collapse_whitespace(text)
    if not _SPECIAL_CHARACTERS.search(text):
        return text
    unpaired_offsets = _find_unpaired_braces(text)
    return _SPECIAL_CHARACTERS.sub(
        lambda match: (_UNPAIRED_BRACES if match.start() in unpaired_offsets else _ESCAPES)[match[0]], text
    )


def _find_unpaired_braces(text: str) -> set[int]:
    opening_offsets: list[int] = []
    closing_offsets = []
    for brace in _BRACES.finditer(text):
        if brace[0] == "{":
            opening_offsets.append(brace.start())
        elif opening_offsets:
            opening_offsets.pop()
        else:
            closing_offsets.append(brace.start())
    return {*opening_offsets, *closing_offsets}
