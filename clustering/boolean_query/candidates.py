"""Selection of candidate words and phrases for a query, with their document incidence."""

import re
from dataclasses import dataclass

import numpy as np

from clustering.boolean_query.optimization import CandidateBitsets, pack_bits
from clustering.corpus import Corpus
from clustering.labels.fitness import compute_word_fitness
from clustering.numerics.array_types import Flags, Floats, Integers
from clustering.search import Searcher
from clustering.text.scanner import is_unspaced

MEMBER_SAMPLE_SIZE = 4_000
NONMEMBER_SAMPLE_SIZE = 24_000
MAX_POSITIVE_TERMS = 180
MAX_NEGATIVE_TERMS = 60
MAX_PHRASE_COUNT = 20
MIN_DOCUMENT_FREQUENCY = 2
PHRASE_WORD_BUDGET = 150_000

# Symbols are query syntax in some catalogues, and bare numbers are not topical.
_UNUSABLE_WORD = re.compile(r"[\x00-,./:-@\[-`{-\x7f]|^[\d-]+$")

Candidate = tuple[int, ...]  # The terms of a word or a phrase.


@dataclass(frozen=True, eq=False)
class CandidatePool:
    """Candidate words and phrases, and their occurrence in a sample of rows."""

    rows: Integers  # The sample: members, then nonmembers.
    candidates: list[Candidate]
    incidence: Flags  # Shape (n_candidates, n_rows).
    bitsets: CandidateBitsets


