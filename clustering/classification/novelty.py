"""Detection of clusters of new documents that match no existing topic.

Poorly fitting documents are clustered into seeds. Each seed grows, by self-training an SVM against the
classifier's examples, into the region where new documents are much denser than the existing topics explain.
Chance and drift produce such regions too, so each must then pass the tests in `_is_novel`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from clustering.classification.predictions import NO_TOPIC, Predictions
from clustering.classification.svm import DECISION_BOUNDARY
from clustering.classification.topic_classifier import TopicClassifier
from clustering.classification.two_sample import MAX_SAMPLE_SIZE, TwoSampleComparison
from clustering.numerics.array_types import Flags, Floats, Integers
from clustering.numerics.sampling import sample_by_hash
from clustering.options import Options
from clustering.scattering.partitioning import partition_rows

MIN_NOVEL_CLUSTER_SIZE = 15
_MAX_PASSES = 3
_POOR_FIT_QUANTILE = 0.3
_ROWS_PER_SEED, _MIN_SEED_COUNT, _MAX_SEED_COUNT = 60, 3, 16
_GROWTH_ITERATIONS, _MIN_GROWING_SIZE = 4, 8
_DUPLICATE_OVERLAP, _MERGE_OVERLAP = 0.7, 0.2
# Ratios of the density of new documents to the expected density.
_MEMBER_DENSITY_RATIO, _BORDERLINE_DENSITY_RATIO = 2.0, 1.2
_MIN_CORE_DENSITY_RATIO = 5.0
_BORDERLINE_SCORE_RATIO = 0.5
_MAX_UNCERTAIN_PROBABILITY = 0.98
# Self-training finds a surplus of up to this factor times √(batch size) by chance.
_RANDOM_SURPLUS_FACTOR, _MIN_SURPLUS, _MIN_SURPLUS_SHARE = 0.8, 10, 0.5
_EXPECTED_COUNT_MARGIN = 0.5
_MIN_LOG_ODDS_DROP = 0.5  # From the mean probability of the held-out examples to that of a cluster.
# A cluster under this share of a batch, which resembles the rest of the batch this many times more than it
# resembles the examples, is one thread of a known subject.
_MAX_THREAD_SHARE, _MIN_THREAD_SIMILARITY_RATIO = 0.2, 1.2
# Halves of one topic are at least this many times more similar to each other than to the examples.
_MIN_COHESION_RATIO = 1.2
_MIN_PARENT_AGREEMENT = 0.6
_MIN_PARENT_SIMILARITY_RATIO = 0.25  # Relative to the median held-out similarity.


@dataclass(frozen=True, eq=False)
class NovelCluster:
    """A cluster of new documents, with the topic proposed as its `parent`, or NO_TOPIC."""

    rows: Integers  # Most typical first.
    # Rows just below the threshold, which should not be assigned elsewhere without review.
    borderline_rows: Integers
    parent: int


def find_novel_clusters(
    classifier: TopicClassifier, rows: Integers, predictions: Predictions
) -> list[NovelCluster]:
    """Return the disjoint novel clusters among the corpus `rows`, largest first.

    `predictions` is the output of `classifier` for `rows`.
    """
    if classifier.held_out is None:
        return []
    clusters: list[NovelCluster] = []
    for _ in range(_MAX_PASSES):
        if len(rows) < MIN_NOVEL_CLUSTER_SIZE:
            break
        search = _NoveltySearch(classifier, classifier.held_out.predictions, rows, predictions)
        if not (found := search.find_clusters()):
            break
        clusters += found
        withheld_rows = [
            row_list for cluster in found for row_list in (cluster.rows, cluster.borderline_rows)
        ]
        remaining = np.flatnonzero(~np.isin(rows, np.concatenate(withheld_rows)))
        rows, predictions = rows[remaining], predictions.take(remaining)
    return sorted(clusters, key=lambda cluster: -len(cluster.rows))


def _select_parent_topic(classifier: TopicClassifier, held_out: Predictions, predictions: Predictions) -> int:
    """Return the deepest common parent of the nearest topics, or NO_TOPIC if they disagree or are distant."""
    if np.median(predictions.max_similarity) < _MIN_PARENT_SIMILARITY_RATIO * np.median(
        held_out.max_similarity
    ):
        return NO_TOPIC
    nearest = predictions.suggestions[:, 0]
    paths = classifier.paths[nearest[nearest != NO_TOPIC]]
    counts = np.bincount(paths[:, :-1][paths[:, 1:] != NO_TOPIC], minlength=len(classifier.paths))
    common_ancestors = np.flatnonzero(counts >= _MIN_PARENT_AGREEMENT * len(nearest))
    return max(
        common_ancestors.tolist(), key=lambda topic: (classifier.paths[topic] >= 0).sum(), default=NO_TOPIC
    )


class _NoveltySearch:
    """One pass over a sample of `rows`. A cluster's members are a mask over that sample."""

    def __init__(
        self, classifier: TopicClassifier, held_out: Predictions, rows: Integers, predictions: Predictions
    ) -> None:
        self._classifier, self._held_out = classifier, held_out
        self._all_rows, self._all_predictions = rows, predictions
        # Count duplicates once, or one repeated document would form a cluster.
        sample = sample_by_hash(classifier.corpus.hashes[rows], MAX_SAMPLE_SIZE)
        self._rows, self._predictions = rows[sample], predictions.take(sample)
        self._comparison = TwoSampleComparison(classifier, self._rows, self._predictions)
        self._vectors = self._comparison.vectors[: len(sample)]
        self._mean_example = self._comparison.vectors[len(sample) :].mean(axis=0)

    def find_clusters(self) -> list[NovelCluster]:
        """Return the novel clusters."""
        merged: list[Flags] = []
        for scores, region in zip(*self._grow_regions(self._create_seeds()), strict=True):
            if self._is_novel(scores, region):
                members = region[: len(self._rows)].copy()
                overlapping = (
                    other for other in merged if (other & members).sum() >= _MERGE_OVERLAP * members.sum()
                )
                if (other := next(overlapping, None)) is None:
                    merged.append(members)
                else:
                    other |= members
        parts = [
            part for members in merged for part in self._split_unrelated(members) if self._is_uncertain(part)
        ]
        return self._build_clusters(np.array(parts)) if parts else []

    def _create_seeds(self) -> Flags:
        is_poor_fit = (self._predictions.topics == NO_TOPIC) | (
            self._predictions.similarity_quantile < _POOR_FIT_QUANTILE
        )
        pool = np.flatnonzero(is_poor_fit & (np.diff(self._vectors.indptr) > 0))
        if len(pool) < MIN_NOVEL_CLUSTER_SIZE:
            return np.zeros((0, len(self._rows)), bool)
        return self._partition(pool, min(max(len(pool) // _ROWS_PER_SEED, _MIN_SEED_COUNT), _MAX_SEED_COUNT))

    def _partition(self, positions: Integers, cluster_count: int) -> Flags:
        """Return the members of a scatter's clusters, without its cards, which take most of its time."""
        corpus, rows = self._classifier.corpus, self._rows[positions]
        labels = partition_rows(
            corpus.counts, rows, corpus.hashes[rows], cluster_count, Options(), 1, corpus.languages
        ).labels
        members = np.zeros((cluster_count, len(self._rows)), bool)
        members[labels, positions] = True
        return members

    def _create_regions(self, members: Flags) -> Flags:
        return np.pad(members, ((0, 0), (0, self._comparison.vectors.shape[0] - len(self._rows))))

    def _select_thresholds(self, scores: Floats, regions: Flags, density_ratio: float) -> Floats:
        """Return a threshold for each row of `scores` and `regions`, shape (n_clusters, 1)."""
        pairs = zip(scores, regions, strict=True)
        return np.array([[self._comparison.select_threshold(*pair, density_ratio)] for pair in pairs])

    def _grow_regions(self, seeds: Flags) -> tuple[Floats, Flags]:
        """Return the scores and regions that `seeds` grow into, largest first, without duplicates."""
        regions = self._create_regions(seeds)
        scores: Floats = np.zeros(regions.shape)
        for _ in range(_GROWTH_ITERATIONS):
            if not len(regions):
                break
            scores = self._comparison.score_pooled(
                self._comparison.train_machines(regions[:, : len(self._rows)])
            )
            regions = scores >= self._select_thresholds(scores, regions, _MEMBER_DENSITY_RATIO)
            members, kept = regions[:, : len(self._rows)], list[int]()
            sizes = members.sum(axis=1)
            for index in np.argsort(-sizes, kind="stable").tolist():
                overlaps = (members[kept] & members[index]).sum(axis=1)
                if sizes[index] >= _MIN_GROWING_SIZE and (overlaps < _DUPLICATE_OVERLAP * sizes[index]).all():
                    kept.append(index)
            scores, regions = scores[kept], regions[kept]
        return scores, regions

    def _is_novel(self, scores: Floats, region: Flags) -> bool:
        """Return whether `region` is uncertain, larger than chance, dense at its core, and no thread."""
        comparison, members = self._comparison, region[: len(self._rows)]
        expected_count = comparison.estimate_expected_count(region)
        explained_count = max(expected_count, comparison.count_displaced_documents(region))
        surplus = members.sum() - explained_count - _EXPECTED_COUNT_MARGIN * expected_count
        core = scores >= np.median(scores[: len(members)][members])
        # A small batch may be a known part of a topic, which grows faster than the rest of it.
        min_growth = np.sqrt(len(members) / (len(region) - len(members)))
        return bool(
            self._is_uncertain(members)
            and surplus >= _MIN_SURPLUS_SHARE * members.sum()
            and surplus >= max(_MIN_SURPLUS, _RANDOM_SURPLUS_FACTOR * np.sqrt(len(members)))
            and members.sum() / 2
            >= _MIN_CORE_DENSITY_RATIO * (comparison.estimate_expected_count(core, min_growth) + min_growth)
            and not self._is_thread(members)
        )

    def _is_uncertain(self, members: Flags) -> bool:
        log_odds = logit(self._predictions.probabilities[members, 0].mean())
        return bool(log_odds <= logit(self._held_out.probabilities[:, 0].mean()) - _MIN_LOG_ODDS_DROP)

    def _is_thread(self, members: Flags) -> bool:
        if members.mean() >= _MAX_THREAD_SHARE:
            return False
        member_sum = members.astype(np.float32) @ self._vectors
        batch_similarity = (self._vectors @ member_sum)[~members].mean()
        return bool(batch_similarity > _MIN_THREAD_SIMILARITY_RATIO * (self._mean_example @ member_sum))

    def _split_unrelated(self, members: Flags) -> list[Flags]:
        """Recursively bisect `members` while its halves are about as similar as unrelated documents."""
        positions = np.flatnonzero(members)
        if len(positions) < 2 * MIN_NOVEL_CLUSTER_SIZE:
            return [members]
        halves = self._partition(positions, 2)
        sizes = halves.sum(axis=1)
        if sizes.min() < max(MIN_NOVEL_CLUSTER_SIZE, 0.1 * len(positions)):
            return [members]
        first_mean, second_mean = halves.astype(np.float32) @ self._vectors / sizes[:, None]
        if (
            first_mean @ second_mean
            > _MIN_COHESION_RATIO * (first_mean + second_mean) @ self._mean_example / 2
        ):
            return [members]
        return [part for half in halves for part in self._split_unrelated(half)]

    def _build_clusters(self, members: Flags) -> list[NovelCluster]:
        """Return the clusters of all rows that `members`, shape (n_clusters, sample size), stand for."""
        comparison, rows = self._comparison, self._all_rows
        machines = comparison.train_machines(members)
        pooled_scores, regions = comparison.score_pooled(machines), self._create_regions(members)
        # One new subject's documents must not count toward another's density.
        pooled_scores = np.where(pooled_scores == pooled_scores.max(axis=0), pooled_scores, 0)
        regions |= pooled_scores >= self._select_thresholds(pooled_scores, regions, _MEMBER_DENSITY_RATIO)
        thresholds = self._select_thresholds(pooled_scores, regions, _MEMBER_DENSITY_RATIO)
        borderline_thresholds = np.minimum(
            self._select_thresholds(pooled_scores, regions, _BORDERLINE_DENSITY_RATIO),
            _BORDERLINE_SCORE_RATIO * thresholds,
        )
        scores = comparison.score_documents(
            machines, self._classifier.vectorize_rows(rows).terms, self._classifier.corpus.hashes[rows]
        )
        is_uncertain = self._all_predictions.probabilities[:, 0] <= _MAX_UNCERTAIN_PROBABILITY
        best, clusters = scores.argmax(axis=0), []
        for label, fit in enumerate(scores):
            is_inside = (best == label) & (fit >= thresholds[label])
            is_withheld = is_inside | (best == label) & (fit >= borderline_thresholds[label]) & is_uncertain
            is_member = is_inside & (is_uncertain | (fit >= DECISION_BOUNDARY))
            captured = np.flatnonzero(is_member)
            if len(captured) >= MIN_NOVEL_CLUSTER_SIZE:
                clusters.append(
                    NovelCluster(
                        rows[captured[np.argsort(-fit[captured], kind="stable")]],
                        rows[is_withheld & ~is_member],
                        _select_parent_topic(
                            self._classifier, self._held_out, self._all_predictions.take(captured)
                        ),
                    )
                )
        return clusters
