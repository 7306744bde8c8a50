"""Selection of the one or two broader terms that together cover much of a cluster."""

from collections.abc import Sequence

import numpy as np

from clustering.labels.candidates import LabelCandidate
from clustering.numerics.array_types import Floats

MAX_ROW_COUNT = 80
MIN_COVERAGE, MIN_ADDED_COVERAGE, _MAX_TERM_COUNT = 0.45, 0.22, 2


def select_cover(relevance: Floats, min_coverage: float) -> list[int]:
    """Return a greedy cover by `relevance`, shape (n_terms, n_rows), or [] if below `min_coverage`."""
    selected: list[int] = []
    covered, row_count = np.zeros(relevance.shape[1]), relevance.shape[1]
    while len(relevance) and len(selected) < _MAX_TERM_COUNT:
        gains = np.maximum(relevance - covered, 0).sum(axis=1)
        if gains[best := int(gains.argmax())] < MIN_ADDED_COVERAGE * row_count:
            break
        selected.append(best)
        covered = np.maximum(covered, relevance[best])
    return selected if covered.sum() >= min_coverage * row_count else []


def create_broader_term(text: str, terms: Sequence[int], relevance: Floats) -> LabelCandidate:
    """Return the name part `text`, whose `relevance` to each sampled row has shape (n_rows,)."""
    share = float(relevance.mean())
    return LabelCandidate(text, text.split(), frozenset(terms), share, share, is_broader=True)
