from dataclasses import asdict, replace
from datetime import date, datetime
from typing import Annotated, Any

from django.db.models import QuerySet
from ninja import Field, Router, Schema, Status

from scattergather.accounts.requests import ApiRequest
from scattergather.core.jobs.services import queueing
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody, Wait
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.harvesting.models import Harvest, Subscription
from scattergather.harvesting.preconditions import get_subscription_state
from scattergather.harvesting.services import harvests, subscriptions
from scattergather.harvesting.services.access import get_authorized_subscription, get_source_by_id
from scattergather.harvesting.services.subscriptions import HarvestSelection

router = Router(tags=["sources"])
SUBSCRIPTION_PATH = "/subscriptions/{int:subscription_id}"


class HarvestOut(Schema):
    id: int
    status: str
    created_at: datetime
    changes_since: datetime | None
    records: int = Field(validation_alias="record_count")
    expected: int | None = Field(validation_alias="expected_count")
    resume_at: datetime | None
    setback: str = Field(validation_alias="last_error")
    error: str
    import_id: int | None = Field(alias="imported_id")
    counts: dict[str, int] | None


class SubscriptionOut(Schema):
    id: int
    source: int = Field(alias="source_id")
    name: str
    set_spec: str
    format: str
    query: str
    most_works: int | None
    since: date | None
    schedule: str
    next_at: datetime | None
    harvest: HarvestOut | None = Field(description="The latest.")

    @staticmethod
    def resolve_harvest(subscription: Any) -> Harvest | None:
        return next(iter(subscription.latest), None)


class Terms(RequestBody):
    name: str = ""
    set_spec: str = ""
    format: str = ""
    query: str = ""
    most_works: int | None = None
    since: date | None = None
    schedule: Subscription.Schedule = Subscription.Schedule.WEEKLY

    def merge_selection(self, base_selection: HarvestSelection) -> HarvestSelection:
        return replace(
            base_selection, **self.model_dump(include=set(asdict(base_selection)), exclude_unset=True)
        )


class NewSubscription(Terms):
    source: Annotated[int, Field(ge=0, le=2**31 - 1)]


class HarvestRequest(RequestBody):
    everything: bool = False


def _reload_subscription(subscription: Subscription) -> Subscription:
    return subscriptions.select_subscriptions(subscription.collection).filter(pk=subscription.pk).get()


@router.get(
    "/collections/{slug}/subscriptions",
    operation_id="scattergather_harvesting_api_subscriptions_list_subscriptions",
    response=list[SubscriptionOut],
)
def list_subscriptions(
    request: ApiRequest, slug: str, offset: Offset = 0, limit: Limit | None = None
) -> QuerySet[Subscription]:
    return slice_items(
        subscriptions.select_subscriptions(get_authorized_collection(request.auth, slug, Role.CURATOR)),
        offset,
        limit,
    )


@router.post(
    "/collections/{slug}/subscriptions",
    operation_id="scattergather_harvesting_api_subscriptions_subscribe",
    response=SubscriptionOut,
)
def create_subscription(request: ApiRequest, slug: str, body: NewSubscription) -> Subscription:
    """Create a subscription and start its first harvest."""
    collection, source = (
        get_authorized_collection(request.auth, slug, Role.CURATOR),
        get_source_by_id(body.source),
    )
    selection = body.merge_selection(HarvestSelection())
    return _reload_subscription(
        subscriptions.create_subscription(
            request.auth, collection, source, body.name, selection, body.schedule
        )
    )


@router.get(
    SUBSCRIPTION_PATH,
    operation_id="scattergather_harvesting_api_subscriptions_get_subscription",
    response=SubscriptionOut,
)
def get_subscription(request: ApiRequest, subscription_id: int, wait: Wait = 0) -> Subscription:
    subscription = get_authorized_subscription(request.auth, subscription_id)
    queueing.wait_for_sequence(lambda: harvests.get_current_job(subscription), wait)
    subscription = _reload_subscription(get_authorized_subscription(request.auth, subscription_id))
    set_etag(request, get_subscription_state(subscription))
    return subscription


@router.patch(
    SUBSCRIPTION_PATH,
    operation_id="scattergather_harvesting_api_subscriptions_change_subscription",
    response=SubscriptionOut,
    openapi_extra=CONDITIONAL,
)
def change_subscription(request: ApiRequest, subscription_id: int, body: Terms) -> Subscription:
    """Update a subscription. Omitted fields are unchanged."""
    subscription = get_authorized_subscription(request.auth, subscription_id)
    with guard_write(request, subscription, get_subscription_state):
        schedule = body.schedule if "schedule" in body.model_fields_set else subscription.schedule
        selection = body.merge_selection(subscriptions.get_selection(subscription))
        subscriptions.update_subscription(subscription, body.name or subscription.name, selection, schedule)
    return _reload_subscription(subscription)


@router.delete(
    SUBSCRIPTION_PATH,
    operation_id="scattergather_harvesting_api_subscriptions_unsubscribe",
    response={204: None},
    openapi_extra=CONDITIONAL,
)
def delete_subscription(request: ApiRequest, subscription_id: int) -> Status[None]:
    subscription = get_authorized_subscription(request.auth, subscription_id)
    with guard_write(request, subscription, get_subscription_state):
        subscriptions.delete_subscription(subscription)
    return Status(204, None)


@router.get(
    SUBSCRIPTION_PATH + "/harvests",
    operation_id="scattergather_harvesting_api_subscriptions_list_harvests",
    response=list[HarvestOut],
)
def list_harvests(
    request: ApiRequest, subscription_id: int, offset: Offset = 0, limit: Limit | None = None
) -> list[Harvest]:
    return slice_items(
        harvests.list_harvests(get_authorized_subscription(request.auth, subscription_id)), offset, limit
    )


@router.post(
    SUBSCRIPTION_PATH + "/harvests",
    operation_id="scattergather_harvesting_api_subscriptions_start_harvest",
    response=HarvestOut,
)
def start_harvest(request: ApiRequest, subscription_id: int, body: HarvestRequest) -> Harvest:
    """Harvest what has changed, or `everything`. A harvest that stopped is resumed."""
    return harvests.start_harvest(
        get_authorized_subscription(request.auth, subscription_id), request.auth, body.everything
    )


@router.post(
    SUBSCRIPTION_PATH + "/cancel",
    operation_id="scattergather_harvesting_api_subscriptions_cancel_harvest",
    response=SubscriptionOut,
)
def cancel_harvest(request: ApiRequest, subscription_id: int) -> Subscription:
    """Cancel the running harvest. Its fetched pages are kept."""
    subscription = get_authorized_subscription(request.auth, subscription_id)
    harvests.cancel_harvest(subscription)
    return _reload_subscription(subscription)


@router.post(
    SUBSCRIPTION_PATH + "/discard",
    operation_id="scattergather_harvesting_api_subscriptions_discard_harvest",
    response=SubscriptionOut,
)
def discard_harvest(request: ApiRequest, subscription_id: int) -> Subscription:
    """Delete the stopped harvest, so that the next one does not resume it."""
    subscription = get_authorized_subscription(request.auth, subscription_id)
    harvests.discard_stopped_harvest(subscription)
    return _reload_subscription(subscription)
