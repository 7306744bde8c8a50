"""Descriptions of clusters: an overview, a card with quotations, and a reading list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pyroaring import BitMap

from scattergather.core.text import format_count, format_name_list
from scattergather.core.web.template_filters import format_percent
from scattergather.documents.bitmaps import to_bitmap
from scattergather.documents.services.presentation import DisplayedDocument
from scattergather.exploration.analyses.blocks import Block, format_field_name
from scattergather.exploration.analyses.divisions import format_number
from scattergather.exploration.analyses.quotations import (
    Quotation,
    display_document,
    list_quotable_sentences,
    quote_document,
)
from scattergather.exploration.analyses.sources import AnalysisSource, Count, DocumentSet, expand_subgroups

if TYPE_CHECKING:
    from clustering.analysis.representatives import RepresentativeSelector

KEY_GROUP_COUNT = 3
EXAMPLE_COUNT = 3
CARD_CANDIDATE_COUNT = 12
SUBGROUP_CANDIDATE_COUNT = 6
MIN_MEAN_SUBGROUP_SIZE = 3
MAX_TITLE_OVERLAP = 0.7


@dataclass(frozen=True)
class GroupSummary:
    group: DocumentSet
    count: Count


@dataclass(frozen=True)
class OverviewBlock(Block):
    kind = "overview"
    groups: list[GroupSummary]

    @property
    def title(self) -> str:
        return "The groups"

    @property
    def max_share(self) -> float:
        return max((summary.count.share for summary in self.groups), default=1)

    @property
    def key_points(self) -> list[str]:
        named = sorted(
            (entry for entry in self.groups if not (entry.group.is_residual or entry.group.is_subgroup)),
            key=lambda entry: -entry.group.size,
        )
        names = [f"“{entry.group.name}” ({format_percent(entry.count.share)})" for entry in named]
        if len(names) < 2:
            return []
        return [
            f"The {format_count(self.documents.size, 'document')} fall into {len(names)} groups"
            f"{'. The largest are' if len(names) > KEY_GROUP_COUNT else ':'} "
            f"{format_name_list(names[:KEY_GROUP_COUNT])}."
        ]


@dataclass(frozen=True)
class GroupExamples:
    group: DocumentSet
    count: Count
    quotations: list[Quotation]
    reading: list[DisplayedDocument]  # Empty for documents without titles, which the quotations stand for.


@dataclass(frozen=True)
class CardBlock(Block):
    kind = "card"
    summary: GroupSummary
    examples: list[GroupExamples]  # One for each subgroup, or else one for the whole group.

    @property
    def quotations(self) -> list[Quotation]:
        return [quotation for part in self.examples for quotation in part.quotations]

    @property
    def reading(self) -> list[DisplayedDocument]:
        return [shown for part in self.examples for shown in part.reading]

    @property
    def title(self) -> str:
        return self.summary.group.name

    @property
    def scope(self) -> str:
        return ""


@dataclass(frozen=True)
class ReadingEntry:
    shown: DisplayedDocument
    subgroup: str
    share: float  # The subgroup's share of the set.
    value: str  # The document's number in the field that the list is ordered by.


@dataclass(frozen=True)
class ReadingBlock(Block):
    kind = "reading"
    field: str
    entries: list[ReadingEntry]

    @property
    def title(self) -> str:
        return "What to read"

    @property
    def field_label(self) -> str:
        return format_field_name(self.field)


def build_overview(documents: DocumentSet, groups: Sequence[DocumentSet]) -> OverviewBlock:
    summaries = [GroupSummary(group, group.count_within(documents)) for group in expand_subgroups(groups)]
    return OverviewBlock(documents, summaries)


def build_cards(
    source: AnalysisSource,
    documents: DocumentSet,
    groups: Sequence[DocumentSet],
    selected: Sequence[DocumentSet],
) -> list[CardBlock]:
    """Return a card for each of the `selected` of `groups`. Its quotations set it apart from the others."""
    leaves = [leaf for group in groups for leaf in group.subgroups or [group]]

    def select_examples() -> list[tuple[list[int], list[tuple[int, str]]]]:
        """Return each leaf's representative documents, and its sentences with their documents."""
        selector = _create_selector(source, leaves)
        rankings = [selector.rank_documents(index, CARD_CANDIDATE_COUNT) for index in range(len(leaves))]
        candidates = [list_quotable_sentences(list(source.load_documents(ranking))) for ranking in rankings]
        selections = selector.select_sentences(candidates, EXAMPLE_COUNT)
        return [
            (ranking, [sentences[index] for index in selection])
            for ranking, sentences, selection in zip(rankings, candidates, selections, strict=True)
        ]

    contents = dict(zip(leaves, source.get_or_compute(select_examples, *leaves), strict=True))
    cards = []
    for group in selected:
        examples: list[GroupExamples] = []
        limit = 1 if group.subgroups else EXAMPLE_COUNT
        for leaf in group.subgroups or [group]:
            ranking, sentences = contents[leaf]
            loaded = {document.number: document for document in source.load_documents(ranking)}
            quoted = [quote_document(loaded[number], text) for number, text in sentences[:limit]]
            earlier = [shown for part in examples for shown in part.reading]
            reading: list[DisplayedDocument] = []
            for shown in map(display_document, loaded.values()):
                if shown.document.title and len(reading) < limit and not _is_repeat(shown, earlier + reading):
                    reading.append(shown)
            examples.append(GroupExamples(leaf, leaf.count_within(group), quoted, reading))
        cards.append(CardBlock(documents, GroupSummary(group, group.count_within(documents)), examples))
    return cards


