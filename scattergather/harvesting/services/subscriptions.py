"""Subscriptions: which records a collection harvests from a source, and on what schedule."""

from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta

from django.db import transaction
from django.db.models import Max, Prefetch, QuerySet
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.core.text import MAX_NAME_LENGTH, clean_name
from scattergather.documents.models import Collection
from scattergather.errors import ConflictError, UserError
from scattergather.harvesting.models import Harvest, Source, Subscription
from scattergather.harvesting.protocols import oai_pmh, openalex
from scattergather.harvesting.services import harvests

DEFAULT_MAX_WORKS = 2_000
MAX_WORKS = 100_000
MAX_SUBSCRIPTIONS = 200
MAX_SET_SPEC_LENGTH = 300
INTERVALS = {"daily": timedelta(days=1), "weekly": timedelta(days=7), "monthly": timedelta(days=30)}


@dataclass(frozen=True)
class HarvestSelection:
    """The record filter: `set_spec` and `format` for OAI-PMH, `query` and `most_works` for OpenAlex."""

    set_spec: str = ""
    format: str = ""
    query: str = ""
    most_works: int | None = None
    since: date | None = None


def get_selection(subscription: Subscription) -> HarvestSelection:
    return HarvestSelection(**{name: getattr(subscription, name) for name in asdict(HarvestSelection())})


def select_subscriptions(collection: Collection) -> QuerySet[Subscription]:
    """Return the subscriptions of `collection`, each with its latest harvest in the list `latest`."""
    last = Harvest.objects.filter(subscription__collection=collection).values("subscription")
    latest = harvests.select_harvests_with_jobs().filter(pk__in=last.annotate(last=Max("pk")).values("last"))
    subscriptions = collection.subscription_set.select_related("source").defer("source__sets")
    return subscriptions.order_by("name", "pk").prefetch_related(Prefetch("harvests", latest, "latest"))


@transaction.atomic
def create_subscription(
    user: User, collection: Collection, source: Source, name: str, selection: HarvestSelection, schedule: str
) -> Subscription:
    """Create a subscription and start its first harvest."""
    if not source.is_ready:
        raise ConflictError(f"{source.name} has not yet listed its formats. Try again once it has.")
    if collection.subscription_set.count() >= MAX_SUBSCRIPTIONS:
        raise UserError(f"A collection can have at most {MAX_SUBSCRIPTIONS} subscriptions.")
    subscription = Subscription(collection=collection, source=source)
    _apply_settings(subscription, name, _validate_selection(source, selection), schedule)
    subscription.save()
    harvests.start_harvest(subscription, user)
    return subscription


@transaction.atomic
def update_subscription(
    subscription: Subscription, name: str, selection: HarvestSelection, schedule: str
) -> None:
    """Update `subscription`. If `selection` changes, the next harvest is a full one."""
    selection, fields = _validate_selection(subscription.source, selection), ["name", "schedule", "next_at"]
    if selection != get_selection(subscription):
        harvests.discard_stopped_harvest(subscription)
        subscription.synced_until = None
        fields += ["synced_until", *asdict(selection)]
    _apply_settings(subscription, name, selection, schedule)
    subscription.save(update_fields=fields)


@transaction.atomic
def delete_subscription(subscription: Subscription) -> None:
    """Delete `subscription`. Its documents and any import in progress are kept."""
    harvest = harvests.find_unfinished_harvest(subscription)
    if harvest and (harvest.is_stopped or not harvest.imported):
        harvests.discard_harvest(harvest)
    subscription.delete()


def compute_next_run(schedule: str) -> datetime | None:
    return timezone.now() + INTERVALS[schedule] if schedule in INTERVALS else None


def _apply_settings(
    subscription: Subscription, name: str, selection: HarvestSelection, schedule: str
) -> None:
    if schedule not in Subscription.Schedule.values:
        raise UserError(
            f"The schedule must be one of {', '.join(Subscription.Schedule.values)}, not “{schedule}”."
        )
    source = subscription.source
    set_name = dict(source.sets or []).get(selection.set_spec) or selection.set_spec
    default_name = (set_name or selection.query[:60] or source.name)[:MAX_NAME_LENGTH]
    subscription.name = clean_name(name.strip() or default_name)
    if schedule != subscription.schedule:
        subscription.schedule, subscription.next_at = schedule, compute_next_run(schedule)
    for field, value in asdict(selection).items():
        setattr(subscription, field, value)


def _validate_selection(source: Source, selection: HarvestSelection) -> HarvestSelection:
    query, set_spec = " ".join(selection.query.split()), selection.set_spec.strip()
    if "\0" in query or not set_spec.isprintable() or len(set_spec) > MAX_SET_SPEC_LENGTH:
        raise UserError(
            f"The set is longer than {MAX_SET_SPEC_LENGTH} characters, "
            "or the set or the query has a character that cannot be sent."
        )
    if not source.is_repository:
        if set_spec or selection.format:
            raise UserError(
                f"OpenAlex has no set or format “{set_spec or selection.format}”. Give it a query."
            )
        max_works = DEFAULT_MAX_WORKS if selection.most_works is None else selection.most_works
        if not 0 < max_works <= MAX_WORKS:
            raise UserError(f"One harvest can take 1 to {MAX_WORKS:,} works, not {max_works:,}.")
        if not query:
            raise UserError("Give a query, such as: salmon AND (river OR lake).")
        openalex.check_query(source, query)
        return HarvestSelection(query=query, most_works=max_works, since=selection.since)
    if query or selection.most_works is not None:
        raise UserError(
            f"{source.name} is an OAI-PMH repository and cannot be searched. Choose a set, or all of it."
        )
    if set_spec and source.sets is not None and set_spec not in dict(source.sets):
        raise UserError(f"{source.name} has no set “{set_spec}”.")
    if (format := selection.format or oai_pmh.DUBLIN_CORE) not in source.formats:
        raise UserError(f"The formats that can be read from {source.name} are: {', '.join(source.formats)}.")
    return HarvestSelection(set_spec, format, since=selection.since)
