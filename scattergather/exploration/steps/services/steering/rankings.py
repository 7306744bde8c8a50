"""The "more like these" steps, which rank a step's documents by examples and counterexamples."""

from functools import cached_property
from typing import TYPE_CHECKING

from pyroaring import BitMap

from scattergather.core.text import format_count
from scattergather.documents.bitmaps import decode_bitmap, encode_bitmap, to_bitmap, to_rows
from scattergather.errors import ConflictError, UserError
from scattergather.exploration.annotations.services.access import ReaderContext
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.listing import StepListing
from scattergather.exploration.steps.services.steering.computation import RANKING_DTYPE

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

MIN_DEFAULT_COUNT = 20


def get_examples(step: Step) -> tuple[BitMap, BitMap]:
    """Return the accepted and the rejected documents of `step`. They are empty unless it is a ranking."""
    if step.action != Step.Action.SIMILAR:
        return BitMap(), BitMap()
    members = step.session.collection.members
    return decode_bitmap(step.inputs["documents"]) & members, decode_bitmap(step.inputs["rejected"]) & members


def rank_similar_documents(reader: ReaderContext, step: Step, accepted: BitMap, rejected: BitMap) -> Step:
    """Rank the documents of `step` by likeness to `accepted`. If it is a ranking, its examples are kept."""
    if inaccessible := (accepted | rejected) - reader.accessible_documents:
        reader.require_document(inaccessible.min())
    if conflicts := accepted & rejected:
        raise UserError(f"Document number {conflicts.min()} cannot be both accepted and rejected.")
    old_accepted, old_rejected = get_examples(step)
    accepted, rejected = accepted | (old_accepted - rejected), rejected | (old_rejected - accepted)
    if not accepted:
        raise UserError("Choose at least one document to find more like it.")
    name = f"Like {format_count(len(accepted), 'example')}" + (
        f", unlike {len(rejected):,}" if rejected else ""
    )
    return steps.add_step(
        reader.user,
        step.session,
        step,
        Step.Action.SIMILAR,
        name,
        step.members | accepted | rejected,
        steps.get_settings(step).derive_settings(),
        inputs={"documents": encode_bitmap(accepted), "rejected": encode_bitmap(rejected)},
    )


def load_ranking(step: Step) -> Integers:
    """Return the numbers of the unjudged documents of `step`, most similar first, without withdrawn ones."""
    import numpy as np

    if step.action != Step.Action.SIMILAR:
        raise UserError(f"Step {step.pk} has no ranking. Ask for more like some documents first.")
    if step.scatter is None:
        raise ConflictError(f"Step {step.pk} has no ranking yet. Wait until its status is done.")
    ranking = np.frombuffer(step.scatter.ranking, RANKING_DTYPE).astype(np.int64)
    return ranking[~np.isin(ranking, to_rows(step.members - step.session.collection.members))]


def get_default_count(step: Step) -> int:
    """Return how many of the ranked documents of `step` to scatter if the user gives no count."""
    ranking_length = len(load_ranking(step))
    assert step.scatter
    return min(max(int(step.scatter.outcome["similar_count"]), MIN_DEFAULT_COUNT), ranking_length)


def scatter_top_documents(reader: ReaderContext, step: Step, count: int | None) -> Step:
    """Scatter the accepted examples of `step` together with the first `count` documents of its ranking."""
    top = to_bitmap(load_ranking(step)[: get_default_count(step) if count is None else count])
    name, settings = f"The {len(top):,} most alike", steps.get_settings(step).derive_settings()
    members = top | get_examples(step)[0]
    return steps.add_step(
        reader.user, step.session, step, Step.Action.TOP, name, members, settings, count=len(top)
    )


class RankingListing(StepListing):
    """The ranked documents of a "more like these" step."""

    @cached_property
    def rows(self) -> Integers:
        return load_ranking(self.step)

    @cached_property
    def members(self) -> BitMap:
        return to_bitmap(self.rows)
