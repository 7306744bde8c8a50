"""Human-readable differences between two snapshots of a tree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pyroaring import BitMap

from scattergather.core.text import format_count, format_name_list
from scattergather.errors import NotFoundError
from scattergather.publishing.services.access import ReleaseAccess
from scattergather.publishing.services.releases import load_release_snapshot
from scattergather.topics.services.snapshot_cache import load_exportable_snapshot
from scattergather.topics.snapshots import Snapshot, TopicState, TopicStatus

CHANGE_HEADINGS = {
    "tree": "The tree",
    "added": "Added",
    "merged": "Merged",
    "retired": "Retired",
    "renamed": "Renamed",
    "moved": "Moved",
    "reordered": "Reordered",
    "status": "Ratified or proposed",
    "described": "Labels, notes and links",
    "documents": "Documents",
}


@dataclass(frozen=True)
class ReleaseChange:
    kind: str
    topic: int | None
    text: str

    @property
    def heading(self) -> str:
        return CHANGE_HEADINGS[self.kind]


def compare_releases(access: ReleaseAccess, from_number: int, to_number: int | None) -> list[ReleaseChange]:
    """Compare release `from_number` with `to_number` or, if that is None, with the working tree.

    Only members can compare with the working tree.
    """
    if to_number is None and not access.can_read_working_tree:
        raise NotFoundError(f"Name a later release to compare with release {from_number}.")
    before = load_release_snapshot(access.get_release(from_number))
    after = (
        load_exportable_snapshot(access.tree)
        if to_number is None
        else load_release_snapshot(access.get_release(to_number))
    )
    return compare_snapshots(before, after, access.documents)


def compare_snapshots(before: Snapshot, after: Snapshot, documents: BitMap | None) -> list[ReleaseChange]:
    """Return the changes from `before` to `after`. Placements are compared only among `documents`."""
    changes = [
        *_diff_settings(before, after),
        *_find_removed_topics(before, after),
        *_find_reordered_topics(before, after),
    ]
    changes += [*_find_moved_topics(before, after), *_find_status_changes(before, after)]
    for _, new in after.walk_topics():
        name, old = _quote_label(after, new.id), before.live.get(new.id)
        if old is None:
            verb = "Brought back" if new.id in before.topics else "Added"
            changes.append(
                ReleaseChange("added", new.id, f"{verb} {name} {_format_location(after, new.parent)}.")
            )
        else:
            changes += _diff_topic(before, after, old, new)
        if documents is not None:
            old_members, new_members = (old.members if old else BitMap()) & documents, new.members & documents
            moves = [
                f"{verb} {format_count(len(difference), 'document')}"
                for verb, difference in (
                    ("gained", new_members - old_members),
                    ("lost", old_members - new_members),
                )
                if difference
            ]
            if moves:
                changes.append(ReleaseChange("documents", new.id, f"{name} {' and '.join(moves)}."))
    return sorted(changes, key=lambda change: [*CHANGE_HEADINGS].index(change.kind))


def _quote_label(snapshot: Snapshot, topic: int) -> str:
    return f"“{snapshot.get_label(topic)}”"


def _format_location(snapshot: Snapshot, parent: int | None) -> str:
    return "at the top level" if parent is None else f"under {_quote_label(snapshot, parent)}"


def _diff_settings(before: Snapshot, after: Snapshot) -> Iterator[ReleaseChange]:
    if before.name != after.name:
        yield ReleaseChange("tree", None, f"Renamed the tree from “{before.name}” to “{after.name}”.")
    if before.language != after.language:
        yield ReleaseChange(
            "tree", None, f"Changed the main language from {before.language} to {after.language}."
        )


def _find_removed_topics(before: Snapshot, after: Snapshot) -> Iterator[ReleaseChange]:
    for _, old in before.walk_topics():
        if old.id not in after.live:
            successor = after.topics[old.id].successor if old.id in after.topics else None
            if successor is None:
                yield ReleaseChange("retired", old.id, f"Retired {_quote_label(before, old.id)}.")
            elif after.topics[old.id].merged is False:
                text = (
                    f"Retired {_quote_label(before, old.id)} in favour of {_quote_label(after, successor)}."
                )
                yield ReleaseChange("retired", old.id, text)
            else:
                yield ReleaseChange(
                    "merged",
                    successor,
                    f"Merged {_quote_label(before, old.id)} into {_quote_label(after, successor)}.",
                )


def _find_reordered_topics(before: Snapshot, after: Snapshot) -> Iterator[ReleaseChange]:
    for parent in (None, *after.live):
        old, new = before.get_children(parent), after.get_children(parent)
        common_ids = set(old) & set(new)
        if [topic_id for topic_id in old if topic_id in common_ids] != [
            topic_id for topic_id in new if topic_id in common_ids
        ]:
            yield ReleaseChange(
                "reordered", parent, f"Reordered the topics {_format_location(after, parent)}."
            )


def _iter_common_topics(before: Snapshot, after: Snapshot) -> Iterator[tuple[TopicState, TopicState]]:
    return ((before.live[new.id], new) for _, new in after.walk_topics() if new.id in before.live)


def _format_labels(snapshot: Snapshot, topics: list[int]) -> str:
    return format_name_list([_quote_label(snapshot, topic) for topic in topics], max_count=len(topics))


def _find_moved_topics(before: Snapshot, after: Snapshot) -> Iterator[ReleaseChange]:
    """Yield one change for each group of topics with the same old and new parent."""
    groups = defaultdict(list)
    for old, new in _iter_common_topics(before, after):
        if old.parent != new.parent:
            groups[old.parent, new.parent].append(new.id)
    for (old_parent, new_parent), topics in groups.items():
        text = (
            f"{_format_labels(after, topics)} {'is' if len(topics) == 1 else 'are'} "
            f"now {_format_location(after, new_parent)}"
        )
        text += f"; {'it was' if len(topics) == 1 else 'they were'} {_format_location(before, old_parent)}."
        yield ReleaseChange("moved", topics[0] if len(topics) == 1 else new_parent, text)


def _find_status_changes(before: Snapshot, after: Snapshot) -> Iterator[ReleaseChange]:
    groups = defaultdict(list)
    for old, new in _iter_common_topics(before, after):
        if old.status != new.status:
            groups[new.parent, new.status].append(new.id)
    for (parent, status), topics in groups.items():
        names = _format_labels(after, topics)
        text = (
            f"Ratified {names}." if status == TopicStatus.RATIFIED else f"Made {names} only proposed again."
        )
        yield ReleaseChange("status", topics[0] if len(topics) == 1 else parent, text)


def _diff_topic(
    before: Snapshot, after: Snapshot, old: TopicState, new: TopicState
) -> Iterator[ReleaseChange]:
    name, language = _quote_label(after, new.id), after.language
    renamed = old.get_label(language) != new.get_label(language)
    if renamed:
        yield ReleaseChange("renamed", new.id, f"Renamed “{old.get_label(language)}” to {name}.")
    excluded_labels = (old.get_label(language), new.get_label(language)) if renamed else ()
    old_properties, new_properties = (
        _describe_properties(before, old, excluded_labels),
        _describe_properties(after, new, excluded_labels),
    )
    for verb, properties, other_properties in (
        ("lost", old_properties, new_properties),
        ("gained", new_properties, old_properties),
    ):
        for key, description in properties.items():
            if key not in other_properties:
                yield ReleaseChange("described", new.id, f"{name} {verb} the {description}.")


def _describe_properties(
    snapshot: Snapshot, topic: TopicState, excluded_labels: tuple[str, ...]
) -> dict[object, str]:
    """Return a description of each property of `topic`.

    Linked topics are keyed by id, so that renaming one is not reported as a change of its neighbors.
    """

    def format_texts(noun: str, pairs: Iterable[tuple[str, str]]) -> list[str]:
        return [f"{noun} “{text}”" + (f" ({language})" if language else "") for language, text in pairs]

    text_descriptions = [
        *format_texts(
            "preferred label", (pair for pair in topic.labels.items() if pair[1] not in excluded_labels)
        ),
        *format_texts(
            "alternative label", ((tag, item) for tag, labels in topic.alt_labels.items() for item in labels)
        ),
        *format_texts("scope note", topic.scope_notes.items()),
        *format_texts("notation", [("", topic.notation)] if topic.notation else []),
        *(f"{kind} match {uri}" for kind, uri in topic.matches),
    ]
    descriptions: dict[object, str] = {item: item for item in text_descriptions}
    for noun, linked_ids in (("broader topic", topic.extra_parents), ("related topic", topic.related)):
        descriptions |= {
            (noun, linked_id): f"{noun} {_quote_label(snapshot, linked_id)}" for linked_id in linked_ids
        }
    return descriptions
