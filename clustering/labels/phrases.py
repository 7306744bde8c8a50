"""Extraction of each cluster's keywords, and the phrases that contain them, from the sampled text."""

from typing import NamedTuple

import numpy as np

from clustering.labels.contrast import ContrastScorer
from clustering.labels.sampled_text import ADJACENT, UNLINKED, SampledText, WordArrays
from clustering.numerics.array_types import Flags, Floats, Integers
from clustering.numerics.jit import compile_cached
from clustering.storage import concatenate_ranges

_MAX_PHRASES_BY_LENGTH = {2: 12, 3: 5, 4: 3}
# A phrase must cover this share of the documents of one of its keywords. The limit is higher across
# connectors such as "of", where chance co-occurrence is more likely.
_MIN_COHESION = 0.2
_MIN_CONNECTOR_COHESION = 0.35
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15 - 2**64


class Phrases(NamedTuple):
    """Word sequences, one entry per phrase and cluster, and their occurrences."""

    clusters: Integers
    lengths: Integers
    scores: Floats
    starts: Integers  # Per occurrence: its first word index in the sampled text.
    phrase_indices: Integers  # Per occurrence: its phrase.


class _Runs(NamedTuple):
    """One entry per phrase and cluster: a run of the occurrences sorted by phrase, then by position."""

    first_occurrences: Integers
    phrases: Integers
    clusters: Integers
    occurrences: Integers
    document_frequencies: Integers


_OCCURRENCES_COLUMN = _Runs._fields.index("occurrences")
_DOCUMENT_FREQUENCIES_COLUMN = _Runs._fields.index("document_frequencies")


def find_phrases(
    text: SampledText,
    scorer: ContrastScorer,
    clusters: Integers,
    terms: Integers,
    scores: Floats,
    shares: Floats,
) -> Phrases:
    """Return the keywords in their given order, followed by the best phrases that contain them.

    `clusters`, `terms`, `scores` and `shares` describe the keywords and have shape (n_keywords,). Recurring
    phrases are extended one word at a time and counted in every cluster for `scorer`.
    """
    words = text.arrays.words
    slots = np.zeros(max(words.max(), terms.max()) + 1, np.int32)
    slots[terms] = np.arange(1, len(terms) + 1)
    keys = np.full((len(text.sample_sizes), len(terms) + 1), -1, np.int32)
    keys[clusters, slots[terms]] = np.arange(len(terms))
    is_extendable = slots.take(words) > 0
    starts = np.flatnonzero(is_extendable)
    start_clusters = text.document_clusters.take(text.arrays.documents.take(starts))
    keywords = keys.take(start_clusters * keys.shape[1] + slots.take(words.take(starts)))
    starts, keywords = starts.compress(keywords >= 0), keywords.compress(keywords >= 0).astype(np.int64)
    phrases_by_length = [Phrases(clusters, np.ones(len(terms), np.int64), scores, starts, keywords)]
    keyword_shares = np.full(len(words), np.inf, np.float32)
    keyword_shares[starts] = shares.take(keywords)

    for length in _MAX_PHRASES_BY_LENGTH:
        phrases, extendable_starts = _count_phrases(text, is_extendable, length, keyword_shares, scorer)
        first_index = sum(len(shorter.clusters) for shorter in phrases_by_length)
        phrases_by_length.append(phrases._replace(phrase_indices=phrases.phrase_indices + first_index))
        is_extendable[:] = False
        is_extendable[extendable_starts] = True
    return Phrases(*map(np.concatenate, zip(*phrases_by_length, strict=True)))


