"""Names that start with a broader term, such as "Baseball: pitching", and the text of every name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from clustering.labels.candidates import LabelCandidate
from clustering.labels.formatting import format_name, join_parts
from clustering.labels.naming import (
    Name,
    NameRules,
    can_stand_alone,
    covers_minority,
    is_field_name,
    is_mixed,
    rank_names,
)

# The share of a cluster's documents that must be about a part for it to describe the cluster.
_MIN_WORD_RELEVANCE, _MIN_PHRASE_RELEVANCE = 0.4, 0.22
_MIN_RESTATEMENT_SHARE = 0.15
_MIN_SUBDIVISION_WORD_COUNT = 2


def rank_broad_names(
    candidates: Sequence[LabelCandidate], broader: Name, rules: NameRules, *, is_subdivided: bool
) -> Iterator[Name]:
    """Yield names as `rank_names` does, preceded by names that start with the `broader` terms if needed.

    Unless `is_subdivided`, `broader` alone is preferred to subdivisions that cover little.
    """
    names = rank_names(candidates, rules)
    best = next(names, ())
    if not best:
        return
    is_covering = _is_covering(best[0])
    # A common noun such as "groups" has another sense in each subject.
    is_ambiguous = best[0].text.islower() and len(best[0].terms) == 1 and not is_field_name(best[0])
    if broader and (is_ambiguous or not is_covering):
        if len(broader) > 1 or not (is_subdivided or is_covering):
            yield broader
        word_count = rules.max_word_count - sum(len(term.words) for term in broader)
        subdivision_rules = replace(
            rules,
            max_part_count=rules.max_part_count - len(broader),
            max_word_count=max(word_count, _MIN_SUBDIVISION_WORD_COUNT),
        )
        subdivisions = [part for part in candidates if _can_subdivide(part, broader)]
        if not (is_covering and any(map(best[0].overlaps, broader))):
            yield from ((*broader, *name) for name in rank_names(subdivisions, subdivision_rules))
        yield broader
    yield best
    yield from names


def _is_covering(part: LabelCandidate) -> bool:
    """Return whether `part` is a noun phrase that much of its cluster is about."""
    min_relevance = _MIN_WORD_RELEVANCE if len(part.terms) == 1 else _MIN_PHRASE_RELEVANCE
    relevance = float(part.relevance.mean()) * min(part.fitness, part.novelty)
    return can_stand_alone(part) and relevance >= min_relevance


def _can_subdivide(part: LabelCandidate, broader: Name) -> bool:
    """Return whether `part` may follow `broader`, which it may repeat only in a common phrase."""
    if part.is_quotation or not can_stand_alone(part):
        return False
    is_common_phrase = len(part.terms) > 1 and part.share >= _MIN_RESTATEMENT_SHARE
    return all(
        (is_common_phrase and not part.terms <= term.terms) or not part.overlaps(term) for term in broader
    )


def render_name(name: Name, language: str, subject: str = "", is_minority: bool | None = None) -> str:
    """Return the text of `name` in `language`, after its broader terms or else the shared `subject`.

    `is_minority` overrides the measurement of whether its other parts cover only a minority.
    """
    broader = [part.text for part in name if part.is_broader]
    parts = name[len(broader) :]
    if not parts:
        return format_name(broader, language)
    if is_minority is None:
        is_minority = covers_minority(parts) if broader else is_mixed(parts)
    subject = join_parts(broader, language) if broader else subject
    return format_name([part.text for part in parts], language, is_mixed=is_minority, subject=subject)
