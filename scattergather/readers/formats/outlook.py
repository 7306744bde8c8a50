"""Outlook messages (MSG), with the same fields as EML."""

import io
from email.message import Message as MimeMessage

import compressed_rtf
import olefile
from oxmsg import Message

from scattergather.readers import limits
from scattergather.readers.encodings import decode_bytes
from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import STANDARD_FIELD_MAP, FilePart, RawRecord
from scattergather.readers.formats.mail import extract_message_fields
from scattergather.readers.formats.rtf import convert_rtf
from scattergather.readers.formats.webpage import extract_visible_text
from scattergather.readers.records import UnreadableError
from scattergather.readers.values import normalize_text

# Property ids, from [MS-OXPROPS].
_DISPLAY_CC, _DISPLAY_TO, _DELIVERY_TIME = 0x0E03, 0x0E04, 0x0E06
_RTF_COMPRESSED, _INTERNET_MESSAGE_ID, _IN_REPLY_TO_ID = 0x1009, 0x1035, 0x1042
_SENDER_NAME = 0x0C1A


def is_message(content: bytes) -> bool:
    """Return whether the compound file `content` is a message. Another file may only embed one."""
    if "__properties_version1.0".encode("utf-16-le") not in content:
        return False
    with olefile.OleFileIO(io.BytesIO(content)) as container:
        return bool(container.exists("__properties_version1.0"))


def read_message_part(file: InputFile, content: bytes) -> FilePart:
    _check_streams(content)
    message = Message.load(io.BytesIO(content))

    def get_property(property_id: int) -> str:
        return normalize_text((message.properties.str_prop_value(property_id) or "").rstrip("\0"))

    # A message that was received has Internet headers. One that was sent or drafted has only properties.
    headers = MimeMessage()
    for name, value in message.message_headers.items():
        if value.isascii() and not name.lower().startswith("content-"):
            headers[name] = normalize_text(value)
    header_fields = {name: value for name, value in extract_message_fields(headers).items() if any(value)}
    date = message.sent_date or message.properties.date_prop_value(_DELIVERY_TIME)
    sender = normalize_text((message.sender or "").replace("\0", ""))
    property_fields = {
        "id": get_property(_INTERNET_MESSAGE_ID).strip("<> "),
        "from": sender,
        "authors": [get_property(_SENDER_NAME) or sender.strip("<>")],
        "to": get_property(_DISPLAY_TO),
        "cc": get_property(_DISPLAY_CC),
        "in_reply_to": get_property(_IN_REPLY_TO_ID),
        "date": date.strftime("%Y-%m-%d %H:%M:%S +0000") if date else "",
    }
    content_fields = {
        "title": normalize_text(message.subject.rstrip("\0")),
        "text": _extract_body(message).replace("\r\n", "\n").strip("\0 \t\r\n"),
        "attachments": list(filter(None, (attachment.file_name for attachment in message.attachments))),
    }
    fields = property_fields | header_fields | content_fields
    fields["authors"] = list(filter(None, fields["authors"]))
    record = RawRecord(file.name, fields)
    return FilePart(file.name, "MSG", iter([record]), STANDARD_FIELD_MAP, may_contain_markup=False)


def _check_streams(content: bytes) -> None:
    """Raise UnreadableError if the streams in `content` exceed MAX_MESSAGE_BYTES or are truncated."""
    with olefile.OleFileIO(io.BytesIO(content)) as container:
        streams = [
            entry for entry in container.direntries if entry and entry.entry_type == olefile.STGTY_STREAM
        ]
        # The library loads every stream, and streams that share sectors can exceed the file's size.
        if max(len(content), sum(stream.size for stream in streams)) > limits.MAX_MESSAGE_BYTES:
            limit = limits.format_byte_size(limits.MAX_MESSAGE_BYTES)
            raise UnreadableError(f"The message is larger than the limit of {limit}.")
        # The library returns the remaining bytes of a truncated stream without an error.
        if any(
            len(container.openstream(path).read()) < container.get_size(path) for path in container.listdir()
        ):
            raise UnreadableError("The message is damaged or cut short. Save it again from Outlook.")


def _extract_body(message: Message) -> str:
    if (text := message.body or "").strip("\0 \t\r\n"):
        return text
    if markup := message.html_body:
        return extract_visible_text(markup)
    if not (compressed := message.properties.binary_prop_value(_RTF_COMPRESSED)):
        return ""
    if len(compressed) > limits.MAX_RTF_CHARACTERS // 8:  # The format's highest compression ratio.
        raise UnreadableError(limits.format_record_length_error())
    return convert_rtf(decode_bytes(compressed_rtf.decompress(compressed)))
