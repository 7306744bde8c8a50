"""Subject headings for the topics of a tree.

Unlike a card's name, a heading is read without its terms and siblings. It therefore has fewer parts, and
starts with the subject that it shares with its siblings.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, tee
from typing import TYPE_CHECKING

import numpy as np

from clustering.labels.broad_names import rank_broad_names, render_name
from clustering.labels.broader_terms import find_broader_terms
from clustering.labels.candidates import LabelCandidate
from clustering.labels.cards import (
    SAMPLE_SIZE,
    Card,
    collect_candidates,
    convert_to_terms,
    find_dominant_language,
)
from clustering.labels.coverage import measure_coverage
from clustering.labels.naming import (
    MAX_MIXED_COVERAGE,
    Name,
    NameRules,
    can_stand_alone,
    choose_names,
    rank_names,
)
from clustering.labels.terms import choose_terms
from clustering.labels.thesaurus import list_root_names
from clustering.numerics.array_types import Integers

if TYPE_CHECKING:
    from clustering.corpus import Corpus

__all__ = ["HeadingCandidate", "choose_headings", "find_dominant_language", "find_heading_candidates"]

_NAME_RULES = NameRules(
    max_part_count=3,
    max_word_count=5,
    min_gain=0.45,
    redundancy_weight=0.1,
    prominence_exponent=0.8,
    phrase_preference=1.6,
    breadth_exponent=0.3,
    requires_specific_words=True,
)
_SUBDIVISION_RULES = replace(_NAME_RULES, max_part_count=2, max_word_count=4)
_PHRASE_BUDGET = (
    12_000  # Stored entries per cluster. A tree is drafted once, so it can read more than a card.
)
_MIN_SUBJECT_SHARE, _MIN_PHRASE_SUBJECT_SHARE = 0.5, 0.3
_MIN_SUBJECT_PROMINENCE = 0.3
_MAX_PHRASE_SUGGESTIONS = 4


@dataclass(frozen=True)
class HeadingCandidate:
    """The ranked names and label candidates of one cluster."""

    ranking: Iterator[Name]  # Best first. From `tee`, so that names are computed once and only if needed.
    candidates: list[LabelCandidate]
    frequent: list[LabelCandidate]
    language: str
    size: int
    subject: LabelCandidate | None = None  # Shared with the siblings.
    composite_name: Name = ()  # Its parts were measured in the cluster's children.
    composite_share: float = 1.0  # The share of the cluster in those children.

    @property
    def names(self) -> list[Name]:
        """All names, best first."""
        return list(self.iterate_names())

    def iterate_names(self) -> Iterator[Name]:
        """Return a new iterator over the names, best first."""
        return tee(self.ranking, 1)[0]

    def format_name(self, name: Name) -> str:
        """Return `name` as a heading, after the shared subject unless `name` repeats it."""
        subject = self.subject.text if self.subject and not any(map(self.subject.overlaps, name)) else ""
        is_composite = bool(name) and name is self.composite_name
        is_minority = self.composite_share < MAX_MIXED_COVERAGE if is_composite else None
        return render_name(
            name, self.language, subject, False if self.subject and not subject else is_minority
        )

    def build_card(self, name: Name) -> Card:
        """Return the cluster's card with `name` as its label."""
        return Card(
            self.format_name(name),
            convert_to_terms(choose_terms(self.candidates)),
            convert_to_terms(self.frequent),
        )

    def list_suggestions(self) -> list[str]:
        """Return distinct headings: the best name, then the top phrases, then the other names."""
        phrases = [(part,) for part in self.candidates if len(part.terms) > 1 and can_stand_alone(part)]
        names = [*self.names[:1], *phrases[:_MAX_PHRASE_SUGGESTIONS], *self.names[1:]]
        return list(dict.fromkeys(map(self.format_name, names)))

    def add_composite_name(self, children: Sequence[HeadingCandidate]) -> HeadingCandidate:
        """Return a copy whose best name combines the top parts of `children`, or self if its own suffices."""
        if (best := next(self.iterate_names(), ())) and (
            best[0].is_broader or best[0].share >= _MIN_SUBJECT_SHARE
        ):
            return self
        leading_parts = [
            (replace(best[0], is_broader=False), child.size)
            for child in children
            if child.language == self.language and (best := next(child.iterate_names(), ()))
        ]
        name: Name = ()
        covered_size = 0
        for part, size in sorted(leading_parts, key=lambda pair: -pair[0].share * pair[0].fitness * pair[1]):
            word_count = sum(len(other.text.split()) for other in (*name, part))
            fits = len(name) < _NAME_RULES.max_part_count and word_count <= _NAME_RULES.max_word_count
            if fits and not any(map(part.overlaps, name)):
                name = (*name, part)
            covered_size += size * any(map(part.overlaps, name))
        if len(name) < 2:
            return self
        return replace(
            self,
            ranking=tee(chain([name], self.iterate_names()), 1)[0],
            composite_name=name,
            composite_share=covered_size / self.size,
        )


