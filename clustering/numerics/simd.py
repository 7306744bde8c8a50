"""SIMD intrinsics that score `LANES` clusters in one pass over a sparse row.

Numba auto-vectorizes only long inner loops. Loops over clusters are short, so they use explicit SIMD.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from clustering.numerics.array_types import Floats

LANES = 8

_FLOAT_VECTOR, _INTEGER_VECTOR = (
    ir.VectorType(element, LANES) for element in (ir.FloatType(), ir.IntType(32))
)
_SQRT_EXPONENT_BIAS = 0x1FBB4F2E  # Minimizes the maximum relative error of `estimate_signed_sqrt`.
_declare_function: Callable[..., Any] = cgutils.get_or_insert_function
_define_intrinsic = cast(Callable[[Callable[..., Any]], Callable[..., Any]], intrinsic)


class _VectorType(types.Type):
    """`LANES` float32 values in a register."""


_VECTOR = _VectorType("FloatVector")
register_model(_VectorType)(
    lambda manager, value_type: models.PrimitiveModel(manager, value_type, _FLOAT_VECTOR)  # type: ignore[no-untyped-call]
)


def _define_operation(emit: Callable[..., Any], *parameter_types: Any, result_type: Any = _VECTOR) -> Any:
    """Return an intrinsic with 1 to 3 `parameter_types`, whose code is `emit(builder, *values)`."""
    definition = (
        result_type(*parameter_types),
        lambda context, builder, signature, values: emit(builder, *values),
    )
    typers: list[Callable[..., Any]] = [
        lambda typing_context, first: definition,
        lambda typing_context, first, second: definition,
        lambda typing_context, first, second, third: definition,
    ]
    return _define_intrinsic(typers[len(parameter_types) - 1])


def _emit_call(builder: Any, name: str, *vectors: Any) -> Any:
    function_type = ir.FunctionType(_FLOAT_VECTOR, [_FLOAT_VECTOR] * len(vectors))
    return builder.call(_declare_function(builder.module, function_type, f"llvm.{name}.v{LANES}f32"), vectors)


def _emit_shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _INTEGER_VECTOR(lanes))


def _emit_broadcast(builder: Any, value: Any) -> Any:
    return _emit_shuffle(
        builder, builder.insert_element(_FLOAT_VECTOR(None), value, cgutils.int32_t(0)), [0] * LANES
    )


def _emit_maximum(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _emit_largest_lane(builder: Any, vector: Any) -> Any:
    for distance in (4, 2, 1):
        swapped = _emit_shuffle(builder, vector, [lane ^ distance for lane in range(LANES)])
        vector = _emit_maximum(builder, vector, swapped)
    return builder.extract_element(vector, cgutils.int32_t(0))


def _emit_largest_lane_index(builder: Any, vector: Any) -> Any:
    largest = _emit_broadcast(builder, _emit_largest_lane(builder, vector))
    mask = builder.bitcast(builder.fcmp_unordered("==", vector, largest), ir.IntType(LANES))
    return builder.zext(builder.cttz(mask, cgutils.false_bit), ir.IntType(64))


def _emit_positive_selection(builder: Any, conditions: Any, vector: Any) -> Any:
    zeros = _FLOAT_VECTOR(None)
    return builder.select(builder.fcmp_ordered(">", conditions, zeros), vector, zeros)


def _emit_bit_operation(operation: Callable[..., Any], operand: int, builder: Any, vector: Any) -> Any:
    bits = operation(builder, builder.bitcast(vector, _INTEGER_VECTOR), _INTEGER_VECTOR([operand] * LANES))
    return builder.bitcast(bits, _FLOAT_VECTOR)


def _emit_signed_sqrt(builder: Any, vector: Any) -> Any:
    root = _emit_call(builder, "sqrt", _emit_call(builder, "fabs", vector))
    return _emit_call(builder, "copysign", root, vector)


def _emit_signed_sqrt_estimate(builder: Any, vector: Any) -> Any:
    # The arithmetic shift halves the exponent, and the mask clears its copy of the sign bit.
    halved = builder.ashr(builder.bitcast(vector, _INTEGER_VECTOR), _INTEGER_VECTOR([1] * LANES))
    masked = builder.and_(halved, _INTEGER_VECTOR([~(1 << 30)] * LANES))
    return builder.bitcast(builder.add(masked, _INTEGER_VECTOR([_SQRT_EXPONENT_BIAS] * LANES)), _FLOAT_VECTOR)


broadcast_lanes = _define_operation(_emit_broadcast, types.float32)
add_lanes = _define_operation(ir.IRBuilder.fadd, _VECTOR, _VECTOR)
multiply_lanes = _define_operation(ir.IRBuilder.fmul, _VECTOR, _VECTOR)
divide_lanes = _define_operation(ir.IRBuilder.fdiv, _VECTOR, _VECTOR)
select_larger_lanes = _define_operation(_emit_maximum, _VECTOR, _VECTOR)
get_largest_lane = _define_operation(_emit_largest_lane, _VECTOR, result_type=types.float32)
find_largest_lane = _define_operation(_emit_largest_lane_index, _VECTOR, result_type=types.int64)
get_lane = _define_operation(ir.IRBuilder.extract_element, _VECTOR, types.int64, result_type=types.float32)
# second where first > 0, otherwise 0
select_where_positive = _define_operation(_emit_positive_selection, _VECTOR, _VECTOR)
# The two values that `pack_pairs` has stored in each lane.
unpack_first = _define_operation(partial(_emit_bit_operation, ir.IRBuilder.and_, -1 << 16), _VECTOR)
unpack_second = _define_operation(partial(_emit_bit_operation, ir.IRBuilder.shl, 16), _VECTOR)
# total + first * second
add_product = _define_operation(
    lambda builder, total, first, second: _emit_call(builder, "fmuladd", first, second, total), *[_VECTOR] * 3
)
# sign(x) * sqrt(abs(x))
compute_signed_sqrt = _define_operation(_emit_signed_sqrt, _VECTOR)
# Within 3.5% of `compute_signed_sqrt` and monotonic, at three integer instructions.
estimate_signed_sqrt = _define_operation(_emit_signed_sqrt_estimate, _VECTOR)


def _emit_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOAT_VECTOR.as_pointer())


@_define_intrinsic
def load_lanes(typing_context: Any, table: Any, offset: Any) -> Any:
    """Return `LANES` elements of the contiguous float32 `table`, starting at flat index `offset`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_emit_address(context, builder, signature, values), align=4)

    return _VECTOR(table, types.int64), generate_code


@_define_intrinsic
def store_lanes(typing_context: Any, table: Any, offset: Any, lanes: Any) -> Any:
    """Write `lanes` to the contiguous float32 `table`, starting at flat index `offset`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _emit_address(context, builder, signature, values), align=4)

    return types.void(table, types.int64, _VECTOR), generate_code


def pack_pairs(first: Floats, second: Floats) -> Floats:
    """Return float32 elements that each hold one of `first` and one of `second`, rounded to bfloat16."""
    high, low = (values.astype(np.float32, copy=False).view(np.uint32) + 0x8000 for values in (first, second))
    packed: Floats = (high & 0xFFFF0000 | low >> 16).view(np.float32)
    return packed


def round_up_to_lanes(count: int) -> int:
    """Return the smallest multiple of `LANES` that is at least `count`."""
    return -(-count // LANES) * LANES


def allocate_aligned_zeros(*shape: int) -> Floats:
    """Return float32 zeros of `shape` that start at a cache line."""
    memory = np.zeros(math.prod(shape) + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start - 16].reshape(shape)
