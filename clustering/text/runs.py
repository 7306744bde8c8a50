"""Whitespace splitting and interning of the distinct character runs, eight bytes at a time."""

import numpy as np

from clustering.numerics.jit import compile_cached, compile_inline
from clustering.storage import Array, compute_offsets

NEWLINE, RETURN, SPACE = b"\n\r "
_ONES = np.uint64(0x0101010101010101)
_HIGH_BITS = np.uint64(0x8080808080808080)
_ABOVE_SPACE = np.uint64(0x2121212121212121)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def index_runs(texts: list[bytes]) -> tuple[Array, Array, str]:
    """Return run offsets for `texts`, shape (n_texts + 1,), run ids, and the NUL-terminated distinct runs.

    Run 0 is a single line break, and run 1 is two or more.
    """
    data = np.frombuffer(b" ".join([*texts, bytes(8)]), np.uint8)
    uint64_view = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    ends = compute_offsets(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)[1:] - 1
    offsets = np.zeros(len(texts) + 1, np.int64)
    runs, distinct = np.empty(len(data), np.int32), np.empty(len(data) + 8, np.uint8)
    distinct[:5] = list(b"\n\0\n\n\0")
    # Open-addressing table of (64-bit hash, run id) rows. The scan returns when the table is half full.
    table = np.zeros((1 << (len(data).bit_length() // 2 + 6), 2), np.uint64)
    state = 0, 0, 0, 2, 5
    while (state := _scan_runs(data, uint64_view, ends, table, offsets, runs, distinct, *state))[0] < len(
        texts
    ):
        table, old_table = np.zeros((4 * len(table), 2), np.uint64), table
        _rehash_table(old_table, table)
    _, _, run_count, _, byte_count = state
    return offsets, runs[:run_count], str(distinct[:byte_count].data, "utf-8")


@compile_cached
def _scan_runs(
    data: Array, uint64_view: Array, ends: Array, table: Array, offsets: Array, runs: Array, distinct: Array,
    text_index: int, position: int, run_count: int, distinct_count: int, byte_count: int,
) -> tuple[int, int, int, int, int]:  # fmt: skip
    while text_index < len(ends):
        end = ends[text_index]
        while position < end:
            if 2 * distinct_count > len(table):
                return text_index, position, run_count, distinct_count, byte_count
            if data[np.uint64(position)] <= SPACE:
                line_ends = 0
                while position < end and data[position] <= SPACE:
                    line_ends += data[position] == NEWLINE or (
                        data[position] == RETURN and data[position + 1] != NEWLINE
                    )
                    position += 1
                if line_ends > 1 or (line_ends and position < end):
                    runs[run_count] = line_ends > 1
                    run_count += 1
                continue
            start, key, spaces = position, np.uint64(0), np.uint64(0)
            while not spaces:
                chunk = uint64_view[np.uint64(position)]
                spaces = (chunk - _ABOVE_SPACE) & ~chunk & _HIGH_BITS
                # The bytes before a space.
                run_byte_mask = ((spaces & -spaces) >> np.uint64(7)) - np.uint64(1)
                position += int(np.int64((run_byte_mask & _ONES) * _ONES >> np.uint64(56)))
                key = (key ^ chunk & run_byte_mask) * _MULTIPLIER
                key = (key ^ key >> np.uint64(32)) * _MULTIPLIER
                key ^= key >> np.uint64(32)
            slot = _find_slot(table, key)
            if not table[slot, 1]:
                table[slot, 0], table[slot, 1] = key, distinct_count
                for source in range(start, position):
                    distinct[byte_count + source - start] = data[source]
                byte_count += position - start + 1
                distinct[byte_count - 1] = 0
                distinct_count += 1
            runs[np.uint64(run_count)] = table[slot, 1]
            run_count += 1
            position += data[np.uint64(position)] == SPACE
        text_index, position = text_index + 1, end + 1
        offsets[text_index] = run_count
    return text_index, position, run_count, distinct_count, byte_count


@compile_inline
def _find_slot(table: Array, key: np.uint64) -> np.uint64:
    slot_mask = np.uint64(len(table) - 1)
    slot = key & slot_mask
    while table[slot, 0] != key and table[slot, 1]:
        slot = (slot + np.uint64(1)) & slot_mask
    return slot


@compile_cached
def _rehash_table(old_table: Array, table: Array) -> None:
    for old_slot in range(len(old_table)):
        if old_table[old_slot, 1]:
            slot = _find_slot(table, old_table[old_slot, 0])
            table[slot, 0], table[slot, 1] = old_table[old_slot, 0], old_table[old_slot, 1]
