"""A collection's text for clustering, with function words, stop words and boilerplate masked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from clustering.indexing.boilerplate import BoilerplateMask
from clustering.indexing.compounds import CompoundFinder, CompoundOccurrences, CompoundTable
from clustering.indexing.counting import count_terms
from clustering.indexing.lexicon import BOILERPLATE, STOP, Lexicon
from clustering.indexing.token_stream import SegmentLayout, TokenStream
from clustering.indexing.unmasked_text import UnmaskedText
from clustering.segment import Segment
from clustering.storage import Array, StoredRecord, StringTable, concatenate_ranges


@dataclass(frozen=True, eq=False)
class MaskedText(StoredRecord):
    """The stored collection-wide analysis: segment layout, languages, lexicon and boilerplate mask."""

    layout: SegmentLayout
    languages: Array
    language_names: StringTable
    bilingual: Array
    lexicon: Lexicon
    mask: BoilerplateMask

    @classmethod
    def build(
        cls,
        stream: TokenStream,
        languages: Array,
        language_names: Sequence[str],
        lexicon: Lexicon,
        mask: BoilerplateMask,
    ) -> Self:
        """Return the analysis of `stream`. `languages`, shape (n_rows,), indexes `language_names`."""
        bilingual = stream.merge_segment_values([segment.bilingual for segment in stream.segments])
        return cls(stream.layout, languages, StringTable.build(language_names), bilingual, lexicon, mask)

    def to_unmasked(self, segments: Sequence[Segment]) -> UnmaskedText:
        """Return the unmasked view of `segments`, which must be those this record was built from."""
        return UnmaskedText(
            TokenStream(segments, self.layout), self.lexicon, self.languages, tuple(self.language_names)
        )

    @cached_property
    def compound_finder(self) -> CompoundFinder:
        """The finder for this text's vocabulary."""
        return CompoundFinder(self.layout.vocabulary, self.layout.spelling_hashes)

    def read_tokens(
        self, text: UnmaskedText, rows: Array, values: Array, compounds: CompoundTable | None = None
    ) -> tuple[Array, Array, Array]:
        """Return `text.read_tokens(rows, values)` with boilerplate and bilingual function words masked.

        The qualifier of each of `compounds` gets the compound's column.
        """
        offsets, spellings, terms = text.read_tokens(rows, values)
        bilingual_rows = np.flatnonzero(self.bilingual[rows])
        lengths = np.diff(offsets)[bilingual_rows]
        positions = concatenate_ranges(offsets[bilingual_rows], lengths)
        language_bits = self.layout.vocabulary.function_word_bits[spellings[positions]]
        terms[positions[language_bits & np.repeat(self.bilingual[rows[bilingual_rows]], lengths) != 0]] = STOP
        terms[self.mask.get_positions(rows, offsets)] = BOILERPLATE
        if compounds is not None and len(compounds.keys):
            occurrences = self._find_compounds(rows, offsets, spellings, terms)
            matches, columns = compounds.find_columns(occurrences)
            terms[occurrences.positions[matches]] = columns
        return offsets, spellings, terms

    def _find_compounds(
        self, rows: Array, offsets: Array, spellings: Array, terms: Array
    ) -> CompoundOccurrences:
        is_english = np.array([name == "en" for name in self.language_names], bool)[self.languages[rows]]
        return self.compound_finder.find_occurrences(offsets, spellings, terms, is_english)

    def count_words(
        self, text: UnmaskedText, rows: Array
    ) -> Iterator[tuple[Array, csr_array, CompoundOccurrences]]:
        """Yield blocks of `rows`, with their counts over the lexicon's terms and their possible compounds."""
        for block in text.stream.iterate_blocks(rows):
            offsets, spellings, terms = self.read_tokens(text, block, self.lexicon.cluster_terms)
            occurrences = self._find_compounds(block, offsets, spellings, terms)
            documents = block[occurrences.documents].astype(np.int32)
            yield (
                block,
                count_terms(offsets, terms, len(self.lexicon.terms)),
                replace(occurrences, documents=documents),
            )

    def count_terms(
        self, text: UnmaskedText, values: Array, term_count: int, compounds: CompoundTable | None = None
    ) -> csr_array:
        """Return the counts of `text`, shape (n_rows, term_count). `values` is the column of each form."""
        blocks = [
            count_terms(*self.read_tokens(text, rows, values, compounds)[::2], term_count)
            for rows in text.stream.iterate_blocks()
        ]
        return vstack(blocks, format="csr")
