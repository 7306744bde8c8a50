"""Near-duplicate detection in linear time with MinHash over three-word shingles."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from clustering.corpus import Corpus
from clustering.indexing.spelling_hashes import match_hashes
from clustering.indexing.token_block import TokenBlock
from clustering.numerics.jit import compile_cached, compile_inline
from clustering.storage import Array, StoredRecord, compute_offsets, concatenate_ranges
from clustering.text.shapes import IS_LITERAL, IS_WORD

MIN_SIMILARITY = 0.7  # Jaccard similarity of the shingle sets.
MIN_SIMILARITY_IF_RETITLED = 0.9  # Serials reuse most of an abstract under a title that differs by one word.
MAX_TITLE_WORDS = 40
MIN_WORD_COUNT = 20  # Shorter texts must match in every word and number.
MIN_TERM_COUNT = 5  # Texts with fewer terms, such as "Introduction", are too generic to compare.
# Texts with similarity 0.8 match in at least one band with probability 0.997.
BAND_COUNT, BAND_SIZE = 8, 3

_QUOTED_LINE = re.compile(rb">(?<=[LP]>)[^LP$]*")
_MULTIPLIERS = np.random.default_rng(0).integers(
    2**32, size=BAND_COUNT * BAND_SIZE, dtype=np.uint32
) | np.uint32(1)


@dataclass(frozen=True, eq=False)
class Sketches(StoredRecord):
    """A summary of the words of each row of a corpus, from which duplicates are found."""

    text_hashes: Array
    lengths: Array  # In words.
    signatures: Array  # Shape (n_rows, BAND_COUNT * BAND_SIZE).

    @classmethod
    def build(cls, corpus: Corpus, previous: tuple[Corpus, Sketches] | None = None) -> Self:
        """Return the sketches of `corpus`, reusing the unchanged rows of a `previous` corpus's sketches."""
        sketches = cls._allocate(len(corpus))
        if previous and (rows := corpus.find_changed_rows(previous[0])) is not None:
            sketches._write(slice(len(previous[0])), *vars(previous[1]).values())
        else:
            rows = np.arange(len(corpus))
        return sketches._compute_rows(corpus, rows)

    @classmethod
    def _allocate(cls, row_count: int) -> Self:
        signatures = np.zeros((row_count, BAND_COUNT * BAND_SIZE), np.uint32)
        return cls(np.zeros(row_count, np.uint64), np.zeros(row_count, np.int32), signatures)

    def _compute_rows(self, corpus: Corpus, rows: Array) -> Self:
        for block in corpus.unmasked.stream.iterate_blocks(rows):
            self._write(block, *_compute_signatures(*_read_word_hashes(corpus, block)[:2], _MULTIPLIERS))
        return self

    def _write(self, rows: Array | slice, text_hashes: Array, lengths: Array, signatures: Array) -> None:
        self.text_hashes[rows], self.lengths[rows], self.signatures[rows] = text_hashes, lengths, signatures


def near_duplicates(
    corpus: Corpus, rows: ArrayLike | None = None, sketches: Sketches | None = None
) -> list[Array]:
    """Return groups of near-duplicate `rows` of `corpus` (default all), sorted and ordered by first row.

    Case, punctuation and boilerplate are ignored. With the corpus's `sketches`, only candidates are read.
    """
    is_selected = np.full(len(corpus), rows is None)
    is_selected[corpus.unmasked.validate_rows(() if rows is None else rows)] = True
    selected = np.flatnonzero(is_selected & (np.diff(corpus.counts.indptr) >= MIN_TERM_COUNT))
    sketches = sketches or Sketches._allocate(len(corpus))._compute_rows(corpus, selected)
    lengths = sketches.lengths[selected]
    # The text is entirely quoted.
    text_hashes = np.where(lengths >= MIN_TERM_COUNT, sketches.text_hashes[selected], corpus.hashes[selected])
    # The first of the rows with identical words represents them all.
    repeats = _find_repeats(text_hashes)
    copy_links = np.column_stack(
        [repeats[np.searchsorted(text_hashes[repeats], text_hashes[repeats])], repeats]
    )
    is_eligible = lengths >= MIN_WORD_COUNT
    is_eligible[repeats[copy_links[:, 0] != repeats]] = False
    pairs = _find_candidate_pairs(sketches, selected[is_eligible])
    links = np.concatenate([selected[copy_links], pairs[_verify_pairs(corpus, pairs)]])
    linked_rows, nodes = np.unique(links, return_inverse=True)
    return _find_components(linked_rows, nodes.reshape(-1, 2))


