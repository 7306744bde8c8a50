"""Per-document language evidence from scripts and function words."""

from typing import NamedTuple

import numpy as np

from clustering.numerics.jit import compile_cached
from clustering.storage import Array
from clustering.text.characters import SCRIPT_LANGUAGES
from clustering.text.function_words import ALL_LANGUAGES_BIT, LISTED_LANGUAGES
from clustering.text.scanner import WORD
from clustering.text.vocabulary import UPPER_CASE, Vocabulary

MIN_FUNCTION_WORD_MARGIN = 3  # Margin in distinct function words over every other language.
MIN_FUNCTION_WORD_SHARE = 0.12  # Fraction of all words.
MIN_SECOND_LANGUAGE_WORDS = 6  # Distinct function words.
MIN_SECOND_LANGUAGE_SHARE = 0.06  # Fraction of all words.

_LANGUAGE_COUNT, _SCRIPT_COUNT = len(LISTED_LANGUAGES), len(SCRIPT_LANGUAGES)
_DEFAULT_LANGUAGES = np.array([LISTED_LANGUAGES.index(language) for language in SCRIPT_LANGUAGES], np.uint8)


class LanguageEvidence(NamedTuple):
    """Arrays of shape (n_documents,)."""

    scripts: Array
    languages: Array  # Indices into LISTED_LANGUAGES; the script's default unless `is_certain`.
    is_certain: Array
    bilingual: Array  # The bits of both languages, or 0.


def collect_language_evidence(offsets: Array, tokens: Array, vocabulary: Vocabulary) -> LanguageEvidence:
    """Return the evidence of each document. `tokens` indexes `vocabulary` and is delimited by `offsets`."""
    # "DE" and "AI" are acronyms more often than function words.
    language_bits = np.where(
        vocabulary.cases == UPPER_CASE, 0, vocabulary.function_word_bits & (ALL_LANGUAGES_BIT - 1)
    )
    # Ignore single letters, or mathematical symbols would count as Greek.
    is_counted = (vocabulary.kinds == WORD) & (
        (vocabulary.function_word_bits < ALL_LANGUAGES_BIT) | (language_bits != 0)
    )
    scripts = np.where(is_counted, vocabulary.scripts, _SCRIPT_COUNT).astype(np.uint8)
    bits = np.unpackbits(
        language_bits[language_bits != 0].astype("<i8").view(np.uint8).reshape(-1, 8), 1, bitorder="little"
    )
    function_word_ids = np.where(language_bits != 0, np.cumsum(language_bits != 0), 0).astype(np.int32)
    membership = np.concatenate([np.zeros((1, 64), np.uint8), bits]).astype(np.int32)
    script, language, is_certain, bilingual = _score_languages(
        offsets, tokens, scripts, function_word_ids, membership
    )
    return LanguageEvidence(
        script, np.where(is_certain, language, _DEFAULT_LANGUAGES[script]), is_certain, bilingual
    )


@compile_cached
def _score_languages(
    offsets: Array, tokens: Array, scripts: Array, function_word_ids: Array, membership: Array
) -> tuple[Array, Array, Array, Array]:
    """Return the script, language, certainty and bilingual bits of each document.

    `function_word_ids` numbers function words from 1; `membership` has shape (n_function_words + 1, 64).
    """
    document_count = len(offsets) - 1
    script, language = np.zeros(document_count, np.uint8), np.zeros(document_count, np.uint8)
    is_certain, bilingual = np.zeros(document_count, np.bool_), np.zeros(document_count, np.int64)
    occurrence_counts, seen = np.zeros(len(membership), np.int64), np.empty(len(membership) + 1, np.int32)
    script_counts, hits = np.zeros(_SCRIPT_COUNT + 1, np.int64), np.zeros(_LANGUAGE_COUNT, np.int32)
    for row in range(document_count):
        _fill_zeros(script_counts)
        occurrence_counts[0], distinct_count = 1, 0
        for position in range(offsets[row], offsets[row + 1]):
            token = np.uint32(tokens[np.uint64(position)])
            script_counts[scripts[token]] += 1
            word = np.uint32(function_word_ids[token])
            seen[np.uint64(distinct_count)] = word
            distinct_count += occurrence_counts[word] == 0
            occurrence_counts[word] += 1
        word_count = offsets[row + 1] - offsets[row] - script_counts[_SCRIPT_COUNT]
        script_counts[0] //= 2  # Texts in other scripts contain many Latin names.
        script[row] = _find_argmax(script_counts, _SCRIPT_COUNT)
        if distinct_count >= MIN_FUNCTION_WORD_MARGIN:
            _fill_zeros(hits)
            for index in range(distinct_count):
                for candidate in range(_LANGUAGE_COUNT):
                    hits[candidate] += membership[seen[index], candidate]
            first = _find_argmax(hits, _LANGUAGE_COUNT)
            margin, hits[first] = hits[first], 0
            margin -= hits[_find_argmax(hits, _LANGUAGE_COUNT)]
            _fill_zeros(hits)
            first_count = other_count = 0
            for index in range(distinct_count):
                word = seen[index]
                if membership[word, first]:
                    first_count += occurrence_counts[word]
                else:
                    other_count += occurrence_counts[word]
                    for candidate in range(_LANGUAGE_COUNT):
                        hits[candidate] += membership[word, candidate]
            language[row], is_certain[row] = (
                first,
                margin >= MIN_FUNCTION_WORD_MARGIN and first_count >= MIN_FUNCTION_WORD_SHARE * word_count,
            )
            if other_count >= max(MIN_SECOND_LANGUAGE_WORDS, MIN_SECOND_LANGUAGE_SHARE * word_count):
                second = _find_argmax(hits, _LANGUAGE_COUNT)
                bilingual[row] = (
                    (1 << first | 1 << second) if hits[second] >= MIN_SECOND_LANGUAGE_WORDS else 0
                )
        for index in range(distinct_count):
            occurrence_counts[seen[index]] = 0
    return script, language, is_certain, bilingual


@compile_cached
def _fill_zeros(values: Array) -> None:
    for index in range(len(values)):
        values[index] = 0


@compile_cached
def _find_argmax(values: Array, count: int) -> int:
    best_index, max_value = 0, values[0]
    for index in range(1, count):
        if values[index] > max_value:
            best_index, max_value = index, values[index]
    return best_index
