"""The most frequent words of each cluster, which the k/l join compares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from clustering.labels.fitness import compute_word_fitness
from clustering.labels.term_statistics import TermStatistics
from clustering.numerics.array_types import Flags, Integers

if TYPE_CHECKING:
    from clustering.corpus import Corpus

# A group uses a term if its share is at least this fraction of the mean share.
_MIN_RELATIVE_SHARE = 0.4
_SETWIDE_GROUP_FRACTION = 0.7
_EXTRA_CANDIDATE_COUNT = 150


def common_words(
    corpus: Corpus, groups: Sequence[Integers], count: int = 100, keep_setwide: bool = False
) -> list[list[str]]:
    """Return up to `count` words for each of `groups` of rows of `corpus`, by descending occurrences.

    A term has the same spelling in every list. Filler words and words common to all groups would join
    unrelated clusters, so they are omitted unless `keep_setwide` is set.
    """
    if not len(groups) or count < 1:
        return [[] for _ in groups]
    statistics = TermStatistics.from_groups(corpus, groups)
    scores = statistics.compute_frequency_scores()
    if not keep_setwide:
        scores[_is_setwide(statistics)] = 0
    word_lists = []
    for entries in statistics.select_top_entries(scores, count + _EXTRA_CANDIDATE_COUNT):
        words = dict.fromkeys(corpus.get_spellings(statistics.terms[entries]))
        word_lists.append([word for word in words if keep_setwide or compute_word_fitness(word)][:count])
    return word_lists


def _is_setwide(statistics: TermStatistics) -> Flags:
    """Return the mask of entries whose term has a similar share in most groups (all, if four or fewer)."""
    group_count = int(np.count_nonzero(np.diff(statistics.bounds)))
    if group_count < 2:
        return np.zeros(len(statistics.terms), bool)
    shares = statistics.compute_shares()
    mean_shares = np.bincount(statistics.terms, shares)[statistics.terms] / group_count
    groups_per_term = np.bincount(statistics.terms, shares >= _MIN_RELATIVE_SHARE * mean_shares)
    return np.asarray(
        groups_per_term[statistics.terms] >= max(_SETWIDE_GROUP_FRACTION * group_count, min(group_count, 4))
    )