def build_candidate_pool(searcher: Searcher, members: Integers, nonmembers: Integers) -> CandidatePool:
    """Return the candidates that best separate the corpus rows `members` from `nonmembers`."""
    corpus = searcher.corpus
    member_sample, nonmember_sample = (
        _sample_rows(corpus, members, MEMBER_SAMPLE_SIZE),
        _sample_rows(corpus, nonmembers, NONMEMBER_SAMPLE_SIZE),
    )
    rows, member_count = np.concatenate([member_sample, nonmember_sample]), len(member_sample)
    weight = len(nonmembers) / max(len(nonmember_sample), 1) * member_count / len(members)
    counts = corpus.counts[rows]
    member_frequencies, nonmember_frequencies = (
        np.bincount(terms, minlength=counts.shape[1])
        for terms in np.split(counts.indices, [counts.indptr[member_count]])
    )
    is_shared = member_frequencies >= min(MIN_DOCUMENT_FREQUENCY, -(-member_count // 4))
    scores = (
        is_shared
        * member_frequencies
        / (0.5 * member_count + member_frequencies + weight * nonmember_frequencies)
    )
    positive_terms = _select_top_terms(corpus, scores, MAX_POSITIVE_TERMS)

    # Useful exclusions are frequent in the nonmembers that are most similar to members.
    similarities = counts[member_count:][:, positive_terms[:20]].astype(bool) @ scores[positive_terms[:20]]
    hard_negatives = member_count + np.argsort(-similarities, kind="stable")[: max(member_count // 2, 50)]
    negative_frequencies = np.bincount(counts[hard_negatives].indices, minlength=counts.shape[1])
    negative_terms = _select_top_terms(
        corpus,
        (negative_frequencies >= MIN_DOCUMENT_FREQUENCY)
        * negative_frequencies
        / (member_frequencies + 0.02 * member_count),
        MAX_NEGATIVE_TERMS,
    )

    terms = list(dict.fromkeys(positive_terms + negative_terms))
    incidence = counts[:, terms].astype(bool).T.toarray(order="C")
    phrases = _find_phrases(
        corpus, member_sample, nonmember_frequencies * weight / member_count, positive_terms
    )
    phrase_matches = [
        match_rows(searcher, '"{} {}"'.format(*corpus.get_spellings(phrase)), rows) for phrase in phrases
    ]
    incidence = np.vstack([incidence, *phrase_matches])
    bits = np.hstack([pack_bits(incidence[:, :member_count]), pack_bits(incidence[:, member_count:])])
    return CandidatePool(
        rows,
        [*((term,) for term in terms), *phrases],
        incidence,
        CandidateBitsets(bits, member_count, weight),
    )


def match_rows(searcher: Searcher, query: str, rows: Integers) -> Flags:
    """Return whether each of `rows` matches `query`, shape (n_rows,)."""
    is_match = np.zeros(len(searcher.corpus), bool)
    is_match[searcher.search(query, rows).rows] = True
    return np.asarray(is_match[rows])


def limit_rows_by_word_count(corpus: Corpus, rows: Integers, word_budget: int) -> Integers:
    """Return the shortest prefix of `rows` with at least `word_budget` stored entries, or all of `rows`."""
    ends = np.cumsum(corpus.counts.indptr[rows + 1] - corpus.counts.indptr[rows])
    return rows[: np.searchsorted(ends, word_budget) + 1]


def _sample_rows(corpus: Corpus, rows: Integers, sample_size: int) -> Integers:
    """Return the `sample_size` rows with the smallest hashes, independent of row order."""
    return rows[np.argsort(corpus.hashes[rows])[:sample_size]]


def _select_top_terms(corpus: Corpus, scores: Floats, max_count: int) -> list[int]:
    scored = np.flatnonzero(scores)
    ranked = scored[np.argsort(-scores[scored], kind="stable")[: 2 * max_count]]
    return [
        term
        for term, is_usable in zip(ranked.tolist(), _are_usable_terms(corpus, ranked), strict=True)
        if is_usable
    ][:max_count]


def _are_usable_terms(corpus: Corpus, terms: Integers) -> list[bool]:
    """Return which of `terms` are usable.

    Vague words such as "make" would not transfer to other databases.
    """
    return [
        not _UNUSABLE_WORD.search(word.removesuffix("'s")) and compute_word_fitness(word) > 0
        for word in corpus.get_spellings(terms)
    ]


def _find_phrases(
    corpus: Corpus, members: Integers, false_positive_rates: Floats, positive_terms: list[int]
) -> list[Candidate]:
    """Return frequent bigrams. `false_positive_rates` is each term's nonmember matches per member."""
    sample_rows = limit_rows_by_word_count(corpus, members, PHRASE_WORD_BUDGET)
    offsets, terms, _ = corpus.read_tokens(sample_rows)
    terms[np.isin(terms, list(corpus.compound_spellings))] = -1  # A compound is already a phrase.
    token_rows = np.repeat(np.arange(len(sample_rows)), np.diff(offsets))
    first, second, term_count = terms[:-1].astype(np.int64), terms[1:], len(corpus.terms)
    is_positive = np.isin(terms, positive_terms)
    kept = (
        (first >= 0)
        & (second >= 0)
        & (token_rows[:-1] == token_rows[1:])
        & (is_positive[:-1] | is_positive[1:])
    )
    pair_row_keys = np.unique(
        (first[kept] * term_count + second[kept]) * len(sample_rows) + token_rows[1:][kept]
    )
    pairs, pair_frequencies = np.unique(pair_row_keys // len(sample_rows), return_counts=True)
    first, second = np.divmod(pairs, term_count)
    # A phrase adds nothing if one of its words is already precise.
    scores = (
        (pair_frequencies > MIN_DOCUMENT_FREQUENCY)
        * pair_frequencies
        * np.minimum(np.minimum(false_positive_rates[first], false_positive_rates[second]), 0.1)
    )
    ranked = [
        index
        for index in np.argsort(-scores, kind="stable")[: 2 * MAX_PHRASE_COUNT].tolist()
        if scores[index]
    ]
    phrases: list[Candidate] = [(int(first[index]), int(second[index])) for index in ranked]
    return [
        phrase
        for phrase in phrases
        if all(_are_usable_terms(corpus, np.array(phrase)))
        and not any(map(is_unspaced, corpus.get_spellings(phrase)))
    ][:MAX_PHRASE_COUNT]
