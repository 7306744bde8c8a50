"""Actions that change a topic's labels, notes and links."""

from typing import Annotated, Any, Literal

from pydantic import Field

from scattergather.core.text import clean_name, clean_note, format_name_list
from scattergather.errors import UserError
from scattergather.topics.models import Tree
from scattergather.topics.services.actions.base import NonNegativeInt32, TreeAction
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.validation import clean_language, clean_uri

MAX_ENTRY_COUNT = 500
MatchKind = Literal["exact", "close", "broad", "narrow", "related"]
_LengthLimit = Field(max_length=MAX_ENTRY_COUNT)
_FIELD_DISPLAY_NAMES = {
    "labels": "labels",
    "alt_labels": "alternative labels",
    "scope_notes": "scope note",
    "notation": "notation",
    "related": "related topics",
    "extra_parents": "other broader topics",
    "matches": "matches",
}


class RenameAction(TreeAction):
    action: Literal["rename"] = "rename"
    topic: NonNegativeInt32
    label: str
    language: str | None = Field(default=None, description="Defaults to the tree's language.")

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        labels = {self.language or edit.before.language: clean_name(self.label)}
        return DescribeAction(topic=self.topic, labels=labels).apply(edit, tree)


class DescribeAction(TreeAction):
    """Update a topic. Omitted fields and languages are unchanged, and an empty text removes an entry."""

    action: Literal["describe"] = "describe"
    topic: NonNegativeInt32
    labels: Annotated[dict[str, str], _LengthLimit] = {}
    alt_labels: Annotated[dict[str, Annotated[list[str], _LengthLimit]], _LengthLimit] = {}
    scope_notes: Annotated[dict[str, str], _LengthLimit] = {}
    notation: str | None = None
    related: Annotated[list[NonNegativeInt32], _LengthLimit] | None = None
    extra_parents: Annotated[list[NonNegativeInt32], _LengthLimit] | None = None
    matches: Annotated[list[tuple[MatchKind, str]], _LengthLimit] | None = None

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        old_topic, old_name = edit.get_live_topic(self.topic), edit.quote_label(self.topic)
        self.set_texts(edit)
        self._set_links(edit)
        new_topic, name = edit.topics[self.topic], edit.quote_label(self.topic)
        changed = [
            display_name
            for field, display_name in _FIELD_DISPLAY_NAMES.items()
            if getattr(old_topic, field) != getattr(new_topic, field)
        ]
        if name == old_name:
            return f"Changed the {format_name_list(changed or ['description'])} of {name}"
        return f"Renamed {old_name} to {name}" + (
            f" and changed its {format_name_list(changed[1:])}" if changed[1:] else ""
        )

    def set_texts(self, edit: TreeEdit) -> None:
        old_topic = edit.topics[self.topic]
        labels = _merge_by_language(
            old_topic.labels, {tag: _clean_label(text) for tag, text in self.labels.items()}
        )
        if not labels and self.labels:
            raise UserError(
                f"The topic {edit.quote_label(self.topic)} needs a name in at least one language."
            )
        updates = {
            tag: list(filter(None, map(_clean_label, texts))) for tag, texts in self.alt_labels.items()
        }
        distinct = {
            tag: [text for text in dict.fromkeys(texts) if text != labels.get(tag)]
            for tag, texts in _merge_by_language(old_topic.alt_labels, updates).items()
        }
        edit.update_topic(
            self.topic,
            labels=labels,
            named_by_person=old_topic.named_by_person or labels != old_topic.labels,
            alt_labels={tag: texts for tag, texts in distinct.items() if texts},
            scope_notes=_merge_by_language(
                old_topic.scope_notes, {tag: clean_note(text) for tag, text in self.scope_notes.items()}
            ),
            notation=old_topic.notation if self.notation is None else _clean_label(self.notation),
        )

    def _set_links(self, edit: TreeEdit) -> None:
        old_topic = edit.topics[self.topic]
        if self.matches is not None:
            kinds = {clean_uri(uri): kind for kind, uri in self.matches}
            edit.update_topic(self.topic, matches=[[kind, uri] for uri, kind in kinds.items()])
        if self.extra_parents is not None:
            extra_parents = [edit.get_live_topic(other_id).id for other_id in self.extra_parents]
            parents = list(dict.fromkeys([*old_topic.parents[:1], *extra_parents]))
            edit.update_topic(self.topic, parent=next(iter(parents), None), extra_parents=parents[1:])
        if self.related is not None:
            for other_id in set(old_topic.related) - set(self.related):
                edit.set_related(self.topic, other_id, False)
            for other_id in set(self.related) - set(old_topic.related):
                self._add_relation(edit, edit.get_live_topic(other_id).id)

    def _add_relation(self, edit: TreeEdit, other_id: int) -> None:
        if other_id == self.topic:
            raise UserError(f"The topic {edit.quote_label(other_id)} cannot be related to itself.")
        if other_id in edit.before.get_ancestors(self.topic) or self.topic in edit.before.get_ancestors(
            other_id
        ):
            pair = f"{edit.quote_label(self.topic)} and {edit.quote_label(other_id)}"
            raise UserError(f"{pair} cannot be related, because one is already broader than the other.")
        edit.set_related(self.topic, other_id, True)


def _clean_label(text: str) -> str:
    return clean_name(text) if text.strip() else ""


def _merge_by_language(current: dict[str, Any], updates: dict[str, Any]) -> dict[str, Any]:
    normalized = {
        tag if tag in current or not tag else clean_language(tag): value for tag, value in updates.items()
    }
    return {tag: value for tag, value in (current | normalized).items() if value}
