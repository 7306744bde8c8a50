"""Distinct tokens and their language-independent attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from clustering.storage import Array, StoredRecord, StringTable
from clustering.text.casing import DOTLESS_I_LANGUAGES
from clustering.text.characters import LOWER, UPPER, classify_characters, encode_code_points, extract_scripts
from clustering.text.function_words import (
    ALL_LANGUAGES_BIT,
    NON_LATIN_LANGUAGES,
    get_function_word_bits,
    get_language_bit,
)
from clustering.text.scanner import WORD, normalize_spellings
from clustering.text.shapes import compute_shapes
from clustering.text.stemming import fold_tokens, stem_words

NO_CASE, LOWER_CASE, CAPITALIZED, UPPER_CASE, MIXED_CASE = range(5)
_FIRST_SYLLABIC = 0x2E80  # From this code point on, a single character can be a word.


@dataclass(frozen=True, eq=False)
class Vocabulary(StoredRecord):
    """Arrays with one entry per distinct spelling."""

    spellings: StringTable
    folded: StringTable
    kinds: Array
    cases: Array
    scripts: Array
    shapes: Array
    function_word_bits: Array = field(
        metadata={"storage_key": "grammar"}
    )  # The bits of the languages in which it is a function word.

    @classmethod
    def from_tokens(cls, tokens: str, kinds: Array) -> Self:
        """Return the vocabulary of the distinct NUL-terminated `tokens`. `kinds` has shape (n_spellings,)."""
        tokens = normalize_spellings(tokens)
        folded = StringTable.from_terminated(fold_tokens(tokens))
        codes = encode_code_points(tokens)
        classes = classify_characters(codes)
        bounds = np.concatenate([[0], np.flatnonzero(codes == 0) + 1])
        starts, last_codes = bounds[:-1], codes[bounds[1:] - 2]
        first, remainder = (
            classes[starts],
            np.bitwise_or.reduceat(np.roll(classes, -1) * (codes != 0), starts),
        )
        is_capitalized, has_upper, has_lower = (
            first & UPPER != 0,
            remainder & UPPER != 0,
            (first | remainder) & LOWER != 0,
        )
        cases = np.select(
            [has_upper & has_lower, has_upper, is_capitalized, has_lower],
            [MIXED_CASE, UPPER_CASE, CAPITALIZED, LOWER_CASE],
            NO_CASE,
        )
        folded_words = folded.tolist()
        function_word_bits = get_function_word_bits(folded_words)
        is_single_character = (np.diff(bounds) == 2) & (last_codes < _FIRST_SYLLABIC)
        # Initials and variables are not evidence of a language.
        function_word_bits[is_single_character & (last_codes < 128)] = 0
        function_word_bits[is_single_character | (last_codes == ord("'")) | (last_codes == ord("’"))] |= (
            ALL_LANGUAGES_BIT
        )
        function_word_bits[kinds != WORD] = 0
        shapes = compute_shapes(folded_words, kinds, cases == LOWER_CASE, function_word_bits != 0)
        spellings = StringTable.from_terminated(tokens)
        return cls(
            spellings,
            folded,
            kinds,
            cases.astype(np.uint8),
            extract_scripts(first),
            shapes,
            function_word_bits,
        )

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> tuple[Self, Array]:
        """Return the sorted union of `parts`, and the index in it of each entry of each part."""
        spellings = StringTable.concatenate([part.spellings for part in parts])
        selected, positions = spellings.find_distinct()
        folded = StringTable.concatenate([part.folded for part in parts])
        columns = zip(
            *(
                (
                    vocabulary.kinds,
                    vocabulary.cases,
                    vocabulary.scripts,
                    vocabulary.shapes,
                    vocabulary.function_word_bits,
                )
                for vocabulary in parts
            ),
            strict=True,
        )
        attributes = [np.concatenate(column)[selected] for column in columns]
        return cls(spellings.take(selected), folded.take(selected), *attributes), positions

    def __len__(self) -> int:
        return len(self.kinds)

    def compute_terms(self, entries: Array, codes: Array, language_names: Sequence[str]) -> StringTable:
        """Return the term of each of `entries` in its language, `language_names[codes[i]]`.

        Only words are stemmed.
        """
        sources, stems = entries.astype(np.int64), [self.folded]
        is_word = self.kinds[entries] == WORD
        # Stem Latin-script words in a non-Latin language as English.
        is_borrowed = (self.scripts[entries] == 0) & np.isin(language_names, list(NON_LATIN_LANGUAGES))[codes]
        codes = np.where(is_borrowed, len(language_names), codes)
        for code in np.flatnonzero(np.bincount(codes[is_word])):
            selected = np.flatnonzero(is_word & (codes == code))
            sources[selected] = sum(map(len, stems)) + np.arange(len(selected))
            language = [*language_names, "en"][code]
            stems.append(
                StringTable.build(stem_words(self._fold_entries(entries[selected], language), language))
            )
        return StringTable.concatenate(stems).take(sources)

    def _fold_entries(self, entries: Array, language: str) -> list[str]:
        if language not in DOTLESS_I_LANGUAGES:
            return self.folded.take(entries).tolist()
        tokens = "".join(f"{spelling}\0" for spelling in self.spellings.take(entries))
        return fold_tokens(tokens.replace("I\u0307", "i").replace("I", "ı")).split("\0")[:-1]

    def are_function_words(self, entries: Array, language: str) -> Array:
        """Return whether each of `entries` is a function word in `language`, shape (n_entries,)."""
        bits = (
            ALL_LANGUAGES_BIT
            | get_language_bit(language)
            | (get_language_bit("en") if language in NON_LATIN_LANGUAGES else 0)
        )
        entry_bits = self.function_word_bits[entries]
        if language in DOTLESS_I_LANGUAGES:
            entry_bits |= get_function_word_bits(self._fold_entries(entries, language))
        return np.asarray(entry_bits & bits != 0)
