"""Evaluation of a query tree into matching rows and scores."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from clustering.corpus import Corpus
from clustering.errors import QueryError
from clustering.fields import Fields
from clustering.fields.collection import build_row_mask
from clustering.search.field_search import FieldSearch, RowSets, is_link
from clustering.search.query import And, Node, Not, Or, Term
from clustering.search.query_analysis import Phrase, analyze_term, find_optional_languages, split_phrase
from clustering.search.text_search import Occurrences, TextSearch
from clustering.storage import Array

# Extra weight for words adjacent in query order, so that a pasted title ranks its document first.
ADJACENCY_BONUS = 1.0


class QueryEvaluator:
    """The state of one search. `scores`, shape (n_documents,), accumulates BM25 scores."""

    def __init__(self, corpus: Corpus, text: TextSearch, fields: Fields, sets: RowSets) -> None:
        self.corpus = corpus
        self.text = text
        self.field_search = FieldSearch(fields, sets, self._get_word_forms)
        self.scores = np.zeros(len(corpus), np.float32)

    def match_node(self, node: Node, row_mask: Array, is_scoring: bool = True) -> Array:
        """Return the subset of `row_mask`, shape (n_documents,), that matches `node`.

        Matches are added to `scores` if `is_scoring` is set.
        """
        if isinstance(node, Not):
            return np.asarray(row_mask & ~self.match_node(node.part, row_mask, not is_scoring))
        if isinstance(node, Or):
            matches = np.zeros_like(row_mask)
            for part in node.parts:
                matches |= self.match_node(part, row_mask, is_scoring)
            return matches
        words = []
        for part in self._iterate_conjuncts(node):
            if not isinstance(part, Term):
                row_mask = self.match_node(part, row_mask, is_scoring)
            elif part.field is not None:
                row_mask = self._match_field(part.field, part, row_mask, is_scoring)
            elif is_link(part.text):
                row_mask = self._match_words(
                    [part], row_mask, is_scoring
                ) | row_mask & self.field_search.match_identifier(part.text)
            else:
                words.append(part)
        return self._match_words(words, row_mask, is_scoring)

    def _iterate_conjuncts(self, node: Node) -> Iterator[Node]:
        if isinstance(node, And):
            yield from chain.from_iterable(map(self._iterate_conjuncts, node.parts))
        elif (
            isinstance(node, Term) and node.field is not None and not self.field_search.has_field(node.field)
        ):
            if not node.may_be_text:
                self.field_search.reject_mistyped_field(node.field)
            yield from _convert_to_text_terms(node.field, node)
        else:
            yield node

    def _match_field(self, name: str, term: Term, row_mask: Array, is_scoring: bool) -> Array:
        text_matches = term.may_be_text and self._match_words(
            _convert_to_text_terms(name, term), row_mask, is_scoring
        )
        try:
            matches: Array = row_mask & self.field_search.match_term(name, term)
        except QueryError:
            if not term.may_be_text:
                raise
            return np.asarray(text_matches)
        if is_scoring and term.in_title:
            self._match_words([term], matches, is_scoring)
        return matches | text_matches

    def _match_words(self, terms: list[Term], row_mask: Array, is_scoring: bool) -> Array:
        parts: list[Phrase] = []
        phrases: list[Phrase] = []
        for term in terms:
            phrase = analyze_term(term, self.corpus.language_names)
            if not phrase:
                row_mask = self._record_matches(self.text.find_literal(term.text, row_mask), is_scoring)
            parts += split_phrase(term, phrase)
            phrases.append(phrase)
        for part, languages in dict(zip(parts, find_optional_languages(parts), strict=True)).items():
            if len(languages) < len(self.corpus.language_names):
                exempt_rows = (
                    row_mask & np.isin(self.corpus.languages, list(languages)) if languages else False
                )
                row_mask = (
                    self._record_matches(self.text.find_phrase(part, row_mask), is_scoring) | exempt_rows
                )
        if is_scoring and len(parts) > 1:
            adjacent = self.text.find_phrase(tuple(chain.from_iterable(phrases)), row_mask)
            self._record_matches(replace(adjacent, weight=adjacent.weight * ADJACENCY_BONUS), is_scoring)
        return row_mask

    def _record_matches(self, occurrences: Occurrences, is_scoring: bool) -> Array:
        if is_scoring:
            self.scores[occurrences.rows] += self.text.score_occurrences(occurrences)
        return build_row_mask(occurrences.rows, len(self.scores))

    def _get_word_forms(self, word: str) -> list[str]:
        phrase = analyze_term(Term(word), self.corpus.language_names)
        return self.text.vocabulary.list_word_forms(phrase[0]) if len(phrase) == 1 else []


def _convert_to_text_terms(name: str, term: Term) -> list[Term]:
    return [Term(name), replace(term, field=None, may_be_text=False)]
