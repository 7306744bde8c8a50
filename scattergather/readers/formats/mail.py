"""Single messages and mailboxes."""

import email
import email.header
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.message import Message

from scattergather.readers import limits
from scattergather.readers.encodings import decode_bytes
from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import STANDARD_FIELD_MAP, Fields, FilePart, PartItem, RawRecord
from scattergather.readers.records import Rejection, UnreadableError, describe_read_error
from scattergather.readers.values import normalize_text

# A sentence that starts with "From" is not followed by a header.
_SEPARATOR = re.compile(
    rb"^From (?:\S.{0,200}\d:\d\d.{0,60}\n(?=>?[!-9;-~]+:)|\S*\s?\n(?=[A-Z][\w-]+: ))", re.MULTILINE
)
_HEADERS = {
    "subject": "title",
    "date": "date",
    "to": "to",
    "cc": "cc",
    "list-id": "source",
    "newsgroups": "newsgroups",
    "in-reply-to": "in_reply_to",
    "x-gmail-labels": "labels",
}


def read_parts(file: InputFile) -> Iterator[FilePart]:
    if file.head_text.lstrip().startswith("From "):
        items = (
            _parse_message(f"{file.name}, message {number}", raw)
            for number, raw in enumerate(_iter_messages(file), 1)
        )
        yield FilePart(file.name, "mbox", items, STANDARD_FIELD_MAP, may_contain_markup=False)
    else:
        raw = file.read_text().encode() if _is_utf16(file) else file.read_bytes(limits.MAX_MESSAGE_BYTES)
        message = _parse_message(file.name, raw)
        yield FilePart(file.name, "EML", iter([message]), STANDARD_FIELD_MAP, may_contain_markup=False)


def _is_utf16(file: InputFile) -> bool:
    return file.head.startswith((b"\xff\xfe", b"\xfe\xff"))


def _iter_messages(file: InputFile) -> Iterator[bytes]:
    """Yield the messages of a mailbox as bytes, since each MIME part declares its own encoding."""
    buffer = bytearray()
    for block in (
        (text.encode() for text in file.iter_text_blocks()) if _is_utf16(file) else file.iter_blocks()
    ):
        search_start = max(1, len(buffer) - 2000)
        buffer += block if b"\n" in block else block.replace(b"\r", b"\n")
        start = 0
        for end in [match.start() for match in _SEPARATOR.finditer(buffer, search_start)]:
            if buffer[start:end].strip():
                yield _unescape_from_lines(bytes(buffer[start:end]))
            start = end
        del buffer[:start]
        if len(buffer) > limits.MAX_MESSAGE_BYTES:
            raise UnreadableError(
                f"A message is larger than the limit of {limits.format_byte_size(limits.MAX_MESSAGE_BYTES)}."
            )
    if not file.read_error:
        yield _unescape_from_lines(bytes(buffer))


def _unescape_from_lines(raw: bytes) -> bytes:
    return re.sub(rb"\n>(>*From )", rb"\n\1", raw)


def _parse_message(location: str, raw: bytes) -> PartItem:
    try:
        return RawRecord(
            location,
            extract_message_fields(email.message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip())),
        )
    except (ValueError, LookupError, RecursionError) as error:
        return Rejection(location, describe_read_error(error))


def extract_message_fields(message: Message) -> Fields:
    fields: Fields = {standard_name: _get_header(message, name) for name, standard_name in _HEADERS.items()}
    fields["from"] = sender = _get_header(message, "from")
    name, _, address = sender.partition("<")
    fields["authors"] = [name.strip(' "') or address.strip("> ")]
    fields["id"] = _get_header(message, "message-id").strip("<> ")
    fields["text"] = _extract_body(message).replace("\r\n", "\n").replace("\r", "\n").strip()
    fields["attachments"] = [
        _decode_encoded_words(filename) for part in message.walk() if (filename := part.get_filename())
    ]
    return fields


def _get_header(message: Message, name: str) -> str:
    # `raw_items` keeps unencoded 8-bit text, which `get` would replace.
    raw = next((value for key, value in message.raw_items() if key.lower() == name), "")
    return _decode_encoded_words(_decode_payload(raw.encode("ascii", "surrogateescape"), None))


def _decode_encoded_words(header: str) -> str:
    """Return `header` with its RFC 2047 encoded words decoded."""
    try:
        chunks = email.header.decode_header(normalize_text(header))
    except HeaderParseError:
        return normalize_text(header)
    return normalize_text(
        "".join(
            chunk
            if isinstance(chunk, str)
            else _decode_payload(chunk, charset)
            if charset
            else chunk.decode("raw-unicode-escape", "replace")
            for chunk, charset in chunks
        )
    )


def _decode_payload(data: bytes, charset: str | None) -> str:
    return decode_bytes(data, None if charset == "us-ascii" else charset)


def _extract_body(part: Message) -> str:
    if part.get_content_disposition() == "attachment":
        return ""
    payload = part.get_payload()
    if isinstance(payload, list):
        subparts = [subpart for subpart in payload if isinstance(subpart, Message)]
        if part.get_content_subtype() != "alternative":
            return "\n\n".join(filter(None, map(_extract_body, subparts)))
        subparts.sort(key=lambda subpart: subpart.get_content_type() != "text/plain")
        return next(filter(str.strip, map(_extract_body, subparts)), "")
    if encoding := part.get("content-transfer-encoding"):  # `email` fails on trailing whitespace.
        part.replace_header("content-transfer-encoding", str(encoding).strip())
    data = part.get_payload(decode=True)
    # A multipart message whose boundary is missing is still text.
    if part.get_content_maintype() not in ("text", "multipart") or not isinstance(data, bytes):
        return ""
    text = _decode_payload(data, part.get_content_charset())
    if part.get_content_subtype() == "html":
        from scattergather.readers.formats.webpage import extract_visible_text

        return extract_visible_text(text)
    return text
