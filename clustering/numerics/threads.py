"""Running a compiled pass over many rows on several cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

MIN_ROWS_PER_THREAD = 20_000  # Several milliseconds of work, which repays starting a thread.
MAX_THREAD_COUNT = 4  # Other workers need cores too.


def run_on_row_slices(function: Callable[..., None], *arrays: NDArray[Any]) -> None:
    """Call `function` with views of the same slice of each of `arrays`, once per thread, to cover all rows.

    `arrays` have shape (n_rows,). `function` must treat rows independently, and should release the GIL.
    """
    thread_count = min(len(arrays[0]) // MIN_ROWS_PER_THREAD, os.process_cpu_count() or 1, MAX_THREAD_COUNT)
    if thread_count < 2:
        function(*arrays)
        return
    with ThreadPoolExecutor(thread_count) as pool:
        list(pool.map(function, *(np.array_split(array, thread_count) for array in arrays)))
