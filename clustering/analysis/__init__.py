"""Analyses of clustered documents: 2-D layout, group profiles, neighbor search and quality metrics."""
