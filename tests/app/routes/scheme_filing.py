from scattergather.topics.services.document_suggestions import request_suggestions
from tests.app.factories import run_jobs
from tests.app.route_tables import Access, Route
from tests.app.tree_factories import COMETS, create_sample_tree


def _create_preview(scenario):
    task = request_suggestions(create_sample_tree(scenario.collection, "Scheme"), scenario.owner)
    run_jobs()
    return task


ARGUMENTS = {"filing_preview": _create_preview}
_PREVIEW_ARGUMENTS = {
    "tree_id": lambda scenario: scenario["filing_preview"].tree_id,
    "errand_id": lambda scenario: scenario["filing_preview"].pk,
    "topic_id": lambda scenario: COMETS,
}
_READ_ROUTES = "filing-preview api:get_filing_preview api:list_filing_headings api:list_suggested_documents"
_FEEDBACK = {"answers": {100: COMETS}}
ROUTES = [
    *(Route(name, "GET", Access.VIEWER, {}, _PREVIEW_ARGUMENTS) for name in _READ_ROUTES.split()),
    Route("filing-preview", "POST", Access.CURATOR, {"action": "refine"}, _PREVIEW_ARGUMENTS),
    Route("api:refine_filing_preview", "POST", Access.CURATOR, _FEEDBACK, _PREVIEW_ARGUMENTS),
    Route("api:apply_filing_preview", "POST", Access.CURATOR, _FEEDBACK, _PREVIEW_ARGUMENTS),
]
