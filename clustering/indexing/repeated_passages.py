"""Detection of passages repeated verbatim across distinct documents, such as footers and disclaimers.

Passages are matched by phrases: runs of `PHRASE_LENGTH` words, and complete shorter sentences. Numbers and
punctuation are ignored, so that a footer still matches when its date changes.
"""

import re
from itertools import repeat
from typing import Any

import numpy as np

from clustering.indexing.token_block import TokenBlock
from clustering.numerics.jit import compile_cached
from clustering.storage import Array
from clustering.text.shapes import CONTENT_SHAPES, FUNCTION_SHAPES, IS_CONTENT, IS_WORD

PHRASE_LENGTH = 8
MIN_SENTENCE_WORDS = 3
MIN_DOCUMENT_FREQUENCY = 4
MAX_TITLE_TOKENS = 30  # A title is never boilerplate, since replies and serials repeat theirs.
LONG_PASSAGE_WORDS = 20  # A run of this many words need not be a whole sentence.
# A document with less original text is a duplicate and is not counted.
MIN_ORIGINAL_WORDS, MIN_ORIGINAL_SHARE = (
    2,
    0.08,
)
_RING_MASK = PHRASE_LENGTH - 1  # Index mask of the ring buffer. PHRASE_LENGTH is a power of two.
_FILTER_SIZE = 1 << 18

_BOUNDARY, _PARAGRAPH, _STOP, _OTHER_STOP, _DASHES = b"$P.?="
_NO_WORDS = rb"[,():9YjL@=>]*+"
_OPENS, _CLOSES = re.compile(rb"[$P.?]" + _NO_WORDS + rb"\Z"), re.compile(_NO_WORDS + rb"[$P.?]")
_CLOSES_DOCUMENT, _SENTENCE_ENDS = re.compile(rb"[,():9YjL@=P.?]*+\$"), re.compile(rb"[P.?][,()P.?]*")


def compute_min_document_frequency(sample_size: int) -> int:
    """Return how many documents of a sample of `sample_size` must have a phrase for it to be boilerplate."""
    return max(MIN_DOCUMENT_FREQUENCY, round(sample_size**0.5 / 5))


def learn_phrases(block: TokenBlock, min_document_frequency: int) -> Array:
    """Return the sorted hashes of the boilerplate phrases in `block`, a sample of distinct documents."""
    document_count = len(block.boundaries) - 1
    keys = np.sort(
        _hash_phrases(block.tokens, block.shape_codes, block.spelling_hashes, np.ones(_FILTER_SIZE, bool))[0]
    )
    repeated = np.unique(
        keys[min_document_frequency - 1 :][
            keys[min_document_frequency - 1 :] == keys[: max(len(keys) - min_document_frequency + 1, 0)]
        ]
    )
    if not len(repeated):
        return repeated
    keys, starts, ends = _find_phrases(block, repeated)
    is_word = IS_WORD.take(block.shape_codes)
    is_original = is_word & ~block.build_span_mask(starts, ends)
    original_word_counts, word_counts = (
        block.count_per_document(is_original & IS_CONTENT.take(block.shape_codes)),
        block.count_per_document(is_word),
    )
    is_independent = (original_word_counts >= MIN_ORIGINAL_WORDS) & (
        block.count_per_document(is_original) >= MIN_ORIGINAL_SHARE * word_counts
    )
    original_hashes = np.add.reduceat(
        block.spelling_hashes[block.tokens] * is_original, block.boundaries[:-1]
    )
    documents = block.find_documents(starts)
    is_counted = (
        is_independent[documents]
        & block.build_span_mask(*_merge_into_passages(block, starts, ends)[:2])[starts]
    )
    keys, documents = keys[is_counted], documents[is_counted]
    first_indices = np.unique(keys + original_hashes[documents], return_index=True)[1]
    phrases, document_frequencies = np.unique(keys[first_indices], return_counts=True)
    is_short = phrases & np.uint64(1) == 1
    phrases = phrases[
        document_frequencies
        >= np.where(is_short, max(min_document_frequency, document_count / 100), min_document_frequency)
    ]
    # If most text is composed from a large set of repeated sentences, those sentences are content.
    matches = np.isin(keys, phrases)
    covered = block.build_span_mask(starts[is_counted][matches], ends[is_counted][matches]) & is_word
    is_templated = len(phrases) * len(np.unique(documents[matches])) > 2.5 * matches.sum()
    return phrases[:0] if is_templated and covered.sum() > word_counts.sum() / 2 else phrases


def find_repeated_spans(block: TokenBlock, phrases: Array) -> tuple[Array, Array, Array]:
    """Return the start, end and first phrase hash of each passage of `phrases` in `block`.

    Each has shape (n_spans,). A document is skipped if masking would remove all of its content words.
    """
    keys, starts, ends = _find_phrases(block, phrases)
    starts, ends, first_indices = _merge_into_passages(block, starts, ends)
    remaining_counts = block.count_per_document(
        IS_CONTENT.take(block.shape_codes) & ~block.build_span_mask(starts, ends)
    )
    kept = remaining_counts[block.find_documents(starts)] > 0
    return starts[kept], ends[kept], keys[first_indices[kept]]


