"""Word lists and parameters with which the k/l join unites the parts of a dominant subject."""

from collections.abc import Sequence

import numpy as np

from clustering.corpus import Corpus
from clustering.join import DEFAULT_K, DEFAULT_L, MAX_K, join
from clustering.labels.fitness import compute_word_fitness
from clustering.labels.term_statistics import TermStatistics
from clustering.methods.merging import compact_labels
from clustering.numerics.array_types import Integers
from clustering.options import Options
from clustering.scattering.partitioning import partition_rows
from clustering.validation import has_terms, validate_rows

_MIN_SHARE_RATIO = 4
_EXTRA_CANDIDATE_COUNT = 150
# In order of preference.
_PARAMETER_CHOICES = (
    (DEFAULT_K, DEFAULT_L),
    *((k, l) for k in (10, 20, 5, 3, 2, 1) for l in range(1, min(k, 10) + 1)),
)


def find_join_words(corpus: Corpus, groups: Sequence[Integers], count: int = MAX_K) -> list[list[str]]:
    """Return up to `count` words for each of `groups` of rows of `corpus`, by descending occurrences.

    A group keeps a word only if it uses it far more than some other group does. Unlike `common_words`, this
    keeps the words of a subject that fills most groups.
    """
    if not len(groups) or count < 1:
        return [[] for _ in groups]
    statistics = TermStatistics.from_groups(corpus, groups)
    scores, nonempty_groups = (
        statistics.compute_frequency_scores(),
        np.flatnonzero(np.diff(statistics.bounds)),
    )
    min_shares = np.ones(corpus.counts.shape[1])
    for group in nonempty_groups:
        entries = slice(statistics.bounds[group], statistics.bounds[group + 1])
        frequencies = np.full(len(min_shares), 0.5)  # Absence from a small group is weak evidence.
        frequencies[statistics.terms[entries]] = statistics.document_frequencies[entries]
        min_shares = np.minimum(min_shares, frequencies / statistics.document_counts[group])
    if len(nonempty_groups) > 1:
        scores[statistics.compute_shares() < _MIN_SHARE_RATIO * min_shares[statistics.terms]] = 0
    word_lists = []
    for top_entries in statistics.select_top_entries(scores, count + _EXTRA_CANDIDATE_COUNT):
        words = dict.fromkeys(corpus.get_spellings(statistics.terms[top_entries]))
        word_lists.append([word for word in words if compute_word_fitness(word)][:count])
    return word_lists


def suggest_join_parameters(
    corpus: Corpus, groups: Sequence[Integers], word_lists: Sequence[Sequence[str]]
) -> tuple[int, int]:
    """Return the (k, l) whose join of `word_lists` agrees best with the subjects of the rows in `groups`.

    The subjects are those of an automatic scatter. No fixed pair suits both titles and long texts.
    """
    rows = np.concatenate([np.empty(0, np.int64), *(validate_rows(corpus, group) for group in groups)])
    group_labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    is_nonempty = has_terms(corpus, rows)
    if not is_nonempty.any():
        return DEFAULT_K, DEFAULT_L
    rows = rows[is_nonempty]
    subjects = compact_labels(
        partition_rows(corpus.counts, rows, corpus.hashes[rows], "auto", Options()).labels
    )
    overlaps = np.zeros((len(groups), subjects.max() + 1))
    np.add.at(overlaps, (group_labels[is_nonempty], subjects), 1)

    def measure_agreement(parameters: tuple[int, int]) -> float:
        """Return the Dice coefficient of the row pairs that are joined and those that share a subject."""
        joined = np.array(
            [overlaps[list(group.clusters)].sum(axis=0) for group in join(word_lists, *parameters)]
        )
        return float(
            2 * (joined**2).sum() / ((joined.sum(axis=1) ** 2).sum() + (joined.sum(axis=0) ** 2).sum())
        )

    return max(_PARAMETER_CHOICES, key=measure_agreement)
