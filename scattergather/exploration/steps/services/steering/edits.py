"""The drafts that result from merging, splitting, moving and regrouping with corrections."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from pyroaring import BitMap

from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.documents.bitmaps import decode_bitmap, to_bitmap, to_rows, union_bitmaps
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.feature_spaces import label_rows
from scattergather.exploration.steps.services.settings import GroupCount
from scattergather.exploration.steps.services.steering.drafts import ClusterDraft

if TYPE_CHECKING:
    from clustering.steering import FeatureSpace

# As in a scatter, only a dominant cluster has subgroups.
_MIN_DOMINANT_SHARE, _MAX_SUBGROUP_COUNT = 0.3, 6


def merge_drafts(step: Step, space: FeatureSpace, drafts: list[ClusterDraft]) -> list[ClusterDraft]:
    """Replace the first of the selected clusters by their union with the selected subgroups."""
    indexes, subgroup_keys = step.detail["clusters"], step.detail.get("subgroups", [])
    parts, remaining = [drafts[index] for index in indexes], list(drafts)
    for index in indexes:
        remaining[index] = ClusterDraft(BitMap())
    for index, subgroup_index in subgroup_keys:
        source = drafts[index]
        label, members = source.subgroups[subgroup_index]
        members = members & source.members
        parts.append(ClusterDraft(members, label, corrected=source.corrected, departed=source.departed))
        remaining[index] = _change_members(remaining[index], remaining[index].members - members)
    parts.sort(key=lambda part: -len(part.members))
    members = union_bitmaps(part.members for part in parts)
    label = step.detail.get("label") or " + ".join(part.label for part in parts if part.has_fixed_label)
    subgroups = [subgroup for part in parts for subgroup in part.subgroups or [(part.label, part.members)]]
    if len(subgroups) > _MAX_SUBGROUP_COUNT:
        subgroups = [(part.label, part.members) for part in parts]
    is_divided = (
        len(members) >= _MIN_DOMINANT_SHARE * len(space.rows) and len(subgroups) <= _MAX_SUBGROUP_COUNT
    )
    merged = ClusterDraft(
        members,
        label[:MAX_NAME_LENGTH],
        has_fixed_label=bool(label),
        is_remainder=not any(part.is_subject for part in parts),
        subgroups=subgroups if is_divided else [],
        corrected=union_bitmaps(part.corrected for part in parts),
        departed=union_bitmaps(part.departed for part in parts),
    )
    position = next((index for index in indexes if drafts[index].is_subject), None)
    remaining.insert(_count_subjects(drafts) if position is None else position, merged)
    return remaining


def split_draft(step: Step, space: FeatureSpace, drafts: list[ClusterDraft]) -> list[ClusterDraft]:
    """Replace one cluster by its parts. Without a count, those of a dominant cluster are its subgroups."""
    index, count = step.detail["cluster"], step.detail["groups"]
    source = drafts[index]
    if count == "auto" and source.subgroups:
        parts = [ClusterDraft(members & source.members, label) for label, members in source.subgroups]
    else:
        parts = scatter_drafts(step, space, source.members, count)
        if not source.is_remainder:
            parts = _absorb_leftovers(space, source.members, parts)
    if len(parts) < 2:
        return drafts
    parts = [replace(part, corrected=source.corrected, departed=source.departed) for part in parts]
    return [*drafts[:index], *parts, *drafts[index + 1 :]]


def scatter_drafts(step: Step, space: FeatureSpace, members: BitMap, count: GroupCount) -> list[ClusterDraft]:
    """Return the clusters of a scatter of `members` with the options of `step`."""
    result = space.scatter(count, to_rows(members), **asdict(steps.get_settings(step).options))
    return [
        ClusterDraft(
            to_bitmap(result.members(index)), is_remainder=cluster.is_remainder, wordless=cluster.wordless
        )
        for index, cluster in enumerate(result.clusters)
    ]


def _absorb_leftovers(space: FeatureSpace, members: BitMap, parts: list[ClusterDraft]) -> list[ClusterDraft]:
    """Return the subjects among `parts`, with the rest of `members` added to the nearest."""
    from clustering.steering import complete_labels

    rows, subjects = to_rows(members), [part.members for part in parts if part.is_subject]
    labels = complete_labels(space.corpus, rows, label_rows(rows, subjects))
    return [ClusterDraft(to_bitmap(rows[labels == label])) for label in range(len(subjects))]


def move_documents(step: Step, space: FeatureSpace, drafts: list[ClusterDraft]) -> list[ClusterDraft]:
    """Move the selected documents to one cluster, or to a new one after the last subject."""
    documents, index = decode_bitmap(step.inputs["documents"]), step.detail["cluster"]
    if index is None:
        index, name = _count_subjects(drafts), step.detail.get("label", "")
        drafts = [*drafts[:index], ClusterDraft(BitMap(), name, has_fixed_label=bool(name)), *drafts[index:]]
    target = _change_members(drafts[index], drafts[index].members | documents)
    moved = [_change_members(draft, draft.members - documents) for draft in drafts]
    moved[index] = replace(target, corrected=target.corrected | documents)
    return moved


def apply_corrections(step: Step, space: FeatureSpace, drafts: list[ClusterDraft]) -> list[ClusterDraft]:
    """Reassign the documents that no user has placed. Every cluster keeps its label."""
    from clustering.steering import propagate_corrections

    subjects = [draft for draft in drafts if draft.is_subject and draft.members]
    pinned = union_bitmaps(draft.corrected for draft in drafts)
    wordless = union_bitmaps(draft.members for draft in drafts if draft.wordless)
    departures = [draft.departed for draft in subjects]
    departures.append(union_bitmaps(draft.departed for draft in drafts if draft.is_remainder))
    labels = propagate_corrections(
        space,
        label_rows(space.rows, [draft.members for draft in subjects]),
        label_rows(space.rows, [pinned]) == 0,
        [to_rows(departed & pinned) for departed in departures],
    )
    regrouped = [
        draft.replace_members(to_bitmap(space.rows[labels == label]) - wordless)
        for label, draft in enumerate(subjects)
    ]
    assigned = union_bitmaps(draft.members for draft in regrouped)
    return regrouped + [
        draft.replace_members(draft.members - assigned) for draft in drafts if not draft.is_subject
    ]


def _change_members(draft: ClusterDraft, members: BitMap) -> ClusterDraft:
    """Return `draft` with `members`. A derived label is dropped if they overlap its own by under half."""
    is_label_valid = draft.has_fixed_label or draft.members.jaccard_index(members) >= 0.5
    return replace(draft.replace_members(members), label=draft.label if is_label_valid else "")


def _count_subjects(drafts: list[ClusterDraft]) -> int:
    return sum(draft.is_subject for draft in drafts)
