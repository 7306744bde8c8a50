"""Linear-time lookup and union of string tables that are sorted, distinct and free of NUL characters."""

from dataclasses import fields
from functools import cached_property

import numpy as np

from clustering.numerics.jit import compile_cached
from clustering.storage import Array, StoredRecord, StringTable, compute_offsets


def find_sorted_strings(table: StringTable, queries: StringTable) -> Array:
    """Return the position in `table` of each of the sorted `queries`, or -1, shape (n_queries,)."""
    positions, is_found = _search_sorted(table.data, table.offsets, queries.data, queries.offsets)
    return np.where(is_found, positions, np.int32(-1))


class SortedUnion:
    """The sorted union of `first` and `second`, and the position in it of each string of either."""

    def __init__(self, first: StringTable, second: StringTable) -> None:
        positions, is_found = _search_sorted(first.data, first.offsets, second.data, second.offsets)
        self._tables, self._is_new = (first, second), ~is_found
        self.second_positions = positions + np.cumsum(self._is_new, dtype=np.int32) - self._is_new
        self._is_inserted = np.zeros(len(first) + np.count_nonzero(self._is_new), bool)
        self._is_inserted[self.second_positions[self._is_new]] = True
        self.first_positions = np.flatnonzero(~self._is_inserted).astype(np.int32)

    @cached_property
    def strings(self) -> StringTable:
        """The strings of the union."""
        return self._merge_strings(*self._tables)

    def merge_records[Record: StoredRecord](self, first: Record, second: Record) -> Record:
        """Return a record for the union, given one per table whose fields have an entry per string."""
        values = []
        for field in fields(first):
            old, new = getattr(first, field.name), getattr(second, field.name)
            values.append(
                self._merge_strings(old, new) if field.type is StringTable else self._merge(old, new)
            )
        return type(first)(*values)

    def _merge_strings(self, first: StringTable, second: StringTable) -> StringTable:
        lengths = self._merge(np.diff(first.offsets), np.diff(second.offsets))
        data = _interleave(
            first.data, second.compress(self._is_new).data, np.repeat(self._is_inserted, lengths)
        )
        return StringTable(data, compute_offsets(lengths))

    def _merge(self, first: Array, second: Array) -> Array:
        return _interleave(first, second[self._is_new], self._is_inserted)


def _interleave(first: Array, second: Array, is_second: Array) -> Array:
    merged = np.empty(len(is_second), second.dtype)
    merged[~is_second], merged[is_second] = first, second
    return merged


@compile_cached
def _search_sorted(
    data: Array, offsets: Array, query_data: Array, query_offsets: Array
) -> tuple[Array, Array]:
    """Return the number of strings less than each query, and whether the next string equals it."""
    positions = np.empty(len(query_offsets) - 1, np.int32)
    is_found = np.zeros(len(positions), np.bool_)
    position, one = 0, np.uint64(1)
    for query in range(len(positions)):
        while position < len(offsets) - 1:
            index, query_index = np.uint64(offsets[position]), np.uint64(query_offsets[query])
            while data[index] and data[index] == query_data[query_index]:
                index, query_index = index + one, query_index + one
            if data[index] >= query_data[query_index]:
                is_found[query] = data[index] == query_data[query_index]
                break
            position += 1
        positions[query] = position
    return positions, is_found
