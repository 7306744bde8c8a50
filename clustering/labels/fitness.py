"""Orthographic heuristics that score a word or phrase's suitability as a label, from 0 to 1."""

import re
from collections.abc import Sequence

from clustering.labels.word_lists import (
    BROAD_WORDS,
    ENGLISH_NOTE_WORDS,
    FILLER_WORDS,
    PHRASE_ENDINGS,
    VAGUE_WORDS,
)
from clustering.text.scanner import is_unspaced

_LETTER = re.compile(r"[^\W\d_]")
_CONTRACTION = re.compile(r"(?i)['’](?:ve|re|m|ll|d|t)$")
_ADVERB = re.compile(r"[a-z]{2,}(?:al|ful|e|t|s|ng|d|ar|k|n|ow|ab|ib|ri|si)ly")
_PARTICIPLE = re.compile(r"[a-z-]{2,}[a-df-z]ed")
_ADJECTIVE_ENDINGS = ("ical", "onal", "imal", "ial", "ual", "ous", "ive", "ible", "able", "tic", "mic")
_HYPHENATED_MODIFIER = re.compile(r"\w+-[\w-]+ ")
_CLIPPED_WORD = re.compile(r"[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{2,3}")  # "shr", "qtr"
_HIRAGANA = re.compile("[ぁ-ゖ]")
_FITNESS_BY_LENGTH = {2: 1, 3: 0.85, 4: 0.55}
_PENALTY_FACTOR = 0.65


def is_filler_word(word: str) -> bool:
    """Return whether `word` is unusable even inside a phrase."""
    if word.lower() in FILLER_WORDS:
        return not _is_acronym(word)
    if word.isalpha():
        return word.endswith("ly") and _ADVERB.fullmatch(word) is not None
    return word.startswith("\\") or not _LETTER.search(word) or _CONTRACTION.search(word) is not None


def compute_word_fitness(word: str, language: str = "") -> float:
    """Return the suitability of `word` as a label, from 0 to 1. `language` is an ISO 639-1 code."""
    folded = word.lower()
    if is_filler_word(word) or (folded in VAGUE_WORDS and not _is_acronym(word)):
        return 0
    if _HIRAGANA.match(word[-1]):  # A Japanese verb, adjective or suffix.
        return 0 if _HIRAGANA.match(word) else 0.35
    if len(word) == 1:
        return 0.04 if is_unspaced(word) else 0
    if _is_foreign_function_word(word, language):
        return 0
    if _is_non_noun(word, language) or (language == "en" and _CLIPPED_WORD.fullmatch(word)):
        return 0.35
    if language == "en" and len(word) > 6 and word.endswith(_ADJECTIVE_ENDINGS):
        return 0.7
    return 0.6 if folded in BROAD_WORDS or (len(word) == 2 and word.isascii() and word.islower()) else 1


def compute_phrase_fitness(
    phrase: str, all_words: Sequence[str], words: Sequence[str], language: str
) -> float:
    """Return the suitability of `phrase` as a label, from 0 to 1.

    `all_words` are its content words, and `words` are those that are not qualifying numbers or letters.
    """
    *leading, last = words
    is_proper_name = all(word[0].isupper() for word in words)
    if any(map(is_filler_word, leading)) or (
        is_filler_word(last) and PHRASE_ENDINGS.isdisjoint({last, last.lower()})
    ):
        return 0
    if _is_non_noun(last, language) or _HIRAGANA.match(last):
        return 0
    if _is_foreign_function_word(words[0], language) or _is_foreign_function_word(last, language):
        return 0
    if is_proper_name:
        return 1 if len(words) < 4 else 0.8
    # A hyphenated modifier is one specific word, as in "example-based machine translation".
    hyphen_count = len(_HYPHENATED_MODIFIER.findall(phrase))
    vague_count = sum(word.lower() in VAGUE_WORDS for word in _HYPHENATED_MODIFIER.sub("", phrase).split())
    has_connector = phrase.count(" ") + phrase.count("-") >= len(all_words) + sum(
        "-" in word for word in words
    )
    if vague_count == len(words) or (has_connector and (vague_count or len(words) > 2)):
        return 0
    if vague_count and is_filler_word(last):
        return 0
    # "leader Michael Howard" is a description and a name, rather than one term.
    ends_in_proper_name = words[0].islower() and last.istitle() and language != "de"
    return _FITNESS_BY_LENGTH[min(max(len(words) - hyphen_count, 2), 4)] * _PENALTY_FACTOR ** (
        vague_count + has_connector + ends_in_proper_name
    )


def _is_acronym(word: str) -> bool:
    """Return whether `word` is a two-letter acronym, such as "US" or "MS"."""
    return len(word) == 2 and word.isupper() and word not in ("RE", "MR")


def _is_foreign_function_word(word: str, language: str) -> bool:
    """Return whether `word` is an English function word in another language's text, as in "[in French]"."""
    return language not in ("en", "", "und") and word.lower() in ENGLISH_NOTE_WORDS


def _is_non_noun(word: str, language: str) -> bool:
    if language == "de":
        return word.islower()
    return language == "en" and word.endswith("ed") and _PARTICIPLE.fullmatch(word) is not None
