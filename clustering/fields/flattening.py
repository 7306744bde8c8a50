"""Flattening of nested records into columns of strings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Deeper values are source-internal and would have impractically long names.
MAX_DEPTH = 8

Entries = tuple[str, NDArray[np.intp], Sequence[str]]


def flatten_values(
    name: str, owner_indices: NDArray[np.intp], values: Sequence[Any], depth: int = 0
) -> Iterator[Entries]:
    """Yield (field name, owner indices, strings) for `values`, which are aligned with `owner_indices`.

    A list gives several values, and a mapping gives dotted names under `name`. Values of one type are
    processed together for speed.
    """
    value_types = set(map(type, values))
    if not value_types or depth > MAX_DEPTH:
        return
    if len(value_types) > 1:
        for value_type in sorted(value_types, key=str):
            selected = [position for position, value in enumerate(values) if type(value) is value_type]
            yield from flatten_values(
                name, owner_indices[selected], [values[position] for position in selected], depth
            )
        return
    first = values[0]
    if isinstance(first, str):
        yield name, owner_indices, values
    elif isinstance(first, Mapping):
        yield from _flatten_mappings(name, owner_indices, values, depth)
    elif isinstance(first, list | tuple | set):
        lengths = np.fromiter(map(len, values), np.intp, len(values))
        yield from flatten_values(
            name, owner_indices.repeat(lengths), list(chain.from_iterable(values)), depth + 1
        )
    elif isinstance(first, bool):
        yield name, owner_indices, [str(value).lower() for value in values]
    elif isinstance(first, float):
        yield (
            name,
            owner_indices,
            [str(value).removesuffix(".0") if value == value else "" for value in values],
        )
    elif first is not None:
        yield name, owner_indices, list(map(str, values))


def _flatten_mappings(
    name: str, owner_indices: NDArray[np.intp], mappings: Sequence[Mapping[Any, Any]], depth: int
) -> Iterator[Entries]:
    positions_by_keys = defaultdict(list)
    for position, keys in enumerate(map(tuple, mappings)):
        positions_by_keys[keys].append(position)
    columns: dict[Any, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for keys, positions in positions_by_keys.items():
        matching_mappings = [mappings[position] for position in positions]
        for key in keys:
            columns[key][0].extend(positions)
            columns[key][1].extend([mapping[key] for mapping in matching_mappings])
    for key, (positions, values) in columns.items():
        yield from flatten_values(
            f"{name}.{key}" if name else str(key), owner_indices[positions], values, depth + 1
        )
