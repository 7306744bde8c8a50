"""The document-term counts of a corpus, assembled from a previous corpus's rows and newly counted ones."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from clustering.indexing.compounds import CompoundOccurrences, CompoundTable, learn_compounds, renumber_heads
from clustering.indexing.counting import add_occurrences, compute_document_frequencies
from clustering.indexing.lexicon import STOP
from clustering.indexing.masked_text import MaskedText
from clustering.indexing.sorted_strings import SortedUnion, find_sorted_strings
from clustering.indexing.token_stream import TokenStream
from clustering.numerics.jit import compile_cached
from clustering.storage import Array, StoredRecord, StringTable, compute_offsets, concatenate_ranges

type _CsrArrays = tuple[Array, Array, Array]  # Offsets, indices and data.


@dataclass(frozen=True, eq=False)
class CountTable(StoredRecord):
    """The arrays of every corpus, with or without text."""

    data: Array
    indices: Array
    offsets: Array
    hashes: Array
    terms: StringTable
    preferred_spellings: Array = field(metadata={"storage_key": "usual_spellings"})
    document_frequencies: Array


@dataclass(frozen=True, eq=False)
class CountedText(StoredRecord):
    """The text behind a `CountTable`, and what is needed to update the table without reading that text."""

    masked: MaskedText
    columns: Array  # Per form: its column in the counts, or a negative sentinel.
    compounds: CompoundTable
    occurrences: CompoundOccurrences  # Of all possible compounds. Their keys hold lexicon terms.
    word_term_counts: Array  # Per row: the number of its entries that are not compounds.


class _RowBlock(NamedTuple):
    """Word counts for some rows of the new table."""

    rows: Array
    matrix: _CsrArrays
    matrix_rows: Array  # Per row: its row in `matrix`.


def build_count_table(
    masked: MaskedText, stream: TokenStream, rows: Array, previous_table: CountTable, previous: CountedText
) -> tuple[CountTable, CountedText]:
    """Return the word and compound counts of `stream`. Only `rows` are read; the others are copied."""
    lexicon, previous_lexicon = masked.lexicon, previous.masked.lexicon
    is_reused = np.ones(len(stream), bool)
    is_reused[rows] = False
    reused_rows = np.flatnonzero(is_reused)
    term_map = find_sorted_strings(lexicon.terms, previous_lexicon.terms)
    previous_terms = np.full(len(previous_table.terms), STOP, np.int32)  # Per column. STOP for a compound.
    is_counted = previous.columns >= 0
    previous_terms[previous.columns[is_counted]] = term_map[previous_lexicon.cluster_terms[is_counted]]

    frequencies, word_term_counts = np.zeros(len(lexicon.terms), np.int64), np.zeros(len(stream), np.int32)
    is_word = previous_terms >= 0
    frequencies[previous_terms[is_word]] = _subtract_rows(previous_table, rows)[is_word]
    word_term_counts[reused_rows] = previous.word_term_counts[reused_rows]
    spelling_map = find_sorted_strings(
        stream.vocabulary.spellings, previous.masked.layout.vocabulary.spellings
    )
    parts = [
        previous.occurrences.take(is_reused[previous.occurrences.documents]).renumber(term_map, spelling_map)
    ]
    blocks = []
    for block_rows, counts, occurrences in masked.count_words(masked.to_unmasked(stream.segments), rows):
        add_occurrences(frequencies, counts.indices)
        word_term_counts[block_rows] = np.diff(counts.indptr)
        blocks.append(_RowBlock(block_rows, _get_arrays(counts), np.arange(len(block_rows))))
        parts.append(occurrences)
    occurrences = CompoundOccurrences.concatenate(parts)
    del parts

    keys, compound_terms, spellings = learn_compounds(
        masked.compound_finder, occurrences, lexicon.terms, frequencies
    )
    compound_names, is_used = StringTable.build(compound_terms), frequencies > 0
    distinct, ranks = compound_names.find_distinct()
    terms = SortedUnion(lexicon.terms.compress(is_used), compound_names.take(distinct))
    column_count = len(terms.strings)
    column_by_term = np.full(len(frequencies) + 1, STOP, np.int32)  # The last entry is that of STOP.
    column_by_term[np.flatnonzero(is_used)] = terms.first_positions
    compounds = CompoundTable(keys, terms.second_positions[ranks], StringTable.build(spellings))
    compound_counts = _count_compounds(compounds, occurrences, (len(stream), column_count))

    offsets = compute_offsets(word_term_counts + np.diff(compound_counts.indptr))
    matrix = offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.uint8)
    compound_arrays = _get_arrays(compound_counts)
    while blocks:  # Each block is freed as its part of `matrix` is first written.
        _merge_rows(*blocks.pop(), column_by_term, compound_arrays, matrix)
    if len(reused_rows):
        source = previous_table.offsets.astype(np.int64), previous_table.indices, previous_table.data
        _merge_rows(reused_rows, source, reused_rows, column_by_term[previous_terms], compound_arrays, matrix)

    column_frequencies = compute_document_frequencies(compound_counts)
    column_frequencies[terms.first_positions] += frequencies[is_used]
    columns = lexicon.map_terms_to_columns(column_by_term)
    table = CountTable(
        matrix[2],
        matrix[1],
        offsets.astype(np.int32) if offsets[-1] < 2**31 else offsets,
        stream.hashes,
        terms.strings,
        lexicon.find_preferred_spellings(columns, column_count),
        column_frequencies,
    )
    compounds = replace(compounds, keys=renumber_heads(keys, column_by_term))
    return table, CountedText(masked, columns, compounds, occurrences, word_term_counts)


def _subtract_rows(table: CountTable, rows: Array) -> Array:
    """Return the document frequencies of `table` without those of `rows` that it has, shape (n_terms,)."""
    rows = rows[rows < len(table.hashes)]
    entries = concatenate_ranges(table.offsets[rows], table.offsets[rows + 1] - table.offsets[rows])
    return np.asarray(
        table.document_frequencies - np.bincount(table.indices[entries], minlength=len(table.terms))
    )


def _count_compounds(
    compounds: CompoundTable, occurrences: CompoundOccurrences, shape: tuple[int, int]
) -> csr_array:
    matches, columns = compounds.find_columns(occurrences)
    counts = csr_array((np.ones(len(matches), np.int32), (occurrences.documents[matches], columns)), shape)
    counts.data = np.minimum(counts.data, 255).astype(np.uint8)
    return counts


def _get_arrays(counts: csr_array) -> _CsrArrays:
    return counts.indptr.astype(np.int64), counts.indices.astype(np.int32, copy=False), counts.data


@compile_cached
def _merge_rows(
    rows: Array,
    words: _CsrArrays,
    word_rows: Array,
    column_map: Array,
    compounds: _CsrArrays,
    output: _CsrArrays,
) -> None:
    """Fill `rows` of `output` with those of `compounds` and with `word_rows` of `words`, in column order.

    The indices of `words` go through the increasing `column_map`, where a negative value drops the entry.
    """
    word_offsets, word_indices, word_data = words
    compound_offsets, compound_columns, compound_data = compounds
    offsets, columns, data = output
    for position, row in enumerate(rows):
        end = offsets[row]
        for entry in range(word_offsets[word_rows[position]], word_offsets[word_rows[position] + 1]):
            column = column_map[np.uint32(word_indices[np.uint64(entry)])]
            if column >= 0:
                columns[np.uint64(end)], data[np.uint64(end)] = column, word_data[np.uint64(entry)]
                end += 1
        # Merge backward, so that no word entry is overwritten before it has moved.
        target = offsets[row + 1] - 1
        for entry in range(compound_offsets[row + 1] - 1, compound_offsets[row] - 1, -1):
            while end > offsets[row] and columns[end - 1] > compound_columns[entry]:
                columns[target], data[target] = columns[end - 1], data[end - 1]
                target, end = target - 1, end - 1
            columns[target], data[target] = compound_columns[entry], compound_data[entry]
            target -= 1
