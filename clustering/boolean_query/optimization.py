"""Greedy optimization of a Boolean expression over bitsets of sampled documents."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clustering.numerics.array_types import Flags, Floats
from clustering.storage import Array

Disjunction = tuple[int, ...]  # Candidate indices joined by OR.
Clause = tuple[Disjunction, ...]  # Disjunctions joined by AND.

MIN_GAIN_PER_TERM = 0.004  # F-measure penalty for each word.
EXCLUSION_COST = 4  # In words. A marginal NOT would lose relevant documents in another database.
ANCHOR_COUNT = 6  # Candidates tried as the first word of a conjunction.


@dataclass(frozen=True)
class BooleanExpression:
    """A disjunction of `clauses`, AND NOT any of the `excluded` candidates."""

    clauses: tuple[Clause, ...] = ()
    excluded: Disjunction = ()

    @property
    def words(self) -> list[int]:
        """The index of every candidate in the expression, with repeats."""
        return [*(word for clause in self.clauses for group in clause for word in group), *self.excluded]

    def replace_clause(self, position: int, clause: Clause) -> BooleanExpression:
        """Return a copy with the clause at `position` replaced by `clause`."""
        return replace(self, clauses=(*self.clauses[:position], clause, *self.clauses[position + 1 :]))

    def generate_simplifications(self) -> Iterator[BooleanExpression]:
        """Yield each expression obtained by removing one clause or one word."""
        for position, clause in enumerate(self.clauses):
            yield replace(self, clauses=self.clauses[:position] + self.clauses[position + 1 :])
            for group_index, group in enumerate(clause):
                for word in group if len(clause) > 1 else ():
                    remainder = (
                        *clause[:group_index],
                        tuple(other_word for other_word in group if other_word != word),
                        *clause[group_index + 1 :],
                    )
                    if len(kept := tuple(filter(None, remainder))) > 1 or len(kept[0]) == 1:
                        yield self.replace_clause(position, kept)
        for word in self.excluded:
            yield replace(
                self, excluded=tuple(other_word for other_word in self.excluded if other_word != word)
            )


def pack_bits(flags: Flags) -> Array:
    """Return `flags`, shape (..., n_bits), packed into uint64 blocks, shape (..., ceil(n_bits / 64))."""
    octets = np.packbits(flags, axis=-1)
    padded = np.pad(octets, [*[(0, 0)] * (octets.ndim - 1), (0, -octets.shape[-1] % 8)])
    return np.ascontiguousarray(padded).view(np.uint64)


@dataclass(frozen=True, eq=False)
class CandidateBitsets:
    """A bitset of sampled documents per candidate: member blocks first, then nonmember blocks."""

    bits: Array  # Shape (n_candidates, n_blocks).
    member_count: int
    nonmember_weight: float  # Weight of a sampled nonmember relative to a sampled member.

    def compute_f_measure(self, hits: Array, beta: float) -> Floats:
        """Return the F-`beta` score of each bitset in `hits`, shape (..., n_blocks)."""
        counts, member_block_count = np.bitwise_count(hits), -(-self.member_count // 64)
        true_positives = counts[..., :member_block_count].sum(axis=-1, dtype=np.int32)
        match_counts = true_positives + self.nonmember_weight * counts[..., member_block_count:].sum(
            axis=-1, dtype=np.int32
        )
        return np.asarray((1 + beta**2) * true_positives / (beta**2 * self.member_count + match_counts))

    def match_any(self, group: Disjunction) -> Array:
        """Return the bitset of documents with any candidate in `group`, shape (n_blocks,)."""
        return np.asarray(np.bitwise_or.reduce(self.bits[list(group)], axis=0))

    def match_expression(self, expression: BooleanExpression) -> Array:
        """Return the bitset of documents that match `expression`, shape (n_blocks,)."""
        matches = self.match_any(())
        for clause in expression.clauses:
            matches |= np.bitwise_and.reduce([self.match_any(group) for group in clause])
        return np.asarray(matches & ~self.match_any(expression.excluded))


def optimize_expression(bitsets: CandidateBitsets, beta: float, max_term_count: int) -> BooleanExpression:
    """Return an expression of at most `max_term_count` candidates, by hill climbing on the F-`beta` score."""

    def score_expression(expression: BooleanExpression) -> float:
        cost = len(expression.words) + (EXCLUSION_COST - 1) * len(expression.excluded)
        return (
            float(bitsets.compute_f_measure(bitsets.match_expression(expression), beta))
            - MIN_GAIN_PER_TERM * cost
        )

    def prune_expression(expression: BooleanExpression) -> BooleanExpression:
        while (
            shorter := max((expression, *expression.generate_simplifications()), key=score_expression)
        ) is not expression:
            expression = shorter
        return expression

    expression = BooleanExpression()
    for _ in range(3 * max_term_count):
        current_score, length = score_expression(expression), len(expression.words)
        # Compare gains per added word.
        grown = max(
            _generate_extensions(bitsets, expression, beta, max_term_count - length),
            key=lambda extension: (
                (score_expression(extension) - current_score) / (len(extension.words) - length)
            ),
            default=expression,
        )
        if score_expression(grown) <= current_score:
            break
        expression = prune_expression(grown)
    return expression


def _generate_extensions(
    bitsets: CandidateBitsets, expression: BooleanExpression, beta: float, remaining_terms: int
) -> Iterator[BooleanExpression]:
    """Yield the best extension of `expression` at each position where a word can be added."""
    if remaining_terms < 1:
        return
    bits, hits, allowed = (
        bitsets.bits,
        bitsets.match_expression(expression),
        ~bitsets.match_any(expression.excluded),
    )

    def select_best_candidate(outcomes: Array, forbidden: tuple[int, ...] = ()) -> int:
        scores = bitsets.compute_f_measure(outcomes, beta)
        scores[list(forbidden)] = -1
        return int(scores.argmax())

    single_term_hits = hits | bits & allowed
    yield replace(expression, clauses=(*expression.clauses, ((select_best_candidate(single_term_hits),),)))
    if expression.clauses:
        yield replace(expression, excluded=(*expression.excluded, select_best_candidate(hits & ~bits)))
    # A word with high recall is worth pairing even if its precision is low.
    for anchor in np.argsort(-bitsets.compute_f_measure(single_term_hits, 2 * beta))[
        : ANCHOR_COUNT * (remaining_terms > 1)
    ].tolist():
        partner = select_best_candidate(hits | bits & (bits[anchor] & allowed), (anchor,))
        yield replace(expression, clauses=(*expression.clauses, ((anchor,), (partner,))))
    for position, clause in enumerate(expression.clauses):
        used = sum(clause, ())
        if len(clause) == 1:
            remainder = bitsets.match_expression(
                replace(
                    expression, clauses=expression.clauses[:position] + expression.clauses[position + 1 :]
                )
            )
            partner = select_best_candidate(remainder | bits & (bitsets.match_any(used) & allowed), used)
            yield expression.replace_clause(position, (*clause, (partner,)))
            continue
        first, second = clause
        word = select_best_candidate(hits | bits & (bitsets.match_any(second) & allowed), used)
        yield expression.replace_clause(position, ((*first, word), second))
        word = select_best_candidate(hits | bits & (bitsets.match_any(first) & allowed), used)
        yield expression.replace_clause(position, (first, (*second, word)))
