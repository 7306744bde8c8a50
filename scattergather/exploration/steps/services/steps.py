"""The actions that create a step. Each stores the step's documents and enqueues its scatter job."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction
from pyroaring import BitMap

from clustering.options import Options
from scattergather.accounts.models import User
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import fairness, queueing
from scattergather.core.option_fields import list_option_fields
from scattergather.core.text import format_count
from scattergather.documents.bitmaps import to_rows, union_bitmaps
from scattergather.documents.models import Collection
from scattergather.documents.services import indexing
from scattergather.embeddings.services import basis_selection
from scattergather.errors import ConflictError, RateLimitError, UserError
from scattergather.exploration.annotations.services.access import (
    ReaderContext,
    create_session_reader,
    get_authorized_reader,
)
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.models import Cluster, Session, Step, Subgroup
from scattergather.exploration.sessions.services import card_names, sessions
from scattergather.exploration.sessions.services.redaction import format_step_name, redact_clusters
from scattergather.exploration.steps.services.criteria import Criteria, find_matches
from scattergather.exploration.steps.services.settings import ScatterSettings

SCATTER_STEP = "scatter_step"
MAX_PENDING_VISITOR_STEPS = 200
PERSONAL_STEP_NAME = "A personal selection"

type SubgroupKey = tuple[int, int]  # (cluster index, subgroup index)


def get_settings(step: Step) -> ScatterSettings:
    return ScatterSettings.from_json(step.settings)


def load_clusters(step: Step) -> list[Cluster]:
    if step.scatter_id is None:
        raise ConflictError(f"Step {step.pk} has no clusters yet. Wait until its status is done.")
    clusters = list(Cluster.objects.filter(scatter=step.scatter_id).defer("fit"))
    redact_clusters(clusters, step, step.session.collection)
    return card_names.apply_card_names(step, clusters)


def get_current_size(step: Step) -> int:
    return step.members.intersection_cardinality(step.session.collection.members)


def get_cluster(clusters: Sequence[Cluster], index: int) -> Cluster:
    if not 0 <= index < len(clusters):
        raise UserError(f"This step has {len(clusters)} clusters, numbered from 0, and none is {index}.")
    return clusters[index]


def get_subgroup(cluster: Cluster, index: int) -> Subgroup:
    if not 0 <= index < len(cluster.subgroups):
        raise UserError(
            f"Cluster {cluster.index} has {len(cluster.subgroups)} subgroups, numbered from 0, "
            f"and none is {index}."
        )
    return cluster.subgroups[index]


def add_step(
    user: User,
    session: Session,
    parent: Step | None,
    action: Step.Action,
    name: str,
    members: BitMap,
    settings: ScatterSettings,
    after: Job | None = None,
    personal: dict[str, Any] | None = None,
    inputs: dict[str, Any] | None = None,
    **detail: Any,
) -> Step:
    collection = session.collection
    if not user.has_account:
        _check_visitor_queue_limit()
    if settings.split_by and settings.split_by not in indexing.open_index(collection).fields.names:
        raise UserError(f"No document has a field called {settings.split_by!r}.")
    if settings.split_by and settings.periods:  # Raises for invalid periods now, and not in the job.
        indexing.open_index(collection).fields.validate_periods(
            settings.split_by, to_rows(members), settings.periods
        )
    members = members & collection.members
    inherited_basis = get_settings(parent).by if parent else None
    settings = replace(
        settings, by=basis_selection.resolve_step_basis(collection, members, settings.by, inherited_basis)
    )
    after = after or _find_blocking_reindex_job(collection)
    with transaction.atomic():
        if parent:
            sessions.record_step_change(parent)
        else:
            sessions.record_change(session)
        step = Step.objects.create(
            session=session,
            parent=parent,
            author=user,
            action=action,
            detail=detail,
            personal=personal,
            settings=settings.to_json(),
            inputs=inputs or {},
            removed_scatters=_list_removed_scatters(parent, action),
            name=name,
            size=len(members),
            members=members,
        )
        # A job that waits for `after` would hold up the user's later jobs under the same lock.
        lock = "" if after else fairness.choose_user_lock(user.pk, step.pk, step.size)
        step.job = queueing.enqueue_job(SCATTER_STEP, step.pk, Queue.SCATTER, lock=lock, after=after)
        step.save(update_fields=["job"])
    return step


def _list_removed_scatters(parent: Step | None, action: Step.Action) -> list[int | None]:
    """Return the scatters that a new step looks past. Regrouping the same documents inherits them."""
    if parent and action == Step.Action.LOOK_PAST:
        return [*parent.removed_scatters, parent.scatter_id]
    regrouping_actions = {*Step.EDIT_ACTIONS, Step.Action.JOIN, Step.Action.REGROUP, Step.Action.WORDS}
    return parent.removed_scatters if parent and action in regrouping_actions else []


def _check_visitor_queue_limit() -> None:
    """Bound the queue, since the rate limits allow more scatters than workers can compute on a large
    collection.
    """
    pending_steps = Step.objects.filter(job__status=Job.Status.PENDING).exclude(
        author__kind=User.Kind.ACCOUNT
    )
    if pending_steps.count() >= MAX_PENDING_VISITOR_STEPS:
        raise RateLimitError(
            f"The site is busy with other visitors ({MAX_PENDING_VISITOR_STEPS} steps are waiting). "
            "Try again in a moment, or sign in."
        )


def _find_blocking_reindex_job(collection: Collection) -> Job | None:
    """Return the reindex job that a new step must wait for, if `collection` has no usable index."""
    if job := indexing.find_reindex_job(collection):
        try:
            indexing.open_index(collection)
        except ConflictError:
            return job
    return None


def start_session(
    user: User, collection: Collection, settings: ScatterSettings, query: str | Criteria = ""
) -> Step:
    """Create a session on the whole `collection`, or on the documents that match `query`."""
    session = Session(collection=collection, owner=user)
    if criteria := Criteria(query) if isinstance(query, str) else query:
        reader = get_authorized_reader(user, collection.slug)
        return _add_matches_step(
            reader, session, None, criteria, reader.accessible_documents, settings, everywhere=True
        )
    return add_step(user, session, None, Step.Action.START, "All", collection.members, settings)


def select_groups(
    step: Step, indexes: Sequence[int], subgroup_keys: Sequence[SubgroupKey], action_text: str
) -> tuple[list[Cluster | Subgroup], dict[str, Any]]:
    """Return the selected clusters and subgroups of `step`, and the `Step.detail` that records them.

    The subgroups of a cluster in `indexes` are redundant, and are omitted.
    """
    clusters = load_clusters(step)
    if not indexes and not subgroup_keys:
        raise UserError(f"Choose at least one group to {action_text}.")
    indexes = sorted(set(indexes))
    groups: list[Cluster | Subgroup] = [get_cluster(clusters, index) for index in indexes]
    detail: dict[str, Any] = {"clusters": indexes}
    for cluster_index, subgroup_index in sorted(set(subgroup_keys)):
        subgroup = get_subgroup(get_cluster(clusters, cluster_index), subgroup_index)
        if cluster_index not in indexes:
            groups.append(subgroup)
            detail.setdefault("subgroups", []).append([cluster_index, subgroup_index])
    return groups, detail


def gather_by_index(
    user: User,
    step: Step,
    indexes: Sequence[int],
    settings: ScatterSettings,
    subgroup_keys: Sequence[SubgroupKey] = (),
) -> Step:
    groups, detail = select_groups(step, indexes, subgroup_keys, "gather")
    return gather_clusters(user, step, groups, settings, **detail)


def gather_clusters(
    user: User, step: Step, groups: Sequence[Cluster | Subgroup], settings: ScatterSettings, **detail: Any
) -> Step:
    members = union_bitmaps(group.members for group in groups)
    name = format_step_name(Step.Action.GATHER, groups)
    return add_step(user, step.session, step, Step.Action.GATHER, name, members, settings, **detail)


def set_clusters_aside(
    user: User,
    step: Step,
    indexes: Sequence[int],
    settings: ScatterSettings,
    subgroup_keys: Sequence[SubgroupKey] = (),
) -> Step:
    """Scatter the documents of `step` that are in neither the clusters `indexes` nor `subgroup_keys`."""
    groups, detail = select_groups(step, indexes, subgroup_keys, "set aside")
    members = step.members - union_bitmaps(group.members for group in groups)
    if not members:
        raise UserError(f"That would set every document of step {step.pk} aside. Leave at least one group.")
    name = format_step_name(Step.Action.ASIDE, groups)
    return add_step(user, step.session, step, Step.Action.ASIDE, name, members, settings, **detail)


def scatter_matches(
    user: User,
    step: Step,
    criteria: Criteria,
    settings: ScatterSettings,
    everywhere: bool = False,
    cluster: int | None = None,
    subgroup: int | None = None,
) -> Step:
    """Scatter the documents that match `criteria`: in `step`, a `cluster`, a `subgroup` or `everywhere`."""
    if not criteria:
        raise UserError("Give some words to search for, or a filter.")
    reader = create_session_reader(step.session, user)
    if cluster is not None:
        selected = get_cluster(load_clusters(step), cluster)
        group = selected if subgroup is None else get_subgroup(selected, subgroup)
        scope = {"cluster": cluster} | ({} if subgroup is None else {"subgroup": subgroup})
        documents = group.members & reader.accessible_documents
        return _add_matches_step(reader, step.session, step, criteria, documents, settings, **scope)
    documents = reader.accessible_documents if everywhere else step.members & reader.accessible_documents
    return _add_matches_step(reader, step.session, step, criteria, documents, settings, everywhere=everywhere)


def _add_matches_step(
    reader: ReaderContext,
    session: Session,
    parent: Step | None,
    criteria: Criteria,
    documents: BitMap,
    settings: ScatterSettings,
    **scope: Any,
) -> Step:
    matches, detail = find_matches(VisibleMarks(reader), criteria, documents), criteria.to_json() | scope
    if matches.personal:
        personal = {"name": matches.name, "detail": detail}
        filter_action = Step.Action.FILTER
        return add_step(
            reader.user,
            session,
            parent,
            filter_action,
            PERSONAL_STEP_NAME,
            matches.members,
            settings,
            None,
            personal,
        )
    action = Step.Action.FILTER if criteria.has_filters else Step.Action.SEARCH
    return add_step(reader.user, session, parent, action, matches.name, matches.members, settings, **detail)


def get_personal_detail(step: Step, user: User) -> dict[str, Any] | None:
    """Return the real name and parameters of a step made from personal marks, if `user` is its author."""
    return step.personal if step.author_id == user.pk and not step.has_redacted_criteria else None


def regroup_step(user: User, step: Step, settings: ScatterSettings) -> Step:
    """Scatter the documents of `step` again with `settings`."""
    name = _describe_settings_change(get_settings(step), settings)
    return add_step(user, step.session, step, Step.Action.REGROUP, name, step.members, settings)


def _describe_settings_change(old_settings: ScatterSettings, new_settings: ScatterSettings) -> str:
    if new_settings.split_by:
        return f"By {new_settings.split_by}"
    if new_settings.groups != old_settings.groups or new_settings.options == old_settings.options:
        return (
            "Automatic groups"
            if new_settings.groups == "auto"
            else f"In {format_count(new_settings.groups, 'group')}"
        )
    if new_settings.options == Options():
        return "Default options"
    changed_options = [
        option
        for option in list_option_fields(new_settings.options)
        if option.value != getattr(old_settings.options, option.name)
    ]
    return ", ".join(option.choices.get(option.value, option.label) for option in changed_options)


def ignore_word(user: User, step: Step, word: str) -> Step:
    """Add `word` to the collection's stop words, then scatter the documents of `step` again."""
    reindex_job = indexing.add_stop_word(step.session.collection, word)
    name, settings = f"Without “{word}”", get_settings(step).derive_settings()
    action = Step.Action.REGROUP
    return add_step(user, step.session, step, action, name, step.members, settings, reindex_job, word=word)
