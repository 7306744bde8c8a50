"""The state that each of this package's forms and routes overwrites. See web/preconditions.py."""

from scattergather.core.web.preconditions import State
from scattergather.harvesting.models import Source, Subscription


def get_source_state(source: Source) -> State:
    """Omits the API key, which is never shown, and which only a newly typed key or address replaces."""
    return {"Address": source.address, "Name": source.name, "Seconds between requests": source.pause_seconds}


def get_subscription_state(subscription: Subscription) -> State:
    return {
        "Set": subscription.set_spec,
        "Format": subscription.format,
        "Query": subscription.query,
        "Most works in one harvest": subscription.most_works,
        "Since": subscription.since,
        "Harvest": subscription.get_schedule_display(),
        "Name": subscription.name,
    }
