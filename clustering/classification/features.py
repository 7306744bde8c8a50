"""Features of document-topic pairs, for each document's shortlist of topics."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from clustering.classification.cluster_space import ClusterSpace
from clustering.classification.documents import DocumentVectors
from clustering.classification.feedback import FEEDBACK_FEATURE_NAMES, Feedback
from clustering.classification.headings import HeadingMatcher
from clustering.classification.linear import WeightTable
from clustering.classification.seeds import Seeds
from clustering.classification.svm import train_machines
from clustering.classification.training_data import TrainingData
from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.numerics.jit import compile_cached
from clustering.vectors.matrix import normalize_rows, replace_data

SHORTLIST_SIZE = 10
FEATURE_NAMES = (
    "standardized cosine",
    "cosine",
    "log cosine",
    "naive Bayes",
    "naive Bayes per word",
    "SVM",
    "embedding cosine",
    "profile cosine",
    "cluster vote by cosine",
    "cluster vote by profile",
    "log seed density",
    "log seed density in the finest clusters",
    "heading match",
    "log seed mass",
    "seed coherence",
    "log seed quality",
    "log seed cohesion",
    "log relative example count",
    "log heading rarity",
    "log heading rarity, if unmatched",
    "log cluster match rate",
    "log cosine without the heading",
    *FEEDBACK_FEATURE_NAMES,
)
_SMOOTHING = 0.02  # Additive smoothing for naive Bayes.
_NEGATIVE_WEIGHT = 0.5
_BRANCH_MASS = 2.0  # A topic's profile is shrunk toward its branch's with the weight of this many seeds.
_NEGATIVE_TOPIC_COUNT = 12  # A seed is a negative for the SVMs of this many nearest topics.
_VOTE_COUNT = 6
_MATCH_RATE_SMOOTHING = 5  # In documents.
_STATISTICS_SAMPLE_SIZE = 2000
_MAX_BATCH_CELLS, _MAX_BATCH_SIZE = 500_000, 2000


class Shortlists(NamedTuple):
    """The most probable topics of each document, with their features and centroid cosines."""

    topics: Integers  # Shape (n_documents, shortlist_size).
    features: Floats  # Shape (n_documents, shortlist_size, len(FEATURE_NAMES)).
    cosines: Floats  # Shape (n_documents, shortlist_size).
    # Per document: the share of the topics that have seeds in its language, or 0 if it has nothing in common
    # with any topic or cluster.
    evidence: Floats

    @classmethod
    def concatenate(cls, parts: Sequence[Shortlists]) -> Shortlists:
        """Return the shortlists of all `parts`, cut to the size of the shortest."""
        size = min(part.topics.shape[1] for part in parts)
        *arrays, evidence = zip(*parts, strict=True)
        topics, features, cosines = (np.concatenate([array[:, :size] for array in group]) for group in arrays)
        return cls(topics, features, cosines, np.concatenate(evidence))


class TopicFeatureExtractor:
    """Compares documents with the topics that have `seeds`, ignoring the seeds in `is_excluded`."""

    def __init__(
        self,
        space: ClusterSpace,
        data: TrainingData,
        seeds: Seeds,
        matcher: HeadingMatcher | None,
        is_excluded: Flags,
    ) -> None:
        all_weights = seeds.get_weights(is_excluded)
        self.topics = np.flatnonzero(np.diff(all_weights.indptr))
        self._space, self._matcher = space, matcher
        self._feedback: Feedback | None = None
        self._reliabilities = seeds.reliabilities[self.topics].astype(np.float32)
        weights, negatives = all_weights[self.topics], seeds.negatives[self.topics]
        masses = weights.sum(axis=1)
        means = sparse.diags_array(1 / masses) @ weights
        # Rocchio's method: subtract the negatives, by at most a fraction of the positives.
        contrasts = (
            means
            - sparse.diags_array(_NEGATIVE_WEIGHT / np.maximum(negatives.sum(axis=1), masses)) @ negatives
        )

        centroids = (contrasts @ seeds.documents.terms).maximum(0)
        norms = np.sqrt((centroids * centroids).sum(axis=1)) + 1e-9
        centroids = sparse.diags_array(1 / norms) @ centroids
        self._centroids = WeightTable(centroids.T)
        # These terms selected the seeds, so only the others show that a document shares their subject.
        self._heading_weights = (centroids * (matcher.terms[self.topics] > 0)).T.tocsr() if matcher else None
        self._language_coverage = space.compute_language_coverage(weights, seeds.languages)
        self._embedding_centroids = normalize_rows(contrasts @ seeds.documents.embeddings).T
        self._fit_naive_bayes(weights @ seeds.documents.terms)

        profiles = contrasts @ seeds.coordinates.profiles
        coherence = np.linalg.norm(profiles, axis=1)
        all_profiles = np.zeros((all_weights.shape[0], profiles.shape[1]), np.float32)
        all_profiles[self.topics] = profiles
        parents, ancestry = data.parenthood, data.ancestry
        branch_profiles = parents[self.topics] @ (ancestry @ all_profiles)
        branch_sizes = parents[self.topics] @ (ancestry @ all_profiles.any(axis=1).astype(np.float32))
        profiles += _BRANCH_MASS * branch_profiles / (masses * np.maximum(branch_sizes, 1))[:, None]
        self._profiles = normalize_rows(profiles).T
        self._fit_cluster_votes(np.maximum(contrasts @ seeds.coordinates.memberships, 0))

        example_counts = seeds.example_counts[self.topics] + 1
        effective_counts = 1 / (means * means).sum(axis=1)
        self._topic_features = np.column_stack(
            [
                np.log(np.clip(masses, 0.5, 30)),
                coherence * (1 - 1 / (effective_counts + 1)),
                np.log(np.minimum(seeds.qualities[self.topics], 1) + 0.05),
                np.log(norms + 0.01),
                np.log(example_counts / example_counts.mean()),
                seeds.rarities[self.topics],
            ]
        ).astype(np.float32)
        machines, embedding_machines = train_machines(
            seeds.documents, self._select_targets(seeds, weights, negatives)
        )
        self._machines, self._embedding_machines = WeightTable(machines.T), embedding_machines.T

    def _fit_naive_bayes(self, sums: Sparse) -> None:
        """Fit log-likelihood ratios against the unlabelled documents, with Dirichlet smoothing."""
        background = self._space.term_totals + 0.1
        prior_mass = _SMOOTHING * max(int(np.count_nonzero(self._space.term_totals)), 1)
        prior_counts = prior_mass * background / background.sum()
        self._likelihoods = WeightTable(
            replace_data(sums, np.log1p(sums.data / prior_counts[sums.indices])).T
        )
        self._likelihood_offsets = np.log1p(sums.sum(axis=1) / prior_mass).astype(np.float32)

    def _fit_cluster_votes(self, seed_shares: Floats) -> None:
        space = self._space
        sample = space.sample.take(slice(_STATISTICS_SAMPLE_SIZE))
        memberships = space.sample_coordinates.memberships[: len(sample)]
        sums, squares = np.zeros((2, len(self.topics)))
        totals = np.zeros((memberships.shape[1], len(self.topics)), np.float32)
        for batch in self._iterate_batches(len(sample)):
            roots = np.sqrt(self._centroids.compute_scores(sample.terms[batch]) + 0.01)
            sums, squares = sums + roots.sum(axis=0), squares + (roots * roots).sum(axis=0)
            totals += memberships[batch].T @ roots
        self._means = (sums / len(sample)).astype(np.float32)
        self._deviations = np.sqrt(np.maximum(squares / len(sample) - self._means**2, 1e-4)).astype(
            np.float32
        )
        sizes = memberships.sum(axis=0)[:, None]
        cosine_votes = (totals - sizes * self._means) / (sizes + 1) / self._deviations
        profiles, memberships = space.sample_coordinates
        profile_votes = (memberships.T @ profiles / space.sizes[:, None]) @ self._profiles
        densities = seed_shares.T * (len(space.rows) / space.sizes[:, None])
        self._votes = np.stack(
            [
                *(
                    votes / space.clustering_count
                    for votes in (cosine_votes, profile_votes, self._compute_match_rates(), densities)
                ),
                densities * space.is_fine[:, None],
                np.zeros_like(densities),  # For the feedback.
            ],
            axis=2,
            dtype=np.float32,
        ).copy()

    def _compute_match_rates(self) -> Floats:
        """Return how often each cluster matches each heading, relative to the heading's best cluster."""
        space = self._space
        if not self._matcher:
            return np.zeros((len(space.sizes), len(self.topics)), np.float32)
        matches = self._matcher.compute_matches(space.sample.terms)[:, self.topics]
        matches.data = np.minimum(2 * matches.data, 1)
        counts = space.sample_coordinates.memberships.T @ matches
        rates = (counts + _MATCH_RATE_SMOOTHING * (matches.mean(axis=0) + 1e-4)) / (
            space.sizes[:, None] + _MATCH_RATE_SMOOTHING
        )
        relative_rates: Floats = rates / rates.max(axis=0)
        return relative_rates

    def _select_targets(self, seeds: Seeds, weights: Sparse, negatives: Sparse) -> Sparse:
        """Return the signed weights of the seeds for each topic's SVM, shape (n_topics, n_seeds)."""
        documents, count = seeds.documents, min(_NEGATIVE_TOPIC_COUNT, len(self.topics))
        nearest = np.concatenate(
            [
                _select_largest(self._centroids.compute_scores(documents.terms[batch]), count)
                for batch in self._iterate_batches(len(documents))
            ]
        )
        offsets = np.arange(0, nearest.size + 1, count)
        seed_weights = np.repeat(np.maximum(weights.max(axis=0).toarray(), seeds.is_unassigned), count)
        rivals = sparse.csr_array((seed_weights, nearest.ravel(), offsets), weights.shape[::-1]).T.tocsr()
        rivals = rivals.maximum(negatives)
        targets = weights - rivals + rivals * (weights > 0)
        targets.data *= np.abs(targets.data) > 1e-4
        targets.eliminate_zeros()
        targets.sort_indices()
        return targets

    def _iterate_batches(self, document_count: int) -> Iterator[slice]:
        batch_size = int(np.clip(_MAX_BATCH_CELLS // len(self.topics), 1, _MAX_BATCH_SIZE))
        return (slice(start, start + batch_size) for start in range(0, max(document_count, 1), batch_size))

    def add_feedback(self, predict_probabilities: Callable[[Floats], Floats]) -> Floats:
        """Fill the feedback features, which are 0 until then, and return each of `topics`' estimated share.

        `predict_probabilities` maps features to the probabilities of the first pass.
        """
        self._feedback, topics, probabilities = None, [], []
        for shortlists in self.iterate_shortlists(self._space.sample):
            topics.append(np.searchsorted(self.topics, shortlists.topics))
            probabilities.append(predict_probabilities(shortlists.features))
        self._feedback = Feedback(self._space, np.vstack(topics), np.vstack(probabilities), len(self.topics))
        self._votes[:, :, -1] = self._feedback.cluster_shares
        return self._feedback.shares

    def iterate_shortlists(self, documents: DocumentVectors) -> Iterator[Shortlists]:
        """Yield the shortlists of `documents` in order, in at least one batch of bounded size."""
        return (self._build_batch(documents.take(batch)) for batch in self._iterate_batches(len(documents)))

    def build_shortlists(self, documents: DocumentVectors) -> Shortlists:
        """Return all batches of `iterate_shortlists` as one."""
        return Shortlists.concatenate(list(self.iterate_shortlists(documents)))

    def _build_batch(self, documents: DocumentVectors) -> Shortlists:
        terms, embeddings, topic_count = documents.terms, documents.embeddings, len(self.topics)
        coordinates = self._space.compute_coordinates(documents)
        cosines = self._centroids.compute_scores(terms)
        standardized = (np.sqrt(cosines + 0.01) - self._means) / self._deviations
        profile_cosines = coordinates.profiles @ self._profiles
        embedding_cosines = embeddings @ self._embedding_centroids
        machine_scores = self._machines.compute_scores(terms) + embeddings @ self._embedding_machines
        matches = (
            self._matcher.compute_matches(terms)[:, self.topics].toarray() * self._reliabilities
            if self._matcher
            else np.zeros_like(cosines)
        )
        ranking = standardized + 3 * (profile_cosines + embedding_cosines + matches) + 5 * machine_scores
        shortlisted = _select_largest(ranking, min(SHORTLIST_SIZE, topic_count))
        cells = shortlisted + topic_count * np.arange(len(documents))[:, None]
        cosines, masses = cosines.take(cells), terms.sum(axis=1)[:, None]
        likelihoods = (
            self._likelihoods.compute_scores(terms).take(cells)
            - masses * self._likelihood_offsets[shortlisted]
        )
        cosine_votes, profile_votes, match_rates, densities, fine_densities, feedback_shares = _sum_votes(
            coordinates.memberships, self._votes, shortlisted
        )
        heading_cosines = (terms @ self._heading_weights).toarray().take(cells) if self._matcher else 0
        feedback_start = -len(FEEDBACK_FEATURE_NAMES)
        features = np.zeros((len(FEATURE_NAMES), *shortlisted.shape), np.float32)
        features[:feedback_start] = [
            np.arcsinh(standardized.take(cells) / 3) * 3,
            10 * cosines,
            np.log(cosines + 0.01),
            likelihoods / np.sqrt(np.maximum(masses, 1)),
            likelihoods / np.maximum(masses, 1),
            3 * machine_scores.take(cells),
            5 * embedding_cosines.take(cells),
            3 * profile_cosines.take(cells),
            cosine_votes,
            3 * profile_votes,
            np.log(densities + 0.1),
            np.log(fine_densities + 0.1),
            3 * np.minimum(matches.take(cells), 1),
            *self._topic_features.T[:, shortlisted],
            self._topic_features[shortlisted, -1] * np.maximum(1 - 2 * matches.take(cells), 0),
            np.log(match_rates + 0.03),
            np.log(np.maximum(cosines - heading_cosines, 0) + 0.01),
        ]
        if self._feedback:
            features[feedback_start:] = self._feedback.compute_features(
                documents, shortlisted, feedback_shares
            )
        has_evidence = cosines.any(axis=1) | coordinates.profiles.any(axis=1)
        evidence = np.minimum(coordinates.memberships @ self._language_coverage, 1) * has_evidence
        return Shortlists(self.topics[shortlisted], np.moveaxis(features, 0, 2), cosines, evidence)


@compile_cached
def _select_largest(scores: Floats, count: int) -> Integers:
    """Return the columns of the `count` largest `scores` of each row, largest first."""
    columns, best = np.zeros((len(scores), count), np.int64), np.empty(count, scores.dtype)
    for row in range(len(scores)):
        best[:] = -np.inf
        for column in range(scores.shape[1]):
            score, rank = scores[row, column], count - 1
            if score > best[rank]:
                while rank and best[rank - 1] < score:
                    best[rank], columns[row, rank] = best[rank - 1], columns[row, rank - 1]
                    rank -= 1
                best[rank], columns[row, rank] = score, column
    return columns


@compile_cached
def _sum_votes(memberships: Floats, votes: Floats, topics: Integers) -> Floats:
    """Return `votes`, shape (n_clusters, n_topics, _VOTE_COUNT), summed by `memberships` for `topics`."""
    totals = np.zeros((_VOTE_COUNT, len(topics), topics.shape[1]), np.float32)
    for row in range(len(topics)):
        for cluster in range(len(votes)):
            membership = memberships[row, cluster]
            if membership > 0:
                for rank in range(topics.shape[1]):
                    for kind in range(_VOTE_COUNT):
                        totals[kind, row, rank] += membership * votes[cluster, topics[row, rank], kind]
    return totals
