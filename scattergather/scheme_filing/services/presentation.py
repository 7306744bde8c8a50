"""A stored preview as it applies to the current tree, shared by the page and the API."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pyroaring import BitMap

from scattergather.documents.bitmaps import decode_bitmap, to_bitmap
from scattergather.errors import ConflictError, NotFoundError
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.scheme_filing.services.heading_terms import Synonym
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services import document_suggestions, tree_tasks
from scattergather.topics.services.suggestion_tables import SelectionOptions, SuggestionTable
from scattergather.topics.snapshots import Snapshot

EXAMPLE_COUNT = 4
MIN_MENTION_SHARE = 0.05

type HeadingFlag = Literal["empty", "unmentioned"]


@dataclass(frozen=True)
class SuggestedDocument:
    number: int
    title: str
    confidence: float


@dataclass(frozen=True)
class HeadingRow:
    topic: int
    label: str
    filed_count: int
    doubtful_count: int
    mention_share: float
    flag: HeadingFlag | None
    examples: list[SuggestedDocument]  # Evenly spaced from the most to the least confident.
    synonyms: list[Synonym]


@dataclass(frozen=True)
class ProposedTopicRow:
    index: int
    label: str
    terms: list[str]
    titles: list[str]
    documents: BitMap

    @property
    def size(self) -> int:
        return len(self.documents)


def get_preview_task(tree: Tree, task_id: int) -> TreeTask:
    task = tree_tasks.get_task(tree, task_id)
    if task.kind != TreeTask.Kind.SUGGEST:
        raise NotFoundError(f"Task {task_id} is not a filing preview in tree {tree.pk}.")
    return task


class FilingPreview:
    """The result of `task` under `options`, limited to the documents that are unfiled in `snapshot`."""

    def __init__(self, task: TreeTask, snapshot: Snapshot, options: SelectionOptions) -> None:
        if task.result is None:
            raise ConflictError(f"Preview {task.pk} has no result. Its status is “{task.status}”.")
        self._collection, self._snapshot = task.tree.collection, snapshot
        self._result: dict[str, Any] = task.result
        self.documents = task.documents & document_suggestions.get_waiting_documents(task.tree, snapshot)
        self._table = document_suggestions.load_table(task, snapshot)
        self.selection = self._table.select(options)
        self.filed = to_bitmap(self.selection.accepted.documents)
        self.doubtful = to_bitmap(self.selection.doubtful.documents)
        self.unmatched = self.documents - self.filed - self.doubtful
        self.placement_count = len(self.selection.accepted)
        # Stored terms and labels may have come from documents that were withdrawn later.
        self.hides_terms = self._result.get("withdrawn_digest", "") != self._collection.withdrawn_digest

    @cached_property
    def _mention_shares(self) -> dict[int, float]:
        return {part["topic"]: part["naming_it"] for part in self._result["parts"]}

    @cached_property
    def flags(self) -> dict[int, HeadingFlag]:
        """`empty`: no document is suggested or filed at or below it. `unmentioned`: few use its name."""
        snapshot, suggested = self._snapshot, self._table.count_by_topic()
        populated = set(suggested).union(*map(snapshot.get_ancestors, suggested))
        flags: dict[int, HeadingFlag] = {}
        for topic in snapshot.live:
            if topic not in populated and not snapshot.subtree_members[topic]:
                flags[topic] = "empty"
            elif topic in suggested and self._mention_shares.get(topic, 1) < MIN_MENTION_SHARE:
                flags[topic] = "unmentioned"
        return flags

    def list_topics(self, flag: str = "", query: str = "") -> list[int]:
        """Return the live topics with `flag` whose label contains `query`, most suggestions first."""
        counts, query = self._table.count_by_topic(), query.strip().casefold()
        topics = [
            topic.id
            for _, topic in self._snapshot.walk_topics()
            if (not flag or self.flags.get(topic.id) == flag)
            and query in topic.get_label(self._snapshot.language).casefold()
        ]
        return sorted(topics, key=lambda topic: -counts.get(topic, 0))

    def build_heading_rows(self, topics: list[int]) -> list[HeadingRow]:
        import numpy as np

        accepted, doubtful = (
            self.selection.accepted.count_by_topic(),
            self.selection.doubtful.count_by_topic(),
        )
        examples = {}
        for topic in topics:
            ranked = (self.selection.accepted if topic in accepted else self._table).rank_topic(topic)
            count = min(len(ranked), EXAMPLE_COUNT)
            examples[topic] = ranked.take(np.linspace(0, len(ranked) - 1, count, dtype=int))
        titles = self._load_titles(*examples.values())
        synonyms = {} if self.hides_terms else self._result.get("synonyms", {})
        return [
            HeadingRow(
                topic,
                self._snapshot.get_label(topic),
                accepted.get(topic, 0),
                doubtful.get(topic, 0),
                self._mention_shares.get(topic, 0),
                self.flags.get(topic),
                _build_documents(examples[topic], titles),
                synonyms.get(str(topic), []),
            )
            for topic in topics
        ]

    def list_documents(self, topic: int, offset: int, limit: int) -> list[SuggestedDocument]:
        """Return a slice of the documents that would be filed under `topic`, most confident first."""
        entries = self.selection.accepted.rank_topic(self._snapshot.get_topic(topic).id).take(
            slice(offset, offset + limit)
        )
        return _build_documents(entries, self._load_titles(entries))

    def _load_titles(self, *tables: SuggestionTable) -> dict[int, str]:
        return load_headings(
            self._collection, [number for table in tables for number in table.documents.tolist()]
        )

    @cached_property
    def questions(self) -> list[dict[str, Any]]:
        questions = [item for item in self._result.get("questions", []) if item["document"] in self.documents]
        titles = load_headings(self._collection, [question["document"] for question in questions])
        return [
            question
            | {
                "title": titles[question["document"]],
                "topics": [topic for topic in question["topics"] if topic in self._snapshot.live],
            }
            for question in questions
        ]

    @cached_property
    def proposed_topics(self) -> list[ProposedTopicRow]:
        stored = [] if self.hides_terms else self._result.get("proposed_topics", [])
        titles = load_headings(self._collection, [number for item in stored for number in item["typical"]])
        return [
            ProposedTopicRow(
                index,
                item["label"],
                item["terms"],
                [titles[number] for number in item["typical"] if number in titles],
                documents,
            )
            for index, item in enumerate(stored)
            if (documents := decode_bitmap(item["documents"]) & self.documents)
        ]


def _build_documents(entries: SuggestionTable, titles: dict[int, str]) -> list[SuggestedDocument]:
    return [
        SuggestedDocument(number, titles[number], confidence / 100)
        for number, confidence in zip(entries.documents.tolist(), entries.confidences.tolist(), strict=True)
    ]
