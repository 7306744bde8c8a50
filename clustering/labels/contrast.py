"""Distinctiveness of a word or phrase in a cluster relative to its siblings."""

from typing import TYPE_CHECKING

import numpy as np

from clustering.labels.term_statistics import TermStatistics
from clustering.numerics.array_types import Floats, Integers

if TYPE_CHECKING:
    from clustering.corpus import Corpus

# Additive smoothing, so that a rare word cannot score highly just by being absent from the siblings.
_SMOOTHING = 0.015
_MIN_LIFT = 1.3
# A word in this share of the siblings' documents needs a much higher lift to be distinctive.
_SETWIDE_SHARE = 0.4
_MIN_SETWIDE_LIFT = 3.5
_MAX_REPETITION = 5


class ContrastScorer:
    """Scores (cluster, item) entries counted in a sample of each cluster."""

    def __init__(self, sizes: Integers, document_counts: Integers, word_counts: Integers) -> None:
        """Store the cluster `sizes` and the sampled document and word counts, all of shape (n_clusters,)."""
        self._documents = np.maximum(document_counts, 1)
        # Weight by √size, so that neither a huge nor a tiny sibling dominates the baseline.
        weights = np.sqrt(sizes) * (word_counts > 0)
        self._weights = weights / max(weights.sum(), 1)
        self._sibling_weights = np.maximum(1 - self._weights, 1e-9)
        lengths = word_counts / self._documents
        sibling_lengths = (self._weights @ lengths - self._weights * lengths) / self._sibling_weights
        # Correct for document length, which raises the share of every word.
        self._length_ratio = np.maximum(lengths / np.maximum(sibling_lengths, 1e-9), 1)
        self.has_siblings = np.count_nonzero(weights) > 1

    def score_entries(
        self,
        clusters: Integers,
        items: Integers,
        document_frequencies: Integers,
        occurrences: Integers,
        background_shares: Floats | None = None,
    ) -> Floats:
        """Return share times log lift per entry, or 0 if the siblings use the item nearly as often.

        All arrays have shape (n_entries,). A cluster without siblings is compared with `background_shares`,
        each item's share in the rest of the corpus.
        """
        document_counts = self._documents[clusters]
        shares = document_frequencies / document_counts
        # Damped term frequency, which is the only discriminating signal in long documents.
        repeats = np.sqrt(occurrences / document_frequencies)
        rate = shares * repeats
        if self.has_siblings:
            sibling_shares = self._average_over_siblings(clusters, items, shares)
            sibling_rate = self._average_over_siblings(clusters, items, rate) * self._length_ratio[clusters]
        else:
            sibling_shares = np.zeros(len(shares)) if background_shares is None else background_shares
            sibling_rate = sibling_shares * repeats
        lift = (rate + _SMOOTHING) / (sibling_rate + _SMOOTHING)
        kept = np.flatnonzero(lift > np.where(sibling_shares < _SETWIDE_SHARE, _MIN_LIFT, _MIN_SETWIDE_LIFT))
        lift, document_counts = lift[kept], document_counts[kept]
        # Discount the count, since one document in a small cluster is weak evidence.
        support = (document_frequencies[kept] - 0.6) / document_counts
        # Term frequency gets more weight in small samples.
        emphasis = np.minimum(repeats[kept], _MAX_REPETITION) ** (0.5 + 1 / document_counts)
        scores = np.zeros(len(shares))
        scores[kept] = support * emphasis * np.log(lift) * (1 - 1 / lift)
        return scores

    def _average_over_siblings(self, clusters: Integers, items: Integers, values: Floats) -> Floats:
        weighted = values * self._weights[clusters]
        return np.asarray(
            np.maximum(np.bincount(items, weighted)[items] - weighted, 0) / self._sibling_weights[clusters]
        )


def score_words(corpus: Corpus, statistics: TermStatistics, sizes: Integers) -> Floats:
    """Return the distinctiveness of each entry of `statistics`. `sizes` has shape (n_clusters,)."""
    word_counts = np.diff(np.concatenate([[0], np.cumsum(statistics.occurrences)])[statistics.bounds])
    scorer = ContrastScorer(sizes, statistics.document_counts, word_counts)
    background_shares = None
    background_count = len(corpus) - sizes.sum()
    if not scorer.has_siblings and background_count >= sizes.sum():
        cluster_frequencies = statistics.compute_shares() * sizes[statistics.groups]
        background_shares = (
            np.maximum(corpus.document_frequencies[statistics.terms] - cluster_frequencies, 0)
            / background_count
        )
    return scorer.score_entries(
        statistics.groups,
        statistics.terms,
        statistics.document_frequencies,
        statistics.occurrences,
        background_shares,
    )
