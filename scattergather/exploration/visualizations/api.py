from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponse
from ninja import Field, Query, Router, Schema, Status

from scattergather.accounts.requests import ApiRequest
from scattergather.core.jobs.status import get_error
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody, Wait
from scattergather.documents.services import lookup
from scattergather.documents.services.access import Role
from scattergather.exploration.sessions.models import StepNote
from scattergather.exploration.sessions.services.access import (
    get_authorized_session,
    get_authorized_step,
    get_session_role,
)
from scattergather.exploration.sessions.services.step_notes import load_step_note
from scattergather.exploration.steps.api import get_finished_step
from scattergather.exploration.steps.api.inspection import ListFiltersIn, get_authorized_listing
from scattergather.exploration.steps.services import steps
from scattergather.exploration.visualizations.models import DeletedBranch
from scattergather.exploration.visualizations.preconditions import describe_step_note, get_step_note_state
from scattergather.exploration.visualizations.services import (
    branch_restoration,
    maps,
    rendering,
    timelines,
    trail,
)

router = Router(tags=["pictures"])


class ClusterOutlineOut(Schema):
    index: int
    label: str
    terms: list[str]
    size: int
    wordless: bool


class VisualizationOut(Schema):
    status: Literal["pending", "done", "failed"]
    error: str
    clusters: list[ClusterOutlineOut]


class SubclusterOut(Schema):
    cluster: int
    label: str
    terms: list[str]
    size: int


class TreemapOut(VisualizationOut):
    subclusters: list[SubclusterOut] = []


class DeletedBranchOut(Schema):
    step: int = Field(validation_alias="step_id", description="The id of its first step.")
    name: str
    step_ids: list[int]
    deleted_at: datetime


class ClusterBranchOut(Schema):
    parent: int | None = Field(description="The index of the parent branch in this list.")
    words: list[str]
    clusters: list[int]


class ClusterTreeOut(VisualizationOut):
    hyperplanes: bool = False
    branches: list[ClusterBranchOut] = []


class MapRegionOut(Schema):
    cluster: int
    points: int
    x: float
    y: float


class MapSubregionOut(MapRegionOut):
    label: str


class MapOut(VisualizationOut):
    points: int = 0
    regions: list[MapRegionOut] = []
    subregions: list[MapSubregionOut] = []


class MapPointOut(Schema):
    id: str
    number: int
    title: str
    cluster: int
    x: float
    y: float


class TimelinePeriodOut(Schema):
    label: str
    total: int
    counts: list[int] = Field(description="One for each cluster.")
    shares: list[float]


class TimelineOut(Schema):
    clusters: list[ClusterOutlineOut]
    unit: str | None
    periods: list[TimelinePeriodOut]
    undated: int


class StepNoteIn(RequestBody):
    name: str | None = Field(None, description="An empty name restores the generated name.")
    note: str | None = None
    version: int | None = Field(None, description="If given, it must equal the stored version.")


class StepNoteOut(Schema):
    name: str
    note: str
    version: int


class TrailNodeOut(Schema):
    id: int = Field(validation_alias="step.pk")
    parent: int | None = Field(validation_alias="step.parent_id")
    size: int
    name: str
    note: str


def _build_visualization_response(
    request: ApiRequest, step_id: int, kind: str, timeout: float, retry: bool
) -> dict[str, Any]:
    step = get_finished_step(request, step_id, Role.VIEWER)
    visualization = rendering.get_visualization(step, kind, timeout, retry)
    return {
        "status": visualization.status,
        "error": get_error(visualization.job),
        "clusters": rendering.build_cluster_outlines(steps.load_clusters(step)),
        **(visualization.content or {}),
    }


@router.get(
    "/steps/{int:step_id}/treemap", operation_id="scattergather_pictures_api_get_treemap", response=TreemapOut
)
def get_treemap(request: ApiRequest, step_id: int, wait: Wait = 0, retry: bool = False) -> dict[str, Any]:
    """Return the subclusters of each cluster."""
    return _build_visualization_response(request, step_id, "treemap", wait, retry)


@router.get(
    "/steps/{int:step_id}/tree",
    operation_id="scattergather_pictures_api_get_cluster_tree",
    response=ClusterTreeOut,
)
def get_cluster_tree(
    request: ApiRequest, step_id: int, wait: Wait = 0, retry: bool = False
) -> dict[str, Any]:
    """Return the tree over the clusters, with the words on either side of each split."""
    return _build_visualization_response(request, step_id, "tree", wait, retry)


@router.get("/steps/{int:step_id}/map", operation_id="scattergather_pictures_api_get_map", response=MapOut)
def get_map(request: ApiRequest, step_id: int, wait: Wait = 0, retry: bool = False) -> dict[str, Any]:
    """Return the positions of clusters and subclusters, from 0 to 1, with the origin at the top left."""
    return _build_visualization_response(request, step_id, "map", wait, retry)


