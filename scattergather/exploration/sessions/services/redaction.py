"""Keeping the words of withdrawn documents out of stored clusters and step names.

Clusters are relabeled in memory. Step names are read in many queries, so they are rewritten in the database
when a session is first read after a withdrawal, and `Step.original_name` keeps what to restore.
"""

from collections.abc import Sequence
from dataclasses import asdict

from django.db.models import QuerySet

from scattergather.documents.models import Collection
from scattergather.documents.services.relabeling import relabel_groups
from scattergather.errors import ConflictError
from scattergather.exploration.sessions.models import Cluster, Step, Subgroup
from scattergather.exploration.sessions.services import card_names

EMPTY_CLUSTER_LABEL = "No documents left"
MAX_NAME_LABEL_COUNT = 3
_NAMED_BY_CLUSTERS = (Step.Action.GATHER, Step.Action.ASIDE)
_NAMED_BY_CRITERIA = (Step.Action.SEARCH, Step.Action.FILTER)


def redact_clusters(clusters: list[Cluster], step: Step, collection: Collection) -> bool:
    """Update the sizes and cards of `step`'s `clusters` in place. `members` stays whole, to match `fit`.

    Returns False if the index was unavailable, so that some labels are placeholders.
    """
    collection_members, is_final = collection.members, True
    for cluster in clusters:
        cluster.size = cluster.members.intersection_cardinality(collection_members)
        if not cluster.size:
            cluster.label, cluster.terms, cluster.frequent = EMPTY_CLUSTER_LABEL, [], []
        is_final &= _redact_subgroups(cluster.subgroups, collection)
    nonempty_clusters = [cluster for cluster in clusters if cluster.size and not cluster.wordless]
    if not any(cluster.label_sources.intersect(collection.withdrawn) for cluster in nonempty_clusters):
        return is_final
    try:
        cards = relabel_groups(collection, [cluster.members for cluster in nonempty_clusters])
    except ConflictError:
        cards = [None] * len(nonempty_clusters)
    for cluster, card in zip(nonempty_clusters, cards, strict=True):
        if cluster.label_sources.intersect(collection.withdrawn):
            cluster.terms = [asdict(term) for term in card.terms] if card else []
            cluster.frequent = [asdict(term) for term in card.frequent] if card else []
            # With `split_by`, the label is a value that the remaining members have.
            if not (step.settings.get("split_by") or cluster.is_remainder or cluster.has_fixed_label):
                cluster.label = card.label if card else f"Group {cluster.index + 1}"
    return is_final and all(cards)


def _redact_subgroups(subgroups: list[Subgroup], collection: Collection) -> bool:
    """Update the sibling `subgroups` in place. Returns False if some labels are placeholders."""
    for subgroup in subgroups:
        subgroup.size = subgroup.members.intersection_cardinality(collection.members)
        if not subgroup.size:
            subgroup.label, subgroup.terms = EMPTY_CLUSTER_LABEL, []
    nonempty_subgroups = [subgroup for subgroup in subgroups if subgroup.size]
    if not any(subgroup.label_sources.intersect(collection.withdrawn) for subgroup in nonempty_subgroups):
        return True
    try:
        cards = relabel_groups(collection, [subgroup.members for subgroup in nonempty_subgroups])
    except ConflictError:
        cards = [None] * len(nonempty_subgroups)
    for subgroup, card in zip(nonempty_subgroups, cards, strict=True):
        if subgroup.label_sources.intersect(collection.withdrawn):
            subgroup.label = card.label if card else f"Subgroup {subgroup.index + 1}"
            subgroup.terms = [term.text for term in card.terms] if card else []
    return all(cards)


def format_step_name(action: str, clusters: Sequence[Cluster | Subgroup]) -> str:
    """Return the name of a step that gathers `clusters` or sets them aside."""
    name = " + ".join(cluster.label for cluster in clusters[:MAX_NAME_LABEL_COUNT])
    if len(clusters) > MAX_NAME_LABEL_COUNT:
        name += f" + {len(clusters) - MAX_NAME_LABEL_COUNT} more"
    return f"All but {name}" if action == Step.Action.ASIDE else name


def redact_step_names(collection: Collection, steps: QuerySet[Step]) -> set[int]:
    """Update the names of `steps` for `collection.withdrawn`. Returns the ids of the changed sessions."""
    digest, changed_session_ids = collection.withdrawn_digest, set()
    outdated_steps = steps.filter(action__in=_NAMED_BY_CLUSTERS + _NAMED_BY_CRITERIA).exclude(
        withdrawn_digest=digest
    )
    for step in outdated_steps.defer("members"):
        original_name = step.original_name or step.name
        redacted_name, is_final = _compute_redacted_name(step, collection)
        name = redacted_name or original_name
        Step.all_objects.filter(pk=step.pk).update(
            name=name,
            original_name=original_name if redacted_name else "",
            withdrawn_digest=digest if is_final else "provisional",
        )
        if name != step.name:
            changed_session_ids.add(step.session_id)
    return changed_session_ids


def _compute_redacted_name(step: Step, collection: Collection) -> tuple[str | None, bool]:
    """Return the redacted name (None if the original is still valid) and whether it is final."""
    if step.action in _NAMED_BY_CRITERIA:
        # The query or the field values describe documents that are all withdrawn.
        return Step.REDACTED_NAME if step.members and step.members <= collection.withdrawn else None, True
    is_filtered = "filter" in step.detail
    if is_filtered and step.members <= collection.withdrawn:
        return Step.REDACTED_NAME, True
    source, indexes = step.parent, step.detail["clusters"]
    if source and source.action == Step.Action.JOIN and source.scatter_id is None:
        groups = source.detail["groups"]
        source, indexes = source.parent, [index for group in indexes for index in groups[group]]
    assert source
    clusters = list(Cluster.objects.filter(scatter=source.scatter_id).defer("fit"))
    selected: list[Cluster | Subgroup] = [clusters[index] for index in indexes]
    selected += [clusters[cluster].subgroups[index] for cluster, index in step.detail.get("subgroups", ())]
    if not any(group.label_sources.intersect(collection.withdrawn) for group in selected):
        return None, True
    is_final = redact_clusters(clusters, source, collection)
    card_names.apply_card_names(source, clusters)
    name = format_step_name(step.action, selected)
    return f"{name}, filtered" if is_filtered else name, is_final
