"""Extension of labels from a sample to many rows, by a linear model that imitates them."""

import numpy as np
from scipy import sparse

from clustering.classification.linear import WeightTable
from clustering.classification.svm import train_machines
from clustering.classification.topic_classifier import TopicClassifier
from clustering.numerics.array_types import Integers

_BATCH_SIZE = 10_000


def extend_labels(
    classifier: TopicClassifier, sample_rows: Integers, sample_labels: Integers, rows: Integers
) -> Integers:
    """Return one of `sample_labels` for each of `rows`, by the vectors of `classifier`, shape (n_rows,).

    `sample_rows` must be nonempty and in random order.
    """
    classes = np.unique(sample_labels)
    targets = sparse.csr_array(np.where(classes[:, None] == sample_labels, np.float32(1), np.float32(-1)))
    term_weights, embedding_weights = train_machines(classifier.vectorize_rows(sample_rows), targets)
    table, labels = WeightTable(term_weights.T), np.empty(len(rows), classes.dtype)
    for start in range(0, len(rows), _BATCH_SIZE):
        documents = classifier.vectorize_rows(rows[start : start + _BATCH_SIZE])
        scores = table.compute_scores(documents.terms) + documents.embeddings @ embedding_weights.T
        labels[start : start + _BATCH_SIZE] = classes[scores.argmax(axis=1)]
    return labels
