"""Routes that analyse a step. They store nothing."""

from typing import Annotated, Any

from ninja import Field, Query, Router

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.api import DocumentPage, build_document_page
from scattergather.documents.services.access import Role
from scattergather.exploration.analyses.blocks import Block
from scattergather.exploration.analyses.tables import PercentBase
from scattergather.exploration.analyses.trends import MAX_TERM_COUNT
from scattergather.exploration.findings.api import schemas
from scattergather.exploration.findings.selectors import resolve_selectors, validate_spec
from scattergather.exploration.findings.services import analysis
from scattergather.exploration.findings.services.document_sets import SetResolver
from scattergather.exploration.findings.specs import AnalysisSpec, Id, Periods, ResultCount, SetSpec
from scattergather.exploration.sessions.services.access import get_authorized_session
from scattergather.exploration.steps.api import get_finished_step

DEFAULT_TREND_COUNT = 20

router = Router(tags=["findings"])


class ScopeIn(RequestBody):
    """Restricts an analysis to some of the step's documents."""

    cluster: Id | None = None
    subgroup: Id | None = None
    query: str = ""
    since: str = ""
    until: str = ""


class ComparisonIn(RequestBody):
    first: SetSpec
    second: SetSpec | None = Field(None, description="By default, the rest of the step.")
    count: ResultCount | None = Field(None, description="The number of terms for each set.")


def _analyse_step(request: ApiRequest, step_id: int, scope: ScopeIn | SetSpec, **values: Any) -> Block:
    step = get_finished_step(request, step_id, Role.VIEWER)
    spec = validate_spec(AnalysisSpec, {"documents": scope.model_dump(), **values})
    allow_empty = spec.kind in ("trends", "timeline")
    return analysis.build_block(SetResolver(request.auth, step.session), step_id, spec, allow_empty)


@router.get("/steps/{int:step_id}/trends", operation_id="get_trends", response=schemas.TrendsOut)
def get_trends(
    request: ApiRequest,
    step_id: int,
    scope: Query[ScopeIn],
    periods: Periods = "",
    term: Query[list[str]] = [],  # noqa: B006
    count: Annotated[int, Field(ge=1, le=MAX_TERM_COUNT)] = DEFAULT_TREND_COUNT,
) -> Block:
    """Return the terms that rise, fall, emerge and vanish, strongest first, or else each given `term`."""
    return _analyse_step(request, step_id, scope, kind="trends", periods=periods, terms=term, count=count)


@router.get(
    "/steps/{int:step_id}/trends/clusters",
    operation_id="get_cluster_trends",
    response=schemas.ClusterTrendsOut,
)
def get_cluster_trends(
    request: ApiRequest, step_id: int, scope: Query[ScopeIn], periods: Periods = ""
) -> Block:
    """Return each cluster's share of each period."""
    return _analyse_step(request, step_id, scope, kind="timeline", periods=periods)


@router.post("/steps/{int:step_id}/compare", operation_id="compare_sets", response=schemas.ComparisonOut)
def compare_sets(request: ApiRequest, step_id: int, body: ComparisonIn) -> Block:
    """Return the terms, field values and means that distinguish two sets of documents."""
    return _analyse_step(request, step_id, body.first, kind="comparison", other=body.second, count=body.count)


@router.get("/steps/{int:step_id}/crosstab", operation_id="get_crosstab", response=schemas.TableOut)
def get_crosstab(
    request: ApiRequest,
    step_id: int,
    field: str,
    scope: Query[ScopeIn],
    percent: PercentBase | None = None,
    periods: Periods = "",
    tree: Id | None = None,
    topic: Id | None = None,
    count: ResultCount | None = None,
) -> Block:
    """Tabulate the clusters, or the topics of `tree` below `topic`, by up to `count` values of `field`."""
    options = {"percent": percent, "periods": periods, "tree": tree, "topic": topic, "count": count}
    return _analyse_step(request, step_id, scope, kind="table", field=field, **options)


@router.get("/steps/{int:step_id}/reading", operation_id="get_reading_list", response=schemas.ReadingOut)
def get_reading_list(
    request: ApiRequest,
    step_id: int,
    scope: Query[ScopeIn],
    field: str = "",
    count: ResultCount | None = None,
) -> Block:
    """Return documents that cover the subgroups: the most representative, or the highest in `field`."""
    return _analyse_step(request, step_id, scope, kind="reading", field=field, count=count)


@router.get(
    "/steps/{int:step_id}/clusters/{int:index}/examples",
    operation_id="get_cluster_examples",
    response=schemas.CardOut,
)
def get_cluster_examples(request: ApiRequest, step_id: int, index: int) -> Block:
    """Return representative sentences and documents of a cluster."""
    return _analyse_step(request, step_id, validate_spec(SetSpec, {"cluster": index}), kind="card")


@router.get("/sessions/{int:session_id}/documents", operation_id="list_set_documents", response=DocumentPage)
def list_set_documents(
    request: ApiRequest,
    session_id: int,
    set: Query[list[str]] = [],  # noqa: B006
    offset: Offset = 0,
    limit: Limit = 50,
) -> dict[str, Any]:
    """List the documents behind a count, whose `query` holds the `set` parameters."""
    session = get_authorized_session(request.auth, session_id, Role.VIEWER)
    documents = resolve_selectors(SetResolver(request.auth, session), set)
    return build_document_page(session.collection, documents.rows, offset, limit)
