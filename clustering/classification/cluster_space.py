"""Clusterings of the unlabelled documents at several resolutions, which generalize a few seeds."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from clustering.classification.documents import DocumentVectorizer, DocumentVectors
from clustering.classification.linear import multiply_leading_terms
from clustering.methods.merging import compact_labels
from clustering.methods.polished import split_into_leaves
from clustering.methods.refinement import compute_gradients
from clustering.methods.smoothing import smooth_vectors
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.jit import compile_cached
from clustering.numerics.sampling import sample_by_hash
from clustering.vectors.matrix import Vectors, normalize_rows

_CLUSTER_COUNTS = (6, 10, 16, 28, 52)
_MIN_MEAN_CLUSTER_SIZE = 4
_MIN_SAMPLE_SIZE, _MAX_SAMPLE_SIZE, _SAMPLE_ENTRIES = 5000, 12_000, 250_000
_MAX_TERM_COUNT = 20_000
_CLUSTERED_DIMENSIONS = 48
_EMBEDDING_WEIGHT = 0.33
_MAX_NEIGHBOR_COUNT, _ROWS_PER_NEIGHBOR = 12, 40
_MONOLINGUAL_FRACTION = 0.95
_MEMBERSHIP_RANGE = 0.25  # Relative to a document's range of similarities.


class ClusterCoordinates(NamedTuple):
    """Documents in terms of the clusters. Both arrays have shape (n_documents, n_clusters)."""

    profiles: Floats  # Unit rows of standardized similarities.
    memberships: Floats  # Soft assignments, which sum to 1 within each clustering.


class ClusterSpace:
    """The clusters of a sample of `rows`, which must all have terms."""

    def __init__(self, vectorizer: DocumentVectorizer, rows: Integers) -> None:
        corpus = vectorizer.corpus
        rows = rows[sample_by_hash(corpus.hashes[rows], _MAX_SAMPLE_SIZE)]
        entry_counts = np.cumsum(corpus.counts.indptr[rows + 1] - corpus.counts.indptr[rows])
        self.rows = rows[: max(_MIN_SAMPLE_SIZE, int(np.searchsorted(entry_counts, _SAMPLE_ENTRIES)))]
        self.sample = vectorizer.transform_rows(self.rows)
        self.term_totals = self.sample.terms.sum(axis=0)
        terms, embeddings = self.sample.terms[:, :_MAX_TERM_COUNT], self.sample.embeddings
        # In a multilingual sample, terms would separate documents by language.
        main_language_share = np.bincount(corpus.languages[self.rows]).max() / len(self.rows)
        is_monolingual = main_language_share >= _MONOLINGUAL_FRACTION
        uses_terms = is_monolingual or not embeddings.size
        self._languages = corpus.languages[self.rows]
        self._separates_languages = uses_terms and not is_monolingual
        terms.data *= (np.bincount(terms.indices)[terms.indices] > 1) & uses_terms
        terms.eliminate_zeros()
        matrix = clustered = _append_embeddings(terms, embeddings[:, :_CLUSTERED_DIMENSIONS])
        if embeddings.size:
            neighbor_count = min(len(embeddings) // _ROWS_PER_NEIGHBOR, _MAX_NEIGHBOR_COUNT)
            clustered = _append_embeddings(terms, smooth_vectors(embeddings, terms, neighbor_count))

        directions = []
        for seed, cluster_count in enumerate(_CLUSTER_COUNTS):
            labels = _cluster_rows(clustered, cluster_count, seed)
            sums = Vectors(matrix).sum_by_label(labels, max(int(labels.max()) + 1, 1))
            directions.append(compute_gradients(sums, matrix))
        self._offsets = np.cumsum([0, *map(len, directions)])
        weights = np.ascontiguousarray(np.vstack(directions).T, np.float32)
        self._term_weights, self._embedding_weights = np.split(weights, [terms.shape[1]])
        similarities = self._compute_similarities(self.sample)
        self._means, self._deviations = similarities.mean(axis=0), similarities.std(axis=0) + 1e-6
        self.sample_coordinates = self.compute_coordinates(self.sample)
        self.sizes = self.sample_coordinates.memberships.sum(axis=0) + 1e-6
        self.clustering_count = len(directions)
        self.is_fine = np.arange(len(self.sizes)) >= self._offsets[-2]

    def compute_coordinates(self, documents: DocumentVectors) -> ClusterCoordinates:
        """Return the coordinates of `documents`."""
        similarities = self._compute_similarities(documents)
        is_known = similarities.any(axis=1, keepdims=True)
        profiles = (similarities - self._means) * is_known / self._deviations
        profiles -= profiles.mean(axis=1, keepdims=True)
        return ClusterCoordinates(normalize_rows(profiles), _compute_memberships(similarities, self._offsets))

    def compute_language_coverage(self, seed_weights: Sparse, seed_languages: Integers) -> Floats:
        """Return weights, shape (n_clusters,), whose product with a document's memberships is its coverage.

        That is the share of the topics, by the weight of their seeds, that have a seed in its language. Terms
        cannot show that it belongs to one of the others. `seed_weights` has shape (n_topics, n_seeds).
        """
        coverage = np.ones(len(self.rows), np.float32)
        if self._separates_languages:
            masses = seed_weights.sum(axis=1)
            for language in np.unique(self._languages):
                counts = seed_weights @ (seed_languages == language).astype(np.float32)
                coverage[self._languages == language] = masses @ np.minimum(counts, 1) / masses.sum()
        means: Floats = (coverage @ self.sample_coordinates.memberships + 1e-6) / self.sizes
        return means / self.clustering_count

    def _compute_similarities(self, documents: DocumentVectors) -> Floats:
        similarities = multiply_leading_terms(documents.terms, self._term_weights)
        if documents.embeddings.size:
            leading = documents.embeddings[:, :_CLUSTERED_DIMENSIONS]
            similarities += _EMBEDDING_WEIGHT * leading @ self._embedding_weights
        return similarities


def _append_embeddings(terms: Sparse, embeddings: Floats) -> Sparse:
    matrix = sparse.hstack([terms, sparse.csr_array(_EMBEDDING_WEIGHT * embeddings)], "csr", np.float32)
    matrix.data /= np.repeat(np.sqrt(Vectors(matrix).compute_squared_norms()), np.diff(matrix.indptr))
    return matrix


def _cluster_rows(matrix: Sparse, cluster_count: int, seed: int) -> Integers:
    """Return a label for each row of `matrix`, or -1 for an empty one."""
    # A row order for each clustering makes their errors less correlated.
    order = np.random.default_rng(seed).permutation(np.flatnonzero(np.diff(matrix.indptr)))
    labels = np.full(matrix.shape[0], -1)
    if len(order):
        cluster_count = min(cluster_count, max(len(order) // _MIN_MEAN_CLUSTER_SIZE, 2))
        refinement = split_into_leaves(matrix[order], cluster_count)
        refinement.refine(4, noise=1.0)
        refinement.refine(2)
        labels[order] = compact_labels(refinement.labels)
    return labels


@compile_cached
def _compute_memberships(similarities: Floats, offsets: Integers) -> Floats:
    """Share each row among its nearest clusters in each clustering, whose columns start at `offsets`."""
    memberships = np.zeros_like(similarities)
    for row in range(len(similarities)):
        for block in range(len(offsets) - 1):
            start, end = offsets[block], offsets[block + 1]
            highest = lowest = similarities[row, start]
            for column in range(start, end):
                highest, lowest = (
                    max(highest, similarities[row, column]),
                    min(lowest, similarities[row, column]),
                )
            threshold, total = highest - _MEMBERSHIP_RANGE * (highest - lowest) - 1e-6, np.float32(0)
            for column in range(start, end):
                if similarities[row, column] > threshold:
                    memberships[row, column] = (similarities[row, column] - threshold) ** 2
                    total += memberships[row, column]
            scale = 1 / total
            for column in range(start, end):
                memberships[row, column] *= scale
    return memberships
