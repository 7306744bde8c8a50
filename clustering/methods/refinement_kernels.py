"""The compiled loops of `Refinement`.

`sums` has shape (n_terms, width), where the width is the cluster count rounded up to `LANES`. A cluster's
power is Σ abs(sum)^1.5 over the terms.
"""

from typing import Any

import numpy as np

from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.jit import CsrArrays, compile_cached, compile_inline
from clustering.numerics.simd import (
    LANES,
    add_lanes,
    add_product,
    broadcast_lanes,
    compute_signed_sqrt,
    divide_lanes,
    estimate_signed_sqrt,
    get_largest_lane,
    load_lanes,
    multiply_lanes,
    select_larger_lanes,
    store_lanes,
)

# A row is skipped while its margin over the second-best cluster, divided by this each pass, exceeds 1.
_MARGIN_DECAY, _MAX_MARGIN = 1.3, 8.0
# Above 1, merging favors large clusters, so a dominant topic is not split just to balance sizes.
MERGE_EXPONENT = 1.05
_MAX_ROUNDING_ERROR = 1e-6  # What remains of a sum after its rows have been subtracted.


@compile_cached
def compute_powers(sums: Floats, powers: Floats, is_estimate: bool | np.bool_) -> None:
    """Fill `powers`, shape (width,). `is_estimate` selects the faster square root."""
    column_count, width = sums.shape
    for block in range(0, width, LANES):
        store_lanes(powers, block, broadcast_lanes(0))
    # In tiles, so that the blocks of a column are read while it is cached.
    for start in range(0, column_count, 64):
        for block in range(0, width, LANES):
            total = broadcast_lanes(0)
            for column in range(start, min(start + 64, column_count)):
                lanes = load_lanes(sums, column * width + block)
                roots = estimate_signed_sqrt(lanes) if is_estimate else compute_signed_sqrt(lanes)
                total = add_product(total, lanes, roots)
            store_lanes(powers, block, add_lanes(load_lanes(powers, block), total))


@compile_cached
def fill_merge_scores(sums: Floats, powers: Floats, cluster: int, scores: Floats) -> None:
    """Fill `scores` with the objective gain from merging `cluster` with each cluster."""
    column_count, width = sums.shape
    columns, increases = np.empty(column_count, np.int64), np.zeros(width, np.float32)
    nonzero_count = 0
    for column in range(column_count):
        columns[nonzero_count] = column
        nonzero_count += abs(sums[column, cluster]) > _MAX_ROUNDING_ERROR
    for index in range(nonzero_count):
        added = broadcast_lanes(sums[columns[index], cluster])
        for block in range(0, width, LANES):
            separate = load_lanes(sums, columns[index] * width + block)
            merged = add_lanes(separate, added)
            change = add_product(
                multiply_lanes(merged, compute_signed_sqrt(merged)),
                multiply_lanes(separate, broadcast_lanes(-1)),
                compute_signed_sqrt(separate),
            )
            store_lanes(increases, block, add_lanes(load_lanes(increases, block), change))
    exponent = MERGE_EXPONENT / 1.5
    for other in range(len(scores)):
        merged_power = max(powers[other] + increases[other], 0.0)
        scores[other] = merged_power**exponent - powers[other] ** exponent - powers[cluster] ** exponent


@compile_cached
def merge_sums(sums: Floats, kept: int, absorbed: int) -> float:
    """Add the sum of cluster `absorbed` to that of `kept`, and return the power of the result."""
    power = 0.0
    for column in range(len(sums)):
        sums[column, kept] = merged = sums[column, kept] + sums[column, absorbed]
        power += abs(merged) * np.sqrt(abs(merged))
    return power


