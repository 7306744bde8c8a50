"""Measurement of how well each label candidate covers the documents of its cluster."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from clustering.labels.candidates import LabelCandidate
from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays, prefetch_row

if TYPE_CHECKING:
    from clustering.corpus import Corpus

_MAX_ROW_COUNT = 200
# One occurrence makes a term the subject of a document with this many terms. Longer ones need repetition.
_SHORT_DOCUMENT_LENGTH = 25


def compute_covered_share(parts: Sequence[LabelCandidate]) -> float:
    """Return the share of a cluster's documents that contain any of its measured `parts`."""
    absence = reduce(np.multiply, [1 - part.presence for part in parts])
    return float(1 - absence.sum() / len(absence))


def compute_mean_maximum(measures: Iterable[Floats]) -> float:
    """Return the mean over the documents of the largest of `measures`, each of shape (n_documents,)."""
    largest = reduce(np.maximum, measures)
    return float(largest.sum() / len(largest))


def measure_coverage(corpus: Corpus, rows: Integers, candidates: Sequence[LabelCandidate]) -> None:
    """Set the fields of `candidates` that describe their use in the nonempty sample `rows`."""
    if not candidates:
        return
    rows, frequencies = rows[:_MAX_ROW_COUNT].astype(np.int64), corpus.document_frequencies
    terms = np.array([term for candidate in candidates for term in candidate.terms], np.int64)
    bounds = np.array([0, *accumulate(len(candidate.terms) for candidate in candidates)])
    keywords = np.array([min(sorted(candidate.terms), key=frequencies.item) for candidate in candidates])
    shares = np.array([candidate.share for candidate in candidates], float)
    slot_by_term = np.zeros(corpus.counts.shape[1], np.uint16)
    slot_by_term[terms] = np.arange(1, len(terms) + 1)
    measures = np.empty((3, len(candidates), len(rows)))
    _measure_rows(
        get_csr_arrays(corpus.counts), rows, slot_by_term, terms, bounds, keywords, shares, measures
    )
    corpus_lifts = (shares * len(corpus) / frequencies[keywords]).tolist()
    for candidate, *values in zip(candidates, *map(list, measures), corpus_lifts, strict=True):
        candidate.presence, candidate.relevance, candidate.keyword_presence, candidate.corpus_lift = values


@compile_cached
def _measure_rows(
    counts: CsrArrays,
    rows: Integers,
    slot_by_term: Integers,  # From 1 to len(terms), or 0 for a term of no candidate.
    terms: Integers,
    bounds: Integers,  # Candidate c has terms[bounds[c]:bounds[c + 1]].
    keywords: Integers,
    shares: Floats,
    measures: Floats,
) -> None:
    """Fill `measures`, shape (3, n_candidates, n_rows): presence, relevance and keyword presence."""
    offsets, columns, data = counts
    term_counts, required_counts = np.zeros((len(terms) + 1, len(rows)), np.float32), np.empty(len(rows))
    for position, row in enumerate(rows):
        prefetch_row(offsets, columns, data, rows, position)
        length = offsets[row + 1] - offsets[row]
        required_counts[position] = np.sqrt(max(length / _SHORT_DOCUMENT_LENGTH, 1.0))
        for entry in range(offsets[row], offsets[row + 1]):
            term_counts[slot_by_term[columns[entry]], position] = data[entry]
    for candidate, keyword in enumerate(keywords):
        occurrences, present_count = measures[1, candidate], 0
        for index in range(bounds[candidate], bounds[candidate + 1]):
            is_first, slot = index == bounds[candidate], slot_by_term[terms[index]]
            for position in range(len(rows)):
                count = term_counts[slot, position]
                occurrences[position] = count if is_first else min(occurrences[position], count)
        for position in range(len(rows)):
            present_count += occurrences[position] > 0
        # The counts show only that a phrase's words co-occur, so scale them to the phrase's share.
        scale = min(shares[candidate] / max(present_count / len(rows), 1e-9), 1.0)
        slot = slot_by_term[keyword]
        for position in range(len(rows)):
            count = occurrences[position]
            measures[0, candidate, position] = scale * (count > 0)
            measures[1, candidate, position] = scale * min(count / required_counts[position], 1.0)
            measures[2, candidate, position] = term_counts[slot, position] > 0
