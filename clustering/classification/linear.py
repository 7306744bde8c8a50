"""Linear functions of documents, one per column."""

import numpy as np
from scipy import sparse

from clustering.numerics.array_types import Floats, Sparse
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays

_MAX_DENSE_CELLS = 4_000_000


class WeightTable:
    """Weights of shape (n_terms, n_columns). The leading, most frequent terms are stored dense for speed."""

    def __init__(self, weights: Sparse) -> None:
        dense_term_count = min(weights.shape[0], _MAX_DENSE_CELLS // weights.shape[1])
        weights = sparse.csr_array(weights, dtype=np.float32)
        self._dense, self._sparse = weights[:dense_term_count].toarray(), weights[dense_term_count:]

    def compute_scores(self, vectors: Sparse) -> Floats:
        """Return `vectors @ weights`, shape (n_documents, n_columns)."""
        scores = multiply_leading_terms(vectors, self._dense)
        if self._sparse.nnz:
            _add_sparse_products(
                get_csr_arrays(vectors), len(self._dense), get_csr_arrays(self._sparse), scores
            )
        return scores


def multiply_leading_terms(vectors: Sparse, weights: Floats) -> Floats:
    """Return `vectors[:, :len(weights)] @ weights` for C-contiguous float32 `weights`, without a copy."""
    return _multiply_leading_terms(get_csr_arrays(vectors), weights)


@compile_cached
def _multiply_leading_terms(vectors: CsrArrays, weights: Floats) -> Floats:
    offsets, terms, values = vectors
    scores = np.zeros((len(offsets) - 1, weights.shape[1]), np.float32)
    for row in range(len(scores)):
        totals = scores[row]
        for entry in range(offsets[row], offsets[row + 1]):
            if terms[entry] < len(weights):
                value, term_weights = values[entry], weights[terms[entry]]
                for column in range(len(totals)):
                    totals[column] += value * term_weights[column]
    return scores


@compile_cached
def _add_sparse_products(vectors: CsrArrays, first_term: int, weights: CsrArrays, scores: Floats) -> None:
    offsets, terms, values = vectors
    weight_offsets, columns, weight_values = weights
    for row in range(len(scores)):
        for entry in range(offsets[row], offsets[row + 1]):
            term = np.int64(terms[entry]) - first_term
            if term >= 0:
                for position in range(weight_offsets[term], weight_offsets[term + 1]):
                    scores[row, columns[position]] += values[entry] * weight_values[position]
