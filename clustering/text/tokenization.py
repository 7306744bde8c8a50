"""Batch tokenization that analyzes each distinct run of characters once."""

import numpy as np

from clustering.numerics.jit import compile_cached
from clustering.storage import Array
from clustering.text.characters import decode_code_points
from clustering.text.runs import index_runs
from clustering.text.scanner import HYPHENS, LINE, MARK, MAX_TOKEN_LENGTH, PARAGRAPH, scan_text
from clustering.text.vocabulary import Vocabulary

SPACE, EN_DASH = map(ord, " –")


def tokenize_texts(texts: list[bytes]) -> tuple[Array, Array, Vocabulary]:
    """Return token offsets for the UTF-8 `texts`, shape (n_texts + 1,), token ids, and their vocabulary."""
    run_offsets, runs, distinct_runs = index_runs(texts)
    codes, starts, ends, kinds = scan_text(distinct_runs)
    # Joined by spaces, the tokens are runs and can be interned by the same function.
    _, parts, spellings = index_runs(
        [decode_code_points(_join_with_spaces(codes, starts, ends, kinds)).encode()]
    )
    parts, kinds = np.concatenate([[0, 1], parts]), np.concatenate([[LINE, PARAGRAPH], kinds])
    run_ends = np.flatnonzero(codes == 0)[2:]
    part_offsets = np.concatenate([[0, 1, 2], 2 + np.searchsorted(starts, run_ends)])
    distinct_kinds = np.zeros(parts.max() + 1, np.uint8)
    distinct_kinds[parts] = kinds
    offsets, tokens = _expand_runs(run_offsets, runs, part_offsets.astype(np.int32), parts.astype(np.int32))
    return offsets, tokens, Vocabulary.from_tokens(spellings, distinct_kinds)


@compile_cached
def _join_with_spaces(codes: Array, starts: Array, ends: Array, kinds: Array) -> Array:
    spaced = np.empty(len(codes) + len(starts), np.uint32)
    output_length = 0
    for token in range(len(starts)):
        for position in range(starts[token], min(ends[token], starts[token] + MAX_TOKEN_LENGTH)):
            spaced[output_length] = codes[position]
            output_length += 1
        # Each spelling has one kind, so a hyphen that joins no words is stored as a dash.
        if kinds[token] == MARK and ends[token] - starts[token] == 1 and spaced[output_length - 1] in HYPHENS:
            spaced[output_length - 1] = EN_DASH
        spaced[output_length] = SPACE
        output_length += 1
    return spaced[:output_length]


@compile_cached
def _expand_runs(run_offsets: Array, runs: Array, part_offsets: Array, parts: Array) -> tuple[Array, Array]:
    """Replace each run by its tokens."""
    offsets = np.zeros(len(run_offsets), np.int64)
    output_length = 0
    for position in range(len(runs)):
        run = np.uint32(runs[position])
        output_length += part_offsets[run + 1] - part_offsets[run]
    tokens = np.empty(output_length, np.int32)
    output_length = 0
    for text in range(len(run_offsets) - 1):
        for position in range(run_offsets[text], run_offsets[text + 1]):
            first, end = part_offsets[np.uint32(runs[position])], part_offsets[np.uint32(runs[position] + 1)]
            for part in range(first, end):
                tokens[np.uint64(output_length)] = parts[np.uint32(part)]
                output_length += 1
        offsets[text + 1] = output_length
    return offsets, tokens
