"""The job that computes a step's scatter, or reuses a cached one."""

import hashlib
import json
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import clustering
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.bitmaps import to_rows, union_bitmaps
from scattergather.documents.services.index_files import LoadedIndex
from scattergather.documents.services.indexing import enqueue_reindex_if_outdated, open_index
from scattergather.embeddings.services import basis_selection
from scattergather.exploration.sessions.models import Cluster, Scatter, Step
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.cluster_rows import ScatterRows, build_scatter_rows
from scattergather.exploration.steps.services.feature_spaces import load_feature_space
from scattergather.exploration.steps.services.fits import decode_fits
from scattergather.exploration.steps.services.steering import computation

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers
    from clustering.steering import FeatureSpace

AUTO_FIELD_GROUP_COUNT = 8  # The most groups of a `split_by` scatter without a count.


def scatter_step(step_id: int, context: JobContext) -> None:
    step = Step.objects.select_related("session__collection").filter(pk=step_id).first()
    if step is None or step.scatter_id:
        return
    collection = step.session.collection
    index = open_index(collection) if step.size else None
    if index:
        enqueue_reindex_if_outdated(collection, index)
    key = _compute_cache_key(step, index)
    if _reuse_scatter(step, key, context):
        return
    result = _compute_rows(step, index) if index else ScatterRows([])
    # Stored so that the page can reserve space for year histograms without opening the index.
    has_dates = bool(index and index.value_sampler.dated_documents.intersect(step.members))
    with context.open_final_transaction():
        provenance = {
            "collection": collection.version,
            "engine": clustering.ENGINE_VERSION,
            "dates": has_dates,
        }
        fields = {"splits": result.splits, "outcome": result.outcome, "ranking": result.ranking}
        scatter, created = Scatter.objects.get_or_create(
            collection=collection, key=key, defaults={**fields, "provenance": provenance}
        )
        if created:
            for cluster in result.clusters:
                cluster.scatter = scatter
            Cluster.objects.bulk_create(result.clusters)
        _attach_scatter(step, scatter)


def _reuse_scatter(step: Step, key: str, context: JobContext) -> bool:
    existing_scatters = Scatter.objects.filter(key=key)
    if not existing_scatters.exists():
        return False
    with context.open_transaction():
        # Looked up again under the lock, since clean-up deletes the scatters that no step uses.
        if scatter := existing_scatters.select_for_update().first():
            _attach_scatter(step, scatter)
    return scatter is not None


def _attach_scatter(step: Step, scatter: Scatter) -> None:
    Step.objects.filter(pk=step.pk).update(scatter=scatter)
    sessions.record_change(step.session)


def _compute_cache_key(step: Step, index: LoadedIndex | None) -> str:
    action_inputs = None
    if step.action == Step.Action.JOIN and step.parent:
        action_inputs = [step.parent.scatter_id, step.detail["groups"]]
    elif step.action in computation.ACTIONS and step.parent:
        action_inputs = [step.parent.scatter_id, step.action, step.detail, step.inputs]
    inputs = [
        step.session.collection_id,
        index and index.name,
        clustering.ENGINE_VERSION,
        step.settings,
        basis_selection.get_vector_state(step.session.collection, steps.get_settings(step).by),
        action_inputs,
        *step.removed_scatters,
    ]
    digest = hashlib.blake2b(json.dumps(inputs, sort_keys=True).encode(), digest_size=16)
    digest.update(step.members.serialize())
    return digest.hexdigest()


def _compute_rows(step: Step, index: LoadedIndex) -> ScatterRows:
    # A partition that is given is only described, which works even if the embeddings have become unavailable.
    is_given = step.settings["split_by"] or step.action in (
        Step.Action.JOIN,
        Step.Action.MERGE,
        Step.Action.MOVE,
    )
    space = load_feature_space(step, index.corpus, with_embeddings=not is_given)
    if step.action in computation.ACTIONS:
        return computation.compute_steered_rows(step, space)
    return build_scatter_rows(_compute_scatter(step, index, space))


def _compute_scatter(step: Step, index: LoadedIndex, space: FeatureSpace) -> clustering.Scatter:
    rows, settings = space.rows, steps.get_settings(step)
    if step.action == Step.Action.JOIN:
        return _describe_join(step, space.corpus, rows)
    if settings.split_by:
        max_group_count = AUTO_FIELD_GROUP_COUNT if settings.groups == "auto" else settings.groups
        return _split_by_field(index, rows, settings.split_by, max_group_count, settings.periods)
    return space.scatter(settings.groups, **asdict(settings.options))


def _describe_join(step: Step, corpus: clustering.Corpus, rows: Integers) -> clustering.Scatter:
    """Return the scatter of a join step. A cluster that joins no other keeps its subgroups."""
    import numpy as np

    assert step.parent
    clusters, remainder = steps.load_clusters(step.parent), None
    assignments, subgroup_assignments = np.empty(len(rows), np.int32), np.full(len(rows), -1)
    for group, indexes in enumerate(step.detail["groups"]):
        members = union_bitmaps(clusters[cluster_index].members for cluster_index in indexes) & step.members
        assignments[np.searchsorted(rows, to_rows(members))] = group
        if len(indexes) == 1:
            cluster = clusters[indexes[0]]
            remainder = group if cluster.is_remainder else remainder
            for subgroup in cluster.subgroups:
                subgroup_assignments[np.searchsorted(rows, to_rows(subgroup.members & members))] = (
                    subgroup.index
                )
    return clustering.describe(
        corpus, rows, assignments, subgroup_assignments=subgroup_assignments, remainder=remainder
    )


def _split_by_field(
    index: LoadedIndex, rows: Integers, field: str, max_group_count: int, periods: str
) -> clustering.Scatter:
    assignments, values = index.fields.partition_rows(field, rows, max_group_count, periods)
    result = clustering.describe(index.corpus, rows, assignments)
    labelled_clusters = []
    for cluster_index, cluster in enumerate(result.clusters):
        value = values[assignments[result.assignments == cluster_index][0]]
        label = cluster.label if cluster.wordless else str(value or f"Other or no {field}")
        labelled_clusters.append(replace(cluster, card=replace(cluster.card, label=label)))
    return replace(result, clusters=tuple(labelled_clusters))


def sort_by_typicality(cluster: Cluster) -> Integers:
    import numpy as np

    rows, fit = to_rows(cluster.members), decode_fits(cluster)
    # Rounding causes ties. Break them by `typical`, so that the order matches the card.
    rank = np.zeros(len(rows), np.int16)
    rank[np.searchsorted(rows, cluster.typical)] = np.arange(-len(cluster.typical), 0)
    ordered_rows: Integers = rows[np.lexsort((rank, -fit))]
    return ordered_rows
