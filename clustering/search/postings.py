"""The inverted index: the documents that contain each term."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering.indexing.sorted_strings import find_sorted_strings
from clustering.indexing.unmasked_text import UnmaskedText
from clustering.numerics.jit import compile_cached
from clustering.storage import Array, StoredRecord, StringTable, compute_offsets

IDENTITY_COUNT_WEIGHTS = np.arange(256, dtype=np.float32)

type _PostingRanges = tuple[Array, Array, Array, Array]  # The start and end per term; rows and counts.


@dataclass(frozen=True, eq=False)
class Postings(StoredRecord):
    """Postings of all terms, including the stop words and boilerplate that clustering excludes."""

    starts: Array  # Per term: the index of its first posting.
    rows: Array  # Per posting: the document, ascending within a term.
    counts: Array  # Per posting: the term frequency, capped at 255.
    lengths: Array  # Per document: its number of words.

    @classmethod
    def create_empty(cls) -> Self:
        """Return the postings of no documents."""
        return cls(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.uint8), np.empty(0, np.int32))

    def update(self, terms: StringTable, text: UnmaskedText, changed_rows: Array) -> Self:
        """Return the postings of `text`, reading only `changed_rows`. `terms` are those of these postings."""
        lexicon, sources = text.lexicon, find_sorted_strings(terms, text.terms)
        is_searchable = lexicon.search_terms >= 0
        occurrence_counts = np.bincount(
            lexicon.search_terms[is_searchable], lexicon.occurrence_counts[is_searchable], len(text.terms)
        )
        old_counts, old_starts = np.append(np.diff(self.starts), 0)[sources], self.starts[sources]
        # Each term has a gap for its old postings, and then room for its new ones.
        capacities = old_counts + np.minimum(occurrence_counts, len(changed_rows)).astype(np.int64)
        capacity_offsets = compute_offsets(capacities)
        rows, counts = np.empty(capacity_offsets[-1], np.int32), np.empty(capacity_offsets[-1], np.uint8)
        new_starts = capacity_offsets[:-1] + old_counts
        new_ends, term_counts = new_starts.copy(), np.zeros(len(new_starts) + 1, np.int32)
        lengths = np.pad(self.lengths, (0, len(text.stream) - len(self.lengths)))
        for block in text.stream.iterate_blocks(changed_rows):
            offsets, _, tokens = text.read_tokens(block, lexicon.search_terms)
            _append_postings(block, offsets, tokens, term_counts, new_ends, rows, counts, lengths)
        is_reused = np.ones(len(text.stream), bool)
        is_reused[changed_rows] = False
        starts = _merge_postings(
            (old_starts, old_starts + old_counts, self.rows, self.counts),
            (new_starts, new_ends, rows, counts),
            is_reused,
        )
        return type(self)(starts, rows[: starts[-1]], counts[: starts[-1]], lengths)

    def score_documents(self, terms: Array, weights: Array, count_weights: Array) -> Array:
        """Return the sum over `terms` of `weights[i] * count_weights[count]`, shape (n_documents,).

        `weights` is aligned with `terms`, and `count_weights` has shape (256,).
        """
        sums = np.zeros(len(self.lengths), np.float32)
        terms, weights = terms.astype(np.int64), weights.astype(np.float32)
        _accumulate_scores(self.starts, self.rows, self.counts, terms, weights, count_weights, sums)
        return sums

    def find_documents(self, terms: Array) -> tuple[Array, Array]:
        """Return the rows that contain any of `terms` and their total counts, both of shape (n_matches,)."""
        if len(terms) == 1:
            span = slice(self.starts[terms[0]], self.starts[terms[0] + 1])
            return self.rows[span], self.counts[span]
        sums = self.score_documents(terms, np.ones(len(terms)), IDENTITY_COUNT_WEIGHTS)
        rows = np.flatnonzero(sums > 0)
        return rows, sums[rows]


@compile_cached
def _append_postings(
    block: Array,
    offsets: Array,
    terms: Array,
    term_counts: Array,
    ends: Array,
    rows: Array,
    counts: Array,
    lengths: Array,
) -> None:
    """`term_counts` is a buffer of zeros, shape (n_terms + 1,)."""
    seen = np.empty(len(terms) + 1, np.int32)
    for position, row in enumerate(block):
        distinct_count = length = 0
        for term in terms[offsets[position] : offsets[position + 1]]:
            # Branchless, because punctuation and repeats are unpredictable.
            slot, is_word = np.uint32(max(term, 0)), term >= 0
            seen[np.uint64(distinct_count)] = term
            distinct_count += is_word & (term_counts[slot] == 0)
            term_counts[slot] += is_word
            length += is_word
        lengths[row] = length
        for term in seen[:distinct_count]:
            rows[ends[term]] = row
            counts[ends[term]] = min(term_counts[term], 255)
            ends[term] += 1
            term_counts[term] = 0


@compile_cached
def _merge_postings(old: _PostingRanges, new: _PostingRanges, is_reused: Array) -> Array:
    """Merge the `old` postings of reused rows with the `new`, in place, and return each term's start."""
    old_starts, old_ends, old_rows, old_counts = old
    new_starts, new_ends, rows, counts = new
    starts, end, one = np.zeros(len(new_starts) + 1, np.int64), np.uint64(0), np.uint64(1)
    for term in range(len(new_starts)):
        old_posting, old_end = np.uint64(old_starts[term]), np.uint64(old_ends[term])
        for posting in range(new_starts[term], new_ends[term] + 1):
            is_last = posting == new_ends[term]
            next_row = len(is_reused) if is_last else rows[posting]
            while old_posting < old_end and old_rows[old_posting] < next_row:
                rows[end], counts[end] = old_rows[old_posting], old_counts[old_posting]
                end += np.uint64(is_reused[np.uint32(old_rows[old_posting])])
                old_posting += one
            if not is_last:
                rows[end], counts[end] = next_row, counts[posting]
                end += one
        starts[term + 1] = end
    return starts


@compile_cached
def _accumulate_scores(
    starts: Array, rows: Array, counts: Array, terms: Array, weights: Array, count_weights: Array, sums: Array
) -> None:
    for position, term in enumerate(terms):
        for posting in range(starts[term], starts[term + 1]):
            sums[rows[posting]] += weights[position] * count_weights[counts[posting]]
