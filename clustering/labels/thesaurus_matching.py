"""The thesaurus subjects that cover a cluster's documents, by the cue words that they contain."""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from clustering.labels.candidates import LabelCandidate
from clustering.labels.greedy_cover import (
    MAX_ROW_COUNT,
    MIN_ADDED_COVERAGE,
    MIN_COVERAGE,
    create_broader_term,
    select_cover,
)
from clustering.labels.thesaurus import load_subjects
from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays
from clustering.text.stemming import stem_words
from clustering.vectors.weighting import count_document_frequencies

if TYPE_CHECKING:
    from clustering.corpus import Corpus

_MAX_SEARCHED_ROW_COUNT = 300  # For an occurrence of a subject's name.
# One cue assigns a document with this many terms to a subject. Longer documents need more cues.
_SHORT_DOCUMENT_LENGTH = 16
# A narrower subject replaces its root if it covers this share of the root's documents.
_MIN_NARROWER_RATIO = 0.6
# The share of a subject's cue occurrences that its most frequent cue may have.
_MAX_CUE_DOMINANCE = 0.6


class _CueIndex(NamedTuple):
    """The thesaurus in the term columns of one corpus."""

    cue_by_column: Integers  # Shape (n_terms,), -1 for a term that is no cue.
    membership: CsrArrays  # Of a matrix of shape (n_cues, n_subjects).
    roots: Integers  # Shape (n_subjects,): the index of each subject's root.
    name_columns: list[list[int]]  # Per subject: the columns of its name's words, or -1 if absent.


_cue_indexes: WeakKeyDictionary[Corpus, _CueIndex] = WeakKeyDictionary()


def select_subjects(corpus: Corpus, rows: Integers) -> tuple[LabelCandidate, ...]:
    """Return the thesaurus subjects that cover `rows`. A subject's name must occur in their text."""
    if "en" not in corpus.language_names:
        return ()
    subjects, index = load_subjects(), _get_cue_index(corpus)
    rows, row_count = rows[:_MAX_SEARCHED_ROW_COUNT].astype(np.int64), min(len(rows), MAX_ROW_COUNT)
    relevance = np.zeros((len(subjects), row_count), np.float32)
    counts = get_csr_arrays(corpus.counts)
    _measure_subjects(counts, rows[:row_count], index.cue_by_column, index.membership, relevance)
    shares = relevance.sum(axis=1) / row_count
    # A family is a root and its narrower subjects. Most are too rare to be part of a cover.
    common_roots = np.flatnonzero(np.bincount(index.roots, shares) >= MIN_ADDED_COVERAGE)
    families = [np.flatnonzero(index.roots == root) for root in common_roots.tolist()]
    root_relevance = np.array([relevance[family].max(axis=0) for family in families]).reshape(-1, row_count)
    if not (root_cover := select_cover(root_relevance, MIN_COVERAGE)):
        return ()
    term_frequencies = count_document_frequencies(corpus.counts, rows)

    def is_offered(subject: int) -> bool:
        return all(column >= 0 and term_frequencies[column] for column in index.name_columns[subject])

    selected: list[int] = []
    for position in root_cover:
        root, *family = families[position].tolist()
        narrower = [
            subject for subject in family if shares[subject] >= MIN_ADDED_COVERAGE and is_offered(subject)
        ]
        if cover := select_cover(relevance[narrower], _MIN_NARROWER_RATIO * root_relevance[position].mean()):
            selected += [narrower[index] for index in cover]
        elif is_offered(root):
            relevance[root] = root_relevance[position]
            selected.append(root)
        else:
            return ()
    return tuple(
        create_broader_term(subjects[subject].name, index.name_columns[subject], relevance[subject])
        for subject in selected
    )


@compile_cached
def _measure_subjects(
    counts: CsrArrays, rows: Integers, cue_by_column: Integers, membership: CsrArrays, relevance: Floats
) -> None:
    """Fill the zeroed `relevance`, shape (n_subjects, n_rows), with how far a row is about a subject."""
    offsets, columns, _ = counts
    cue_offsets, cue_subjects, _ = membership
    cue_frequencies = np.zeros(len(cue_offsets), np.int64)
    max_frequencies = np.zeros(len(relevance), np.int64)  # Per subject: that of its most frequent cue.
    required_counts = np.empty(len(rows), np.float32)
    for position, row in enumerate(rows):
        length = offsets[row + 1] - offsets[row]
        required_counts[position] = np.sqrt(max(length / _SHORT_DOCUMENT_LENGTH, 1))
        for entry in range(offsets[row], offsets[row + 1]):
            cue = cue_by_column[columns[entry]]
            if cue >= 0:
                cue_frequencies[cue] += 1
                for index in range(cue_offsets[cue], cue_offsets[cue + 1]):
                    subject = cue_subjects[index]
                    relevance[subject, position] += 1
                    max_frequencies[subject] = max(max_frequencies[subject], cue_frequencies[cue])
    for subject in range(len(relevance)):
        cue_count = total = np.float32(0)
        for position in range(len(rows)):
            cue_count += relevance[subject, position]
            share = min(relevance[subject, position] / required_counts[position], np.float32(1))
            relevance[subject, position] = share * share
            total += share * share
        has_dominant_cue = max_frequencies[subject] > _MAX_CUE_DOMINANCE * cue_count
        if has_dominant_cue and total >= MIN_ADDED_COVERAGE * len(rows):
            for position in range(len(rows)):
                relevance[subject, position] = 0


def _get_cue_index(corpus: Corpus) -> _CueIndex:
    if corpus not in _cue_indexes:
        _cue_indexes[corpus] = _build_cue_index(corpus)
    return _cue_indexes[corpus]


@cache
def _stem_thesaurus() -> tuple[list[str], list[str]]:
    """Return the distinct words of the thesaurus, and their stems."""
    words = sorted({word for name, cues, _ in load_subjects() for word in [*cues, *name.lower().split()]})
    return words, stem_words(words, "en")


def _build_cue_index(corpus: Corpus) -> _CueIndex:
    subjects = load_subjects()
    words, stems = _stem_thesaurus()
    column_by_word = dict(zip(words, corpus.terms.find_all(stems).tolist(), strict=True))
    pairs = {
        (column_by_word[cue], position) for position, subject in enumerate(subjects) for cue in subject.cues
    }
    cue_columns, positions = np.array([pair for pair in pairs if pair[0] >= 0], np.intp).reshape(-1, 2).T
    columns, cues = np.unique(cue_columns, return_inverse=True)
    membership = csr_array(
        (np.ones(len(cues), np.float32), (cues, positions)), shape=(len(columns), len(subjects))
    )
    name_columns = [
        [column_by_word[word] for word in subject.name.lower().split() if word != "and"]
        for subject in subjects
    ]
    cue_by_column = np.full(len(corpus.terms), -1, np.int16)
    cue_by_column[columns] = np.arange(len(columns))
    roots = np.array([subject.root_index for subject in subjects])
    return _CueIndex(cue_by_column, get_csr_arrays(membership), roots, name_columns)
