"""Adding subject fields to one MARC record, in ISO 2709 or MARCXML, preserving its other fields."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from lxml import etree

from scattergather.errors import UserError
from scattergather.readers.formats.marc_encodings import DecodeFunction, MarcDecoder
from scattergather.topics.services.rdf.statements import INVALID_XML_CHARACTERS

NAMESPACE = "http://www.loc.gov/MARC21/slim"
MAX_FIELD_BYTES, MAX_RECORD_BYTES = 9_999, 99_999

_RECORD_END, _FIELD_END, _SUBFIELD = b"\x1d", b"\x1e", b"\x1f"
_LEADER_LENGTH, _DIRECTORY_ENTRY_LENGTH = 24, 12
_DEFAULT_LEADER = "00000nam a2200000   4500"
_UNIMARC_DECLARES_UNICODE = re.compile(rb"\x1fa[ -~]{26}50")
_UNIMARC_CHARACTER_SETS = re.compile(rb"(\x1fa[ -~]{26})([ -~]{2,8})")


class MarcSubjectField(NamedTuple):
    label: str
    uri: str


class RawMarcField(NamedTuple):
    tag: str
    content: bytes  # Indicators and subfields, as ISO 2709 has them.


def serialize_iso_2709(original: bytes, subjects: Sequence[MarcSubjectField]) -> bytes:
    if _is_xml(original):
        leader, fields = _parse_xml_record(_add_subjects_to_xml(original, subjects))
        return _serialize_record(leader, _declare_unicode(fields))
    leader, fields = _parse_record(original)
    added = _build_subject_fields(fields, subjects)
    if not added:
        return original
    declared = any(tag == "100" and _UNIMARC_DECLARES_UNICODE.search(content) for tag, content in fields)
    is_unicode = declared if _is_unimarc(fields) else leader[9:10] == b"a"
    added = [
        RawMarcField(tag, _encode_text(content.decode(), original, is_unicode)) for tag, content in added
    ]
    index = _find_insertion_index(added[0].tag, [field.tag for field in fields])
    return _serialize_record(leader, [*fields[:index], *added, *fields[index:]])


def serialize_marcxml(original: bytes, subjects: Sequence[MarcSubjectField]) -> bytes:
    source = original if _is_xml(original) else _convert_to_xml(original)
    return bytes(etree.tostring(_add_subjects_to_xml(source, subjects), encoding="utf-8"))


def _is_xml(original: bytes) -> bool:
    return original.startswith(b"<")


def _is_unimarc(fields: list[RawMarcField]) -> bool:
    tags = {field.tag for field in fields}
    return "200" in tags and "245" not in tags


def _build_subject_fields(
    fields: list[RawMarcField], subjects: Sequence[MarcSubjectField]
) -> list[RawMarcField]:
    """Return UTF-8 fields for the `subjects` whose URIs are not yet in `fields`, as after a re-import."""
    tag, indicators, link = ("606", "  ", "3") if _is_unimarc(fields) else ("650", " 7", "0")
    existing_values = {
        part[1:] for field in fields if field.tag == tag for part in field.content.split(_SUBFIELD)
    }
    return [
        RawMarcField(tag, f"{indicators}\x1fa{label}\x1f2local\x1f{link}{uri}".encode())
        for label, uri in subjects
        if uri.encode() not in existing_values
    ]


def _find_insertion_index(tag: str, tags: list[str]) -> int:
    """Return the index after the last numeric tag <= `tag`. Non-numeric local tags can be anywhere."""
    return max(
        (index for index, other_tag in enumerate(tags, 1) if other_tag.isdigit() and other_tag <= tag),
        default=0,
    )


def _parse_record(record: bytes) -> tuple[bytes, list[RawMarcField]]:
    """Return the leader and fields of `record`. Split on terminators, since declared lengths can be wrong."""
    directory, *contents = record[_LEADER_LENGTH:].removesuffix(_RECORD_END).rstrip(b"\r\n").split(_FIELD_END)
    entries = [
        directory[index : index + _DIRECTORY_ENTRY_LENGTH]
        for index in range(0, len(directory), _DIRECTORY_ENTRY_LENGTH)
    ]
    stored = dict(
        zip(sorted(range(len(entries)), key=lambda index: entries[index][7:]), contents, strict=False)
    )
    return record[:_LEADER_LENGTH], [
        RawMarcField(entry[:3].decode(), stored[index]) for index, entry in enumerate(entries)
    ]


def _serialize_record(leader: bytes, fields: list[RawMarcField]) -> bytes:
    directory, body = bytearray(), bytearray()
    for tag, content in fields:
        directory += b"%3.3s%04d%05d" % (tag.encode("ascii", "replace"), len(content) + 1, len(body))
        body += content + _FIELD_END
    base = _LEADER_LENGTH + len(directory) + 1
    length = base + len(body) + 1
    if length > MAX_RECORD_BYTES or any(len(field.content) >= MAX_FIELD_BYTES for field in fields):
        raise UserError("is too long for ISO 2709")
    head = b"%05d%s%05d%s" % (length, leader[5:12], base, leader[17:])
    return head + directory + _FIELD_END + body + _RECORD_END


def _encode_text(text: str, record: bytes, is_unicode: bool) -> bytes:
    """Encode `text` in the character set of `record`, with MARC-8 references for missing characters."""
    if text.isascii():
        return text.encode()
    if record.isascii():
        if is_unicode and b"\x1b" not in record:
            return text.encode()
        record += b"\xe2e"  # Probe the encoding that is detected once it has an accent.
    decode = MarcDecoder(record).select_decoder(record)
    if decode("é".encode()) == "é":
        return text.encode()
    letters, accents = _build_encoding_tables(decode)
    encoded = bytearray()
    for letter in unicodedata.normalize("NFC", text):
        base, *marks = list(unicodedata.normalize("NFD", letter))
        if base in letters and all(mark in accents for mark in marks):
            encoded += bytes([*(accents[mark] for mark in marks), letters[base]])
        elif letter in letters:
            encoded.append(letters[letter])
        else:
            encoded += b"&#x%04X;" % ord(letter)
    return bytes(encoded)


@lru_cache(16)
def _build_encoding_tables(decode: DecodeFunction) -> tuple[dict[str, int], dict[str, int]]:
    """Return the bytes of `decode`'s letters, and those of its prefixed combining accents, by character."""
    letters = {chr(byte): byte for byte in range(128)}
    accents: dict[str, int] = {}
    for byte in range(0xA1, 0x100):
        decoded = decode(bytes([byte]) + b"q")  # No accent composes with a q.
        if len(decoded) == 2 and decoded[1] == "q":
            letters.setdefault(decoded[0], byte)
        elif len(decoded) == 2 and decoded[0] == "q":
            accents.setdefault(decoded[1], byte)
    return letters, accents


