"""A collection's text with nothing masked, as used by search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from clustering.errors import ClusteringError
from clustering.indexing.lexicon import Lexicon
from clustering.indexing.sorted_strings import find_sorted_strings
from clustering.indexing.token_stream import TokenStream
from clustering.storage import Array, StringTable


@dataclass(frozen=True, eq=False)
class UnmaskedText:
    """A token stream with its lexicon and the language of each row."""

    stream: TokenStream
    lexicon: Lexicon
    languages: Array
    language_names: tuple[str, ...]

    @property
    def terms(self) -> StringTable:
        """All terms in sorted order, including function words, stop words, numbers and boilerplate."""
        return self.lexicon.terms

    def read_tokens(self, rows: Array, values: Array) -> tuple[Array, Array, Array]:
        """Return offsets for `rows`, each token's spelling, and its entry in `values`, shape (n_forms,)."""
        offsets, tokens = self.stream.read_tokens(rows)
        return offsets, tokens, self.lexicon.map_tokens(offsets, tokens, self.languages[rows], values)

    def map_languages(self, language_names: Sequence[str]) -> Array:
        """Return the index in `language_names` of each language of this text, or -1."""
        codes = {name: code for code, name in enumerate(language_names)}
        return np.array([codes.get(name, -1) for name in self.language_names], np.int64)

    def retain_forms(
        self, changed_rows: Array, spellings: StringTable, language_names: Sequence[str]
    ) -> Lexicon:
        """Return the forms outside `changed_rows`, indexing a later text's `spellings` and languages."""
        lexicon = self.lexicon.remove_rows(
            self.stream, changed_rows[changed_rows < len(self.stream)], self.languages
        )
        return replace(
            lexicon,
            spellings=find_sorted_strings(spellings, self.stream.vocabulary.spellings)[lexicon.spellings],
            languages=self.map_languages(language_names)[lexicon.languages],
        )

    def validate_rows(self, rows: ArrayLike) -> Array:
        """Return `rows` as an int64 array, or raise `ClusteringError` if one is out of range."""
        numbers = np.asarray(rows, np.int64)
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < len(self.stream):
            raise ClusteringError(
                f"Rows must be numbers from 0 to {len(self.stream) - 1}, "
                f"but range from {numbers.min()} to {numbers.max()}."
            )
        return numbers
