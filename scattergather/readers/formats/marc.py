"""MARC records in ISO 2709 format. Records are split at terminators; declared lengths are not trusted."""

import re
from collections.abc import Iterator

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import STANDARD_FIELD_MAP, FilePart, PartItem, RawRecord
from scattergather.readers.formats.marc_encodings import MarcDecoder
from scattergather.readers.formats.marc_fields import MarcField, map_marc_fields
from scattergather.readers.records import Rejection, UnreadableError, describe_read_error

_RECORD_END, _FIELD_END, _SUBFIELD = b"\x1d", b"\x1e", b"\x1f"
_LEADER_LENGTH, _DIRECTORY_ENTRY_LENGTH = 24, 12
_LEADER_AND_DIRECTORY = re.compile(rb"[ -~]{24}(?:[\w ]{3}\d{9})+\x1e")
# A record without its terminator is directly followed by the next leader.
_NEXT_RECORD = re.compile(rb"\d{5}[a-z][ -~]{4}22\d{5}[ -~]{3}45[ -~]{2}(?:\w{3}\d{9})+\x1e")


def read_parts(file: InputFile) -> Iterator[FilePart]:
    yield FilePart(file.name, "MARC", _iter_entries(file), STANDARD_FIELD_MAP)


def _iter_entries(file: InputFile) -> Iterator[PartItem]:
    decoder = MarcDecoder(file.head)
    for number, record in enumerate(_iter_records(file), 1):
        location = f"{file.name}, record {number}"
        try:
            fields = list(_iter_fields(record, decoder))
            yield RawRecord(
                location, map_marc_fields(record[:_LEADER_LENGTH].decode(), fields), record + _RECORD_END
            )
        except ValueError as error:
            yield Rejection(location, describe_read_error(error))


def _iter_records(file: InputFile) -> Iterator[bytes]:
    remainder = b""
    for block in file.iter_blocks():
        *records, remainder = (remainder + block).split(_RECORD_END)
        for record in records:
            yield from _split_unterminated_records(record)
        if len(remainder) > limits.MAX_RECORD_CHARACTERS:
            raise UnreadableError(limits.format_record_length_error())
    if not file.read_error:
        yield from _split_unterminated_records(remainder)


def _split_unterminated_records(data: bytes) -> Iterator[bytes]:
    data = data.lstrip(b"\r\n\0\x1a\xef\xbb\xbf")
    if not data.strip():
        return
    starts = [0]
    if data[:5] != b"%05d" % (len(data) + 1):
        starts += [match.start() for match in _NEXT_RECORD.finditer(data, 1)]
    for start, end in zip(starts, [*starts[1:], len(data)], strict=True):
        yield data[start:end]


def _iter_fields(record: bytes, decoder: MarcDecoder) -> Iterator[MarcField]:
    start = _LEADER_AND_DIRECTORY.match(record)
    if not start:
        raise UnreadableError(f"The leader or directory of this {len(record):,}-byte record is damaged.")
    entries = [
        record[offset : offset + _DIRECTORY_ENTRY_LENGTH]
        for offset in range(_LEADER_LENGTH, start.end() - 1, _DIRECTORY_ENTRY_LENGTH)
    ]
    entries.sort(key=lambda entry: entry[7:])
    contents = record[start.end() :].rstrip(b"\r\n").removesuffix(_FIELD_END).split(_FIELD_END)
    if len(contents) != len(entries):
        raise UnreadableError(
            f"The record lists {len(entries)} fields but holds {len(contents)}: it is damaged."
        )
    if not record.rstrip(b"\r\n").endswith(_FIELD_END) and len(contents[-1]) < int(entries[-1][3:7]) - 1:
        raise UnreadableError(f"The record is cut short after {len(record):,} bytes.")
    decode = decoder.select_decoder(record)
    for entry, content in zip(entries, contents, strict=True):
        tag = entry[:3].decode()
        indicators, *subfields = content.split(_SUBFIELD)
        if subfields:
            decoded_subfields = [
                (chr(subfield[0]), decode(subfield[1:])) for subfield in subfields if subfield
            ]
            yield MarcField(tag, indicators.decode("latin-1"), decoded_subfields)
        else:
            yield MarcField(tag, "", [("", decode(content))])
