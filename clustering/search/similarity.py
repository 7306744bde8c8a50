"""Exact nearest-neighbor search by the cosine of tf-idf vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering.corpus import Corpus
from clustering.indexing.compounds import SEPARATOR
from clustering.indexing.sorted_strings import find_sorted_strings
from clustering.numerics.jit import compile_cached
from clustering.numerics.ranking import Hits, rank_hits
from clustering.search.postings import Postings
from clustering.storage import Array, StoredRecord, StringTable

_SUBLINEAR_WEIGHTS = (1 + np.log(np.maximum(np.arange(256), 1))).astype(np.float32)
_ROUNDING_TOLERANCE = 1 + 1e-4


@dataclass(frozen=True, eq=False)
class SimilarityIndex(StoredRecord):
    """The idf weights and document norms needed to compute cosines from postings."""

    terms: Array  # Per corpus column: its term in the postings.
    idf: Array  # Per corpus column: its weight.
    scales: Array  # Per document: the reciprocal of its norm, or 0.

    @classmethod
    def build(cls, corpus: Corpus) -> Self:
        """Return the similarity index of `corpus`."""
        terms = find_sorted_strings(corpus.unmasked.terms, corpus.terms).astype(np.int64)
        # A compound has no postings, but those of either part bound its counts.
        columns = np.array(list(corpus.compound_spellings), np.int64)
        parts = StringTable.build(
            max(reversed(term.split(SEPARATOR)), key=len) for term in corpus.terms.take(columns)
        )
        distinct, ranks = parts.find_distinct()
        terms[columns] = find_sorted_strings(corpus.unmasked.terms, parts.take(distinct))[ranks]
        idf = np.log((len(corpus) + 1) / np.maximum(corpus.document_frequencies, 1)).astype(np.float32)
        norms = np.sqrt(_compute_products(corpus, np.arange(len(corpus)), idf**2, _SUBLINEAR_WEIGHTS**2))
        return cls(terms, idf, np.divide(1, norms, out=norms, where=norms > 0))

    def find_nearest(self, corpus: Corpus, postings: Postings, row: int, row_mask: Array, limit: int) -> Hits:
        """Return up to `limit` rows nearest to `row` within `row_mask`, shape (n_documents,)."""
        span = slice(*corpus.counts.indptr[row : row + 2])
        columns = corpus.counts.indices[span]
        weights = np.zeros(len(self.idf), np.float32)
        weights[columns] = (
            _SUBLINEAR_WEIGHTS[corpus.counts.data[span]] * self.idf[columns] ** 2 * self.scales[row]
        )
        # Postings include boilerplate, so they give upper bounds. Score the top rows exactly, then every row
        # whose bound exceeds the lowest of those scores.
        bounds = (
            postings.score_documents(self.terms[columns], weights[columns], _SUBLINEAR_WEIGHTS)
            * self.scales
            * row_mask
        )
        bounds[row] = 0

        def rank_above(min_bound: float) -> Hits:
            rows = np.flatnonzero(bounds * _ROUNDING_TOLERANCE > min_bound)
            cosines = np.minimum(
                _compute_products(corpus, rows, weights, _SUBLINEAR_WEIGHTS) * self.scales[rows], 1
            )
            hits = rank_hits(rows[cosines > 0], cosines[cosines > 0])
            return Hits(hits.rows[:limit], hits.scores[:limit])

        positive = bounds[bounds > 0]
        if not 0 < limit < len(positive):
            return rank_above(0)
        top_hits = rank_above(np.partition(positive, -limit)[-limit])
        return rank_above(top_hits.scores[-1] if len(top_hits.rows) == limit else 0)


def _compute_products(corpus: Corpus, rows: Array, weights: Array, count_weights: Array) -> Array:
    counts = corpus.counts
    return np.asarray(
        _compute_row_products(counts.indptr, counts.indices, counts.data, rows, weights, count_weights)
    )


@compile_cached
def _compute_row_products(
    offsets: Array, columns: Array, counts: Array, rows: Array, weights: Array, count_weights: Array
) -> Array:
    products = np.empty(len(rows), np.float32)
    for position, row in enumerate(rows):
        product = 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            product += weights[columns[entry]] * count_weights[counts[entry]]
        products[position] = product
    return products
