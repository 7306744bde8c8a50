"""The harvest job: stores each fetched page, then starts one import of all pages."""

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone
from xxhash import xxh3_64_hexdigest

from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services.runner import JobContext, JobInterruptedError
from scattergather.documents.services import stored_files
from scattergather.errors import UserError
from scattergather.harvesting.models import Harvest
from scattergather.harvesting.protocols import oai_pmh, openalex
from scattergather.harvesting.protocols.client import SourceClient
from scattergather.harvesting.protocols.pages import ExpiredTokenError, HarvestPage
from scattergather.harvesting.services import harvests, throttling
from scattergather.imports.models import Import
from scattergather.imports.services import imports
from scattergather.readers import ReadOptions
from scattergather.readers.limits import GB, format_byte_size

MAX_RECORDS = 1_000_000
MAX_BYTES = 10 * GB
MAX_PAGES = 50_000
MAX_RESTARTS = 2
MAX_EMPTY_PAGES = 200
LOOP_DETECTION_WINDOW = 10


def fetch_pages(harvest_id: int, context: JobContext) -> None:
    harvest_query = Harvest.objects.filter(pk=harvest_id, job=context.job)
    harvest = harvest_query.select_related("subscription__source", "subscription__collection").first()
    if harvest:
        throttling.run_time_slice(
            harvest,
            harvest.subscription.source,
            context,
            lambda client: _fetch_next_page(client, harvest, context),
        )


def _fetch_next_page(client: SourceClient, harvest: Harvest, context: JobContext) -> bool:
    if not Harvest.objects.filter(pk=harvest.pk, subscription__collection__deleted=False).exists():
        raise JobInterruptedError
    protocol = oai_pmh if client.source.is_repository else openalex
    try:
        page: HarvestPage = protocol.fetch_page(client, harvest, harvest.position.get("token", ""))
    except ExpiredTokenError:
        _restart_harvest(harvest, context)
        return True
    position = _compute_next_position(harvest, page)
    _check_size(harvest, page, client.source.is_repository)
    # Reporting raises if the harvest was discarded during the request, so nothing is written.
    context.report_progress(f"Storing page {harvest.page_count + 1:,}")
    if page.record_count:
        name = f"{harvest.directory}/{harvest.page_count}"
        default_storage.delete(name)
        default_storage.save(name, ContentFile(page.content))
    with context.open_transaction() if page.token else context.open_final_transaction():
        throttling.update_fields(
            harvest,
            position=position,
            page_count=harvest.page_count + bool(page.record_count),
            record_count=harvest.record_count + page.record_count,
            size=harvest.size + len(page.content),
            expected_count=harvest.expected_count or page.total,
            began_at=harvest.began_at or min(page.response_date or timezone.now(), timezone.now()),
        )
        if not page.token:
            _start_import(harvest, page.suffix, Queue(context.job.queue))
    return bool(page.token)


def _compute_next_position(harvest: Harvest, page: HarvestPage) -> dict[str, object]:
    # Some sources reuse one token for all pages, so loop detection also hashes the records.
    body = page.content.partition(b"datestamp>" if page.suffix == "xml" else b'"results"')[2]
    page_hash = xxh3_64_hexdigest(page.token.encode() + body.rsplit(b"resumptionToken", 2)[0])
    recent_hashes = harvest.position.get("recent", [])
    empty_page_count = 0 if page.record_count else harvest.position.get("empty", 0) + 1
    if page.token and (page_hash in recent_hashes or empty_page_count > MAX_EMPTY_PAGES):
        raise UserError(
            f"The source's list never ends: after page {harvest.page_count:,} it repeats a page, "
            f"or sends more than {MAX_EMPTY_PAGES} empty ones."
        )
    recent_hashes = [*recent_hashes, page_hash][-LOOP_DETECTION_WINDOW:]
    return {**harvest.position, "token": page.token, "recent": recent_hashes, "empty": empty_page_count}


def _check_size(harvest: Harvest, page: HarvestPage, fetches_all: bool) -> None:
    record_count = max(harvest.record_count + page.record_count, (page.total or 0) if fetches_all else 0)
    if (
        record_count > MAX_RECORDS
        or harvest.size + len(page.content) > MAX_BYTES
        or harvest.page_count >= MAX_PAGES
    ):
        raise UserError(
            f"One harvest takes at most {MAX_RECORDS:,} records, {MAX_PAGES:,} pages and "
            f"{format_byte_size(MAX_BYTES)}, and this would be more. Choose a set or a later date."
        )


def _restart_harvest(harvest: Harvest, context: JobContext) -> None:
    """Restart `harvest` from the first page. Lists are unordered, so a partial one cannot be resumed."""
    restart_count = harvest.position.get("restarts", 0) + 1
    if restart_count > MAX_RESTARTS:
        raise UserError(
            f"The source's resumption token expired {restart_count} times. Choose a set or a later date."
        )
    with context.open_transaction():
        throttling.update_fields(
            harvest,
            position={"restarts": restart_count},
            page_count=0,
            record_count=0,
            size=0,
            expected_count=None,
            began_at=None,
        )
    stored_files.delete_directory(harvest.directory)


def _start_import(harvest: Harvest, suffix: str, queue: Queue) -> None:
    subscription = harvest.subscription
    if not harvest.page_count:
        harvests.finish_harvest(harvest)
        return
    notices = []
    if (
        harvest.record_count == subscription.most_works
        and (harvest.expected_count or 0) > harvest.record_count
    ):
        notices.append(
            f"The search finds {harvest.expected_count:,} works, and the "
            f"newest {harvest.record_count:,} were taken. "
            "For the rest, raise the subscription's limit or narrow its query."
        )
    draft = Import.objects.create(
        collection=subscription.collection,
        author_id=harvest.author_id,
        origin=f"Harvest of {subscription.name}",
        directory=harvest.directory,
        names=[f"page-{number:05}.{suffix}" for number in range(1, harvest.page_count + 1)],
        notices=notices,
    )
    imports.start_import(
        draft, ReadOptions() if subscription.source.is_repository else openalex.READ_OPTIONS, queue
    )
    throttling.update_fields(harvest, imported=draft)
