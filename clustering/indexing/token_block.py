"""Concatenated documents for boilerplate and duplicate scanning."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering.indexing.token_stream import TokenStream
from clustering.storage import Array, concatenate_ranges


@dataclass(frozen=True)
class TokenBlock:
    """Tokens of several documents, with a boundary token before each document and after the last."""

    tokens: Array
    shape: bytes  # One byte per token; see `text.shapes`.
    boundaries: Array
    spelling_hashes: Array

    @classmethod
    def from_stream(cls, stream: TokenStream, rows: Array) -> Self:
        """Return the block of `rows` of `stream`."""
        offsets, tokens = stream.read_tokens(rows, gap=1)
        shape_codes = stream.vocabulary.shapes.take(tokens)
        shape_codes[offsets - 1] = ord("$")
        return cls(tokens, shape_codes.tobytes(), offsets - 1, stream.layout.spelling_hashes)

    @property
    def shape_codes(self) -> Array:
        """`shape` as a uint8 array, shape (n_tokens,)."""
        return np.frombuffer(self.shape, np.uint8)

    def find_documents(self, positions: Array) -> Array:
        """Return the index of the document that contains each of the token `positions`."""
        return np.searchsorted(self.boundaries, positions) - 1

    def count_per_document(self, token_mask: Array) -> Array:
        """Return the number of tokens selected by `token_mask` in each document, shape (n_documents,)."""
        return np.add.reduceat(token_mask, self.boundaries[:-1], dtype=np.int32)

    def build_span_mask(self, starts: Array, ends: Array) -> Array:
        """Return the mask of tokens inside the spans `starts[i]:ends[i]`, shape (n_tokens,)."""
        covered = np.zeros(len(self.tokens), bool)
        covered[concatenate_ranges(starts, ends - starts)] = True
        return covered
