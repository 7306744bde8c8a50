"""Division of documents by the values of a field, or by periods."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pyroaring import BitMap

from scattergather.core.languages import get_language_name
from scattergather.documents.bitmaps import to_bitmap, union_bitmaps
from scattergather.errors import UserError
from scattergather.exploration.analyses.sources import AnalysisSource, DocumentSet, encode_selector

if TYPE_CHECKING:
    from clustering.fields.periods import Period

MAX_AUTO_PERIOD_COUNT = 40
MAX_NUMBER_COLUMN_COUNT = 11  # A scale from 0 to 10.
_LEADING_NUMBER = re.compile(r"\D{0,9}(\d{1,9})")


@dataclass(frozen=True)
class Timeline:
    """`documents` divided into `periods`. `sets` holds the documents dated within each."""

    documents: DocumentSet
    periods: list[Period]
    sets: list[DocumentSet]
    has_unassigned_dates: bool  # Some dates lie outside the periods or, like a bare year, span several.

    @property
    def unassigned_count(self) -> int:
        return self.documents.size - sum(period.size for period in self.sets)

    def join_periods(self, start: int, end: int) -> DocumentSet:
        """Return the documents of `periods[start:end]` as one set."""
        members = union_bitmaps(part.members for part in self.sets[start:end])
        return _build_period_set(self.periods[start:end], members, self.documents, self.has_unassigned_dates)


def divide_by_period(
    source: AnalysisSource, documents: DocumentSet, periods: str = "", max_count: int | None = None
) -> Timeline:
    """Divide `documents` by `periods`, which is as for `clustering.fields.periods.build_periods`."""
    from clustering.fields.periods import AUTO, MAX_PERIOD_COUNT
    from clustering.numerics.sampling import group_indices_by_label

    fields, rows = source.index.fields, documents.rows
    is_auto = periods.strip().lower() in ("", AUTO)
    max_count = (max_count or MAX_AUTO_PERIOD_COUNT) if is_auto else MAX_PERIOD_COUNT
    indices, result = fields.assign_periods(rows, periods, max_count)
    unassigned, *groups = group_indices_by_label(indices + 1, len(result) + 1)
    has_unassigned_dates = bool(fields.days[rows[unassigned]].any())
    sets = [
        _build_period_set([period], to_bitmap(rows[group]), documents, has_unassigned_dates)
        for period, group in zip(result, groups, strict=True)
    ]
    return Timeline(documents, result, sets, has_unassigned_dates)


def _build_period_set(
    periods: list[Period], members: BitMap, documents: DocumentSet, has_unassigned_dates: bool
) -> DocumentSet:
    span = periods[0]._replace(last_day=periods[-1].last_day)
    # The ordinary date filter would also find the unassigned dates that overlap the span.
    selector = (
        encode_selector(periods=",".join("..".join(period.bounds) for period in periods))
        if has_unassigned_dates
        else encode_selector(since=span.bounds[0], until=span.bounds[1])
    )
    return DocumentSet(span.label, members, (*documents.selectors, selector))


def is_date_field(name: str) -> bool:
    from clustering.fields.segment import DATE_FIELDS, normalize_field_name

    return normalize_field_name(name) in DATE_FIELDS


def is_numeric_field(source: AnalysisSource, name: str) -> bool:
    from clustering.fields.segment import normalize_field_name

    return normalize_field_name(name) in map(normalize_field_name, source.index.fields.numeric_names)


def format_number(number: float) -> str:
    """Return `number` exactly, without an exponent."""
    import numpy as np

    return np.format_float_positional(number, trim="-")


def format_value(name: str, value: str) -> str:
    """Return `value`, or the language's name if the field `name` holds a language code."""
    return get_language_name(value) if name.lower() == "language" else value


def build_value_set(source: AnalysisSource, name: str, value: str) -> DocumentSet:
    """Return all documents whose field `name` has `value`."""
    members = to_bitmap(source.index.fields.find_rows_with_values(name, [value]))
    return DocumentSet(format_value(name, value), members, (encode_selector(**{f"f.{name}": value}),))


def divide_by_field(
    source: AnalysisSource, documents: DocumentSet, name: str, limit: int
) -> tuple[list[DocumentSet], bool]:
    """Return the subsets of `documents` for the `limit` commonest values of field `name`, and whether it has
    more. Numbers are in ascending order, and in ranges if there are many. A last set has those without it.
    """
    from clustering.analysis.contingency import divide_numbers

    fields, rows = source.index.fields, documents.rows
    column = fields.get_column(name)
    if not len(column.rows):
        raise UserError(f"No document has a field called {name[:80]!r}.")
    if is_numeric_field(source, name):
        numbers, sets, has_more = fields.get_numbers(name)[rows], [], False
        for low, high in divide_numbers(numbers, MAX_NUMBER_COLUMN_COUNT):
            first, last = format_number(low), format_number(high)
            members = to_bitmap(rows[(low <= numbers) & (numbers <= high)])
            selector = encode_selector(q=f'"{name}":{first}..{last}')
            sets.append(DocumentSet(first if low == high else f"{first} to {last}", members, (selector,)))
    else:
        values = [value for value, _ in fields.count_values(name, rows, limit + 1)]
        if all(map(_LEADING_NUMBER.match, values)):  # Bands, such as "18-24" and "65+".
            values[:limit] = sorted(values[:limit], key=lambda value: int(_LEADING_NUMBER.findall(value)[0]))
        sets, has_more = (
            [build_value_set(source, name, value) for value in values[:limit]],
            len(values) > limit,
        )
    missing = documents.members - to_bitmap(column.rows)
    sets.append(DocumentSet("Not given", missing, (encode_selector(q=f'-"{name}":*'),), is_residual=True))
    return [part for subset in sets if (part := subset.intersect(documents)).members], has_more
