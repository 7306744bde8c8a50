"""Searching a collection by keywords or by embeddings."""
