"""References from a scope note to another topic, such as: see “Parsing”."""

import re

from scattergather.core.text import MAX_NOTE_LENGTH
from scattergather.topics.services.edits import TreeEdit

_REFERENCE_PATTERN = re.compile(
    r"(?P<prefix>(?:\b(?:[Ss]ee(?: also)?|siehe|voir|véase)|→) )“(?P<label>[^”]+)”"
)


def list_referenced_labels(note: str) -> list[str]:
    return [match["label"] for match in _REFERENCE_PATTERN.finditer(note)]


def update_references(edit: TreeEdit) -> None:
    """Replace the old label of each topic that `edit` renamed in the references of all scope notes."""
    new_labels = {
        (language, label): new_label
        for old in edit.stored_before.topics.values()
        if old.labels is not edit.topics[old.id].labels
        for language, label in old.labels.items()
        if (new_label := edit.topics[old.id].labels.get(language, label)) != label
    }
    if not new_labels:
        return
    live_topics = [topic for topic in edit.topics.values() if topic.is_live]
    for topic in live_topics:  # A label that is still in use may mean the topic that has it.
        for key in topic.labels.items():
            new_labels.pop(key, None)

    def replace_labels(language: str, note: str) -> str:
        updated = _REFERENCE_PATTERN.sub(
            lambda match: f"{match['prefix']}“{new_labels.get((language, match['label']), match['label'])}”",
            note,
        )
        return updated if len(updated) <= MAX_NOTE_LENGTH else note

    for topic in live_topics:
        notes = {language: replace_labels(language, note) for language, note in topic.scope_notes.items()}
        if notes != topic.scope_notes:
            edit.update_topic(topic.id, scope_notes=notes)
