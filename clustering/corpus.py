"""The corpus: a document-term count matrix and the tokens it was built from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, vstack
from xxhash import xxh3_64_intdigest

from clustering.errors import ClusteringError, StoredFormatError
from clustering.indexing.boilerplate import Boilerplate, BoilerplateMask
from clustering.indexing.compounds import CompoundTable
from clustering.indexing.count_table import CountedText, CountTable, build_count_table
from clustering.indexing.counting import build_csr_matrix, compute_document_frequencies, validate_counts
from clustering.indexing.language_detection import detect_languages
from clustering.indexing.lexicon import BOILERPLATE, BREAK, HYPHEN, STOP, Lexicon
from clustering.indexing.masked_text import MaskedText
from clustering.indexing.token_stream import TokenStream
from clustering.indexing.unmasked_text import UnmaskedText
from clustering.segment import Segment
from clustering.storage import Array, StringTable, load_arrays, save_arrays
from clustering.text.scanner import JOINER, LINE

__all__ = ["BOILERPLATE", "BREAK", "HYPHEN", "STOP", "Corpus", "Tokens"]

# Incremented when `Corpus.from_segments` would give other terms for the same segments.
ANALYZER_VERSION = 2
# Prefixes of the arrays that older indexes lack.
_OPTIONAL_ARRAYS = (
    "text_compounds",
    "text_occurrences",
    "text_word_term_counts",
    "text_masked_mask_groups",
    "text_masked_mask_carried_count",
)


class Tokens(NamedTuple):
    """The concatenated tokens of several rows."""

    offsets: Array  # The start of each row's tokens, shape (n_rows + 1,).
    terms: Array  # Per token: a term index, STOP, BREAK, BOILERPLATE or HYPHEN.
    spellings: Array  # Per token: an index into `Corpus.spellings`.


class HeadingColumn(Protocol):
    """A field whose entries are distinct and sorted by row, as those of `Column.merged` are."""

    rows: Array
    codes: Array
    size: int

    def count_codes(self) -> Array: ...

    def get_values(self, codes: Array) -> list[str]: ...


@dataclass(frozen=True, eq=False)
class _CorpusText(CountedText):
    segment_checksums: Array = field(metadata={"storage_key": "segment_marks"})
    analyzer_version: Array


class Corpus:
    """Documents prepared for clustering. Row n is document number n.

    `counts` is a CSR matrix, shape (n_documents, n_terms), without function words, stop words and
    boilerplate. `hashes` and `languages` have shape (n_documents,); `terms` and `document_frequencies` have
    one entry per column.
    """

    def __init__(
        self, table: CountTable, text: _CorpusText | None = None, segments: Sequence[Segment] = ()
    ) -> None:
        self._table, self._stored_text, self._segments = table, text, tuple(segments)
        self.counts = build_csr_matrix(table.data, table.indices, table.offsets, len(table.terms))
        self.hashes = table.hashes
        self.terms = table.terms
        self.document_frequencies = table.document_frequencies
        self.has_tokens = text is not None
        # Optional. Returns the documents' subject headings, which names use as broader terms.
        self.load_subject_headings: Callable[[], HeadingColumn] | None = None
        self.languages = text.masked.languages if text else np.zeros(len(self), np.uint8)
        self.language_names = tuple(text.masked.language_names) if text else ("und",)
        self.spellings = text.masked.layout.vocabulary.spellings if text else table.terms

    @classmethod
    def from_texts(
        cls, texts: Iterable[str], stop_words: Iterable[str] = (), keep_boilerplate: bool = False
    ) -> Self:
        """Return a corpus with one row per text in `texts`.

        `stop_words` are excluded from the counts, as is boilerplate unless `keep_boilerplate` is set.
        """
        return cls.from_segments([Segment.analyse(texts)], stop_words, keep_boilerplate)

    @classmethod
    def from_segments(
        cls,
        segments: Sequence[Segment],
        stop_words: Iterable[str] = (),
        keep_boilerplate: bool = False,
        previous: Corpus | None = None,
    ) -> Self:
        """Return a corpus of `segments`, where a later segment replaces the rows of an earlier one.

        Every word of each entry in `stop_words` is excluded, as is boilerplate unless `keep_boilerplate` is
        set. If `segments` starts with those of `previous`, only the rows that have changed are read.
        """
        checksums, empty = _compute_segment_checksums(segments), _create_empty_corpus()
        base = previous if previous is not None and previous._is_prefix_of(checksums) else empty
        stream = TokenStream.from_segments(segments, base._text.masked.layout)
        if keep_boilerplate:
            mask = BoilerplateMask.create_disabled(stream)
        else:
            mask = base.mask.update(stream, np.flatnonzero(base._compare_texts(stream.hashes)))
        base = base if mask.has_same_rules(base.mask) else empty
        languages, names = detect_languages(stream)
        rows = base._find_differences(stream.hashes, languages, names)
        retained = base.unmasked.retain_forms(rows, stream.vocabulary.spellings, names)
        lexicon = retained.add_rows(stream, rows, languages, names, stop_words)
        if not lexicon.has_same_stop_words(retained):
            base, rows = empty, np.arange(len(stream))
        masked = MaskedText.build(stream, languages, names, lexicon, mask)
        table, text = build_count_table(masked, stream, rows, base._table, base._text)
        stored = _CorpusText(
            **vars(text), segment_checksums=checksums, analyzer_version=np.array([ANALYZER_VERSION])
        )
        return cls(table, stored, segments)

    def find_changed_rows(self, previous: Corpus) -> Array | None:
        """Return the rows whose text or language differs from that in `previous`, or that it lacks.

        Return None if the other rows may differ too, in their tokens or their boilerplate.
        """
        if previous._is_prefix_of(self._text.segment_checksums) and self.mask.has_same_rules(previous.mask):
            return previous._find_differences(self.hashes, self.languages, self.language_names)
        return None

    def _is_prefix_of(self, segment_checksums: Array) -> bool:
        """Return whether this corpus can be extended to the segments with `segment_checksums`."""
        return (
            self.has_tokens
            and not self.is_outdated
            and 0 < len(self) == len(self._text.word_term_counts)  # An older index has no such array.
            and np.array_equal(self._text.segment_checksums, segment_checksums[: len(self._segments)])
        )

    def _compare_texts(self, hashes: Array) -> Array:
        """Return the mask of the later text `hashes` that differ from this corpus's, or are beyond them."""
        return np.append(hashes[: len(self)] != self.hashes, np.ones(len(hashes) - len(self), bool))

    def _find_differences(self, hashes: Array, languages: Array, language_names: Sequence[str]) -> Array:
        is_changed = self._compare_texts(hashes)
        is_changed[: len(self)] |= (
            self.unmasked.map_languages(language_names)[self.languages] != languages[: len(self)]
        )
        return np.flatnonzero(is_changed)

    @classmethod
    def from_counts(cls, matrix: Any, terms: Iterable[str] | None = None) -> Self:
        """Return a corpus without text from `matrix`, sparse or dense, shape (n_documents, n_terms).

        `terms` names the columns, which keep their order.
        """
        counts = validate_counts(matrix)
        term_count = counts.shape[1]
        names = StringTable.build(
            map("term{}".format, range(term_count)) if terms is None else map(str, terms)
        )
        if len(names) != term_count:
            raise ClusteringError(f"The counts have {term_count} columns, but {len(names)} terms were given.")
        entries = np.column_stack([counts.indices, counts.data.astype(np.float32).view(np.int32)])
        rows = (entries[start:end].tobytes() for start, end in pairwise(counts.indptr.tolist()))
        hashes = np.fromiter(map(xxh3_64_intdigest, rows), np.uint64)
        arrays = counts.data, counts.indices, counts.indptr, hashes
        return cls(CountTable(*arrays, names, np.arange(term_count), compute_document_frequencies(counts)))

    def save(self, directory: str | Path) -> None:
        """Write the corpus to `directory`. Its segments must be saved separately."""
        text = self._text.to_arrays("text") if self.has_tokens else {}
        save_arrays(directory, **self._table.to_arrays("table"), **text)

    @classmethod
    def load(cls, directory: str | Path, segments: Sequence[Segment] = ()) -> Self:
        """Return the corpus saved in `directory`. `segments` must be those it was built from."""
        arrays = load_arrays(directory)
        for name, array in _CorpusText.create_empty().to_arrays("text").items():
            if name.startswith(_OPTIONAL_ARRAYS):
                arrays.setdefault(name, array)
        arrays.setdefault("text_analyzer_version", np.array([1]))
        text = _CorpusText.from_arrays(arrays, "text") if "text_columns" in arrays else None
        if text and not np.array_equal(text.segment_checksums, _compute_segment_checksums(segments)):
            raise StoredFormatError(f"The stored index in {directory} was built from other segments.")
        return cls(CountTable.from_arrays(arrays, "table"), text, segments)

    def __len__(self) -> int:
        return len(self.hashes)

    @property
    def _text(self) -> _CorpusText:
        if self._stored_text is None:
            raise ClusteringError("This corpus was created by Corpus.from_counts and has no text.")
        return self._stored_text

    @property
    def is_outdated(self) -> bool:
        """Whether an older analyzer built this corpus. `from_segments` on its segments updates it."""
        return self.has_tokens and bool(self._text.analyzer_version[0] < ANALYZER_VERSION)

    @cached_property
    def compound_spellings(self) -> dict[int, str]:
        """The spelling of each compound term, such as "IL-6" or "hepatitis B", by column."""
        compounds = self._text.compounds if self.has_tokens else CompoundTable.create_empty()
        return dict(zip(compounds.columns.tolist(), compounds.spellings, strict=True))

    @cached_property
    def unmasked(self) -> UnmaskedText:
        """The text with stop words and boilerplate included."""
        return self._text.masked.to_unmasked(self._segments)

    @property
    def mask(self) -> BoilerplateMask:
        """The token spans of the boilerplate."""
        return self._text.masked.mask

    @property
    def boilerplate(self) -> tuple[Boilerplate, ...]:
        """The passages excluded from `counts`, most frequent first."""
        return self.mask.list_passages() if self.has_tokens else ()

    @property
    def spelling_cases(self) -> Array:
        """The letter case of each spelling, as a constant of `text.vocabulary`."""
        return self._text.masked.layout.vocabulary.cases

    def get_spellings(self, term_ids: ArrayLike) -> list[str]:
        """Return the most frequent spelling of each term in `term_ids`."""
        columns = np.asarray(term_ids, np.int64)
        spellings = self.spellings.take(self._table.preferred_spellings[columns])
        return list(map(self.compound_spellings.get, columns.tolist(), spellings, strict=True))

    def read_tokens(self, rows: ArrayLike, include_hyphens: bool = False) -> Tokens:
        """Return the tokens of `rows`, without single line breaks.

        Hyphens between words are omitted unless `include_hyphens` is set.
        """
        text = self.unmasked
        offsets, spellings, terms = self._text.masked.read_tokens(
            text, text.validate_rows(rows), self._text.columns, self._text.compounds
        )
        kept = np.flatnonzero(
            text.stream.vocabulary.kinds.take(spellings) < (LINE if include_hyphens else JOINER)
        )
        return Tokens(np.searchsorted(kept, offsets), terms.take(kept), spellings.take(kept))

    def vectorize(self, texts: Iterable[str]) -> csr_array:
        """Return the counts of `texts` over this corpus's terms, shape (n_texts, n_terms).

        A text of uncertain language is analyzed in the corpus language that recognizes most of its words.
        """
        segment = Segment.analyse(texts)
        stream = TokenStream.from_segments([segment])
        mask = (
            BoilerplateMask.detect(stream, self.mask.phrases)
            if self.mask.is_enabled
            else BoilerplateMask.create_disabled(stream)
        )
        names = tuple(dict.fromkeys([*self.language_names, *segment.language_names]))
        detected_languages = np.array([names.index(name) for name in segment.language_names], np.uint8)[
            segment.languages
        ]
        compounds = self._text.compounds
        counts_by_language, scores = [], []
        for code in range(1 if segment.is_language_certain.all() else len(self.language_names)):
            languages = np.where(segment.is_language_certain, detected_languages, np.uint8(code))
            lexicon = Lexicon.create_empty().add_rows(stream, np.arange(len(stream)), languages, names, ())
            masked = MaskedText.build(stream, languages, names, lexicon, mask)
            text = masked.to_unmasked([segment])
            columns = lexicon.map_terms_to_columns(self.terms.find_all(lexicon.terms))
            counts_by_language.append(masked.count_terms(text, columns, len(self.terms), compounds))
            is_known = np.where((columns >= 0) | (lexicon.cluster_terms == STOP), 0, STOP).astype(np.int32)
            scores.append(masked.count_terms(text, is_known, 1).toarray()[:, 0])
        best_rows = np.argmax(scores, axis=0) * len(segment) + np.arange(len(segment))
        return vstack(counts_by_language, format="csr")[best_rows]


def _create_empty_corpus() -> Corpus:
    return Corpus(
        replace(CountTable.create_empty(), offsets=np.zeros(1, np.int32)), _CorpusText.create_empty()
    )


def _compute_segment_checksums(segments: Sequence[Segment]) -> Array:
    return np.array(
        [xxh3_64_intdigest(segment.hashes.tobytes() + segment.numbers.tobytes()) for segment in segments],
        np.uint64,
    )
