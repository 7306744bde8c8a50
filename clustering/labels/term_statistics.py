"""Term frequencies in each group of documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays, prefetch_row
from clustering.validation import validate_rows

if TYPE_CHECKING:
    from clustering.corpus import Corpus

_MAX_OCCURRENCES = 1000  # Cap per document, to prevent overflow.


@dataclass(frozen=True)
class TermStatistics:
    """Arrays with one entry per (group, term) pair, ordered by group."""

    document_counts: Integers  # Shape (n_groups,).
    bounds: Integers  # Group g has the entries bounds[g]:bounds[g + 1].
    groups: Integers
    terms: Integers
    document_frequencies: Integers  # Within the entry's group.
    occurrences: Integers

    @classmethod
    def from_groups(cls, corpus: Corpus, groups: Sequence[Integers]) -> TermStatistics:
        """Return the statistics of `groups`, each an array of rows of `corpus`."""
        document_counts = np.array([len(rows) for rows in groups])
        rows = np.concatenate([validate_rows(corpus, group) for group in groups])
        offsets, term_count = corpus.counts.indptr, corpus.counts.shape[1]
        capacity = min(int((offsets[rows + 1] - offsets[rows]).sum()), len(groups) * term_count) + 1
        bounds, terms = np.zeros(len(groups) + 1, np.int64), np.empty(capacity, np.int64)
        sums = np.empty((2, capacity), np.int64)
        _accumulate_counts(
            get_csr_arrays(corpus.counts),
            rows,
            np.cumsum(document_counts),
            np.zeros((term_count, 2), np.int32),
            bounds,
            terms,
            sums,
        )
        entry_groups = np.repeat(np.arange(len(groups)), np.diff(bounds))
        return cls(document_counts, bounds, entry_groups, terms[: bounds[-1]], *sums[:, : bounds[-1]])

    def compute_shares(self, entries: Integers | slice = slice(None)) -> Floats:
        """Return the fraction of its group's documents that contain the term, for each of `entries`."""
        return np.asarray(self.document_frequencies[entries] / self.document_counts[self.groups[entries]])

    def select_top_entries(self, scores: Floats, max_count: int) -> list[Integers]:
        """Return each group's `max_count` entries with the highest positive `scores`.

        Term index breaks ties.
        """
        selected = []
        for start, end in pairwise(self.bounds.tolist()):
            entries = start + np.flatnonzero(scores[start:end] > 0)
            if len(entries) > max_count:
                entry_scores = scores[entries]
                entries = entries[entry_scores >= np.partition(entry_scores, -max_count)[-max_count]]
            selected.append(entries[np.lexsort((self.terms[entries], -scores[entries]))[:max_count]])
        return selected

    def find_ubiquitous_terms(self) -> set[int]:
        """Return the terms that occur in over half of the documents of every nonempty group."""
        terms, groups = np.unique(self.terms[self.compute_shares() > 0.5], return_counts=True)
        return set(terms[groups == np.count_nonzero(np.diff(self.bounds))].tolist())

    def compute_frequency_scores(self) -> Floats:
        """Return each entry's occurrence count, with its share as a tiebreaker, shape (n_entries,)."""
        return np.asarray(self.occurrences + self.compute_shares() / 2)


@compile_cached
def _accumulate_counts(
    counts: CsrArrays,
    rows: Integers,
    ends: Integers,
    accumulator: Integers,
    bounds: Integers,
    terms: Integers,
    sums: Integers,
) -> None:
    """Fill `bounds`, `terms` and `sums` (document frequencies, occurrences). `accumulator` must be zeroed."""
    offsets, columns, data = counts
    start = entry_count = 0
    for group, end in enumerate(ends):
        for position in range(start, end):
            prefetch_row(offsets, columns, data, rows, position)
            row = rows[position]
            for entry in range(offsets[row], offsets[row + 1]):
                term = columns[entry]
                terms[entry_count] = term
                entry_count += accumulator[term, 0] == 0
                accumulator[term, 0] += 1
                accumulator[term, 1] += int(np.ceil(min(data[entry], _MAX_OCCURRENCES)))
        for entry in range(bounds[group], entry_count):
            for statistic in range(2):
                sums[statistic, entry], accumulator[terms[entry], statistic] = (
                    accumulator[terms[entry], statistic],
                    0,
                )
        start, bounds[group + 1] = end, entry_count
