"""The routes from which a client reads the ETag of one item of a list."""

from tests.app.route_tables import Access, Route

ROUTES = [
    Route("api:get_account_by_id", "GET", Access.ADMINISTRATOR),
    Route(
        "api:get_member",
        "GET",
        Access.VIEWER,
        arguments={"username": lambda scenario: scenario.owner.username},
    ),
    Route("api:get_card_name", "GET", Access.SESSION_VIEWER),
    Route("api:get_step_note", "GET", Access.SESSION_VIEWER),
    Route("api:get_tag", "GET", Access.VIEWER),
]
