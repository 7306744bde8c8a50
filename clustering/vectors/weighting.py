"""Term weighting: converts counts to unit vectors with the vocabulary and idf of selected rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays, prefetch_row
from clustering.options import Options
from clustering.vectors.length_groups import LengthGroups, find_length_threshold, fit_length_groups
from clustering.vectors.matrix import Vectors

_SUBLINEAR_WEIGHTS = np.append(0, 1 + np.log(np.arange(1, 256))).astype(np.float32)


@dataclass(frozen=True)
class TermVectorizer:
    """Maps corpus terms to vector axes and weights them."""

    terms: Integers  # Per axis: its term.
    axes: Integers  # Per term: its axis, or len(terms) if it has none.
    idf: Floats  # Per axis, plus a final 0 for terms without an axis.
    options: Options
    length_groups: LengthGroups | None = None

    @classmethod
    def fit(
        cls, counts: Sparse, rows: Integers, options: Options, min_document_frequency: int = 1
    ) -> TermVectorizer:
        """Return a vectorizer fitted to `rows` of `counts`, shape (n_documents, n_terms).

        It keeps the terms in at least `min_document_frequency` rows that `options` does not prune.
        """
        frequencies = count_document_frequencies(counts, rows)
        terms = np.flatnonzero(
            (frequencies >= min_document_frequency) & compute_retained_term_mask(counts, rows, options)
        )
        terms = terms[np.argsort(-frequencies[terms], kind="stable")]  # Improves cache locality.
        return cls.from_terms(
            terms, counts.shape[1], compute_idf(frequencies[terms], len(rows), options), options
        )

    @classmethod
    def from_terms(cls, terms: Integers, term_count: int, idf: Floats, options: Options) -> TermVectorizer:
        """Return a vectorizer with one axis per entry of `terms`, weighted by `idf`, shape (n_axes,).

        `term_count` is the number of columns in the counts. A term of -1 is absent from them.
        """
        axes: Integers = np.full(term_count + 1, len(terms), np.uint16 if len(terms) < 2**16 else np.uint32)
        axes[terms] = np.arange(len(terms))
        return cls(terms, axes[:-1], np.append(idf, 0).astype(np.float32), options)

    def equalize_length_groups(self, counts: Sparse, rows: Integers) -> TermVectorizer:
        """Return a vectorizer that weights short and long `rows` of `counts` separately, if there are both.

        Only the default weighting is adjusted; the others are the paper's definitions.
        """
        lengths = counts.indptr[rows + 1] - counts.indptr[rows]
        if not self.is_sublinear or (threshold := find_length_threshold(lengths)) is None:
            return self
        groups = fit_length_groups(self.transform(counts, rows).stored, lengths, threshold)
        return replace(self, length_groups=groups)

    def compute_axis_weights(self) -> tuple[Floats, int]:
        """Return the weights of short and long rows, shape (2, n_axes + 1), and the maximum short length."""
        weights = np.array([self.idf, self.idf])
        if self.length_groups is None:
            return weights, 0
        weights[:, :-1] *= self.length_groups.weights
        return weights, self.length_groups.max_short_length

    @property
    def is_sublinear(self) -> bool:
        """Whether a count is weighted as 1 + log(count)."""
        return self.options.weighting == "log-tfidf"

    def transform(self, counts: Sparse, rows: Integers) -> Vectors:
        """Return unit vectors, shape (n_rows, n_axes), for `rows` of `counts`.

        A row with no weighted term is zero.
        """
        capacity = int((counts.indptr[rows + 1] - counts.indptr[rows]).sum())
        offsets, axes, values = _compute_unit_vectors(
            get_csr_arrays(counts), rows, self.axes, *self.compute_axis_weights(), self.is_sublinear, capacity
        )
        matrix = sparse.csr_array((values, axes, offsets), shape=(len(rows), len(self.terms)))
        return (
            self._augment_frequencies(matrix)
            if self.options.weighting == "nfc" and matrix.nnz
            else Vectors(matrix)
        )

    def _augment_frequencies(self, matrix: Sparse) -> Vectors:
        """Convert tfc vectors to equation 3.1, (1 + TF / max TF) * idf, where all rows share 1 * idf."""
        idf, sizes = self.idf[:-1], np.diff(matrix.indptr)
        is_nonempty = sizes > 0
        max_frequencies = np.maximum.reduceat(
            matrix.data / idf[matrix.indices], matrix.indptr[:-1][is_nonempty]
        )
        matrix.data /= np.repeat(max_frequencies, sizes[is_nonempty])
        # The shared component would dominate cosines; PDDP's centering removes it.
        has_shared_component = self.options.method == "pddp"
        if not has_shared_component:
            matrix.data += idf[matrix.indices]
        norms = np.sqrt(
            (
                Vectors(matrix, np.ones(len(sizes)), idf) if has_shared_component else Vectors(matrix)
            ).compute_squared_norms()
        )
        scales = np.divide(1, norms, out=np.zeros(len(sizes), np.float32), where=is_nonempty)
        matrix.data *= np.repeat(scales, sizes)
        return Vectors(matrix, scales, idf) if has_shared_component else Vectors(matrix)


def compute_idf(frequencies: Integers, document_count: int, options: Options) -> Floats:
    """Return the idf, shape (n_terms,), for document `frequencies` among `document_count` documents."""
    if options.weighting == "norm":
        return np.ones(len(frequencies))
    # log-tfidf keeps a small weight on a term in every document, since it may be the only term.
    idf: Floats = np.log((document_count + (options.weighting == "log-tfidf")) / frequencies)
    return idf


def count_document_frequencies(counts: Sparse, rows: Integers) -> Integers:
    """Return how many of `rows` of `counts` contain each term, shape (n_terms,)."""
    return _count_rows_per_term(get_csr_arrays(counts), rows, counts.shape[1])


def compute_retained_term_mask(counts: Sparse, rows: Integers, options: Options) -> Flags:
    """Return which terms survive the pruning in `options` (the paper's Table 3), shape (n_terms,).

    A term survives if one of `rows` repeats it or has it among its `top_words` most frequent, ties included.
    """
    if not options.repeated_words and not options.top_words:
        return np.ones(counts.shape[1], bool)
    submatrix = counts[rows]
    is_retained = submatrix.data > int(options.repeated_words)
    if options.top_words:
        entry_rows = np.repeat(np.arange(len(rows)), np.diff(submatrix.indptr))
        ascending = submatrix.data[np.lexsort((submatrix.data, entry_rows))]
        last = np.maximum(
            submatrix.indptr[1:] - min(options.top_words, counts.shape[1]), submatrix.indptr[:-1]
        )
        is_retained &= submatrix.data >= ascending[last[entry_rows]]
    return np.bincount(submatrix.indices[is_retained], minlength=counts.shape[1]) > 0


@compile_cached
def compute_term_weight(count: float, is_sublinear: bool) -> np.float32:
    """Return 1 + log(count) if `is_sublinear` and `count` is at least 1, otherwise `count`."""
    if not is_sublinear:
        return np.float32(count)
    integer_count = np.uint8(count) if count < 256 else np.uint8(0)
    if integer_count == count:
        return np.float32(_SUBLINEAR_WEIGHTS[integer_count])
    return np.float32(count if count < 1 else 1 + np.log(count))


@compile_cached
def _count_rows_per_term(counts: CsrArrays, rows: Integers, term_count: int) -> Integers:
    offsets, terms, data = counts
    frequencies = np.zeros(term_count, np.int32)
    for position, row in enumerate(rows):
        prefetch_row(offsets, terms, data, rows, position)
        for entry in range(offsets[row], offsets[row + 1]):
            frequencies[terms[entry]] += 1
    return frequencies


@compile_cached
def _compute_unit_vectors(
    counts: CsrArrays,
    rows: Integers,
    axes: Integers,
    axis_weights: Floats,
    max_short_length: int,
    is_sublinear: bool,
    capacity: int,
) -> CsrArrays:
    offsets, terms, data = counts
    starts = np.zeros(len(rows) + 1, np.int32)
    columns, values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
    end = np.uint64(0)
    for position, row in enumerate(rows):
        prefetch_row(offsets, terms, data, rows, position)
        start, squares = end, 0.0
        idf = axis_weights[int(offsets[row + 1] - offsets[row] > max_short_length)]
        for entry in range(offsets[row], offsets[row + 1]):
            axis = axes[terms[entry]]
            value = compute_term_weight(data[entry], is_sublinear) * idf[axis]
            columns[end], values[end] = axis, value
            squares += np.float64(value) * value
            end += np.uint64(value > 0)
        scale = np.float32(1 / np.sqrt(squares))
        for entry in range(start, end):
            values[entry] *= scale
        starts[position + 1] = end
    return starts, columns[:end], values[:end]
