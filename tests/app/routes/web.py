from tests.app.route_tables import Access, Route

ARGUMENTS = {
    "slug": lambda scenario: scenario.collection.slug,
    "session_id": lambda scenario: scenario.session.pk,
    "step_id": lambda scenario: scenario.step.pk,
    "index": lambda scenario: 0,
    "number": lambda scenario: 0,
}
ROUTES = [
    Route("health", "GET", Access.ANYONE, unavailable=True),
    Route("api:openapi-json", "GET", Access.ANYONE),
    Route("api:api-root", "GET", Access.ANYONE, unavailable=True),
]
