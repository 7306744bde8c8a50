"""Writing a tree's outline as a table. Drafted scope notes are not in it."""

import codecs
from collections.abc import Iterator

from scattergather.core.export_formats import ExportFormat
from scattergather.exploration.steps.formats import workbook
from scattergather.spreadsheets import encode_csv
from scattergather.topics.models import Tree
from scattergather.topics.services.outline_sheets.cells import HEADINGS, CellFormatter
from scattergather.topics.services.snapshot_cache import load_snapshot

_DEFAULT_WIDTH = 12
_WIDTHS = {"id": 6, "level": 6, "name": 45, "parent": 35, "note": 70, "alternatives": 30, "version": 20}


def _build_rows(tree: Tree) -> list[list[object]]:
    snapshot, members = load_snapshot(tree), tree.collection.members
    formatter = CellFormatter(snapshot)
    rows: list[list[object]] = [[*HEADINGS.values()]]
    for level, topic in snapshot.walk_topics():
        cells = {
            **formatter.format_cells(topic.id),
            "id": topic.id,
            "level": level + 1,
            "size": snapshot.subtree_members[topic.id].intersection_cardinality(members),
            "uri": snapshot.get_uri(topic.id),
            # In every row, so that it survives sorting, filtering and deleting rows.
            "version": f"tree {tree.pk} version {snapshot.version}",
        }
        rows.append([cells.get(column, "") for column in HEADINGS])
    return rows


def _write_workbook(tree: Tree) -> Iterator[bytes]:
    widths = [_WIDTHS.get(column, _DEFAULT_WIDTH) for column in HEADINGS]
    return iter([workbook.encode_table("Outline", _build_rows(tree), widths)])


def _write_csv(tree: Tree) -> Iterator[bytes]:
    content = encode_csv(map(str, row) for row in _build_rows(tree))
    return iter([codecs.BOM_UTF8 + content])  # Excel needs the BOM to read UTF-8.


FORMATS: dict[str, ExportFormat[[Tree]]] = {
    "xlsx": ExportFormat(
        "Excel workbook", "xlsx", workbook.CONTENT_TYPE, _write_workbook, stem_suffix="-outline"
    ),
    "csv": ExportFormat("CSV", "csv", "text/csv; charset=utf-8", _write_csv, stem_suffix="-outline"),
}
