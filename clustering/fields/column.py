"""The values of one field across a collection."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from clustering.fields.word_finder import WordFinder

BoolMask = NDArray[np.bool_]
Indices = NDArray[np.intp]
NUMBER_PATTERN = r"-?\d+(?:\.\d+)?"


def _fold_case(strings: pa.Array) -> pa.Array:
    if pc.all(pc.string_is_ascii(strings)).as_py():
        return pc.ascii_lower(strings)
    return pc.utf8_lower(pc.utf8_normalize(strings, "NFD"))


def are_mostly_numbers(strings: pa.Array) -> bool:
    """Return whether over 90% of `strings` are numbers."""
    return bool(np.mean(pc.match_substring_regex(strings, f"^{NUMBER_PATTERN}$").to_pylist()) > 0.9)


class Column:
    """A dictionary-encoded field: entry i gives document `rows[i]` the value `values[codes[i]]`."""

    def __init__(self, rows: Indices, codes: Indices, values: pa.Array, row_count: int) -> None:
        self.rows = rows
        self.codes = codes
        self.values = values
        self.size = row_count

    @cached_property
    def merged(self) -> Column:
        """This column with case variants merged into the most frequent spelling, once per document."""
        spellings = self.values.dictionary_encode()
        spelling_codes = spellings.indices.to_numpy()[self.codes]
        values = spellings.dictionary
        keys = _fold_case(values).dictionary_encode().indices.to_numpy()
        case_variants = np.flatnonzero(np.bincount(keys)[keys] > 1)
        occurrence_counts = np.bincount(spelling_codes, minlength=len(values))
        ranked = case_variants[_rank_by_count(occurrence_counts[case_variants], values.take(case_variants))]
        _, preferred = np.unique(keys[ranked], return_index=True)
        selected = np.empty(len(values), np.intp)
        selected[keys] = np.arange(len(values))
        selected[keys[ranked[preferred]]] = ranked[preferred]
        pairs = np.sort(self.rows << 32 | selected[keys][spelling_codes])
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        return Column(pairs >> 32, pairs & 0xFFFFFFFF, values, self.size)

    @cached_property
    def offsets(self) -> Indices:
        """Where each document's entries start in a merged column, shape (n_documents + 1,)."""
        return np.bincount(self.rows + 1, minlength=self.size + 1).cumsum()

    @cached_property
    def finder(self) -> WordFinder:
        """The word index over `values`."""
        return WordFinder.build(self.values)

    @cached_property
    def numeric(self) -> NDArray[np.float64]:
        """Each value as a float, or NaN, shape (n_values,)."""
        numbers = pc.if_else(pc.match_substring_regex(self.values, f"^{NUMBER_PATTERN}$"), self.values, "nan")
        return np.asarray(numbers.cast(pa.float64()))

    def is_numeric(self) -> bool:
        """Return whether over 90% of a strided sample of the values are numbers."""
        return are_mostly_numbers(self.values[:: len(self.values) // 1000 + 1])

    @cached_property
    def _keys(self) -> pa.Array:
        return _fold_case(self.values)

    def find_codes(self, values: Iterable[object], prefix: bool = False) -> Indices:
        """Return the codes equal to any of `values`, ignoring case.

        `prefix` matches the first as a prefix.
        """
        keys = _fold_case(pa.array([str(value).strip() for value in values], pa.large_string()))
        if prefix:
            return np.flatnonzero(pc.starts_with(self._keys, keys[0].as_py()))
        return np.flatnonzero(pc.is_in(self._keys, keys))

    def match_rows(self, codes: Indices | BoolMask) -> BoolMask:
        """Return the mask of documents with any of `codes` (indices or a mask), shape (n_documents,)."""
        is_selected = np.zeros(len(self.values), bool)
        is_selected[codes] = True
        is_match = np.zeros(self.size, bool)
        is_match[self.rows[is_selected[self.codes]]] = True
        return is_match

    def count_codes(self, row_mask: BoolMask | None = None) -> Indices:
        """Return the number of entries per code among the documents in `row_mask`, shape (n_values,)."""
        codes = self.codes if row_mask is None else self.codes[row_mask[self.rows]]
        return np.bincount(codes, minlength=len(self.values))

    def find_most_common(self, counts: Indices, limit: int | None) -> Indices:
        """Return up to `limit` codes by descending `counts`, shape (n_values,). Ties are alphabetical."""
        codes = np.flatnonzero(counts > 0)
        if limit is not None and 0 < limit < len(codes):
            codes = codes[counts[codes] >= np.sort(counts[codes])[-limit]]
        return codes[_rank_by_count(counts[codes], self.values.take(codes), limit)]

    def get_values(self, codes: Indices) -> list[str]:
        """Return the value of each of `codes`."""
        return list(self.values.take(codes).to_pylist())


def _rank_by_count(counts: Indices, values: pa.Array, limit: int | None = None) -> Indices:
    table = pa.table({"count": counts, "value": values})
    keys = [("count", "descending"), ("value", "ascending")]
    if limit is None or limit >= len(counts):
        return np.asarray(pc.sort_indices(table, keys), np.intp)
    return np.asarray(pc.select_k_unstable(table, limit, keys), np.intp)
