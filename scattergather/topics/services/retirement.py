"""Retiring and merging topics within an edit."""

from collections import defaultdict
from collections.abc import Iterable

from pyroaring import BitMap

from scattergather.core.text import MAX_NOTE_LENGTH
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.errors import UserError
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.snapshots import TopicState, TopicStatus, collect_ancestors


def retire_topics(edit: TreeEdit, successors: Iterable[tuple[int, int | None]]) -> None:
    """Retire each (topic, successor) in order. The successor gets its children, links and documents."""
    children = defaultdict[int, set[int]](set)
    for state in edit.topics.values():
        for parent in state.parents if state.is_live else ():
            children[parent].add(state.id)

    def set_parents(topic: int, candidates: Iterable[int | None]) -> None:
        parents = [parent for parent in dict.fromkeys(candidates) if parent is not None]
        for parent in edit.topics[topic].parents:
            children[parent].discard(topic)
        for parent in parents:
            children[parent].add(topic)
        edit.update_topic(topic, parent=next(iter(parents), None), extra_parents=parents[1:])

    orphaned = BitMap()
    for topic, successor in successors:
        state = edit.get_live_topic(topic)
        if successor is not None:
            if edit.get_live_topic(successor).id == topic:
                raise UserError(f"The topic {edit.quote_label(topic)} cannot be merged into itself.")
            # A successor that is a descendant first takes the position of `topic`.
            if topic in collect_ancestors(edit.topics, successor):
                set_parents(successor, state.parents)
                edit.update_topic(successor, position=state.position)
        for child in [child for child in children[topic] if edit.topics[child].is_live]:
            set_parents(
                child, [successor if parent == topic else parent for parent in edit.topics[child].parents]
            )
        for related_id in state.related:
            edit.set_related(topic, related_id, False)
            if successor is not None and successor != related_id:
                edit.set_related(successor, related_id, True)
        if successor is None:
            orphaned |= state.pinned
            edit.update_topic(topic, automatic=BitMap(), pinned=BitMap())
        else:
            edit.transfer_documents(topic, successor)
        edit.update_topic(topic, status=TopicStatus.RETIRED, successor=successor, merged=False)
    if orphaned:
        edit.left_unfiled = edit.left_unfiled | (
            orphaned - union_bitmaps(state.members for state in edit.topics.values())
        )


def retire_to_ancestors(edit: TreeEdit, topics: Iterable[int]) -> None:
    """Retire each of `topics` in favour of its nearest primary ancestor that stays, if it has one."""
    retired = {edit.get_live_topic(topic).id for topic in topics}
    snapshot = edit.stored_after
    deepest_first = reversed([state for _, state in snapshot.walk_topics() if state.id in retired])
    retire_topics(
        edit,
        [
            (state.id, next((up for up in snapshot.get_path(state.id)[::-1] if up not in retired), None))
            for state in deepest_first
        ],
    )


def merge_topics(edit: TreeEdit, targets: dict[int, int]) -> None:
    """Merge each key of `targets` into its value, which also inherits its description."""
    retire_topics(edit, targets.items())
    for topic, target in targets.items():
        edit.update_topic(topic, merged=True)
        _inherit_description(edit, topic, target)


def _inherit_description(edit: TreeEdit, topic: int, successor: int) -> None:
    """Copy the description of `topic` to `successor`. User-approved labels become alternative labels."""
    merged, target = edit.topics[topic], edit.topics[successor]
    is_user_approved = merged.named_by_person or edit.before.topics[topic].status == TopicStatus.RATIFIED
    alternatives = dict(target.alt_labels)
    for language in {*merged.labels, *merged.alt_labels}:
        preferred_labels = [merged.labels[language]] if is_user_approved and language in merged.labels else []
        labels = [*alternatives.get(language, []), *preferred_labels, *merged.alt_labels.get(language, [])]
        if labels := [label for label in dict.fromkeys(labels) if label != target.labels.get(language)]:
            alternatives[language] = labels
    matched = {uri for _, uri in target.matches}
    matches = [*target.matches, *(match for match in merged.matches if match[1] not in matched)]
    edit.update_topic(successor, alt_labels=alternatives, matches=matches)
    _inherit_scope_notes(edit, merged, successor)
    _inherit_notation(edit, merged, successor)


def _inherit_scope_notes(edit: TreeEdit, merged: TopicState, successor: int) -> None:
    """Append each scope note of `merged` to the note of `successor` in the same language."""
    notes = dict(edit.topics[successor].scope_notes)
    for language, note in merged.scope_notes.items():
        if f"\n\n{note}\n\n" not in f"\n\n{notes.get(language, '')}\n\n":
            notes[language] = f"{notes[language]}\n\n{note}" if language in notes else note
            if notes[language] != note and len(notes[language]) > MAX_NOTE_LENGTH:
                raise UserError(
                    f"Merged, the scope notes of {edit.quote_label(merged.id)} and "
                    f"{edit.quote_label(successor)} would have "
                    f"more than {MAX_NOTE_LENGTH:,} characters. Shorten them first."
                )
    edit.update_topic(successor, scope_notes=notes)


def _inherit_notation(edit: TreeEdit, merged: TopicState, successor: int) -> None:
    """Copy the notation of `merged`, as a searchable alternative label if `successor` has its own."""
    target = edit.topics[successor]
    if not target.notation:
        edit.update_topic(successor, notation=merged.notation)
    elif merged.notation not in ("", target.notation):
        language = edit.before.language
        labels = list(dict.fromkeys([*target.alt_labels.get(language, []), merged.notation]))
        edit.update_topic(successor, alt_labels=target.alt_labels | {language: labels})
