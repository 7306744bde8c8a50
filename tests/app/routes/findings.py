import json

from scattergather.exploration.findings.services import pins
from scattergather.exploration.findings.specs import AnalysisSpec
from tests.app.route_tables import Access, Route

VIEW, EXPLORE = Access.SESSION_VIEWER, Access.SESSION_EXPLORER
TABLE = {"kind": "table", "field": "shelf"}


def create_pin(scenario):
    return pins.add_pin(scenario.owner, scenario.session, scenario.step.pk, AnalysisSpec(**TABLE)).pk


ARGUMENTS = {"pin_id": create_pin}
ROUTES = [
    *(
        Route("analysis", "GET", VIEW, arguments={"name": lambda scenario, name=name: name})
        for name in ("groups", "table", "reading")
    ),
    Route("set-documents", "GET", VIEW, {"set": "q=comet"}),
    Route("findings", "POST", EXPLORE, {"title": "New", "text": "New"}),
    Route("pin", "POST", EXPLORE, {"analysis": json.dumps(TABLE)}),
    Route("pin-default-page", "POST", EXPLORE),
    Route("add-text", "POST", EXPLORE, {"name": "New", "text": "New"}),
    Route("edit-pin", "POST", EXPLORE, {"name": "New", "text": "New"}),
    Route("move-pin", "POST", EXPLORE, {"position": 0}),
    Route("delete-pin", "POST", EXPLORE),
    *(Route(name, "GET", VIEW) for name in ("findings", "export-findings")),
    Route("findings-events", "GET", VIEW, {"brief": ""}),
    *(
        Route(f"api:{name}", "GET", VIEW)
        for name in (
            *("get_trends", "get_cluster_trends", "get_reading_list", "get_cluster_examples"),
            *("list_set_documents", "get_findings", "export_findings", "list_pins", "get_pin"),
        )
    ),
    Route("api:get_crosstab", "GET", VIEW, {"field": "shelf"}),
    Route("api:compare_sets", "POST", VIEW, {"first": {"cluster": 0}, "count": 1}),
    Route("api:update_findings", "PATCH", EXPLORE, {"title": "New"}),
    Route("api:add_pin", "POST", EXPLORE, {"text": "New"}),
    Route("api:pin_default_page", "POST", EXPLORE),
    Route("api:update_pin", "PATCH", EXPLORE, {"text": "New"}),
    Route("api:delete_pin", "DELETE", EXPLORE),
]
