"""Versioned directories of NumPy arrays, written atomically and loaded memory-mapped."""

import json
import math
import mmap
import os
import shutil
import uuid
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import Field, dataclass, fields
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any, Self, overload
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from clustering.errors import StoredFormatError

FORMAT_VERSION = 2
MANIFEST_FILENAME = "format.json"

Array = NDArray[Any]

_LEADING_BYTE_MASKS = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)
_mapped_paths = WeakKeyDictionary[mmap.mmap, Path]()


class StoredArrays(dict[str, Array]):
    """Arrays by name. A missing name raises `StoredFormatError`."""

    def __missing__(self, name: str) -> Array:
        raise StoredFormatError(f"The stored index has no array named {name}.")


def save_arrays(directory: str | Path, /, **arrays: Array) -> None:
    """Write each of `arrays` to `directory` as KEYWORD.npy, replacing any arrays saved there.

    The files are written to a temporary directory that is then renamed, so no reader sees a partial result.
    """
    directory = Path(directory).resolve()
    if directory.exists() and any(directory.iterdir()) and not (directory / MANIFEST_FILENAME).exists():
        raise StoredFormatError(f"{directory} contains other files, so an index cannot be saved there.")
    temporary_directory = directory.with_name(f".{directory.name}.{uuid.uuid4().hex}")
    temporary_directory.mkdir(parents=True)
    try:
        for name, array in arrays.items():
            with (temporary_directory / f"{name}.npy").open("wb") as file:
                # Not `np.save`, which either copies the array or does not report ENOSPC.
                values = np.require(array, requirements="C")
                np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(values))
                file.write(values.reshape(-1).view(np.uint8).data)
        (temporary_directory / MANIFEST_FILENAME).write_text(
            json.dumps({"version": FORMAT_VERSION, "arrays": list(arrays)})
        )
        shutil.rmtree(directory, ignore_errors=True)
        temporary_directory.rename(directory)
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


def load_arrays(directory: str | Path) -> dict[str, Array]:
    """Return the memory-mapped arrays in `directory` by name, or raise `StoredFormatError`."""
    directory = Path(directory)
    try:
        manifest = json.loads((directory / MANIFEST_FILENAME).read_bytes())
        version = manifest["version"]
        if version == FORMAT_VERSION:
            return StoredArrays((name, _map_array(directory / f"{name}.npy")) for name in manifest["arrays"])
    # Any other OSError, such as EMFILE or EACCES, says nothing about the files' content.
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError) as error:
        raise StoredFormatError(f"The stored index in {directory} is missing or damaged.") from error
    raise StoredFormatError(f"The stored index in {directory} has format {version}, not {FORMAT_VERSION}.")


def _map_array(path: Path) -> Array:
    """Memory-map a .npy file. Unlike `np.load`, keep no file descriptor open for the mapping."""
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
        shape, is_fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
        # Copy-on-write arrays are writable, so Numba compiles no read-only specializations.
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY, trackfd=False)
        _mapped_paths[mapping] = path
        values = np.frombuffer(mapping, dtype, math.prod(shape), file.tell())
    return values.reshape(shape, order="F" if is_fortran_order else "C")


def is_mapped(directory: Path) -> bool:
    """Return whether this process still maps an array that was loaded from within `directory`."""
    prefix = f"{directory}{os.sep}"
    return any(str(path).startswith(prefix) for path in _mapped_paths.values())


