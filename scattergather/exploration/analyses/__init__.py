"""Trends, comparisons, cross-tabulations and reading lists as page blocks. It needs no database."""
