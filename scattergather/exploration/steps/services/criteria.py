"""Filtering documents by query, field values, dates and marks."""

import re
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from pyroaring import BitMap

from scattergather.documents.bitmaps import to_bitmap, to_rows, union_bitmaps
from scattergather.documents.services import indexing
from scattergather.errors import UserError
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.annotations.services.search_sets import SearchableMarks
from scattergather.search import queries

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

MAX_VALUE_COUNT = 200
MAX_TOTAL_VALUE_LENGTH = 20_000
MAX_NAME_VALUE_COUNT = 3
_MARK_OPERATOR = re.compile(r"\b(tag|is):", re.IGNORECASE)


@dataclass(frozen=True)
class Criteria:
    """A conjunction of conditions. The values of one field, and the tags, are alternatives."""

    query: str = ""
    fields: dict[str, list[str]] = field(default_factory=dict)
    since: str = ""
    until: str = ""
    tags: list[int] = field(default_factory=list)
    untagged: bool = False
    unread: bool = False
    # Marks are evaluated as of this version, so that marking a document does not shift an open list.
    marks_version: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "query", " ".join(self.query.replace("\0", " ").split()))
        values = [value for field_values in self.fields.values() for value in field_values]
        if (value_count := len(values) + len(self.fields) + len(self.tags)) > MAX_VALUE_COUNT:
            raise UserError(f"A filter can list at most {MAX_VALUE_COUNT} values, not {value_count}.")
        text = "".join([*self.fields, *values, self.since, self.until])
        if len(text) > MAX_TOTAL_VALUE_LENGTH:
            raise UserError(
                f"A filter's values can have at most {MAX_TOTAL_VALUE_LENGTH:,} characters together."
            )
        if "\0" in text:
            raise UserError("A filter cannot hold a NUL character.")

    def __bool__(self) -> bool:
        return bool(self.query) or self.has_filters

    @property
    def has_filters(self) -> bool:
        """Whether any condition other than `query` is set."""
        return bool(self.to_json().keys() - {"query"})

    @property
    def depends_on_marks(self) -> bool:
        return bool(self.tags or self.untagged or self.unread or _MARK_OPERATOR.search(self.query))

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value and name != "marks_version"}


@dataclass(frozen=True)
class CriteriaMatches:
    rows: Integers  # By descending score, or in import order without a query.
    members: BitMap
    name: str
    personal: bool  # Whether the criteria use the user's personal marks.


def find_matches(marks: VisibleMarks, criteria: Criteria, documents: BitMap) -> CriteriaMatches:
    marks = marks.load_version(criteria.marks_version)
    members = _filter_by_marks(marks, criteria, _filter_by_fields(marks, criteria, documents))
    tags = [marks.get_tag(tag_id, allow_empty=True) for tag_id in criteria.tags]
    is_personal = criteria.unread or criteria.untagged or not all(tag.shared for tag in tags)
    name = _format_criteria(criteria, [tag.name for tag in tags])
    if not criteria.query:
        return CriteriaMatches(to_rows(members), members, name, is_personal)
    searchable_marks = SearchableMarks(marks)
    rows = queries.search_documents(
        marks.reader.collection, criteria.query, members, searchable_marks.sets
    ).rows
    return CriteriaMatches(rows, to_bitmap(rows), name, is_personal or searchable_marks.uses_personal_marks)


def _filter_by_fields(marks: VisibleMarks, criteria: Criteria, members: BitMap) -> BitMap:
    if not (criteria.fields or criteria.since or criteria.until):
        return members
    fields = indexing.open_index(marks.reader.collection).fields
    for name, values in criteria.fields.items():
        if not len(fields.get_column(name).rows):
            raise UserError(f"No document has a field called {name[:80]!r}.")
        members = members & to_bitmap(fields.find_rows_with_values(name, values))
    if criteria.since or criteria.until:
        members = members & to_bitmap(fields.find_rows_in_date_range(criteria.since, criteria.until))
    return members


def _filter_by_marks(marks: VisibleMarks, criteria: Criteria, members: BitMap) -> BitMap:
    if criteria.tags or criteria.untagged:
        tagged_documents = union_bitmaps(
            marks.get_tag(tag_id, allow_empty=True).members for tag_id in criteria.tags
        )
        members = members & tagged_documents | (members - marks.tagged if criteria.untagged else BitMap())
    return members - marks.read if criteria.unread else members


def quote_query(query: str) -> str:
    """Return `query` in typographic quotes, or with its own quotes converted if it has any."""
    return re.sub(r'"([^"]*)"', r"“\1”", query) if '"' in query else f"“{query}”"


def _format_alternatives(values: list[str]) -> str:
    omitted_count = len(values) - MAX_NAME_VALUE_COUNT
    return " or ".join(
        [*values[:MAX_NAME_VALUE_COUNT], *([f"{omitted_count} more"] if omitted_count > 0 else [])]
    )


def _format_period(since: str, until: str) -> str:
    if since and until:
        return since if since == until else f"{since}–{until}"
    return f"from {since}" if since else until and f"until {until}"


def _format_criteria(criteria: Criteria, tags: list[str]) -> str:
    tag_parts = [
        f"tag: {_format_alternatives(tags)}" if tags else "",
        "untagged" if criteria.untagged else "",
    ]
    parts = [
        criteria.query and quote_query(criteria.query),
        _format_period(criteria.since, criteria.until),
        *(f"{name}: {_format_alternatives(values)}" for name, values in criteria.fields.items()),
        " or ".join(filter(None, tag_parts)),
        "unread" if criteria.unread else "",
    ]
    return ", ".join(filter(None, parts))
