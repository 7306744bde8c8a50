"""The terms and fields that distinguish two sets of documents."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.text import capfirst

from scattergather.core.text import format_count
from scattergather.documents.bitmaps import to_rows
from scattergather.errors import UserError
from scattergather.exploration.analyses.blocks import Block
from scattergather.exploration.analyses.divisions import build_value_set
from scattergather.exploration.analyses.quotations import Quotation, find_examples
from scattergather.exploration.analyses.sources import AnalysisSource, Count, DocumentSet

if TYPE_CHECKING:
    from clustering.analysis.contingency import GroupMean, ValueContrast
    from clustering.analysis.term_changes import TermChange

MAX_VALUE_COUNT = 8
MAX_VALUES_PER_FIELD = 3
MAX_FIELD_COUNT = 12


@dataclass(frozen=True)
class Difference:
    """A term, or a value of `field`, with its share of each set."""

    text: str
    first: Count
    second: Count
    field: str = ""
    example: Quotation | None = None


@dataclass(frozen=True)
class MeanDifference:
    field: str
    first: GroupMean
    second: GroupMean


@dataclass(frozen=True)
class ComparisonBlock(Block):
    kind = "comparison"
    other: DocumentSet
    first_terms: list[Difference]
    second_terms: list[Difference]
    values: list[Difference]
    means: list[MeanDifference]
    step_name: str = ""  # Set if both sets are parts of one step.

    @property
    def title(self) -> str:
        return capfirst(f"{self.documents.name} compared with {self.other.name}") or ""

    @property
    def overlap(self) -> Count:
        return self.other.count_within(self.documents)

    @property
    def scope(self) -> str:
        overlap_count = self.overlap.documents
        overlap = f", of which {overlap_count:,} are in both" if overlap_count else ""
        sizes = f"{format_count(self.documents.size, 'document')} against {self.other.size:,}{overlap}"
        return f"{self.step_name} · {sizes}" if self.step_name else sizes

    @property
    def sides(self) -> list[tuple[DocumentSet, Count, list[Difference]]]:
        sides = (self.documents, self.first_terms), (self.other, self.second_terms)
        return [(side, side.count_within(side), terms) for side, terms in sides]

    @property
    def max_term_share(self) -> float:
        return _find_max_share(self.first_terms + self.second_terms)

    @property
    def max_value_share(self) -> float:
        return _find_max_share(self.values)


def _find_max_share(differences: list[Difference]) -> float:
    return max((count.share for entry in differences for count in (entry.first, entry.second)), default=1)


def build_comparison(
    source: AnalysisSource,
    first: DocumentSet,
    second: DocumentSet,
    limit: int,
    ignored_fields: Collection[str],
) -> ComparisonBlock:
    """Return up to `limit` terms for each set. `ignored_fields` define the sets, so they differ trivially.

    Shares are of the whole sets. The tests omit common documents, except from a set that has no others.
    """
    from clustering.analysis.contingency import compute_means, find_distinguishing_values
    from clustering.analysis.term_changes import find_distinguishing_terms

    if first.members == second.members:
        raise UserError("Both sets have the same documents. Choose two that differ.")
    first_only = (first.members - second.members) or first.members
    second_only = (second.members - first.members) or second.members
    fields, rows = source.index.fields, (to_rows(first_only), to_rows(second_only))

    def find_differences() -> tuple[tuple[list[TermChange], list[TermChange]], list[ValueContrast]]:
        names = [name for name in fields.list_facets(MAX_FIELD_COUNT) if name not in fields.numeric_names]
        values = [
            value
            for name in names
            for value in find_distinguishing_values(fields, name, *rows, MAX_VALUES_PER_FIELD)
        ]
        values.sort(key=lambda value: -abs(value.deviation))
        return find_distinguishing_terms(source.index.corpus, *rows, limit), values

    changes, contrasts = source.get_or_compute(find_differences, first, second, limit)
    values = []
    # An import may keep one column under two names.
    distinct = {
        (value.value, value.deviation): value for value in contrasts if value.field not in ignored_fields
    }
    for contrast in list(distinct.values())[:MAX_VALUE_COUNT]:
        subject = build_value_set(source, contrast.field, contrast.value)
        counts = subject.count_within(first), subject.count_within(second)
        values.append(Difference(subject.name, *counts, contrast.field))
    means, union = [], DocumentSet("", first.members | second.members)
    for name in [name for name in fields.numeric_names if name not in ignored_fields][:MAX_FIELD_COUNT]:
        first_mean, second_mean = compute_means(
            fields.get_numbers(name), [first.rows, second.rows], union.rows
        )
        if first_mean.size and second_mean.size and (first_mean.direction or second_mean.direction):
            means.append(MeanDifference(name, first_mean, second_mean))
    term_lists = []
    for side, sign, side_changes in zip((first, second), (1, -1), changes, strict=True):
        subjects = [
            subject
            for subject in source.find_terms([change.text for change in side_changes], union)
            if sign * (subject.count_within(first).share - subject.count_within(second).share) > 0
        ]
        examples = find_examples(source, [subject.intersect(side) for subject in subjects])
        term_lists.append(
            [
                Difference(
                    subject.name, subject.count_within(first), subject.count_within(second), "", example
                )
                for subject, example in zip(subjects, examples, strict=True)
            ]
        )
    return ComparisonBlock(first, second, term_lists[0], term_lists[1], values, means)
