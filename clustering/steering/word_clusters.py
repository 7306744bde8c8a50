"""Clusters for the stressed words that are too rare to form one by their weight."""

from collections.abc import Callable, Sequence

import numpy as np

from clustering.corpus import Corpus
from clustering.numerics.array_types import Flags, Integers
from clustering.scattering.results import Scatter
from clustering.scattering.scatter import describe

_BATCH_SIZE = 10_000
_MIN_SHARE = 0.4  # Of a cluster's rows, for it to count as the cluster of a word.


def count_word_terms(corpus: Corpus, rows: Integers, word_terms: Sequence[Integers]) -> Integers:
    """Return how many of each word's terms each of `rows` has, shape (n_rows, n_words)."""
    terms = np.concatenate(word_terms)
    words = np.repeat(np.arange(len(word_terms)), list(map(len, word_terms)))
    counts = np.zeros((len(rows), len(word_terms)), np.int16)
    for start in range(0, len(rows), _BATCH_SIZE):
        occurrences = corpus.counts[rows[start : start + _BATCH_SIZE]][:, terms].tocoo()
        np.add.at(counts[start:], (occurrences.row, words[occurrences.col]), 1)
    return counts


def scatter_with_word_clusters(
    corpus: Corpus,
    scatter_rows: Callable[[int | str, Integers], Scatter],
    cluster_count: int | str,
    rows: Integers,
    word_terms: Sequence[Integers],
) -> Scatter:
    """Return `scatter_rows(cluster_count, rows)`, in which each word of `word_terms` has a cluster.

    A word that lacks one gets the rows with all its terms, the rarest word first. A fixed `cluster_count`
    is not exceeded, and one of its clusters is left for the other rows.
    """
    result = scatter_rows(cluster_count, rows)
    if not (word_terms := [terms for terms in word_terms if len(terms)]):
        return result
    has_word = count_word_terms(corpus, rows, word_terms) == list(map(len, word_terms))
    word_labels, word_count = np.full(len(rows), -1), 0
    for has_this_word in sorted(has_word.T, key=np.count_nonzero):
        is_member = has_this_word & (word_labels < 0)
        if is_member.any() and word_count + 1 != cluster_count and _lacks_cluster(result, has_this_word):
            word_labels[is_member], word_count = word_count, word_count + 1
    if not word_count:
        return result
    is_other = word_labels < 0
    others = scatter_rows(
        cluster_count if isinstance(cluster_count, str) else cluster_count - word_count, rows[is_other]
    )
    labels, subgroup_labels = word_labels.copy(), np.full(len(rows), -1)
    labels[is_other], subgroup_labels[is_other] = word_count + others.assignments, others.subgroup_assignments
    remainder = next((index for index, cluster in enumerate(others.clusters) if cluster.is_remainder), None)
    return describe(
        corpus,
        rows,
        labels,
        subgroup_assignments=subgroup_labels,
        remainder=None if remainder is None else word_count + remainder,
    )


def _lacks_cluster(result: Scatter, has_word: Flags) -> bool:
    """Return whether most rows that `has_word` are outside the clusters of that word."""
    counts = np.bincount(result.assignments, has_word)
    is_word_cluster = counts >= _MIN_SHARE * np.bincount(result.assignments)
    is_word_cluster &= [not cluster.is_remainder for cluster in result.clusters]
    return bool(counts[is_word_cluster].sum() < counts.sum() / 2)