@compile_inline
def _estimate_increases(rows: CsrArrays, row: int, sums: Floats, block: int, midpoint: Any) -> Any:
    """Return Σ value * sqrt(sum + value * `midpoint`) over `row`, for `LANES` clusters from `block`.

    By the midpoint rule, 1.5 times this is what the row adds to a cluster's power.
    """
    offsets, columns, values = rows
    total = broadcast_lanes(0)
    for entry in range(offsets[row], offsets[row + 1]):
        value = broadcast_lanes(values[entry])
        cell = load_lanes(sums, np.int64(columns[entry]) * sums.shape[1] + block)
        total = add_product(total, value, estimate_signed_sqrt(add_product(cell, value, midpoint)))
    return total


@compile_cached
def estimate_all_increases(
    rows: CsrArrays, members: Integers, labels: Integers, sums: Floats, midpoints: Floats, increases: Floats
) -> None:
    """Fill `increases`, shape (n_members, width), with `_estimate_increases` for each of `members`."""
    width = sums.shape[1]
    for member in range(len(members)):
        for block in range(0, width, LANES):
            midpoint = load_lanes(midpoints, width - labels[member] + block)
            total = _estimate_increases(rows, members[member], sums, block, midpoint)
            store_lanes(increases, member * width + block, total)


@compile_cached
def reassign_rows(
    rows: CsrArrays,
    members: Integers,
    labels: Integers,
    margins: Floats,
    cluster_count: int,
    sums: Floats,
    midpoints: Floats,
    noise: float,
    seed: int,
) -> int:
    """Run one pass and return the number of rows moved. Gains are compared as cubes, to avoid a root."""
    offsets, columns, values = rows
    width = sums.shape[1]
    powers, increases, gains = (
        np.empty(width, np.float32),
        np.empty(width, np.float32),
        np.empty(width, np.float32),
    )
    compute_powers(sums, powers, np.bool_(True))  # A literal would compile another specialization.
    for label in range(cluster_count, width):
        powers[label] = np.inf
    moved_count, rng_state = 0, seed
    for member in range(len(members)):
        margins[member] *= np.float32(1 / _MARGIN_DECAY)
        if margins[member] >= 1 + noise:
            continue
        row, current_label, rival_gains = members[member], labels[member], broadcast_lanes(1e-30)
        for block in range(0, width, LANES):
            midpoint = load_lanes(midpoints, width - current_label + block)
            increase = multiply_lanes(
                broadcast_lanes(1.5), _estimate_increases(rows, row, sums, block, midpoint)
            )
            power = select_larger_lanes(
                add_product(load_lanes(powers, block), increase, midpoint), broadcast_lanes(1e-6)
            )
            gain = divide_lanes(multiply_lanes(increase, multiply_lanes(increase, increase)), power)
            store_lanes(increases, block, increase)
            store_lanes(gains, block, gain)
            is_rival = add_lanes(midpoint, broadcast_lanes(0.5))
            rival_gains = select_larger_lanes(rival_gains, multiply_lanes(gain, is_rival))
        margin = gains[current_label] / get_largest_lane(rival_gains) if current_label >= 0 else 0
        if margin > 1 + noise:
            margins[member] = min(margin, _MAX_MARGIN)
            continue
        best_label, best_gain, top_gain, second_gain = 0, -np.inf, 1e-30, 1e-30
        for label in range(cluster_count):
            rng_state = (rng_state * 1664525 + 1013904223) & 0xFFFFFFFF
            top_gain, second_gain = max(top_gain, gains[label]), max(second_gain, min(top_gain, gains[label]))
            noisy_gain = gains[label] * (1 + noise * 2.0**-32 * rng_state)
            best_label, best_gain = (
                label if noisy_gain > best_gain else best_label,
                max(noisy_gain, best_gain),
            )
        margins[member] = min(top_gain / second_gain, _MAX_MARGIN)
        if best_label != current_label:
            moved_count += 1
            labels[member] = best_label
            for label, sign in ((best_label, np.float32(1)), (current_label, np.float32(-1))):
                if label >= 0:
                    powers[label] += sign * increases[label]
                    for entry in range(offsets[row], offsets[row + 1]):
                        sums[columns[entry], np.uint64(label)] += sign * values[entry]
    return moved_count
