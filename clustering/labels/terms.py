"""Selection of a card's terms from its candidates."""

from collections.abc import Sequence

from clustering.labels.candidates import LabelCandidate

MAX_TERM_COUNT = 8
_MIN_TERM_COUNT = 5
_MIN_RELATIVE_SCORE = 0.05


def choose_terms(
    candidates: Sequence[LabelCandidate], name: Sequence[LabelCandidate] = ()
) -> list[LabelCandidate]:
    """Return the parts of `name`, then the best non-redundant `candidates`, up to `MAX_TERM_COUNT`."""
    selected = list(name)
    for candidate in candidates:
        is_negligible = (
            len(selected) >= _MIN_TERM_COUNT and candidate.score < _MIN_RELATIVE_SCORE * candidates[1].score
        )
        if len(selected) >= MAX_TERM_COUNT or is_negligible:
            break
        overlapping = [other for other in selected if candidate.overlaps(other)]
        if not overlapping or (len(overlapping) == 1 and are_different_phrases(candidate, overlapping[0])):
            selected.append(candidate)
    return selected


def are_different_phrases(first: LabelCandidate, second: LabelCandidate) -> bool:
    """Return whether two phrases share one word but few documents, unlike parts of a longer phrase."""
    return (
        len(first.terms & second.terms) == 1
        and min(len(first.terms), len(second.terms)) > 1
        and _compute_uncovered_share(first, second.document_bits) > 0.4
    )


def _compute_uncovered_share(candidate: LabelCandidate, covered_bits: int) -> float:
    """Return the fraction of the documents of `candidate` that are not in `covered_bits`."""
    return (
        (candidate.document_bits & ~covered_bits).bit_count() / candidate.document_bits.bit_count()
        if candidate.document_bits
        else 0.5
    )
