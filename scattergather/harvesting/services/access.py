"""Functions that load an object and authorize access to it in one call."""

from scattergather.accounts.models import User
from scattergather.accounts.services.users import require_administrator
from scattergather.documents.services.access import Role, get_collection_role, require_role
from scattergather.errors import NotFoundError
from scattergather.harvesting.models import Source, Subscription


def get_source_by_id(source_id: int) -> Source:
    """Return source `source_id` without authorization. Show its address to administrators only."""
    source = Source.objects.select_related("job").filter(pk=source_id).first()
    if source is None:
        raise NotFoundError(f"Source {source_id} does not exist.")
    return source


def get_authorized_source(user: User, source_id: int) -> Source:
    require_administrator(user)
    return get_source_by_id(source_id)


def get_authorized_subscription(user: User, subscription_id: int) -> Subscription:
    subscription = (
        Subscription.objects.select_related("collection", "source").filter(pk=subscription_id).first()
    )
    require_role(
        get_collection_role(subscription.collection, user) if subscription else None,
        Role.CURATOR,
        "subscription",
    )
    assert subscription
    return subscription
