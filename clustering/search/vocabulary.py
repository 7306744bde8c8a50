"""Lookup of query words in a collection's terms and spellings."""

from bisect import bisect_left
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.errors import QueryError
from clustering.fields.segment import build_arrow_strings
from clustering.fields.word_finder import WordFinder
from clustering.indexing.unmasked_text import UnmaskedText
from clustering.search.query_analysis import QueryWord, compute_prefix_key
from clustering.storage import Array, StringTable

MAX_EXPANSION = 50_000
_FIRST_UNSPACED = "\u0e00"


def convert_to_arrow(table: StringTable) -> pa.Array:
    """Return an Arrow view of `table`. Each string keeps its terminating NUL."""
    return build_arrow_strings(table.offsets, table.data)


class SearchVocabulary:
    """Maps between query words, term indices and spelling indices of `text`."""

    def __init__(self, text: UnmaskedText) -> None:
        self.terms = text.terms
        self.lexicon = text.lexicon
        self.spellings = text.stream.vocabulary.spellings

    @cached_property
    def _finder(self) -> WordFinder:
        spellings = convert_to_arrow(self.spellings)
        for separator in "-'’.":
            spellings = pc.replace_substring(spellings, separator, "")
        return WordFinder.build(spellings)

    @cached_property
    def _accented(self) -> tuple[Array, WordFinder]:
        # Latin letters end before U+0250, and the table is sorted.
        latin = convert_to_arrow(self.spellings)[: bisect_left(self.spellings, "\u0250")]
        spelling_indices = np.flatnonzero(pc.invert(pc.string_is_ascii(latin)))
        return spelling_indices, WordFinder.build(latin.take(spelling_indices))

    def find_word_terms(self, word: QueryWord) -> Array:
        """Return the sorted term indices of `word`, including accented variants if it is ASCII."""
        terms = {self.terms.find(term) for term in word.terms} - {-1}
        spelling_indices, finder = self._accented
        if word.ascii_form and len(matches := finder.find([[word.ascii_form]], match_whole=True)):
            terms.update(self.find_spelling_terms(spelling_indices[matches]).tolist())
        return np.array(sorted(terms), np.int64)

    def find_spelling_terms(self, spellings: Array) -> Array:
        """Return the sorted, distinct term indices of the spelling indices `spellings`."""
        terms = self.lexicon.search_terms[_is_in(self.lexicon.spellings, spellings, len(self.spellings))]
        return np.unique(terms[terms >= 0])

    def find_term_spellings(self, terms: Array) -> Array:
        """Return the sorted, distinct spelling indices of the term indices `terms`."""
        return np.unique(self.lexicon.spellings[_is_in(self.lexicon.search_terms, terms, len(self.terms))])

    def list_word_forms(self, word: QueryWord) -> list[str]:
        """Return the folded spellings in the collection that share a stem with `word`."""
        spelling_indices = self.find_term_spellings(self.find_word_terms(word)).tolist()
        return [compute_prefix_key(self.spellings[spelling_index]) for spelling_index in spelling_indices]

    def find_spellings_with_prefix(self, prefix: str) -> Array:
        """Return the indices of the spellings that start with `prefix`, ignoring case and accents."""
        matches = self._finder.find([[prefix]], prefix=True, match_whole=True)
        if len(matches) > MAX_EXPANSION:
            raise QueryError(f"More than {MAX_EXPANSION:,} words begin with “{prefix}”. Type more letters.")
        return np.intersect1d(
            matches, self.find_term_spellings(self.find_spelling_terms(matches)), assume_unique=True
        )

    def find_spellings_containing(self, character: str) -> Array:
        """Return the indices of the spellings that contain `character`, from a script without spaces."""
        first = bisect_left(self.spellings, _FIRST_UNSPACED)
        return np.flatnonzero(pc.match_substring(convert_to_arrow(self.spellings)[first:], character)) + first

    def find_exact_spelling(self, text: str) -> Array:
        """Return the index of the exact spelling `text`, such as a LaTeX command, shape (1,) or (0,)."""
        position = self.spellings.find(text)
        return np.array([position] if position >= 0 else [], np.int64)


def _is_in(values: Array, targets: Array, value_count: int) -> Array:
    if len(targets) == 1:
        return np.asarray(values == targets[0].item())
    # Negative sentinels index the three extra entries.
    is_target = np.zeros(value_count + 3, bool)
    is_target[targets] = True
    return np.asarray(is_target[values])
