"""Content-based format detection and dispatch to the format's module."""

import importlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from scattergather.readers.files import InputFile
from scattergather.readers.formats import delimited, tagged
from scattergather.readers.formats.interface import FilePart, PartItem
from scattergather.readers.records import Notice, Rejection, UnreadableError, describe_read_error

_BINARY_SIGNATURES = {
    "office": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "pdf": rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-\d",
    "rtf": rb"(?:\xef\xbb\xbf)?\s{0,10}\{\\rtf",
    "marc": rb"(?:\xef\xbb\xbf)?\s{0,10}[ -~]{12}\d{5}[ -~]{7}\w{3}\d{9}[\w ]*\x1e",
}
_UNSUPPORTED_SIGNATURES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "It is a picture. To import a scan, save it as PDF.",
    rb"Rar!\x1a|7z\xbc\xaf|\x28\xb5\x2f\xfd": "This kind of archive is not read. Unpack it first.",
    rb"SQLite format 3\0": "It is a database. Export its records as CSV or RIS.",
}
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0e-\x19]")
_JSON = re.compile(
    r'\s*(?:(?://|```).*\s*)*+(?:\{\s*["}]|\[\s*(?:\{\s*["}]|\[\s*["\d]|"[^"\n]*"\s*[,\]]|\]\s*\Z))'
)
_BIBTEX = re.compile(r"^[ \t]*@\w+\s*[{(][^\n=]{0,300}(?:,\s*+(?:%.*+\s*+)*+[\w-]+\s*)?=", re.MULTILINE)
_PROLOGUE = r"\s*(?:(?:<\?[^>]*>|<!--.*?-->)\s*)*+"
_HTML = re.compile(
    _PROLOGUE + r"<(?:!doctype\s+html|html|head|body|meta|script)[\s>]", re.IGNORECASE | re.DOTALL
)
_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE)|" + _PROLOGUE + r"<[\w:.-]+(?:\s+[\w:]+=[^<>]*)?>\s*<", re.DOTALL)
_MAIL_HEADERS = re.compile(r"\s*(?:[!-9;-~]+:.*\n(?:[ \t]+\S.*\n)*){2,}")
_MAIL_HEADER = re.compile(
    r"^(from|to|subject|date|received|message-id|mime-version):", re.IGNORECASE | re.MULTILINE
)
_MARKDOWN_SUFFIXES = (".md", ".markdown")


def _is_bibtex(file: InputFile) -> bool:
    """Return whether `file` starts with a BibTeX entry. Prose that quotes entries later does not count."""
    first_entry = _BIBTEX.search(file.head_text[:50_000])
    starts_with_entry = (
        first_entry and len(re.sub(r"%.*|\s", "", file.head_text[: first_entry.start()])) < 150
    )
    return bool(starts_with_entry) or file.suffix == ".bib"


def _is_mail(file: InputFile) -> bool:
    head = file.head_text
    is_mailbox = head.lstrip().startswith("From ")
    headers = _MAIL_HEADERS.match(head.lstrip().partition("\n")[2] if is_mailbox else head)
    names = {name.lower() for name in _MAIL_HEADER.findall(headers[0])} if headers else set()
    if file.suffix == ".txt" and names.isdisjoint({"received", "message-id", "mime-version"}):
        return False  # A memo starts with From, To and Subject too.
    return len(names) >= 2 or (file.suffix in (".eml", ".mbox") and bool(headers or is_mailbox))


# Ordered from the strictest signature. The file suffix decides only if the content is ambiguous.
_TEXT_FORMATS: tuple[tuple[str, Callable[[InputFile], object]], ...] = (
    ("json_records", lambda file: _JSON.match(file.head_text)),
    ("webpage", lambda file: _HTML.match(file.head_text)),
    ("plain", lambda file: file.suffix in _MARKDOWN_SUFFIXES),
    ("webpage", lambda file: file.suffix in (".html", ".htm") and "<" in file.head_text),
    ("xml_records", lambda file: _XML.match(file.head_text)),
    ("delimited", delimited.has_known_header),
    ("tagged", tagged.detect_dialect),
    ("mail", _is_mail),
    ("bibtex", _is_bibtex),
    ("json_records", lambda file: file.suffix in (".json", ".jsonl", ".ndjson")),
    ("delimited", delimited.is_table),
)


def _detect_format_module(file: InputFile) -> str:
    for module, signature in _BINARY_SIGNATURES.items():
        if re.match(signature, file.head):
            return module
    if file.head.count(b"\x1e\x1d", 0, 100_000) > 1 and file.head.count(b"\x1fa", 0, 100_000) > 5:
        return "marc"  # Its first record is damaged.
    for signature, reason in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, file.head):
            raise UnreadableError(reason)
    if not any(text.strip("\ufeff \t\n") for text in chain([file.head_text], file.iter_text_blocks())):
        raise UnreadableError(file.read_error or "The file is empty.")
    start = file.head_text[:4096]
    if len(_CONTROL_CHARACTER.findall(start)) > 4 + len(start) // 50:
        raise UnreadableError("It is neither text nor in a format that can be imported.")
    return next((module for module, matches in _TEXT_FORMATS if matches(file)), "plain")


def read_file_parts(file: InputFile) -> Iterator[FilePart]:
    """Yield the parts of `file`. Any exception from a format library becomes a Rejection item."""
    try:
        module = importlib.import_module(f"{__name__}.{_detect_format_module(file)}")
        for part in module.read_parts(file):
            yield replace(part, items=_iter_guarded_items(file, part))
    except Exception as error:
        yield FilePart(
            file.name, "", iter([Rejection(file.name, file.read_error or describe_read_error(error))])
        )


def _iter_guarded_items(file: InputFile, part: FilePart) -> Iterator[PartItem]:
    last_item = reason = None
    try:
        for last_item in part.items:
            yield last_item
    except Exception as error:
        reason = describe_read_error(error)
    if reason := file.read_error or reason:
        location = getattr(last_item, "where", "").removeprefix(part.name).lstrip(", ")
        yield Rejection(f"{part.name}, after {location}" if location else part.name, reason)
    elif last_item is None:
        yield Notice(f"{part.name} holds no records.")
