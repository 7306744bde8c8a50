"""The part of the scatter job that computes the clusters of a steered step."""

from typing import TYPE_CHECKING

from scattergather.documents.bitmaps import decode_bitmap, to_bitmap, to_rows
from scattergather.embeddings.services.encoders import get_encoder
from scattergather.embeddings.services.scheduling import find_embedding
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.cluster_rows import ScatterRows
from scattergather.exploration.steps.services.steering import edits
from scattergather.exploration.steps.services.steering.drafts import (
    ClusterDraft,
    build_rows,
    load_parent_drafts,
)

if TYPE_CHECKING:
    from clustering.steering import FeatureSpace

MAX_RANKING_LENGTH = 10_000
RANKING_DTYPE = "<u4"
ACTIONS = Step.EDIT_ACTIONS | {Step.Action.HEADINGS, Step.Action.SIMILAR}
_EDIT_FUNCTIONS = {
    Step.Action.MERGE: edits.merge_drafts,
    Step.Action.SPLIT: edits.split_draft,
    Step.Action.MOVE: edits.move_documents,
    Step.Action.REFINE: edits.apply_corrections,
}


def compute_steered_rows(step: Step, space: FeatureSpace) -> ScatterRows:
    """Return the clusters of `step`, whose action is in `ACTIONS`."""
    if step.action == Step.Action.HEADINGS:
        return _group_under_headings(step, space)
    if step.action == Step.Action.SIMILAR:
        return _rank_similar_documents(step, space)
    old_drafts = load_parent_drafts(step)
    drafts = _EDIT_FUNCTIONS[Step.Action(step.action)](step, space, old_drafts)
    clusters = build_rows(space, drafts)
    if step.action == Step.Action.SPLIT:
        return ScatterRows(clusters, outcome={"part_count": len(drafts) - len(old_drafts) + 1})
    if step.action == Step.Action.REFINE:
        kept_count = sum(
            draft.members.intersection_cardinality(draft.source.members) for draft in drafts if draft.source
        )
        return ScatterRows(clusters, outcome={"moved_count": len(step.members) - kept_count})
    return ScatterRows(clusters)


def _group_under_headings(step: Step, space: FeatureSpace) -> ScatterRows:
    import numpy as np

    from clustering.classification import Heading
    from clustering.steering import assign_to_headings

    headings = [Heading(entry["label"], entry["synonyms"]) for entry in step.detail["headings"]]
    heading_vectors = None
    if space.vectors is not None and (embedding := find_embedding(step.session.collection)):
        texts = (", ".join([heading.label, *heading.synonyms]) for heading in headings)
        heading_vectors = np.array(list(map(get_encoder(embedding).encode_query, texts)))
    labels = assign_to_headings(space, headings, heading_vectors)
    drafts = [
        ClusterDraft(to_bitmap(space.rows[labels == index]), heading.label, has_fixed_label=True)
        for index, heading in enumerate(headings)
    ]
    rest = to_bitmap(space.rows[labels < 0])
    outcome = {
        "assigned_count": len(space.rows) - len(rest),
        "empty_headings": [draft.label for draft in drafts if not draft.members],
    }
    drafts += edits.scatter_drafts(step, space, rest, steps.get_settings(step).groups)
    return ScatterRows(build_rows(space, drafts), outcome=outcome)


def _rank_similar_documents(step: Step, space: FeatureSpace) -> ScatterRows:
    """Return a cluster of the examples and the documents like them, a remainder, and the ranking."""
    from clustering.steering import rank_by_examples

    accepted, rejected = decode_bitmap(step.inputs["documents"]), decode_bitmap(step.inputs["rejected"])
    ranking, is_similar = rank_by_examples(space, to_rows(accepted), to_rows(rejected))
    similar = accepted | to_bitmap(ranking[is_similar])
    drafts = [
        ClusterDraft(similar, corrected=accepted),
        ClusterDraft(step.members - similar, is_remainder=True, corrected=rejected),
    ]
    return ScatterRows(
        build_rows(space, drafts),
        outcome={"similar_count": int(is_similar.sum())},
        ranking=ranking[:MAX_RANKING_LENGTH].astype(RANKING_DTYPE).tobytes(),
    )
