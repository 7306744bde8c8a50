"""Partitions that `TopicClassifier` learns from headings."""

from collections.abc import Sequence

import numpy as np

from clustering.classification import NO_TOPIC, Heading, TopicClassifier
from clustering.classification.distillation import extend_labels
from clustering.errors import ClusteringError
from clustering.numerics.array_types import Flags, Floats, Integers
from clustering.numerics.sampling import sample_by_hash
from clustering.scattering.partitioning import propagate_labels_to_copies
from clustering.steering.reweighting import FeatureSpace, find_word_terms
from clustering.steering.word_clusters import count_word_terms

MAX_CLASSIFIED_ROW_COUNT = 30_000
_MIN_PROBABILITY = 0.5
_SUGGESTION_COUNT = 3
_MIN_RELATIVE_MENTION_RATE = 0.3


def assign_to_headings(
    space: FeatureSpace, headings: Sequence[str | Heading], heading_vectors: Floats | None = None
) -> Integers:
    """Return the index in `headings` of each row of `space`, or -1 if it fits none, shape (n_rows,).

    `heading_vectors`, shape (n_headings, n_dimensions), embeds the headings like `space.vectors`.
    """
    try:
        classifier = TopicClassifier(space.corpus, space.vectors, space.rows)
        classifier.fit(headings, heading_vectors=heading_vectors)
    except ClusteringError:  # No heading matches any row.
        return np.full(len(space.rows), NO_TOPIC)
    mentions = _find_mentions(space, headings)
    is_covered = _find_covered_rows(space, mentions)
    # A heading that no row mentions was matched by its embedding.
    mentions |= ~mentions.any(axis=0) & classifier.is_supported
    candidates = np.flatnonzero(is_covered | mentions.any(axis=1))
    best = _classify_rows(classifier, space.rows[candidates], mentions[candidates])
    labels = np.full(len(space.rows), NO_TOPIC)
    labels[candidates] = np.where(is_covered[candidates] | mentions[candidates, best], best, NO_TOPIC)
    return labels


def _classify_rows(classifier: TopicClassifier, rows: Integers, mentions: Flags) -> Integers:
    """Return the likeliest heading of each of `rows`, or -1. A large set is classified from a sample."""
    if len(rows) <= MAX_CLASSIFIED_ROW_COUNT:
        return _predict_headings(classifier, rows)
    hashes = classifier.corpus.hashes[rows]
    # A uniform sample alone could miss a rare heading.
    parts = [sample_by_hash(hashes, MAX_CLASSIFIED_ROW_COUNT // 2)] + [
        positions[sample_by_hash(hashes[positions], MAX_CLASSIFIED_ROW_COUNT // 2 // mentions.shape[1])]
        for positions in map(np.flatnonzero, mentions.T)
    ]
    sample = np.concatenate(parts)
    sample = sample[np.unique(hashes[sample], return_index=True)[1]]
    sample_labels = _predict_headings(classifier, rows[sample])
    labels = extend_labels(classifier, rows[sample], sample_labels, rows)
    # Shifted, since -1 marks a row without a sampled copy.
    sampled = propagate_labels_to_copies(hashes, sample, sample_labels + 1)
    return np.where(sampled < 0, labels, sampled - 1)


def _predict_headings(classifier: TopicClassifier, rows: Integers) -> Integers:
    predictions = classifier.suggest(rows, _SUGGESTION_COUNT)
    # A row that is divided between several headings still belongs under one of them.
    is_probable = predictions.probabilities.sum(axis=1) >= _MIN_PROBABILITY
    return np.where(is_probable, predictions.suggestions[:, 0], NO_TOPIC)


def _find_mentions(space: FeatureSpace, headings: Sequence[str | Heading]) -> Flags:
    """Return which rows of `space` have a term of each heading, shape (n_rows, n_headings)."""
    texts = [
        heading if isinstance(heading, str) else ", ".join([heading.label, *heading.synonyms])
        for heading in headings
    ]
    return count_word_terms(space.corpus, space.rows, find_word_terms(space.corpus, texts)) > 0


def _find_covered_rows(space: FeatureSpace, mentions: Flags) -> Flags:
    """Return which rows are in a cluster that often `mentions` any heading.

    A few headings rarely cover all subjects, and the classifier would give the others to the largest one.
    """
    clusters = space.scatter().assignments
    rates = np.array([mentions[clusters == cluster].mean(axis=0) for cluster in range(clusters.max() + 1)])
    is_covered: Flags = (rates > _MIN_RELATIVE_MENTION_RATE * rates.max(axis=0)).any(axis=1)[clusters]
    return is_covered
