"""The result of classification, and the paths of the topic hierarchy that it is resolved along."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from clustering.errors import ClusteringError
from clustering.numerics.array_types import Flags, Floats, Integers

NO_TOPIC = -1
# Documents with a lower `similarity_quantile` are outliers.
OUTLIER_QUANTILE = 0.01


@dataclass(frozen=True, eq=False)
class Predictions:
    """Arrays with one row per document. Topics are indices into the arguments of `fit`."""

    topics: Integers  # The assigned topic, or NO_TOPIC.
    confidence: Floats  # Probability of the assigned subtree, or of the best top-level one if unassigned.
    suggestions: Integers  # Shape (n_documents, count), best first, padded with NO_TOPIC.
    probabilities: Floats  # Aligned with `suggestions`.
    similarity_quantile: Floats  # Fraction of held-out documents with a lower `max_similarity`.
    max_similarity: Floats  # The highest cosine to a topic centroid.

    def take(self, positions: Integers) -> Predictions:
        """Return the predictions at `positions`."""
        return Predictions(*(getattr(self, field.name)[positions] for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Predictions]) -> Predictions:
        """Return the predictions of all `parts`, in order."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def is_outlier(self) -> Flags:
        """Whether each document is dissimilar to every topic, and therefore never assigned."""
        return self.similarity_quantile < OUTLIER_QUANTILE


def find_most_probable_path(
    paths: Integers, shortlisted: Integers, probabilities: Floats
) -> tuple[Integers, Floats]:
    """Return the most probable subtree and its probability, each of shape (n_documents, n_levels).

    The subtrees with probability above 0.5 form a path from the top level.
    """
    path, path_probabilities, all_rows = [], [], np.arange(len(shortlisted))
    for level in paths.T:
        ancestors = level[shortlisted]
        totals = np.einsum(
            "dab,db->da", ancestors[:, :, None] == ancestors[:, None, :], probabilities * (ancestors >= 0)
        )
        best = totals.argmax(axis=1)
        path.append(ancestors[all_rows, best])
        path_probabilities.append(totals[all_rows, best])
    return np.column_stack(path), np.column_stack(path_probabilities)


def build_topic_paths(parents: Sequence[int]) -> Integers:
    """Return each topic's path from the top level, padded with NO_TOPIC, shape (n_topics, n_levels)."""
    paths = [[topic] for topic in range(len(parents))]
    for path in paths:
        while parents[path[0]] != NO_TOPIC:
            if len(path) > len(parents):
                raise ClusteringError(f"The parents of topic {path[-1]} form a cycle.")
            path.insert(0, parents[path[0]])
    depth = max(map(len, paths), default=0)
    return np.array([path + [NO_TOPIC] * (depth - len(path)) for path in paths], np.int64)
