"""Counts and cross-tabulations as the rows of spreadsheet sheets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scattergather.exploration.analyses import tables
from scattergather.exploration.analyses.sources import AnalysisSource, DocumentSet
from scattergather.spreadsheets import SUMMARY_SHEET_MARKER

MAX_TABLE_SHEET_COUNT = 20


class Share(float):
    """A fraction, which a spreadsheet shows as a percentage."""


class Heading(str):
    """Text that a spreadsheet shows in bold."""


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[Any]]


def build_count_sheet(documents: DocumentSet, groups: Sequence[DocumentSet]) -> Sheet:
    """The first column holds the cluster's index, as `cluster` does in the sheet of documents."""
    rows: list[list[Any]] = [
        [*map(Heading, [SUMMARY_SHEET_MARKER, "label", "subgroup", "documents", "share", "terms"])]
    ]
    for group in groups:
        for part in (group, *group.subgroups):
            share, subgroup = Share(part.size / documents.size), None if part is group else part.name
            rows.append([group.index, group.name, subgroup, part.size, share, "; ".join(part.terms)])
    return Sheet("Counts", [*rows, [None, Heading("All"), None, documents.size]])


def build_table_sheets(
    source: AnalysisSource, documents: DocumentSet, groups: Sequence[DocumentSet]
) -> list[Sheet]:
    return [
        _build_table_sheet(
            tables.build_table(source, documents, groups, name, column_count=tables.MAX_COLUMN_COUNT)
        )
        for name in tables.list_table_fields(source, documents)[:MAX_TABLE_SHEET_COUNT]
    ]


def _build_table_sheet(table: tables.TableBlock) -> Sheet:
    """Return the counts, then the shares of each column, then the marked cells and any means."""

    def build_header(title: str, *names: str) -> list[Any]:
        return [*map(Heading, [SUMMARY_SHEET_MARKER, title, *names])]

    names, sizes = [column.name for column in table.columns], [column.size for column in table.columns]
    counts: list[list[Any]] = []
    subgroup_counts: list[list[Any]] = []
    shares, marks, means = [], [], []
    for row in table.rows:
        label = f"Subgroup: {row.group.name}" if row.group.is_subgroup else row.group.name
        key, cell_counts = [row.group.index, label], [cell.count.documents for cell in row.cells]
        # Subgroups are listed apart, so that each column of counts adds up.
        (subgroup_counts if row.group.is_subgroup else counts).append([*key, *cell_counts, row.group.size])
        cell_shares = [Share(count / size) for count, size in zip(cell_counts, sizes, strict=True)]
        shares.append([*key, *cell_shares, Share(row.total.share)])
        marks.append([*key, *({1: "high", -1: "low"}.get(cell.direction) for cell in row.cells)])
        if row.mean:
            means.append([*key, row.mean.mean, row.mean.size, row.mean.margin])
    rows = [
        *[
            build_header("Documents", *names, "All"),
            *counts,
            [None, Heading("All"), *sizes, table.documents.size],
        ],
        *(
            [[], build_header("Documents in subgroups", *names, "All"), *subgroup_counts]
            if subgroup_counts
            else []
        ),
        *[[], build_header("Share of each column", *names, "All"), *shares],
        *[[], build_header("Unusual cells", *names), *marks],
    ]
    if means:
        rows += [[], build_header(table.field, "mean", "documents with a number", "95% margin"), *means]
    if table.has_more_values:
        rows += [[], [None, f"Only the {tables.MAX_COLUMN_COUNT} commonest values have columns."]]
    return Sheet(f"By {table.field}", rows)
