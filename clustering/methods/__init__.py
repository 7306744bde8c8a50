"""Clustering algorithms. They operate on vectors and do not depend on text."""
