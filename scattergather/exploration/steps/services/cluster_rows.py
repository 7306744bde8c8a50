"""Converting the engine's scatters to unsaved `Cluster` rows."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import clustering
from scattergather.documents.bitmaps import encode_bitmap, to_bitmap
from scattergather.exploration.sessions.models import Cluster
from scattergather.exploration.steps.services.fits import encode_fits

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers


@dataclass(frozen=True)
class ScatterRows:
    """The clusters of a scatter, and the values of the `Scatter` fields with the same names."""

    clusters: list[Cluster]
    splits: dict[str, Any] | None = None
    outcome: dict[str, Any] = field(default_factory=dict)
    ranking: bytes = b""


def build_scatter_rows(result: clustering.Scatter) -> ScatterRows:
    from clustering.numerics.sampling import group_indices_by_label

    clusters = [
        _build_cluster_row(result, index, positions)
        for index, positions in enumerate(group_indices_by_label(result.assignments, len(result.clusters)))
    ]
    return ScatterRows(clusters, asdict(result.splits) if result.splits else None)


def _build_cluster_row(result: clustering.Scatter, index: int, positions: Integers) -> Cluster:
    from clustering.numerics.sampling import group_indices_by_label

    cluster, rows = result.clusters[index], result.rows[positions]
    subgroup_positions = (
        group_indices_by_label(result.subgroup_assignments[positions], len(cluster.subgroups))
        if cluster.subgroups
        else []
    )
    return Cluster(
        index=index,
        label=cluster.label,
        size=cluster.size,
        wordless=cluster.wordless,
        terms=[asdict(term) for term in cluster.card.terms],
        frequent=[asdict(term) for term in cluster.card.frequent],
        typical=list(cluster.typical),
        members=to_bitmap(rows),
        fit=encode_fits(result.fit[positions]),
        is_remainder=cluster.is_remainder,
        serialized_subgroups=[
            {
                "label": subgroup.label,
                "terms": subgroup.terms,
                "members": encode_bitmap(to_bitmap(rows[part])),
            }
            for subgroup, part in zip(cluster.subgroups, subgroup_positions, strict=True)
        ],
    )
