"""The mapping from forms, which are (spelling, language) pairs, to terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from clustering.indexing.sorted_strings import SortedUnion
from clustering.indexing.token_stream import TokenStream
from clustering.numerics.jit import compile_cached
from clustering.storage import Array, StoredRecord, StringTable, compute_offsets
from clustering.text import extract_words
from clustering.text.casing import DOTLESS_I_LANGUAGES
from clustering.text.function_words import LISTED_LANGUAGES
from clustering.text.scanner import JOINER, LITERAL, WORD

STOP, BREAK, BOILERPLATE, HYPHEN = -1, -2, -3, -4

# In a language without a list, short and frequent terms are inferred to be function words.
MIN_STOP_WORD_SHARE, MAX_STOP_WORD_LENGTH, MIN_TERMS_FOR_INFERENCE = 0.003, 4, 500
_LANGUAGE_BITS = 8  # The key of a form is its spelling, followed by its language.


@dataclass(frozen=True, eq=False)
class Lexicon(StoredRecord):
    """The terms of a collection and the term of each form."""

    terms: StringTable  # Sorted, with function words and numbers.
    first_forms: Array  # Per spelling: the index of its first form.
    spellings: Array  # Per form: its spelling index.
    languages: Array  # Per form: its language index.
    occurrence_counts: Array = field(metadata={"storage_key": "uses"})  # Per form.
    search_terms: Array = field(metadata={"storage_key": "searched"})  # Per form: its term or BREAK.
    cluster_terms: Array = field(
        metadata={"storage_key": "clustered"}
    )  # Per form: its term, STOP, BREAK or HYPHEN.

    def remove_rows(self, stream: TokenStream, rows: Array, languages: Array) -> Self:
        """Return the forms that remain without `rows` of this lexicon's `stream`, for use in `add_rows`."""
        keys, removed_counts = _count_forms(stream, rows, languages)
        counts = self.occurrence_counts.copy()
        counts[np.searchsorted(self._form_keys, keys)] -= removed_counts
        is_kept = counts > 0
        return replace(
            self,
            spellings=self.spellings[is_kept],
            languages=self.languages[is_kept],
            occurrence_counts=counts[is_kept],
            search_terms=self.search_terms[is_kept],
            cluster_terms=self.cluster_terms[is_kept],
        )

    def add_rows(
        self,
        stream: TokenStream,
        rows: Array,
        languages: Array,
        language_names: Sequence[str],
        stop_words: Iterable[str],
    ) -> Self:
        """Return the lexicon of this one's forms and those in `rows` of `stream`.

        `stop_words` and function words are mapped to STOP for clustering. `languages`, shape (n_rows,), and
        this lexicon's languages index `language_names`, and its spellings index the vocabulary of `stream`.
        """
        added_keys, added_counts = _count_forms(stream, rows, languages)
        keys = np.sort(np.append(self._form_keys, added_keys), kind="stable")
        keys = keys[np.diff(keys, prepend=-1) > 0]
        spellings, form_languages = (keys >> _LANGUAGE_BITS).astype(np.int32), keys.astype(np.uint8)
        known_forms = np.searchsorted(keys, self._form_keys)
        occurrence_counts = np.zeros(len(keys), np.int64)
        occurrence_counts[known_forms] = self.occurrence_counts
        vocabulary = stream.vocabulary
        kinds = vocabulary.kinds[spellings]
        new_forms = np.flatnonzero((occurrence_counts == 0) & (kinds <= LITERAL))
        occurrence_counts[np.searchsorted(keys, added_keys)] += added_counts

        stems = _collect_stems(stream, rows, spellings[new_forms], form_languages[new_forms], language_names)
        distinct, ranks = stems.find_distinct()
        is_searchable = self.search_terms >= 0
        is_used = np.zeros(len(self.terms), bool)
        is_used[self.search_terms[is_searchable]] = True
        union = SortedUnion(self.terms.compress(is_used), stems.take(distinct))
        terms, term_map = union.strings, np.zeros(len(self.terms), np.int32)
        term_map[is_used] = union.first_positions
        search_terms = np.full(len(keys), BREAK, np.int32)
        search_terms[known_forms[is_searchable]] = term_map[self.search_terms[is_searchable]]
        search_terms[new_forms] = union.second_positions[ranks]
        cluster_terms = np.where(
            kinds == WORD, search_terms, np.where(kinds == JOINER, HYPHEN, BREAK)
        ).astype(np.int32)
        stop_text = stop_words if isinstance(stop_words, str) else " ".join(stop_words)
        for code, language in enumerate(language_names):
            forms = np.flatnonzero((form_languages == code) & (kinds == WORD))
            is_stop = vocabulary.are_function_words(spellings[forms], language)
            if language not in LISTED_LANGUAGES:
                is_stop |= _infer_function_words(terms, search_terms[forms], occurrence_counts[forms])
            if stop_text:
                is_stop |= np.isin(
                    search_terms[forms],
                    [terms.find(word.term) for word in extract_words(stop_text, language)],
                )
            cluster_terms[forms[is_stop]] = STOP
        first_forms = compute_offsets(np.bincount(spellings, minlength=len(vocabulary))).astype(np.int32)
        return type(self)(
            terms, first_forms, spellings, form_languages, occurrence_counts, search_terms, cluster_terms
        )

    @cached_property
    def _form_keys(self) -> Array:
        return np.asarray(self.spellings.astype(np.int64) << _LANGUAGE_BITS | self.languages)

    def has_same_stop_words(self, subset: Self) -> bool:
        """Return whether this lexicon and `subset`, which has some of its forms, stop the same ones."""
        forms = np.searchsorted(self._form_keys, subset._form_keys)
        return np.array_equal(self.cluster_terms[forms] == STOP, subset.cluster_terms == STOP)

    def map_terms_to_columns(self, column_by_term: Array) -> Array:
        """Return `cluster_terms` with each term mapped through `column_by_term`, shape (n_forms,)."""
        columns = self.cluster_terms.copy()
        columns[columns >= 0] = column_by_term[columns[columns >= 0]]
        return columns

    def find_preferred_spellings(self, columns: Array, column_count: int) -> Array:
        """Return each column's most frequent spelling, given `columns` per form. Ties prefer lower case."""
        forms = np.flatnonzero(columns >= 0)
        best = np.zeros(column_count, np.int64)
        np.maximum.at(best, columns[forms], self.occurrence_counts[forms] << 31 | self.spellings[forms])
        return (best & (2**31 - 1)).astype(np.int32)

    def map_tokens(self, offsets: Array, tokens: Array, languages: Array, values: Array) -> Array:
        """Return each token's entry in `values`, shape (n_forms,), as an array of shape (n_tokens,).

        `offsets` delimits the documents in `tokens`, and `languages` has one entry per document.
        """
        mapped: Array = _map_tokens(offsets, tokens, languages, self.first_forms, self.languages, values)
        return mapped


