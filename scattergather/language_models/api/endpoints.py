from django.db.models import QuerySet
from ninja import Field, Router, Schema, Status
from pydantic import SecretStr

from scattergather.accounts.requests import ApiRequest
from scattergather.accounts.services.users import require_administrator
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.language_models.models import (
    DEFAULT_DAILY_REQUEST_LIMIT,
    DEFAULT_TIMEOUT_SECONDS,
    Endpoint,
)
from scattergather.language_models.preconditions import get_consent_state, get_endpoint_state
from scattergather.language_models.services import endpoints

router = Router()
ENDPOINT_PATH = "/language-models/{int:endpoint_id}"
CONSENT_PATH = "/collections/{slug}/language-model"


class EndpointOut(Schema):
    id: int
    address: str
    model: str
    daily_request_limit: int
    timeout_seconds: int


class EndpointSettings(RequestBody):
    model: str
    api_key: SecretStr = Field(SecretStr(""), description="If it is empty, a stored key is kept.")
    daily_request_limit: int = Field(DEFAULT_DAILY_REQUEST_LIMIT, description="For each collection.")
    timeout_seconds: int = DEFAULT_TIMEOUT_SECONDS


class NewEndpoint(EndpointSettings):
    address: str = Field(description="The base URL of an OpenAI-compatible API.")


class ConsentIn(RequestBody):
    endpoint: int | None = Field(description="A language model's id, or null for none.")


class ConsentOut(Schema):
    endpoint: int | None
    available: list[EndpointOut]


@router.get("/language-models", operation_id="list_language_models", response=list[EndpointOut])
def list_language_models(
    request: ApiRequest, offset: Offset = 0, limit: Limit | None = None
) -> QuerySet[Endpoint]:
    require_administrator(request.auth)
    return slice_items(Endpoint.objects.all(), offset, limit)


@router.post("/language-models", operation_id="add_language_model", response=EndpointOut)
def add_language_model(request: ApiRequest, body: NewEndpoint) -> Endpoint:
    require_administrator(request.auth)
    return _save_settings(endpoints.build_endpoint(body.address), body)


@router.get(ENDPOINT_PATH, operation_id="get_language_model", response=EndpointOut)
def get_language_model(request: ApiRequest, endpoint_id: int) -> Endpoint:
    endpoint = endpoints.get_authorized_endpoint(request.auth, endpoint_id)
    set_etag(request, get_endpoint_state(endpoint))
    return endpoint


@router.put(
    ENDPOINT_PATH, operation_id="change_language_model", response=EndpointOut, openapi_extra=CONDITIONAL
)
def change_language_model(request: ApiRequest, endpoint_id: int, body: EndpointSettings) -> Endpoint:
    endpoint = endpoints.get_authorized_endpoint(request.auth, endpoint_id)
    with guard_write(request, endpoint, get_endpoint_state):
        return _save_settings(endpoint, body)


@router.delete(
    ENDPOINT_PATH, operation_id="delete_language_model", response={204: None}, openapi_extra=CONDITIONAL
)
def delete_language_model(request: ApiRequest, endpoint_id: int) -> Status[None]:
    """Delete the endpoint and its suggestions. Names that people have accepted are kept."""
    endpoint = endpoints.get_authorized_endpoint(request.auth, endpoint_id)
    with guard_write(request, endpoint, get_endpoint_state):
        endpoint.delete()
    return Status(204, None)


@router.get(CONSENT_PATH, operation_id="get_language_model_consent", response=ConsentOut)
def get_language_model_consent(request: ApiRequest, slug: str) -> dict[str, object]:
    collection = get_authorized_collection(request.auth, slug, Role.OWNER)
    set_etag(request, get_consent_state(collection))
    return _describe_consent(collection)


@router.put(
    CONSENT_PATH, operation_id="set_language_model_consent", response=ConsentOut, openapi_extra=CONDITIONAL
)
def set_language_model_consent(request: ApiRequest, slug: str, body: ConsentIn) -> dict[str, object]:
    """Let members send groups' terms, subtopic names and document excerpts to the endpoint's address."""
    collection = get_authorized_collection(request.auth, slug, Role.OWNER)
    with guard_write(request, collection, get_consent_state):
        endpoints.set_consent(collection, body.endpoint)
    return _describe_consent(collection)


def _save_settings(endpoint: Endpoint, body: EndpointSettings) -> Endpoint:
    api_key = body.api_key.get_secret_value()
    return endpoints.update_endpoint(
        endpoint, body.model, api_key, body.daily_request_limit, body.timeout_seconds
    )


def _describe_consent(collection: Collection) -> dict[str, object]:
    consent = endpoints.find_consent(collection)
    return {"endpoint": consent and consent.endpoint_id, "available": Endpoint.objects.all()}
