"""Marks as document sets for the query language's `tag:` and `is:` operators."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from pyroaring import BitMap

from scattergather.documents.bitmaps import to_rows, union_bitmaps
from scattergather.exploration.annotations.services.marks import VisibleMarks


class _LazyRowSets(Mapping[str, Any]):
    def __init__(self, get_loaders: Callable[[], dict[str, Callable[[], BitMap]]]) -> None:
        self._get_loaders = get_loaders

    def __getitem__(self, name: str) -> Any:
        return to_rows(self._get_loaders()[name]())

    def __iter__(self) -> Iterator[str]:
        return iter(self._get_loaders())

    def __len__(self) -> int:
        return len(self._get_loaders())


class SearchableMarks:
    """Loads marks only if a query names one. `uses_personal_marks` records whether any was personal."""

    def __init__(self, marks: VisibleMarks) -> None:
        self._marks = marks
        self.uses_personal_marks = False
        self.sets = {"tag": _LazyRowSets(self._get_tag_loaders), "is": _LazyRowSets(self._get_state_loaders)}

    def _get_tag_loaders(self) -> dict[str, Callable[[], BitMap]]:
        return {tag.name: partial(self._load_tag_members, tag.name) for tag in self._marks.tags}

    def _load_tag_members(self, name: str) -> BitMap:
        tags = [tag for tag in self._marks.tags if tag.name == name]
        self.uses_personal_marks |= not all(tag.shared for tag in tags)
        return union_bitmaps(tag.members for tag in tags)

    def _get_state_loaders(self) -> dict[str, Callable[[], BitMap]]:
        self.uses_personal_marks = True
        marks = self._marks
        return {
            "read": lambda: marks.read,
            "unread": lambda: marks.reader.accessible_documents - marks.read,
            "tagged": lambda: marks.tagged,
            "untagged": lambda: marks.reader.accessible_documents - marks.tagged,
            "noted": lambda: union_bitmaps(note.members for note in marks.list_notes()),
        }
