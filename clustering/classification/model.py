"""A trained model: the feature extractor of all seeds, and its calibration on held-out examples."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from clustering.classification.calibration import select_f1_threshold, select_threshold
from clustering.classification.cluster_space import ClusterSpace
from clustering.classification.features import (
    SHORTLIST_SIZE,
    Shortlists,
    TopicFeatureExtractor,
)
from clustering.classification.headings import HeadingMatcher
from clustering.classification.predictions import (
    NO_TOPIC,
    OUTLIER_QUANTILE,
    Predictions,
    find_most_probable_path,
)
from clustering.classification.priors import get_prior_name, load_priors
from clustering.classification.seeds import Seeds
from clustering.classification.training_data import TrainingData
from clustering.numerics.array_types import Flags, Floats, Integers

_FOLD_COUNT = 5
_MAX_HELD_OUT_COUNT = 3000
_MIN_HELD_OUT_COUNT, _MIN_HELD_OUT_PER_TOPIC, _SUFFICIENT_HELD_OUT_COUNT = 10, 5, 500
_OUT_OF_TREE_PRIOR = 0.03  # The probability that a new document belongs to no topic.
_MAX_SINGLE_LABEL_MEAN = 1.01  # In topics per example.
_SUPPORT_SEED_COUNT = 5
_MIN_SUPPORT_PROBABILITY, _MIN_SUPPORT_SHARE = 0.5, 0.01


class HeldOutExamples(NamedTuple):
    """Confirmed examples, each predicted by a model that was not trained on it."""

    rows: Integers
    predictions: Predictions


class TopicModel:
    """Learns the topics of `data` from `seeds`. Rows in `unconfirmed` are never held out."""

    def __init__(
        self,
        space: ClusterSpace,
        data: TrainingData,
        seeds: Seeds,
        matcher: HeadingMatcher | None,
        unconfirmed: Integers,
    ) -> None:
        self._space, self._data, self._seeds, self._matcher = space, data, seeds, matcher
        heading_count = len(data.paths) if seeds.matches.sum() > seeds.examples.sum() else 0
        self._prior = load_priors()[get_prior_name(heading_count, bool(space.sample.embeddings.size))]
        self.extractor, self._shares = self._fit_extractor(np.zeros(0, np.int64))
        self._calibration, self._is_single_label = self._prior.final, False
        self._has_examples = data.ancestry @ seeds.example_counts > 0
        self._reference_similarities: Floats = np.zeros(1)
        self.is_supported: Flags = np.ones(len(data.paths), bool)
        self.threshold, self.assignment_threshold = np.inf, 0.5
        self.held_out: HeldOutExamples | None = None
        folds = self._select_folds(unconfirmed)
        self._is_cross_validated = bool(folds)
        if folds:
            self._calibrate(folds)
        self.is_supported = self._find_supported_topics()

    def _fit_extractor(self, excluded_seeds: Integers) -> tuple[TopicFeatureExtractor, Floats]:
        """Return an extractor with feedback, and each topic's estimated share of the documents."""
        is_excluded = np.bincount(excluded_seeds, minlength=len(self._seeds.rows)) > 0
        extractor = TopicFeatureExtractor(self._space, self._data, self._seeds, self._matcher, is_excluded)
        shares = extractor.add_feedback(self._prior.initial.predict_probabilities)
        return extractor, np.bincount(extractor.topics, shares, len(self._data.paths))

    def _select_folds(self, unconfirmed: Integers) -> list[Integers]:
        """Return the seed positions to hold out in turn, or none if precision cannot be estimated."""
        positions = np.unique(self._seeds.examples.indices)
        topic_count = np.count_nonzero(self._seeds.example_counts)
        min_count = np.clip(
            _MIN_HELD_OUT_PER_TOPIC * topic_count, _MIN_HELD_OUT_COUNT, _SUFFICIENT_HELD_OUT_COUNT
        )
        confirmed = positions[~np.isin(self._seeds.rows[positions], unconfirmed)]
        if topic_count < 2 or len(positions) < min_count or len(confirmed) < _MIN_HELD_OUT_COUNT:
            return []
        fold_size = -(-len(positions) // _FOLD_COUNT)
        # Hash order is random, but the sample of a large topic fills only its start.
        positions = np.random.default_rng(0).permutation(confirmed)[:_MAX_HELD_OUT_COUNT]
        return np.array_split(positions, -(-len(positions) // fold_size))

    def _calibrate(self, folds: list[Integers]) -> None:
        seeds, parts = self._seeds, []
        for fold in folds:
            parts.append(self._fit_extractor(fold)[0].build_shortlists(seeds.documents.take(fold)))
        shortlists, positions = Shortlists.concatenate(parts), np.concatenate(folds)
        true_topics = seeds.examples[:, positions].T.tocsr()
        documents, topics = true_topics.nonzero()
        is_correct = np.zeros(shortlists.topics.shape, bool)
        np.logical_or.at(is_correct, documents, shortlists.topics[documents] == topics[:, None])
        self._calibration = self._calibration.refit(shortlists.features, is_correct, _OUT_OF_TREE_PRIOR)
        self._is_single_label = len(topics) <= _MAX_SINGLE_LABEL_MEAN * len(positions)
        self._reference_similarities = np.sort(shortlists.cosines.max(axis=1))

        probabilities = self._compute_probabilities(shortlists)
        self.assignment_threshold = select_f1_threshold(probabilities, is_correct, len(topics))
        path, path_probabilities = find_most_probable_path(self._data.paths, shortlists.topics, probabilities)
        is_on_true_path = np.zeros(path.shape, bool)
        np.logical_or.at(is_on_true_path, documents, self._data.paths[topics] == path[documents])

        def evaluate_threshold(threshold: float) -> Flags:
            depth = (path_probabilities >= threshold).sum(axis=1)
            is_accepted_correct: Flags = is_on_true_path[depth > 0, depth[depth > 0] - 1]
            return is_accepted_correct

        self.threshold = select_threshold(evaluate_threshold)
        self.held_out = HeldOutExamples(
            seeds.rows[positions],
            self.build_predictions(shortlists, SHORTLIST_SIZE),
        )

    def _find_supported_topics(self) -> Flags:
        """Return which topics have an example, or a document that they win, in their subtree."""
        matches = self._seeds.matches.tocoo()
        order = np.lexsort((-matches.data, matches.row))
        is_best = np.arange(len(order)) - self._seeds.matches.indptr[matches.row] < _SUPPORT_SEED_COUNT
        is_supported = self._shares >= _MIN_SUPPORT_SHARE
        for shortlists in self.extractor.iterate_shortlists(
            self._seeds.documents.take(np.unique(matches.col[order[is_best]]))
        ):
            is_supported[
                shortlists.topics[self._compute_probabilities(shortlists) >= _MIN_SUPPORT_PROBABILITY]
            ] = True
        has_support: Flags = self._has_examples | (self._data.ancestry @ is_supported.astype(np.float32) > 0)
        return has_support

    def _compute_probabilities(self, shortlists: Shortlists) -> Floats:
        probabilities = self._calibration.predict_probabilities(shortlists.features)
        # Cross-validation has already measured the effect of languages.
        evidence = shortlists.evidence > 0 if self._is_cross_validated else shortlists.evidence
        probabilities *= self.is_supported[shortlists.topics] * evidence[:, None]
        if self._is_single_label:
            probabilities /= np.maximum(probabilities.sum(axis=1, keepdims=True), 1)
        return probabilities

    def find_likeliest_topics(self, shortlists: Shortlists) -> Integers:
        """Return the likeliest topic of each document, or the largest topic if it has no evidence."""
        probabilities = self._compute_probabilities(shortlists)
        best = np.take_along_axis(shortlists.topics, probabilities.argmax(axis=1)[:, None], 1)[:, 0]
        return np.where(probabilities.any(axis=1), best, self._shares.argmax())

    def select_probabilities(self, shortlists: Shortlists, min_probability: float) -> sparse.csr_array:
        """Return the positive probabilities from `min_probability` up, shape (n_documents, n_topics)."""
        probabilities = self._compute_probabilities(shortlists)
        is_kept = (probabilities >= min_probability) & (probabilities > 0)
        offsets = np.append(0, np.cumsum(is_kept.sum(axis=1)))
        return sparse.csr_array(
            (probabilities[is_kept], shortlists.topics[is_kept], offsets), (len(is_kept), len(self._shares))
        )

    def build_predictions(self, shortlists: Shortlists, count: int) -> Predictions:
        """Return the predictions for `shortlists`, with `count` suggestions each."""
        probabilities, max_similarity = (
            self._compute_probabilities(shortlists),
            shortlists.cosines.max(axis=1),
        )
        similarity_quantile = np.searchsorted(self._reference_similarities, max_similarity) / len(
            self._reference_similarities
        )
        path, path_probabilities = find_most_probable_path(self._data.paths, shortlists.topics, probabilities)
        # The held-out precision says nothing about a topic without examples.
        depth = ((path_probabilities >= self.threshold) & self._has_examples[path]).sum(axis=1)
        depth *= similarity_quantile >= OUTLIER_QUANTILE
        deepest = np.arange(len(depth)), np.maximum(depth - 1, 0)
        order = np.argsort(-probabilities, axis=1)[:, :count]
        padding = (0, 0), (0, count - order.shape[1])
        best = np.pad(np.take_along_axis(probabilities, order, axis=1), padding)
        suggestions = np.pad(np.take_along_axis(shortlists.topics, order, axis=1), padding)
        return Predictions(
            np.where(depth > 0, path[deepest], NO_TOPIC),
            np.minimum(path_probabilities[deepest], 1),
            np.where(best > 0, suggestions, NO_TOPIC),
            best,
            similarity_quantile,
            max_similarity,
        )
