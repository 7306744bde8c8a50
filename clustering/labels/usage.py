"""Context statistics that estimate whether a phrase is a topical noun, without a dictionary or tagger."""

from typing import NamedTuple

import numpy as np

from clustering.labels.phrases import Phrases
from clustering.labels.sampled_text import (
    ADJACENT,
    AFTER_HYPHEN,
    AFTER_NUMBER,
    AFTER_VERB_CUE,
    BEFORE_HYPHEN,
    BEFORE_NUMBER,
    CLOSES_CLAUSE,
    IN_LEAD,
    SampledText,
    WordArrays,
)
from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.jit import compile_cached

# Pseudo-count of average occurrences, which smooths the rates of rare phrases.
_PRIOR_COUNT = 4
_MIN_PROSE_BOUNDARY_RATE = 0.4
_CONTEXT_MULTIPLIER, _CONTEXT_BITS = 1_000_003, 40
_CONTEXT_MASK = (1 << _CONTEXT_BITS) - 1
_LEAD_WORD_COUNT, _LEAD_SMOOTHING = 11, 0.02
_PRIOR_HEAD_RATE, _PRIOR_START_RATE = 0.3, 0.5


class UsageScores(NamedTuple):
    """Score multipliers of shape (n_phrases,), where 1 is neutral."""

    standalone: Floats  # Nouns end clauses more often than adjectives and verbs do.
    not_verb: Floats  # Verbs follow "we", "to" or "is".
    complete: Floats  # Units follow numbers, and parts of compounds adjoin hyphens.
    prominence: Floats  # Topical terms occur in titles and opening words.
    head_rate: Floats  # The share of occurrences that end a noun phrase, which is near 0 for a modifier.
    start_rate: Floats  # The share that start one, which is low for a noun that needs a modifier.
    # Distinct contexts per occurrence, relative to the cluster's mean. Low in a thread title or signature.
    novelty: Floats
    lead_rate: Floats  # The share of its documents that have it in their title or opening.
    document_bits: list[int]  # The bitset of its cluster's sampled documents that contain it.


class _UsageCounts(NamedTuple):
    """Counts of each phrase's occurrences, shape (n_phrases,)."""

    occurrences: Integers
    after_hyphen: Integers
    before_hyphen: Integers
    after_number: Integers
    after_verb_cue: Integers
    in_lead: Integers
    at_clause_end: Integers
    at_phrase_start: Integers
    at_phrase_end: Integers
    documents: Integers
    lead_documents: Integers


def score_usage(text: SampledText, phrases: Phrases) -> UsageScores:
    """Return the usage scores of `phrases` from their contexts in `text`."""
    clusters = phrases.clusters
    table = np.zeros((len(clusters), len(_UsageCounts._fields)), np.int64)
    incidence = np.zeros((len(clusters), text.sample_sizes.max()), bool)
    context_keys = np.empty((2, len(phrases.starts)), np.int64)
    _count_usage(text.arrays, phrases, text.first_documents[clusters], table, incidence, context_keys)
    counts = _UsageCounts(*table.T)

    def compute_rate(hits: Integers, baseline: Floats | float = 0.0) -> Floats:
        return np.asarray((hits + _PRIOR_COUNT * baseline) / (counts.occurrences + _PRIOR_COUNT))

    def compute_relative_rate(hits: Integers, context_bit: int) -> Floats:
        baseline = (text.count_by_cluster(text.arrays.contexts & context_bit) + 1) / (word_counts + 1)
        return np.asarray(compute_rate(hits, baseline[clusters]) / baseline[clusters])

    word_counts = np.diff(text.cluster_bounds)
    hyphenated = 1.2 * np.maximum(counts.after_hyphen, counts.before_hyphen) / (counts.occurrences + 0.5)
    # Keyword lists and headlines have few function words, so a missing boundary is no evidence there.
    boundary_rates = text.count_by_cluster(text.arrays.links != ADJACENT) / np.maximum(word_counts, 1)
    boundary_offsets = 1.5 * np.maximum(_MIN_PROSE_BOUNDARY_RATE - boundary_rates, 0)[clusters]
    context_counts = np.minimum(*(_count_distinct_contexts(keys, len(clusters)) for keys in context_keys))
    novelty = (context_counts + 1) / (counts.occurrences + 1)
    mean_novelty = np.bincount(clusters, novelty) / np.maximum(np.bincount(clusters), 1)
    lead_smoothing = _LEAD_SMOOTHING * text.sample_sizes[clusters]
    return UsageScores(
        standalone=np.minimum(0.4 + 0.85 * compute_relative_rate(counts.at_clause_end, CLOSES_CLAUSE), 1),
        not_verb=(1.1 - 1.8 * compute_rate(counts.after_verb_cue)).clip(0.25, 1),
        complete=(1.25 - 1.5 * compute_rate(counts.after_number) - hyphenated).clip(0.15, 1),
        prominence=(compute_relative_rate(counts.in_lead, IN_LEAD) ** 0.3).clip(0.7, 1.25),
        head_rate=compute_rate(counts.at_phrase_end, _PRIOR_HEAD_RATE) + boundary_offsets,
        start_rate=compute_rate(counts.at_phrase_start, _PRIOR_START_RATE) + boundary_offsets,
        novelty=np.minimum(novelty / mean_novelty[clusters], 1),
        lead_rate=(counts.lead_documents + lead_smoothing) / (counts.documents + lead_smoothing),
        document_bits=list(map(int.from_bytes, np.packbits(incidence, axis=1))),
    )


