"""Generation and evaluation of the Boolean query variants for a set of documents."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from clustering.boolean_query.candidates import build_candidate_pool
from clustering.boolean_query.formatting import QueryFormatter
from clustering.boolean_query.optimization import optimize_expression
from clustering.fields import Fields
from clustering.fields.collection import build_row_mask
from clustering.search import Searcher

# Per variant: the F-measure beta and the maximum number of words and phrases.
QUERY_VARIANTS = {"balanced": (1.0, 12), "broader": (2.5, 14), "narrower": (0.35, 12)}


@dataclass(frozen=True)
class BooleanQuery:
    """A query with its counts of matches (`found`), true positives (`members_found`) and target `members`."""

    text: str
    found: int
    members_found: int
    members: int

    @property
    def precision(self) -> float:
        """The fraction of matches that are members."""
        return self.members_found / max(self.found, 1)

    @property
    def recall(self) -> float:
        """The fraction of members that match."""
        return self.members_found / max(self.members, 1)


def evaluate_query(
    searcher: Searcher,
    text: str,
    members: ArrayLike,
    rows: ArrayLike | None = None,
    fields: Fields | None = None,
) -> BooleanQuery:
    """Run the query `text` on `rows` (default all) and return its match counts against `members`.

    `fields` enables field terms in the query.
    """
    document_count = len(searcher.corpus)
    is_member = build_row_mask(members, document_count) & build_row_mask(rows, document_count)
    matched_rows = searcher.search(text, rows, fields).rows
    return BooleanQuery(text, len(matched_rows), int(is_member[matched_rows].sum()), int(is_member.sum()))


def build_boolean_queries(
    searcher: Searcher, members: ArrayLike, rows: ArrayLike | None = None, truncate: bool = True
) -> dict[str, BooleanQuery]:
    """Return queries that separate `members` from the rest of `rows`, keyed as in `QUERY_VARIANTS`.

    The result is empty if the members have no terms. "broader" and "narrower" are included only if they
    improve recall or precision over "balanced". `truncate` allows prefix wildcards.
    """
    document_count = len(searcher.corpus)
    row_mask, is_member = build_row_mask(rows, document_count), build_row_mask(members, document_count)
    if not (row_mask & is_member).any():
        return {}
    pool = build_candidate_pool(
        searcher, np.flatnonzero(row_mask & is_member), np.flatnonzero(row_mask & ~is_member)
    )
    formatter = QueryFormatter(searcher, pool, truncate)
    expressions = {
        kind: optimize_expression(pool.bitsets, *parameters)
        for kind, parameters in QUERY_VARIANTS.items()
        if pool.candidates
    }
    queries = {
        kind: evaluate_query(searcher, formatter.format_expression(expression), members, rows)
        for kind, expression in expressions.items()
        if expression.clauses
    }
    for kind, metric in (("broader", "recall"), ("narrower", "precision")):
        has_both = kind in queries and "balanced" in queries
        if has_both and getattr(queries[kind], metric) <= getattr(queries["balanced"], metric):
            del queries[kind]
    return queries
