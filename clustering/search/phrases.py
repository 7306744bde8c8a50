"""Phrase counting by scanning packed tokens with the shift-and algorithm.

A positional index would be as large as the text. Scanning only the documents that contain every word takes a
few nanoseconds per token and needs no index.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from clustering.indexing.token_stream import TokenStream
from clustering.numerics.jit import compile_cached
from clustering.storage import Array
from clustering.text.packing import read_token
from clustering.text.scanner import LINE, LITERAL, PARAGRAPH

# State bit i means that the phrase matches through position i. Two higher bits flag token types.
_STATE_BIT_COUNT = 61
_MATCH_BY_BYTE = 1 << _STATE_BIT_COUNT
_SKIP_TOKEN = 2 << _STATE_BIT_COUNT


@dataclass(frozen=True, eq=False)
class Slot:
    """One position in a phrase. It matches any of `spellings`, or only `character` within them if set."""

    spellings: Array
    character: bytes = b""
    ends_word: bool = True


def count_phrase(stream: TokenStream, slots: Sequence[Slot], rows: Array) -> Array:
    """Return the occurrence count of the phrase `slots` in each of `rows` of `stream`, shape (n_rows,).

    Punctuation may separate the words; a blank line may not.
    """
    counts = np.full(len(rows), np.iinfo(np.int32).max, np.int32)
    for window in _split_into_windows(slots):
        remaining = np.flatnonzero(counts)
        counts[remaining] = np.minimum(counts[remaining], _count_window(stream, window, rows[remaining]))
    return counts


def _split_into_windows(slots: Sequence[Slot]) -> Iterator[Sequence[Slot]]:
    """Yield half-overlapping windows of `slots` that fit in the state bits."""
    window_size = _STATE_BIT_COUNT // max(len(slot.character) or 1 for slot in slots)
    for start in range(0, max(len(slots) - window_size, 0), window_size // 2):
        yield slots[start : start + window_size]
    yield slots[-window_size:]


def _count_window(stream: TokenStream, slots: Sequence[Slot], rows: Array) -> Array:
    counts = np.zeros(len(rows), np.int32)
    if not len(rows):
        return counts
    by_spelling, by_byte, last_bit = _build_masks(stream.vocabulary.kinds, slots)
    segment_indices = stream.layout.segment_indices[rows]
    for segment_index, segment in enumerate(stream.segments):
        in_segment = np.flatnonzero(segment_indices == segment_index)
        if len(in_segment):
            positions, masks = (
                stream.layout.positions[rows[in_segment]],
                by_spelling[stream.get_renumbering(segment_index)],
            )
            tokens = segment.units, segment.starts[positions], segment.lengths[positions]
            spelling_arrays = segment.vocabulary.spellings.data, segment.vocabulary.spellings.offsets
            counts[in_segment] = _scan_tokens(*tokens, masks, *spelling_arrays, by_byte, last_bit)
    return counts


def _build_masks(kinds: Array, slots: Sequence[Slot]) -> tuple[Array, Array, int]:
    widths = [len(slot.character) or 1 for slot in slots]
    ends = np.cumsum(widths).tolist()
    word_ends = sum(1 << (end - 1) for end, slot in zip(ends, slots, strict=True) if slot.ends_word)
    by_kind = np.full(256, _SKIP_TOKEN | word_ends, np.int64)
    by_kind[: LITERAL + 1] = by_kind[PARAGRAPH] = 0
    by_kind[LINE] = _SKIP_TOKEN | (_MATCH_BY_BYTE - 1)
    by_spelling, by_byte = by_kind[kinds], np.zeros(256, np.int64)
    for slot in slots:
        by_spelling[slot.spellings] = 0
    for end, slot in zip(ends, slots, strict=True):
        by_spelling[slot.spellings] |= _MATCH_BY_BYTE if slot.character else 1 << (end - 1)
        for position, byte in enumerate(slot.character, end - len(slot.character)):
            by_byte[byte] |= 1 << position
    return by_spelling, by_byte, ends[-1] - 1


@compile_cached
def _scan_tokens(
    units: Array,
    starts: Array,
    lengths: Array,
    masks: Array,
    spelling_bytes: Array,
    spelling_offsets: Array,
    by_byte: Array,
    last_bit: int,
) -> Array:
    counts = np.empty(len(starts), np.int32)
    for index in range(len(starts)):
        position = starts[index]
        state = count = 0
        for _ in range(lengths[index]):
            token, position = read_token(units, position)
            mask = masks[np.uint64(token)]
            if mask & _MATCH_BY_BYTE:
                for byte_index in range(spelling_offsets[token], spelling_offsets[token + 1] - 1):
                    state = (state << 1 | 1) & by_byte[spelling_bytes[byte_index]]
                    count += state >> last_bit
            else:
                # Branchless, because punctuation is unpredictable.
                step = 1 - (mask >> (_STATE_BIT_COUNT + 1))
                state = (state << step | step) & mask
                count += state >> last_bit & step
        counts[index] = count
    return counts
