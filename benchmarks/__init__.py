"""Benchmarks against baselines. `python -m benchmarks [NAME...]` calls each module's `run_benchmark()`."""
