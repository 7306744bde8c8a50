"""Resolving the topics that a sheet's rows stand for and refer to. A new topic's id is minus its line."""

import re
from collections import defaultdict
from collections.abc import Iterable

from scattergather.errors import UserError
from scattergather.topics.services.outline_sheets.cells import normalize_name
from scattergather.topics.services.outline_sheets.reader import SheetRow, parse_id
from scattergather.topics.snapshots import Snapshot


def _index_names(entries: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    ids_by_name = defaultdict(list)
    for name, topic in entries:
        ids_by_name[normalize_name(name)].append(topic)
    return dict(ids_by_name)


class ReferenceResolver:
    def __init__(self, rows: list[SheetRow], base: Snapshot, current: Snapshot) -> None:
        self._current = current
        self._listed_ids = {row.id for row in rows}
        self._matched_ids: dict[int, int] = {}
        self._name_indexes = [
            _index_names((row.cells["name"], row.id or -row.line) for row in rows),
            *(
                _index_names((tree.get_label(topic), topic) for topic in tree.live)
                for tree in (base, current)
            ),
        ]
        for row in rows:
            if row.id is None and (topic := self._find_existing_topic(row)):
                self._matched_ids[-row.line] = topic
                self._listed_ids.add(topic)

    def get_row_topic(self, row: SheetRow) -> int:
        return row.id or self._matched_ids.get(-row.line, -row.line)

    def resolve_reference(self, text: str) -> int | None:
        """Return the topic that `text` names: by its name in the sheet or the tree, or by its id."""
        if not text:
            return None
        candidates = self._list_candidates(text)
        if len(candidates) > 1:
            example = f"{text[:80]} #{max(candidates)}"
            hint = f"Add the Id, as in “{example}”." if max(candidates) > 0 else "Rename one."
            raise UserError(f"Several topics are called “{text[:80]}”. {hint}")
        if not candidates:
            raise UserError(f"No topic is called “{text[:80]}”.")
        return self._matched_ids.get(candidates[0], candidates[0])

    def _list_candidates(self, text: str) -> list[int]:
        name = normalize_name(text)
        if candidates := next((index[name] for index in self._name_indexes if name in index), None):
            return candidates
        topic = parse_id(match[0] if (match := re.search(r"#\d+$", name)) else name)
        return [topic] if topic is not None and topic in self._current.topics else []

    def _find_existing_topic(self, row: SheetRow) -> int | None:
        """Return the unlisted topic with the name and parent of `row`, as after applying the sheet once."""
        parent_text = row.cells.get("parent", "")
        parent_ids = self._list_candidates(parent_text) if parent_text else []
        for topic in self._name_indexes[-1].get(normalize_name(row.cells["name"]), []):
            parent = self._current.topics[topic].parent
            parent_name = "" if parent is None else self._current.get_label(parent)
            has_same_parent = parent in parent_ids or normalize_name(parent_name) == normalize_name(
                parent_text
            )
            if has_same_parent and topic not in self._listed_ids:
                return topic
        return None
