"""The changes of an operation, in the format that the log stores.

The format is {topic id: {field: [before, after]}}. A placement field has [removed, added] instead.
"""

from collections.abc import Iterator
from typing import Any

from pyroaring import BitMap

from scattergather.documents.bitmaps import decode_bitmap, encode_bitmap, union_bitmaps
from scattergather.topics.snapshots import (
    PLACEMENT_FIELDS,
    PROPERTY_FIELDS,
    Snapshot,
    TopicState,
    TopicStatus,
)

UNFILED = 0  # Pseudo topic id for the documents that are pinned as unfiled.

TreeDelta = dict[str, dict[str, list[Any]]]


def compute_delta(before: Snapshot, after: Snapshot) -> TreeDelta:
    pairs = [(before.topics.get(number), topic) for number, topic in after.topics.items()]
    pairs.append(
        (TopicState(UNFILED, pinned=before.left_unfiled), TopicState(UNFILED, pinned=after.left_unfiled))
    )
    return {
        str(new.id): field_changes
        for old, new in pairs
        if old is not new and (field_changes := _diff_topic(old, new))
    }


def _diff_topic(old: TopicState | None, new: TopicState) -> dict[str, list[Any]]:
    if old is None:
        # Record every field of a new topic, so that an undo detects later changes to any of them.
        field_changes = {name: [getattr(new, name)] * 2 for name in PROPERTY_FIELDS} | {
            "status": [TopicStatus.ABSENT, new.status]
        }
        old = TopicState(new.id)
    else:
        values = ((name, getattr(old, name), getattr(new, name)) for name in PROPERTY_FIELDS)
        field_changes = {
            name: [old_value, new_value] for name, old_value, new_value in values if old_value != new_value
        }
    for name in PLACEMENT_FIELDS:
        old_value, new_value = getattr(old, name), getattr(new, name)
        if old_value != new_value:
            field_changes[name] = [encode_bitmap(old_value - new_value), encode_bitmap(new_value - old_value)]
    return field_changes


def iter_property_changes(changes: TreeDelta) -> Iterator[tuple[int, str, Any, Any]]:
    """Yield (topic id, field name, old value, new value) for each property in `changes`."""
    for topic, field_changes in changes.items():
        for name in PROPERTY_FIELDS:
            if name in field_changes:
                yield int(topic), name, field_changes[name][0], field_changes[name][1]


def iter_placement_changes(changes: TreeDelta) -> Iterator[tuple[int, str, BitMap, BitMap]]:
    """Yield (topic id, field name, removed documents, added documents) for each changed placement."""
    for topic, field_changes in changes.items():
        for name in PLACEMENT_FIELDS:
            if name in field_changes:
                yield (
                    int(topic),
                    name,
                    decode_bitmap(field_changes[name][0]),
                    decode_bitmap(field_changes[name][1]),
                )


def get_changed_documents(changes: TreeDelta) -> BitMap:
    return union_bitmaps(removed | added for _, _, removed, added in iter_placement_changes(changes))
