"""Encoding detection for MARC records, whose leaders often declare the wrong encoding."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property

from scattergather.readers.encodings import create_decoder

DecodeFunction = Callable[[bytes], str]
_HIGH_RUN = re.compile(rb"[\xa0-\xff]+[A-Za-z]?")
_DELIMITER = re.compile(rb"\x1f[0-9a-z]?|[\x1d\x1e]")
_CHARACTER_REFERENCE = re.compile(r"&#x([0-9A-Fa-f]{4});")
# UNIMARC's field 100 names its character sets. 0103 is ASCII with ISO 5426.
_DECLARES_ISO_5426 = re.compile(rb"\x1fa\d{8}[ -~]{14}[a-z]{3}[ -~]0103")
_ISO_5426 = str.maketrans(
    "\xc1\xc2\xc3\xc4\xc5\xc6\xc7\xc8\xc9\xca\xcd\xcf\xd0\xd3\xe1\xe8\xe9\xea\xf1\xf5\xf8\xf9\xfa\xfb",
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0308\u030a\u030b\u030c\u0327\u0328ÆŁØŒæıłøœß",
)


class MarcDecoder:
    def __init__(self, head: bytes) -> None:
        self._sample = b"".join(record for record in head.split(b"\x1d") if not _is_utf8(record))

    def select_decoder(self, record: bytes) -> DecodeFunction:
        if record.isascii():
            return _decode_marc8 if b"\x1b" in record or b"&#x" in record else bytes.decode
        if _is_utf8(record):
            return lambda data: data.decode(errors="replace")
        if b"\x1b" in record:
            return _decode_marc8
        if _DECLARES_ISO_5426.search(record):
            return _decode_iso_5426
        self._sample = self._sample or record
        return self._legacy_decoder

    @cached_property
    def _legacy_decoder(self) -> DecodeFunction:
        runs = _HIGH_RUN.findall(self._sample)
        if sum(map(_is_valid_marc8, runs)) >= 0.8 * len(runs):
            return _decode_marc8
        # Only subfield text is sampled: the detector classifies a record's delimiters as binary data.
        subfields = _DELIMITER.split(self._sample)
        return create_decoder(b"\n".join(subfield for subfield in subfields if not subfield.isascii()))


def _is_utf8(record: bytes) -> bool:
    """Return whether `record` is UTF-8, tolerating a few invalid sequences from truncated fields."""
    text = record.decode(errors="replace")
    return 4 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")) or (
        text.encode() == record
    )


def _is_valid_marc8(run: bytes) -> bool:
    """Return whether `run` is plausible MARC-8: special letters, or accents before a base letter."""
    from pymarc.marc8_mapping import CODESETS

    extended_latin = CODESETS[0x45]
    if len(run) > 4 or not all(byte in extended_latin for byte in run if byte > 127):
        return False
    accents = [byte for byte in run if byte >= 0xE0]
    if not accents:
        return len(run) <= 3
    is_tie = bool({0xEB, 0xEC}.intersection(accents)) and run[-1] < 128  # Romanised Cyrillic has these.
    return run[-1] < 0xE0 and (is_tie or not any(map(unicodedata.combining, _decode_marc8(run))))


def _decode_marc8(data: bytes) -> str:
    if data.isascii() and b"\x1b" not in data:
        text = data.decode()
    else:
        from pymarc import marc8_to_unicode

        text = marc8_to_unicode(data, hide_utf8_warnings=True)
    return _CHARACTER_REFERENCE.sub(lambda match: chr(int(match[1], 16)), text)


def _decode_iso_5426(data: bytes) -> str:
    return re.sub(r"([\u0300-\u036f]+)(.)", r"\2\1", data.decode("latin-1").translate(_ISO_5426))
