from scattergather.harvesting.models import Source
from tests.app.route_tables import Access, Route

# No job runs here, so nothing is ever sent to this address.
REPOSITORY = {"address": "http://127.0.0.1/oai", "pause_seconds": 1}
SUBSCRIPTION_FIELDS = {"schedule": "manual"}


def _create_subscription(scenario):
    fields = {"name": "All", "format": "oai_dc", **SUBSCRIPTION_FIELDS}
    return scenario.collection.subscription_set.create(source_id=scenario["source_id"], **fields).pk


ARGUMENTS = {
    "source_id": lambda scenario: Source.objects.create(kind="oai-pmh", formats=["oai_dc"], **REPOSITORY).pk,
    "subscription_id": _create_subscription,
}
FIRST_CLUSTER = {"index": lambda scenario: 0}
ROUTES = [
    *(
        Route(name, "GET", Access.SESSION_VIEWER, arguments=FIRST_CLUSTER)
        for name in ("cluster-query", "api:get_cluster_queries")
    ),
    *(Route(name, "GET", Access.VIEWER) for name in ("topic-query", "api:get_topic_queries")),
    *(
        Route(name, "GET", Access.ADMINISTRATOR)
        for name in ("sources", "new-source", "source", "api:list_sources", "api:get_source")
    ),
    *(
        Route(name, "POST", Access.ADMINISTRATOR, REPOSITORY)
        for name in ("new-source", "source", "source-act")
    ),
    Route("api:add_source", "POST", Access.ADMINISTRATOR, {"kind": "oai-pmh", **REPOSITORY}),
    Route("api:change_source", "PATCH", Access.ADMINISTRATOR),
    Route("api:describe_source", "POST", Access.ADMINISTRATOR),
    Route("api:remove_source", "DELETE", Access.ADMINISTRATOR),
    *(
        Route(name, "GET", Access.CURATOR)
        for name in ("subscriptions", "subscribe", "subscription", "change-subscription")
    ),
    *(
        Route(name, "POST", Access.CURATOR, SUBSCRIPTION_FIELDS)
        for name in ("subscribe", "change-subscription", "subscription-act")
    ),
    *(
        Route(f"api:{name}", "GET", Access.CURATOR)
        for name in ("list_available_sources", "list_subscriptions", "get_subscription", "list_harvests")
    ),
    *(
        Route(f"api:{name}", "POST", Access.CURATOR)
        for name in ("start_harvest", "cancel_harvest", "discard_harvest")
    ),
    Route(
        "api:create_subscription", "POST", Access.CURATOR, lambda scenario: {"source": scenario["source_id"]}
    ),
    Route("api:change_subscription", "PATCH", Access.CURATOR),
    Route("api:delete_subscription", "DELETE", Access.CURATOR),
]
