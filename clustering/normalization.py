"""Unicode normalization that splits long runs of combining marks, on which it would take quadratic time."""

import re
import unicodedata
from functools import cache
from typing import Literal

MAX_MARK_RUN_LENGTH = 200
_JOINER = "\u034f"  # Combining grapheme joiner, as in the stream-safe format of UAX 15.
_POSSIBLE_MARK_PAIR = re.compile(r"(?:[^\w\0-\x7f]|[\uff9e\uff9f]){2}")


def split_long_mark_runs(text: str) -> str:
    """Return `text` with a joiner inserted after every `MAX_MARK_RUN_LENGTH` consecutive marks."""
    if str.isascii(text) or len(text) <= MAX_MARK_RUN_LENGTH:
        return text
    # A long run yields two adjacent marks in this strided sample, so ordinary text skips the full scan.
    if not _POSSIBLE_MARK_PAIR.search(text[:: MAX_MARK_RUN_LENGTH // 2]):
        return text
    return _compile_mark_run_pattern().sub(_split_mark_run, text)


def normalize_unicode(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Return `text` in the Unicode normalization form `form`, in linear time."""
    return text if str.isascii(text) else unicodedata.normalize(form, split_long_mark_runs(text))


def _split_mark_run(run: re.Match[str]) -> str:
    marks = run[0]
    return _JOINER.join(
        marks[start : start + MAX_MARK_RUN_LENGTH] for start in range(0, len(marks), MAX_MARK_RUN_LENGTH)
    )


@cache
def _compile_mark_run_pattern() -> re.Pattern[str]:
    characters = map(chr, range(0x300, 0x20000))
    marks = "".join(
        character
        for character in characters
        if unicodedata.combining(unicodedata.normalize("NFKD", character)[0])
    )
    return re.compile(f"[{marks}]{{8,}}")