@router.get(
    "/steps/{int:step_id}/map/points",
    operation_id="scattergather_pictures_api_list_map_points",
    response=list[MapPointOut],
)
def list_map_points(
    request: ApiRequest, step_id: int, offset: Offset = 0, limit: Limit = 100, wait: Wait = 0
) -> list[dict[str, Any]]:
    step = get_finished_step(request, step_id, Role.VIEWER)
    points = slice_items(maps.unpack_points(rendering.get_map_points(step, wait)), offset, limit)
    points_by_number = {
        number: {
            "number": number,
            "cluster": cluster,
            "x": x / maps.MAX_COORDINATE,
            "y": y / maps.MAX_COORDINATE,
        }
        for number, x, y, cluster in points.tolist()
    }
    return [
        {"id": document.source_id, "title": document.heading, **points_by_number[document.number]}
        for document in lookup.iter_documents(step.session.collection, points_by_number)
    ]


@router.get("/steps/{int:step_id}/map/packed", operation_id="scattergather_pictures_api_get_packed_map")
def get_packed_map(request: ApiRequest, step_id: int, wait: Wait = 0) -> HttpResponse:
    """Return ten little-endian bytes per point: number (32 bits), x, y and cluster (16 bits each)."""
    step = get_finished_step(request, step_id, Role.VIEWER)
    return HttpResponse(rendering.get_map_points(step, wait), "application/octet-stream")


@router.get(
    "/steps/{int:step_id}/timeline",
    operation_id="scattergather_pictures_api_get_timeline",
    response=TimelineOut,
)
def get_timeline(request: ApiRequest, step_id: int, filters: Query[ListFiltersIn]) -> dict[str, Any]:
    """Count the documents that match the criteria, per cluster and period."""
    listing = get_authorized_listing(request, step_id, filters.to_list_query(None))
    return {
        "clusters": rendering.build_cluster_outlines(listing.clusters),
        **timelines.compute_timeline(listing.step.session.collection, listing.clusters, listing.members),
    }


@router.get(
    "/sessions/{int:session_id}/trail",
    operation_id="scattergather_pictures_api_get_trail",
    response=list[TrailNodeOut],
)
def get_trail(
    request: ApiRequest, session_id: int, offset: Offset = 0, limit: Limit | None = None
) -> list[trail.TrailNode]:
    """List every step with its name and note, each after its parent."""
    return slice_items(
        trail.build_trail_nodes(get_authorized_session(request.auth, session_id, Role.VIEWER), request.auth),
        offset,
        limit,
    )


@router.get("/steps/{int:step_id}/branch", operation_id="get_step_note", response=StepNoteOut)
def get_step_note(request: ApiRequest, step_id: int) -> StepNote:
    step_note = load_step_note(get_authorized_step(request.auth, step_id, Role.VIEWER))
    set_etag(request, describe_step_note(step_note))
    return step_note


@router.patch(
    "/steps/{int:step_id}/branch",
    operation_id="scattergather_pictures_api_annotate_step",
    response=StepNoteOut,
    openapi_extra=CONDITIONAL,
)
def annotate_step(request: ApiRequest, step_id: int, body: StepNoteIn) -> StepNote:
    step = get_authorized_step(request.auth, step_id, Role.EXPLORER)
    with guard_write(request, step.session, lambda _: get_step_note_state(step)):
        return trail.update_step_note(step, body.name, body.note, body.version)


@router.delete(
    "/steps/{int:step_id}/branch",
    operation_id="scattergather_pictures_api_delete_branch",
    response={204: None},
)
def delete_branch(request: ApiRequest, step_id: int) -> Status[None]:
    """Delete the step and its descendants."""
    trail.delete_branch(request.auth, get_authorized_step(request.auth, step_id, Role.EXPLORER))
    return Status(204, None)


@router.get(
    "/sessions/{int:session_id}/deleted-branches",
    operation_id="list_deleted_branches",
    response=list[DeletedBranchOut],
)
def list_deleted_branches(
    request: ApiRequest, session_id: int, offset: Offset = 0, limit: Limit | None = None
) -> Iterable[DeletedBranch]:
    """List the deleted branches that you can restore, latest first."""
    session = get_authorized_session(request.auth, session_id, Role.EXPLORER)
    role = get_session_role(session, request.auth) or 0
    return slice_items(
        branch_restoration.list_restorable_branches(session, request.auth, role), offset, limit
    )


@router.post(
    "/sessions/{int:session_id}/deleted-branches/{int:step_id}/restore",
    operation_id="restore_branch",
    response={204: None},
)
def restore_branch(request: ApiRequest, session_id: int, step_id: int) -> Status[None]:
    branch_restoration.restore_branch(
        request.auth, get_authorized_session(request.auth, session_id, Role.EXPLORER), step_id
    )
    return Status(204, None)
