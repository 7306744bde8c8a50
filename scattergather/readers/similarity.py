"""Deciding from their content whether two records with one id are versions of the same document."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise
from math import sqrt

from scattergather.readers.merging import get_own_content, is_empty
from scattergather.readers.records import Record

# Scores of `score_match`. `choose_threshold` selects one of them as the minimum for an update.
WEAK_MATCH, MATCH, STRONG_MATCH = 0.3, 0.66, 0.8

_TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")
_NUMBER = re.compile(r"\d+")
# Independent sources do not assign a number this long to different documents, unless it was rounded.
_GLOBAL_ID = re.compile(r"(?!.*E\+).*\d{6}", re.IGNORECASE)
_MAX_COMPARED_CHARACTERS = 200_000
_MAX_TRIGRAM_CHARACTERS = 400
_MIN_DISTINCTIVE_WORDS = 3
_MIN_CONTAINED_WORDS = 6
_MIN_REPETITIONS = 3
_MIN_RETITLED_SIMILARITY = 0.85
_MIN_DOI_TITLE_SIMILARITY = 0.5


def find_repeated_content(records: Sequence[Record]) -> set[str]:
    """Return the titles (without numbers) and texts that recur in `records`, and so identify no document."""
    counts = Counter(_NUMBER.sub("", record.title) for record in records if record.title)
    counts.update(record.text for record in records if record.text)
    min_count = max(2, min(_MIN_REPETITIONS, len(records)))
    return {content for content, count in counts.items() if count >= min_count}


def choose_threshold(best_scores: Collection[float]) -> float:
    """Return the minimum score for an update, given the best score of each colliding record of one file."""
    match_count = sum(score >= MATCH for score in best_scores)
    if 2 * match_count > len(best_scores):
        return WEAK_MATCH
    # The file's ids refer to other documents, so a moderate similarity is a coincidence.
    return STRONG_MATCH if len(best_scores) - match_count >= _MIN_REPETITIONS else MATCH


def score_match(stored: Record, incoming: Record, repeated_content: Collection[str] = ()) -> float:
    """Return the evidence that `incoming` is a version of `stored`: 0 for none, and at most 1."""
    (stored_title, stored_text), (title, text) = get_own_content(stored), get_own_content(incoming)
    has_titles, has_texts = bool(stored_title and title), bool(stored_text and text)
    if _has_equal_field(stored, incoming, "doi"):
        # Chapters of a book and abstracts of a conference can share a DOI.
        similarity = measure_similarity(stored_title, title) if has_titles else 1
        if similarity >= _MIN_DOI_TITLE_SIMILARITY:
            return STRONG_MATCH + (1 - STRONG_MATCH) * similarity
    if not has_titles and not has_texts:
        if (stored_title or stored_text) and (title or text):
            is_same = _GLOBAL_ID.match(incoming.id) or _is_remapped(stored, incoming)
            return MATCH if is_same else 0
        return MATCH if _has_consistent_fields(stored, incoming) else 0

    stored_content, content = (stored_text, text) if has_texts else (stored_title, title)
    similarity = measure_similarity(stored_content, content)
    if similarity >= MATCH:
        has_same_title = not has_titles or measure_similarity(stored_title, title) >= MATCH
        if content not in repeated_content and _is_distinctive(content):
            # Notices written from one template differ in little but their titles.
            return similarity if has_same_title or similarity >= _MIN_RETITLED_SIMILARITY else 0
        return MATCH if has_same_title and _has_consistent_fields(stored, incoming) else 0
    if _is_remapped(stored, incoming):
        return STRONG_MATCH
    return _score_title(stored, incoming, repeated_content) if has_titles and has_texts else 0


def _score_title(stored: Record, incoming: Record, repeated_content: Collection[str]) -> float:
    """Score records whose texts differ. A file's title is often its name or the heading of a template."""
    numbers = _NUMBER.findall(incoming.title)
    if (
        (incoming.part and incoming.part.is_whole_file)
        or _NUMBER.sub("", incoming.title) in repeated_content
        or numbers != _NUMBER.findall(stored.title)
        or measure_similarity(stored.title, incoming.title) < STRONG_MATCH
        or any(_has_conflicting_field(stored, incoming, name) for name in ("authors", "doi"))
    ):
        return 0
    words = _extract_content_words(_NUMBER.sub("", incoming.title))
    repeats_id = bool(numbers) and list(map(_strip_zeros, numbers)) == list(
        map(_strip_zeros, _NUMBER.findall(incoming.id))
    )
    is_specific = (len(words) > 1 and not repeats_id) or _has_equal_field(stored, incoming, "authors")
    return MATCH if is_specific else WEAK_MATCH


