"""Routes for sessions, and for the actions that create steps."""

from collections.abc import Iterable

from ninja import Query, Router, Status

from scattergather.accounts.requests import ApiRequest
from scattergather.core.jobs.services import queueing
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import Wait
from scattergather.documents.services.access import Role, get_authorized_collection, get_explorable_collection
from scattergather.exploration.annotations.services.access import create_session_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.models import Session, Step
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.sessions.services.access import (
    get_authorized_session,
    get_authorized_step,
    list_managed_sessions,
)
from scattergather.exploration.steps.api.schemas import (
    ApplyJoinIn,
    GatherIn,
    JoinedGroupOut,
    JoinIn,
    NewSessionIn,
    NewSessionOut,
    ScatterSettingsIn,
    SessionNameIn,
    SessionOut,
    SessionSummary,
    StepFilterIn,
    StepOut,
    StepSearchIn,
)
from scattergather.exploration.steps.preconditions import get_session_state
from scattergather.exploration.steps.services import joins, steps
from scattergather.exploration.steps.services.criteria import Criteria
from scattergather.exploration.steps.services.filtered_gathering import gather_results
from scattergather.exploration.steps.services.listing import ListQuery, StepListing
from scattergather.exploration.steps.services.settings import ScatterSettings

router = Router(tags=["sessions"])

# Lets a client act on a new step without polling for its clusters first.
CLUSTERS_WAIT_SECONDS = 30


def get_finished_step(request: ApiRequest, step_id: int, required_role: Role) -> Step:
    step = get_authorized_step(request.auth, step_id, required_role)
    queueing.wait_for_result(step, CLUSTERS_WAIT_SECONDS)
    return step


@router.post(
    "/sessions", operation_id="scattergather_exploring_api_loop_start_session", response=NewSessionOut
)
def start_session(request: ApiRequest, body: NewSessionIn) -> dict[str, int]:
    collection = get_explorable_collection(request.auth, body.collection)
    step = steps.start_session(
        request.auth, collection, body.override_settings(ScatterSettings()), body.to_criteria()
    )
    return {"id": step.session_id, "step": step.pk}


@router.get(
    "/collections/{slug}/sessions",
    operation_id="scattergather_exploring_api_loop_list_sessions",
    response=list[SessionSummary],
)
def list_sessions(request: ApiRequest, slug: str, offset: Offset = 0, limit: Limit = 50) -> Iterable[Session]:
    return slice_items(
        list_managed_sessions(request.auth, get_authorized_collection(request.auth, slug, Role.PATRON)),
        offset,
        limit,
    )


@router.get(
    "/sessions/{int:session_id}",
    operation_id="scattergather_exploring_api_loop_get_session",
    response=SessionOut,
)
def get_session(request: ApiRequest, session_id: int) -> Session:
    session = get_authorized_session(request.auth, session_id, Role.VIEWER)
    set_etag(request, get_session_state(session))
    return session


@router.patch(
    "/sessions/{int:session_id}",
    operation_id="scattergather_exploring_api_loop_rename_session",
    response=SessionOut,
    openapi_extra=CONDITIONAL,
)
def rename_session(request: ApiRequest, session_id: int, body: SessionNameIn) -> Session:
    session = get_authorized_session(request.auth, session_id, Role.OWNER)
    with guard_write(request, session, get_session_state):
        sessions.rename_session(session, body.name)
    return session


@router.delete(
    "/sessions/{int:session_id}",
    operation_id="scattergather_exploring_api_loop_delete_session",
    response={204: None},
    openapi_extra=CONDITIONAL,
)
def delete_session(request: ApiRequest, session_id: int) -> Status[None]:
    session = get_authorized_session(request.auth, session_id, Role.OWNER)
    with guard_write(request, session, get_session_state):
        sessions.delete_session(session)
    return Status(204, None)


@router.get(
    "/steps/{int:step_id}", operation_id="scattergather_exploring_api_loop_get_step", response=StepOut
)
def get_step(request: ApiRequest, step_id: int, wait: Wait = 0) -> Step:
    step = get_authorized_step(request.auth, step_id, Role.VIEWER)
    queueing.wait_for_result(step, wait)
    return step


