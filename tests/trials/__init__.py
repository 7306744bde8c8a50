"""Checks that take too long for every run. `pytest tests/trials` runs them."""
