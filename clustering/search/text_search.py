"""Matching and BM25 scoring of words, prefixes and phrases."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.fields.collection import build_row_mask
from clustering.indexing.unmasked_text import UnmaskedText
from clustering.search.phrases import Slot, count_phrase
from clustering.search.postings import Postings
from clustering.search.query_analysis import Phrase, QueryWord
from clustering.search.vocabulary import SearchVocabulary
from clustering.storage import Array

K1, B = 1.2, 0.75


@dataclass(frozen=True, eq=False)
class Occurrences:
    """Matching `rows` and their occurrence `counts`, both of shape (n_matches,), and the idf `weight`."""

    rows: Array
    counts: Array
    weight: float


class TextSearch:
    """Finds phrases in `text`, using `postings` to limit the rows scanned."""

    def __init__(self, text: UnmaskedText, postings: Postings) -> None:
        self.stream = text.stream
        self.postings = postings
        self.vocabulary = SearchVocabulary(text)
        self.size = len(postings.lengths)

    @cached_property
    def _length_normalization(self) -> Array:
        lengths = self.postings.lengths
        mean_length = max(int(lengths.sum()), 1) / max(int(np.count_nonzero(lengths)), 1)
        return np.asarray(K1 * (1 - B + B * lengths / mean_length), np.float32)

    def score_occurrences(self, occurrences: Occurrences) -> Array:
        """Return the BM25 score of each row of `occurrences`, shape (n_matches,)."""
        counts = occurrences.counts.astype(np.float32)
        return np.asarray(
            np.float32(occurrences.weight * (K1 + 1))
            * counts
            / (counts + self._length_normalization[occurrences.rows])
        )

    def find_phrase(self, phrase: Phrase, row_mask: Array) -> Occurrences:
        """Return the occurrences of `phrase` in the rows of `row_mask`, shape (n_documents,).

        The weight is the sum of its words' idf over the whole collection.
        """
        if len(phrase) == 1 and phrase[0].prefix:
            return self._find_prefix(phrase[0].prefix, row_mask)
        if len(phrase) == 1 and not phrase[0].is_unspaced:
            rows, counts = self.postings.find_documents(self.vocabulary.find_word_terms(phrase[0]))
            is_candidate = row_mask[rows]
            return Occurrences(rows[is_candidate], counts[is_candidate], self._compute_idf(len(rows)))
        slots, weight = [], 0.0
        for word in phrase:
            has_word = np.ones(self.size, bool)
            for terms, slot in self._build_slots(word):
                has_word &= build_row_mask(self.postings.find_documents(terms)[0], self.size)
                slots.append(slot)
            weight += self._compute_idf(np.count_nonzero(has_word))
            row_mask = row_mask & has_word
            if not row_mask.any():
                break
        return self._scan_rows(slots, row_mask, weight)

    def _find_prefix(self, prefix: str, row_mask: Array) -> Occurrences:
        spellings = self.vocabulary.find_spellings_with_prefix(prefix)
        terms = self.vocabulary.find_spelling_terms(spellings)
        rows, counts = self.postings.find_documents(terms)
        weight = self._compute_idf(len(rows))
        rows, counts = rows[row_mask[rows]], counts[row_mask[rows]].astype(np.int32)
        # "organiz*" shares a term with "organ". Only documents with such an ambiguous term are scanned.
        other_spellings = np.setdiff1d(
            self.vocabulary.find_term_spellings(terms), spellings, assume_unique=True
        )
        needs_scan = build_row_mask(
            self.postings.find_documents(self.vocabulary.find_spelling_terms(other_spellings))[0], self.size
        )[rows]
        counts[needs_scan] = count_phrase(self.stream, [Slot(spellings)], rows[needs_scan])
        return Occurrences(rows[counts > 0], counts[counts > 0], weight)

    def find_literal(self, text: str, row_mask: Array) -> Occurrences:
        """Return the occurrences of the exact token `text` in the rows of `row_mask`."""
        spellings = self.vocabulary.find_exact_spelling(text)
        return self._scan_rows([Slot(spellings)], row_mask & bool(len(spellings)), self._compute_idf(1))

    def _scan_rows(self, slots: list[Slot], row_mask: Array, weight: float) -> Occurrences:
        rows = np.flatnonzero(row_mask)
        counts = count_phrase(self.stream, slots, rows)
        return Occurrences(rows[counts > 0], counts[counts > 0], weight)

    def _build_slots(self, word: QueryWord) -> list[tuple[Array, Slot]]:
        """Return (terms, slot) for each phrase position that `word` occupies."""
        vocabulary = self.vocabulary
        if word.is_unspaced:
            slots = [
                Slot(
                    vocabulary.find_spellings_containing(character),
                    character.encode(),
                    position == len(word.text),
                )
                for position, character in enumerate(word.text, 1)
            ]
        elif word.prefix:
            slots = [Slot(vocabulary.find_spellings_with_prefix(word.prefix))]
        else:
            terms = vocabulary.find_word_terms(word)
            return [(terms, Slot(vocabulary.find_term_spellings(terms)))]
        return [(vocabulary.find_spelling_terms(slot.spellings), slot) for slot in slots]

    def _compute_idf(self, document_frequency: int | np.integer) -> float:
        return float(np.log1p((self.size - document_frequency + 0.5) / (document_frequency + 0.5)))
