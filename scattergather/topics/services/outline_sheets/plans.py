"""The three-way comparison of a sheet, the tree as it was exported, and the tree as it is now."""

from dataclasses import dataclass, field
from typing import Any

from scattergather.core.text import clean_name, clean_note, format_name_list
from scattergather.errors import UserError
from scattergather.topics.models import Tree
from scattergather.topics.services.outline_sheets.baseline import Baseline, LaterEdit, load_baseline
from scattergather.topics.services.outline_sheets.cells import (
    COLUMN_PROPERTIES,
    HEADINGS,
    CellFormatter,
    normalize_text,
)
from scattergather.topics.services.outline_sheets.conversions import is_automatic_conversion
from scattergather.topics.services.outline_sheets.reader import OutlineSheet, SheetRow, raise_problems
from scattergather.topics.services.outline_sheets.references import ReferenceResolver
from scattergather.topics.snapshots import Snapshot, TopicStatus

NEW_TOPIC, MISSING_ROW = "new", "missing"  # Values of CellChange.column, beside the keys of HEADINGS.
_STATUSES = {
    **dict.fromkeys(("proposed", "propose"), TopicStatus.PROPOSED),
    **dict.fromkeys(("ratified", "ratify"), TopicStatus.RATIFIED),
    **dict.fromkeys(("retired", "retire"), TopicStatus.RETIRED),
}
_NEW_TOPIC_CELLS = {"note": "", "alternatives": "", "notation": "", "status": TopicStatus.PROPOSED}
_IGNORED_ON_REMOVAL = {"automatic", "position", "named_by_person"}
_TOP_LEVEL = "the top level"


@dataclass(frozen=True)
class CellChange:
    line: int | None
    topic: int  # Negative for a new topic.
    label: str
    column: str
    current: str  # The text in the tree now.
    text: str  # The text in the sheet.
    value: Any  # The topic id for a parent or a merge, otherwise `text`.
    conflict: LaterEdit | None = None

    @property
    def key(self) -> str:
        """Identifies a conflict. It changes if the value is edited again, which voids a decision on it."""
        return f"{self.topic}.{self.column}.{self.conflict.version}" if self.conflict else ""

    @property
    def heading(self) -> str:
        return {**HEADINGS, NEW_TOPIC: "New topic", MISSING_ROW: "Deleted row"}[self.column]


@dataclass
class OutlinePlan:
    changes: list[CellChange] = field(default_factory=list)  # Including the conflicts.
    conversions: list[CellChange] = field(default_factory=list)  # Made by a spreadsheet, and ignored.
    missing: list[CellChange] = field(default_factory=list)  # The exported topics without a row.
    order: list[int] = field(default_factory=list)  # The topics of the rows.
    warnings: list[str] = field(default_factory=list)
    has_later_reordering: bool = False


def build_plan(tree: Tree, current: Snapshot, sheet: OutlineSheet) -> OutlinePlan:
    """Return what `sheet` changes in `current`. Raise UserError with the rows that are invalid."""
    baseline = load_baseline(tree, current, sheet.version)
    planner, problems = _Planner(sheet, baseline, current), []
    for row in sheet.rows:
        try:
            planner.add_row(row)
        except UserError as error:
            problems.append(f"Row {row.line:,}: {error}")
    raise_problems(problems)
    planner.add_missing_rows()
    plan = planner.plan
    plan.has_later_reordering = any(
        topic in current.live and state.position != current.topics[topic].position
        for topic, state in baseline.snapshot.live.items()
    )
    if sheet.ignored_headings:
        plan.warnings.append(f"Not read: the columns {format_name_list(sheet.ignored_headings, 10)}.")
    if sheet.version is None:
        plan.warnings.append(
            f"The file has lost its column “{HEADINGS['version']}”, so your edits cannot be told from those "
            "made in the tree since the export. Each change below may overwrite a colleague’s."
        )
    return plan


