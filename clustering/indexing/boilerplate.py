"""Detection of boilerplate: repeated passages, placeholders, copyright lines, mail headers and signatures."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from clustering.indexing.placeholders import find_placeholder_cues, find_placeholder_spans
from clustering.indexing.repeated_passages import (
    MIN_DOCUMENT_FREQUENCY,
    compute_min_document_frequency,
    find_repeated_spans,
    learn_phrases,
)
from clustering.indexing.token_block import TokenBlock
from clustering.indexing.token_stream import TokenStream
from clustering.storage import Array, StoredRecord, StringTable, compute_offsets, concatenate_ranges
from clustering.text.shapes import RULES, find_rule_spans

MAX_SAMPLE_DOCUMENTS, MAX_SAMPLE_TOKENS = 8000, 1_200_000
MAX_CARRIED_SHARE = 0.1  # Of the documents. When more have changed, the phrases are learned again.
MAX_LISTED_PASSAGES = 50
MAX_EXCERPT_TOKENS = 80
REPEATED_PASSAGE_KIND = "Repeated passage"

_RULE_NAMES = [*(name for name, _, _ in RULES), "Placeholder"]
_FIRST_RULE_BY_NAME = np.array([_RULE_NAMES.index(name) for name in _RULE_NAMES])
_REDUNDANT_SPACE = re.compile(r" (?=[.,;:!?)\]])|(?<=[(\[]) | (-) ")


class Boilerplate(NamedTuple):
    """One detected passage or rule, with the number of documents that contain it."""

    kind: str
    text: str  # The passage, or an example match of the rule.
    documents: int


@dataclass(frozen=True, eq=False)
class BoilerplateMask(StoredRecord):
    """The token spans of a collection's boilerplate."""

    is_enabled: Array = field(metadata={"storage_key": "in_use"})
    phrases: Array  # Sorted phrase hashes; see `repeated_passages`.
    offsets: Array  # Per row: the index of its first span.
    starts: Array  # Per span: the index of its first token within its row.
    lengths: Array
    kinds: StringTable  # The fields of each `Boilerplate`.
    texts: StringTable
    documents: Array
    groups: Array  # Per span: its rule index or phrase hash.
    carried_count: Array  # The number of rows that have changed since `phrases` were learned.

    @classmethod
    def detect(cls, stream: TokenStream, phrases: Array) -> Self:
        """Return the mask of `stream`, in which repeated passages are those of `phrases`."""
        return cls._from_spans(stream, True, phrases, _find_spans(stream, np.arange(len(stream)), phrases))

    @classmethod
    def create_disabled(cls, stream: TokenStream) -> Self:
        """Return a mask for `stream` with no spans."""
        return cls._from_spans(stream, False, np.empty(0, np.uint64), np.empty((0, 4), np.int64))

    def update(self, stream: TokenStream, changed_rows: Array) -> Self:
        """Return the mask of `stream`, which differs from this mask's text only in `changed_rows`.

        The phrases are carried over, unless learning them again is cheap or is likely to change them.
        """
        phrases, carried_count = self.phrases, int(self.carried_count.sum()) + len(changed_rows)
        if (
            not self.is_enabled.any()
            or len(stream) <= MAX_SAMPLE_DOCUMENTS
            or carried_count > MAX_CARRIED_SHARE * len(stream)
            or _has_new_phrases(stream, changed_rows, phrases)
        ):
            sample = _sample_rows(stream, stream.hash_order)
            phrases, carried_count = (
                _learn_phrases(stream, sample, compute_min_document_frequency(len(sample))),
                0,
            )
        is_changed = np.full(
            len(stream), not (self.is_enabled.any() and np.array_equal(phrases, self.phrases))
        )
        is_changed[changed_rows] = True
        rows = np.repeat(np.arange(len(self.offsets[1:])), np.diff(self.offsets))
        retained = np.column_stack([rows, self.starts, self.lengths, self.groups])[~is_changed[rows]]
        spans = np.concatenate([retained, _find_spans(stream, np.flatnonzero(is_changed), phrases)])
        return self._from_spans(stream, True, phrases, spans, carried_count)

    def has_same_rules(self, other: Self) -> bool:
        """Return whether `other` masks the same spans as this mask in any text."""
        return np.array_equal(self.is_enabled, other.is_enabled) and np.array_equal(
            self.phrases, other.phrases
        )

    @classmethod
    def _from_spans(
        cls, stream: TokenStream, is_enabled: bool, phrases: Array, spans: Array, carried_count: int = 0
    ) -> Self:
        passages = _summarize_spans(stream, spans)
        rows, starts, lengths, groups = spans[np.argsort(spans[:, 0], kind="stable")].T
        return cls(
            np.array([is_enabled]),
            phrases,
            compute_offsets(np.bincount(rows, minlength=len(stream))),
            starts.astype(np.int32),
            lengths.astype(np.int32),
            StringTable.build(passage.kind for passage in passages),
            StringTable.build(passage.text for passage in passages),
            np.array([passage.documents for passage in passages], np.int64),
            groups.copy(),
            np.array([carried_count]),
        )

    def get_positions(self, rows: Array, offsets: Array) -> Array:
        """Return the masked indices into the concatenated tokens of `rows`, which start at `offsets`."""
        counts = self.offsets[rows + 1] - self.offsets[rows]
        spans = concatenate_ranges(self.offsets[rows], counts)
        return concatenate_ranges(np.repeat(offsets[:-1], counts) + self.starts[spans], self.lengths[spans])

    def list_passages(self) -> tuple[Boilerplate, ...]:
        """Return the detected passages, most frequent first."""
        return tuple(map(Boilerplate, self.kinds, self.texts, self.documents.tolist(), strict=True))


