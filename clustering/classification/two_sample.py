"""A two-sample comparison of new documents with a classifier's examples, in regions that SVMs delimit.

The null hypothesis is that the new documents come from the existing topics, in any proportions.
"""

import numpy as np
from scipy import sparse

from clustering.classification.documents import DocumentVectors
from clustering.classification.linear import WeightTable
from clustering.classification.predictions import Predictions
from clustering.classification.svm import train_machines
from clustering.classification.topic_classifier import TopicClassifier
from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.numerics.sampling import sample_by_hash
from clustering.vectors.matrix import replace_data

MAX_SAMPLE_SIZE = 10_000
_MIN_REFERENCE_SIZE, _REFERENCES_PER_ROW = 3000, 4
_FOLD_COUNT = 3
_MEMBER_WEIGHT, _MIN_UNCERTAINTY = 3.0, 0.08
# Rarer terms, such as names, would separate the threads of a known subject.
_MIN_TERM_FREQUENCY, _ROWS_PER_TERM_OCCURRENCE = 3, 300
_PRIOR_DOCUMENT_COUNT = 5
_MIN_REGION_GROWTH = 0.1


class TwoSampleComparison:
    """Compares the distinct new `rows`, which have `predictions`, with a sample of `classifier`'s examples.

    A region is a mask over the pooled documents: the new ones, then the examples.
    """

    def __init__(self, classifier: TopicClassifier, rows: Integers, predictions: Predictions) -> None:
        hashes, self._topic_count = classifier.corpus.hashes, len(classifier.paths)
        example_rows = np.concatenate(classifier.examples)
        size = min(max(_REFERENCES_PER_ROW * len(rows), _MIN_REFERENCE_SIZE), MAX_SAMPLE_SIZE)
        sample = sample_by_hash(hashes[example_rows], size)
        self._example_topics = np.repeat(np.arange(self._topic_count), list(map(len, classifier.examples)))[
            sample
        ]
        pooled_rows, self.new_count = np.append(rows, example_rows[sample]), len(rows)
        self.vectors = classifier.vectorize_rows(pooled_rows).terms
        self._is_common_term = np.bincount(self.vectors.indices, minlength=self.vectors.shape[1]) >= max(
            _MIN_TERM_FREQUENCY, len(rows) / _ROWS_PER_TERM_OCCURRENCE
        )
        self._hashes = hashes[pooled_rows]
        self._order = np.argsort(self._hashes)  # The SVM needs a random order.
        self._shuffled = DocumentVectors(
            self._restrict_terms(self.vectors[self._order]), np.zeros((len(pooled_rows), 0), np.float32)
        )
        self._suggestions = predictions.suggestions.clip(0)
        probabilities = predictions.probabilities
        self._topic_shares = probabilities / (probabilities.sum(axis=1, keepdims=True) + 1e-9)
        # Confidently classified documents must not draw a region toward a known topic.
        self._member_weights = _MEMBER_WEIGHT * np.maximum(1 - probabilities[:, 0] ** 2, _MIN_UNCERTAINTY)

    def _restrict_terms(self, vectors: Sparse) -> Sparse:
        restricted = vectors[:, self._is_common_term]
        norms = np.sqrt((restricted * restricted).sum(axis=1))
        return replace_data(restricted, restricted.data / np.repeat(norms, np.diff(restricted.indptr)))

    def train_machines(self, members: Flags) -> WeightTable:
        """Return SVMs that separate `members`, shape (n_clusters, new_count), from all examples.

        Each cluster has one SVM per fold, which is trained on the other folds.
        """
        weights = np.hstack(
            [members * self._member_weights, -np.ones((len(members), len(self._example_topics)))]
        )
        is_training = self._hashes[self._order] % _FOLD_COUNT != np.arange(_FOLD_COUNT)[:, None]
        targets = (weights[:, None, self._order] * is_training).reshape(-1, len(self._order))
        return WeightTable(train_machines(self._shuffled, sparse.csr_array(targets))[0].T)

    def score_pooled(self, machines: WeightTable) -> Floats:
        """Return the out-of-fold scores of the pooled documents, shape (n_clusters, n_pooled)."""
        scores = machines.compute_scores(self._shuffled.terms)[np.argsort(self._order)]
        return _select_folds(scores, self._hashes)

    def score_documents(self, machines: WeightTable, vectors: Sparse, hashes: Integers) -> Floats:
        """Return out-of-fold scores for any term `vectors`, shape (n_clusters, n_documents)."""
        return _select_folds(machines.compute_scores(self._restrict_terms(vectors)), hashes)

    def select_threshold(self, scores: Floats, region: Flags, density_ratio: float) -> float:
        """Return the score from which new documents are `density_ratio` times as dense as expected.

        Topic proportions are estimated outside `region`.
        """
        costs = density_ratio * np.maximum(self._estimate_growth(region), _MIN_REGION_GROWTH)
        # A score of 0 means no term in common with the members.
        order = np.argsort(-scores)[: np.count_nonzero(scores > 0)]
        gains = np.cumsum(np.append(np.ones(self.new_count), -costs)[order])
        return float(scores[order[gains.argmax()]]) if len(order) else np.inf

    def estimate_expected_count(self, region: Flags, min_growth: float = 0) -> float:
        """Return the expected number of new documents in `region`, at least `min_growth` per example."""
        return float(np.maximum(self._estimate_growth(region), min_growth)[region[self.new_count :]].sum())

    def count_displaced_documents(self, region: Flags) -> float:
        """Return how many new documents in `region` make up for a shortage in their predicted topics.

        When a known topic drifts, its new documents replace its usual ones. A new subject adds to them.
        """
        is_member = region[: self.new_count]
        inside, outside = self._count_new_by_topic(is_member), self._count_new_by_topic(~is_member)
        example_counts = np.bincount(self._example_topics, minlength=self._topic_count)
        typical_growth = np.median(outside[self._example_topics] / example_counts[self._example_topics])
        return float(np.clip(typical_growth * example_counts - outside, 0, inside).sum())

    def _count_new_by_topic(self, is_counted: Flags) -> Floats:
        return np.bincount(
            self._suggestions[is_counted].ravel(), self._topic_shares[is_counted].ravel(), self._topic_count
        )

    def _estimate_growth(self, region: Flags) -> Floats:
        """Return, for each example, its topic's ratio of new documents to examples outside `region`."""
        new_counts = self._count_new_by_topic(~region[: self.new_count])
        example_counts = np.bincount(self._example_topics, ~region[self.new_count :], self._topic_count)
        mean_growth = new_counts.sum() / max(example_counts.sum(), 1)
        growth: Floats = (new_counts + _PRIOR_DOCUMENT_COUNT * mean_growth) / (
            example_counts + _PRIOR_DOCUMENT_COUNT
        )
        return growth[self._example_topics]


def _select_folds(scores: Floats, hashes: Integers) -> Floats:
    """Return each document's columns of `scores` for its own fold, shape (n_clusters, n_documents)."""
    return scores.reshape(len(scores), -1, _FOLD_COUNT)[np.arange(len(scores)), :, hashes % _FOLD_COUNT].T
