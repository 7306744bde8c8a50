"""Ranked candidate words and phrases for each cluster's card."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from clustering.labels.contrast import ContrastScorer
from clustering.labels.fitness import compute_phrase_fitness, compute_word_fitness
from clustering.labels.phrases import find_phrases
from clustering.labels.sampled_text import SampledText
from clustering.labels.spelling import format_phrase, select_spellings
from clustering.labels.spelling_features import get_byte_lengths
from clustering.labels.term_statistics import TermStatistics
from clustering.labels.usage import score_usage
from clustering.labels.variants import WordForms
from clustering.numerics.array_types import Floats, Integers

if TYPE_CHECKING:
    from clustering.corpus import Corpus

_KEYWORD_COUNT = 24
_MAX_CANDIDATES = 16
_PHRASE_BONUS = 1.7
# A longer phrase absorbs a candidate if it covers this share of the candidate's documents.
_MIN_ABSORPTION_SHARE = 0.55
_FIXED_PHRASE_SHARE = 0.9
_MIN_FITNESS_RATIO = 0.7
_MAX_QUOTATION_NOVELTY = 0.5
_UNMEASURED = np.zeros(0)


@dataclass(slots=True)
class LabelCandidate:
    """A word or phrase with its document share and ranking score in one cluster."""

    text: str
    words: Sequence[str]  # The content words.
    terms: frozenset[int]
    share: float
    score: float
    fitness: float = 1.0  # Suitability as a label, from 0 to 1. Already a factor of `score`.
    document_bits: int = 0  # Bitset of the sampled documents that contain it.
    is_fragment: bool = False  # Occurs mostly inside a longer candidate.
    head_rate: float = 1.0  # This field and the next are those of `UsageScores`.
    start_rate: float = 1.0
    is_compound: bool = False  # Has a qualifying number or letter, as "IL-6" does.
    prominence: float = 1.0  # The share of its documents that have it in their title or opening.
    novelty: float = 1.0  # As in `UsageScores`.
    is_broader: bool = False  # From `find_broader_terms`, and never measured.
    # The remaining fields are set by `measure_coverage`.
    # Per sampled document: whether it contains the candidate, and how far it is about it.
    presence: Floats = field(default_factory=lambda: _UNMEASURED, repr=False)
    relevance: Floats = field(default_factory=lambda: _UNMEASURED, repr=False)
    # Like `presence`, for its rarest word. It counts the documents that word a phrase differently.
    keyword_presence: Floats = field(default_factory=lambda: _UNMEASURED, repr=False)
    corpus_lift: float = 1.0  # Its share of the cluster over its rarest word's share of the corpus.
    _forms: WordForms | None = field(default=None, repr=False)

    @property
    def forms(self) -> WordForms:
        """The normalized forms used to detect variants."""
        if self._forms is None:
            self._forms = WordForms.from_words(self.words)
        return self._forms

    @property
    def is_quotation(self) -> bool:
        """Whether it recurs mainly in copies of one passage."""
        return self.novelty < _MAX_QUOTATION_NOVELTY

    def overlaps(self, other: LabelCandidate) -> bool:
        """Return whether `other` shares a word with this candidate, including variants and acronyms."""
        return not self.terms.isdisjoint(other.terms) or self.forms.has_variant_in(other.forms)


def build_word_candidates(
    corpus: Corpus, statistics: TermStatistics, groups: Sequence[Integers], scores: Floats
) -> list[list[LabelCandidate]]:
    """Return a single-word candidate for each entry of `statistics` in `groups`, without reading tokens.

    `scores` has shape (n_entries,), aligned with `statistics`.
    """
    entries = np.concatenate(groups)
    terms = statistics.terms[entries]
    records = zip(
        corpus.get_spellings(terms),
        terms.tolist(),
        statistics.compute_shares(entries).tolist(),
        scores[entries].tolist(),
        strict=True,
    )
    candidates = (
        LabelCandidate(word, [word], frozenset([term]), share, score) for word, term, share, score in records
    )
    return [list(islice(candidates, len(group))) for group in groups]


def find_candidates(
    corpus: Corpus, statistics: TermStatistics, scores: Floats, samples: Sequence[Integers], sizes: Integers
) -> list[list[LabelCandidate]]:
    """Return each cluster's top words by `scores` and the phrases they form, best first.

    `scores` is aligned with `statistics`, `samples` lists the rows to read per cluster, and `sizes` has shape
    (n_clusters,).
    """
    keywords = _select_keywords(corpus, statistics, scores)
    entries = np.concatenate(keywords)
    if corpus.has_tokens and len(entries):
        text = SampledText(corpus, samples)
        if len(text.arrays.words):
            scorer = ContrastScorer(sizes, text.sample_sizes, np.diff(text.cluster_bounds))
            candidates = _extract_candidates(text, scorer, statistics, entries, scores)
            ubiquitous_terms = statistics.find_ubiquitous_terms() if scorer.has_siblings else set()
            return [
                _absorb_fragments(
                    cluster_items, ubiquitous_terms - set(statistics.terms[cluster_keywords].tolist())
                )
                for cluster_items, cluster_keywords in zip(candidates, keywords, strict=True)
            ]
    candidates = build_word_candidates(corpus, statistics, keywords, scores)
    for candidate in (candidate for cluster_items in candidates for candidate in cluster_items):
        candidate.score *= compute_word_fitness(candidate.text)
    return [_sort_by_score(cluster_items) for cluster_items in candidates]


def _select_keywords(corpus: Corpus, statistics: TermStatistics, scores: Floats) -> list[Integers]:
    """Return each cluster's top entries. Single CJK characters may seed phrases but do not displace words."""
    keywords = statistics.select_top_entries(scores, _KEYWORD_COUNT)
    if {"zh", "ja"}.isdisjoint(corpus.language_names):
        return keywords
    multicharacter = statistics.select_top_entries(
        scores * (get_byte_lengths(corpus.terms, statistics.terms) > len("字".encode())), _KEYWORD_COUNT // 2
    )
    return [
        np.union1d(cluster_items, extra_entries)
        for cluster_items, extra_entries in zip(keywords, multicharacter, strict=True)
    ]


