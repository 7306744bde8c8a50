"""Actions on many topics. Each is one operation in the log, so one undo reverts it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from scattergather.core.text import format_count, format_name_list
from scattergather.errors import UserError
from scattergather.topics.models import Tree
from scattergather.topics.services import retirement
from scattergather.topics.services.actions.base import NonNegativeInt32, TreeAction
from scattergather.topics.services.actions.descriptions import DescribeAction
from scattergather.topics.services.actions.structure import MAX_SELECTED_TOPICS, set_parent
from scattergather.topics.services.edits import MAX_TREE_DEPTH, TreeEdit
from scattergather.topics.snapshots import TopicStatus

_SelectionLimit = Field(min_length=1, max_length=MAX_SELECTED_TOPICS)


class _SelectionAction(TreeAction):
    topics: Annotated[list[NonNegativeInt32], _SelectionLimit]

    def list_topics(self, edit: TreeEdit) -> list[int]:
        """Return the distinct `topics` in outline order. Raise if one is not live."""
        selected = {edit.get_live_topic(topic).id for topic in self.topics}
        return [topic.id for _, topic in edit.before.walk_topics() if topic.id in selected]

    def list_roots(self, edit: TreeEdit) -> list[int]:
        """Return those of `topics` that are not below another of them."""
        selected = set(self.topics)
        return [
            topic for topic in self.list_topics(edit) if selected.isdisjoint(edit.before.get_path(topic)[:-1])
        ]


class MoveTopicsAction(_SelectionAction):
    """Move `topics` under `parent`. A topic below another of `topics` stays below it."""

    action: Literal["move_topics"] = "move_topics"
    parent: NonNegativeInt32 | None = Field(description="Null for the top level.")

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        roots = self.list_roots(edit)
        if self.parent is not None:
            edit.get_live_topic(self.parent)
        _move_topics(edit, roots, self.parent)
        location = f"under {edit.quote_label(self.parent)}" if self.parent else "to the top level"
        return f"Moved {_format_labels(edit, roots)} {location}"


class GroupAction(_SelectionAction):
    """Move `topics` under a new topic, which is added below their lowest common ancestor."""

    action: Literal["group"] = "group"
    label: str

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        roots = self.list_roots(edit)
        levels = zip(*(edit.before.get_path(topic)[:-1] for topic in roots), strict=False)
        common_ancestors = [level[0] for level in levels if len(set(level)) == 1]
        group = edit.add_topic(self.label, next(reversed(common_ancestors), None), named_by_person=True)
        if edit.topics[roots[0]].parent == edit.topics[group].parent:
            edit.update_topic(group, position=edit.topics[roots[0]].position)
        _move_topics(edit, roots, group)
        return f"Moved {_format_labels(edit, roots)} under the new topic {edit.quote_label(group)}"


class RetireTopicsAction(_SelectionAction):
    """Retire `topics`. The documents and children of each move to its nearest ancestor that stays."""

    action: Literal["retire_topics"] = "retire_topics"

    def get_log_kind(self) -> str:
        return "retire"

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        topics = self.list_topics(edit)
        retirement.retire_to_ancestors(edit, topics)
        return f"Retired {_format_labels(edit, topics)}"


class RatifyTopicsAction(_SelectionAction):
    action: Literal["ratify_topics"] = "ratify_topics"
    ratified: bool = Field(default=True, description="False makes them proposed again.")

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        status = TopicStatus.RATIFIED if self.ratified else TopicStatus.PROPOSED
        topics = self.list_topics(edit)
        changed = [topic for topic in topics if edit.topics[topic].status != status]
        for topic in changed:
            edit.update_topic(topic, status=status)
        labels = _format_labels(edit, changed or topics)
        return f"Ratified {labels}" if self.ratified else f"Made {labels} proposed again"


class CutAction(TreeAction):
    """Retire the topics more than `depth` levels below `topic`, each in favour of its last ancestor."""

    action: Literal["cut"] = "cut"
    topic: NonNegativeInt32 | None = Field(description="Null for the whole tree.")
    depth: int = Field(ge=0, le=MAX_TREE_DEPTH, description="The number of levels that stay below `topic`.")

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        if self.topic is not None:
            edit.get_live_topic(self.topic)
        elif not self.depth:
            raise UserError("The whole tree can be cut to a depth of 1 or more, not 0.")
        retired = [topic.id for level, topic in edit.before.walk_topics(self.topic) if level >= self.depth]
        location = f"below {edit.quote_label(self.topic)}" if self.topic else "in the tree"
        if not retired:
            raise UserError(f"No topic {location} is deeper than level {self.depth}, so nothing was cut.")
        retirement.retire_to_ancestors(edit, retired)
        remainder = f"leave {format_count(self.depth, 'level')} {location}"
        return f"Retired {format_count(len(retired), 'topic')}, to {remainder}"


class TopicReview(BaseModel):
    """Texts in the language of the topic's displayed label. An omitted one is unchanged."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    topic: NonNegativeInt32
    label: str | None = None
    scope_note: str | None = None


class ReviewAction(TreeAction):
    """Set the names and scope notes of topics, which is also how suggestions are accepted."""

    action: Literal["review"] = "review"
    reviews: Annotated[list[TopicReview], _SelectionLimit]
    ratify: bool = Field(default=False, description="Also ratify these topics.")

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        summaries = {}
        for review in self.reviews:
            old = edit.get_live_topic(review.topic)
            language = old.get_label_language(edit.before.language)
            summary = DescribeAction(
                topic=old.id,
                labels={} if review.label is None else {language: review.label},
                scope_notes={} if review.scope_note is None else {language: review.scope_note},
            ).apply(edit, tree)
            if edit.topics[old.id] != old:
                summaries[old.id] = summary
            if self.ratify:
                edit.update_topic(old.id, status=TopicStatus.RATIFIED)
        topics = list(dict.fromkeys(review.topic for review in self.reviews))
        if self.ratify and not summaries:
            return f"Ratified {_format_labels(edit, topics)}"
        summary = (
            summaries[topics[0]]
            if len(topics) == len(summaries) == 1
            else f"Described {_format_labels(edit, list(summaries) or topics)}"
        )
        if self.ratify:
            return (
                f"{summary}, and ratified {'it' if len(topics) == 1 else format_count(len(topics), 'topic')}"
            )
        return summary


def _move_topics(edit: TreeEdit, topics: list[int], parent: int | None) -> None:
    for topic in topics:
        if edit.topics[topic].parent != parent:
            set_parent(edit, topic, parent)
            edit.update_topic(topic, position=edit.allocate_position())


def _format_labels(edit: TreeEdit, topics: list[int]) -> str:
    return format_name_list([edit.quote_label(topic) for topic in topics])
