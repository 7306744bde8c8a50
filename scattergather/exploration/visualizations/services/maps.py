"""The map of a scatter's documents, and the names of its regions."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from scattergather.exploration.sessions.models import Cluster
from scattergather.exploration.visualizations.services import treemaps
from scattergather.exploration.visualizations.services.render_inputs import RenderInput

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from clustering.numerics.array_types import Floats

MAX_POINT_COUNT = 100_000
POINT_DTYPE = [("number", "<u4"), ("x", "<u2"), ("y", "<u2"), ("cluster", "<u2")]
MAX_COORDINATE = 65_535

_DIRECTION_LABELS = ("Right", "Bottom right", "Bottom", "Bottom left", "Left", "Top left", "Top", "Top right")
_CENTRE_RADIUS = 0.1


def compute_map(render_input: RenderInput) -> dict[str, Any]:
    import numpy as np

    from clustering.analysis.layout import compute_layout, sample_by_cluster

    if not render_input.clusters:
        return {"content": {"points": 0, "regions": [], "subregions": []}}
    render_input.context.report_progress("Laying out the documents")
    rows, labels = render_input.build_partition()
    sampled = sample_by_cluster(render_input.corpus.hashes[rows], labels, MAX_POINT_COUNT)
    rows, labels = rows[sampled], labels[sampled]
    positions = compute_layout(
        render_input.corpus, rows, labels, render_input.embedding_arguments.get("vectors")
    )

    points = np.empty(len(rows), POINT_DTYPE)
    points["number"], points["cluster"] = (
        rows,
        np.array([mapped_cluster.index for mapped_cluster in render_input.clusters])[labels],
    )
    points["x"], points["y"] = np.rint(positions.T * MAX_COORDINATE)
    regions = [
        _build_region(cluster, positions[labels == index])
        for index, cluster in enumerate(render_input.clusters)
    ]
    subregions = [
        _build_region(cluster, positions[in_subcluster]) | {"label": subcluster.label}
        for cluster, result in treemaps.iter_subclusterings(render_input)
        for index, subcluster in enumerate(result.clusters)
        if not subcluster.is_remainder and (in_subcluster := np.isin(rows, result.members(index))).any()
    ]
    content = {"points": len(points), "regions": regions, "subregions": subregions}
    return {"content": content, "points": points.tobytes()}


def _build_region(cluster: Cluster, positions: Floats) -> dict[str, Any]:
    from clustering.analysis.layout import find_density_peak

    x, y = find_density_peak(positions)
    return {"cluster": cluster.index, "points": len(positions), "x": round(x, 4), "y": round(y, 4)}


def unpack_points(points: bytes | memoryview) -> NDArray[Any]:
    import numpy as np

    return np.frombuffer(points, POINT_DTYPE)


def build_table(clusters: Sequence[Cluster], content: dict[str, Any]) -> list[dict[str, Any]]:
    """Return each cluster's direction from the map's centre and its two nearest clusters."""
    positions = {region["cluster"]: (region["x"], region["y"]) for region in content["regions"]}

    def find_nearest(index: int) -> list[Cluster]:
        other_indexes = sorted(
            positions.keys() - {index},
            key=lambda other_index: math.dist(positions[index], positions[other_index]),
        )
        return [clusters[other_index] for other_index in other_indexes[:2]]

    return [
        {
            "cluster": clusters[index],
            "where": _format_direction(x - 0.5, y - 0.5),
            "nearest": find_nearest(index),
        }
        for index, (x, y) in positions.items()
    ]


def _format_direction(x_offset: float, y_offset: float) -> str:
    if math.hypot(x_offset, y_offset) < _CENTRE_RADIUS:
        return "Centre"
    return _DIRECTION_LABELS[
        round(math.atan2(y_offset, x_offset) / math.tau * len(_DIRECTION_LABELS)) % len(_DIRECTION_LABELS)
    ]