def _extract_candidates(
    text: SampledText, scorer: ContrastScorer, statistics: TermStatistics, entries: Integers, scores: Floats
) -> list[list[LabelCandidate]]:
    """Return each cluster's candidates, scored and spelled by their usage in `text`."""
    clusters, terms, shares = (
        statistics.groups[entries],
        statistics.terms[entries],
        statistics.compute_shares(entries),
    )
    phrases = find_phrases(text, scorer, clusters, terms, scores[entries], shares)
    candidates: list[list[LabelCandidate]] = [[] for _ in text.sample_sizes]
    if not len(phrases.starts):
        return candidates
    word_shares = dict(zip(zip(clusters.tolist(), terms.tolist(), strict=True), shares.tolist(), strict=True))
    usage = score_usage(text, phrases)
    initial_scores = phrases.scores * usage.prominence * np.where(phrases.lengths > 1, _PHRASE_BONUS, 1)
    columns = (
        phrases.clusters,
        phrases.lengths,
        initial_scores,
        *select_spellings(text, phrases),
        usage.standalone * usage.complete,
        usage.not_verb,
        usage.head_rate,
        usage.start_rate,
        usage.novelty,
        usage.lead_rate,
    )
    rows = list(zip(*(column.tolist() for column in columns), usage.document_bits, strict=True))
    remaining_slots = [_MAX_CANDIDATES] * len(candidates)
    # Formatting is the slow step, so process candidates by score and stop at the limit.
    for index in np.argsort(-initial_scores * usage.standalone * usage.complete, kind="stable").tolist():
        (
            cluster,
            length,
            score,
            start,
            case_reliability,
            fitness,
            not_verb,
            head_rate,
            start_rate,
            novelty,
            lead_rate,
            document_bits,
        ) = rows[index]
        if start < 0 or not remaining_slots[cluster]:
            continue
        span = _extend_to_compounds(text, start, length)
        language = text.languages[cluster]
        phrase, words = format_phrase(text, span.start, len(span), case_reliability, language)
        word_terms = text.arrays.words[span].tolist()
        phrase_terms = frozenset(word_terms)
        plain_words = [
            word for word, term in zip(words, word_terms, strict=True) if term not in text.compound_spellings
        ]
        is_compound = len(plain_words) < len(words)
        if len(plain_words) > 1:
            fitness *= compute_phrase_fitness(phrase, words, plain_words, language)
        elif not is_compound:
            fitness *= compute_word_fitness(phrase, language)
        elif not plain_words:  # The head is a letter, as in "F-16".
            phrase, words = text.compound_spellings[word_terms[0]], [text.compound_spellings[word_terms[0]]]
        is_repeated = is_compound and any(other.terms == phrase_terms for other in candidates[cluster])
        if not fitness or len(phrase_terms) < len(span) or is_repeated:
            continue
        if phrase.islower():
            fitness *= not_verb
        share = min(word_shares.get((cluster, term), 1.0) for term in phrase_terms)
        if length > 1:
            # Words use a larger sample, so cap the phrase's share at that of its words.
            share = min(share, document_bits.bit_count() / text.sample_sizes.item(cluster))
        remaining_slots[cluster] -= len(phrase) > 1
        candidates[cluster].append(
            LabelCandidate(
                phrase,
                words,
                phrase_terms,
                share,
                score * fitness,
                fitness,
                document_bits,
                head_rate=head_rate,
                start_rate=start_rate,
                is_compound=is_compound,
                novelty=novelty,
                prominence=lead_rate,
            )
        )
    return candidates


