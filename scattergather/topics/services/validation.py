"""Validation of language tags and URIs."""

import re

from scattergather.errors import UserError

MAX_URI_LENGTH = 2_000

_LANGUAGE_PATTERN = re.compile(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8}){0,3}")
_URI_PATTERN = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[^\s<>\"{}|\\^`]+")


def clean_language(tag: str) -> str:
    if not _LANGUAGE_PATTERN.fullmatch(tag := tag.strip().replace("_", "-")):
        raise UserError(f"{tag[:40]!r} is not a language code. Use one such as en, de or pt-br.")
    return tag.lower()


def clean_uri(uri: str) -> str:
    if not (len(uri := uri.strip()) <= MAX_URI_LENGTH and uri.isprintable() and _URI_PATTERN.fullmatch(uri)):
        raise UserError(
            f"{uri[:60]!r} is not a URI. Give a whole one, such as https://example.org/subjects/12."
        )
    return uri
