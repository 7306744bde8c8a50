"""Query formatting with surface spellings, so that queries also work in databases without stemming."""

from collections import Counter
from functools import cache
from os.path import commonprefix

import numpy as np

from clustering.boolean_query.candidates import CandidatePool, limit_rows_by_word_count, match_rows
from clustering.boolean_query.optimization import BooleanExpression, Clause, Disjunction
from clustering.search import Searcher
from clustering.text.scanner import is_unspaced

SPELLING_WORD_BUDGET = 8_000
MIN_FORM_SHARE = 0.1
MAX_FORM_COUNT = 3
MIN_PREFIX_LENGTH = 4  # PubMed's minimum; other services accept 3.
MIN_TRUNCATION_JACCARD = 0.9
MAX_ACRONYM_LENGTH = 5


class QueryFormatter:
    """Formats expressions over the candidates of `pool`. `truncate` allows prefix wildcards."""

    def __init__(self, searcher: Searcher, pool: CandidatePool, truncate: bool) -> None:
        self._searcher, self._pool, self._truncate = searcher, pool, truncate
        self._format_candidate_cached = cache(self._format_candidate)

    def format_expression(self, expression: BooleanExpression) -> str:
        """Return `expression` as a query.

        AND and NOT are parenthesized, since precedence varies by catalogue.
        """
        parts = [
            part for clause in sorted(expression.clauses, key=len) for part in self._format_clause(clause)
        ]
        if not expression.excluded:
            return (
                parts[0][1:-1] if len(parts) == 1 and len(expression.clauses[0]) > 1 else " OR ".join(parts)
            )
        return f"{_join_with_or(parts)} NOT {_join_with_or(self._format_disjunction(expression.excluded))}"

    def _format_clause(self, clause: Clause) -> list[str]:
        if len(clause) == 1:
            return self._format_disjunction(clause[0])
        operands = (_join_with_or(self._format_disjunction(group)) for group in sorted(clause, key=len))
        return [f"({' AND '.join(operands)})"]

    def _format_disjunction(self, group: Disjunction) -> list[str]:
        return [text for candidate in group for text in self._format_candidate_cached(candidate)]

    def _format_candidate(self, candidate: int) -> list[str]:
        """Return one prefix wildcard if it matches nearly the same documents, otherwise the common forms.

        Phrases are never truncated, since many services reject * inside quotation marks.
        """
        forms = self._find_common_forms(candidate)
        prefix = commonprefix([form.lower() for form in forms])  # noqa: RUF071 (words, not paths)
        is_word = len(self._pool.candidates[candidate]) == 1 and prefix.isalpha()
        if self._truncate and is_word and len(forms) > 1 and len(prefix) >= MIN_PREFIX_LENGTH:
            truncated, exact_matches = f"{prefix}*", self._pool.incidence[candidate]
            prefix_matches = match_rows(self._searcher, truncated, self._pool.rows)
            if np.count_nonzero(exact_matches & prefix_matches) >= MIN_TRUNCATION_JACCARD * np.count_nonzero(
                exact_matches | prefix_matches
            ):
                return [truncated]
        return [_quote_if_needed(form) for form in forms]

    def _find_common_forms(self, candidate: int) -> list[str]:
        """Return the spellings of `candidate` in the sampled documents, most frequent first."""
        corpus, candidate_terms = self._searcher.corpus, self._pool.candidates[candidate]
        if candidate_terms[0] in corpus.compound_spellings:
            return corpus.get_spellings(candidate_terms)
        matching_rows = self._pool.rows[self._pool.incidence[candidate]]
        _, terms, spellings = corpus.read_tokens(
            limit_rows_by_word_count(corpus, matching_rows, SPELLING_WORD_BUDGET)
        )
        starts = np.flatnonzero(terms[: len(terms) - len(candidate_terms) + 1] == candidate_terms[0])
        starts = starts[terms[starts + len(candidate_terms) - 1] == candidate_terms[-1]]
        columns = (
            corpus.spellings.take(spellings[starts + offset]).tolist()
            for offset in range(len(candidate_terms))
        )
        form_counts = Counter(" ".join(map(_normalize_word, words)) for words in zip(*columns, strict=True))
        lowercase_counts = Counter(form.lower() for form in form_counts.elements())
        preferred_case = {form.lower(): form for form, _ in reversed(form_counts.most_common())}
        common = lowercase_counts.most_common(MAX_FORM_COUNT)
        forms = [preferred_case[form] for form, count in common if count >= MIN_FORM_SHARE * common[0][1]]
        return forms or [" ".join(map(_normalize_word, corpus.get_spellings(candidate_terms)))]


def _normalize_word(word: str) -> str:
    word = word.removesuffix("'s").removesuffix("’s")
    is_acronym = len(word) <= MAX_ACRONYM_LENGTH and word.removesuffix("s").isupper()
    return word if is_acronym or word.lower().upper() != word.upper() else word.lower()


def _quote_if_needed(form: str) -> str:
    is_bare = form.isalnum() and not is_unspaced(form) and form.upper() not in ("AND", "OR", "NOT", "NEAR")
    return form if is_bare else f'"{form}"'


def _join_with_or(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({' OR '.join(parts)})"
