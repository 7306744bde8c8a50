"""Mapping of MARC 21 and UNIMARC tags to document fields."""

import re
from typing import NamedTuple

from scattergather.readers.formats.interface import Fields
from scattergather.readers.records import UnreadableError
from scattergather.readers.values import extract_doi, normalize_text


class MarcField(NamedTuple):
    tag: str
    indicators: str
    subfields: list[tuple[str, str]]  # A control field has one, with no code.


# For each field name: tags in order of preference, each followed by its subfield codes.
_MARC_21 = {
    "title": "245ab 245kfnp 240a 130a 246ab",
    "text": "520ab 505atr",
    "authors": "100aq 110ab 111a 700aq 710ab 711a",
    "group_authors": "110ab 111a 710ab 711a",
    "date": "264c 260c",
    "source": "773t 490a 440a",
    "subjects": "600atvxyz 610abtvxyz 611avxyz 630avxyz 648avxyz 650abvxyz 651avxyz "
    "653a 655avxyz 689a 690avxyz",
    "language": "041a",
    "url": "856u",
    "doi": "024a",
    "part": "245np",
    "responsibility": "245c",
    "publisher": "264b 260b",
    "place": "264a 260a",
    "edition": "250a",
    "isbn": "020a",
    "issn": "022a",
    "notes": "500a",
    "call_number": "050ab 082a 080a 090ab",
}
_UNIMARC = {
    "title": "200ae",
    "text": "330a 327a",
    "authors": "700ab 701ab 702ab 710ab 711ab 712ab",
    "group_authors": "710ab 711ab 712ab",
    "date": "214d 210d",
    "source": "461t 463t 225a",
    "subjects": "600abjxyz 601abjxyz 602ajxyz 605ajxyz 606ajxyz 607ajxyz 608ajxyz 610a",
    "language": "101a",
    "url": "856u",
    "doi": "017a",
    "part": "200hi",
    "responsibility": "200fg",
    "publisher": "214c 210c",
    "place": "214a 210a",
    "edition": "205a",
    "isbn": "010a",
    "issn": "011a",
    "notes": "300a",
    "call_number": "680a 676a 675a",
}
_RULES = [
    {name: [(rule[:3], rule[3:]) for rule in rules.split()] for name, rules in scheme.items()}
    for scheme in (_MARC_21, _UNIMARC)
]
_MULTI_TAG_FIELDS = ("text", "authors", "group_authors", "subjects")
# Every other field is also kept under its tag, since the names above take only some of its subfields.
_FULLY_MAPPED_TAGS = frozenset({"001", "245", "200", "520", "330"})
_SUBDIVISIONS = "jvxyz"
# Delimiters of a leading article that sorting ignores.
_NON_SORTING = re.compile("[\x88\x89\x98\x9c]|<<(?=.{1,12}>>)|>>")
_CLOSING_PUNCTUATION = re.compile(r"(?:(?<=[^\W\d_]{2})\.|(?<=[\d)\]])\.|[/:;,=])$")
# A relator term, or the relator code of MARC 21 or UNIMARC.
_EDITOR_ROLE = re.compile(r"(?:joint )?(?:editor|ed\b|edt|hrsg|herausgeber|340)", re.IGNORECASE)
# By position 6 of the leader, for everything but text. MARC 21 and UNIMARC agree on these.
_MATERIAL_TYPES = {
    **dict.fromkeys("cd", "score"),
    **dict.fromkeys("ef", "map"),
    **dict.fromkeys("ij", "sound recording"),
    "g": "video",
    "k": "artwork",
    "r": "object",
}
_NOT_BIBLIOGRAPHIC = {
    "z": "an authority",
    "u": "a holdings",
    "v": "a holdings",
    "x": "a holdings or authority",
    "y": "a holdings",
}


