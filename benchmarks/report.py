"""Timing and Markdown tables for the benchmarks."""

import time
from collections.abc import Callable, Iterable, Sequence
from statistics import median


def measure_cpu_time[Result](function: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """Return the median CPU seconds of `repeats` calls to `function`, and its last result."""
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = function()
        seconds.append(time.process_time() - started)
    return median(seconds), result


def measure_wall_time(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    _print_row(header)
    _print_row(["---"] * len(header))
    for row in rows:
        _print_row(row)


def _print_row(cells: Sequence[object]) -> None:
    print(
        "|",
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )
