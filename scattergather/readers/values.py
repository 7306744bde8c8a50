"""Conversion of arbitrary field values to the types that a document stores."""

import datetime
import math
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from clustering.normalization import normalize_unicode, split_long_mark_runs
from scattergather.readers import limits
from scattergather.readers.markup import decode_references

# PostgreSQL rejects NUL, UTF-8 has no lone surrogates, and XML has neither of the two non-characters.
_UNSTORABLE = re.compile("[\0\ud800-\udfff\ufffe\uffff]")
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_URL = re.compile(r"\b(?:https?|ftp)://(?:[^\s|;]++|[|;](?!\s|\|?https?:))+", re.IGNORECASE)
_LIST_SEPARATOR = re.compile(r"[;|\n；]")
_QUOTED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_INITIALS = re.compile(r"(?:[^\W\d_]\.[ -]*)+")
# A word, or two characters of a script that is written without spaces.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|(?<!\S)[(\"']?[^\W\d_][^\s/_=@\d\u3040-\u9fff]*")
# JSON keys that bibliographic services use for the name of a person, subject or journal.
_NAME_KEYS = (
    "display_name",
    "name",
    "literal",
    "full_name",
    "fullName",
    "author",
    "label",
    "term",
    "tag",
    "value",
)
_NAME_PARTS = (("family", "given"), ("lastName", "firstName"), ("last_name", "first_name"), ("last", "first"))


def normalize_text(text: str) -> str:
    """Return `text` in NFC form with whitespace collapsed to single spaces."""
    return normalize_unicode("NFC", " ".join(text.split()))


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def sanitize_text(text: str) -> str:
    return _UNSTORABLE.sub(
        lambda match: "" if match[0] in "\0\ufffe\uffff" else "\ufffd", split_long_mark_runs(text)
    )


def sanitize_value(value: Any, depth: int = 0) -> Any:
    """Return `value` as JSON-compatible data that both SQLite and PostgreSQL accept."""
    if depth > limits.MAX_JSON_DEPTH:
        raise RecursionError(f"Nesting depth {depth} exceeds {limits.MAX_JSON_DEPTH}.")
    if isinstance(value, str):
        return sanitize_text(value)
    if isinstance(value, Mapping):
        return {sanitize_text(str(key)): sanitize_value(child, depth + 1) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [sanitize_value(child, depth + 1) for child in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or (isinstance(value, int) and -(2**63) <= value < 2**63):
        return value
    return sanitize_text(convert_to_text(value))


def convert_to_text(value: Any, separator: str = "\n\n") -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if type(value) is int:
        return str(value)
    if isinstance(value, list | tuple):
        return separator.join(filter(None, (convert_to_text(child, separator) for child in value)))
    if isinstance(value, Mapping):
        return _extract_name(value) or convert_to_text(list(value.values()), separator)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def _extract_name(mapping: Mapping[str, Any]) -> str:
    for family_name, given_name in _NAME_PARTS:
        if mapping.get(family_name):
            surname = convert_to_text([mapping.get("non-dropping-particle"), mapping[family_name]], " ")
            return convert_to_text([surname, mapping.get(given_name)], ", ")
    return next((convert_to_text(mapping[key], "; ") for key in _NAME_KEYS if mapping.get(key)), "")


def parse_authors(value: Any) -> list[str]:
    if not isinstance(value, str):
        return _convert_items(value)
    names = _split_list(value)
    if len(names) == 1:
        names = [name for group in re.split(r" (?:and|&) ", names[0]) for name in _split_authors(group)]
    return [name.removeprefix("and ") for name in names]


def _split_authors(text: str) -> list[str]:
    """Split "Ada Byron, Mary Shelley" and "Byron, A., Shelley, M.", but not "Byron, Ada"."""
    parts = _strip_items(text.split(","))
    if len(parts) % 2 == 0 and all(_INITIALS.fullmatch(part) for part in parts[1::2]):
        return [
            f"{family_name}, {given_name}"
            for family_name, given_name in zip(parts[::2], parts[1::2], strict=True)
        ]
    return parts if all(" " in part for part in parts) else [text]


def parse_subjects(value: Any) -> list[str]:
    if not isinstance(value, str):
        return _convert_items(value)
    if "&" in value:  # The semicolon of a character reference is not a separator.
        value = decode_references(value)
    subjects = _split_list(value)
    return _strip_items(re.split("[,，、]", value)) if subjects == _strip_items([value]) else subjects


def _split_list(text: str) -> list[str]:
    if text.startswith(("['", '["', "[]")) and text.endswith("]"):  # A list as pandas writes it.
        return _strip_items([single or double for single, double in _QUOTED_ITEM.findall(text)])
    return _strip_items(_LIST_SEPARATOR.split(text))


def _convert_items(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [text for item in items if (text := item if type(item) is str else convert_to_text(item, ", "))]


def _strip_items(parts: list[str]) -> list[str]:
    return [
        stripped for part in parts if (stripped := part.strip() if part.isascii() else normalize_text(part))
    ]


def extract_doi(value: Any) -> str:
    """Return the first DOI in `value` in lower case (DOIs are case-insensitive), or ""."""
    text = convert_to_text(value, " ")
    match = _DOI.search(unquote(text) if "doi.org/" in text else text)
    return match[0].rstrip(".,;").lower() if match else ""


def extract_url(value: Any) -> str:
    """Return the first HTTP(S) or FTP URL in `value`, or "". Other schemes are unsafe as links."""
    match = _URL.search(value if type(value) is str else convert_to_text(value, " "))
    return match[0] if match else ""


def extract_first_text(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, list):
        return next(filter(None, map(extract_first_text, value)), "")
    return convert_to_text(value, " ")
