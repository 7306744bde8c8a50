"""Search over one corpus."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from xxhash import xxh3_64_intdigest

from clustering.corpus import Corpus
from clustering.errors import ClusteringError, StoredFormatError
from clustering.fields import Fields
from clustering.fields.collection import build_row_mask
from clustering.numerics.ranking import Hits, rank_hits
from clustering.search.evaluation import QueryEvaluator
from clustering.search.field_search import RowSets
from clustering.search.postings import Postings
from clustering.search.query import Term, parse_query
from clustering.search.query_analysis import analyze_term
from clustering.search.similarity import SimilarityIndex
from clustering.search.text_search import TextSearch
from clustering.storage import Array, StoredRecord, StringTable


@dataclass(frozen=True, eq=False)
class SearchIndex(StoredRecord):
    """The stored search data of one corpus."""

    postings: Postings
    similarity_index: SimilarityIndex = field(metadata={"storage_key": "neighbours"})
    corpus_checksum: Array = field(metadata={"storage_key": "corpus_mark"})


class Searcher:
    """Searches `corpus` with its `index`. Thread-safe, since calls keep no state."""

    def __init__(self, corpus: Corpus, index: SearchIndex) -> None:
        self.corpus = corpus
        self._index = index
        self._text = TextSearch(corpus.unmasked, index.postings)

    @classmethod
    def build(cls, corpus: Corpus, previous: Searcher | None = None) -> Self:
        """Return a searcher with a new index of `corpus`, reusing the unchanged rows of `previous`."""
        if previous and (rows := corpus.find_changed_rows(previous.corpus)) is not None:
            postings, terms = previous._index.postings, previous.corpus.unmasked.terms
        else:
            postings, terms, rows = (
                Postings.create_empty(),
                StringTable.create_empty(),
                np.arange(len(corpus)),
            )
        return cls(
            corpus,
            SearchIndex(
                postings.update(terms, corpus.unmasked, rows),
                SimilarityIndex.build(corpus),
                _compute_corpus_checksum(corpus),
            ),
        )

    def save(self, directory: str | Path) -> None:
        """Write the index to `directory`."""
        self._index.save(directory)

    @classmethod
    def load(cls, directory: str | Path, corpus: Corpus) -> Self:
        """Return a searcher with the index in `directory`, which must have been built from `corpus`."""
        index = SearchIndex.load(directory)
        if not np.array_equal(index.corpus_checksum, _compute_corpus_checksum(corpus)):
            raise StoredFormatError(f"The search index in {directory} was built from another corpus.")
        return cls(corpus, index)

    def search(
        self,
        query: str,
        rows: ArrayLike | None = None,
        fields: Fields | None = None,
        sets: RowSets | None = None,
    ) -> Hits:
        """Return all matches of `query` among `rows` (default all), by descending score, then by row.

        Scores do not depend on `rows`. `fields` supplies metadata, and `sets` adds caller-defined fields:
        with {"tag": {"todo": rows}}, `tag:todo` matches those rows.
        """
        document_count = len(self.corpus)
        if fields is not None and fields.size != document_count:
            raise ClusteringError(
                f"The fields have {fields.size} documents, but the corpus has {document_count}."
            )
        evaluator = QueryEvaluator(self.corpus, self._text, fields or Fields([], document_count), sets or {})
        matched_rows = np.flatnonzero(
            evaluator.match_node(parse_query(query), build_row_mask(rows, document_count))
        )
        return rank_hits(matched_rows, evaluator.scores[matched_rows])

    def find_phrase(self, phrase: str, row_mask: Array) -> Array:
        """Return the unranked rows that `search` finds for the quoted `phrase` in `row_mask`."""
        words = analyze_term(Term(phrase, quoted=True), self.corpus.language_names)
        return self._text.find_phrase(words, row_mask).rows if words else np.empty(0, np.intp)

    def find_similar(self, row: int, rows: ArrayLike | None = None, limit: int = 10) -> Hits:
        """Return up to `limit` of `rows` (default all) with the highest cosine to `row`, excluding `row`."""
        if not 0 <= row < len(self.corpus):
            raise ClusteringError(f"Row {row} does not exist in a corpus of {len(self.corpus)} documents.")
        row_mask = build_row_mask(rows, len(self.corpus))
        return self._index.similarity_index.find_nearest(
            self.corpus, self._index.postings, row, row_mask, limit
        )


def warm_up() -> None:
    """Load the compiled search code, so that the first search has no extra latency."""
    searcher = Searcher.build(Corpus.from_texts(["black holes", "black cats"]))
    searcher.search('"black hol*"')
    searcher.find_similar(0)


def _compute_corpus_checksum(corpus: Corpus) -> Array:
    parts = corpus.hashes, corpus.document_frequencies, corpus.unmasked.terms.offsets
    return np.array([xxh3_64_intdigest(part.data) for part in parts], np.uint64)
