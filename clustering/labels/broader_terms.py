"""Broader terms for each cluster, from its documents' subject headings or else from the thesaurus."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from clustering.labels.candidates import LabelCandidate
from clustering.labels.greedy_cover import (
    MAX_ROW_COUNT,
    MIN_ADDED_COVERAGE,
    MIN_COVERAGE,
    create_broader_term,
    select_cover,
)
from clustering.labels.thesaurus_matching import select_subjects
from clustering.numerics.array_types import Integers

if TYPE_CHECKING:
    from clustering.corpus import Corpus, HeadingColumn

_MIN_ROW_COUNT = 8
# A heading on most of the collection, such as "Humans", names no cluster.
_MIN_HEADING_LIFT = 1.8
_READABLE_HEADING = re.compile(r"[^\W\d_][\w'’-]+(?:,? [\w'’&-]+){0,4}")

_heading_counts: WeakKeyDictionary[HeadingColumn, Integers] = WeakKeyDictionary()


def find_broader_terms(corpus: Corpus, samples: Sequence[Integers]) -> list[tuple[LabelCandidate, ...]]:
    """Return the few terms that together cover half of each of `samples`, or () if there are none.

    Subject headings take precedence over the thesaurus.
    """
    column = corpus.load_subject_headings and corpus.load_subject_headings()
    return [
        ()
        if len(rows) < _MIN_ROW_COUNT
        else (column and _select_headings(column, rows[:MAX_ROW_COUNT])) or select_subjects(corpus, rows)
        for rows in samples
    ]


def _select_headings(column: HeadingColumn, rows: Integers) -> tuple[LabelCandidate, ...]:
    """Return the values of `column` that cover the `rows` having any."""
    starts, ends = np.searchsorted(column.rows, [rows, rows + 1])
    if 2 * np.count_nonzero(ends > starts) < len(rows):
        return ()
    row_codes = [column.codes[start:end] for start, end in zip(starts, ends, strict=True) if end > start]
    codes, counts = np.unique(entries := np.concatenate(row_codes), return_counts=True)
    if column not in _heading_counts:
        _heading_counts[column] = column.count_codes()
    is_distinctive = counts / len(rows) >= _MIN_HEADING_LIFT * _heading_counts[column][codes] / column.size
    codes, counts = codes[is_distinctive], counts[is_distinctive]
    codes = codes[counts >= MIN_ADDED_COVERAGE * len(row_codes)]
    headings = sorted(zip(column.get_values(codes), codes.tolist(), strict=True))
    headings = [(text, code) for text, code in headings if _READABLE_HEADING.fullmatch(text)]
    documents = np.repeat(np.arange(len(row_codes)), list(map(len, row_codes)))
    relevance = np.array(
        [np.bincount(documents, entries == code, len(row_codes)) for _, code in headings]
    ).reshape(len(headings), len(row_codes))
    return tuple(
        create_broader_term(headings[index][0], (), relevance[index])
        for index in select_cover(relevance, MIN_COVERAGE)
    )