def _find_repeats(keys: Array) -> Array:
    """Return the positions of the `keys` that occur more than once, stably sorted by key."""
    sorted_keys = np.sort(keys)  # Many times faster than an argsort.
    repeated = sorted_keys[1:][sorted_keys[1:] == sorted_keys[:-1]]
    positions = np.flatnonzero(match_hashes(keys, repeated))
    return positions[np.argsort(keys[positions], kind="stable")]


def merge_overlapping_groups(groups: Iterable[ArrayLike]) -> list[Array]:
    """Return `groups` of rows with overlapping groups merged, sorted and ordered by first row."""
    group_arrays = [np.asarray(group, np.int64) for group in groups]
    rows, nodes = np.unique(np.concatenate([np.empty(0, np.int64), *group_arrays]), return_inverse=True)
    sizes = np.array([len(group) for group in group_arrays], np.int64)
    first_indices = nodes[np.repeat(compute_offsets(sizes)[:-1], sizes)]
    return _find_components(rows, np.column_stack([first_indices, nodes]))


def _find_components(rows: Array, links: Array) -> list[Array]:
    """Return the sorted `rows` grouped by connected component. `links` are pairs of indices into `rows`."""
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(rows),) * 2)
    labels = connected_components(graph, directed=False)[1]
    grouped = np.flatnonzero(np.bincount(labels)[labels] > 1)
    grouped = grouped[np.argsort(labels[grouped], kind="stable")]
    groups = np.split(rows[grouped], np.flatnonzero(np.diff(labels[grouped])) + 1)
    return sorted(filter(len, groups), key=lambda group: group[0])


def _read_word_hashes(corpus: Corpus, rows: Array) -> tuple[Array, Array, Array]:
    """Return row offsets, the hash of each original word or number, and the end offset of each title."""
    stream = corpus.unmasked.stream
    token_block = TokenBlock.from_stream(stream, rows)
    is_original = (IS_WORD | IS_LITERAL).take(token_block.shape_codes)
    is_original[corpus.mask.get_positions(rows, token_block.boundaries + 1)] = False
    # Ignore quoted lines, so that a reply does not duplicate the message it quotes.
    quotes = np.array([match.span() for match in _QUOTED_LINE.finditer(token_block.shape)], np.int64).reshape(
        -1, 2
    )
    is_original[concatenate_ranges(quotes[:, 0], quotes[:, 1] - quotes[:, 0])] = False
    kept = np.flatnonzero(is_original)
    breaks = np.flatnonzero((token_block.shape_codes == ord("P")) | (token_block.shape_codes == ord("$")))
    title_ends = breaks[np.searchsorted(breaks, token_block.boundaries[:-1], side="right")]
    return (
        np.searchsorted(kept, token_block.boundaries),
        stream.layout.spelling_hashes.take(token_block.tokens.take(kept)),
        np.searchsorted(kept, title_ends),
    )


def _find_candidate_pairs(sketches: Sketches, rows: Array) -> Array:
    """Return pairs of `rows` that match in one band and much of the signature, shape (n_pairs, 2).

    Each row is paired with at most two rows of its bucket that precede it in text hash order.
    """
    signatures, packed_pairs = sketches.signatures, []
    for band in range(BAND_COUNT):
        keys = _compute_band_keys(signatures, rows, band)
        repeats = _find_repeats(keys)
        repeats = repeats[np.lexsort((sketches.text_hashes[rows[repeats]], keys[repeats]))]
        keys, members = keys[repeats], rows[repeats]
        later = np.flatnonzero(keys[1:] == keys[:-1]) + 1
        for earlier in (later - 1, np.searchsorted(keys, keys[later])):
            first, second = members[earlier], members[later]
            is_plausible = (signatures[first] == signatures[second]).mean(axis=1) >= MIN_SIMILARITY - 0.25
            packed_pairs.append(first[is_plausible] << 32 | second[is_plausible])
    pairs = np.unique(np.concatenate(packed_pairs))
    return np.column_stack([pairs >> 32, pairs & (2**32 - 1)])


