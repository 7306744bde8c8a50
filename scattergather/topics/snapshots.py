"""An immutable snapshot of a topic tree."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

from pyroaring import BitMap

from scattergather.documents.bitmaps import union_bitmaps
from scattergather.errors import NotFoundError

MATCH_KINDS = ("exact", "close", "broad", "narrow", "related")
SKOS_DEFINITION = "http://www.w3.org/2004/02/skos/core#definition"
PLACEMENT_FIELDS = ("automatic", "pinned")


class TopicStatus(StrEnum):
    PROPOSED = "proposed"
    RATIFIED = "ratified"
    RETIRED = "retired"
    ABSENT = "absent"  # Its creation was undone. Its id is never reused.


@dataclass(frozen=True)
class TopicState:
    """One topic. Texts are keyed by language tag ("" for none), and other topics are referenced by id."""

    id: int
    labels: dict[str, str] = field(default_factory=dict)
    parent: int | None = None
    position: float = 0.0  # Sort key among siblings; ties are broken by id.
    status: str = TopicStatus.PROPOSED
    successor: int | None = None
    named_by_person: bool = False
    own_uri: str = ""  # From an imported scheme. Otherwise the URI is the tree's base and the id.
    alt_labels: dict[str, list[str]] = field(default_factory=dict)
    scope_notes: dict[str, str] = field(default_factory=dict)
    notation: str = ""
    extra_parents: list[int] = field(default_factory=list)
    related: list[int] = field(default_factory=list)
    matches: list[list[str]] = field(default_factory=list)  # Each is one of MATCH_KINDS and a URI.
    statements: list[Any] = field(default_factory=list)  # Other RDF statements from an imported scheme.
    automatic: BitMap = field(default_factory=BitMap)
    pinned: BitMap = field(default_factory=BitMap)  # Assigned by a user. Disjoint from `automatic`.
    merged: bool | None = None  # Whether a merge retired it. None if it is live, or if that is unrecorded.

    @property
    def is_live(self) -> bool:
        return self.status in (TopicStatus.PROPOSED, TopicStatus.RATIFIED)

    @property
    def members(self) -> BitMap:
        """The documents filed directly at this topic, withdrawn ones included."""
        return self.automatic | self.pinned

    @property
    def parents(self) -> list[int]:
        return self.extra_parents if self.parent is None else [self.parent, *self.extra_parents]

    @property
    def definitions(self) -> dict[str, str]:
        """Imported skos:definition texts by language, the fallback for a missing scope note."""
        statements = (
            statement
            for statement in self.statements
            if statement[0] == SKOS_DEFINITION and statement[2] is not None
        )
        return {language: text for _, text, language, *_ in statements}

    def get_label(self, language: str) -> str:
        labels = self.labels
        return labels.get(language) or labels.get("") or labels[min(labels)] if labels else f"Topic {self.id}"

    def get_label_language(self, language: str) -> str:
        """Return the language tag of the label that `get_label(language)` returns."""
        return next((tag for tag in (language, "") if tag in self.labels), min(self.labels, default=language))

    def to_json(self) -> dict[str, Any]:
        """Return all fields except the placements. `TopicState(**json)` deserializes the result."""
        return {"id": self.id, **{name: getattr(self, name) for name in PROPERTY_FIELDS}}


PROPERTY_FIELDS = tuple(
    spec.name for spec in fields(TopicState) if spec.name not in ("id", *PLACEMENT_FIELDS)
)


def collect_ancestors(topics: Mapping[int, TopicState], topic_id: int) -> set[int]:
    """Return the ids of all ancestors of `topic_id`, following extra parents too."""
    ancestors: set[int] = set()
    stack = [topic_id]
    while stack:
        new_parents = set(topics[stack.pop()].parents) - ancestors
        ancestors |= new_parents
        stack += new_parents
    return ancestors


@dataclass(frozen=True)
class Snapshot:
    name: str
    topics: Mapping[int, TopicState]
    language: str = "en"
    uri_base: str = ""
    own_uri: str = ""  # From an imported scheme. Otherwise the tree's URI is `uri_base`.
    statements: list[Any] = field(default_factory=list)
    left_unfiled: BitMap = field(default_factory=BitMap)  # Pinned as unfiled.
    version: int = 0

    def to_json(self) -> dict[str, Any]:
        """Return all fields except the bitmaps."""
        names = ("name", "language", "uri_base", "own_uri", "statements", "version")
        topics = [topic.to_json() for topic in self.topics.values()]
        return {**{name: getattr(self, name) for name in names}, "topics": topics}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Snapshot:
        return cls(**{**data, "topics": {topic["id"]: TopicState(**topic) for topic in data["topics"]}})

    @property
    def uri(self) -> str:
        return self.own_uri or self.uri_base

    def get_uri(self, topic_id: int) -> str:
        return self.topics[topic_id].own_uri or f"{self.uri_base}{topic_id}"

    def get_label(self, topic_id: int) -> str:
        return self.topics[topic_id].get_label(self.language)

    def get_topic(self, topic_id: int) -> TopicState:
        if topic_id not in self.topics:
            raise NotFoundError(f"This tree has no topic {topic_id}.")
        return self.topics[topic_id]

    def resolve_successor(self, topic_id: int) -> int | None:
        """Return `topic_id` if it is live, otherwise the first live topic in its chain of successors."""
        current_id: int | None = topic_id
        visited = set()
        while current_id is not None and not self.get_topic(current_id).is_live:
            visited.add(current_id)
            current_id = None if (successor := self.topics[current_id].successor) in visited else successor
        return current_id

    def get_path(self, topic_id: int) -> list[int]:
        """Return the ids from the top level down to the live topic `topic_id`, following primary parents."""
        path = [topic_id]
        while (parent := self.topics[path[-1]].parent) is not None:
            path.append(parent)
        return path[::-1]

    def format_path(self, topic_id: int, separator: str = " › ") -> str:
        return separator.join(map(self.get_label, self.get_path(topic_id)))

    def get_ancestors(self, topic_id: int) -> set[int]:
        return collect_ancestors(self.topics, topic_id)

    @cached_property
    def live(self) -> dict[int, TopicState]:
        return {number: topic for number, topic in self.topics.items() if topic.is_live}

    @cached_property
    def _children(self) -> dict[int | None, list[int]]:
        children = defaultdict(list)
        for topic in sorted(self.live.values(), key=lambda topic: (topic.position, topic.id)):
            children[topic.parent].append(topic.id)
        return dict(children)

    def get_children(self, parent: int | None) -> list[int]:
        """Return the live topics whose primary parent is `parent` (None for the top level), in order."""
        return self._children.get(parent, [])

    def walk_topics(self, parent: int | None = None) -> Iterator[tuple[int, TopicState]]:
        """Yield (depth from 0, topic) for each live descendant of `parent`, in outline order."""
        stack = [(0, child) for child in reversed(self.get_children(parent))]
        while stack:
            level, topic_id = stack.pop()
            yield level, self.topics[topic_id]
            stack += [(level + 1, child) for child in reversed(self.get_children(topic_id))]

    def sort_topologically(self) -> list[int]:
        """Return the live topic ids, each after all its parents. Raise graphlib.CycleError on a cycle."""
        return list(
            TopologicalSorter(
                {topic_id: topic.parents for topic_id, topic in self.live.items()}
            ).static_order()
        )

    @cached_property
    def subtree_members(self) -> dict[int, BitMap]:
        """The documents at or below each live topic, by topic id."""
        totals = {number: topic.members for number, topic in self.live.items()}
        for number in reversed(self.sort_topologically()):
            for parent in self.topics[number].parents:
                totals[parent] |= totals[number]
        return totals

    @cached_property
    def filed(self) -> BitMap:
        return union_bitmaps(self.subtree_members[root_id] for root_id in self.get_children(None))

    @cached_property
    def pinned_documents(self) -> BitMap:
        """The documents that a user has pinned to a topic or as unfiled. Automatic edits skip them."""
        return self.left_unfiled | union_bitmaps(topic.pinned for topic in self.live.values())

    def get_document_topics(self, document: int) -> list[int]:
        return [
            topic_id
            for topic_id, topic in self.live.items()
            if document in topic.automatic or document in topic.pinned
        ]

    def get_topics_by_document(self, documents: BitMap) -> dict[int, list[int]]:
        """Return the ids of the topics at which each of `documents` is filed."""
        topics_by_document: dict[int, list[int]] = {number: [] for number in documents}
        for topic in self.live.values():
            for number in (topic.automatic & documents) | (topic.pinned & documents):
                topics_by_document[number].append(topic.id)
        return topics_by_document
