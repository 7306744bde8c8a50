"""The Lanczos method for a centered Gram matrix given as a linear operator (the paper's section 4.2)."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dstev

from clustering.numerics.array_types import Floats


def compute_leading_eigenvector(
    multiply: Callable[[Floats], Floats], start_vector: Floats, max_steps: int, tolerance: float
) -> Floats:
    """Return the leading eigenvector of (I - eeᵀ/p) G (I - eeᵀ/p), shape (p,).

    `multiply(v)` returns G v, and `start_vector` must not be constant. Iteration stops after `max_steps`, or
    when the residual is at most `tolerance` times the eigenvalue.
    """
    max_steps = min(max_steps, len(start_vector) - 1)
    basis = np.empty((max_steps + 1, len(start_vector)), start_vector.dtype)
    basis[0] = len(start_vector) ** -0.5  # Orthogonality to e centers the matrix.
    diagonal, off_diagonal = np.zeros(max_steps), np.zeros(max_steps)
    vector = start_vector - start_vector[0]
    vector -= vector.sum() / len(start_vector)
    norm = np.sqrt(vector @ vector)
    for step in range(1, max_steps + 1):
        basis[step] = vector / norm
        vector, previous_basis = multiply(basis[step]), basis[: step + 1]
        coefficients = previous_basis @ vector
        vector -= coefficients @ previous_basis
        vector -= (previous_basis @ vector) @ previous_basis  # Reorthogonalize after cancellation.
        norm = np.sqrt(vector @ vector)
        diagonal[step - 1], off_diagonal[step - 1] = coefficients[-1], norm
        values, vectors, _ = dstev(diagonal[:step], off_diagonal[: max(step - 1, 1)])
        if norm * abs(vectors[-1, -1]) <= tolerance * abs(values[-1]):
            break
    eigenvector: Floats = vectors[:, -1].astype(start_vector.dtype) @ basis[1 : step + 1]
    return eigenvector
