"""Cross-tabulation of groups by a field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from scattergather.core.web.template_filters import format_percent
from scattergather.exploration.analyses import divisions
from scattergather.exploration.analyses.blocks import Block, format_field_name
from scattergather.exploration.analyses.sources import AnalysisSource, Count, DocumentSet, expand_subgroups

if TYPE_CHECKING:
    from clustering.analysis.contingency import GroupMean

DEFAULT_COLUMN_COUNT = 12
MAX_COLUMN_COUNT = 50
MAX_AUTO_PERIOD_COUNT = 10
MAX_KEY_CELL_COUNT = 5
MAX_DEFAULT_TABLE_COUNT = 4
MAX_CANDIDATE_FIELD_COUNT = 24
MIN_DEFAULT_COVERAGE = 0.6
MIN_DEFAULT_VARIETY = 0.1  # The share of the documents in columns other than the largest.
BIBLIOGRAPHIC_NUMBERS = {"volume", "issue", "pages", "number"}

PercentBase = Literal["column", "row"]


@dataclass(frozen=True)
class Cell:
    count: Count  # Out of its column or its row, according to the table's `percent`.
    expected: float
    direction: int  # 1 if it is unusually high, -1 if unusually low.


@dataclass(frozen=True)
class TableRow:
    group: DocumentSet
    total: Count
    cells: list[Cell]
    mean: GroupMean | None


@dataclass(frozen=True)
class TableBlock(Block):
    kind = "table"
    field: str
    row_noun: str
    percent: PercentBase
    columns: list[DocumentSet]
    has_more_values: bool
    rows: list[TableRow]
    mean: GroupMean | None  # Of all `documents`, for a numeric field.

    @property
    def field_label(self) -> str:
        return format_field_name(self.field)

    @property
    def title(self) -> str:
        return f"The {self.row_noun}s by {self.field_label}"

    @property
    def column_totals(self) -> list[tuple[str, Count]]:
        return [(column.name, column.count_within(self.documents)) for column in self.columns]

    @property
    def total(self) -> Count:
        return self.documents.count_within(self.documents)

    @property
    def min_header_length(self) -> int:
        """The width in characters that the column headings need if their words stay whole."""
        return sum(max(4, *map(len, column.name.split())) for column in self.columns)

    @property
    def has_marks(self) -> bool:
        return any(entry and entry.direction for row in self.rows for entry in (row.mean, *row.cells))

    @property
    def unusual_cells(self) -> list[tuple[TableRow, DocumentSet, Cell]]:
        """The marked cells of named groups and values, most unusual first."""
        cells = [
            (row, column, cell)
            for row in self.rows
            for column, cell in zip(self.columns, row.cells, strict=True)
            if cell.direction and not (row.group.is_residual or column.is_residual)
        ]
        return sorted(
            cells,
            key=lambda entry: -((entry[2].count.documents - entry[2].expected) ** 2) / entry[2].expected,
        )

    @property
    def key_points(self) -> list[str]:
        if not self.has_marks:
            return [f"The {self.row_noun}s do not differ clearly by {self.field_label}."]
        if self.mean and self.mean.mean is not None:
            return self._describe_means(self.mean.mean)
        points: dict[str, str] = {}
        for row, column, cell in self.unusual_cells:
            if cell.direction > 0 and len(points) < MAX_KEY_CELL_COUNT:
                points.setdefault(
                    column.name,
                    f"Where {self.field_label} is {column.name}, “{row.group.name}” has "
                    f"{format_percent(cell.count.documents / column.size)} of the documents, "
                    f"against {format_percent(row.total.share)} overall.",
                )
        return list(points.values())

    def _describe_means(self, overall_mean: float) -> list[str]:
        parts = []
        for word, direction in ("highest", 1), ("lowest", -1):
            means = {
                row.group.name: row.mean.mean or 0
                for row in self.rows
                if row.mean and row.mean.direction == direction and not row.group.is_residual
            }
            if means:
                name = max(means, key=lambda name: direction * means[name])
                parts.append(f"{word} for “{name}” ({format_mean(means[name])})")
        sentence = f"The mean {self.field_label} is {format_mean(overall_mean)}. It is clearly "
        return [sentence + " and ".join(parts) + "."] if parts else []


def format_mean(mean: float) -> str:
    magnitude = abs(mean)
    return f"{mean:.2g}" if magnitude < 0.1 else f"{mean:,.{(magnitude < 1000) + (magnitude < 10)}f}"


def build_table(
    source: AnalysisSource,
    documents: DocumentSet,
    groups: Sequence[DocumentSet],
    field: str,
    *,
    percent: PercentBase | None = None,
    periods: str = "",
    column_count: int = DEFAULT_COLUMN_COUNT,
    row_noun: str = "group",
) -> TableBlock:
    """Return `groups`, which are subsets of `documents`, and their subgroups by `field`.

    By default a cell is a share of its column, or of its row if `field` is numeric.
    """
    import numpy as np

    from clustering.analysis.contingency import compute_means, find_unusual_cells

    groups = expand_subgroups(groups)
    if divisions.is_date_field(field):
        timeline = divisions.divide_by_period(source, documents, periods, MAX_AUTO_PERIOD_COUNT)
        columns, has_more = [period for period in timeline.sets if period.members], False
    else:
        columns, has_more = divisions.divide_by_field(source, documents, field, column_count)
    means: list[GroupMean | None] = [None] * (len(groups) + 1)
    if is_numeric := divisions.is_numeric_field(source, field):
        row_sets = [group.rows for group in (*groups, documents)]
        means = [*compute_means(source.index.fields.get_numbers(field), row_sets, documents.rows)]
    percent = percent or ("row" if is_numeric else "column")
    counts = [
        [
            group.count_within(column) if percent == "column" else column.count_within(group)
            for column in columns
        ]
        for group in groups
    ]
    expected, directions = find_unusual_cells(
        np.array([[count.documents for count in row] for row in counts], int).reshape(
            len(groups), len(columns)
        ),
        np.array([group.size for group in groups], int),
        np.array([column.size for column in columns], int),
        documents.size,
    )
    rows = [
        TableRow(group, group.count_within(documents), list(map(Cell, *cells, strict=True)), mean)
        for group, mean, *cells in zip(
            groups, means, counts, expected.tolist(), directions.tolist(), strict=False
        )
    ]
    return TableBlock(documents, field, row_noun, percent, columns, has_more, rows, means[-1])


def list_table_fields(source: AnalysisSource, documents: DocumentSet) -> list[str]:
    """Return the fields likely to make a useful table: those with few values, then dates and numbers."""
    fields = source.index.fields
    facets = [
        name for name in fields.list_facets(MAX_CANDIDATE_FIELD_COUNT) if name not in fields.numeric_names
    ]
    coverages = {}
    for name in facets:
        counts = [count for _, count in fields.count_values(name, documents.rows, DEFAULT_COLUMN_COUNT)]
        # What the columns after the first hold: little if the field is nearly constant, or nearly unique.
        coverages[name] = sum(counts[1:]) / max(documents.size, 1)
    numbers = [name for name in fields.numeric_names if name.lower() not in BIBLIOGRAPHIC_NUMBERS]
    dates = [name for name in fields.names if divisions.is_date_field(name)][:1]
    return [
        *sorted((name for name in facets if coverages[name]), key=lambda name: -round(coverages[name], 1)),
        *(dates if fields.days[documents.rows].any() else []),
        *numbers[:MAX_CANDIDATE_FIELD_COUNT],
    ]


def build_default_tables(
    source: AnalysisSource, documents: DocumentSet, groups: Sequence[DocumentSet]
) -> list[TableBlock]:
    """Return the tables in which the groups differ most, among those with few columns that hold most rows."""
    tables = []
    for name in list_table_fields(source, documents):
        if not divisions.is_date_field(name):
            table = build_table(source, documents, groups, name)
            sizes = sorted(column.size for column in table.columns if not column.is_residual)
            is_varied = sum(sizes[:-1]) >= MIN_DEFAULT_VARIETY * documents.size
            if is_varied and sum(sizes) >= MIN_DEFAULT_COVERAGE * documents.size:
                tables.append(table)
    tables.sort(key=lambda table: (not table.has_marks, bool(table.mean), -len(table.unusual_cells)))
    # A numeric field, such as a rating, keeps its place however many other fields differ.
    first_numeric = [table for table in tables if table.mean and table.has_marks][:1]
    selected = tables[:MAX_DEFAULT_TABLE_COUNT]
    return selected + [table for table in first_numeric if all(table is not other for other in selected)]