def _count_distinct_contexts(keys: Integers, phrase_count: int) -> Integers:
    """Return each phrase's number of distinct `keys`, which are sorted in place."""
    keys.sort()
    distinct = keys.compress(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    return np.diff(distinct.searchsorted(np.arange(phrase_count + 1) << _CONTEXT_BITS))


@compile_cached
def _count_usage(
    text: WordArrays,
    phrases: Phrases,
    first_documents: Integers,  # Per phrase: the first document of its cluster.
    table: Integers,  # Shape (n_phrases, n_fields), for the fields of `_UsageCounts`.
    incidence: Integers,  # Shape (n_phrases, n_documents of a cluster).
    context_keys: Integers,  # Shape (2, n_occurrences): the phrase and the two words before it, or after it.
) -> None:
    """Fill the last three arrays. Each phrase's occurrences must be in ascending order."""
    words, links, contexts, bounds = text.words, text.links, text.contexts, text.document_bounds
    # The context of an occurrence in a title is the whole title, which the messages of a thread repeat.
    title_ends, title_hashes = bounds[:-1].copy(), np.zeros(len(bounds) - 1, np.int64)
    for document in range(len(title_ends)):
        for word in range(bounds[document], bounds[document + 1]):
            title_hashes[document] += (np.int64(words[word]) + _CONTEXT_MULTIPLIER) ** 2
            title_ends[document] = word + 1
            if contexts[word] & CLOSES_CLAUSE:
                break
    for occurrence, start in enumerate(phrases.starts):
        phrase, document = phrases.phrase_indices[occurrence], text.documents[start]
        end, first, last = start + phrases.lengths[phrase] - 1, bounds[document], bounds[document + 1] - 1
        is_new_document = not incidence[phrase, document - first_documents[phrase]]
        incidence[phrase, document - first_documents[phrase]] = True
        hits = (
            True,
            contexts[start] & AFTER_HYPHEN > 0,
            contexts[end] & BEFORE_HYPHEN > 0,
            contexts[start] & AFTER_NUMBER > 0,
            contexts[start] & AFTER_VERB_CUE > 0,
            contexts[start] & IN_LEAD > 0,
            contexts[end] & CLOSES_CLAUSE > 0,
            links[start - 1] != ADJACENT,
            (links[end] != ADJACENT) & (contexts[end] & BEFORE_NUMBER == 0),
            is_new_document,
            is_new_document & (start - first < _LEAD_WORD_COUNT),
        )
        for field in range(len(hits)):
            table[phrase, field] += hits[field]
        for side, (near, far) in enumerate(((start - 1, start - 2), (end + 1, end + 2))):
            context = title_hashes[document]
            if start >= title_ends[document]:
                context = (words[near] if first <= near <= last else -1) * _CONTEXT_MULTIPLIER
                context += words[far] if first <= far <= last else -1
            context_keys[side, occurrence] = phrase << _CONTEXT_BITS | context & _CONTEXT_MASK
