"""Compound terms: a head word and the number or letter that qualifies it, as in IL-6, hepatitis B, T cells.

The qualifier's token carries the compound term and the head keeps its own. Tokens and search are unaffected.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clustering.indexing.lexicon import BOILERPLATE, HYPHEN
from clustering.indexing.spelling_hashes import match_words
from clustering.storage import Array, StoredRecord, StringTable
from clustering.text.vocabulary import CAPITALIZED, LOWER_CASE, Vocabulary

SEPARATOR = "_"  # Joins the parts of a compound's term. No word contains it.

_NUMBER, _CAPITAL, _LOWERCASE, _PRONOUN_OR_ARTICLE = range(1, 5)
_QUALIFIER_BITS = 32  # A key is the head's code, followed by up to four UTF-8 bytes of the qualifier.
# Flags in the head's code: the qualifier precedes the head, or the head is a letter, as in F-16.
_PREFIXED, _LETTER_HEAD = 1 << 29, 1 << 30
_MIN_HYPHENATED_DOCUMENTS, _MIN_SPACED_DOCUMENTS = 2, 3
# A spaced pair must have these shares of its head's documents, and of those with any qualifier.
_MIN_HEAD_SHARE, _MIN_QUALIFIED_SHARE = 0.03, 0.08
_LOWERCASE_LETTERS = "bcdefghjklmnopqrstuwxyzαβγδεκ"  # Without "a", "i" and "v" (versus).
_CAPITALS = "BCDEFGHJKLMNOPQRSTUVWXYZ"
# Words after which a number is a date, a reference or a quantity.
_NON_HEADS = """january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec figure fig figs table page pages pp p vol volume issue
    section chapter part appendix line lines step item question number version age aged day days week year
    last next first past top least approximately nearly almost roughly rose fell let mr mrs ms dr"""
_QUANTITY_SUFFIXES = "% / : pct percent per mln million billion years months weeks days hours minutes times"


@dataclass(frozen=True, eq=False)
class CompoundOccurrences(StoredRecord):
    """Arrays with one entry per adjacent head and qualifier."""

    positions: Array  # Of the qualifier's token, among the tokens that were read with it.
    documents: Array
    keys: Array
    heads: Array  # Spelling indices.
    qualifiers: Array
    is_hyphenated: Array

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Return the entries of all `parts` in order, with the data types of the last."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(arrays, dtype=arrays[-1].dtype, casting="unsafe") for arrays in columns))

    def take(self, mask: Array) -> Self:
        """Return the entries selected by `mask`."""
        return type(self)(*(array[mask] for array in vars(self).values()))

    def renumber(self, term_map: Array, spelling_map: Array) -> Self:
        """Return these entries with terms and spellings mapped to those of a later lexicon and vocabulary."""
        return replace(
            self,
            keys=renumber_heads(self.keys, term_map),
            heads=spelling_map[self.heads],
            qualifiers=spelling_map[self.qualifiers],
        )


class CompoundFinder:
    """Finds possible compounds among tokens that index the sorted `vocabulary` and its `folded_hashes`."""

    def __init__(self, vocabulary: Vocabulary, folded_hashes: Array) -> None:
        self.vocabulary = vocabulary
        spellings = vocabulary.spellings
        self.roles = np.zeros(len(vocabulary), np.uint8)
        numbers = np.arange(spellings.find_prefix_range("1").start, spellings.find_prefix_range("9").stop)
        is_short = spellings.offsets[numbers + 1] - spellings.offsets[numbers] <= _QUALIFIER_BITS // 8 + 1
        self.roles[numbers[is_short & (vocabulary.shapes[numbers] == ord("9"))]] = _NUMBER
        for role, letters in (
            (_LOWERCASE, _LOWERCASE_LETTERS),
            (_CAPITAL, _CAPITALS),
            (_PRONOUN_OR_ARTICLE, "AI"),
        ):
            self.roles[[index for index in map(spellings.find, letters) if index >= 0]] = role
        self._is_non_head = match_words(folded_hashes, _NON_HEADS.split())
        self._is_quantity_suffix = match_words(folded_hashes, _QUANTITY_SUFFIXES.split())

    def find_occurrences(
        self, offsets: Array, spellings: Array, terms: Array, is_english: Array
    ) -> CompoundOccurrences:
        """Return the occurrences in the documents that `offsets` delimits. `is_english` is per document."""
        positions = np.flatnonzero(self.roles.take(spellings))
        positions = positions[terms[positions] != BOILERPLATE]
        documents = np.searchsorted(offsets, positions, "right") - 1
        roles = self.roles[spellings[positions]]
        # At a document boundary these are the qualifier itself, which is no head.
        previous = np.maximum(positions - 1, offsets[documents])
        following = np.minimum(positions + 1, offsets[documents + 1] - 1)
        is_hyphenated = terms[previous] == HYPHEN
        heads = np.maximum(previous - is_hyphenated, offsets[documents])
        cases, shapes = self.vocabulary.cases, self.vocabulary.shapes
        is_initial = (cases[spellings[heads]] == CAPITALIZED) & (shapes[spellings[following]] == ord("."))
        is_quantity = self._is_quantity_suffix[spellings[following]] | (terms[following] == HYPHEN)
        # Single lower-case letters are function words in many languages.
        is_spaced = np.select(
            [roles == _NUMBER, roles == _LOWERCASE], [~is_quantity, is_english[documents]], ~is_initial
        )
        has_letter_head = is_hyphenated & (roles == _NUMBER) & (self.roles[spellings[heads]] >= _CAPITAL)
        has_letter_head &= cases[spellings[heads]] == CAPITALIZED
        is_suffix = (terms[heads] >= 0) & (is_hyphenated | is_spaced)
        is_suffix &= ~self._is_non_head[spellings[heads]]
        is_prefix = (roles == _CAPITAL) & ~is_hyphenated & (terms[following] >= 0)
        is_prefix &= cases[spellings[following]] == LOWER_CASE  # Otherwise the letter is an initial.

        def select(mask: Array, head_positions: Array, head_codes: Array) -> CompoundOccurrences:
            qualifiers = spellings[positions[mask]]
            return CompoundOccurrences(
                positions[mask].astype(np.int32),
                documents[mask].astype(np.int32),
                head_codes[mask].astype(np.int64) << _QUALIFIER_BITS | self._encode_spellings(qualifiers),
                spellings[head_positions[mask]],
                qualifiers,
                is_hyphenated[mask],
            )

        letter_codes = self._encode_spellings(spellings[heads]) & 0xFFFF | _LETTER_HEAD
        return CompoundOccurrences.concatenate(
            [
                select(is_suffix | has_letter_head, heads, np.where(is_suffix, terms[heads], letter_codes)),
                select(is_prefix, following, terms[following] | _PREFIXED),
            ]
        )

    def _encode_spellings(self, spellings: Array) -> Array:
        """Return the first four bytes of each folded spelling as an integer."""
        folded = self.vocabulary.folded
        starts, terminators = folded.offsets[spellings], folded.offsets[spellings + 1] - 1
        codes = np.zeros(len(spellings), np.int64)
        for index in range(_QUALIFIER_BITS // 8):
            codes |= folded.data[np.minimum(starts + index, terminators)].astype(np.int64) << 8 * index
        return codes


@dataclass(frozen=True, eq=False)
class CompoundTable(StoredRecord):
    """The compounds of a corpus, ordered by key."""

    keys: Array
    columns: Array
    spellings: StringTable

    def find_columns(self, occurrences: CompoundOccurrences) -> tuple[Array, Array]:
        """Return the indices of the `occurrences` that are in this table, one per token, and their columns.

        If a letter could qualify either neighbor, the preceding word is its head.
        """
        matches = np.flatnonzero(np.isin(occurrences.keys, self.keys))
        tokens = occurrences.documents[matches].astype(np.int64) << 32 | occurrences.positions[matches]
        matches = matches[np.unique(tokens, return_index=True)[1]]
        return matches, self.columns[np.searchsorted(self.keys, occurrences.keys[matches])]


def learn_compounds(
    finder: CompoundFinder, occurrences: CompoundOccurrences, terms: StringTable, document_frequencies: Array
) -> tuple[Array, list[str], list[str]]:
    """Return the sorted keys, terms and spellings of the `occurrences` that recur as a unit.

    `document_frequencies` is aligned with `terms`, which the heads in the keys index.
    """
    keys, indices = np.unique(occurrences.keys, return_inverse=True)
    pairs = np.unique(indices.astype(np.int64) << 32 | occurrences.documents)
    frequencies = np.bincount(pairs >> 32, minlength=len(keys))
    is_hyphenated = 2 * np.bincount(indices, occurrences.is_hyphenated) > np.bincount(indices)
    head_codes, head_indices = np.unique(keys >> _QUALIFIER_BITS, return_inverse=True)
    head_terms = np.where(head_codes & _LETTER_HEAD, 0, head_codes & _PREFIXED - 1)[head_indices]
    is_kept = np.where(
        is_hyphenated,
        frequencies >= _MIN_HYPHENATED_DOCUMENTS,
        (frequencies >= _MIN_SPACED_DOCUMENTS)
        & (frequencies >= _MIN_HEAD_SHARE * document_frequencies[head_terms])
        & (frequencies >= _MIN_QUALIFIED_SHARE * np.bincount(head_indices, frequencies)[head_indices]),
    )
    examples = _select_examples(occurrences, indices)
    roles = finder.roles[occurrences.qualifiers[examples]]
    # "A" and "I" qualify only a head that other capitals qualify too: hepatitis A, but not "think I".
    has_capital = np.isin(head_indices, head_indices[is_kept & (roles == _CAPITAL)])
    is_kept &= (roles != _PRONOUN_OR_ARTICLE) | has_capital | is_hyphenated
    # Drop a prefixed pair whose letter always belongs to the preceding word, as in "hepatitis B virus".
    kept = np.flatnonzero(is_kept)
    _, matched = CompoundTable(keys[kept], kept, StringTable.build([])).find_columns(occurrences)
    is_kept &= np.bincount(matched, minlength=len(keys)) >= _MIN_HYPHENATED_DOCUMENTS

    vocabulary, compound_terms, spellings = finder.vocabulary, [], []
    for index in np.flatnonzero(is_kept).tolist():
        head, qualifier = occurrences.heads[examples[index]], occurrences.qualifiers[examples[index]]
        flags = keys[index] >> _QUALIFIER_BITS
        order = -1 if flags & _PREFIXED else 1
        head_term = vocabulary.folded[head] if flags & _LETTER_HEAD else terms[head_terms[index]]
        compound_terms.append(SEPARATOR.join([head_term, vocabulary.folded[qualifier]][::order]))
        parts = [vocabulary.spellings[head], vocabulary.spellings[qualifier]][::order]
        spellings.append(("-" if is_hyphenated[index] else " ").join(parts))
    return keys[is_kept], compound_terms, spellings


def renumber_heads(keys: Array, column_by_term: Array) -> Array:
    """Return `keys` with each head's term mapped through the increasing `column_by_term`."""
    codes = keys >> _QUALIFIER_BITS
    is_word = codes & _LETTER_HEAD == 0
    terms = codes[is_word] & _PREFIXED - 1
    renumbered = keys.copy()
    renumbered[is_word] += column_by_term[terms] - terms << _QUALIFIER_BITS
    return renumbered


def _select_examples(occurrences: CompoundOccurrences, indices: Array) -> Array:
    """Return, per distinct key in `indices`, an occurrence with its most frequent head spelling."""
    order = np.lexsort((occurrences.qualifiers, occurrences.heads, indices))
    _, starts, counts = np.unique(
        indices[order].astype(np.int64) << 32 | occurrences.heads[order],
        return_index=True,
        return_counts=True,
    )
    examples = order[starts + counts // 2]
    examples = examples[np.lexsort((-occurrences.heads[examples], -counts, indices[examples]))]
    return np.asarray(examples[np.unique(indices[examples], return_index=True)[1]])
