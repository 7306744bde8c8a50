"""Query highlighting and snippets. Results are substrings of the text, never markup."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from clustering.errors import QueryError
from clustering.search.phrase_locator import Span, locate_phrases
from clustering.search.query import Term, list_positive_terms, parse_query
from clustering.search.query_analysis import Phrase, analyze_term, find_optional_languages, split_phrase

Pieces = list[tuple[str, bool]]
QueryOrTerms = str | Sequence[str]

# Bounds the work on very long texts.
_MAX_SNIPPET_HITS = 2000
_SPACES = re.compile(r"\s+")
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？]|\n\s*\n")
_LAST_SPACE = re.compile(r"\s\S{0,24}\Z")
_FIRST_SPACE = re.compile(r"\S{0,24}\s+")


def highlight_text(text: str, query_or_terms: QueryOrTerms, language: str | None = None) -> Pieces:
    """Return all of `text` as (piece, is_hit) pairs, analyzed in `language`.

    `query_or_terms` is a query string or a list of words and phrases.
    """
    return _split_into_pieces(
        text, locate_phrases(text, _extract_phrases(query_or_terms, language), language), 0, len(text)
    )


def build_snippet(text: str, query: QueryOrTerms, language: str | None = None, length: int = 240) -> Pieces:
    """Return a single-line excerpt of `text` of about `length` characters as (piece, is_hit) pairs.

    The excerpt is the window with the most phrases of `query`, or the start of the text if none matches.
    """
    spans = sorted(
        islice(locate_phrases(text, _extract_phrases(query, language), language), _MAX_SNIPPET_HITS)
    )
    start, end = _expand_window(text, *_find_densest_range(spans, length), length)
    pieces = _split_into_pieces(
        text, (span for span in spans if span.start < end and span.end > start), start, end
    )
    if not pieces:
        return []
    pieces = [(_SPACES.sub(" ", piece), is_hit) for piece, is_hit in pieces]
    before = [("… ", False)] if text[:start].strip() else []
    after = [(" …", False)] if text[end:].strip() else []
    return before + pieces + after


def _extract_phrases(query_or_terms: QueryOrTerms, language: str | None) -> list[Phrase]:
    if not isinstance(query_or_terms, str):
        phrases = [analyze_term(Term(text, quoted=True), (language,)) for text in query_or_terms]
        return list(dict.fromkeys(filter(None, phrases)))
    try:
        terms = list_positive_terms(parse_query(query_or_terms))
    except QueryError:
        return []  # The search reports the error.
    terms = [highlighted for term in terms for highlighted in _get_highlighted_terms(term)]
    query_phrases = [analyze_term(term, (language,)) for term in terms]
    parts = [
        part for term, phrase in zip(terms, query_phrases, strict=True) for part in split_phrase(term, phrase)
    ]
    required = [
        part for part, languages in zip(parts, find_optional_languages(parts), strict=True) if not languages
    ]
    return list(dict.fromkeys(filter(None, [*required, tuple(chain.from_iterable(query_phrases))])))


def _get_highlighted_terms(term: Term) -> list[Term]:
    if term.field is None or term.in_title:
        return [term]
    return [Term(term.field), term] if term.may_be_text else []


def _split_into_pieces(text: str, spans: Iterable[Span], start: int, end: int) -> Pieces:
    merged: list[list[int]] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], span.end)
        else:
            merged.append([max(span.start, start), span.end])
    boundaries = [start, *(min(boundary, end) for boundary in chain.from_iterable(merged)), end]
    return [
        (text[boundaries[index] : boundaries[index + 1]], index % 2 == 1)
        for index in range(len(boundaries) - 1)
        if boundaries[index] < boundaries[index + 1]
    ]


def _find_densest_range(spans: list[Span], length: int) -> tuple[int, int]:
    """Return the first range of at most `length` with the most distinct phrases, then the most hits."""
    best, best_score = (0, 0), (0, 0)
    phrase_counts: Counter[int] = Counter()
    first = 0
    for last, span in enumerate(spans):
        phrase_counts[span.phrase] += 1
        while first < last and span.end - spans[first].start > length:
            phrase_counts -= Counter([spans[first].phrase])
            first += 1
        if (score := (len(phrase_counts), last - first + 1)) > best_score:
            best, best_score = (
                (spans[first].start, max(other.end for other in spans[first : last + 1])),
                score,
            )
    return best


def _expand_window(text: str, first: int, last: int, length: int) -> tuple[int, int]:
    """Return a window around `first:last` on word boundaries, starting at a sentence if possible."""
    spare_length = max(length - (last - first), 0)
    start = max(first - spare_length, 0)
    if start and (sentence := _SENTENCE_END.search(text, start, first)):
        start = [sentence, *_SENTENCE_END.finditer(text, start, min(first, len(text) - length))][-1].end()
    elif start:
        start = max(min(first - spare_length // 3, len(text) - length), 0)
        if start and (vectorizer := _FIRST_SPACE.match(text, start - 1, first)):
            start = vectorizer.end()
    end = min(start + length, len(text))
    if end < len(text) and (vectorizer := _LAST_SPACE.search(text, max(last, start), end + 1)):
        end = vectorizer.start()
    window = text[start:end]
    return end - len(window.lstrip()), start + len(window.rstrip())
