"""Classification and incremental update with a PDDP tree (the paper's section 6).

Terms are matched by stem, so new documents may come from a corpus with another vocabulary.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clustering.corpus import Corpus
from clustering.errors import ClusteringError
from clustering.methods import pddp
from clustering.numerics.array_types import Integers
from clustering.options import Options
from clustering.scattering.assignment import iterate_vector_batches
from clustering.scattering.results import Scatter
from clustering.scattering.scatter import describe
from clustering.validation import select_rows_with_terms, validate_integer, validate_rows
from clustering.vectors.matrix import Vectors
from clustering.vectors.weighting import (
    TermVectorizer,
    compute_idf,
    compute_retained_term_mask,
    count_document_frequencies,
)


@dataclass(frozen=True, eq=False)
class Classifier:
    """A PDDP tree and its training vocabulary. Leaves are numbered from the left."""

    tree: pddp.Node
    vocabulary: tuple[str, ...]  # Per axis: its stem.
    frequencies: Integers  # Per axis: its document frequency among the `size` training documents.
    size: int
    clusters: int
    options: Options

    @classmethod
    def fit(
        cls, corpus: Corpus, clusters: int = 8, rows: ArrayLike | None = None, **options: Any
    ) -> Classifier:
        """Return a classifier with at most `clusters` leaves, trained on `rows` of `corpus` (default all).

        `options` selects the weighting, pruning and stopping test.
        """
        settings = replace(Options.from_keywords(options), method="pddp")
        root = pddp.Node(np.arange(0), np.zeros(0), 0.0)
        cluster_count = validate_integer(1, clusters, "The number of clusters must be")
        return cls(root, (), np.arange(0), 0, cluster_count, settings).update(corpus, rows)

    def update(self, corpus: Corpus, rows: ArrayLike | None = None, scale: float = 1.0) -> Classifier:
        """Return a classifier trained on `rows` of `corpus` and this tree's centroids times `scale`."""
        if self.size and self.options.weighting == "nfc":
            raise ClusteringError(
                'A tree with weighting="nfc" cannot be updated with new terms. Use "tfc" instead.'
            )
        rows = select_rows_with_terms(corpus, rows)
        rows = rows[np.argsort(corpus.hashes[rows])]
        new_frequencies = count_document_frequencies(corpus.counts, rows)
        retained_terms = np.flatnonzero(
            (new_frequencies > 0) & compute_retained_term_mask(corpus.counts, rows, self.options)
        )
        stems = tuple(
            dict.fromkeys([*self.vocabulary, *(corpus.terms[term] for term in retained_terms.tolist())])
        )
        if not stems:
            raise ClusteringError(
                f"Pruning with repeated_words={self.options.repeated_words} and "
                f"top_words={self.options.top_words} leaves no terms."
            )
        terms = _find_term_indices(corpus, stems)
        frequencies = (
            np.pad(self.frequencies, (0, len(stems) - len(self.vocabulary)))
            + np.append(new_frequencies, 0)[terms]
        )
        document_count = self.size + len(rows)
        vectorizer = TermVectorizer.from_terms(
            terms, len(new_frequencies), compute_idf(frequencies, document_count, self.options), self.options
        )
        vectors, stopping_test = (
            vectorizer.transform(corpus.counts, rows).to_float64(),
            self.options.stopping_test,
        )
        tree = (
            pddp.regrow_tree(self.tree, vectors, self.clusters, scale, stopping_test)
            if self.size
            else pddp.grow_tree(vectors, self.clusters, stopping_test)
        )
        return replace(self, tree=tree, vocabulary=stems, frequencies=frequencies, size=document_count)

    def classify(self, corpus: Corpus, rows: ArrayLike | None = None) -> Integers:
        """Return the leaf of each of `rows` of `corpus`, or -1 if it has no known term, shape (n_rows,)."""
        rows, known_term_count = validate_rows(corpus, rows), len(self.vocabulary)
        labels = np.empty(len(rows), np.int64)
        for batch, vectors in iterate_vector_batches(self._build_vectorizer(corpus), corpus.counts, rows):
            vectors = Vectors(vectors.stored[:, :known_term_count], vectors.scales, vectors.shared)
            labels[batch] = np.where(vectors.get_nonempty_mask(), pddp.classify_rows(self.tree, vectors), -1)
        return labels

    def scatter(self, corpus: Corpus, rows: ArrayLike | None = None) -> Scatter:
        """Return `rows` of `corpus` as labeled clusters in leaf order, with unclassified rows last."""
        labels = self.classify(corpus, rows)
        return describe(corpus, rows, np.where(labels < 0, self.clusters, labels))

    def _build_vectorizer(self, corpus: Corpus) -> TermVectorizer:
        """Return a vectorizer over the tree's axes followed by unknown terms, which affect only the norm."""
        terms, term_count = _find_term_indices(corpus, self.vocabulary), len(corpus.terms)
        frequencies, options = self.frequencies, self.options
        if not (options.repeated_words or options.top_words or options.weighting == "nfc"):
            unknown = np.setdiff1d(np.arange(term_count), terms)
            terms, frequencies = np.append(terms, unknown), np.append(frequencies, np.ones_like(unknown))
        return TermVectorizer.from_terms(
            terms, term_count, compute_idf(frequencies, self.size, options), options
        )


def _find_term_indices(corpus: Corpus, stems: tuple[str, ...]) -> Integers:
    index_by_stem = {stem: term for term, stem in enumerate(corpus.terms)}
    return np.array([index_by_stem.get(stem, -1) for stem in stems], np.int64)
