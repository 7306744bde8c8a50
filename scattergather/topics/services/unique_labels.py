"""Conversion of cluster labels to unique topic labels."""

import re
from collections.abc import Sequence

from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.topics.snapshots import Snapshot


def capitalize_label(label: str) -> str:
    """Uppercase the first letter of `label`, unless its first word has mixed case, such as mRNA."""
    return label[:1].upper() + label[1:] if re.split("[ -]", label)[0].islower() else label


class LabelAllocator:
    """Allocates labels that are unique in the tree, ignoring case and the order of their parts."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._used_keys = {_normalize_label(snapshot.get_label(topic)) for topic in snapshot.live}

    def allocate_label(self, label: str, terms: Sequence[str] = ()) -> str:
        """Reserve and return `label`. If it is in use, qualify it with the first of `terms` that it lacks."""
        qualifiers = [term for term in terms if term.casefold() not in label.casefold()]
        candidates = [label, *(f"{label} ({term})" for term in qualifiers)]
        name = next(
            (candidate for candidate in candidates if _normalize_label(candidate) not in self._used_keys),
            label,
        )
        self._used_keys.add(_normalize_label(name))
        return capitalize_label(name)[:MAX_NAME_LENGTH]


def _normalize_label(label: str) -> frozenset[str]:
    return frozenset(re.split(", | and ", label.casefold()))
