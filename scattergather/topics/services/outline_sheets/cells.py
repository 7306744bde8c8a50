"""The columns of an outline sheet, and a topic's values as cell texts."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from scattergather.topics.snapshots import Snapshot

HEADINGS = {
    "id": "Id",
    "level": "Depth",
    "name": "Name",
    "parent": "Parent",
    "note": "Scope note",
    "alternatives": "Alternative labels",
    "notation": "Notation",
    "status": "Status",
    "merge": "Merge into",
    "size": "Documents",
    "uri": "URI",
    "version": "Exported from",
}
# The field of TopicState that each editable column shows.
COLUMN_PROPERTIES = {
    "name": "labels",
    "parent": "parent",
    "note": "scope_notes",
    "alternatives": "alt_labels",
    "notation": "notation",
    "status": "status",
}


def normalize_text(text: str) -> str:
    """Return `text` without differences of whitespace and Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def normalize_name(name: str) -> str:
    return normalize_text(unicodedata.normalize("NFKC", name)).casefold()


@dataclass(frozen=True)
class CellFormatter:
    snapshot: Snapshot

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(normalize_name(self.snapshot.get_label(topic)) for topic in self.snapshot.live)

    def format_reference(self, topic: int | None) -> str:
        """Return the label of `topic`, followed by its id if other topics have that label too."""
        if topic is None:
            return ""
        label = self.snapshot.get_label(topic)
        return label if self._name_counts[normalize_name(label)] == 1 else f"{label} #{topic}"

    def format_cells(self, topic: int) -> dict[str, str]:
        """Return the text of each of COLUMN_PROPERTIES, in the language of the displayed label."""
        state = self.snapshot.topics[topic]
        language = state.get_label_language(self.snapshot.language)
        return {
            "name": self.snapshot.get_label(topic),
            "parent": self.format_reference(state.parent),
            "note": state.scope_notes.get(language, ""),
            "alternatives": "; ".join(state.alt_labels.get(language, [])),
            "notation": state.notation,
            "status": str(state.status),
        }
