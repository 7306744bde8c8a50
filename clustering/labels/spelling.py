"""Selection of the inflection and letter case of a word or phrase by weighted majority vote."""

from functools import partial

import numpy as np

from clustering.labels.phrases import Phrases
from clustering.labels.sampled_text import ADJACENT, AFTER_VERB_CUE, SampledText, WordArrays
from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.jit import compile_cached
from clustering.text.casing import capitalize_first_letter, convert_to_lowercase
from clustering.text.scanner import is_unspaced
from clustering.text.vocabulary import CAPITALIZED, LOWER_CASE

# Prefer standalone plural nouns, as subject headings do: "galaxies", even if "galaxy formation" is more
# frequent.
_MODIFIER_VOTE = 0.4
_VERB_VOTE = 0.3
_FINAL_S_VOTES = {"en": 2.4, "fr": 1.8, "es": 1.8, "pt": 1.8, "de": 0.4}  # In German, mostly a genitive.
# Names are often typed in lower case, but prose rarely gives a common noun a capital,
# except as part of a longer name.
_CAPITAL_VOTE, _CAPITAL_PHRASE_VOTE = 1.7, 1.3
_IN_LONGER_NAME_VOTE = 0.3
_MIN_MEAN_CASE_RELIABILITY = 0.2
_MAX_FORM_COUNT = 12
# An inflection loses this share of its votes over its document count, so that one text cannot decide.
_SINGLE_DOCUMENT_DISCOUNT = 0.7
_FINGERPRINT_MULTIPLIER = 1_000_003
_LETTER_S, _APOSTROPHE_LAST_BYTES = ord("s"), (ord("'"), "’".encode()[-1])
# Shorter all-capitals words are acronyms, as are those of this length with no lower-case occurrence.
_MAX_ACRONYM_LENGTH = 4


def select_spellings(text: SampledText, phrases: Phrases) -> tuple[Integers, Floats]:
    """Return the start of a representative occurrence (or -1) and its mean case reliability, per phrase.

    Both have shape (n_phrases,). Inflection is selected before case, so occurrences in headings still vote on
    inflection.
    """
    phrase_indices, phrase_count = phrases.phrase_indices, len(phrases.clusters)
    plural_votes = np.array([_FINAL_S_VOTES.get(language, 1.0) for language in text.languages])
    inflections, spellings = fingerprints = np.empty((2, len(phrase_indices)), np.int64)
    inflection_votes, case_votes, case_reliability = votes = np.empty((3, len(phrase_indices)))
    table = text.spelling_table
    _compute_votes(text.arrays, phrases, table.offsets, table.data, plural_votes, fingerprints, votes)

    documents = text.arrays.documents.take(phrases.starts)
    select_forms = partial(_select_majority_forms, phrase_indices, documents, phrase_count)
    examples = select_forms(inflections, inflection_votes, _SINGLE_DOCUMENT_DISCOUNT)
    case_votes *= case_reliability * (inflections == inflections[examples].take(phrase_indices))
    examples = select_forms(spellings, case_votes, 0.0)
    is_selected = spellings == spellings[examples].take(phrase_indices)
    selected_counts = np.maximum(np.bincount(phrase_indices, is_selected, phrase_count), 1)
    mean_reliability = (
        np.bincount(phrase_indices, case_reliability * is_selected, phrase_count) / selected_counts
    )
    return np.where(examples < 0, -1, phrases.starts[examples]), mean_reliability


@compile_cached
def _compute_votes(
    text: WordArrays,
    phrases: Phrases,
    spelling_offsets: Integers,
    spelling_bytes: Integers,
    plural_votes: Floats,  # Per cluster.
    fingerprints: Integers,  # Shape (2, n_occurrences): of the inflection, and of the exact spelling.
    votes: Floats,  # Shape (3, n_occurrences): for the inflection, for the case, and the case reliability.
) -> None:
    """Fill `fingerprints` and `votes` for the occurrences of `phrases`."""
    links, cases = text.links, text.cases
    for occurrence, start in enumerate(phrases.starts):
        phrase = phrases.phrase_indices[occurrence]
        end = start + phrases.lengths[phrase] - 1
        # Forms of a stem with equal byte length count as one inflection. Hyphens lengthen the span.
        inflection, spelling, reliability = text.positions[end] - text.positions[start], 0, 1.0
        for word in range(start, end + 1):
            index = text.spellings[word]
            byte_length = spelling_offsets[index + 1] - spelling_offsets[index]
            inflection = inflection * _FINGERPRINT_MULTIPLIER + byte_length
            spelling = spelling * _FINGERPRINT_MULTIPLIER + index
            reliability = min(reliability, text.case_reliability[word])
        fingerprints[0, occurrence], fingerprints[1, occurrence] = inflection, spelling

        last_byte = spelling_offsets[text.spellings[end] + 1] - 2
        is_plural = (
            spelling_bytes[last_byte] == _LETTER_S
            and spelling_bytes[last_byte - 1] not in _APOSTROPHE_LAST_BYTES
        )
        inflection_vote = plural_votes[phrases.clusters[phrase]] if is_plural else 1.0
        inflection_vote *= _MODIFIER_VOTE if links[end] == ADJACENT else 1.0
        inflection_vote *= _VERB_VOTE if text.contexts[start] & AFTER_VERB_CUE else 1.0
        if cases[start] < CAPITALIZED:
            case_vote = 1.0
        elif (links[start - 1] == ADJACENT and cases[start - 1] >= CAPITALIZED) or (
            links[end] == ADJACENT and cases[end + 1] >= CAPITALIZED
        ):
            case_vote = _IN_LONGER_NAME_VOTE
        else:
            case_vote = _CAPITAL_PHRASE_VOTE if end > start else _CAPITAL_VOTE
        votes[0, occurrence], votes[1, occurrence] = inflection_vote, case_vote
        votes[2, occurrence] = reliability


