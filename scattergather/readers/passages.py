"""Splitting of long documents into passages, and of survey responses into answers."""

import re
from collections.abc import Iterator

from scattergather.readers.identity import build_record
from scattergather.readers.records import Record

_UNSPACED_CHARACTER = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]")
# Coarsest first: each applies to segments that the previous one left too long. Matches end at a boundary.
_BOUNDARY_PATTERNS = (
    re.compile(r"\n[^\S\n]*\n"),
    re.compile(r"[.!?。！？][\"”’)]?[^\S\n]*\n"),
    re.compile(r"[.!?]\s|[。！？\n]"),
)
_MAX_LENGTH_FACTOR = 6
# The fields that `split_record` adds.
PASSAGE_FIELDS = ("passage_of", "passage", "survey_question")


def split_passages(text: str, min_words: int = 120) -> list[str]:
    """Split `text` at paragraph boundaries into passages of at least `min_words` words.

    A shorter remainder is appended to the last passage.
    """
    ends: list[int] = []
    position = word_count = 0
    for segment in _iter_segments(text, min_words * _MAX_LENGTH_FACTOR, 0):
        position += len(segment)
        word_count += _count_words(segment)
        if word_count >= min_words:
            ends.append(position)
            word_count = 0
    ends[-1:] = [len(text)]
    passages = (text[start:end].strip() for start, end in zip([0, *ends], ends, strict=False))
    return [passage for passage in passages if passage]


def _iter_segments(text: str, max_words: int, level: int) -> Iterator[str]:
    start = 0
    for end in [*(match.end() for match in _BOUNDARY_PATTERNS[level].finditer(text)), len(text)]:
        segment = text[start:end]
        # In a text without blank lines, each line is a paragraph.
        is_undivided = level == 0 and len(segment) == len(text)
        if level + 1 < len(_BOUNDARY_PATTERNS) and (is_undivided or _count_words(segment) > max_words):
            yield from _iter_segments(segment, max_words, level + 1)
        else:
            yield segment
        start = end


def _count_words(text: str) -> int:
    return len(text.split()) + (0 if text.isascii() else len(_UNSPACED_CHARACTER.findall(text)) // 2)


def split_record(record: Record) -> list[Record]:
    """Return one record per answer or else per passage, each referencing `record`, or `[record]`."""
    if record.answers:
        pieces = [(number, text, {"survey_question": question}) for number, question, text in record.answers]
    else:
        pieces = [(number, text, {}) for number, text in enumerate(split_passages(record.text), 1)]
        if len(pieces) < 2:
            return [record]
    # Only the first piece keeps the original text: a copy in each would take quadratic space.
    questions = {answer.question for answer in record.answers}
    first_metadata = {name: value for name, value in record.metadata.items() if name not in questions}
    metadata = {name: value for name, value in first_metadata.items() if name != "text_as_written"}
    return [
        build_record(
            f"{record.id}#{number}",
            record.title,
            text,
            {**(metadata if index else first_metadata), **fields, "passage_of": record.id, "passage": number},
            f"{record.where}, {'column' if record.answers else 'passage'} {number}",
        )
        for index, (number, text, fields) in enumerate(pieces)
    ]