def _add_subjects_to_xml(original: bytes, subjects: Sequence[MarcSubjectField]) -> etree._Element:
    record = etree.fromstring(original, etree.XMLParser(resolve_entities=False, huge_tree=True))
    if subjects and (added := _build_subject_fields(_parse_xml_record(record)[1], subjects)):
        index = _find_insertion_index(added[0].tag, [child.get("tag", "") for child in record])
        record[index:index] = [_build_field_element(field, bytes.decode) for field in added]
    return record


def _parse_xml_record(record: etree._Element) -> tuple[bytes, list[RawMarcField]]:
    fields = []
    for child in record.iterchildren("{*}controlfield", "{*}datafield"):
        content = child.text or ""
        if child.tag.endswith("datafield"):
            content = "".join((child.get(name) or " ")[0] for name in ("ind1", "ind2"))
            content += "".join(
                f"\x1f{subfield.get('code', ' ')}{subfield.text or ''}"
                for subfield in child.iterchildren("{*}*")
            )
        fields.append(RawMarcField(child.get("tag", ""), content.encode()))
    leader = record.findtext("{*}leader") or ""
    leader = leader if len(leader) == _LEADER_LENGTH and leader.isascii() else _DEFAULT_LEADER
    return _set_unicode_flag(leader, fields).encode(), fields


def _convert_to_xml(original: bytes) -> bytes:
    leader, fields = _parse_record(original)
    decode = MarcDecoder(original).select_decoder(original)
    record = etree.Element(f"{{{NAMESPACE}}}record", nsmap={None: NAMESPACE})
    etree.SubElement(record, f"{{{NAMESPACE}}}leader").text = _set_unicode_flag(leader.decode(), fields)
    record.extend(_build_field_element(field, decode) for field in _declare_unicode(fields))
    return bytes(etree.tostring(record, encoding="utf-8"))


def _set_unicode_flag(leader: str, fields: list[RawMarcField]) -> str:
    return leader if _is_unimarc(fields) else f"{leader[:9]}a{leader[10:]}"


def _declare_unicode(fields: list[RawMarcField]) -> list[RawMarcField]:
    """Set UNIMARC's 100$a/26-29 to ISO 10646, and clear the additional character sets in 30-33."""
    if not _is_unimarc(fields):
        return fields

    def replace_sets(match: re.Match[bytes]) -> bytes:
        return match[1] + b"50".ljust(len(match[2]))

    return [
        RawMarcField(tag, _UNIMARC_CHARACTER_SETS.sub(replace_sets, content) if tag == "100" else content)
        for tag, content in fields
    ]


def _build_field_element(field: RawMarcField, decode: DecodeFunction) -> etree._Element:
    def decode_text(data: bytes) -> str:
        return INVALID_XML_CHARACTERS.sub(" ", decode(data))

    head, *subfields = field.content.split(_SUBFIELD)
    if not subfields:
        element = etree.Element(f"{{{NAMESPACE}}}controlfield", tag=field.tag)
        element.text = decode_text(head)
        return element
    indicators = decode_text(head).ljust(2)
    element = etree.Element(
        f"{{{NAMESPACE}}}datafield", tag=field.tag, ind1=indicators[0], ind2=indicators[1]
    )
    for subfield in filter(None, subfields):
        etree.SubElement(
            element, f"{{{NAMESPACE}}}subfield", code=decode_text(subfield[:1])
        ).text = decode_text(subfield[1:])
    return element