@compile_cached
def _select_majority_forms(
    phrase_indices: Integers,
    documents: Integers,
    phrase_count: int,
    forms: Integers,
    votes: Floats,
    discount: float,
) -> Integers:
    """Return, per phrase, the highest-weighted occurrence of its top-voted form. Ties prefer the earliest."""
    totals = np.zeros((phrase_count, _MAX_FORM_COUNT))
    examples = np.full((phrase_count, _MAX_FORM_COUNT), -1)
    last_documents, document_counts = examples.copy(), totals.copy()
    for vote in range(len(votes)):
        phrase = phrase_indices[vote]
        for slot in range(_MAX_FORM_COUNT if votes[vote] else 0):
            example = examples[phrase, slot]
            if example < 0 or forms[example] == forms[vote]:
                totals[phrase, slot] += votes[vote]
                document_counts[phrase, slot] += documents[vote] != last_documents[phrase, slot]
                last_documents[phrase, slot] = documents[vote]
                if example < 0 or votes[vote] > votes[example]:
                    examples[phrase, slot] = vote
                break
    selected = np.empty(phrase_count, np.int64)
    for phrase in range(phrase_count):
        best = 0
        for slot in range(_MAX_FORM_COUNT):
            totals[phrase, slot] *= 1 - discount / max(document_counts[phrase, slot], 1)
            if totals[phrase, slot] > totals[phrase, best]:
                best = slot
        selected[phrase] = examples[phrase, best]
    return selected


def format_phrase(
    text: SampledText, start: int, length: int, case_reliability: float, language: str
) -> tuple[str, list[str]]:
    """Return the display text and content words of the `length` words of `text` at `start`.

    Letter case is taken from other occurrences if `case_reliability` is low.
    """
    span = slice(text.arrays.positions.item(start), text.arrays.positions.item(start + length - 1) + 1)
    terms = text.tokens.terms[span].tolist()
    tokens = [text.spelling_table[spelling] for spelling in text.tokens.spellings[span].tolist()]
    if tokens[-1].endswith(("'s", "’s")):
        tokens[-1] = tokens[-1][:-2]
    if case_reliability < _MIN_MEAN_CASE_RELIABILITY:
        recased = [
            _restore_prose_case(text, token, term, language)
            for token, term in zip(tokens, terms, strict=True)
        ]
        # If the last word stays capitalized, the phrase is a proper name: "One World Journeys".
        if not (tokens[-1].istitle() and recased[-1].istitle()):
            tokens = recased
    phrase = tokens[0]
    for token, term in zip(tokens[1:], terms[1:], strict=True):
        phrase += " " * _needs_space(phrase[-1], token[0]) + (
            convert_to_lowercase(token, language) if term < 0 else token
        )
    return phrase, [token for token, term in zip(tokens, terms, strict=True) if term >= 0]


def _needs_space(before: str, after: str) -> bool:
    return not (before in "-‐‑'’" or after in "-‐‑" or is_unspaced(before) or is_unspaced(after))


def _restore_prose_case(text: SampledText, word: str, term: int, language: str) -> str:
    """Return `word`, taken from a heading or sentence start, in the case that it has in prose."""
    if term < 0 or term in text.compound_spellings or not (word.istitle() or word.isupper()):
        return word
    lowercase = convert_to_lowercase(word, language)
    capitalized = capitalize_first_letter(lowercase, language)
    positions = np.flatnonzero(text.arrays.words == term)
    prose_cases = text.arrays.cases[positions[text.arrays.case_reliability[positions] == 1]]
    if len(prose_cases):
        case = np.bincount(prose_cases, np.where(prose_cases == LOWER_CASE, 1, _CAPITAL_VOTE)).argmax()
        return lowercase if case == LOWER_CASE else capitalized if case == CAPITALIZED else word
    if word.isupper() and len(word) < _MAX_ACRONYM_LENGTH:
        return word
    for recased in (lowercase, capitalized):
        if recased == word or text.spelling_table.find(recased) >= 0:
            return recased
    return lowercase if word.isalpha() and len(word) > _MAX_ACRONYM_LENGTH else word
