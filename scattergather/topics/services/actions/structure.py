"""Adding, moving, merging, retiring and ratifying topics."""

from typing import Literal

from pydantic import Field

from scattergather.core.text import format_count, format_name_list
from scattergather.errors import ConflictError, UserError
from scattergather.topics.models import Tree
from scattergather.topics.services import retirement
from scattergather.topics.services.actions.base import NonNegativeInt32, TreeAction, list_subtree_ids
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.snapshots import TopicStatus

MAX_SELECTED_TOPICS = 5000


class AddAction(TreeAction):
    action: Literal["add"] = "add"
    label: str
    parent: NonNegativeInt32 | None = None

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        topic_id = edit.add_topic(self.label, self.parent, named_by_person=True)
        return f"Added {edit.quote_label(topic_id)}" + (
            f" under {edit.quote_label(self.parent)}" if self.parent else ""
        )


class MoveAction(TreeAction):
    """Move a topic under `parent`, or reorder it if the parent is unchanged."""

    action: Literal["move"] = "move"
    topic: NonNegativeInt32
    parent: NonNegativeInt32 | None = Field(description="Null for the top level.")
    before: NonNegativeInt32 | None = Field(
        default=None, description="The sibling that it is to precede. By default it goes last."
    )

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        reordered = edit.get_live_topic(self.topic).parent == self.parent
        if self.parent is not None:
            edit.get_live_topic(self.parent)
        set_parent(edit, self.topic, self.parent)
        edit.update_topic(self.topic, position=self._compute_position(edit))
        if reordered:
            location = f"before {edit.quote_label(self.before)}" if self.before else "last among its siblings"
        else:
            location = f"under {edit.quote_label(self.parent)}" if self.parent else "to the top level"
        return f"Moved {edit.quote_label(self.topic)} {location}"

    def _compute_position(self, edit: TreeEdit) -> float:
        siblings = edit.before.get_children(self.parent)
        if self.before == self.topic or (self.before is None and siblings[-1:] == [self.topic]):
            return edit.topics[self.topic].position
        if self.before is None:
            return edit.allocate_position()
        if edit.get_live_topic(self.before).parent != self.parent:
            raise ConflictError(f"{edit.quote_label(self.before)} is not at that place in the tree any more.")
        index, high = siblings.index(self.before), edit.topics[self.before].position
        low = edit.topics[siblings[index - 1]].position if index else high - 2
        if index and siblings[index - 1] == self.topic:
            return low
        if low < (middle := (low + high) / 2) < high:
            return middle
        position = edit.allocate_position()  # Float precision is exhausted: renumber the later siblings.
        for sibling in siblings[index:]:
            edit.update_topic(sibling, position=edit.allocate_position())
        return position


class MergeAction(TreeAction):
    """Move the documents, children and description of `topics` to `into`, and redirect their URIs to it."""

    action: Literal["merge"] = "merge"
    topics: list[NonNegativeInt32] = Field(min_length=1, max_length=MAX_SELECTED_TOPICS)
    into: NonNegativeInt32

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        merged = list(dict.fromkeys(self.topics))
        retirement.merge_topics(edit, dict.fromkeys(merged, self.into))
        return (
            f"Merged {format_name_list([edit.quote_label(topic) for topic in merged])} "
            f"into {edit.quote_label(self.into)}"
        )


class RetireAction(TreeAction):
    """Retire a topic. Its documents and children move to `successor`, by default its parent."""

    action: Literal["retire"] = "retire"
    topic: NonNegativeInt32
    successor: NonNegativeInt32 | None = None
    with_narrower: bool = False

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        parent = edit.get_live_topic(self.topic).parent
        successor = parent if self.successor is None else self.successor
        retired = list_subtree_ids(edit, self.topic) if self.with_narrower else [self.topic]
        if successor in retired:
            raise UserError(f"The successor must be a topic that stays in the tree, not topic {successor}.")
        retirement.retire_topics(edit, [(topic, successor) for topic in reversed(retired)])
        successor_text = f" in favour of {edit.quote_label(successor)}" if successor else ""
        return f"Retired {edit.quote_label(self.topic)}{_format_descendant_count(retired)}{successor_text}"


class RatifyAction(TreeAction):
    action: Literal["ratify"] = "ratify"
    topic: NonNegativeInt32 | None = Field(description="Null for the whole tree.")
    with_narrower: bool = False
    ratified: bool = Field(default=True, description="False makes it proposed again.")

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        topic_ids = list_subtree_ids(edit, self.topic)
        if self.topic is not None and not self.with_narrower:
            topic_ids = [self.topic]
        for topic in topic_ids:
            edit.update_topic(topic, status=TopicStatus.RATIFIED if self.ratified else TopicStatus.PROPOSED)
        target_text = (
            f"{edit.quote_label(self.topic)}{_format_descendant_count(topic_ids)}"
            if self.topic
            else "the whole tree"
        )
        return f"Ratified {target_text}" if self.ratified else f"Made {target_text} proposed again"


def _format_descendant_count(topics: list[int]) -> str:
    return f" and {format_count(len(topics) - 1, 'narrower topic')}" if len(topics) > 1 else ""


def set_parent(edit: TreeEdit, topic: int, parent: int | None) -> None:
    extra_parents = [other for other in edit.topics[topic].extra_parents if other != parent]
    edit.update_topic(topic, parent=parent, extra_parents=extra_parents if parent is not None else [])
