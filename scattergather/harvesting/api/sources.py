from typing import Literal

from django.db.models import QuerySet
from ninja import Router, Schema, Status
from pydantic import SecretStr

from scattergather.accounts.requests import ApiRequest
from scattergather.accounts.services.users import require_administrator
from scattergather.core.jobs.services import queueing
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody, Wait
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.harvesting.models import Source
from scattergather.harvesting.preconditions import get_source_state
from scattergather.harvesting.services import sources
from scattergather.harvesting.services.access import get_authorized_source

router = Router(tags=["sources"])
SOURCE_PATH = "/sources/{int:source_id}"


class OfferOut(Schema):
    id: int
    kind: str
    name: str
    is_ready: bool
    formats: list[str]
    sets: list[tuple[str, str]] | None


class SourceOut(OfferOut):
    address: str
    pause_seconds: float
    reports_deletions: bool
    status: str
    error: str

    @staticmethod
    def resolve_error(source: Source) -> str:
        return (source.job and source.job.error) or source.last_error


class NewSource(RequestBody):
    kind: Literal["oai-pmh", "openalex"]
    name: str = ""
    address: str = ""
    api_key: SecretStr = SecretStr("")
    pause_seconds: float = sources.DEFAULT_PAUSE_SECONDS


class SourceChange(RequestBody):
    name: str | None = None
    address: str | None = None
    api_key: SecretStr = SecretStr("")
    pause_seconds: float | None = None


@router.get(
    "/collections/{slug}/sources",
    operation_id="scattergather_harvesting_api_sources_list_offers",
    response=list[OfferOut],
)
def list_available_sources(
    request: ApiRequest, slug: str, offset: Offset = 0, limit: Limit | None = None
) -> QuerySet[Source]:
    """List the sources that the collection can subscribe to. Each set is a [spec, name] pair."""
    get_authorized_collection(request.auth, slug, Role.CURATOR)
    return slice_items(sources.select_sources(), offset, limit)


@router.get(
    "/sources", operation_id="scattergather_harvesting_api_sources_list_sources", response=list[SourceOut]
)
def list_sources(request: ApiRequest, offset: Offset = 0, limit: Limit | None = None) -> QuerySet[Source]:
    require_administrator(request.auth)
    return slice_items(sources.select_sources(), offset, limit)


@router.post("/sources", operation_id="scattergather_harvesting_api_sources_add_source", response=SourceOut)
def add_source(request: ApiRequest, body: NewSource) -> Source:
    """Allow the site to contact `address`. A repository's formats and sets are fetched immediately."""
    key = body.api_key.get_secret_value()
    return sources.add_source(request.auth, body.kind, body.name, body.address, key, body.pause_seconds)


@router.get(SOURCE_PATH, operation_id="scattergather_harvesting_api_sources_get_source", response=SourceOut)
def get_source(request: ApiRequest, source_id: int, wait: Wait = 0) -> Source:
    if job := get_authorized_source(request.auth, source_id).job:
        queueing.wait_for_job(job, wait)
    source = get_authorized_source(request.auth, source_id)
    set_etag(request, get_source_state(source))
    return source


@router.patch(
    SOURCE_PATH,
    operation_id="scattergather_harvesting_api_sources_change_source",
    response=SourceOut,
    openapi_extra=CONDITIONAL,
)
def change_source(request: ApiRequest, source_id: int, body: SourceChange) -> Source:
    source = get_authorized_source(request.auth, source_id)
    with guard_write(request, source, get_source_state):
        pause = source.pause_seconds if body.pause_seconds is None else body.pause_seconds
        key = body.api_key.get_secret_value()
        return sources.update_source(
            source, body.name or source.name, body.address or source.address, key, pause
        )


@router.post(
    SOURCE_PATH + "/describe",
    operation_id="scattergather_harvesting_api_sources_describe_source",
    response=SourceOut,
)
def describe_source(request: ApiRequest, source_id: int) -> Source:
    """Fetch a repository's formats and sets again."""
    source = get_authorized_source(request.auth, source_id)
    sources.request_description(source)
    return source


@router.delete(
    SOURCE_PATH,
    operation_id="scattergather_harvesting_api_sources_remove_source",
    response={204: None},
    openapi_extra=CONDITIONAL,
)
def remove_source(request: ApiRequest, source_id: int) -> Status[None]:
    """Delete a source and its subscriptions. Their documents are kept."""
    source = get_authorized_source(request.auth, source_id)
    with guard_write(request, source, get_source_state):
        sources.remove_source(source)
    return Status(204, None)