def _count_phrases(
    text: SampledText, is_extendable: Flags, length: int, keyword_shares: Floats, scorer: ContrastScorer
) -> tuple[Phrases, Integers]:
    """Return the best phrases of `length` words, and the starts of all those worth extending.

    `is_extendable`, shape (n_words,), marks the starts of the phrases that they extend by one word.
    """
    # The start is in the low bits of the phrase's hash, since sort is much faster than argsort.
    start_mask = (1 << len(is_extendable).bit_length()) - 1
    keys = np.empty(len(is_extendable), np.int64)
    keys = keys[: _hash_phrases(text.arrays, is_extendable, length, start_mask, keys)]
    keys.sort()
    table = np.empty((len(keys), len(_Runs._fields)), np.int64)
    runs = _Runs(
        *table[: _find_runs(keys, start_mask, text.arrays.documents, text.document_clusters, table)].T
    )
    starts, clusters, frequencies = keys & start_mask, runs.clusters, runs.document_frequencies
    scores = scorer.score_entries(clusters, runs.phrases, frequencies, runs.occurrences)

    # In a large sample two documents may be duplicates; in a tiny one, count occurrences instead.
    sample_sizes, first_starts = text.sample_sizes[clusters], starts[runs.first_occurrences]
    recurs = np.where(sample_sizes > 3, frequencies > 1 + (sample_sizes > 15), runs.occurrences > 1)
    kept = np.flatnonzero(recurs & (scores > 0))
    spans = first_starts[kept] + np.arange(length)[:, None]
    has_connector = (text.arrays.links[spans[:-1]] != ADJACENT).any(axis=0)
    min_cohesion = np.where(has_connector, _MIN_CONNECTOR_COHESION, _MIN_COHESION)
    kept = kept[frequencies[kept] / sample_sizes[kept] >= min_cohesion * keyword_shares[spans].min(axis=0)]
    is_extended = np.zeros(len(clusters), bool)
    is_extended[runs.phrases[kept]] = True

    def get_starts(selected: Flags | Integers) -> Integers:
        return starts.take(concatenate_ranges(runs.first_occurrences[selected], runs.occurrences[selected]))

    kept = kept[np.lexsort((first_starts[kept], -scores[kept], clusters[kept]))]
    ranks = np.arange(len(kept)) - np.searchsorted(clusters[kept], clusters[kept])
    kept = kept[ranks < _MAX_PHRASES_BY_LENGTH[length]]
    phrase_indices = np.arange(len(kept)).repeat(runs.occurrences[kept])
    best = Phrases(clusters[kept], np.full(len(kept), length), scores[kept], get_starts(kept), phrase_indices)
    return best, get_starts(is_extended[runs.phrases])


@compile_cached
def _hash_phrases(
    text: WordArrays, is_extendable: Flags, length: int, start_mask: int, keys: Integers
) -> int:
    """Write a key for each linked run of `length` words that extends a phrase. Return their number."""
    words, links, key_count = text.words, text.links, 0
    for start in range(len(words) - length + 1):
        if not (is_extendable[start] | is_extendable[start + 1]):
            continue
        key, is_linked = (np.int64(words[start]) + 1) * _HASH_MULTIPLIER, True
        for word in range(start + 1, start + length):
            key = ((key ^ key >> 29) + (np.int64(words[word]) << 16 | links[word - 1])) * _HASH_MULTIPLIER
            is_linked &= links[word - 1] != UNLINKED
        keys[key_count] = key & ~start_mask | start
        key_count += is_linked
    return key_count


@compile_cached
def _find_runs(
    keys: Integers, start_mask: int, documents: Integers, document_clusters: Integers, table: Integers
) -> int:
    """Write a row of `_Runs` fields to `table` for each run of the sorted `keys`. Return their number.

    Most phrases occur only once in all the clusters, and are skipped.
    """
    run, phrase, previous_document = -1, -1, -1
    for occurrence, key in enumerate(keys):
        is_new_phrase = occurrence == 0 or (key ^ keys[occurrence - 1]) & ~start_mask != 0
        if is_new_phrase and (occurrence == len(keys) - 1 or (key ^ keys[occurrence + 1]) & ~start_mask):
            continue
        document = documents[key & start_mask]
        if is_new_phrase or document_clusters[document] != document_clusters[previous_document]:
            run, phrase, previous_document = run + 1, phrase + is_new_phrase, -1
            for field, value in enumerate((occurrence, phrase, document_clusters[document], 0, 0)):
                table[run, field] = value
        table[run, _OCCURRENCES_COLUMN] += 1
        table[run, _DOCUMENT_FREQUENCIES_COLUMN] += document != previous_document
        previous_document = document
    return run + 1
