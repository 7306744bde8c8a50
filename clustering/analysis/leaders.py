"""Approximate nearest-neighbor search by cluster pruning ("leaders and followers")."""

import math

import numpy as np
from numpy.typing import ArrayLike

from clustering.corpus import Corpus
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.sampling import find_most_typical, group_indices_by_label
from clustering.options import Options
from clustering.scattering.partitioning import partition_rows
from clustering.validation import select_rows_with_terms, validate_integer, validate_rows
from clustering.vectors.matrix import normalize_rows
from clustering.vectors.weighting import TermVectorizer


class Leaders:
    """An index of √n clusters over `rows` of `corpus`. `followers` lists the corpus rows of each cluster."""

    def __init__(self, corpus: Corpus, rows: ArrayLike | None = None) -> None:
        rows, counts = select_rows_with_terms(corpus, rows), corpus.counts
        labels = partition_rows(counts, rows, corpus.hashes[rows], math.isqrt(len(rows)), Options()).labels
        self._corpus, self._vectorizer = corpus, TermVectorizer.fit(counts, rows, Options())
        self.followers = [rows[group] for group in group_indices_by_label(labels)]
        self._vectors = [self._vectorizer.transform(counts, members) for members in self.followers]
        sums = [vectors.combine_rows(np.ones(len(vectors), np.float32)) for vectors in self._vectors]
        self._leaders = np.ascontiguousarray(normalize_rows(np.array(sums)).T)

    def nearest(self, query: int | str, limit: int = 10, leaders: int = 1) -> tuple[Integers, Floats]:
        """Return up to `limit` rows nearest to `query` and their cosines, shape (n_hits,), best first.

        `query` is a text or a row, which is excluded from the result. The `leaders` nearest clusters are
        searched; searching all of them gives the exact result.
        """
        validate_integer(1, limit, "The limit must be")
        validate_integer(1, leaders, "The number of leaders must be")
        vector = self._vectorize_query(query)
        leader_cosines = vector.data @ self._leaders[vector.indices]
        selected, dense = np.argsort(-leader_cosines, kind="stable")[:leaders], vector.toarray()[0]
        rows = np.concatenate([self.followers[leader] for leader in selected])
        cosines = np.concatenate([self._vectors[leader].multiply(dense) for leader in selected])
        is_related = (cosines > 0) & (rows != (-1 if isinstance(query, str) else query))
        rows, cosines = rows[is_related], cosines[is_related]
        (best,) = find_most_typical(
            np.zeros(len(rows), np.int64), 1, cosines, self._corpus.hashes[rows], limit
        )
        return rows[best], cosines[best]

    def _vectorize_query(self, query: int | str) -> Sparse:
        if isinstance(query, str):
            return self._vectorizer.transform(self._corpus.vectorize([query]), np.arange(1)).stored
        return self._vectorizer.transform(self._corpus.counts, validate_rows(self._corpus, [query])).stored
