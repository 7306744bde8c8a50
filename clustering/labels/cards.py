"""Construction of the card (label and terms) of each cluster."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from clustering.errors import ClusteringError
from clustering.labels.broad_names import rank_broad_names, render_name
from clustering.labels.broader_terms import find_broader_terms
from clustering.labels.candidates import LabelCandidate, build_word_candidates, find_candidates
from clustering.labels.contrast import score_words
from clustering.labels.coverage import measure_coverage
from clustering.labels.fitness import is_filler_word
from clustering.labels.naming import Name, NameRules, choose_names
from clustering.labels.term_statistics import TermStatistics
from clustering.labels.terms import MAX_TERM_COUNT, choose_terms
from clustering.numerics.array_types import Integers
from clustering.text.casing import convert_to_lowercase
from clustering.validation import validate_rows

if TYPE_CHECKING:
    from clustering.corpus import Corpus

SAMPLE_SIZE = 1000
_NAME_RULES = NameRules(
    max_part_count=4,
    max_word_count=5,
    min_gain=0.3,
    redundancy_weight=0.4,
    prominence_exponent=0.4,
    phrase_preference=1.0,
    breadth_exponent=0.3,
)

# Sample budgets per cluster, in stored entries. Phrases get less because they require reading tokens. Long
# documents may exceed a budget by up to `_MAX_BUDGET_FACTOR` to reach the minimum row count.
_WORD_BUDGET, _MIN_ROWS_FOR_WORDS = 18_000, 80
_PHRASE_BUDGET, _MIN_ROWS_FOR_PHRASES = 3_200, 24
_MAX_BUDGET_FACTOR = 6
_MIN_ROW_COST = 12  # In entries. More than a few hundred titles add nothing to a name.
_MIN_ROW_COUNT = 5
_MAX_ACRONYM_LENGTH = 4


@dataclass(frozen=True)
class Term:
    """A word or phrase on a card."""

    text: str
    share: float  # Fraction of the cluster's sampled documents that contain it.


@dataclass(frozen=True)
class Card:
    """The label and term lists of one cluster."""

    label: str
    terms: tuple[Term, ...]  # Terms that distinguish the cluster from its siblings.
    frequent: tuple[Term, ...]  # The most frequent words, regardless of siblings.


def build_cards(corpus: Corpus, samples: Sequence[Integers], sizes: Sequence[int]) -> list[Card]:
    """Return one card per cluster, with distinct labels.

    `samples[c]` lists rows of `corpus` in cluster c in random order, of which a prefix is read. `sizes[c]` is
    the size of the whole cluster.
    """
    if not len(samples):
        return []
    candidates, frequent = collect_candidates(corpus, samples, sizes)
    broader_terms = _remove_shared_terms(find_broader_terms(corpus, samples), sizes)
    rankings = [
        rank_broad_names(parts, broader, _NAME_RULES, is_subdivided=True)
        for parts, broader in zip(candidates, broader_terms, strict=True)
    ]
    names = choose_names(rankings, set())
    label_counts: Counter[str] = Counter()
    cards = []
    for name, rows, cluster_candidates, frequent_words in zip(
        names, samples, candidates, frequent, strict=True
    ):
        language = find_dominant_language(corpus, rows[:SAMPLE_SIZE])[0]
        label = render_name(name, language)
        label_counts[label.lower()] += 1
        if label_counts[label.lower()] > 1:  # Only for clusters with identical words.
            label += f" ({label_counts[label.lower()]})"
        texts = {part.text for part in name}
        terms = choose_terms(cluster_candidates, [part for part in cluster_candidates if part.text in texts])
        cards.append(Card(label, convert_to_terms(terms), convert_to_terms(frequent_words)))
    return cards


def _remove_shared_terms(broader_terms: Sequence[Name], sizes: Sequence[int]) -> list[Name]:
    """Return `broader_terms` without the shared ones, except on the larger of two cards that share one."""
    owners = defaultdict(list)
    for cluster in np.argsort(np.negative(sizes), kind="stable").tolist():
        for term in broader_terms[cluster]:
            owners[term.text].append(cluster)
    max_owner_count = 2 if len(sizes) > 2 else 1
    return [
        terms
        if all(
            owners[term.text][0] == cluster and len(owners[term.text]) <= max_owner_count for term in terms
        )
        else ()
        for cluster, terms in enumerate(broader_terms)
    ]


def find_dominant_language(corpus: Corpus, rows: Integers) -> tuple[str, float]:
    """Return the most frequent language among `rows` of `corpus`, and its share of them."""
    counts = np.bincount(corpus.languages[rows], minlength=1)
    return corpus.language_names[counts.argmax()], float(counts.max() / max(len(rows), 1))


def collect_candidates(
    corpus: Corpus, samples: Sequence[Integers], sizes: Sequence[int], phrase_budget: int = _PHRASE_BUDGET
) -> tuple[list[list[LabelCandidate]], list[list[LabelCandidate]]]:
    """Return each cluster's label candidates and most frequent words.

    `phrase_budget` is the number of stored entries to read per cluster. The rest is as in `build_cards`.
    """
    if len(samples) != len(sizes):
        raise ClusteringError(f"There are {len(samples)} samples but {len(sizes)} sizes.")
    sample_rows = [validate_rows(corpus, rows[:SAMPLE_SIZE]) for rows in samples]
    word_samples = [
        _limit_rows_to_budget(corpus, rows, _WORD_BUDGET, _MIN_ROWS_FOR_WORDS) for rows in sample_rows
    ]
    phrase_samples = [
        _limit_rows_to_budget(corpus, rows, phrase_budget, _MIN_ROWS_FOR_PHRASES) for rows in sample_rows
    ]
    statistics = TermStatistics.from_groups(corpus, word_samples)
    cluster_sizes = np.asarray(sizes)
    candidates = find_candidates(
        corpus, statistics, score_words(corpus, statistics, cluster_sizes), phrase_samples, cluster_sizes
    )

    frequency_scores = statistics.compute_frequency_scores()
    top_entries = statistics.select_top_entries(frequency_scores, MAX_TERM_COUNT + 4)
    frequent = []
    for cluster, frequent_words in enumerate(
        build_word_candidates(corpus, statistics, top_entries, frequency_scores)
    ):
        frequent.append(choose_terms(frequent_words))
        if not candidates[cluster]:  # No distinctive term: fall back to frequent words.
            candidates[cluster] = [
                word for word in frequent_words if not is_filler_word(word.text)
            ] or frequent_words
        candidates[cluster] = [_normalize_uppercase(corpus, part) for part in candidates[cluster]]
        measure_coverage(corpus, word_samples[cluster], candidates[cluster])
    return candidates, frequent


def _normalize_uppercase(corpus: Corpus, candidate: LabelCandidate) -> LabelCandidate:
    """Lowercase an all-capitals phrase, or a word that `corpus` mostly spells in lower case."""
    if not candidate.text.isupper() or len(candidate.text) <= _MAX_ACRONYM_LENGTH or candidate.is_compound:
        return candidate
    spellings = corpus.get_spellings(list(candidate.terms))
    if all(spelling.isupper() and len(spelling) <= _MAX_ACRONYM_LENGTH for spelling in spellings):
        return candidate  # A phrase of acronyms, such as "US TV".
    is_lowercase = len(candidate.words) > 1 or all(map(str.islower, spellings))
    lowercase = convert_to_lowercase(candidate.text)
    return (
        replace(candidate, text=lowercase)
        if is_lowercase and min(map(corpus.spellings.find, lowercase.split())) >= 0
        else candidate
    )


def _limit_rows_to_budget(corpus: Corpus, rows: Integers, budget: int, min_row_count: int) -> Integers:
    offsets = corpus.counts.indptr
    costs = np.maximum(offsets[rows + 1] - offsets[rows], _MIN_ROW_COST)
    row_count, max_row_count = costs.cumsum().searchsorted([budget, _MAX_BUDGET_FACTOR * budget], "right")
    return rows[: max(row_count, min(min_row_count, max_row_count), _MIN_ROW_COUNT)]


def convert_to_terms(candidates: Sequence[LabelCandidate]) -> tuple[Term, ...]:
    """Return the text and share of each of `candidates`."""
    return tuple(Term(candidate.text, candidate.share) for candidate in candidates)
