"""Routes that list, explain and export a step's documents."""

from dataclasses import replace
from typing import Any

from django.http import StreamingHttpResponse
from ninja import Field, Query, Router, Schema

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.documents.api import DocumentOut, DocumentPage, build_document_page
from scattergather.documents.services.access import Role
from scattergather.errors import UserError
from scattergather.exploration.annotations.services.access import create_session_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.services.access import get_authorized_session
from scattergather.exploration.steps.api.actions import get_finished_step
from scattergather.exploration.steps.api.schemas import ClusterOut
from scattergather.exploration.steps.downloads import download_step
from scattergather.exploration.steps.formats import StepFormatName
from scattergather.exploration.steps.services import explanations, facets, reports
from scattergather.exploration.steps.services.criteria import Criteria
from scattergather.exploration.steps.services.listing import ORDER_PATTERN, ListQuery, StepListing

router = Router(tags=["reading"])


class ListFiltersIn(Schema):
    query: str = ""
    field: list[str] = Field([], description="NAME=VALUE. Values of one field are alternatives.")
    since: str = ""
    until: str = ""
    tag: list[int] = []
    untagged: bool = False
    unread: bool = False
    order: str = Field(
        "best",
        pattern=ORDER_PATTERN,
        description="best, misfits, newest, oldest, or highest:FIELD or lowest:FIELD for a numeric field.",
    )

    def to_list_query(self, cluster: int | None, everywhere: bool = False) -> ListQuery:
        fields: dict[str, list[str]] = {}
        for name, separator, value in (pair.partition("=") for pair in self.field):
            if not separator:
                raise UserError(f"Write a field's filter as NAME=VALUE, not {name[:80]!r}.")
            fields.setdefault(name, []).append(value)
        criteria = Criteria(self.query, fields, self.since, self.until, self.tag, self.untagged, self.unread)
        return ListQuery(criteria, cluster, everywhere, self.order)


class StepDocumentPage(DocumentPage):
    hits: list[int] = Field(description="How many documents of each cluster meet the criteria.")


class FacetOut(Schema):
    name: str
    values: list[tuple[str, int]]
    has_more: bool


class FiltersOut(Schema):
    years: list[tuple[int, int]]
    facets: list[FacetOut]
    fields: list[str]
    tags: list[dict[str, Any]]
    untagged: int
    unread: int


class DistinctiveValueOut(Schema):
    field: str
    value: str
    documents: int
    lift: float


class ProfileOut(Schema):
    years: list[tuple[int, int]]
    unusual: list[DistinctiveValueOut] = Field(validation_alias="traits")


class ReasonOut(Schema):
    text: str
    weight: float


class AssignmentOut(Schema):
    cluster: int = Field(validation_alias="cluster.index")
    fit: float
    typicality: float
    words: list[ReasonOut]
    runner_up: int | None
    runner_up_fit: float
    runner_up_words: list[ReasonOut]

    @staticmethod
    def resolve_runner_up(explanation: explanations.AssignmentExplanation) -> int | None:
        return explanation.runner_up.index if explanation.runner_up else None


class SimilarOut(Schema):
    document: DocumentOut
    similarity: float


class ReportEntryOut(Schema):
    number: int
    id: int = Field(validation_alias="step.pk")
    name: str
    note: str
    follows: int | None
    size: int
    instruction: str
    clusters: list[ClusterOut]
    route: str | None = Field(description="POST `body` here to replay it. STEP is the parent step's id.")
    body: dict[str, Any]


class SessionReportOut(Schema):
    steps: list[ReportEntryOut]
    tags: list[tuple[str, int]]
    notes: list[dict[str, str]]


def get_authorized_listing(
    request: ApiRequest, step_id: int, list_query: ListQuery | None = None
) -> StepListing:
    step = get_finished_step(request, step_id, Role.VIEWER)
    return StepListing(
        VisibleMarks(create_session_reader(step.session, request.auth)), step, list_query or ListQuery()
    )


def _build_document_page(listing: StepListing, offset: int, limit: int) -> dict[str, Any]:
    return build_document_page(listing.step.session.collection, listing.rows, offset, limit) | {
        "hits": listing.hit_counts
    }


@router.get(
    "/steps/{int:step_id}/documents",
    operation_id="scattergather_exploring_api_reading_list_step_documents",
    response=StepDocumentPage,
)
def list_step_documents(
    request: ApiRequest,
    step_id: int,
    filters: Query[ListFiltersIn],
    everywhere: bool = False,
    offset: Offset = 0,
    limit: Limit = 50,
) -> dict[str, Any]:
    """List the step's documents that match the criteria, by descending score if there is a `query`."""
    return _build_document_page(
        get_authorized_listing(request, step_id, filters.to_list_query(None, everywhere)), offset, limit
    )


