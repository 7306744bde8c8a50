"""Assignment of the rows that have no embedding yet, by the terms of those that have one."""

from functools import partial

import numpy as np

from clustering.corpus import Corpus
from clustering.methods.refinement import Refinement, compute_gradients
from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.sampling import sample_by_hash
from clustering.options import Options
from clustering.scattering.assignment import assign_clusters
from clustering.scattering.partitioning import propagate_labels_to_copies
from clustering.vectors.matrix import normalize_rows
from clustering.vectors.weighting import TermVectorizer

_REFINEMENT_SAMPLE_SIZE = 20_000


def assign_unembedded_rows(
    corpus: Corpus, rows: Integers, sample: Integers, labels: Integers, fit: Floats
) -> None:
    """Replace each -1 in `labels`, and its `fit`, if the row shares a term with the `sample` positions.

    `rows`, `labels` and `fit` have shape (n_rows,).
    """
    unembedded, sample = np.flatnonzero(labels < 0), sample[labels[sample] >= 0]
    if not len(unembedded):
        return
    vectorizer = TermVectorizer.fit(corpus.counts, rows[sample], Options(), min_document_frequency=1)
    vectors = vectorizer.transform(corpus.counts, rows[sample])
    sums = vectors.sum_by_label(labels[sample], int(labels.max()) + 1)
    centroids, directions = normalize_rows(sums), compute_gradients(sums, vectors.stored)
    assign_rows = partial(assign_clusters, vectorizer, corpus.counts, rows[unembedded])
    assign_rows(new_labels := labels[unembedded], centroids, directions)
    labels[unembedded] = new_labels
    labels[unembedded] = _refine_labels(corpus, rows, labels)[unembedded]
    term_fit = assign_rows(labels[unembedded], centroids, directions)
    # Term cosines are far below embedding cosines, so each is replaced by the latter's same quantile.
    quantiles = np.searchsorted(np.sort(term_fit), term_fit) / len(term_fit)
    fit[unembedded] = np.quantile(fit[sample], quantiles) * (term_fit > 0)


def _refine_labels(corpus: Corpus, rows: Integers, labels: Integers) -> Integers:
    """Return `labels` after one pass of refinement on a larger sample, which knows more terms."""
    sample = sample_by_hash(corpus.hashes[rows], _REFINEMENT_SAMPLE_SIZE)
    sample = sample[labels[sample] >= 0]
    vectorizer = TermVectorizer.fit(corpus.counts, rows[sample], Options(), min_document_frequency=2)
    matrix = vectorizer.transform(corpus.counts, rows[sample]).stored
    clusters, sample_labels = np.unique_inverse(labels[sample])  # A dissolved cluster must stay empty.
    refinement = Refinement(matrix, np.arange(len(sample)), sample_labels, len(clusters))
    refinement.refine(1)
    refined_labels = propagate_labels_to_copies(corpus.hashes[rows], sample, clusters[refinement.labels])
    return np.where(refined_labels < 0, labels, refined_labels)
