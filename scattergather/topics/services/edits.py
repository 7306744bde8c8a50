"""An uncommitted edit: the primitive changes to a tree, and the invariants of the result."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError
from typing import Any

from pyroaring import BitMap

from scattergather.core.text import clean_name
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.errors import ConflictError, UserError
from scattergather.topics.models import Operation
from scattergather.topics.services.folding import apply_folds, split_folds
from scattergather.topics.snapshots import Snapshot, TopicState

MAX_TOPIC_COUNT = 100_000
MAX_TREE_DEPTH = 40


class TreeEdit:
    """Modifies a copy of a snapshot, so it also serves for a dry run.

    `before` and `after` include the placements that kept documents inherit from folded copies. `topics`,
    `left_unfiled` and the `stored_` snapshots do not. Changing an inherited placement changes the copy's.
    """

    def __init__(self, before: Snapshot, automatic: bool = False) -> None:
        self.before, self.automatic = before, automatic
        self.stored_before, self.fold_map = split_folds(before)
        self.topics = dict(self.stored_before.topics)
        self.left_unfiled = self.stored_before.left_unfiled
        self.kind, self.summary = "edit", ""
        self.target: int | None = None  # See Operation.target.
        self.operation: Operation | None = None  # Set once it is stored, unless it changed nothing.
        self._last_id = max(self.topics, default=0)
        self._last_position = max((topic.position for topic in self.topics.values()), default=0.0)

    @property
    def stored_after(self) -> Snapshot:
        return replace(self.stored_before, topics=dict(self.topics), left_unfiled=self.left_unfiled)

    @property
    def after(self) -> Snapshot:
        return apply_folds(self.stored_after, self.fold_map)

    @property
    def added_ids(self) -> list[int]:
        return [topic for topic in self.topics if topic not in self.before.topics]

    def set_summary(self, kind: str, summary: str) -> None:
        """Set the `kind` and `summary` that the operation log records for this edit."""
        self.kind, self.summary = kind, summary

    def quote_label(self, topic: int) -> str:
        return f"“{self.topics[topic].get_label(self.before.language)}”"

    def get_live_topic(self, topic: int) -> TopicState:
        state = self.topics.get(topic) or self.before.get_topic(topic)
        if not state.is_live:
            successor = self.stored_after.resolve_successor(topic)
            explanation = (
                f"has given way to {self.quote_label(successor)}" if successor else "is no longer in the tree"
            )
            raise ConflictError(f"{self.quote_label(topic)} {explanation}.")
        return state

    def update_topic(self, topic: int, **values: Any) -> None:
        """Replace fields of `topic` without validation. An automatic edit never changes a user's labels."""
        if self.automatic and self.topics[topic].named_by_person:
            values.pop("labels", None)
        self.topics[topic] = replace(self.topics[topic], **values)

    def allocate_position(self) -> float:
        self._last_position += 1
        return self._last_position

    def add_topic(self, label: str, parent: int | None = None, **values: Any) -> int:
        """Add a topic after its siblings and return its id. `values` are other fields of TopicState."""
        if parent is not None:
            self.get_live_topic(parent)
        self._last_id += 1
        while f"{self.before.uri_base}{self._last_id}" in self._imported_uris:
            self._last_id += 1
        labels = {self.before.language: clean_name(label)}
        self.topics[self._last_id] = TopicState(
            self._last_id, labels, parent, self.allocate_position(), **values
        )
        return self._last_id

    @cached_property
    def _imported_uris(self) -> frozenset[str]:
        return frozenset(topic.own_uri for topic in self.before.topics.values())

    def set_related(self, first_id: int, second_id: int, related: bool) -> None:
        for topic, partner_id in ((first_id, second_id), (second_id, first_id)):
            remaining_ids = [
                related_id for related_id in self.topics[topic].related if related_id != partner_id
            ]
            self.update_topic(
                topic, related=sorted([*remaining_ids, partner_id]) if related else remaining_ids
            )

    def assign_documents(self, topic: int, documents: BitMap, pin: bool = False) -> BitMap:
        """Add `documents` to `topic`, keeping their other placements. Return those that were eligible."""
        state = self.get_live_topic(topic)
        if self.automatic:
            documents, pin = documents - self.before.pinned_documents, False
        if pin:
            self.update_topic(topic, automatic=state.automatic - documents, pinned=state.pinned | documents)
        else:
            documents = documents - self.left_unfiled
            self.update_topic(topic, automatic=state.automatic | (documents - state.pinned))
        self.left_unfiled = self.left_unfiled - documents
        return documents

    def remove_documents(self, topic: int, documents: BitMap) -> None:
        state = self.topics[topic]
        if self.automatic:
            documents = documents - self.before.pinned_documents
        documents = self.fold_map.include_copies(documents)
        if state.automatic.intersect(documents) or state.pinned.intersect(documents):
            self.update_topic(topic, automatic=state.automatic - documents, pinned=state.pinned - documents)

    def get_stored_members(self, topic: int, documents: BitMap) -> BitMap:
        """Return those of `documents` and of their folded copies that are stored at `topic`."""
        members = self.topics[topic].members
        copies = [
            copy for copy in members & self.fold_map.copies if self.fold_map.resolve_number(copy) in documents
        ]
        return (members & documents) | BitMap(copies)

    def move_documents(self, source: int, target: int, documents: BitMap) -> None:
        """Move those of `documents` that are at `source` to `target`. Pinned ones stay pinned."""
        state, moved = self.topics[source], self.get_stored_members(source, documents)
        if moved:
            self.update_topic(source, automatic=state.automatic - moved, pinned=state.pinned - moved)
            self.assign_documents(target, state.automatic & moved)
            self.assign_documents(target, state.pinned & moved, pin=True)

    def refile_documents(self, sources: Iterable[int], target: int, documents: BitMap) -> None:
        """Pin `documents` at `target`, and move them and their folded copies there from `sources`."""
        moved = BitMap()
        for source in sources:
            if matching := self.get_stored_members(source, documents):
                self.remove_documents(source, matching)
                moved |= matching
        self.assign_documents(target, documents | moved, pin=True)

    def pin_documents(self, topics: Iterable[int], documents: BitMap) -> None:
        """Pin `documents` in those of `topics` that hold them."""
        documents = self.fold_map.include_copies(documents)
        for topic in topics:
            if matching := self.topics[topic].automatic & documents:
                self.assign_documents(topic, matching, pin=True)

    def remove_from_all_topics(self, documents: BitMap) -> None:
        for topic in self.topics:
            if matching := self.get_stored_members(topic, documents):
                self.remove_documents(topic, matching)

    def leave_unfiled(self, documents: BitMap) -> None:
        """Remove `documents` from all topics and pin them as unfiled."""
        self.remove_from_all_topics(documents)
        self.left_unfiled = self.left_unfiled | documents

    def transfer_documents(self, topic: int, successor: int | None) -> None:
        """Move the direct members of `topic` to `successor`, preserving pins.

        If `successor` is None, pinned documents that are in no other topic are pinned as unfiled.
        """
        state = self.topics[topic]
        self.update_topic(topic, automatic=BitMap(), pinned=BitMap())
        if successor is not None:
            self.assign_documents(successor, state.automatic)
            self.assign_documents(successor, state.pinned, pin=True)
        elif state.pinned:
            filed_elsewhere = union_bitmaps(other_topic.members for other_topic in self.topics.values())
            self.left_unfiled = self.left_unfiled | (state.pinned - filed_elsewhere)

    def validate(self) -> Snapshot:
        """Return the resulting snapshot. Raise if it exceeds a limit or has a cycle or dangling reference."""
        after = self.after
        if len(after.topics) > MAX_TOPIC_COUNT:
            raise UserError(f"A tree can have at most {MAX_TOPIC_COUNT:,} topics, not {len(after.topics):,}.")
        for topic in after.topics.values():
            if not topic.is_live:
                if topic.automatic or topic.pinned:
                    raise ConflictError(
                        f"{self.quote_label(topic.id)} still holds documents that someone put there."
                    )
                continue
            for linked_id in (*topic.parents, *topic.related):
                if linked_id not in after.live:
                    raise ConflictError(
                        f"{self.quote_label(topic.id)} still depends on {self.quote_label(linked_id)}."
                    )
        try:
            order = after.sort_topologically()
        except CycleError as cycle:
            raise ConflictError(
                f"That would put {self.quote_label(cycle.args[1][0])} beneath itself."
            ) from None
        levels: dict[int, int] = {}
        for number in order:
            levels[number] = 1 + max((levels[parent] for parent in after.topics[number].parents), default=0)
        if max(levels.values(), default=0) > MAX_TREE_DEPTH:
            raise UserError(f"A tree can have at most {MAX_TREE_DEPTH} levels, not {max(levels.values())}.")
        return after