def build_reading_list(
    source: AnalysisSource, documents: DocumentSet, count: int, field: str = ""
) -> ReadingBlock:
    """Return about `count` documents, at least one from each subgroup of `documents`.

    They are the most representative ones or, with the numeric `field`, those with the highest numbers.
    """
    fields = source.index.fields

    def rank_documents() -> list[list[int]]:
        selector = _create_selector(source, subgroups)
        return [
            selector.rank_documents(index, count + SUBGROUP_CANDIDATE_COUNT)
            for index in range(len(subgroups))
        ]

    subgroups = list(documents.subgroups) or _find_subgroups(source, documents, count)
    rankings = (
        [
            fields.sort_by_number(field, group.rows)[: count + SUBGROUP_CANDIDATE_COUNT].tolist()
            for group in subgroups
        ]
        if field
        else source.get_or_compute(rank_documents, count, *subgroups)
    )
    candidates = [map(display_document, source.load_documents(ranking)) for ranking in rankings]
    # Each subgroup has one turn. Further turns are apportioned by size.
    turns = sorted(
        ((turn, index) for index in range(len(subgroups)) for turn in range(count)),
        key=lambda pair: (pair[0] > 0, -subgroups[pair[1]].size / (pair[0] + 1)),
    )
    selected: list[tuple[int, DisplayedDocument]] = []
    for turn, index in turns:
        if turn and len(selected) >= count:
            break
        earlier = [shown for _, shown in selected]
        if shown := next((shown for shown in candidates[index] if not _is_repeat(shown, earlier)), None):
            selected.append((index, shown))
    selected.sort(key=lambda pair: -subgroups[pair[0]].size)
    values: dict[int, str] = {}
    if field:
        numbers = fields.get_numbers(field)
        ordered = fields.sort_by_number(field, [shown.document.number for _, shown in selected]).tolist()
        selected.sort(key=lambda pair: ordered.index(pair[1].document.number))
        values = {row: format_number(numbers[row]) for row in ordered if numbers[row] == numbers[row]}
    entries = [
        ReadingEntry(
            shown,
            subgroups[index].name,
            subgroups[index].size / documents.size,
            values.get(shown.document.number, ""),
        )
        for index, shown in selected
    ]
    return ReadingBlock(documents, field, entries)


def _create_selector(source: AnalysisSource, groups: Sequence[DocumentSet]) -> RepresentativeSelector:
    from clustering.analysis.representatives import RepresentativeSelector

    return RepresentativeSelector(source.index.corpus, [group.rows for group in groups])


def _find_subgroups(source: AnalysisSource, documents: DocumentSet, count: int) -> list[DocumentSet]:
    import clustering

    def scatter_documents() -> list[tuple[str, BitMap]]:
        cluster_count = min(count, documents.size // MIN_MEAN_SUBGROUP_SIZE)
        result = clustering.scatter(source.index.corpus, max(cluster_count, 1), documents.rows)
        return [
            (cluster.label, to_bitmap(result.members(index)))
            for index, cluster in enumerate(result.clusters)
            if not cluster.wordless or len(result.clusters) == 1
        ]

    return [DocumentSet(*group) for group in source.get_or_compute(scatter_documents, documents, count)]


def _is_repeat(shown: DisplayedDocument, others: Sequence[DisplayedDocument]) -> bool:
    """Return whether one of `others` has nearly the same words in its heading."""
    words, *other_words = (set(entry.document.heading.casefold().split()) for entry in (shown, *others))
    return any(len(words & other) > MAX_TITLE_OVERLAP * len(words | other) for other in other_words)
