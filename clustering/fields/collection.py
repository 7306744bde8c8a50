"""The metadata of a whole collection."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from clustering.errors import ClusteringError
from clustering.fields.column import BoolMask, Column, Indices, are_mostly_numbers
from clustering.fields.dates import UNDATED, parse_date_bounds
from clustering.fields.overrepresentation import OverrepresentedValue, find_overrepresented_values
from clustering.fields.periods import AUTO, MAX_PERIOD_COUNT, Period, build_periods, find_period_indices
from clustering.fields.segment import DATE_FIELDS, FieldSegment, normalize_field_name
from clustering.fields.word_finder import split_folded_words

IDENTIFIER_FIELDS = ("id", "doi", "url")
_NON_FACET_FIELDS = {*IDENTIFIER_FIELDS, *DATE_FIELDS, "title"}
_QUESTION_FIELD = "surveyquestion"  # Present if each answer of a survey response is a document.
_PREFERRED_FACETS = (_QUESTION_FIELD, "authors", "source", "subjects", "language", "folder")
_MIN_FACET_COVERAGE = 0.02
_MIN_REPEAT_FRACTION = 0.1
_MAX_MEAN_VALUE_LENGTH = 200
_MAX_NUMERIC_VALUES = 50
_MAX_FACET_CANDIDATES = 60
_NUMERIC_SAMPLE_SIZE = 200
_IDENTIFIER = re.compile(r"(?i:[\W_]id|^(pmid|isbn|issn|passage(_of)?))$|[a-z]I[dD]$")


class YearHistogram(NamedTuple):
    """Document counts by group and year."""

    years: Indices  # Consecutive years, shape (n_years,).
    documents: Indices  # Shape (n_groups, n_years).


def build_row_mask(rows: ArrayLike | None, row_count: int) -> BoolMask:
    """Return a boolean mask, shape (row_count,), that is true at `rows`, or everywhere if `rows` is None."""
    mask = np.full(row_count, rows is None)
    if rows is not None:
        numbers = np.asarray(rows, np.intp)
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < row_count:
            raise ClusteringError(
                f"Rows must be numbers from 0 to {row_count - 1}, "
                f"but range from {numbers.min()} to {numbers.max()}."
            )
        mask[numbers] = True
    return mask


class Fields:
    """The metadata in `segments` for `row_count` documents. Columns load lazily; instances are thread-safe.

    Field names and values are case-insensitive. An unknown field has no values.
    """

    def __init__(self, segments: Sequence[FieldSegment], row_count: int) -> None:
        self.segments = tuple(segments)
        self.size = row_count
        self._columns: dict[str, Column] = {}

    @cached_property
    def _current_masks(self) -> list[BoolMask]:
        """For each segment, the mask of documents that no later segment replaces."""
        latest = np.full(self.size, -1, np.int32)
        for position, segment in enumerate(self.segments):
            latest[segment.numbers] = position
        return [latest[segment.numbers] == position for position, segment in enumerate(self.segments)]

    @cached_property
    def _names(self) -> dict[str, str]:
        names = sorted({name for segment in self.segments for name in segment.names.to_pylist()})
        return {normalize_field_name(name): name for name in names}

    @cached_property
    def names(self) -> list[str]:
        """The field names, sorted by normalized name."""
        return [self._names[key] for key in sorted(self._names)]

    def get_column(self, name: str) -> Column:
        """Return the cached column of the field `name`. All unknown fields share one empty column."""
        key = normalize_field_name(name)
        if key not in self._names:
            return self._empty_column
        if column := self._columns.get(key):
            return column
        rows, codes, values, offset = [], [], [], 0
        for segment, is_current in zip(self.segments, self._current_masks, strict=True):
            owner_indices, segment_codes, segment_values = segment.get_entries(key, is_current)
            rows.append(segment.numbers[owner_indices].astype(np.intp))
            codes.append(segment_codes.astype(np.intp) + offset)
            values.append(segment_values)
            offset += len(segment_values)
        column = Column(np.concatenate(rows), np.concatenate(codes), pa.concat_arrays(values), self.size)
        return self._columns.setdefault(key, column)

    @cached_property
    def _empty_column(self) -> Column:
        return Column(np.empty(0, np.intp), np.empty(0, np.intp), pa.array([], pa.large_string()), self.size)

    @cached_property
    def days(self) -> NDArray[np.int32]:
        """Each document's `date`, or else `year`, as YYYYMMDD or UNDATED, shape (n_documents,)."""
        days = np.full(self.size, UNDATED, np.int32)
        for segment in self.segments:
            days[segment.numbers] = segment.days
        return days

    @cached_property
    def last_days(self) -> NDArray[np.int32]:
        """The last day of each date in `days`: 20011231 for a document dated only "2001"."""
        last_days = np.full(self.size, UNDATED, np.int32)
        for segment in self.segments:
            last_days[segment.numbers] = segment.compute_last_days()
        return last_days

    def match_date_range(self, first_day: int, last_day: int) -> BoolMask:
        """Return the mask of documents whose date overlaps the inclusive range, shape (n_documents,)."""
        return (self.last_days >= first_day) & (self.days <= last_day)

    def assign_periods(self, rows: ArrayLike, periods: str, max_count: int) -> tuple[Indices, list[Period]]:
        """Return the period index of each of `rows`, shape (n_rows,), and up to `max_count` periods.

        `periods` is as for `build_periods`. A row whose date lies within no single period gets -1.
        """
        rows = np.asarray(rows, np.intp)
        first_days, last_days = self.days[rows], self.last_days[rows]
        result = build_periods(first_days, last_days, periods, max_count)
        return find_period_indices(result, first_days, last_days), result

    def list_facets(self, limit: int = 12) -> list[str]:
        """Return up to `limit` field names suitable as filters, standard fields first. Dates are excluded."""
        return self._facets[:limit]

    @cached_property
    def _facets(self) -> list[str]:
        entries: Counter[str] = Counter()
        for segment in self.segments:
            lengths = np.diff(segment.starts).tolist()
            for key, fields in segment.fields_by_key.items():
                entries[key] += sum(lengths[field] for field in fields)
        keys = [key for key in entries if entries[key] >= _MIN_FACET_COVERAGE * self.size]
        rank = {key: position for position, key in enumerate(_PREFERRED_FACETS)}
        keys.sort(key=lambda key: (rank.get(key, len(rank)), -min(entries[key], self.size), key))
        candidates = [key for key in keys if key not in _NON_FACET_FIELDS][:_MAX_FACET_CANDIDATES]
        return [self._names[key] for key in candidates if self._is_useful_facet(key)]

    def _is_useful_facet(self, key: str) -> bool:
        column = self.get_column(key)
        if not len(column.rows) or pc.mean(pc.utf8_length(column.values)).as_py() > _MAX_MEAN_VALUE_LENGTH:
            self._columns.pop(key, None)  # Evict free text, which is large and rarely needed again.
            return False
        counts = column.merged.count_codes()
        used = np.flatnonzero(counts)
        is_nearly_unique = len(used) > (1 - _MIN_REPEAT_FRACTION) * counts.sum()
        if _QUESTION_FIELD in self._names and key != _QUESTION_FIELD:
            # A response's id and timestamp repeat in each of its answers.
            response_count = np.count_nonzero(self.get_column("passage_of").merged.count_codes())
            is_nearly_unique |= key == "passage" or bool(
                0 < response_count < len(used) / (1 - _MIN_REPEAT_FRACTION)
            )
        is_constant = counts[used].min() == self.size
        is_measurement = len(used) > _MAX_NUMERIC_VALUES and column.merged.is_numeric()
        return not (is_nearly_unique or is_constant or is_measurement)

    @cached_property
    def numeric_names(self) -> list[str]:
        """The fields that hold numbers, other than dates and identifiers."""
        samples: dict[str, list[pa.Array]] = defaultdict(list)
        for segment in self.segments:
            for key, (field, *_) in segment.fields_by_key.items():
                codes = segment.codes[slice(*segment.starts[field : field + 2])]
                samples[key].append(segment.values.take(codes[:: len(codes) // _NUMERIC_SAMPLE_SIZE + 1]))
        return [
            self._names[key]
            for key in sorted(samples.keys() - _NON_FACET_FIELDS)
            if are_mostly_numbers(pa.concat_arrays(samples[key])) and not _IDENTIFIER.search(self._names[key])
        ]

    def get_numbers(self, name: str) -> NDArray[np.float64]:
        """Return each document's largest number in field `name`, or NaN, shape (n_documents,)."""
        column, numbers = self.get_column(name), np.full(self.size, np.nan)
        np.fmax.at(numbers, column.rows, column.numeric[column.codes])
        return numbers

    def sort_by_number(self, name: str, rows: ArrayLike, descending: bool = True) -> Indices:
        """Return `rows` stably sorted by the numeric field `name`. Rows without a number are last."""
        rows, numbers = np.asarray(rows, np.intp), self.get_numbers(name)
        if np.isnan(numbers).all():
            raise ClusteringError(f"No document has a number in a field called {name[:80]!r}.")
        order = np.argsort(-numbers[rows] if descending else numbers[rows], kind="stable")
        return np.asarray(rows[order])

    def count_values(
        self, name: str, rows: ArrayLike | None = None, limit: int | None = None, containing: str = ""
    ) -> list[tuple[str, int]]:
        """Return up to `limit` (value, document count) pairs of field `name` in `rows`, most frequent first.

        Each word of `containing` must be a prefix of a word in the value.
        """
        column = self.get_column(name).merged
        counts = column.count_codes(build_row_mask(rows, self.size))
        for word in split_folded_words(containing):
            counts = counts * build_row_mask(column.finder.find([[word]], prefix=True), len(counts))
        codes = column.find_most_common(counts, limit)
        return list(zip(column.get_values(codes), counts[codes].tolist(), strict=True))

    def find_rows_with_values(self, name: str, values: Iterable[object]) -> Indices:
        """Return the sorted rows whose field `name` equals any of `values`."""
        column = self.get_column(name)
        return np.flatnonzero(
            column.match_rows(column.find_codes([values] if isinstance(values, str) else values))
        )

    def find_rows_in_date_range(self, first: str | int | None, last: str | int | None) -> Indices:
        """Return the rows whose date overlaps the range from `first` to `last` inclusive.

        A bound is 1990, "2001-03" or None for open.
        """
        return np.flatnonzero(self.match_date_range(*parse_date_bounds(first, last)))

    def count_years(self, rows: ArrayLike | None = None) -> list[tuple[int, int]]:
        """Return (year, document count) for `rows`, from the first to the last year, without gaps."""
        years, documents = self.count_years_by_group([np.arange(self.size) if rows is None else rows])
        return list(zip(years.tolist(), documents[0].tolist(), strict=True))

    def count_years_by_group(self, groups: Sequence[ArrayLike]) -> YearHistogram:
        """Return histograms of the rows in each of `groups` over one range of years.

        Undated rows are omitted.
        """
        totals = np.zeros((len(groups), 10_000), np.intp)
        for group, rows in enumerate(groups):
            totals[group] = np.bincount(self.days[np.asarray(rows, np.intp)] // 10_000, minlength=10_000)
        present_years = np.flatnonzero(totals[:, 1:].any(axis=0)) + 1
        years = np.arange(present_years[0], present_years[-1] + 1) if len(present_years) else present_years
        return YearHistogram(years, totals[:, years])

    def find_overrepresented_values(
        self, name: str, groups: Sequence[ArrayLike], limit: int = 3
    ) -> list[list[OverrepresentedValue]]:
        """Return, for each of the disjoint `groups`, up to `limit` values of field `name`.

        The values are significantly more frequent in the group than in the union of all groups.
        """
        return find_overrepresented_values(self.get_column(name).merged, groups, limit)

    def validate_periods(self, name: str, rows: ArrayLike, periods: str) -> None:
        """Raise `QueryError` if `partition_rows` would reject `periods`, without assigning any row."""
        if normalize_field_name(name) in DATE_FIELDS and periods.strip().lower() != AUTO:
            rows = np.asarray(rows, np.intp)
            build_periods(self.days[rows], self.last_days[rows], periods, MAX_PERIOD_COUNT)

    def partition_rows(
        self, name: str, rows: ArrayLike, limit: int = 8, periods: str = ""
    ) -> tuple[Indices, list[str | None]]:
        """Partition `rows` by the `limit` most frequent values of field `name`, or a date by `periods`.

        Return labels, shape (n_rows,), and each label's value. A row with several values takes the most
        frequent. All other rows share a last label whose value is None. No label is unused.
        """
        rows = np.asarray(rows, np.intp)
        if periods and normalize_field_name(name) in DATE_FIELDS:
            max_count = limit if periods.strip().lower() == AUTO else MAX_PERIOD_COUNT
            indices, all_periods = self.assign_periods(rows, periods, max_count)
            used, labels = np.unique(indices % (len(all_periods) + 1), return_inverse=True)
            period_labels = [*(period.label for period in all_periods), None]
            return labels, [period_labels[index] for index in used]
        column = (
            self._year_column if normalize_field_name(name) in DATE_FIELDS else self.get_column(name).merged
        )
        codes = column.find_most_common(column.count_codes(build_row_mask(rows, self.size)), limit)
        ranks = np.full(len(column.values), len(codes), np.intp)
        ranks[codes] = np.arange(len(codes))
        best_ranks = np.full(self.size, len(codes), np.intp)
        np.minimum.at(best_ranks, column.rows, ranks[column.codes])
        is_nonempty = np.bincount(best_ranks[rows], minlength=len(codes) + 1) > 0
        values = [*column.get_values(codes), None]
        return (np.cumsum(is_nonempty) - 1)[best_ranks[rows]], [
            values[part] for part in np.flatnonzero(is_nonempty)
        ]

    @cached_property
    def _year_column(self) -> Column:
        rows = np.flatnonzero(self.days)
        years = pa.array(np.arange(10_000)).cast(pa.large_string())
        return Column(rows, (self.days[rows] // 10_000).astype(np.intp), years, self.size)

    def group_rows_by_shared_value(self, name: str, rows: ArrayLike | None = None) -> list[Indices]:
        """Return the rows for each value of field `name` shared by several `rows`, ordered by first row."""
        column = self.get_column(name).merged
        row_mask = build_row_mask(rows, self.size)
        is_shared = row_mask[column.rows] & (column.count_codes(row_mask) > 1)[column.codes]
        pairs = np.sort(column.codes[is_shared] << 32 | column.rows[is_shared])
        groups = np.split(pairs & 0xFFFFFFFF, np.flatnonzero(np.diff(pairs >> 32)) + 1)
        return sorted((group for group in groups if len(group)), key=lambda group: group.tolist())
