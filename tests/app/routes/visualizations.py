from tests.app.route_tables import Access, Route

ARGUMENTS = {}
ROUTES = [
    Route("picture", "GET", Access.SESSION_VIEWER, arguments={"view": lambda scenario: "timeline"}),
    Route("picture", "POST", Access.SESSION_VIEWER, arguments={"view": lambda scenario: "timeline"}),
    Route("map-points", "GET", Access.SESSION_VIEWER),
    Route("map-hits", "GET", Access.SESSION_VIEWER, {"q": "comet"}),
    Route("map-title", "GET", Access.SESSION_VIEWER, {"doc": 0}),
    Route("trail", "GET", Access.SESSION_VIEWER),
    Route("edit-step", "GET", Access.SESSION_EXPLORER),
    Route("edit-step", "POST", Access.SESSION_EXPLORER, {"name": "New"}),
    Route("delete-branch", "POST", Access.SESSION_EXPLORER),
    Route("restore-branch", "POST", Access.SESSION_EXPLORER),
    Route("api:list_deleted_branches", "GET", Access.SESSION_EXPLORER),
    Route("api:restore_branch", "POST", Access.SESSION_EXPLORER),
    Route("api:get_treemap", "GET", Access.SESSION_VIEWER),
    Route("api:get_timeline", "GET", Access.SESSION_VIEWER),
    Route("api:get_cluster_tree", "GET", Access.SESSION_VIEWER),
    Route("api:get_map", "GET", Access.SESSION_VIEWER),
    Route("api:list_map_points", "GET", Access.SESSION_VIEWER),
    Route("api:get_packed_map", "GET", Access.SESSION_VIEWER),
    Route("api:get_trail", "GET", Access.SESSION_VIEWER),
    Route("api:annotate_step", "PATCH", Access.SESSION_EXPLORER, {"name": "New"}),
    Route("api:delete_branch", "DELETE", Access.SESSION_EXPLORER),
]
