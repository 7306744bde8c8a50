"""What to analyse, and how. Pages build these from their URL, the API takes them, and pins store them."""

from typing import Annotated, Literal

from ninja import Field

from scattergather.core.web.requests import MAX_INTEGER
from scattergather.core.web.schemas import RequestBody
from scattergather.exploration.analyses.quotations import MAX_QUOTATION_LENGTH
from scattergather.exploration.analyses.sources import encode_selector
from scattergather.exploration.analyses.tables import MAX_COLUMN_COUNT, PercentBase
from scattergather.exploration.steps.services.criteria import Criteria

MAX_CHOSEN_TERM_COUNT = 40
MAX_RESULT_COUNT = MAX_COLUMN_COUNT
MAX_PERIODS_LENGTH = 2400

Id = Annotated[int, Field(ge=0, le=MAX_INTEGER)]
ResultCount = Annotated[int, Field(ge=1, le=MAX_RESULT_COUNT)]
Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]
Periods = Annotated[
    str,
    Field(
        max_length=MAX_PERIODS_LENGTH,
        description="auto, day, week, month, quarter, year, decade, `5 years`, or `..2014, 2015..`.",
    ),
]
AnalysisKind = Literal[
    "overview", "card", "trends", "timeline", "comparison", "table", "reading", "quotation"
]


class SetSpec(RequestBody):
    """The documents that meet all of these conditions."""

    step: Id | None = Field(
        default=None, description="A step of the same session. By default, the analysed one."
    )
    cluster: Id | None = None
    subgroup: Id | None = None
    tree: Id | None = None
    topic: Id | None = Field(default=None, description="A topic of `tree`, with its narrower topics.")
    query: str = ""
    fields: dict[str, list[str]] = Field(
        default={}, description='Exact values, such as {"region": ["North"]}.'
    )
    since: str | int = ""
    until: str | int = ""
    periods: Periods = Field(default="", description="Only dates that lie wholly within one of these ranges.")
    tags: list[Id] = []

    def to_criteria(self) -> Criteria:
        return Criteria(self.query, self.fields, str(self.since), str(self.until), self.tags)

    def to_selector(self) -> str:
        """Return the query string that `parse_selector` reads."""
        values = self.model_dump(exclude_defaults=True, exclude={"query", "fields", "tags"})
        fields = {f"f.{name}": field_values for name, field_values in self.fields.items()}
        return encode_selector(**values, **fields, q=self.query or (), tag=self.tags)


class AnalysisSpec(RequestBody):
    """Each kind ignores the parameters of the others."""

    kind: AnalysisKind
    documents: SetSpec = Field(default_factory=SetSpec, description="For a card, it names the cluster.")
    other: SetSpec | None = Field(
        default=None, description="To compare with. By default, the rest of the step."
    )
    periods: Periods = ""
    terms: list[Name] = Field(
        default=[], max_length=MAX_CHOSEN_TERM_COUNT, description="To chart, instead of trends."
    )
    field: Name = Field(
        default="", description="A table's columns, or the numbers that order a reading list."
    )
    percent: PercentBase | None = None
    tree: Id | None = Field(default=None, description="Use this tree's topics as a table's rows.")
    topic: Id | None = Field(
        default=None, description="The parent of those topics. By default, the top level."
    )
    count: ResultCount | None = Field(default=None, description="The number of terms, columns or documents.")
    number: Id | None = Field(default=None, description="The quoted document.")
    quotation: str = Field(
        default="", max_length=2 * MAX_QUOTATION_LENGTH, description="By default, its beginning."
    )
