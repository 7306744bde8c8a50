"""Term weights that favor the terms that distinguish the clusters of a partition."""

import math

import numpy as np

from clustering.methods.merging import compact_labels
from clustering.methods.polished import run_polished_pddp, weight_rows_by_length
from clustering.methods.refinement import Refinement
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays
from clustering.vectors.matrix import Vectors, replace_data

_EXPONENT, _MIN_SPECIFICITY = 0.4, 0.05
_SMOOTHING = 0.3  # Relative to the mean entry of a centroid.
_NOISY_PASSES, _FINAL_PASSES = 4, 2


def cluster_term_vectors(
    term_vectors: Sparse, cluster_count: int, run_twice: bool, leaves: Refinement | None = None
) -> Integers:
    """Return `run_polished_pddp` refined on the rows of `weight_by_specificity`, if no cluster is lost."""
    labels = run_polished_pddp(term_vectors, cluster_count, run_twice, leaves, is_final=False)
    if not labels.any():
        return labels
    matrix = weight_rows_by_length(weight_by_specificity(term_vectors, labels))
    refinement = Refinement(matrix, np.arange(len(labels)), labels, int(labels.max()) + 1)
    refinement.refine(_NOISY_PASSES, noise=1.0)
    refinement.refine(_FINAL_PASSES)
    refined = compact_labels(refinement.labels)
    return refined if refined.max() == labels.max() else labels


def weight_by_specificity(term_vectors: Sparse, labels: Integers) -> Sparse:
    """Return unit rows in which a term counts less the more evenly it is spread over the clusters.

    `term_vectors` is nonnegative without empty rows, and `labels` has two or more values without gaps.
    """
    sizes = np.bincount(labels).astype(np.float32)
    shares = Vectors(term_vectors).sum_by_label(labels, len(sizes)) / sizes[:, None]
    shares += _SMOOTHING * shares.mean()
    shares /= shares.sum(axis=0)
    entropies = -np.einsum("ij,ij->j", shares, np.log(shares)) / math.log(len(sizes))
    weights = (1 + _MIN_SPECIFICITY - entropies) ** _EXPONENT
    values = np.empty_like(term_vectors.data)
    _weight_and_normalize(get_csr_arrays(term_vectors), weights, values)
    return replace_data(term_vectors, values)


@compile_cached
def _weight_and_normalize(rows: CsrArrays, weights: Floats, weighted: Floats) -> None:
    offsets, columns, values = rows
    for row in range(len(offsets) - 1):
        squared_norm = np.float32(0)
        for entry in range(offsets[row], offsets[row + 1]):
            weighted[entry] = value = values[entry] * weights[columns[entry]]
            squared_norm += value * value
        scale = np.float32(1) / np.sqrt(squared_norm)
        for entry in range(offsets[row], offsets[row + 1]):
            weighted[entry] *= scale
