"""Detection of variant terms that the stemmer does not conflate."""

import re
from collections.abc import Sequence
from itertools import chain, product
from typing import NamedTuple, Self

from clustering.text.casing import convert_to_lowercase
from clustering.text.scanner import is_unspaced

_IRREGULAR_PLURAL = re.compile(r"(?:ices|ex|ix|ae|a|um|on|us|i|is|es|ves|fe|f|men|man|s)$")
_SINGULARS = {"mice": "mouse", "feet": "foot", "teeth": "tooth", "men": "man", "children": "child"}


class WordForms(NamedTuple):
    """Normalized forms of a word or phrase, for variant matching."""

    words: tuple[str, ...]
    contractions: tuple[str, ...]  # "ner" for "named entity recognition", "website" for "web site"
    prefixes: frozenset[str]  # Variants always share a prefix.

    @classmethod
    def from_words(cls, spellings: Sequence[str]) -> Self:
        """Return the forms of the phrase whose content words are `spellings`."""
        words = [
            convert_to_lowercase(word).replace("ı", "i").replace("-", "").replace(".", "")
            for word in spellings
        ]
        words = [_SINGULARS.get(word, word) for word in words]
        contractions = ["".join(word[:1] for word in words), "".join(words)] if len(words) > 1 else []
        prefixes = (
            "".join(words) if is_unspaced(spellings[0]) else [word[:2] for word in words + contractions]
        )
        return cls(tuple(words), tuple(contractions), frozenset(prefixes))

    def has_variant_in(self, other: Self) -> bool:
        """Return whether a word or contraction of `other` is a variant of one of this phrase."""
        if self.prefixes.isdisjoint(other.prefixes):
            return False
        pairs = chain(
            product(self.words + self.contractions, other.words), product(self.words, other.contractions)
        )
        return any(_are_variants(*pair) for pair in pairs)


def _are_variants(first: str, second: str) -> bool:
    """Return whether the words are variants: matrix and matrices, Iraq and Iraqi, or a CJK compound."""
    if is_unspaced(first):
        return first in second or second in first
    if first[:2] != second[:2] or len(first) == 1:
        return False
    shorter, longer = sorted((first, second), key=len)
    if longer == shorter + "s" or _IRREGULAR_PLURAL.sub("", first) == _IRREGULAR_PLURAL.sub("", second):
        return True
    stem_length = next(
        (position for position, letter in enumerate(shorter) if letter != longer[position]), len(shorter)
    )
    min_stem_length = 4 if stem_length == len(shorter) else max(len(shorter) - 2, 5)
    return shorter.isalpha() and stem_length >= min_stem_length and len(longer) - stem_length <= 4
