"""Access to the tokens of a collection's current documents across its segments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from clustering.indexing.counting import add_occurrences
from clustering.indexing.sorted_strings import SortedUnion
from clustering.indexing.spelling_hashes import hash_spellings
from clustering.segment import Segment
from clustering.storage import Array, StoredRecord, compute_offsets
from clustering.text.packing import unpack_tokens
from clustering.text.vocabulary import Vocabulary

BLOCK_TOKENS = 1 << 20


@dataclass(frozen=True, eq=False)
class SegmentLayout(StoredRecord):
    """The location of each row in the segments, and their merged vocabulary."""

    segment_indices: Array = field(metadata={"storage_key": "homes"})  # Per row: its segment, or -1.
    positions: Array = field(metadata={"storage_key": "places"})  # Per row: its position in its segment.
    lengths: Array  # Per row: its token count.
    vocabulary: Vocabulary  # Sorted.
    renumbering: Array  # The index in `vocabulary` of each spelling of each segment, concatenated.
    renumbering_offsets: Array  # Per segment: its first index in `renumbering`.

    @cached_property
    def spelling_hashes(self) -> Array:
        """The hash of each folded spelling, shape (n_spellings,)."""
        return hash_spellings(self.vocabulary.folded)

    def extend(self, segments: Sequence[Segment]) -> Self:
        """Return the layout of `segments`, which start with this layout's.

        A later segment replaces the rows of an earlier one.
        """
        if not (new_segments := segments[len(self.renumbering_offsets[1:]) :]):
            return self
        row_count = max((int(segment.numbers.max()) + 1 for segment in segments if len(segment)), default=0)
        segment_indices, positions, lengths = (
            np.full(row_count, -1, np.int32),
            *np.zeros((2, row_count), np.int32),
        )
        for segment_index, segment in enumerate(segments):
            segment_indices[segment.numbers] = segment_index
            positions[segment.numbers] = np.arange(len(segment))
            lengths[segment.numbers] = segment.lengths
        additions, addition_indices = Vocabulary.merge([segment.vocabulary for segment in new_segments])
        union = SortedUnion(self.vocabulary.spellings, additions.spellings)
        vocabulary = union.merge_records(self.vocabulary, additions)
        renumbering = np.append(
            union.first_positions.take(self.renumbering), union.second_positions.take(addition_indices)
        )
        offsets = compute_offsets([len(segment.vocabulary) for segment in segments])
        return type(self)(segment_indices, positions, lengths, vocabulary, renumbering, offsets)


class TokenStream:
    """Reads tokens from `segments` as indices into the merged vocabulary of `layout`."""

    def __init__(self, segments: Sequence[Segment], layout: SegmentLayout) -> None:
        self.segments = segments
        self.layout = layout
        self.vocabulary = layout.vocabulary

    @classmethod
    def from_segments(cls, segments: Sequence[Segment], previous: SegmentLayout | None = None) -> Self:
        """Return a stream over `segments`. `previous` is the layout of the first few of them, if known."""
        segments = segments or [Segment.analyse([])]
        return cls(segments, (previous or SegmentLayout.create_empty()).extend(segments))

    def __len__(self) -> int:
        return len(self.layout.segment_indices)

    def get_renumbering(self, segment_index: int) -> Array:
        """Return the merged vocabulary index of each spelling of segment `segment_index`."""
        start, end = self.layout.renumbering_offsets[segment_index : segment_index + 2]
        return self.layout.renumbering[start:end]

    @cached_property
    def hashes(self) -> Array:
        """The content hash of each row, shape (n_rows,)."""
        return self.merge_segment_values([segment.hashes for segment in self.segments])

    @cached_property
    def hash_order(self) -> Array:
        """The rows sorted by content hash, so that any prefix is a uniform sample."""
        return np.argsort(self.hashes)

    def merge_segment_values(self, values: Sequence[Array]) -> Array:
        """Merge `values`, one array per segment, into shape (n_rows,). Rows in no segment get 0."""
        merged = np.zeros(len(self), values[0].dtype)
        for segment, segment_values in zip(self.segments, values, strict=True):
            merged[segment.numbers] = segment_values
        return merged

    def read_tokens(self, rows: Array, gap: int = 0) -> tuple[Array, Array]:
        """Return the offsets of `rows`, shape (n_rows + 1,), and their tokens as indices into `vocabulary`.

        `gap` zeros are inserted before each row and after the last.
        """
        offsets = compute_offsets(self.layout.lengths[rows] + gap) + gap
        tokens = np.zeros(offsets[-1], np.int32)
        segment_indices = self.layout.segment_indices[rows]
        for segment_index in np.flatnonzero(np.bincount(segment_indices + 1)[1:]).tolist():
            segment, in_segment = (
                self.segments[segment_index],
                np.flatnonzero(segment_indices == segment_index),
            )
            starts = segment.starts[self.layout.positions[rows[in_segment]]]
            unpack_tokens(
                segment.units,
                starts,
                self.get_renumbering(segment_index),
                offsets[in_segment],
                offsets[in_segment + 1] - gap,
                tokens,
            )
        return offsets, tokens

    def count_spellings(self, rows: Array) -> Array:
        """Return the occurrence count of each spelling in `rows`, shape (n_spellings,)."""
        occurrence_counts = np.zeros(len(self.vocabulary), np.int64)
        for block in self.iterate_blocks(rows):
            add_occurrences(occurrence_counts, self.read_tokens(block)[1])
        return occurrence_counts

    def iterate_blocks(self, rows: Array | None = None) -> Iterator[Array]:
        """Yield `rows` (default all) in blocks of about `BLOCK_TOKENS` tokens.

        There is at least one block.
        """
        rows = np.arange(len(self)) if rows is None else rows
        block = np.cumsum(self.layout.lengths[rows], dtype=np.int64) // BLOCK_TOKENS
        return iter(np.split(rows, np.flatnonzero(np.diff(block)) + 1))
