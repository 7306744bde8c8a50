"""The features of a set of documents, with some words ignored or stressed, or with a partition removed."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clustering.corpus import STOP, Corpus, Tokens
from clustering.indexing.counting import build_csr_matrix
from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.numerics.sampling import sample_by_hash
from clustering.scattering.results import Scatter
from clustering.scattering.scatter import scatter
from clustering.steering.residual_terms import compute_residual_weights
from clustering.steering.word_clusters import scatter_with_word_clusters
from clustering.vectors.dense import DenseMatrix, quantize_vectors
from clustering.vectors.matrix import normalize_rows

_SAMPLE_SIZE, _MAX_SAMPLE_ENTRIES = 20_000, 600_000
_BATCH_SIZE = 10_000
_STRESSED_COUNT = 255  # The largest stored count. By default it weighs 6.5 times as much as a count of 1.
_EMBEDDING_STRESS = 1.5
_MIN_RESIDUAL_WEIGHT = 0.15
_MIN_SINGULAR_VALUE = 1e-4


class _ReweightedCorpus(Corpus):
    """A view of `source` with other `counts`. The terms in `is_ignored` read as stop words."""

    def __init__(self, source: Corpus, counts: Sparse, is_ignored: Flags) -> None:
        vars(self).update(vars(source))
        self.counts, self._source, self._is_ignored = counts, source, is_ignored

    def read_tokens(self, rows: ArrayLike, include_hyphens: bool = False) -> Tokens:
        tokens = self._source.read_tokens(rows, include_hyphens)
        is_ignored = (tokens.terms >= 0) & self._is_ignored[tokens.terms.clip(0)]
        return tokens._replace(terms=np.where(is_ignored, STOP, tokens.terms).astype(tokens.terms.dtype))


def find_word_terms(corpus: Corpus, words: list[str]) -> list[Integers]:
    """Return the columns of `corpus.counts` for each of `words`. A phrase has those of all its words."""
    if not words:
        return []
    counts = corpus.vectorize(words)
    return np.split(counts.indices, counts.indptr[1:-1])


@dataclass(frozen=True)
class FeatureSpace:
    """The term counts and optional embeddings of the ascending `rows` of `corpus`.

    `vectors` and `with_words` are as in `scatter`. In a derived space, all other rows are empty.
    """

    corpus: Corpus
    rows: Integers
    vectors: DenseMatrix | None = None
    with_words: bool = True
    stressed_terms: tuple[Integers, ...] = ()  # The terms of each stressed word.

    def scatter(self, clusters: int | str = "auto", rows: Integers | None = None, **options: Any) -> Scatter:
        """Return a `scatter` of `rows`, by default all of this space, with a cluster per stressed word."""
        scatter_rows = partial(
            scatter, self.corpus, vectors=self.vectors, with_words=self.with_words, **options
        )
        return scatter_with_word_clusters(
            self.corpus, scatter_rows, clusters, self.rows if rows is None else rows, self.stressed_terms
        )

    def reweight_words(self, ignored: list[str], stressed: list[str]) -> FeatureSpace:
        """Return a space in which the words `ignored` have no weight and `stressed` have more."""
        if not ignored and not stressed:
            return self
        word_terms = find_word_terms(self.corpus, [*ignored, *stressed])
        ignored_terms, stressed_terms = word_terms[: len(ignored)], word_terms[len(ignored) :]
        space = self
        if self.vectors is not None:
            sample = self.rows[self._sample_positions()]
            counts = self.corpus.counts[sample]
            has_word = np.array([counts[:, terms].sum(axis=1) > 0 for terms in word_terms])
            directions = self._compute_mean_offsets(sample, has_word)
            space = self._scale_directions(directions[len(ignored) :], _EMBEDDING_STRESS)
            space = space._scale_directions(directions[: len(ignored)], 0)
        replacements = np.full(self.corpus.counts.shape[1], -1, np.int16)
        for term_lists, count in ((stressed_terms, _STRESSED_COUNT), (ignored_terms, 0)):
            for terms in term_lists:
                replacements[terms] = count
        return replace(space._replace_counts(replacements), stressed_terms=tuple(stressed_terms))

    def remove_partition(self, labels: Integers) -> FeatureSpace:
        """Return a space of the terms and the embedding directions that are independent of `labels`.

        `labels` has shape (n_rows,). Rows with -1 are in no cluster.
        """
        positions = self._sample_positions()
        positions = positions[labels[positions] >= 0]
        sample, clusters = self.rows[positions], np.unique(labels[positions])
        if len(clusters) < 2:
            return self
        membership = labels[positions] == clusters[:, None]
        space = self
        if self.vectors is not None:
            space = self._scale_directions(self._compute_mean_offsets(sample, membership), 0)
        weights = compute_residual_weights(self.corpus.counts[sample], membership)
        # The default weighting, 1 + log(count), turns these counts back into the weights.
        counts = np.rint(np.exp((1 + np.log(_STRESSED_COUNT)) * weights - 1))
        replacements = np.where(weights < _MIN_RESIDUAL_WEIGHT, 0, counts).astype(np.int16)
        for terms in self.stressed_terms:
            replacements[terms] = _STRESSED_COUNT
        return space._replace_counts(replacements)

    def _sample_positions(self) -> Integers:
        positions = sample_by_hash(self.corpus.hashes[self.rows], _SAMPLE_SIZE)
        offsets, rows = self.corpus.counts.indptr, self.rows[positions]
        return positions[np.cumsum(offsets[rows + 1] - offsets[rows]) <= _MAX_SAMPLE_ENTRIES]

    def _replace_counts(self, replacements: Integers) -> FeatureSpace:
        """Return a space in which each count of a term is its entry in `replacements`, unless that is -1."""
        counts = self.corpus.counts[self.rows]
        new_counts = replacements.take(counts.indices)
        np.copyto(counts.data, new_counts, "unsafe", new_counts >= 0)
        counts.eliminate_zeros()
        offsets = np.zeros(len(self.corpus) + 1, np.int64)
        offsets[self.rows + 1] = np.diff(counts.indptr)
        padded = build_csr_matrix(counts.data, counts.indices, offsets.cumsum(), counts.shape[1])
        return replace(self, corpus=_ReweightedCorpus(self.corpus, padded, replacements == 0))

    def _compute_mean_offsets(self, sample: Integers, membership: Flags) -> Floats:
        """Return each set's mean embedding minus that of `sample`. `membership` is (n_sets, n_sample)."""
        assert self.vectors is not None
        has_vector = self.vectors[sample].any(axis=1)
        points = normalize_rows(self.vectors[sample[has_vector]].astype(np.float32))
        membership = membership[:, has_vector]
        sums = membership.astype(np.float32) @ (points - points.sum(axis=0) / max(len(points), 1))
        offsets: Floats = sums / np.maximum(membership.sum(axis=1, keepdims=True), 1)
        return offsets

    def _scale_directions(self, directions: Floats, factor: float) -> FeatureSpace:
        """Return a space whose embeddings are multiplied by `factor` within the span of `directions`."""
        assert self.vectors is not None
        if not len(directions):
            return self
        _, singular_values, basis = np.linalg.svd(directions.astype(np.float32), full_matrices=False)
        basis, vectors = basis[singular_values > _MIN_SINGULAR_VALUE], np.zeros(self.vectors.shape, np.int8)
        for start in range(0, len(self.rows), _BATCH_SIZE):
            rows = self.rows[start : start + _BATCH_SIZE]
            points = self.vectors[rows].astype(np.float32)
            vectors[rows] = quantize_vectors(points + (factor - 1) * (points @ basis.T) @ basis)
        return replace(self, vectors=vectors)