def _strip_zeros(number: str) -> str:
    return number.lstrip("0")


def measure_similarity(first: str, second: str) -> float:
    """Return the overlap of two texts from 0 to 1, ignoring case, punctuation and function words."""
    if first == second:
        return 1
    # Character trigrams tolerate a typo in a short text, but any two long texts share most of them.
    use_trigrams = max(len(first), len(second)) <= _MAX_TRIGRAM_CHARACTERS
    all_words = [_extract_content_words(text) for text in (first, second)]
    smaller, larger = sorted((_build_shingles(words, use_trigrams) for words in all_words), key=len)
    if not smaller:
        return 0
    shared_count = len(smaller & larger)
    similarity = shared_count / sqrt(len(smaller) * len(larger))
    if min(map(len, all_words)) >= _MIN_CONTAINED_WORDS and shared_count >= 0.9 * len(smaller):
        return max(similarity, STRONG_MATCH)  # One is an excerpt of the other.
    # One changed word removes two bigrams, so the root is on the scale of the trigram measure.
    return similarity if use_trigrams else similarity**0.75


def _build_shingles(words: list[str], use_trigrams: bool) -> set[object]:
    if not use_trigrams:
        return set(pairwise(words))
    joined = f" {' '.join(words)} "
    return set(zip(joined, joined[1:], joined[2:], strict=False))


def _extract_content_words(text: str) -> list[str]:
    words = _TOKEN.findall(unicodedata.normalize("NFKC", text[:_MAX_COMPARED_CHARACTERS]).casefold())
    return [term for term in map(_normalize_word, words) if term] or words


@lru_cache(maxsize=1 << 17)
def _normalize_word(word: str) -> str:
    """Return `word` without accents, or "" if it is a function word in any language."""
    from clustering.text.function_words import get_function_word_bits
    from clustering.text.stemming import fold_tokens

    folded = fold_tokens(word)
    return "" if get_function_word_bits([folded])[0] else folded


def _is_distinctive(content: str) -> bool:
    return len(_extract_content_words(content[:_MAX_TRIGRAM_CHARACTERS])) >= _MIN_DISTINCTIVE_WORDS


def _is_remapped(stored: Record, incoming: Record) -> bool:
    """Return whether the records hold the same values, with other columns as the title and the text."""
    return _contains_content(stored, incoming) and _contains_content(incoming, stored)


def _contains_content(container: Record, record: Record) -> bool:
    values = "\n".join(map(str, [container.title, container.text, *container.metadata.values()]))
    return all(line in values for line in f"{record.title}\n{record.text}".split("\n"))


def _has_equal_field(stored: Record, incoming: Record, name: str) -> bool:
    value = incoming.metadata.get(name)
    return not is_empty(value) and value == stored.metadata.get(name)


def _has_conflicting_field(stored: Record, incoming: Record, name: str) -> bool:
    stored_value, value = stored.metadata.get(name), incoming.metadata.get(name)
    return not is_empty(stored_value) and not is_empty(value) and stored_value != value


def _has_consistent_fields(stored: Record, incoming: Record) -> bool:
    conflict_count = sum(_has_conflicting_field(stored, incoming, name) for name in incoming.metadata)
    equal_count = sum(_has_equal_field(stored, incoming, name) for name in incoming.metadata)
    return conflict_count <= max(1, equal_count)