@router.post(
    "/steps/{int:step_id}/gather", operation_id="scattergather_exploring_api_loop_gather", response=StepOut
)
def gather_clusters(request: ApiRequest, step_id: int, body: GatherIn) -> Step:
    return _gather_results(request, step_id, Step.Action.GATHER, body)


def _gather_results(request: ApiRequest, step_id: int, action: Step.Action, body: GatherIn) -> Step:
    step = get_finished_step(request, step_id, Role.EXPLORER)
    choice = (
        ListQuery(body.filter.to_criteria(), everywhere=body.filter.everywhere)
        if body.filter
        else ListQuery()
    )
    listing = StepListing(VisibleMarks(create_session_reader(step.session, request.auth)), step, choice)
    settings = body.override_settings(steps.get_settings(step))
    return gather_results(listing, action, body.clusters, settings, body.subgroups)


@router.post(
    "/steps/{int:step_id}/scatter", operation_id="scattergather_exploring_api_loop_regroup", response=StepOut
)
def regroup_step(request: ApiRequest, step_id: int, body: ScatterSettingsIn) -> Step:
    """Scatter the same documents with other settings."""
    step = get_authorized_step(request.auth, step_id, Role.EXPLORER)
    return steps.regroup_step(request.auth, step, body.override_settings(steps.get_settings(step)))


@router.post(
    "/steps/{int:step_id}/search",
    operation_id="scattergather_exploring_api_loop_scatter_hits",
    response=StepOut,
)
def scatter_hits(request: ApiRequest, step_id: int, body: StepSearchIn) -> Step:
    step = get_authorized_step(request.auth, step_id, Role.EXPLORER)
    settings = body.override_settings(steps.get_settings(step))
    return steps.scatter_matches(request.auth, step, Criteria(body.query), settings, body.everywhere)


@router.post(
    "/steps/{int:step_id}/filter",
    operation_id="scattergather_exploring_api_loop_filter_step",
    response=StepOut,
)
def filter_step(request: ApiRequest, step_id: int, body: StepFilterIn) -> Step:
    """Scatter the documents that meet the criteria."""
    step = get_finished_step(request, step_id, Role.EXPLORER)
    settings = body.override_settings(steps.get_settings(step))
    return steps.scatter_matches(
        request.auth, step, body.to_criteria(), settings, body.everywhere, body.cluster, body.subgroup
    )


@router.post(
    "/steps/{int:step_id}/aside", operation_id="scattergather_exploring_api_loop_set_aside", response=StepOut
)
def set_clusters_aside(request: ApiRequest, step_id: int, body: GatherIn) -> Step:
    """Scatter the documents that are in neither `clusters` nor `subgroups`."""
    return _gather_results(request, step_id, Step.Action.ASIDE, body)


@router.get(
    "/steps/{int:step_id}/join",
    operation_id="scattergather_exploring_api_loop_preview_join",
    response=list[JoinedGroupOut],
)
def preview_join(
    request: ApiRequest, step_id: int, join: Query[JoinIn], offset: Offset = 0, limit: Limit | None = None
) -> list[joins.JoinedGroup]:
    step = get_finished_step(request, step_id, Role.VIEWER)
    parameters = joins.resolve_join_parameters(step, join.k, join.l, join.keep_common)
    return slice_items(joins.preview_join(step, parameters), offset, limit)


@router.post(
    "/steps/{int:step_id}/join", operation_id="scattergather_exploring_api_loop_join", response=StepOut
)
def join_clusters(request: ApiRequest, step_id: int, body: ApplyJoinIn) -> Step:
    step = get_finished_step(request, step_id, Role.EXPLORER)
    parameters = joins.resolve_join_parameters(step, body.k, body.l, body.keep_common)
    return joins.apply_join(request.auth, step, parameters, body.scatter)


@router.post(
    "/steps/{int:step_id}/retry", operation_id="scattergather_exploring_api_loop_retry_step", response=StepOut
)
def retry_step(request: ApiRequest, step_id: int) -> Step:
    step = get_authorized_step(request.auth, step_id, Role.EXPLORER)
    if step.job:
        queueing.retry_job(step.job)
    return step
