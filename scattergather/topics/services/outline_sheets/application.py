"""Applying the changes of an outline plan to an edit."""

import re
from collections import defaultdict
from collections.abc import Sequence

from scattergather.errors import UserError
from scattergather.topics.services import retirement
from scattergather.topics.services.actions.descriptions import MAX_ENTRY_COUNT, DescribeAction
from scattergather.topics.services.actions.structure import set_parent
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.outline_sheets.plans import MISSING_ROW, NEW_TOPIC, CellChange
from scattergather.topics.snapshots import TopicStatus

_LABEL_SEPARATOR = re.compile(r"[;|\n]")


def apply_changes(edit: TreeEdit, changes: Sequence[CellChange]) -> dict[int, int]:
    """Apply `changes`, and return the id that each new topic got, by its negative id."""
    new_ids = {
        change.topic: edit.add_topic(change.label, named_by_person=True)
        for change in changes
        if change.column == NEW_TOPIC
    }
    merges, retired = {}, set()
    for change in changes:
        topic = new_ids.get(change.topic, change.topic)
        if change.column in (NEW_TOPIC, "parent"):
            set_parent(edit, topic, new_ids.get(change.value, change.value))
            edit.update_topic(topic, position=edit.allocate_position())
        elif change.column == "merge":
            merges[topic] = new_ids.get(change.value, change.value)
        elif change.column == MISSING_ROW or (change.column, change.value) == ("status", TopicStatus.RETIRED):
            retired.add(topic)
        elif change.column == "status":
            edit.update_topic(topic, status=change.value)
        else:
            _set_text(edit, topic, change)
    edit.validate()  # Retirement follows parent links, so cycles must be rejected first.
    retirement.merge_topics(edit, _resolve_merge_targets(edit, merges, retired - merges.keys()))
    retirement.retire_to_ancestors(edit, retired - merges.keys())
    return new_ids


def reorder_topics(edit: TreeEdit, order: Sequence[int]) -> int:
    """Sort the topics of `order` among their siblings. Return the number of sibling lists that changed."""
    snapshot, listed_by_parent = edit.stored_after, defaultdict[int | None, list[int]](list)
    for topic in order:
        if topic in snapshot.live:
            listed_by_parent[snapshot.topics[topic].parent].append(topic)
    changed_count = 0
    for parent, listed in listed_by_parent.items():
        siblings, listed_ids, replacements = snapshot.get_children(parent), set(listed), iter(listed)
        reordered = [next(replacements) if topic in listed_ids else topic for topic in siblings]
        if reordered != siblings:
            changed_count += 1
            for topic in reordered:
                edit.update_topic(topic, position=edit.allocate_position())
    return changed_count


def _set_text(edit: TreeEdit, topic: int, change: CellChange) -> None:
    state = edit.topics[topic]
    language = state.get_label_language(edit.before.language)
    if change.column == "alternatives":
        labels = _split_labels(change.value, state.alt_labels.get(language, []))
        if len(labels) > MAX_ENTRY_COUNT:
            raise UserError(f"Row {change.line:,} has more than {MAX_ENTRY_COUNT} alternative labels.")
        action = DescribeAction(topic=topic, alt_labels={language: labels})
    elif change.column == "notation":
        action = DescribeAction(topic=topic, notation=change.value)
    elif change.column == "name":
        action = DescribeAction(topic=topic, labels={language: change.value})
    else:
        action = DescribeAction(topic=topic, scope_notes={language: change.value})
    try:
        action.set_texts(edit)
    except UserError as error:
        raise UserError(f"Row {change.line:,}: {error}") from None


def _split_labels(text: str, existing_labels: list[str]) -> list[str]:
    """Split `text` at separators, except inside those of `existing_labels` that contain one."""
    intact = [label for label in existing_labels if _LABEL_SEPARATOR.search(label) and label in text]
    for label in intact:
        text = text.replace(label, "")
    return [*intact, *filter(None, map(str.strip, _LABEL_SEPARATOR.split(text)))]


def _resolve_merge_targets(edit: TreeEdit, merges: dict[int, int], retired: set[int]) -> dict[int, int]:
    """Return `merges` with each chain, such as A into B and B into C, resolved to its last topic."""
    targets: dict[int, int] = {}
    for topic in merges:
        chain, target = set(), topic
        while target in merges and target not in targets:
            if target in chain:
                raise UserError(f"The merges of {edit.quote_label(target)} go round in a circle.")
            chain.add(target)
            target = merges[target]
        target = targets.get(target, target)
        if target in retired:
            raise UserError(
                f"{edit.quote_label(target)} cannot both be retired and have topics merged into it."
            )
        targets |= dict.fromkeys(chain, target)
    return targets