def find_heading_candidates(
    corpus: Corpus, samples: Sequence[Integers], sizes: Sequence[int]
) -> list[HeadingCandidate]:
    """Return the heading candidate of each cluster. Parameters are as in `build_cards`."""
    candidates, frequent = collect_candidates(corpus, samples, sizes, _PHRASE_BUDGET)
    parent_rows = _sample_parent(corpus, samples, sizes)
    subjects = _find_shared_subjects(corpus, parent_rows, sum(sizes))
    headings = []
    *broader_terms, parent_terms = find_broader_terms(corpus, [*samples, parent_rows])
    term_counts = Counter(term.text for broader in [*broader_terms, parent_terms] for term in broader)
    if len(parent_terms) == 1:  # A subtopic must not be broader than its parent.
        term_counts.update(list_root_names())
    for parts, frequent_words, broader, rows, size in zip(
        candidates, frequent, broader_terms, samples, sizes, strict=True
    ):
        subject = next((part for part in subjects if _is_shared_subject(corpus, rows, part)), None)
        rules = _SUBDIVISION_RULES if subject and not broader else _NAME_RULES
        is_subdivided = len(broader) == 1 and term_counts[broader[0].text] > 1
        (ranking,) = tee(rank_broad_names(parts, broader, rules, is_subdivided=is_subdivided), 1)
        language = find_dominant_language(corpus, rows)[0]
        headings.append(HeadingCandidate(ranking, parts, frequent_words, language, size, subject))
    return headings


def choose_headings(headings: Sequence[HeadingCandidate], used_names: set[frozenset[str]]) -> list[Card]:
    """Return a card for each of `headings`, avoiding `used_names` where possible and adding to it."""
    names = choose_names([heading.iterate_names() for heading in headings], used_names)
    return list(map(HeadingCandidate.build_card, headings, names, strict=True))


def _sample_parent(corpus: Corpus, samples: Sequence[Integers], sizes: Sequence[int]) -> Integers:
    """Return a sample of all `samples` together, or no rows if they are the whole of `corpus`."""
    total_size = sum(sizes)
    if len(samples) < 2 or not 0 < total_size < len(corpus):
        return np.zeros(0, np.int64)
    rows = np.concatenate(
        [rows[: -(-SAMPLE_SIZE * size // total_size)] for rows, size in zip(samples, sizes, strict=True)]
    )
    return np.asarray(rows[np.argsort(corpus.hashes[rows])])


def _find_shared_subjects(corpus: Corpus, parent_rows: Integers, parent_size: int) -> list[LabelCandidate]:
    """Return the parts of the name of the sample `parent_rows`."""
    if not len(parent_rows):
        return []
    (candidates,), _ = collect_candidates(corpus, [parent_rows], [parent_size])
    # A share of 1 makes `measure_coverage` count every document that has all the words.
    return [
        replace(part, share=1)
        for part in next(rank_names(candidates, _NAME_RULES), ())
        if can_stand_alone(part) and part.prominence >= _MIN_SUBJECT_PROMINENCE
    ]


def _is_shared_subject(corpus: Corpus, rows: Integers, part: LabelCandidate) -> bool:
    """Return whether enough `rows` are about `part`. A phrase needs fewer, since it has more variants."""
    if not len(rows):
        return False
    measure_coverage(corpus, rows, [part])
    min_share = _MIN_SUBJECT_SHARE if len(part.terms) == 1 else _MIN_PHRASE_SUBJECT_SHARE
    return bool(part.relevance.mean() >= min_share)
