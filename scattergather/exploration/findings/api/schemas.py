"""The JSON form of each analysis block."""

from ninja import Field, Schema

from scattergather.exploration.analyses.sources import Count
from scattergather.exploration.analyses.tables import TableBlock, TableRow
from scattergather.exploration.analyses.trends import Series, TimeBlock, TimelineBlock


class CountOut(Schema):
    documents: int
    total: int
    share: float
    query: str = Field(description="Append it to `/sessions/ID/documents?` to list these documents.")


class NamedCountOut(Schema):
    label: str
    count: CountOut


class PeriodOut(NamedCountOut):
    since: str
    until: str


class MeanOut(Schema):
    mean: float | None
    size: int = Field(description="The number of documents that have a number.")
    margin: float | None = Field(description="Half of the 95% confidence interval.")
    direction: int = Field(description="1 or -1 if it is significantly above or below the others.")


class CitationOut(Schema):
    number: int = Field(validation_alias="document.number")
    id: str = Field(validation_alias="document.source_id")
    title: str = Field(validation_alias="document.heading")
    byline: str


class QuotationOut(Schema):
    text: str
    document: CitationOut = Field(validation_alias="shown")


class SeriesOut(Schema):
    counts: list[int] = Field(validation_alias="document_counts", description="One for each period.")
    shares: list[float]
    before: CountOut
    after: CountOut
    before_label: str
    after_label: str
    direction: int = Field(description="1 for a significant rise, -1 for a fall, otherwise 0.")


class TermSeriesOut(SeriesOut):
    term: str = Field(validation_alias="subject.name")


class ClusterSeriesOut(SeriesOut):
    index: int = Field(validation_alias="subject.index")
    subgroup: int | None = Field(validation_alias="subject.subgroup_index")
    label: str = Field(validation_alias="subject.name")


class TimeOut(Schema):
    periods: list[PeriodOut]
    undated: int = Field(validation_alias="timeline.unassigned_count", description="In no single period.")

    @staticmethod
    def resolve_periods(block: TimeBlock) -> list[dict[str, object]]:
        return [
            {"label": label, "count": count, "since": period.bounds[0], "until": period.bounds[1]}
            for (label, count), period in zip(block.periods, block.timeline.periods, strict=True)
        ]


class TrendsOut(TimeOut):
    rising: list[TermSeriesOut]
    falling: list[TermSeriesOut]
    emerging: list[TermSeriesOut]
    vanishing: list[TermSeriesOut]
    chosen: list[TermSeriesOut]


class ClusterTrendsOut(TimeOut):
    clusters: list[ClusterSeriesOut]
    subgroups: list[ClusterSeriesOut]

    @staticmethod
    def resolve_clusters(block: TimelineBlock) -> list[Series]:
        return [series for series in block.groups if not series.subject.is_subgroup]

    @staticmethod
    def resolve_subgroups(block: TimelineBlock) -> list[Series]:
        return [series for series in block.groups if series.subject.is_subgroup]


class DifferenceOut(Schema):
    first: CountOut
    second: CountOut


class TermDifferenceOut(DifferenceOut):
    term: str = Field(validation_alias="text")
    example: QuotationOut | None


class ValueDifferenceOut(DifferenceOut):
    field: str
    value: str = Field(validation_alias="text")


class MeanDifferenceOut(Schema):
    field: str
    first: MeanOut
    second: MeanOut


class SetOut(Schema):
    name: str
    size: int


class ComparisonOut(Schema):
    first: SetOut = Field(validation_alias="documents")
    second: SetOut = Field(validation_alias="other")
    overlap: CountOut
    first_terms: list[TermDifferenceOut]
    second_terms: list[TermDifferenceOut]
    values: list[ValueDifferenceOut]
    means: list[MeanDifferenceOut]


class CellOut(Schema):
    count: CountOut
    expected: float
    direction: int = Field(description="1 if the count is unusually high, -1 if unusually low.")


class TableRowOut(Schema):
    index: int | None = Field(validation_alias="group.index")
    subgroup: int | None = Field(validation_alias="group.subgroup_index")
    label: str = Field(validation_alias="group.name")
    total: CountOut
    cells: list[CellOut]
    mean: MeanOut | None


class TableOut(Schema):
    field: str
    percent: str
    columns: list[NamedCountOut]
    has_more_values: bool
    rows: list[TableRowOut]
    subgroup_rows: list[TableRowOut]
    mean: MeanOut | None

    @staticmethod
    def resolve_rows(block: TableBlock) -> list[TableRow]:
        return [row for row in block.rows if not row.group.is_subgroup]

    @staticmethod
    def resolve_subgroup_rows(block: TableBlock) -> list[TableRow]:
        return [row for row in block.rows if row.group.is_subgroup]

    @staticmethod
    def resolve_columns(block: TableBlock) -> list[dict[str, str | Count]]:
        return [{"label": label, "count": count} for label, count in block.column_totals]


class ReadingEntryOut(Schema):
    document: CitationOut = Field(validation_alias="shown")
    subgroup: str
    share: float = Field(description="The subgroup's share of the documents.")
    value: str = Field(description="The document's number in `field`.")


class ReadingOut(Schema):
    entries: list[ReadingEntryOut]


class CardOut(Schema):
    index: int = Field(validation_alias="summary.group.index")
    label: str = Field(validation_alias="summary.group.name")
    count: CountOut = Field(validation_alias="summary.count")
    quotations: list[QuotationOut]
    reading: list[CitationOut]
