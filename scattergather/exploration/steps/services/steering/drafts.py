"""Drafts of the clusters of a steered step, and their conversion to rows."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from pyroaring import BitMap

import clustering
from scattergather.documents.bitmaps import to_rows
from scattergather.exploration.sessions.models import Cluster, Step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.cluster_rows import build_scatter_rows
from scattergather.exploration.steps.services.feature_spaces import label_rows

if TYPE_CHECKING:
    from clustering.steering import FeatureSpace

_COPIED_FIELDS = ("wordless", "terms", "frequent", "typical", "fit", "serialized_subgroups")


@dataclass(frozen=True)
class ClusterDraft:
    """A cluster of the new step. The fields without a comment are those of `Cluster`."""

    members: BitMap
    label: str = ""  # Empty to derive one from the members.
    has_fixed_label: bool = False
    is_remainder: bool = False
    wordless: bool = False
    # (label, members). Members that are in none join the nearest.
    subgroups: list[tuple[str, BitMap]] = field(default_factory=list)
    corrected: BitMap = field(default_factory=BitMap)
    departed: BitMap = field(default_factory=BitMap)
    source: Cluster | None = None  # Its card is copied if the members are unchanged.

    @property
    def is_subject(self) -> bool:
        return not (self.is_remainder or self.wordless)

    def replace_members(self, members: BitMap) -> ClusterDraft:
        return replace(self, members=members, departed=self.departed | (self.members - members))


def load_parent_drafts(step: Step) -> list[ClusterDraft]:
    """Return the clusters of the parent of `step`, with the names that they had when `step` was created."""
    assert step.parent
    names = step.inputs["names"]
    return [
        ClusterDraft(
            cluster.members & step.members,
            name or vars(cluster)["first_label"],
            bool(name),
            cluster.is_remainder,
            cluster.wordless,
            [(subgroup.label, subgroup.members) for subgroup in cluster.subgroups],
            cluster.corrected,
            cluster.departed,
            cluster,
        )
        for cluster, name in zip(steps.load_clusters(step.parent), names, strict=True)
    ]


def build_rows(space: FeatureSpace, drafts: list[ClusterDraft]) -> list[Cluster]:
    """Return a row for each of `drafts` that has members. Together they must hold the rows of `space`."""
    import numpy as np

    from clustering.steering import complete_labels

    drafts = [draft for draft in drafts if draft.members]
    labels, subgroup_labels = (
        label_rows(space.rows, [draft.members for draft in drafts]),
        np.full(len(space.rows), -1),
    )
    subgroup_names = []
    for index, draft in enumerate(drafts):
        subgroups = [subgroup for subgroup in draft.subgroups if subgroup[1].intersect(draft.members)]
        subgroup_names.append([label for label, _ in subgroups])
        if len(subgroups) > 1 and not _is_unchanged(draft):
            rows = to_rows(draft.members)
            parts = label_rows(rows, [members for _, members in subgroups])
            subgroup_labels[labels == index] = complete_labels(space.corpus, rows, parts)
    remainder = next((index for index, draft in enumerate(drafts) if draft.is_remainder), None)
    result = clustering.describe(
        space.corpus, space.rows, labels, subgroup_assignments=subgroup_labels, remainder=remainder
    )
    clusters, used_labels = build_scatter_rows(result).clusters, {draft.label.casefold() for draft in drafts}
    for cluster, draft, names in zip(clusters, drafts, subgroup_names, strict=True):
        for entry, name in zip(cluster.serialized_subgroups, names, strict=False):
            entry["label"] = name
        if _is_unchanged(draft):
            for name in _COPIED_FIELDS:
                setattr(cluster, name, getattr(draft.source, name))
        if draft.label:
            cluster.label = draft.label
        elif cluster.label.casefold() in used_labels:
            cluster.label += f" ({cluster.index + 1})"
        cluster.has_fixed_label = draft.has_fixed_label
        cluster.corrected, cluster.departed = draft.corrected & draft.members, draft.departed - draft.members
    return clusters


def _is_unchanged(draft: ClusterDraft) -> bool:
    return draft.source is not None and draft.source.members == draft.members