def _extend_to_compounds(text: SampledText, start: int, length: int) -> range:
    """Return the word indices of a phrase, extended so that a qualifier at either end keeps its head."""
    end = start + length
    first = text.compound_spellings.get(text.arrays.words.item(start), "")
    last = text.compound_spellings.get(text.arrays.words.item(end - 1), "")
    if not (first or last):
        return range(start, end)
    start -= bool(first) and not _starts_with_letter(first)
    end += _starts_with_letter(last) and last[1] == " "
    return range(max(start, 0), min(end, len(text.arrays.words)))


def _starts_with_letter(compound: str) -> bool:
    """Return whether `compound` starts with a single Latin or Greek letter, as "T cells" and "F-16" do."""
    return compound[1:2] in (" ", "-") and compound[0].isupper()


def _absorb_fragments(candidates: list[LabelCandidate], ubiquitous_terms: set[int]) -> list[LabelCandidate]:
    """Transfer the scores of fragments such as "black" and "holes" to the phrase "black holes".

    A head noun is kept at a lower score, in case its phrase is dropped as redundant. A phrase with one of
    `ubiquitous_terms` is kept only if it absorbs a fragment: "Atari Jaguar", but not "Jaguar models".
    """
    phrases = sorted(
        (phrase for phrase in candidates if len(phrase.terms) > 1), key=lambda phrase: -phrase.score
    )
    rejected = {
        phrase.text
        for phrase in phrases
        if not (phrase.is_compound or ubiquitous_terms.isdisjoint(phrase.terms))
    }
    # Shortest first, so that scores propagate.
    for part in sorted(candidates, key=lambda part: len(part.terms)):
        for phrase in phrases:
            if part.terms < phrase.terms and _absorb_fragment(phrase, part):
                rejected.discard(phrase.text)
                part.is_fragment = True
                is_noun = len(part.terms) == 1 and part.fitness > 0.95 and part.text == phrase.words[-1]
                part.score = min(part.score, phrase.score) * 0.9 * is_noun
                break
    return _sort_by_score([candidate for candidate in candidates if candidate.text not in rejected])


def _absorb_fragment(phrase: LabelCandidate, part: LabelCandidate) -> bool:
    """Transfer the score of `part` if `phrase` covers it and has similar fitness. Return whether it did."""
    if phrase.is_quotation:
        return False
    covered_share = min(
        phrase.document_bits.bit_count() / part.document_bits.bit_count(), phrase.share / part.share
    )
    if covered_share >= _FIXED_PHRASE_SHARE and len(phrase.terms) == 2:
        phrase.fitness = max(phrase.fitness, part.fitness)
    if covered_share < _MIN_ABSORPTION_SHARE or phrase.fitness < _MIN_FITNESS_RATIO * part.fitness:
        return False
    phrase.score = max(phrase.score, part.score / part.fitness * phrase.fitness * min(1.3 * covered_share, 1))
    return True


def _sort_by_score(candidates: list[LabelCandidate]) -> list[LabelCandidate]:
    return sorted(
        (candidate for candidate in candidates if candidate.score), key=lambda candidate: -candidate.score
    )
