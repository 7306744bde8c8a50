"""Pseudo-relevance feedback: features from a first pass's probabilities for the unlabelled documents."""

import numpy as np
from scipy import sparse

from clustering.classification.cluster_space import ClusterSpace
from clustering.classification.documents import DocumentVectors
from clustering.classification.linear import WeightTable
from clustering.numerics.array_types import Floats, Integers
from clustering.vectors.matrix import normalize_rows, replace_data

FEEDBACK_FEATURE_NAMES = (
    "feedback cosine",
    "feedback naive Bayes",
    "feedback embedding cosine",
    "log feedback cluster share",
    "log estimated share",
    "estimated share of all topics",
)
_MIN_PROBABILITY = 0.02
_SMOOTHING = 0.017  # Dirichlet smoothing, as a share of the sample's total term weight.


class Feedback:
    """Describes `topic_count` topics by `probabilities` of the shortlisted `topics` of `space.sample`."""

    def __init__(
        self, space: ClusterSpace, topics: Integers, probabilities: Floats, topic_count: int
    ) -> None:
        is_kept = probabilities >= _MIN_PROBABILITY
        weights = sparse.csr_array(
            (probabilities[is_kept], (topics[is_kept], is_kept.nonzero()[0])), (topic_count, len(topics))
        )
        self.shares: Floats = weights.sum(axis=1) / len(topics)
        self._total_share = float(probabilities.sum(axis=1).clip(max=1).mean())
        sums = weights @ space.sample.terms
        centroids = sparse.diags_array(1 / (np.sqrt((sums * sums).sum(axis=1)) + 0.1)) @ sums
        prior_counts = _SMOOTHING * (space.term_totals + 0.5)
        likelihoods = replace_data(sums, np.log1p(sums.data / prior_counts[sums.indices]))
        self._table = WeightTable(sparse.vstack([centroids, likelihoods]).T)
        self._is_sampled_term = (space.term_totals > 0).astype(np.float32)
        self._likelihood_offsets = np.log1p(sums.sum(axis=1) / (_SMOOTHING * space.term_totals.sum())).astype(
            np.float32
        )
        self._embedding_centroids = normalize_rows(weights @ space.sample.embeddings).T
        cluster_totals = weights @ space.sample_coordinates.memberships
        self.cluster_shares: Floats = cluster_totals.T / (space.sizes[:, None] + 0.1) / space.clustering_count

    def compute_features(
        self, documents: DocumentVectors, topics: Integers, cluster_shares: Floats
    ) -> list[Floats]:
        """Return the features for the shortlisted `topics`, given their sums of `self.cluster_shares`."""
        cosines, likelihoods = (
            np.take_along_axis(scores, topics, 1)
            for scores in np.split(self._table.compute_scores(documents.terms), 2, axis=1)
        )
        masses = (documents.terms @ self._is_sampled_term)[:, None]
        return [
            10 * cosines,
            (likelihoods - masses * self._likelihood_offsets[topics]) / np.sqrt(np.maximum(masses, 1)),
            5 * np.take_along_axis(documents.embeddings @ self._embedding_centroids, topics, 1),
            np.log(cluster_shares + 0.01),
            np.log(20 * self.shares + 0.05)[topics],
            np.full(topics.shape, 3 * self._total_share),
        ]
