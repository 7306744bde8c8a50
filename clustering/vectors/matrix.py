"""The document matrix used by every clustering method, and its matrix products."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays


@dataclass(frozen=True)
class Vectors:
    """A matrix, shape (n_rows, n_terms), whose row i is `stored[i] + scales[i] * shared`.

    `stored` is CSR or dense. `shared` is the weight of absent terms in the paper's equation 3.1, factored out
    to keep `stored` sparse.
    """

    stored: Sparse  # Or a dense array.
    scales: Floats | None = None
    shared: Floats | None = None

    def __len__(self) -> int:
        return int(self.stored.shape[0])

    def take(self, indices: Integers) -> Vectors:
        """Return the rows at `indices`."""
        return Vectors(
            take_rows(self.stored, indices),
            None if self.scales is None else self.scales[indices],
            self.shared,
        )

    def to_float64(self) -> Vectors:
        """Return a copy with `stored` in double precision."""
        if isinstance(self.stored, np.ndarray):
            return replace(self, stored=self.stored.astype(np.float64))
        # SciPy's own conversion would first sort each row.
        return replace(self, stored=replace_data(self.stored, self.stored.data.astype(np.float64)))

    def get_nonempty_mask(self) -> Flags:
        """Return whether each sparse row has an entry, shape (n_rows,)."""
        is_nonempty: Flags = np.diff(self.stored.indptr) > 0
        return is_nonempty

    def multiply(self, columns: Floats) -> Floats:
        """Return `self @ columns` for `columns` of shape (n_terms,) or (n_terms, n_columns)."""
        products: Floats = self.stored @ columns
        if self.scales is not None and self.shared is not None:
            products += np.multiply.outer(self.scales, self.shared @ columns)
        return products

    def combine_rows(self, weights: Floats | Sparse) -> Floats:
        """Return the dense `weights @ self` for `weights` of shape (n_rows,) or (n_sums, n_rows)."""
        sums = _to_dense(weights @ self.stored)
        if self.scales is not None and self.shared is not None:
            sums += np.multiply.outer(weights @ self.scales, self.shared)
        return sums

    def sum_by_label(self, labels: Integers, cluster_count: int) -> Floats:
        """Return the row sums by `labels`, shape (cluster_count, n_terms). Negative labels are skipped."""
        if isinstance(self.stored, sparse.csr_array) and self.shared is None:
            sums = np.zeros((cluster_count, self.stored.shape[1]), self.stored.dtype)
            rows, labels = np.arange(len(self)), np.where(labels < cluster_count, labels.astype(np.int64), -1)
            add_rows_by_label(get_csr_arrays(self.stored), rows, labels, sums.ravel(), sums.shape[1], 1)
            return sums
        rows = np.flatnonzero(labels >= 0)
        indicator_entries = (
            np.ones(len(rows), self.stored.dtype),
            (labels[rows].astype(np.int32), rows.astype(np.int32)),
        )
        return self.combine_rows(sparse.csr_array(indicator_entries, shape=(cluster_count, len(self))))

    def compute_squared_norms(self) -> Floats:
        """Return the squared norm of each row, shape (n_rows,)."""
        squares: Floats = (
            np.square(self.stored).sum(axis=1)
            if isinstance(self.stored, np.ndarray)
            else _sum_squares(get_csr_arrays(self.stored))
        )
        if self.scales is not None and self.shared is not None:
            squares += self.scales * (self.stored @ self.shared + self.multiply(self.shared))
        return squares

    def center_if_dense(self, centroid: Floats) -> Vectors:
        """Return dense rows minus `centroid`, or `self` if sparse.

        Implicit centering of dense rows far from the origin would lose all precision.
        """
        return Vectors(self.stored - centroid) if isinstance(self.stored, np.ndarray) else self

    def project_rows(self, centroid: Floats, direction: Floats) -> Floats:
        """Return `direction @ (row - centroid)` for each row (equation 7), shape (n_rows,)."""
        shifted = self.center_if_dense(centroid)
        return shifted.multiply(direction) - (centroid @ direction if shifted is self else 0)

    def compute_scatter(self, centroid: Floats) -> float:
        """Return the Frobenius norm of the rows minus `centroid`, shape (n_terms,)."""
        shifted = self.center_if_dense(centroid)
        centering_term = len(self) * (centroid @ centroid) if shifted is self else 0
        return float(np.sqrt(max(shifted.compute_squared_norms().sum() - centering_term, 0)))

    def append_rows(self, rows: Floats) -> Vectors:
        """Return `stored` with the dense `rows`, shape (n_new_rows, n_terms), appended."""
        if isinstance(self.stored, np.ndarray):
            return Vectors(np.vstack([self.stored, rows]))
        return Vectors(sparse.vstack([self.stored, sparse.csr_array(rows)], format="csr"))

    def compute_gram_matrix(self) -> Floats:
        """Return `stored @ stored.T`, shape (n_rows, n_rows). `shared` is ignored."""
        return _to_dense(self.stored @ self.stored.T)


def normalize_rows(matrix: Floats) -> Floats:
    """Return `matrix`, shape (n_rows, n_columns), with each nonzero row scaled to unit norm."""
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    scaled: Floats = matrix / np.where(norms > 0, norms, 1)[:, None]
    return scaled


def replace_data(matrix: Sparse, data: Floats) -> Sparse:
    """Return a CSR matrix with the structure of `matrix` and the values `data`."""
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def get_first_rows(matrix: Sparse, row_count: int) -> Sparse:
    """Return the first `row_count` rows of the CSR `matrix`, sharing its memory."""
    if row_count >= matrix.shape[0]:
        return matrix
    offsets = matrix.indptr[: row_count + 1]
    arrays = matrix.data[: offsets[-1]], matrix.indices[: offsets[-1]], offsets
    return sparse.csr_array(arrays, (row_count, matrix.shape[1]))


def take_rows(matrix: Sparse, rows: Integers) -> Sparse:
    """Return `matrix[rows]`, which shares its memory if it is CSR and `rows` are its first rows."""
    is_prefix = isinstance(matrix, sparse.csr_array) and np.array_equal(rows, np.arange(len(rows)))
    return get_first_rows(matrix, len(rows)) if is_prefix else matrix[rows]


@compile_cached
def _sum_squares(matrix: CsrArrays) -> Floats:
    offsets, _, values = matrix
    squares = np.empty(len(offsets) - 1, values.dtype)
    for row in range(len(squares)):
        total = 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            total += values[entry] * values[entry]
        squares[row] = total
    return squares


@compile_cached
def add_rows_by_label(
    matrix: CsrArrays, rows: Integers, labels: Integers, sums: Floats, label_stride: int, column_stride: int
) -> None:
    """Add each of `rows` of `matrix` to the flat `sums` of its label. Negative `labels` are skipped."""
    offsets, columns, values = matrix
    for index in range(len(rows)):
        if labels[index] >= 0:
            start = labels[index] * label_stride
            for entry in range(offsets[rows[index]], offsets[rows[index] + 1]):
                sums[np.uint64(start + np.int64(columns[entry]) * column_stride)] += values[entry]


def _to_dense(matrix: Sparse | Floats) -> Floats:
    return np.asarray(matrix.toarray() if isinstance(matrix, sparse.sparray) else matrix)
