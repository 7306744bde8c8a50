from scattergather.language_models.models import Consent, Endpoint
from tests.app.route_tables import Access, Route

# No job runs here, so nothing is ever sent to this address.
ADDRESS = {"address": "http://127.0.0.1/v1"}
SETTINGS = {"model": "small", "daily_request_limit": 5, "timeout_seconds": 5}
MEMBER_IN_SESSION = (Access.SESSION_EXPLORER, Access.EXPLORER)


def _create_endpoint(scenario):
    endpoint = Endpoint.objects.create(**ADDRESS, **SETTINGS)
    Consent.objects.update_or_create(collection=scenario.collection, defaults={"endpoint": endpoint})
    return endpoint.pk


ARGUMENTS = {"endpoint_id": _create_endpoint}
ROUTES = [
    *(
        Route(name, "GET", Access.ADMINISTRATOR)
        for name in (
            "language-models",
            "language-model",
            "api:list_language_models",
            "api:get_language_model",
        )
    ),
    *(
        Route(name, "POST", Access.ADMINISTRATOR, ADDRESS | SETTINGS)
        for name in ("language-models", "language-model", "delete-language-model", "api:add_language_model")
    ),
    Route("api:change_language_model", "PUT", Access.ADMINISTRATOR, SETTINGS),
    Route("api:delete_language_model", "DELETE", Access.ADMINISTRATOR),
    Route("language-model-consent", "POST", Access.OWNER, {"endpoint": ""}),
    Route("api:get_language_model_consent", "GET", Access.OWNER),
    Route("api:set_language_model_consent", "PUT", Access.OWNER, {"endpoint": None}),
    *(Route(name, "GET", Access.SESSION_VIEWER) for name in ("card-suggestions", "api:get_step_naming")),
    *(Route(name, "POST", MEMBER_IN_SESSION) for name in ("card-suggestions", "api:start_step_naming")),
    Route("api:cancel_step_naming", "DELETE", MEMBER_IN_SESSION),
    Route(
        "accept-card-name", "POST", Access.SESSION_EXPLORER, {"name": "Sky"}, {"index": lambda scenario: 0}
    ),
    *(Route(name, "POST", Access.CURATOR) for name in ("tree-naming", "api:start_tree_naming")),
    Route("api:get_tree_naming", "GET", Access.VIEWER),
    Route("api:cancel_tree_naming", "DELETE", Access.CURATOR),
]
