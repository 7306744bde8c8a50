"""The endpoints that administrators allow, and the consent of a collection's owner to use one."""

from django.db import transaction

from scattergather.accounts.models import User
from scattergather.accounts.services.users import require_administrator
from scattergather.core.service_urls import parse_service_url, validate_api_key
from scattergather.core.text import clean_name
from scattergather.documents.models import Collection
from scattergather.errors import NotFoundError, UserError
from scattergather.language_models.models import Consent, Endpoint

MAX_DAILY_REQUEST_LIMIT = 100_000
MAX_TIMEOUT_SECONDS = 900


def get_endpoint(endpoint_id: int) -> Endpoint:
    endpoint = Endpoint.objects.filter(pk=endpoint_id).first()
    if endpoint is None:
        raise NotFoundError(f"Language model {endpoint_id} does not exist.")
    return endpoint


def get_authorized_endpoint(user: User, endpoint_id: int) -> Endpoint:
    require_administrator(user)
    return get_endpoint(endpoint_id)


def build_endpoint(address: str) -> Endpoint:
    """Return an unsaved endpoint for `address`, which is a base URL or the URL of its chat route."""
    parts = parse_service_url(address.strip())
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return Endpoint(address=parts._replace(path=path, query="", fragment="").geturl())


def update_endpoint(
    endpoint: Endpoint, model: str, api_key: str, daily_request_limit: int, timeout_seconds: int
) -> Endpoint:
    """Validate the values and save `endpoint`. An empty `api_key` keeps the stored key."""
    if not 1 <= daily_request_limit <= MAX_DAILY_REQUEST_LIMIT:
        raise UserError(
            f"The budget is 1 to {MAX_DAILY_REQUEST_LIMIT:,} requests a day, not {daily_request_limit:,}."
        )
    if not 1 <= timeout_seconds <= MAX_TIMEOUT_SECONDS:
        raise UserError(f"The timeout is 1 to {MAX_TIMEOUT_SECONDS} seconds, not {timeout_seconds:,}.")
    if api_key := api_key.strip():
        validate_api_key(api_key, endpoint.address)
        endpoint.api_key = api_key
    endpoint.model = clean_name(model)
    endpoint.daily_request_limit, endpoint.timeout_seconds = daily_request_limit, timeout_seconds
    endpoint.save()
    return endpoint


def find_consent(collection: Collection) -> Consent | None:
    return Consent.objects.select_related("endpoint").filter(collection=collection).first()


@transaction.atomic
def set_consent(collection: Collection, endpoint_id: int | None) -> None:
    """Allow requests to endpoint `endpoint_id`, or to none. Another endpoint's suggestions are deleted."""
    endpoint = None if endpoint_id is None else get_endpoint(endpoint_id)
    Consent.objects.filter(collection=collection).exclude(endpoint=endpoint).delete()
    if endpoint:
        Consent.objects.get_or_create(collection=collection, endpoint=endpoint)
