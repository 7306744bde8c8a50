"""Array types, Numba helpers, hash-based sampling and ranking. Nothing here depends on text."""
