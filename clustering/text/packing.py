"""Variable-length encoding of token ids in 16-bit units. Ids follow first occurrence, so most fit in one."""

from typing import Any

import numpy as np

from clustering.numerics.jit import compile_cached
from clustering.storage import Array

_ESCAPE = 0xC000


@compile_cached
def pack_tokens(offsets: Array, tokens: Array) -> tuple[Array, Array]:
    """Return each document's first unit index and the packed units of `tokens`, delimited by `offsets`."""
    starts, units = np.empty(len(offsets) - 1, np.int64), np.empty(2 * len(tokens) + 1, np.uint16)
    unit_count = 0
    for row in range(len(starts)):
        starts[row] = unit_count
        for offset in range(offsets[row], offsets[row + 1]):
            if tokens[offset] >= _ESCAPE:
                units[unit_count] = _ESCAPE + (tokens[offset] >> 16)
                unit_count += 1
            units[unit_count] = tokens[offset] & 0xFFFF
            unit_count += 1
    units[unit_count] = 0
    return starts, units[: unit_count + 1].copy()


@compile_cached
def read_token(units: Array, offset: int) -> tuple[int, int]:
    """Return the token at `offset` in `units`, and the offset of the next token.

    Both units are read before any branch; otherwise Numba would reference-count `units` on every call.
    """
    first, second = np.int64(units[np.uint64(offset)]), np.int64(units[np.uint64(offset + 1)])
    return _decode_units(first, second, offset)


@compile_cached
def _decode_units(first: Any, second: Any, offset: int) -> tuple[int, int]:
    if first < _ESCAPE:
        return first, offset + 1
    return (first - _ESCAPE) << 16 | second, offset + 2


@compile_cached
def unpack_tokens(
    units: Array, starts: Array, renumbering: Array, output_starts: Array, output_ends: Array, output: Array
) -> None:
    """Decode the documents at `starts` in `units` into `output`, mapping each token by `renumbering`.

    Document i fills `output[output_starts[i]:output_ends[i]]`.
    """
    for index in range(len(starts)):
        offset = starts[index]
        for position in range(output_starts[index], output_ends[index]):
            token, offset = read_token(units, offset)
            output[np.uint64(position)] = renumbering[np.uint64(token)]
