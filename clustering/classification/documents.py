"""The classifier's representation of documents."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering.corpus import Corpus
from clustering.indexing.sorted_strings import find_sorted_strings
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.sampling import sample_by_hash
from clustering.options import Options
from clustering.vectors.dense import DenseMatrix
from clustering.vectors.matrix import normalize_rows
from clustering.vectors.weighting import TermVectorizer

_MAX_DIMENSIONS = 128
_PROJECTION_SAMPLE_SIZE = 3000


@dataclass(frozen=True, eq=False)
class DocumentVectors:
    """Unit term vectors and embeddings, with one row per document."""

    terms: Sparse  # Shape (n_documents, n_terms), with the most frequent terms first.
    embeddings: Floats  # Shape (n_documents, n_dimensions); n_dimensions may be 0. Zero if not embedded.

    def __len__(self) -> int:
        return len(self.embeddings)

    def take(self, positions: Integers | slice) -> DocumentVectors:
        """Return the documents at `positions`."""
        return DocumentVectors(self.terms[positions], self.embeddings[positions])


class DocumentVectorizer:
    """Weights terms by their idf in `rows` of `corpus`, and projects `embeddings` on their principal axes."""

    def __init__(self, corpus: Corpus, rows: Integers, embeddings: DenseMatrix | None) -> None:
        self.corpus = corpus
        self.term_vectorizer = self._weighting = TermVectorizer.fit(corpus.counts, rows, Options())
        self._embeddings = np.zeros((len(corpus), 0), np.float32) if embeddings is None else embeddings
        self.input_dimensions = self._embeddings.shape[1]
        points = self._embeddings[rows[sample_by_hash(corpus.hashes[rows], _PROJECTION_SAMPLE_SIZE)]]
        points = normalize_rows(points[points.any(axis=1)].astype(np.float32))
        self._mean = points.sum(axis=0) / np.float32(max(len(points), 1))
        points -= self._mean
        variances, axes = np.linalg.eigh(points.T @ points)
        self._axes = axes[:, variances > 1e-6][:, ::-1][:, :_MAX_DIMENSIONS].copy()

    def carry_over(self, corpus: Corpus, embeddings: DenseMatrix | None) -> Self:
        """Return a copy with the same axes for `corpus`, a later version of this vectorizer's.

        A term without an axis still counts toward a document's norm, as the rarest terms do.
        """
        columns = np.append(find_sorted_strings(corpus.terms, self.corpus.terms), -1)
        terms, idf = columns[self.term_vectorizer.terms], self.term_vectorizer.idf[:-1]
        vectorizer, term_count = copy(self), len(corpus.terms)
        vectorizer.corpus = corpus
        vectorizer.term_vectorizer = TermVectorizer.from_terms(terms, term_count, idf, Options())
        unseen = vectorizer.find_unseen_terms()
        vectorizer._weighting = TermVectorizer.from_terms(
            np.append(terms, unseen), term_count, np.append(idf, np.full(len(unseen), idf.max())), Options()
        )
        vectorizer._embeddings = np.zeros((len(corpus), 0), np.float32) if embeddings is None else embeddings
        return vectorizer

    def find_unseen_terms(self) -> Integers:
        """Return the corpus columns that have no axis."""
        return np.flatnonzero(self.term_vectorizer.axes == len(self.term_vectorizer.terms))

    def transform_rows(self, rows: Integers) -> DocumentVectors:
        """Return the vectors of the corpus `rows`."""
        terms = self._weighting.transform(self.corpus.counts, rows).stored
        terms.resize(len(rows), len(self.term_vectorizer.terms))
        return DocumentVectors(terms, self.project_embeddings(self._embeddings[rows]))

    def transform_counts(self, counts: Sparse, embeddings: DenseMatrix) -> DocumentVectors:
        """Return the vectors of documents outside the corpus, given their `counts` over its terms."""
        terms = self.term_vectorizer.transform(counts, np.arange(counts.shape[0])).stored
        return DocumentVectors(terms, self.project_embeddings(embeddings))

    def project_embeddings(self, embeddings: DenseMatrix) -> Floats:
        """Return `embeddings` centred, projected and normalized. Zero rows stay zero."""
        points = normalize_rows(embeddings.astype(np.float32))
        projected = points @ self._axes - self._mean @ self._axes
        return normalize_rows(projected * points.any(axis=1, keepdims=True))