def map_marc_fields(leader: str, record: list[MarcField]) -> Fields:
    by_tag: dict[str, list[MarcField]] = {}
    for field in record:
        by_tag.setdefault(field.tag, []).append(field)
    is_unimarc = "200" in by_tag and "245" not in by_tag
    fields: Fields = {}
    for name, rules in _RULES[is_unimarc].items():
        for tag, codes in rules:
            if tag in by_tag and (name in _MULTI_TAG_FIELDS or not fields.get(name)):
                values = (_join_subfields(name, field, codes, is_unimarc) for field in by_tag[tag])
                fields.setdefault(name, []).extend(filter(None, values))
    if not fields.get("title") and (record_type := _NOT_BIBLIOGRAPHIC.get(leader[6:7])):
        raise UnreadableError(f"It is {record_type} record, which describes no document.")
    fields["authors"] = list(dict.fromkeys(fields.get("authors", ())))
    fields["editors"] = [
        _join_subfields("editors", field, "ab" if is_unimarc else "aq", is_unimarc)
        for field in by_tag.get("702" if is_unimarc else "700", ())
        if any(code in "e4" and _EDITOR_ROLE.match(value) for code, value in field.subfields)
    ]
    fields["doi"] = [doi for value in fields.get("doi", ()) if (doi := extract_doi(value))]
    number, library = _get_control_value(by_tag, "001").strip(), _get_control_value(by_tag, "003").strip()
    # Every library counts its records from 1. This is how MARC itself says whose number it is.
    fields["id"] = f"({library}){number}" if number.isdigit() and library and not is_unimarc else number
    fields["status"] = "deleted" if leader[5:6] == "d" else ""
    fixed_field = _get_control_value(by_tag, "100" if is_unimarc else "008")
    fields["type"] = _infer_type(leader, by_tag, is_unimarc)
    year = fixed_field[9:13] if is_unimarc else fixed_field[7:11]
    if re.fullmatch(r"(1\d|20)\d\d", year):
        fields["date"] = year
    if not is_unimarc and re.fullmatch("[a-z]{3}", fixed_field[35:38]):
        fields["language"] = fixed_field[35:38]
    for tag, tag_fields in by_tag.items():
        if tag not in _FULLY_MAPPED_TAGS:
            fields[f"marc_{tag}"] = [
                _strip_non_sorting_marks(" ".join(value for _, value in field.subfields))
                for field in tag_fields
            ]
    return fields


def _infer_type(leader: str, by_tag: dict[str, list[MarcField]], is_unimarc: bool) -> str:
    """Return the kind of work, from the leader's type and level, and the codes for the nature of contents."""
    material, level = leader[6:7], leader[7:8]
    if material in _MATERIAL_TYPES:
        return _MATERIAL_TYPES[material]
    if material == ("l" if is_unimarc else "m"):
        return "software"
    if level in ("s", "i"):
        return "serial"
    if level in ("a", "b"):
        host = [subfield for field in by_tag.get("773", ()) for subfield in field.subfields]
        is_in_book = any(code == "z" or (code == "7" and value[3:4] == "m") for code, value in host)
        return "chapter" if is_in_book else "article"
    contents = (
        _get_control_value(by_tag, "105")[4:8] if is_unimarc else _get_control_value(by_tag, "008")[24:28]
    )
    if ("328" if is_unimarc else "502") in by_tag or "m" in contents or (is_unimarc and "v" in contents):
        return "thesis"
    if ("p" in contents) if is_unimarc else ("t" in contents or "027" in by_tag or "088" in by_tag):
        return "report"
    return "manuscript" if material == ("b" if is_unimarc else "t") else "book"


def _get_control_value(by_tag: dict[str, list[MarcField]], tag: str) -> str:
    return next((value for field in by_tag.get(tag, ()) for _, value in field.subfields), "")


def _join_subfields(name: str, field: MarcField, codes: str, is_unimarc: bool) -> str:
    text = ""
    for code, raw_value in field.subfields:
        if code and code in codes and (value := _strip_non_sorting_marks(raw_value)):
            if not text:
                text = value
            elif name == "subjects" and (code in _SUBDIVISIONS or code == "a"):
                text = f"{_strip_closing_punctuation(text)} -- {value}"
            elif is_unimarc:  # Its subfields carry no punctuation of their own.
                text = (
                    _strip_closing_punctuation(text)
                    + (" : " if name == "title" else ", ")
                    + value.lstrip(",: ")
                )
            else:
                text = f"{text} {value}"
    return text if name in ("text", "url", "notes") else _strip_closing_punctuation(text)


def _strip_non_sorting_marks(text: str) -> str:
    return normalize_text(_NON_SORTING.sub("", text))


def _strip_closing_punctuation(text: str) -> str:
    """Return `text` without trailing ISBD punctuation. The period after an initial is kept."""
    return _CLOSING_PUNCTUATION.sub("", text).rstrip()
