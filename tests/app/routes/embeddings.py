from clustering.embedding import ENGLISH
from tests.app.route_tables import Access, Route

ARGUMENTS = {}
ROUTES = [
    Route("choose-model", "POST", Access.CURATOR, {"model": ENGLISH}),
    Route("embedding-job", "POST", Access.CURATOR, {"action": "cancel"}),
    Route("api:get_meaning", "GET", Access.CURATOR),
    Route("api:choose_model", "PUT", Access.CURATOR, {"model": ENGLISH}),
    Route("api:disable_meaning", "DELETE", Access.CURATOR),
]
