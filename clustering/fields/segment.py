"""The metadata of one batch of documents, as plain arrays."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from clustering.errors import ClusteringError
from clustering.fields.dates import UNDATED, parse_date_span
from clustering.fields.flattening import flatten_values
from clustering.storage import load_arrays, save_arrays

DATE_FIELDS = ("date", "year")
_NUMBER_ARRAYS = ("numbers", "days", "starts", "owners", "codes")
_STRING_ARRAYS = ("names", "values")
_EMPTY_INDICES = np.empty(0, np.intp)


@dataclass(frozen=True)
class FieldSegment:
    """The fields of one batch in shared arrays, so that a sparse field costs only its values.

    The entries of field f are `starts[f]:starts[f + 1]`. Entry i gives document `numbers[owners[i]]` the
    value `values[codes[i]]`.
    """

    numbers: NDArray[np.int32]
    days: NDArray[np.int32]
    names: pa.Array
    starts: NDArray[np.int64]
    owners: NDArray[np.int32]
    codes: NDArray[np.int32]
    values: pa.Array

    @classmethod
    def build(cls, records: Sequence[Mapping[str, Any]], numbers: ArrayLike | None = None) -> FieldSegment:
        """Return the segment of `records`.

        `numbers`, shape (n_records,), are their rows, by default 0, 1, 2...
        """
        positions = np.arange(len(records))
        numbers = np.asarray(positions if numbers is None else numbers, np.int32)
        if numbers.shape != positions.shape:
            raise ClusteringError(f"numbers has shape {numbers.shape}, but there are {len(records)} records.")
        by_name = defaultdict(list)
        for name, owner_indices, strings in flatten_values("", positions, records):
            by_name[name].append((owner_indices, strings))
        all_strings: list[str] = []
        all_owner_indices, ends = [_EMPTY_INDICES], [0]
        for parts in by_name.values():
            for owner_indices, strings in parts:
                all_owner_indices.append(owner_indices)
                all_strings += strings
            ends.append(len(all_strings))
        trimmed = pc.utf8_trim_whitespace(pa.array(all_strings, pa.large_string()))
        nonempty = np.flatnonzero(pc.binary_length(trimmed))
        encoded = trimmed.take(nonempty).dictionary_encode()
        starts = np.searchsorted(nonempty, ends)
        used = np.flatnonzero(np.diff(starts))
        segment = cls(
            numbers=numbers,
            days=np.full(len(records), UNDATED, np.int32),
            names=pa.array(list(by_name), pa.large_string()).take(used),
            starts=np.append(starts[used], len(nonempty)),
            owners=np.concatenate(all_owner_indices)[nonempty].astype(np.int32),
            codes=encoded.indices.to_numpy(),
            values=encoded.dictionary,
        )
        segment._read_dates()
        return segment

    def _read_dates(self) -> None:
        for name in DATE_FIELDS:
            owner_indices, codes, values = self.get_entries(name, self.days == UNDATED)
            days = np.array([parse_date_span(value)[0] for value in values.to_pylist()], np.int32)[codes]
            has_date = days != UNDATED
            self.days[owner_indices[has_date]] = days.max(initial=UNDATED)
            np.minimum.at(self.days, owner_indices[has_date], days[has_date])

    def compute_last_days(self) -> NDArray[np.int32]:
        """Return the last day of each date in `days`, which differs if only its year or month is known."""
        last_days, is_pending = np.array(self.days), self.days % 100 == 1
        for name in DATE_FIELDS:
            owner_indices, codes, values = self.get_entries(name, is_pending)
            spans = np.array([*map(parse_date_span, values.to_pylist())], np.int32).reshape(-1, 2)[codes]
            is_source = spans[:, 0] == self.days[owner_indices]
            np.maximum.at(last_days, owner_indices[is_source], spans[is_source, 1])
            is_pending[owner_indices[is_source]] = False
        return last_days

    @cached_property
    def fields_by_key(self) -> dict[str, list[int]]:
        """The field indices for each normalized field name."""
        fields = defaultdict(list)
        for field, name in enumerate(self.names.to_pylist()):
            fields[normalize_field_name(name)].append(field)
        return dict(fields)

    def get_entries(
        self, key: str, is_current: NDArray[np.bool_]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], pa.Array]:
        """Return (owner indices, codes, used values) of the field with the normalized name `key`.

        Only documents selected by `is_current`, shape (n_records,), are included.
        """
        spans = [slice(*self.starts[field : field + 2]) for field in self.fields_by_key.get(key, ())]
        owner_indices = np.concatenate([_EMPTY_INDICES, *(self.owners[span] for span in spans)])
        codes = np.concatenate([_EMPTY_INDICES, *(self.codes[span] for span in spans)])[
            is_current[owner_indices]
        ]
        used = np.zeros(len(self.values), bool)
        used[codes] = True
        kept = np.flatnonzero(used)
        renumbered = np.empty(len(self.values), np.intp)
        renumbered[kept] = np.arange(len(kept))
        return owner_indices[is_current[owner_indices]], renumbered[codes], self.values.take(kept)

    def save(self, directory: str | Path) -> None:
        """Write the segment to `directory`."""
        arrays = {name: getattr(self, name) for name in _NUMBER_ARRAYS}
        for name in _STRING_ARRAYS:
            strings = getattr(self, name)
            _, offsets, data = strings.buffers()
            arrays[f"{name}_offsets"] = np.frombuffer(offsets, np.int64, len(strings) + 1)
            arrays[f"{name}_data"] = np.frombuffer(data or b"", np.uint8)
        save_arrays(directory, **arrays)

    @classmethod
    def load(cls, directory: str | Path) -> FieldSegment:
        """Return the segment saved in `directory`, memory-mapped."""
        arrays = load_arrays(directory)
        strings = {
            name: build_arrow_strings(arrays[f"{name}_offsets"], arrays[f"{name}_data"])
            for name in _STRING_ARRAYS
        }
        return cls(**{name: arrays[name] for name in _NUMBER_ARRAYS}, **strings)


def build_arrow_strings(offsets: NDArray[np.int64], data: NDArray[np.uint8]) -> pa.Array:
    """Return an Arrow string array that shares the memory of `offsets` and `data`."""
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def normalize_field_name(name: str) -> str:
    """Return `name` without case or separators, so that "Source Title" equals "source_title"."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFC", name).casefold())