def _sample_rows(stream: TokenStream, rows: Array) -> Array:
    """Return the first distinct `rows`, which are in hash order, within the sample limits."""
    rows = rows[np.diff(stream.hashes[rows], prepend=np.uint64(0)) != 0]
    rows = rows[stream.layout.lengths[rows] < MAX_SAMPLE_TOKENS // 10][:MAX_SAMPLE_DOCUMENTS]
    return np.asarray(rows[np.cumsum(stream.layout.lengths[rows]) <= MAX_SAMPLE_TOKENS])


def _learn_phrases(stream: TokenStream, sample: Array, min_document_frequency: int) -> Array:
    return learn_phrases(TokenBlock.from_stream(stream, sample), min_document_frequency)


def _has_new_phrases(stream: TokenStream, rows: Array, phrases: Array) -> bool:
    """Return whether `rows` alone give a phrase outside `phrases` half the frequency of boilerplate."""
    sample_size = len(_sample_rows(stream, stream.hash_order))
    min_document_count = len(stream) * compute_min_document_frequency(sample_size) / max(sample_size, 1) / 2
    if len(rows) < min_document_count:
        return False
    sample = _sample_rows(stream, rows[np.argsort(stream.hashes[rows])])
    min_frequency = max(int(min_document_count * len(sample) / len(rows)), MIN_DOCUMENT_FREQUENCY)
    return not np.isin(_learn_phrases(stream, sample, min_frequency), phrases).all()


def _find_spans(stream: TokenStream, rows: Array, phrases: Array) -> Array:
    """Return (row, start, length, rule index or phrase hash) per span in `rows`, shape (n_spans, 4)."""
    is_cue = find_placeholder_cues(stream.layout.spelling_hashes)
    return np.concatenate(
        [_find_block_spans(stream, block, phrases, is_cue) for block in stream.iterate_blocks(rows)]
    )


def _find_block_spans(stream: TokenStream, rows: Array, phrases: Array, is_cue: Array) -> Array:
    block = TokenBlock.from_stream(stream, rows)
    placeholders = [
        (*span, len(RULES)) for span in find_placeholder_spans(block, stream.vocabulary.folded, is_cue)
    ]
    spans = np.array([*find_rule_spans(block.shape), *placeholders], np.int64).reshape(-1, 3)
    spans[:, 2] = _FIRST_RULE_BY_NAME[spans[:, 2]]
    if len(phrases):
        starts, ends, keys = find_repeated_spans(block, phrases)
        is_uncovered = ~(block.build_span_mask(spans[:, 0], spans[:, 1])[np.array([starts, ends - 1])].all(0))
        spans = np.concatenate([spans, np.column_stack([starts, ends, keys.view(np.int64)])[is_uncovered]])
    starts, ends, groups = spans.T
    documents = block.find_documents(starts)
    return np.column_stack([rows[documents], starts - block.boundaries[documents] - 1, ends - starts, groups])


def _summarize_spans(stream: TokenStream, spans: Array) -> list[Boilerplate]:
    """Return the most frequent rules and passages, each with an excerpt of median length."""
    spans = spans[np.lexsort((spans[:, 1], stream.hashes[spans[:, 0]], spans[:, 2], spans[:, 3]))]
    groups, first_indices, sizes = np.unique(spans[:, 3], return_index=True, return_counts=True)
    passages = []
    for index in np.argsort(-sizes, kind="stable")[:MAX_LISTED_PASSAGES]:
        group_spans = spans[first_indices[index] : first_indices[index] + sizes[index]]
        row, start, length, _ = group_spans[len(group_spans) // 2]
        tokens = stream.read_tokens(np.array([row]))[1][start : start + min(length, MAX_EXCERPT_TOKENS)]
        text = " ".join(" ".join(stream.vocabulary.spellings.take(tokens)).split())
        kind = _RULE_NAMES[groups[index]] if 0 <= groups[index] < len(_RULE_NAMES) else REPEATED_PASSAGE_KIND
        passages.append(
            Boilerplate(kind, _REDUNDANT_SPACE.sub(r"\1", text), len(np.unique(group_spans[:, 0])))
        )
    return sorted(passages, key=lambda passage: -passage.documents)
