"""The allowlist of sources that this site may contact. Only administrators can modify it."""

from urllib.parse import parse_qsl, urlencode, urlsplit

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.accounts.services.users import require_administrator
from scattergather.core.jobs.services.runner import JobContext
from scattergather.core.service_urls import parse_service_url, validate_api_key
from scattergather.core.text import clean_name
from scattergather.errors import UserError
from scattergather.harvesting.models import Source
from scattergather.harvesting.protocols import oai_pmh, openalex
from scattergather.harvesting.protocols.client import SourceClient
from scattergather.harvesting.protocols.pages import ExpiredTokenError
from scattergather.harvesting.services import subscriptions, throttling

DEFAULT_PAUSE_SECONDS = 1.0
MAX_PAUSE_SECONDS = 3600
MAX_SETS = 5000
MAX_SET_PAGES = 500

# Removed from addresses, since users often paste the URL of a complete request.
_REQUEST_ARGUMENTS = {"verb", "metadataPrefix", "set", "from", "until", "identifier", "resumptionToken"}


def select_sources() -> QuerySet[Source]:
    return (
        Source.objects.select_related("job")
        .annotate(subscribers=Count("subscription"))
        .order_by("name", "pk")
    )


def add_source(user: User, kind: str, name: str, address: str, api_key: str, pause_seconds: float) -> Source:
    require_administrator(user)
    if kind not in Source.Kind.values:
        raise UserError(f"The kind of a source must be {' or '.join(Source.Kind.values)}, not “{kind}”.")
    return update_source(Source(kind=kind), name, address, api_key, pause_seconds)


@transaction.atomic
def update_source(source: Source, name: str, address: str, api_key: str, pause_seconds: float) -> Source:
    """Update `source`. An empty `api_key` keeps the stored key, unless `address` changes."""
    default_address = "" if source.is_repository else openalex.BASE_URL
    address = _normalize_url(address.strip() or default_address, source.is_repository)
    api_key = api_key.strip() or (source.api_key if address == source.address else "")
    if not 0 <= pause_seconds <= MAX_PAUSE_SECONDS:
        raise UserError(
            f"The pause between requests is 0 to {MAX_PAUSE_SECONDS:,} seconds, not {pause_seconds:g}."
        )
    _check_key(api_key, address, source.is_repository)
    fields = {"address": address, "api_key": api_key}
    is_endpoint_changed = any(getattr(source, field) != value for field, value in fields.items())
    if source.pk and address != source.address:  # A new address requires a full harvest.
        source.subscription_set.update(synced_until=None)
    source.name = clean_name(
        name.strip() or (urlsplit(address).netloc if source.is_repository else "OpenAlex")
    )
    source.pause_seconds = pause_seconds
    source.address, source.api_key = address, api_key
    source.save(update_fields=["name", "pause_seconds", *fields] if source.pk else None)
    if is_endpoint_changed:
        throttling.update_fields(source, not_before=timezone.now())
        request_description(source)
    return source


@transaction.atomic
def remove_source(source: Source) -> None:
    """Delete `source` and its subscriptions. Imported documents are kept."""
    for subscription in source.subscription_set.all():
        subscriptions.delete_subscription(subscription)
    throttling.stop_fetch(source)
    source.delete()


@transaction.atomic
def request_description(source: Source) -> None:
    if source.is_repository:
        throttling.stop_fetch(source)
        throttling.update_fields(source, position={}, last_error="", failure_count=0)
        throttling.enqueue_fetch(source)


def describe_source(source_id: int, context: JobContext) -> None:
    """Fetch the Identify, ListMetadataFormats and ListSets responses of source `source_id`."""
    source = Source.objects.filter(pk=source_id, job=context.job).first()
    if source is None:
        return

    def fetch_step(client: SourceClient) -> bool:
        changes = _fetch_description_step(client, source)
        with context.open_transaction():
            throttling.update_fields(source, **changes)
        return bool(source.position)

    throttling.run_time_slice(source, source, context, fetch_step)


def _fetch_description_step(client: SourceClient, source: Source) -> dict[str, object]:
    position = source.position
    if not position:
        return {**vars(oai_pmh.identify_repository(client)), "position": {"identified": True}}
    if "sets" not in position:
        return {
            "formats": oai_pmh.list_supported_formats(client),
            "position": {"sets": [], "token": "", "pages": 0},
        }
    unknown_sets: dict[str, object] = {"sets": None, "position": {}}  # Users must then type the set spec.
    try:
        sets, token = oai_pmh.list_sets(client, position["token"])
    except ExpiredTokenError, UserError:
        return unknown_sets
    sets, page_count = position["sets"] + sets, position["pages"] + 1
    if len(sets) > MAX_SETS or page_count > MAX_SET_PAGES:
        return unknown_sets
    if token:
        return {"position": {"sets": sets, "token": token, "pages": page_count}}
    return {"sets": sorted(sets, key=lambda set_entry: set_entry[1].casefold()), "position": {}}


def _normalize_url(address: str, is_repository: bool) -> str:
    parts = parse_service_url(address)
    arguments = [pair for pair in parse_qsl(parts.query) if pair[0] not in _REQUEST_ARGUMENTS]
    if is_repository:
        return parts._replace(query=urlencode(arguments), fragment="").geturl()
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/works"), query="", fragment="").geturl()


def _check_key(key: str, address: str, is_repository: bool) -> None:
    if is_repository:
        if key:
            raise UserError("An OAI-PMH repository takes no API key.")
        return
    if not key:
        raise UserError(
            "OpenAlex needs an API key, which is free with an account there. "
            "A stored key is never sent to a new address."
        )
    validate_api_key(key, address)
