"""Ranked search, similar documents, and highlights. The query language is described in docs/search.md."""

from clustering.numerics.ranking import Hits
from clustering.search.highlighting import build_snippet, highlight_text
from clustering.search.searcher import Searcher, warm_up

__all__ = ["Hits", "Searcher", "build_snippet", "highlight_text", "warm_up"]
