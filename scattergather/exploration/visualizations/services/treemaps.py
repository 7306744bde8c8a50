"""The subclusters of each cluster, for the treemap."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from pyroaring import BitMap

import clustering
from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.exploration.sessions.models import Cluster
from scattergather.exploration.visualizations.services.render_inputs import RenderInput

MIN_DIVISIBLE_SIZE = 10
MAX_STOPPING_TEST_COUNT = 12


def iter_subclusterings(render_input: RenderInput) -> Iterator[tuple[Cluster, clustering.Scatter]]:
    """Yield each cluster that splits into at least two subclusters, with its scatter."""
    for done_count, cluster in enumerate(render_input.clusters):
        render_input.context.report_progress("Finding subgroups", done_count / len(render_input.clusters))
        if len(cluster.members) >= MIN_DIVISIBLE_SIZE:
            result = _divide_cluster(render_input, cluster)
            if len(result.clusters) > 1:
                yield cluster, result


def _divide_cluster(render_input: RenderInput, cluster: Cluster) -> clustering.Scatter:
    """Return the subgroups on the card of `cluster` if it has any, or else a scatter of its documents."""
    import numpy as np

    rows, options = to_rows(cluster.members), render_input.settings.options
    if cluster.subgroups:
        assignments = np.empty(len(rows), np.int32)
        for subgroup in cluster.subgroups:
            assignments[np.searchsorted(rows, to_rows(subgroup.members & cluster.members))] = subgroup.index
        return clustering.describe(render_input.corpus, rows, assignments)
    # With "auto", the stopping test alone can make hundreds of clusters.
    count = MAX_STOPPING_TEST_COUNT if options.stopping_test else "auto"
    return clustering.scatter(
        render_input.corpus, count, rows, **asdict(options), **render_input.embedding_arguments
    )


def compute_treemap(render_input: RenderInput) -> dict[str, Any]:
    """`points` holds the subclusters' document numbers in order, as little-endian uint32."""
    parts = [
        (cluster, subcluster, result.members(index))
        for cluster, result in iter_subclusterings(render_input)
        for index, subcluster in enumerate(result.clusters)
    ]
    subclusters = [
        {
            "cluster": cluster.index,
            "label": subcluster.label,
            "terms": subcluster.terms,
            "size": subcluster.size,
        }
        for cluster, subcluster, _ in parts
    ]
    points = b"".join(rows.astype("<u4").tobytes() for _, _, rows in parts)
    return {"content": {"subclusters": subclusters}, "points": points}


def filter_subclusters(content: dict[str, Any], points: bytes, members: BitMap) -> dict[str, Any]:
    """Return `content` with each subcluster's size counted within `members`, and without the empty ones."""
    import numpy as np

    numbers, offset, subclusters = np.frombuffer(points, "<u4"), 0, []
    for subcluster in content["subclusters"]:
        if size := members.intersection_cardinality(to_bitmap(numbers[offset : offset + subcluster["size"]])):
            subclusters.append(subcluster | {"size": size})
        offset += subcluster["size"]
    return {"subclusters": subclusters}


def build_table(clusters: Sequence[Cluster], content: dict[str, Any]) -> list[tuple[Cluster, list[Any]]]:
    return [
        (
            cluster,
            [subcluster for subcluster in content["subclusters"] if subcluster["cluster"] == cluster.index],
        )
        for cluster in clusters
    ]
