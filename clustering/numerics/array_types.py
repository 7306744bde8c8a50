"""Type aliases for NumPy and SciPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Integers = NDArray[np.integer[Any]]
type Floats = NDArray[np.floating[Any]]
type Flags = NDArray[np.bool_]
type Sparse = Any  # A scipy.sparse.csr_array. SciPy ships no annotations.
