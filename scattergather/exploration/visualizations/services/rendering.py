"""Enqueuing, computing and loading visualizations."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from pyroaring import BitMap

from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import JobContext
from scattergather.errors import ConflictError
from scattergather.exploration.sessions.models import Cluster, Step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.visualizations.models import Visualization
from scattergather.exploration.visualizations.services import cluster_trees, maps, treemaps
from scattergather.exploration.visualizations.services.render_inputs import RenderInput

COMPUTE_VISUALIZATION = "compute_visualization"

_COMPUTE_FUNCTIONS = {
    "treemap": treemaps.compute_treemap,
    "tree": cluster_trees.compute_cluster_tree,
    "map": maps.compute_map,
}


def get_visualization(step: Step, kind: str, timeout: float = 0, retry: bool = False) -> Visualization:
    """Return the visualization `kind` of `step`, enqueuing a job if it is missing or outdated.

    Waits up to `timeout` seconds for the job. With `retry`, a failed visualization is enqueued again.
    """
    if step.scatter_id is None:
        raise ConflictError(f"Step {step.pk} has nothing to draw yet. Wait until its status is done.")
    excluded_documents = step.members - step.session.collection.members
    visualizations = (
        Visualization.objects.filter(scatter=step.scatter_id, kind=kind).select_related("job").defer("points")
    )
    visualization = visualizations.first()
    if (
        visualization is None
        or _is_outdated(visualization, step, excluded_documents)
        or (retry and visualization.status == "failed")
    ):
        visualization = _enqueue_visualization(step.scatter_id, kind, excluded_documents, visualization)
    if visualization.status != "pending":
        return visualization
    queueing.wait_for_result(visualization, timeout)
    return (
        visualizations.filter(pk=visualization.pk).first() or visualization
    )  # The wait reloads `content`, but not `points`.


def _is_outdated(visualization: Visualization, step: Step, excluded_documents: BitMap) -> bool:
    has_stored_words = bool(visualization.content and visualization.content.get("hyperplanes"))
    return visualization.excluded_documents != excluded_documents or (
        has_stored_words and excluded_documents.intersect(step.session.collection.withdrawn)
    )


@transaction.atomic
def _enqueue_visualization(
    scatter_id: int, kind: str, excluded_documents: BitMap, outdated: Visualization | None
) -> Visualization:
    if outdated:
        outdated.delete()
    visualization, created = Visualization.objects.get_or_create(
        scatter_id=scatter_id, kind=kind, defaults={"excluded_documents": excluded_documents}
    )
    if created:
        visualization.job = queueing.enqueue_job(COMPUTE_VISUALIZATION, visualization.pk, Queue.PREVIEW)
        visualization.save(update_fields=["job"])
    return visualization


def get_map_points(step: Step, timeout: float = 0) -> bytes:
    visualization = get_visualization(step, Visualization.Kind.MAP, timeout)
    if visualization.status != "done":
        raise ConflictError(
            f"The map of step {step.pk} is not ready yet: its status is {visualization.status}."
        )
    return bytes(visualization.points)


def build_cluster_outlines(clusters: Sequence[Cluster]) -> list[dict[str, Any]]:
    """Return the cluster data common to all visualizations. It is not cached, because labels are editable."""
    return [
        {
            "index": cluster.index,
            "label": cluster.label,
            "size": cluster.size,
            "terms": [term["text"] for term in cluster.terms],
            "wordless": cluster.wordless,
        }
        for cluster in clusters
    ]


def compute_visualization(visualization_id: int, context: JobContext) -> None:
    visualization = (
        Visualization.objects.select_related("scatter__collection").filter(pk=visualization_id).first()
    )
    if visualization is None or visualization.content is not None:
        return
    # All steps of a scatter have the same settings.
    step = Step.objects.filter(scatter=visualization.scatter).only("settings").first()
    if step is None:
        visualization.delete()
        return
    clusters = list(visualization.scatter.clusters.filter(wordless=False).defer("fit"))
    for cluster in clusters:
        cluster.members -= visualization.excluded_documents
    nonempty_clusters = [cluster for cluster in clusters if cluster.members]
    scatter = visualization.scatter
    splits = (
        None if visualization.excluded_documents.intersect(scatter.collection.withdrawn) else scatter.splits
    )
    fields = _COMPUTE_FUNCTIONS[visualization.kind](
        RenderInput(scatter, steps.get_settings(step), nonempty_clusters, context, splits)
    )
    with context.open_final_transaction():
        Visualization.objects.filter(pk=visualization_id).update(**fields)