def _verify_pairs(corpus: Corpus, pairs: Array) -> Array:
    is_duplicate, done_count = np.zeros(len(pairs), bool), 0
    for first_rows in corpus.unmasked.stream.iterate_blocks(pairs[:, 0]):
        block = slice(done_count, done_count + len(first_rows))
        offsets, words, title_ends = _read_word_hashes(corpus, pairs[block].ravel())
        thresholds = np.where(
            _have_different_titles(offsets, words, title_ends), MIN_SIMILARITY_IF_RETITLED, MIN_SIMILARITY
        )
        is_duplicate[block] = _compute_jaccard(offsets, words) >= thresholds
        done_count += len(first_rows)
    return is_duplicate


def _have_different_titles(offsets: Array, words: Array, title_ends: Array) -> Array:
    """Return, for each consecutive pair of documents, whether each title has a word the other lacks."""
    lengths = title_ends - offsets[:-1]
    lengths[(lengths > MAX_TITLE_WORDS) | (title_ends == offsets[1:])] = 0
    owner_indices = np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths)
    titles = words[concatenate_ranges(offsets[:-1], lengths)]
    is_missing = ~np.isin(titles + owner_indices, titles + (owner_indices ^ np.uint64(1)))
    has_unique_word = np.bincount(owner_indices[is_missing].astype(np.int64), minlength=len(lengths)) > 0
    return has_unique_word[::2] & has_unique_word[1::2]


@compile_inline
def _hash_shingle(words: Array, position: int) -> np.uint64:
    """Return the hash of the three words that end at `position`."""
    return np.uint64(
        (words[position - 2] * np.uint64(0x9E3779B97F4A7C15) + words[position - 1]) * np.uint64(69069)
        + words[position]
    )


@compile_cached
def _compute_signatures(offsets: Array, words: Array, multipliers: Array) -> tuple[Array, Array, Array]:
    """Return each document's text hash, word count and MinHash signature."""
    document_count = len(offsets) - 1
    text_hashes, lengths = np.zeros(document_count, np.uint64), np.empty(document_count, np.int32)
    signatures = np.empty((document_count, BAND_COUNT * BAND_SIZE), np.uint32)
    shingles = np.empty(len(words), np.uint32)
    for row in range(document_count):
        start, end = offsets[row], offsets[row + 1]
        text_hash = np.uint64(0)
        for position in range(start + 2, end):
            shingle = _hash_shingle(words, position)
            shingles[position], text_hash = (
                shingle >> np.uint64(32),
                text_hash * np.uint64(0x2545F4914F6CDD1D) + shingle,
            )
        row_shingles = shingles[start + 2 : end]
        for index in range(len(multipliers)):
            min_hash = np.uint32(2**32 - 1)
            for position in range(len(row_shingles)):
                min_hash = min(min_hash, np.uint32(row_shingles[position] * multipliers[index]))
            signatures[row, index] = min_hash
        text_hashes[row], lengths[row] = text_hash, end - start
    return text_hashes, lengths, signatures


@compile_cached
def _compute_band_keys(signatures: Array, rows: Array, band: int) -> Array:
    keys = np.zeros(len(rows), np.uint64)
    for position, row in enumerate(rows):
        key = np.uint64(0)
        for index in range(band * BAND_SIZE, (band + 1) * BAND_SIZE):
            key = (key + np.uint64(signatures[row, index])) * np.uint64(0x9E3779B97F4A7C15)
        keys[position] = key
    return keys


@compile_cached
def _compute_jaccard(offsets: Array, words: Array) -> Array:
    """Return the Jaccard similarity of the shingles of each consecutive pair of documents."""
    similarities = np.empty(len(offsets) // 2)
    for pair in range(len(similarities)):
        start, middle, end = offsets[2 * pair], offsets[2 * pair + 1], offsets[2 * pair + 2]
        # Open-addressing table of distinct shingles, with one bit per document that contains each.
        slot_count = 1
        while slot_count < 2 * (end - start):  # A power of two avoids a division for each shingle.
            slot_count *= 2
        shingles, document_masks = np.empty(slot_count, np.uint64), np.zeros(slot_count, np.uint8)
        union_size = intersection_size = 0
        for position in range(start + 2, end):
            if middle <= position < middle + 2:
                continue
            shingle, document_bit = _hash_shingle(words, position), 1 if position < middle else 2
            slot = np.int64(shingle >> np.uint64(16)) & slot_count - 1
            while document_masks[slot] and shingles[slot] != shingle:
                slot = (slot + 1) & slot_count - 1
            union_size += document_masks[slot] == 0
            intersection_size += document_masks[slot] == 1 and document_bit == 2
            shingles[slot] = shingle
            document_masks[slot] |= document_bit
        similarities[pair] = intersection_size / union_size
    return similarities
