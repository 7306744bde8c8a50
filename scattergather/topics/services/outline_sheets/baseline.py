"""A tree as it was when its outline was exported, reconstructed from the operation log."""

from dataclasses import dataclass, replace
from typing import Any

from scattergather.errors import UserError
from scattergather.topics.models import Tree
from scattergather.topics.services import deltas, operation_log
from scattergather.topics.snapshots import Snapshot


@dataclass(frozen=True, order=True)
class LaterEdit:
    version: int
    author: str
    summary: str


@dataclass(frozen=True)
class Baseline:
    snapshot: Snapshot  # Its placements are the current ones.
    later_edits: dict[int, dict[str, LaterEdit]]  # The latest edit since, by topic id and field name.


def load_baseline(tree: Tree, current: Snapshot, version: int | None) -> Baseline:
    """Return the properties of the topics of `current` at `version`, by default the current one."""
    if version is not None and version > current.version:
        raise UserError(f"This outline is from version {version}, but the tree is at {current.version}.")
    old_values: dict[int, dict[str, Any]] = {}
    later_edits: dict[int, dict[str, LaterEdit]] = {}
    operations = tree.operations.filter(
        number__gt=current.version if version is None else version, number__lte=current.version
    )
    for operation in operations.select_related("author").order_by("-number").iterator(50):
        edit = LaterEdit(
            operation.number, operation_log.format_operation_author(operation), operation.summary
        )
        for topic, name, old_value, _ in deltas.iter_property_changes(operation.changes):
            old_values.setdefault(topic, {})[name] = old_value
        for topic_key, field_changes in operation.changes.items():
            for name in field_changes:
                later_edits.setdefault(int(topic_key), {}).setdefault(name, edit)
    topics = {
        number: replace(topic, **old_values[number]) if number in old_values else topic
        for number, topic in current.topics.items()
    }
    return Baseline(Snapshot(current.name, topics, current.language, current.uri_base), later_edits)
