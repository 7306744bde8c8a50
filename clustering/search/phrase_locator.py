"""Location of query phrases in one text.

Analyzing every word of a long text would take seconds. The text is read in blocks, and each distinct
space-delimited run is analyzed only if it passes a substring filter.
"""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from typing import NamedTuple

from clustering.fields.word_finder import LETTER_FOLDING
from clustering.search.query_analysis import Phrase, QueryWord, compute_prefix_key
from clustering.text import extract_words

_BLOCK_SIZE = 1 << 16
_SPACE = re.compile(r"\s")
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u0655\u00ad\u200c\u200d’]")
_PHRASE_BREAK = re.compile(r"[^\W_]|\n[ \t\r]*\n")


class Span(NamedTuple):
    """The character range of one occurrence, and the index of its phrase."""

    start: int
    end: int
    phrase: int


WordMatch = tuple[int, int, int]  # Start, end and index of the query word.


def locate_phrases(text: str, phrases: Sequence[Phrase], language: str | None) -> Iterator[Span]:
    """Yield each occurrence of `phrases` in `text`, analyzed in `language`, ordered by its last word."""
    query_words = list(dict.fromkeys(word for phrase in phrases for word in phrase))
    phrase_positions = defaultdict(list)
    for phrase_index, phrase in enumerate(phrases):
        for position, word in enumerate(phrase):
            phrase_positions[query_words.index(word)].append(
                (phrase_index, position, position == len(phrase) - 1)
            )
    # Per (phrase index, next position): the spans matched so far.
    partial_matches: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for start, end, word_index in _WordLocator(query_words, language).find_matches(text):
        for phrase_index, position, is_last in phrase_positions[word_index]:
            phrase_start = (
                _find_phrase_start(text, partial_matches[phrase_index, position], start)
                if position
                else start
            )
            if phrase_start is None:
                continue
            if is_last:
                yield Span(phrase_start, end, phrase_index)
            else:
                # Keep the last two spans: if a phrase repeats a word, the last may be this occurrence.
                partial_matches[phrase_index, position + 1] = [
                    *partial_matches[phrase_index, position + 1][-1:],
                    (phrase_start, end),
                ]


def _find_phrase_start(text: str, partial_matches: list[tuple[int, int]], start: int) -> int | None:
    for phrase_start, end in partial_matches:
        if end <= start and not _PHRASE_BREAK.search(text, end, start):
            return phrase_start
    return None


def _fold_loosely(text: str) -> str:
    text = text.casefold()
    if not text.isascii():
        text = _MARKS.sub("", unicodedata.normalize("NFKD", text)).lower()
        for letter, replacement in LETTER_FOLDING.items():
            text = text.replace(letter, replacement)
    return text.replace("-", "").replace(".", "").replace("'", "")


class _WordLocator:
    def __init__(self, query_words: Sequence[QueryWord], language: str | None) -> None:
        self.language = language
        self.by_term: dict[str, list[int]] = defaultdict(list)
        self.by_ascii_form: dict[str, list[int]] = defaultdict(list)
        self.prefixes: list[tuple[str, int]] = []
        self.unspaced: list[tuple[re.Pattern[str], int]] = []
        self.filter_substrings: set[str] = set()
        for word_index, word in enumerate(query_words):
            if word.is_unspaced:
                forms = {re.escape(unicodedata.normalize(form, word.text)) for form in ("NFC", "NFD")}
                self.unspaced.append((re.compile("|".join(sorted(forms))), word_index))
            elif word.prefix:
                self.prefixes.append((word.prefix, word_index))
                self.filter_substrings |= {word.prefix, _fold_loosely(word.text)}
            else:
                self.by_ascii_form[word.ascii_form].append(word_index)
                for term in word.terms:
                    self.by_term[term].append(word_index)
                    # A stem is a prefix of its words except for its last letters: "happi", "happy".
                    stem = _fold_loosely(term)
                    self.filter_substrings |= {
                        stem[: max(len(stem) - 2, min(len(stem) - 1, 2), 1)],
                        _fold_loosely(word.text),
                    }
        self.analyzed_runs: set[str] = set()
        self.matches_by_run: dict[str, list[WordMatch]] = {}

    def find_matches(self, text: str) -> Iterator[WordMatch]:
        """Yield (start, end, word index) for each occurrence of a query word in `text`."""
        start = 0
        while start < len(text):
            space = _SPACE.search(text, start + _BLOCK_SIZE)
            end = space.end() if space else len(text)
            matches = self._find_spaced_matches(text[start:end], start)
            for pattern, word_index in self.unspaced:
                matches += [(*match.span(), word_index) for match in pattern.finditer(text, start, end)]
            yield from sorted(matches)
            start = end

    def _find_spaced_matches(self, block: str, offset: int) -> list[WordMatch]:
        folded = _fold_loosely(block) if self.filter_substrings else ""
        substrings = [substring for substring in self.filter_substrings if substring in folded]
        if not substrings:
            return []
        runs = block.replace("\n", " ").split(" ")
        self._analyze_runs(list(set(runs) - self.analyzed_runs), substrings)
        lengths = list(accumulate(map(len, runs), initial=offset))
        return [
            (lengths[run_index] + run_index + start, lengths[run_index] + run_index + end, word_index)
            for run_index in compress(range(len(runs)), map(self.matches_by_run.__contains__, runs))
            for start, end, word_index in self.matches_by_run[runs[run_index]]
        ]

    def _analyze_runs(self, runs: list[str], substrings: list[str]) -> None:
        self.analyzed_runs.update(runs)
        search_substrings = re.compile("|".join(map(re.escape, substrings))).search
        runs = list(compress(runs, map(search_substrings, _fold_loosely("\n".join(runs)).split("\n"))))
        if not runs:
            return
        starts = list(accumulate((len(run) + 1 for run in runs), initial=0))
        joined = " ".join(runs)
        for word in extract_words(joined, self.language):
            matches = self.by_term.get(word.term, [])
            spelling = joined[word.start : word.end]
            if (self.prefixes or not spelling.isascii()) and (key := compute_prefix_key(spelling)):
                matches = matches + self.by_ascii_form.get(key, [])
                matches += [word_index for prefix, word_index in self.prefixes if key.startswith(prefix)]
            for word_index in set(matches):
                run = bisect_right(starts, word.start) - 1
                word_match = word.start - starts[run], word.end - starts[run], word_index
                self.matches_by_run.setdefault(runs[run], []).append(word_match)
