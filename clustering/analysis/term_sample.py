"""The words and phrases in a bounded sample of several groups of documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clustering.corpus import HYPHEN, Corpus, Tokens
from clustering.numerics.array_types import Flags, Floats, Integers
from clustering.numerics.sampling import group_indices_by_label, sample_by_hash
from clustering.storage import compute_offsets, concatenate_ranges

MAX_PHRASE_LENGTH = 3
_TOKEN_BUDGET = 900_000
_MIN_SAMPLE_SIZE, _MAX_SAMPLE_SIZE = 600, 30_000
_MIN_DOCUMENT_FREQUENCY, _MIN_DOCUMENT_SHARE = 3, 0.001
_STRATA_PER_DOUBLING = 2
_MAX_EXPLAINED_VARIANCE = 0.5  # The share of the variance of the group indices that lengths may explain.
_MIN_MATCHED_SIZE = 20


class Occurrences(NamedTuple):
    """The recurring terms of one length, and their occurrences ordered by term and position."""

    terms: Integers
    starts: Integers  # The index of the first word in `TermSample.words`.


class TermSample:
    """Which terms occur in which documents of a sample of the disjoint `groups` of rows of `corpus`.

    A term is a run of up to MAX_PHRASE_LENGTH content words. `observed` and `expected` have shape (n_terms,
    n_groups): the sampled documents of a group that contain a term, and their number if only length mattered.
    """

    def __init__(self, corpus: Corpus, groups: Sequence[Integers]) -> None:
        self.corpus = corpus
        token_counts = corpus.unmasked.stream.layout.lengths
        samples = _sample_groups(corpus, groups)
        self.sizes = np.array([len(sample) for sample in samples])
        rows, labels = np.concatenate(samples), np.repeat(np.arange(len(groups)), self.sizes)
        prefix_lengths = _choose_prefix_lengths(token_counts[rows], labels)
        self.tokens = _read_prefixes(corpus, rows, prefix_lengths)
        self._index_words()
        self._index_terms(max(_MIN_DOCUMENT_FREQUENCY, int(_MIN_DOCUMENT_SHARE * len(rows))))

        strata = _assign_strata(prefix_lengths)
        stratum_count = int(strata.max(initial=0)) + 1
        table = _count_pairs(strata, labels, stratum_count, len(groups))
        entry_terms = np.repeat(np.arange(len(self.lengths)), self.frequencies)
        self.observed = _count_pairs(entry_terms, labels[self._documents], len(self.lengths), len(groups))
        by_stratum = _count_pairs(entry_terms, strata[self._documents], len(self.lengths), stratum_count)
        self.expected: Floats = by_stratum @ (table / np.maximum(table.sum(axis=1, keepdims=True), 1))

    def _index_words(self) -> None:
        """Set the arrays that have one entry per content word."""
        terms = self.tokens.terms
        self.positions = np.flatnonzero(terms >= 0)
        self.words = terms[self.positions]
        bounds = np.searchsorted(self.positions, self.tokens.offsets)
        self._word_documents = np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))
        self.is_before_hyphen: Flags = terms.take(self.positions + 1, mode="clip") == HYPHEN
        self.is_after_hyphen: Flags = terms.take(self.positions - 1, mode="clip") == HYPHEN
        self.is_linked: Flags = (
            np.diff(self.positions, append=-1) == 1 + self.is_before_hyphen
        )  # To the next.
        self.is_linked[:-1] &= np.diff(self._word_documents) == 0

    def _index_terms(self, min_frequency: int) -> None:
        """Find the terms in at least `min_frequency` documents. Both parts of such a phrase are too."""
        starts, codes = np.arange(len(self.words)), self.words.astype(np.int64)
        levels, term_count = [], 0
        for length in range(1, MAX_PHRASE_LENGTH + 1):
            level = self._find_recurring(starts, codes, min_frequency)
            levels.append(level._replace(terms=level.terms + term_count))
            term_count += int(level.terms.max(initial=-1)) + 1
            term_by_start = np.full(len(self.words) + 1, -1)
            term_by_start[level.starts] = level.terms
            is_extendable = (term_by_start[:-1] >= 0) & (term_by_start[1:] >= 0)
            starts = np.flatnonzero(is_extendable & (self.is_linked if length == 1 else True))
            codes = term_by_start[starts] * term_count + term_by_start[starts + 1]
        terms, self._starts = map(np.concatenate, zip(*levels, strict=True))
        self._start_offsets = compute_offsets(np.bincount(terms, minlength=term_count))
        level_ends = np.cumsum([len(level.terms) for level in levels])
        self.lengths = np.searchsorted(level_ends, self._start_offsets[:-1], "right") + 1
        self.first_starts = self._starts[self._start_offsets[:-1]]
        documents = self._word_documents[self._starts]
        is_first = _mark_run_starts(terms) | _mark_run_starts(documents)
        self._documents = documents[is_first]
        self.frequencies = np.bincount(terms[is_first], minlength=term_count)
        self._document_offsets = compute_offsets(self.frequencies)

    def _find_recurring(self, starts: Integers, codes: Integers, min_frequency: int) -> Occurrences:
        bit_count = len(self.words).bit_length()
        packed = np.sort(codes << bit_count | starts)  # Several times faster than argsort.
        starts, is_new_term = packed & (1 << bit_count) - 1, _mark_run_starts(packed >> bit_count)
        terms = np.cumsum(is_new_term) - 1
        is_first = is_new_term | _mark_run_starts(self._word_documents[starts])
        is_frequent = np.bincount(terms[is_first]) >= min_frequency
        kept = np.flatnonzero(is_frequent[terms])
        return Occurrences((np.cumsum(is_frequent) - 1)[terms[kept]], starts[kept])

    def get_starts(self, term: int) -> Integers:
        """Return the index in `words` of each occurrence of `term`."""
        return np.asarray(self._starts[self._start_offsets[term] : self._start_offsets[term + 1]])

    def get_documents(self, term: int) -> Integers:
        """Return the ascending indices of the sampled documents that contain `term`."""
        return np.asarray(self._documents[self._document_offsets[term] : self._document_offsets[term + 1]])


def _sample_groups(corpus: Corpus, groups: Sequence[Integers]) -> list[Integers]:
    """Return a sample of each group without repeated texts. Small groups are whole, and large ones equal."""
    sizes = np.array([len(rows) for rows in groups])
    token_counts = corpus.unmasked.stream.layout.lengths
    mean_lengths = np.array([token_counts[rows].sum() for rows in groups]) / np.maximum(sizes, 1)
    quotas = np.unique(np.geomspace(1, _MAX_SAMPLE_SIZE, 200).astype(int))
    sample_sizes = np.minimum(sizes, quotas[:, None])
    totals = sample_sizes.sum(axis=1)
    is_affordable = (sample_sizes @ mean_lengths <= _TOKEN_BUDGET) & (totals <= _MAX_SAMPLE_SIZE)
    quota = int(quotas[is_affordable | (totals <= _MIN_SAMPLE_SIZE)].max(initial=1))
    return [rows[sample_by_hash(corpus.hashes[rows], quota)] for rows in groups]


def _choose_prefix_lengths(lengths: Integers, labels: Integers) -> Integers:
    """Return how many tokens to read of each document, given their `lengths` and ascending group `labels`.

    Stratification cannot compare groups whose lengths hardly overlap. They are truncated, quantile by
    quantile, to the lengths of the shortest group.
    """
    while lengths.sum() > _TOKEN_BUDGET:
        lengths = np.minimum(lengths, int(0.8 * lengths.max()))
    strata = _assign_strata(lengths)
    means = np.bincount(strata, labels) / np.maximum(np.bincount(strata), 1)
    if len(lengths) < _MIN_MATCHED_SIZE or means[strata].var() <= _MAX_EXPLAINED_VARIANCE * labels.var():
        return lengths
    groups = [group for group in group_indices_by_label(labels) if len(group)]
    min_size = min(_MIN_MATCHED_SIZE, max(map(len, groups)))
    grid = np.linspace(0, 1, 101)
    shortest = np.min(
        [np.quantile(lengths[group], grid) for group in groups if len(group) >= min_size], axis=0
    )
    matched = lengths.copy()
    for group in groups:
        quantiles = np.linspace(0, 1, len(group))
        matched[group[np.argsort(lengths[group], kind="stable")]] = np.interp(
            quantiles, grid, shortest
        ).round()
    return np.asarray(np.minimum(lengths, matched))


def _assign_strata(lengths: Integers) -> Integers:
    strata: Integers = (_STRATA_PER_DOUBLING * np.log2(np.maximum(lengths, 1))).astype(np.intp)
    return strata


def _read_prefixes(corpus: Corpus, rows: Integers, prefix_lengths: Integers) -> Tokens:
    """Return the first `prefix_lengths` tokens of `rows`, reading a block at a time."""
    parts, start = [], 0
    for block in corpus.unmasked.stream.iterate_blocks(rows):
        offsets, terms, spellings = corpus.read_tokens(block, include_hyphens=True)
        lengths = np.minimum(np.diff(offsets), prefix_lengths[start : start + len(block)])
        start += len(block)
        kept = slice(None) if lengths.sum() == len(terms) else concatenate_ranges(offsets[:-1], lengths)
        parts.append((lengths, terms[kept], spellings[kept]))
    lengths, terms, spellings = map(np.concatenate, zip(*parts, strict=True))
    return Tokens(compute_offsets(lengths), terms, spellings)


def _count_pairs(rows: Integers, columns: Integers, row_count: int, column_count: int) -> Integers:
    counts = np.bincount(rows * column_count + columns, minlength=row_count * column_count)
    return counts.reshape(row_count, column_count)


def _mark_run_starts(values: Integers) -> Flags:
    return np.not_equal(np.diff(values, prepend=-1), 0)
