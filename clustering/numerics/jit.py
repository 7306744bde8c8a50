"""Numba decorators, and access to sparse rows from compiled code."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from clustering.numerics.array_types import Floats, Integers, Sparse

CsrArrays = tuple[Integers, Integers, Floats]
_declare_function: Callable[..., Any] = cgutils.get_or_insert_function
_IntrinsicDefinition = tuple[Any, Callable[..., Any]]


def compile_cached[Function: Callable[..., Any]](function: Function) -> Function:
    """Return `function` wrapped to compile on its first call and cache the machine code on disk."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def compile_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Return `function` wrapped for inlining into compiled callers, which avoids call overhead."""
    return cast(Function, numba.njit(inline="always")(function))


def _define_intrinsic(typer: Callable[..., _IntrinsicDefinition]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typer))


@_define_intrinsic
def _prefetch_element(typing_context: Any, array: Any, index: Any) -> _IntrinsicDefinition:
    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        value_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        function = _declare_function(builder.module, value_type, "llvm.prefetch.p0")
        # Read access, high locality, data cache.
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.int64), generate_code


@compile_cached
def prefetch_row(offsets: Integers, columns: Integers, values: Floats, rows: Integers, position: int) -> None:
    """Prefetch the CSR row six entries after `rows[position]`, to hide memory latency."""
    start = np.int64(offsets[rows[min(position + 6, len(rows) - 1)]])
    for offset in range(0, 80, 16):
        _prefetch_element(columns, start + offset)
    _prefetch_element(values, start)
    _prefetch_element(values, start + 64)


def get_csr_arrays(matrix: Sparse) -> CsrArrays:
    """Return (indptr, indices, data) of `matrix`. Unsigned indices skip Numba's negative-index check."""
    offsets, columns = (array.view(f"u{array.itemsize}") for array in (matrix.indptr, matrix.indices))
    return offsets, columns, matrix.data
