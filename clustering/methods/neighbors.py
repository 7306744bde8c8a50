"""Exact nearest-neighbor search over dense and sparse vectors together."""

import numpy as np

from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays

_BLOCK_SIZE = 128


def find_nearest_neighbors(
    points: Floats, term_vectors: Sparse, term_weight: float, max_document_frequency: int, neighbor_count: int
) -> tuple[Integers, Floats]:
    """Return each row's neighbors and their scores, ascending, both of shape (n_rows, neighbor_count).

    A score is the dot product of `points` plus `term_weight` times that of `term_vectors`, either of which
    may have no columns. Terms in more than `max_document_frequency` rows are skipped. A row can be its own
    neighbor.
    """
    nearest = np.empty((len(points), neighbor_count), np.int32)
    scores = np.full(nearest.shape, -np.inf, np.float32)
    arrays = get_csr_arrays(term_vectors), get_csr_arrays(term_vectors.T.tocsr())
    for start in range(0, len(points), _BLOCK_SIZE):
        products = points[start : start + _BLOCK_SIZE] @ points.T
        _select_nearest(products, start, *arrays, term_weight, max_document_frequency, nearest, scores)
    return nearest, scores


@compile_cached
def _select_nearest(
    products: Floats,
    start: int,
    term_vectors: CsrArrays,
    postings: CsrArrays,
    term_weight: float,
    max_document_frequency: int,
    nearest: Integers,
    nearest_scores: Floats,
) -> None:
    offsets, terms, weights = term_vectors
    posting_offsets, posting_rows, posting_weights = postings
    for index in range(len(products)):
        row, scores = start + index, products[index]
        for entry in range(offsets[row], offsets[row + 1]):
            first, last = posting_offsets[terms[entry]], posting_offsets[terms[entry] + 1]
            if last - first <= max_document_frequency:
                weight = np.float32(term_weight) * weights[entry]
                for posting in range(first, last):
                    scores[posting_rows[posting]] += weight * posting_weights[posting]
        best_scores, min_score = nearest_scores[row], np.float32(-np.inf)
        for other_row in range(len(scores)):
            if scores[other_row] > min_score:  # Insertion sort in ascending order.
                rank = 0
                while rank + 1 < len(best_scores) and best_scores[rank + 1] < scores[other_row]:
                    best_scores[rank], nearest[row, rank] = best_scores[rank + 1], nearest[row, rank + 1]
                    rank += 1
                best_scores[rank], nearest[row, rank] = scores[other_row], other_row
                min_score = best_scores[0]