@router.get(
    "/steps/{int:step_id}/clusters/{int:index}/documents",
    operation_id="scattergather_exploring_api_reading_list_cluster_documents",
    response=StepDocumentPage,
)
def list_cluster_documents(
    request: ApiRequest,
    step_id: int,
    index: int,
    filters: Query[ListFiltersIn],
    subgroup: int | None = None,
    offset: Offset = 0,
    limit: Limit = 50,
) -> dict[str, Any]:
    """List the cluster's documents, most typical first, or least typical first with `order=misfits`."""
    list_query = replace(filters.to_list_query(index), subgroup=subgroup)
    return _build_document_page(get_authorized_listing(request, step_id, list_query), offset, limit)


@router.get(
    "/steps/{int:step_id}/filters",
    operation_id="scattergather_exploring_api_reading_list_filters",
    response=FiltersOut,
)
def list_filters(request: ApiRequest, step_id: int, offset: Offset = 0, limit: Limit = 10) -> dict[str, Any]:
    """List the step's available filters, with document counts."""
    listing = get_authorized_listing(request, step_id)
    marks, members, collection = listing.marks, listing.step_documents, listing.step.session.collection
    return {
        "years": facets.count_by_year(collection, members),
        "facets": facets.compute_facets(collection, members, limit, offset=offset),
        "fields": facets.list_field_names(collection),
        "tags": [
            {"id": tag.pk, "name": tag.name, "shared": tag.shared, "size": size}
            for tag, size in marks.count_by_tag(members)
        ],
        "untagged": len(members - marks.tagged),
        "unread": len(members - marks.read),
    }


@router.get(
    "/steps/{int:step_id}/facet",
    operation_id="scattergather_exploring_api_reading_count_values",
    response=FacetOut,
)
def count_values(
    request: ApiRequest, step_id: int, field: str, containing: str = "", offset: Offset = 0, limit: Limit = 50
) -> facets.Facet:
    """Count the most frequent values of `field` in the step."""
    listing = get_authorized_listing(request, step_id)
    return facets.compute_facet(
        listing.step.session.collection, listing.step_documents, field, limit, containing, offset
    )


@router.get(
    "/steps/{int:step_id}/profiles",
    operation_id="scattergather_exploring_api_reading_list_profiles",
    response=list[ProfileOut],
)
def list_profiles(
    request: ApiRequest, step_id: int, offset: Offset = 0, limit: Limit | None = None
) -> list[facets.ClusterProfile]:
    """List each cluster's document counts by year and its overrepresented field values."""
    listing = get_authorized_listing(request, step_id)
    return slice_items(facets.get_profiles(listing.step.session.collection, listing.groups), offset, limit)


@router.get(
    "/steps/{int:step_id}/documents/{int:number}/why",
    operation_id="scattergather_exploring_api_reading_explain_place",
    response=AssignmentOut,
)
def explain_assignment(request: ApiRequest, step_id: int, number: int) -> explanations.AssignmentExplanation:
    return explanations.explain_assignment(get_authorized_listing(request, step_id), number)


@router.get(
    "/steps/{int:step_id}/documents/{int:number}/similar",
    operation_id="scattergather_exploring_api_reading_list_similar",
    response=list[SimilarOut],
)
def list_similar_documents(
    request: ApiRequest,
    step_id: int,
    number: int,
    everywhere: bool = True,
    offset: Offset = 0,
    limit: Limit = 10,
) -> list[dict[str, Any]]:
    listing = get_authorized_listing(request, step_id)
    reader = listing.marks.reader
    documents = reader.accessible_documents if everywhere else listing.step_documents
    similar_documents = explanations.find_similar_documents(
        reader.collection, reader.require_document(number), documents, limit, offset
    )
    return [{"document": document, "similarity": cosine} for document, cosine in similar_documents]


@router.get("/steps/{int:step_id}/export", operation_id="scattergather_exploring_api_reading_export")
def export_step(
    request: ApiRequest,
    step_id: int,
    filters: Query[ListFiltersIn],
    format: StepFormatName = "csv",
    cluster: int | None = None,
    personal_notes: bool = False,
) -> StreamingHttpResponse:
    """Download the documents, or with `format=html` one self-contained page of findings about them."""
    listing = get_authorized_listing(request, step_id, filters.to_list_query(cluster))
    return download_step(request, listing, f"step-{step_id}", format, personal_notes)


@router.get(
    "/sessions/{int:session_id}/report",
    operation_id="scattergather_exploring_api_reading_get_report",
    response=SessionReportOut,
)
def get_report(request: ApiRequest, session_id: int) -> dict[str, Any]:
    session = get_authorized_session(request.auth, session_id, Role.VIEWER)
    report = reports.build_report(VisibleMarks(create_session_reader(session, request.auth)), session)
    notes = [
        {"about": target, "text": note.text, "author": str(note.author or "")}
        for target, note in report.notes
    ]
    return {"steps": report.entries, "tags": report.tags, "notes": notes}