def _find_phrases(block: TokenBlock, phrases: Array) -> tuple[Array, Array, Array]:
    hash_filter = np.zeros(_FILTER_SIZE, bool)
    hash_filter[phrases >> np.uint64(46)] = True
    keys, starts, ends = _hash_phrases(block.tokens, block.shape_codes, block.spelling_hashes, hash_filter)
    matches = np.flatnonzero(phrases.take(np.searchsorted(phrases, keys), mode="clip") == keys)
    matches = matches[np.argsort(starts[matches], kind="stable")]
    return keys[matches], starts[matches], ends[matches]


def _merge_into_passages(block: TokenBlock, starts: Array, ends: Array) -> tuple[Array, Array, Array]:
    """Merge overlapping phrases, and return the start, end and first phrase index of each valid passage."""
    max_ends = np.maximum.accumulate(ends)
    first_indices = np.flatnonzero(starts > np.concatenate([[-1], max_ends[:-1]]))
    starts, ends = starts[first_indices], max_ends[np.append(first_indices, len(max_ends))[1:] - 1]
    kept = np.fromiter(map(_is_passage, repeat(block.shape), starts.tolist(), ends.tolist()), bool)
    return starts[kept], ends[kept], first_indices[kept]


def _is_passage(shape: bytes, start: int, end: int) -> bool:
    run = shape[start:end]
    function_word_count = len(run) - len(run.translate(None, FUNCTION_SHAPES))
    word_count = function_word_count + len(run) - len(run.translate(None, CONTENT_SHAPES))
    # Tables, subject headings and keywords recur too, but they are not prose.
    if run.count(b"9") > 0.4 * word_count:
        return False
    if function_word_count < word_count * (0.1 if b"." in shape[start : end + 2] else 0.25):
        return False
    opens, closes = _OPENS.search(shape, max(start - 6, 0), start), _CLOSES.match(shape, end)
    has_sentence = bool(opens) + len(_SENTENCE_ENDS.findall(run)) + bool(closes) >= 2
    return has_sentence or word_count >= LONG_PASSAGE_WORDS or bool(_CLOSES_DOCUMENT.match(shape, end))


@compile_cached
def _hash_phrases(
    tokens: Array, shape_codes: Array, spelling_hashes: Array, hash_filter: Array
) -> tuple[Array, Array, Array]:
    """Return the hash, start and end of each phrase that passes `hash_filter`. Short sentences hash odd."""
    keys = np.empty(len(tokens) + 1, np.uint64)
    starts, ends = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    ring_buffer = np.zeros(PHRASE_LENGTH, np.int32)
    shift, one = np.uint64(64 // PHRASE_LENGTH), np.uint64(1)
    key = np.uint64(0)  # Rolling hash: the ninth word shifts out the first.
    phrase_count = word_count = sentence_length = 0
    position: Any = np.int64(0)
    while position < len(tokens):
        shape_code = shape_codes[np.uint64(position)]
        if IS_WORD[shape_code]:
            key = key << shift ^ spelling_hashes[np.uint32(tokens[np.uint64(position)])]
            ring_buffer[word_count & _RING_MASK] = position
            word_count, sentence_length = word_count + 1, sentence_length + 1
            mixed = _mix_hash(key) & ~one
            if word_count >= PHRASE_LENGTH and hash_filter[mixed >> np.uint64(46)]:
                keys[phrase_count], starts[phrase_count], ends[phrase_count] = (
                    mixed,
                    ring_buffer[word_count & _RING_MASK],
                    position + 1,
                )
                phrase_count += 1
        elif shape_code in (_BOUNDARY, _PARAGRAPH, _STOP, _OTHER_STOP):
            if MIN_SENTENCE_WORDS <= sentence_length < PHRASE_LENGTH:
                sentence_hash = np.uint64(0)
                for word in range(word_count - sentence_length, word_count):
                    sentence_hash = (
                        _mix_hash(sentence_hash ^ spelling_hashes[tokens[ring_buffer[word & _RING_MASK]]])
                        | one
                    )
                if hash_filter[sentence_hash >> np.uint64(46)]:
                    keys[phrase_count], starts[phrase_count] = (
                        sentence_hash,
                        ring_buffer[(word_count - sentence_length) & _RING_MASK],
                    )
                    ends[phrase_count] = ring_buffer[(word_count - 1) & _RING_MASK] + 1
                    phrase_count += 1
            sentence_length = 0
            if shape_code == _BOUNDARY:
                word_count, position = 0, _find_title_end(shape_codes, position)
        elif shape_code == _DASHES:
            word_count, sentence_length = 0, PHRASE_LENGTH
        position += 1
    return keys[:phrase_count], starts[:phrase_count], ends[:phrase_count]


@compile_cached
def _mix_hash(key: np.uint64) -> np.uint64:
    return (key ^ key >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)


@compile_cached
def _find_title_end(shape_codes: Array, boundary: int) -> int:
    for position in range(boundary + 1, min(boundary + MAX_TITLE_TOKENS + 2, len(shape_codes))):
        if shape_codes[position] in (_BOUNDARY, _PARAGRAPH):
            return (
                position
                if shape_codes[position] == _PARAGRAPH and shape_codes[position - 1] != _STOP
                else boundary
            )
    return boundary
