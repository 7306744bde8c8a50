"""Generation of short Boolean queries that retrieve a target set of documents."""

from clustering.boolean_query.generation import BooleanQuery, build_boolean_queries, evaluate_query

__all__ = ["BooleanQuery", "build_boolean_queries", "evaluate_query"]