def compute_offsets(lengths: Array | Sequence[int]) -> Array:
    """Return the cumulative sums of `lengths` with a leading 0, shape (len(lengths) + 1,)."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def concatenate_ranges(starts: Array, lengths: Array) -> Array:
    """Return the concatenation of `range(start, start + length)` for all `starts` and `lengths`."""
    offsets = compute_offsets(lengths)
    numbers = np.repeat(starts - offsets[:-1], lengths)
    numbers += np.arange(len(numbers))
    return numbers


class StringTable(Sequence[str]):
    """Strings stored as NUL-terminated UTF-8 in `data`, with `offsets` of shape (n_strings + 1,)."""

    def __init__(self, data: Array, offsets: Array) -> None:
        self.data = data
        self.offsets = offsets

    @classmethod
    def build(cls, strings: Iterable[str]) -> Self:
        """Return a table of `strings`, which may contain NUL characters."""
        string_list = list(strings)
        table = cls.from_terminated("\0".join([*string_list, ""]))
        if len(table) == len(string_list):
            return table
        return cls(
            table.data,
            compute_offsets([len(text.encode("utf-8", "surrogatepass")) + 1 for text in string_list]),
        )

    @classmethod
    def create_empty(cls) -> Self:
        """Return a table without strings."""
        return cls(np.empty(0, np.uint8), np.zeros(1, np.int64))

    @classmethod
    def from_terminated(cls, strings: str) -> Self:
        """Return a table of `strings`, a concatenation of NUL-terminated strings."""
        data = np.frombuffer(bytearray(strings, "utf-8", "surrogatepass"), np.uint8)
        return cls(data, np.concatenate([[0], np.flatnonzero(data == 0) + 1]))

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        """Return one table with the strings of all `tables`, in order."""
        lengths = np.concatenate([np.diff(table.offsets) for table in tables])
        return cls(np.concatenate([table.data for table in tables]), compute_offsets(lengths))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], name: str) -> Self:
        """Return the table stored in `arrays` under the key prefix `name`."""
        return cls(arrays[f"{name}_data"], arrays[f"{name}_offsets"])

    def to_arrays(self, name: str) -> dict[str, Array]:
        """Return the keywords for `save_arrays`, with the key prefix `name`."""
        return {f"{name}_data": self.data, f"{name}_offsets": self.offsets}

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = index if index >= 0 else range(len(self))[index]
        return self._decode_range(self.offsets.item(position), self.offsets.item(position + 1) - 1)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self.tolist() == list(other)

    def tolist(self) -> list[str]:
        """Return all strings, decoded in one pass."""
        strings = self._decode_range(0, len(self.data)).split("\0")
        strings.pop()
        if len(strings) == len(self):
            return strings
        return [self._decode_range(start, end - 1) for start, end in pairwise(self.offsets)]

    def take(self, positions: Array) -> Self:
        """Return a table of the strings at `positions`."""
        starts = self.offsets[positions]
        lengths = self.offsets[positions + 1] - starts
        return type(self)(self.data.take(concatenate_ranges(starts, lengths)), compute_offsets(lengths))

    def compress(self, mask: Array) -> Self:
        """Return a table of the strings selected by `mask`, shape (n_strings,). Faster than `take`."""
        lengths = np.diff(self.offsets)
        return type(self)(self.data[np.repeat(mask, lengths)], compute_offsets(lengths[mask]))

    def find_distinct(self) -> tuple[Array, Array]:
        """Return one position per distinct string in sorted order, and each string's rank among them.

        Uses a radix sort over several bytes at a time. No string may contain NUL.
        """
        padded = np.concatenate([self.data, np.zeros(8, np.uint8)])
        uint64_view = np.ndarray(len(self.data) + 1, ">u8", padded, strides=(1,))
        starts, lengths = self.offsets[:-1], np.diff(self.offsets) - 1
        order, is_group_start = np.arange(len(self)), np.zeros(len(self) + 1, bool)
        is_group_start[[0, -1]] = True
        tied, depth = np.arange(len(self)), 0
        while len(tied):
            groups = np.cumsum(is_group_start[tied], dtype=np.uint64) - np.uint64(1)
            width = (64 - int(groups[-1]).bit_length()) // 8
            strings = order[tied]
            remaining_lengths = np.clip(lengths[strings] - depth, 0, width)
            keys = (
                uint64_view[starts[strings] + np.minimum(depth, lengths[strings])]
                & _LEADING_BYTE_MASKS[remaining_lengths]
            )
            keys = keys >> np.uint64(64 - 8 * width) | groups << np.uint64(8 * width)
            key_order = np.argsort(keys)
            order[tied], keys = strings[key_order], keys[key_order]
            is_group_start[tied[1:]] |= keys[1:] != keys[:-1]
            tied = tied[
                ~(is_group_start[tied] & is_group_start[tied + 1]) & (remaining_lengths[key_order] == width)
            ]
            depth += width
        ranks = np.empty(len(self), np.int32)
        ranks[order] = np.cumsum(is_group_start[:-1]) - 1
        return order[is_group_start[:-1]], ranks

    def find(self, string: str) -> int:
        """Return the position of `string` in this sorted table, or -1."""
        position = bisect_left(self, string)
        return position if position < len(self) and self[position] == string else -1

    def find_all(self, strings: Sequence[str]) -> Array:
        """Return the position of each of `strings` in this sorted table, or -1, shape (n_strings,)."""
        if len(strings) < len(self) / 100:
            return np.fromiter(map(self.find, strings), np.int32)
        positions = dict(zip(self, range(len(self)), strict=True))
        return np.fromiter(map(positions.get, strings, repeat(-1)), np.int32)

    def find_prefix_range(self, prefix: str) -> range:
        """Return the positions in this sorted table of the strings that start with `prefix`."""
        return range(bisect_left(self, prefix), bisect_left(self, prefix + "\U0010ffff"))

    def _decode_range(self, start: int, end: int) -> str:
        return self.data[start:end].tobytes().decode("utf-8", "surrogatepass")


def _get_storage_key(prefix: str, field: Field[Any]) -> str:
    return f"{prefix}_{field.metadata.get('storage_key', field.name)}"


@dataclass(frozen=True, eq=False)
class StoredRecord:
    """Base for dataclasses whose fields are arrays, string tables or other stored records.

    File names derive from the class name and the field names. To rename a field without changing the format,
    declare its previous name with `field(metadata={"storage_key": ...})`.
    """

    @classmethod
    def create_empty(cls) -> Self:
        """Return a record in which every table and array has length 0."""
        factories = (getattr(field.type, "create_empty", None) for field in fields(cls))
        return cls(*(create() if create else np.empty(0, np.int64) for create in factories))

    def to_arrays(self, name: str) -> dict[str, Array]:
        """Return all nested arrays as keywords for `save_arrays`, with the key prefix `name`."""
        arrays: dict[str, Array] = {}
        for field in fields(self):
            value, key = getattr(self, field.name), _get_storage_key(name, field)
            arrays.update({key: value} if isinstance(value, np.ndarray) else value.to_arrays(key))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], name: str) -> Self:
        """Return the record stored in `arrays` under the key prefix `name`."""
        values = {}
        for field in fields(cls):
            deserialize, key = getattr(field.type, "from_arrays", None), _get_storage_key(name, field)
            values[field.name] = deserialize(arrays, key) if deserialize else arrays[key]
        return cls(**values)

    def save(self, directory: str | Path) -> None:
        """Write the record to `directory`."""
        save_arrays(directory, **self.to_arrays(type(self).__name__.lower()))

    @classmethod
    def load(cls, directory: str | Path) -> Self:
        """Return the record saved in `directory`, memory-mapped."""
        return cls.from_arrays(load_arrays(directory), cls.__name__.lower())
