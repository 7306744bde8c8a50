"""Partitioning of a corpus into labeled clusters, and trees of such partitions."""
