"""The binary tree over a scatter's clusters, as a list of branches in preorder."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import clustering
from scattergather.exploration.sessions.models import Cluster
from scattergather.exploration.visualizations.services.render_inputs import RenderInput

ClusterBranch = dict[str, Any]


def compute_cluster_tree(render_input: RenderInput) -> dict[str, Any]:
    branches: list[ClusterBranch] = []
    if len(render_input.clusters) > 1:
        if render_input.splits:
            _append_branches(
                branches, render_input.splits, None, range(render_input.scatter.clusters.count())
            )
        else:
            result = clustering.describe(render_input.corpus, *render_input.build_partition())
            if root := clustering.cluster_tree(render_input.corpus, result):
                _append_branches(
                    branches, asdict(root), None, [cluster.index for cluster in render_input.clusters]
                )
    return {"content": {"hyperplanes": bool(render_input.splits), "branches": branches}}


def _append_branches(
    branches: list[ClusterBranch], split: dict[str, Any], parent: int | None, indexes: Sequence[int]
) -> list[int]:
    """Append the subtree `split` to `branches`; return its clusters. `indexes` maps leaves to clusters."""
    clusters = []
    for name in ("left", "right"):
        side, branch = split[name], {"parent": parent, "words": list(split[f"{name}_words"])}
        branches.append(branch)
        descendants = (
            [indexes[side]]
            if isinstance(side, int)
            else _append_branches(branches, side, len(branches) - 1, indexes)
        )
        branch["clusters"] = descendants
        clusters += descendants
    return clusters


def build_table(
    clusters: Sequence[Cluster], content: dict[str, Any]
) -> list[list[tuple[ClusterBranch, list[Cluster]]]]:
    """Return the two sides of each split, starting at the root."""
    sides: dict[int | None, list[tuple[ClusterBranch, list[Cluster]]]] = {}
    for branch in content["branches"]:
        descendants = [clusters[index] for index in sorted(branch["clusters"])]
        sides.setdefault(branch["parent"], []).append((branch, descendants))
    return list(sides.values())
