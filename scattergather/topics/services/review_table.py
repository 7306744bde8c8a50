"""The rows of the review table."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from scattergather.documents.models import Collection
from scattergather.errors import ConflictError
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.topics.services import cross_references, wording_suggestions
from scattergather.topics.services.wording_suggestions import Suggestion
from scattergather.topics.snapshots import Snapshot, TopicState, TopicStatus

PAGE_SIZE = 100
SAMPLE_SIZE = 3

ReviewFilter = Literal["", "proposed", "undescribed"]


@dataclass(frozen=True)
class SampleDocument:
    number: int
    title: str


@dataclass(frozen=True)
class ReviewRow:
    id: int
    parent: int | None
    level: int  # From 1.
    label: str
    scope_note: str
    definition: str
    status: str
    size: int
    samples: list[SampleDocument]
    suggestions: list[Suggestion]
    broken_references: list[str]  # Labels in `scope_note` that no live topic has.

    @property
    def suggested_names(self) -> list[Suggestion]:
        return wording_suggestions.select_names(self.suggestions)

    @property
    def draft_note(self) -> Suggestion | None:
        is_described = self.scope_note or self.definition
        return None if is_described else wording_suggestions.select_draft_note(self.suggestions)


def is_described(topic: TopicState) -> bool:
    return bool(topic.scope_notes or topic.definitions)


def list_topic_ids(
    snapshot: Snapshot, branch: int | None = None, show: str = "", query: str = ""
) -> list[int]:
    """Return the live topics at or below `branch` that match `show` and `query`, in outline order."""
    topics = [topic for _, topic in snapshot.walk_topics(branch)]
    if branch is not None and snapshot.get_topic(branch).is_live:
        topics.insert(0, snapshot.topics[branch])
    words = query.casefold().split()
    return [
        topic.id
        for topic in topics
        if not (show == "proposed" and topic.status != TopicStatus.PROPOSED)
        and not (show == "undescribed" and is_described(topic))
        and all(word in snapshot.get_label(topic.id).casefold() for word in words)
    ]


def build_rows(
    collection: Collection, snapshot: Snapshot, topics: Sequence[int], seed: int = 0
) -> list[ReviewRow]:
    """Return a row for each of `topics`. The same `seed` samples the same documents of an unchanged topic."""
    members, suggestions = collection.members, {}
    with suppress(ConflictError):  # Topics can be edited while the index is rebuilt.
        suggestions = wording_suggestions.list_suggestions(collection, snapshot, topics)
    sizes, samples = {}, {}
    for topic in topics:
        documents = snapshot.subtree_members[topic] & members
        sizes[topic] = size = len(documents)
        indexes = random.Random(f"{topic}:{seed}").sample(range(size), min(SAMPLE_SIZE, size))
        samples[topic] = [documents[index] for index in indexes]
    titles = load_headings(collection, [number for numbers in samples.values() for number in numbers])
    labels = {label for state in snapshot.live.values() for label in state.labels.values()}

    def build_row(state: TopicState) -> ReviewRow:
        language = state.get_label_language(snapshot.language)
        note = state.scope_notes.get(language, "")
        return ReviewRow(
            state.id,
            state.parent,
            len(snapshot.get_path(state.id)),
            snapshot.get_label(state.id),
            note,
            state.definitions.get(language, ""),
            state.status,
            sizes[state.id],
            [SampleDocument(number, titles[number]) for number in samples[state.id] if number in titles],
            suggestions.get(state.id, []),
            [label for label in cross_references.list_referenced_labels(note) if label not in labels],
        )

    return [build_row(snapshot.topics[topic]) for topic in topics]
