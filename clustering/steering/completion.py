"""Assignment of the rows that a partial partition omits."""

import numpy as np

from clustering.corpus import Corpus
from clustering.numerics.array_types import Integers
from clustering.scattering.assignment import assign_clusters
from clustering.scattering.splits import estimate_cluster_sums
from clustering.vectors.matrix import normalize_rows


def complete_labels(corpus: Corpus, rows: Integers, labels: Integers) -> Integers:
    """Return `labels`, shape (n_rows,), with each -1 replaced by the cluster with the nearest centroid.

    A row that shares no term with a cluster joins the largest. If no row is labelled, all get 0.
    """
    is_labelled = labels >= 0
    if is_labelled.all() or not is_labelled.any():
        return labels.clip(0)
    values, compact = np.unique(labels[is_labelled], return_inverse=True)
    vectorizer, sums = estimate_cluster_sums(corpus, rows[is_labelled], compact)
    centroids, nearest = normalize_rows(sums), np.full((~is_labelled).sum(), -1)
    assign_clusters(vectorizer, corpus.counts, rows[~is_labelled], nearest, centroids, centroids)
    completed = labels.copy()
    completed[~is_labelled] = values[np.where(nearest < 0, np.bincount(compact).argmax(), nearest)]
    return completed