def _count_forms(stream: TokenStream, rows: Array, languages: Array) -> tuple[Array, Array]:
    """Return the key and occurrence count of each form in `rows`. `languages` has shape (n_rows,)."""
    keys, counts = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for code in np.flatnonzero(np.bincount(languages[rows])):
        occurrence_counts = stream.count_spellings(rows[languages[rows] == code])
        used = np.flatnonzero(occurrence_counts)
        keys.append(used << _LANGUAGE_BITS | code)
        counts.append(occurrence_counts[used])
    return np.concatenate(keys), np.concatenate(counts)


def _collect_stems(
    stream: TokenStream, rows: Array, spellings: Array, languages: Array, language_names: Sequence[str]
) -> StringTable:
    """Return the stem of each form, reusing that in a segment of `rows` where its language matches."""
    segment_indices = stream.layout.segment_indices[rows]
    first = int(segment_indices[segment_indices >= 0].min(initial=len(stream.segments) - 1))
    segments, renumbering = (
        stream.segments[first:],
        stream.layout.renumbering[stream.layout.renumbering_offsets[first] :],
    )
    codes = np.array(
        [language_names.index(name) if name in language_names else -1 for name in LISTED_LANGUAGES]
    )
    stored_languages = codes[np.concatenate([segment.stem_languages for segment in segments])]
    sources = np.full(len(spellings), -1)
    for code, language in enumerate(language_names):
        if language in DOTLESS_I_LANGUAGES:  # Segments of analyzer version 1 folded I to i.
            continue
        stored = np.flatnonzero(stored_languages == code)
        source_by_spelling = np.full(len(stream.vocabulary), -1)
        source_by_spelling[renumbering[stored]] = stored
        sources[languages == code] = source_by_spelling[spellings[languages == code]]
    missing = np.flatnonzero(sources < 0)
    sources[missing] = len(stored_languages) + np.arange(len(missing))
    new_stems = stream.vocabulary.compute_terms(spellings[missing], languages[missing], language_names)
    return StringTable.concatenate([*(segment.stems for segment in segments), new_stems]).take(sources)


def _infer_function_words(terms: StringTable, form_terms: Array, occurrence_counts: Array) -> Array:
    totals = np.bincount(form_terms, occurrence_counts)
    common = (
        np.flatnonzero(totals >= MIN_STOP_WORD_SHARE * occurrence_counts.sum())
        if np.count_nonzero(totals) >= MIN_TERMS_FOR_INFERENCE
        else ()
    )
    return np.isin(
        form_terms,
        [
            term
            for term in map(int, common)
            if len(terms[term]) <= MAX_STOP_WORD_LENGTH and not terms[term][-1].isdigit()
        ],
    )


@compile_cached
def _map_tokens(
    offsets: Array, tokens: Array, languages: Array, first_forms: Array, form_languages: Array, values: Array
) -> Array:
    mapped = np.empty(len(tokens), np.int32)
    for row in range(len(languages)):
        for position in range(offsets[row], offsets[row + 1]):
            form = first_forms[tokens[position]]
            while form_languages[form] != languages[row]:
                form += 1
            mapped[position] = values[form]
    return mapped
