"""Analysis of individual texts: tokens, language evidence, stems and function words."""

from typing import NamedTuple

import numpy as np

from clustering.normalization import normalize_unicode
from clustering.text.function_words import LISTED_LANGUAGES
from clustering.text.language_evidence import collect_language_evidence
from clustering.text.scanner import LITERAL, MAX_TOKEN_LENGTH, scan_text
from clustering.text.vocabulary import Vocabulary


class Word(NamedTuple):
    """The character range and term of one word, and whether it is a function word."""

    start: int
    end: int
    term: str
    is_stop: bool


def extract_words(text: str, language: str | None = None) -> list[Word]:
    """Return the words and numbers of `text`, with the terms that a corpus assigns them in `language`.

    If `language` is None it is detected, falling back to the default for the text's script.
    """
    _, starts, ends, kinds = scan_text(text)
    kept = np.flatnonzero(kinds <= LITERAL)
    spans = list(zip(starts[kept].tolist(), ends[kept].tolist(), strict=True))
    index_by_spelling: dict[str, int] = {}
    spellings = (normalize_unicode("NFC", text[start:end])[:MAX_TOKEN_LENGTH] + "\0" for start, end in spans)
    tokens = np.fromiter(
        (index_by_spelling.setdefault(spelling, len(index_by_spelling)) for spelling in spellings), np.int32
    )
    distinct_kinds = np.zeros(len(index_by_spelling), np.uint8)
    distinct_kinds[tokens] = kinds[kept]
    vocabulary = Vocabulary.from_tokens("".join(index_by_spelling), distinct_kinds)
    if language is None:
        language = LISTED_LANGUAGES[
            collect_language_evidence(np.array([0, len(tokens)]), tokens, vocabulary).languages[0]
        ]
    terms = vocabulary.compute_terms(
        np.arange(len(vocabulary)), np.zeros(len(vocabulary), np.uint8), [language]
    ).tolist()
    stop_flags = vocabulary.are_function_words(tokens, language).tolist()
    return [
        Word(*span, terms[token], is_stop)
        for span, token, is_stop in zip(spans, tokens.tolist(), stop_flags, strict=True)
    ]