class _Planner:
    def __init__(self, sheet: OutlineSheet, baseline: Baseline, current: Snapshot) -> None:
        self.plan, self._sheet = OutlinePlan(), sheet
        self._base, self._later_edits, self._current = baseline.snapshot, baseline.later_edits, current
        self._base_formatter, self._formatter = CellFormatter(self._base), CellFormatter(current)
        self._resolver = ReferenceResolver(sheet.rows, self._base, current)

    def add_row(self, row: SheetRow) -> None:
        if row.id is not None:
            self._check_identity(row, row.id)
        topic = self._resolver.get_row_topic(row)
        self.plan.order.append(topic)
        is_exported = topic in self._base.live
        exported = self._base_formatter.format_cells(topic) if is_exported else _NEW_TOPIC_CELLS
        if topic < 0:
            parent, label = self._resolve_live_topic(row, "parent"), clean_name(row.cells["name"])
            location = f"under {row.cells['parent']}" if parent else f"at {_TOP_LEVEL}"
            self.plan.changes.append(CellChange(row.line, topic, label, NEW_TOPIC, "", location, parent))
        edited_columns = [
            column
            for column in exported
            if column in row.cells and self._is_edited(row, topic, column, exported[column])
        ]
        edited_columns += ["merge"] if row.cells.get("merge") else []
        if topic > 0 and topic not in self._current.live:
            if edited_columns and not self._is_removal(row):
                edit = self._later_edits.get(topic, {}).get("status")
                cause = f" ({edit.author}: {edit.summary})" if edit else ""
                label = self._current.get_label(topic)
                self.plan.warnings.append(f"Row {row.line:,} is skipped: “{label}” has left the tree{cause}.")
            return
        for column in edited_columns:
            self._add_change(row, topic, column)

    def add_missing_rows(self) -> None:
        listed = set(self.plan.order)
        for _, state in self._base.walk_topics():
            if state.id not in listed and state.id in self._current.live:
                label, conflict = self._current.get_label(state.id), self._find_removal_conflict(state.id)
                self.plan.missing.append(
                    CellChange(None, state.id, label, MISSING_ROW, "", TopicStatus.RETIRED, None, conflict)
                )

    def _check_identity(self, row: SheetRow, topic: int) -> None:
        is_known = topic in (self._current.topics if self._sheet.version is None else self._base.live)
        if not is_known:
            raise UserError(f"The outline had no topic with the Id {topic}. Leave it empty for a new topic.")
        # Sorting only some columns separates ids from their rows. The URI base may have changed since.
        uri, own_uri = row.cells.get("uri", ""), self._current.topics[topic].own_uri
        if own_uri or self._sheet.version is None:
            is_same_topic = not uri.isascii() or uri == self._current.get_uri(topic)
        else:
            is_same_topic = uri.endswith(tuple(f"{separator}{topic}" for separator in "/#:"))
        if uri and not is_same_topic:
            raise UserError(f"The URI {uri[:200]} is not that of topic {topic}. Ids and URIs cannot change.")

    def _is_removal(self, row: SheetRow) -> bool:
        status = _STATUSES.get(row.cells.get("status", "").casefold())
        return bool(row.cells.get("merge")) or status == TopicStatus.RETIRED

    def _is_edited(self, row: SheetRow, topic: int, column: str, exported: str) -> bool:
        old, new = normalize_text(exported), normalize_text(row.cells[column])
        if column == "status":
            return bool(new) and _STATUSES.get(new.casefold()) != old
        if old == new:
            return False
        if is_automatic_conversion(old, new):
            label = self._current.get_label(topic)
            self.plan.conversions.append(CellChange(row.line, topic, label, column, exported, new, new))
            return False
        if column == "parent":
            return self._resolver.resolve_reference(new) != self._base.topics[topic].parent
        return True

    def _resolve_live_topic(self, row: SheetRow, column: str) -> int | None:
        topic = self._resolver.resolve_reference(row.cells.get(column, ""))
        if topic is None or topic < 0 or topic in self._current.live:
            return topic
        successor = self._current.resolve_successor(topic)
        replacement = f"“{self._current.get_label(successor)}”" if successor else _TOP_LEVEL
        problem = f"“{self._current.get_label(topic)}” has left the tree"
        if column == "merge" and successor is None:
            raise UserError(f"{problem}, so nothing can be merged into it.")
        self.plan.warnings.append(f"Row {row.line:,}: {problem}, so {replacement} is used instead.")
        return successor

    def _parse_cell(self, row: SheetRow, column: str) -> Any:
        text = row.cells[column]
        if column in ("parent", "merge"):
            return self._resolve_live_topic(row, column)
        if column == "status":
            if text.casefold() not in _STATUSES:
                raise UserError(f"The status must be proposed, ratified or retired, not “{text[:40]}”.")
            return _STATUSES[text.casefold()]
        return clean_name(text) if column == "name" or (column == "notation" and text) else clean_note(text)

    def _add_change(self, row: SheetRow, topic: int, column: str) -> None:
        value = self._parse_cell(row, column)
        if topic < 0 and self._is_removal(row):
            raise UserError("A new topic cannot be retired or merged. Delete its row instead.")
        if value == topic:
            raise UserError(f"The column “{HEADINGS[column]}” names the row’s own topic.")
        text = (row.cells[column] or _TOP_LEVEL) if column in ("parent", "merge") else value
        if topic < 0:
            self.plan.changes.append(CellChange(row.line, topic, row.cells["name"], column, "", text, value))
            return
        cells = self._formatter.format_cells(topic)
        current = cells.get(column, "")
        if column == "merge" or (column, value) == ("status", TopicStatus.RETIRED):
            conflict = self._find_removal_conflict(topic)
        elif column == "parent":
            parent, current = self._current.topics[topic].parent, current or _TOP_LEVEL
            if value == parent:
                return
            conflict = (
                self._later_edits[topic]["parent"] if parent != self._base.topics[topic].parent else None
            )
        else:
            if normalize_text(current) == normalize_text(value):
                return
            exported = (
                self._base_formatter.format_cells(topic) if topic in self._base.live else _NEW_TOPIC_CELLS
            )
            is_changed = current != exported[column]
            edits = self._later_edits.get(topic, {})
            # A change of the labels can make another language's text the displayed one.
            conflict = edits.get(COLUMN_PROPERTIES[column], edits.get("labels")) if is_changed else None
        self.plan.changes.append(
            CellChange(row.line, topic, cells["name"], column, current, text, value, conflict)
        )

    def _find_removal_conflict(self, topic: int) -> LaterEdit | None:
        """Return the latest edit since the export that changed `topic`, pinned documents or added a child."""
        base, current = self._base.topics[topic], self._current.topics[topic]
        edits = [
            edit
            for name, edit in self._later_edits.get(topic, {}).items()
            if name == "pinned"
            or (name not in _IGNORED_ON_REMOVAL and getattr(base, name) != getattr(current, name))
        ]
        new_children = set(self._current.get_children(topic)) - set(self._base.get_children(topic))
        edits += [max(self._later_edits[child].values()) for child in new_children]
        return max(edits, default=None)
