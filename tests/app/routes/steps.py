from pyroaring import BitMap

from scattergather.exploration.annotations.services.access import create_session_reader
from scattergather.exploration.steps.services.steering import actions, rankings
from tests.app.factories import finish_step
from tests.app.route_tables import Access, Route


def create_ranking_step(scenario):
    reader = create_session_reader(scenario.session, scenario.owner)
    return finish_step(rankings.rank_similar_documents(reader, scenario.step, BitMap([0]), BitMap())).pk


def create_corrected_step(scenario):
    return finish_step(actions.move_documents(scenario.owner, scenario.step, BitMap([0]), None)).pk


RANKING_STEP, CORRECTED_STEP = {"step_id": create_ranking_step}, {"step_id": create_corrected_step}
VIEW, EXPLORE, MANAGE = Access.SESSION_VIEWER, Access.SESSION_EXPLORER, Access.SESSION_OWNER
FIRST_CLUSTER = {"clusters": [0]}
PAGES = ("session", "step", "filters", "profiles", "about-document", "export-step", "report")
API_READ_ROUTES = (
    "get_session",
    "get_step",
    "preview_join",
    "list_step_documents",
    "list_cluster_documents",
    "list_filters",
    "list_profiles",
    "explain_assignment",
    "list_similar_documents",
    "export_step",
    "get_report",
)
ROUTES = [
    *(Route(name, "GET", VIEW) for name in PAGES),
    *(Route(f"api:{name}", "GET", VIEW) for name in API_READ_ROUTES),
    Route("session-withdrawn-digest", "GET", VIEW),
    Route("facet", "GET", VIEW, {"field": "shelf"}),
    Route("api:count_values", "GET", VIEW, {"field": "shelf"}),
    Route("start-session", "POST", Access.OWN_SESSIONS),
    Route("rename-session", "POST", MANAGE, {"name": "New"}),
    Route("delete-session", "POST", MANAGE),
    Route("gather", "POST", EXPLORE, FIRST_CLUSTER),
    Route("join", "POST", EXPLORE),
    Route("ignore-word", "POST", (EXPLORE, Access.CURATOR), {"word": "comet"}),
    Route("merge-clusters", "POST", EXPLORE, {"clusters": [0, 1]}),
    Route("split-cluster", "POST", EXPLORE, FIRST_CLUSTER),
    Route("move-step-documents", "POST", EXPLORE, {"number": 0, "target": 1}),
    Route("refine-clusters", "POST", EXPLORE, arguments=CORRECTED_STEP),
    Route("group-under-headings", "POST", EXPLORE, {"headings": "Comets"}),
    Route("reweight-words", "POST", EXPLORE, {"ignore": "comet"}),
    Route("look-past", "POST", EXPLORE),
    Route("rank-similar", "POST", EXPLORE, {"number": 0}),
    Route("scatter-top", "POST", EXPLORE, arguments=RANKING_STEP),
    Route("step-job", "POST", EXPLORE),
    Route(
        "api:start_session",
        "POST",
        Access.OWN_SESSIONS,
        lambda scenario: {"collection": scenario.collection.slug},
    ),
    Route("api:list_sessions", "GET", Access.PATRON),
    Route("api:rename_session", "PATCH", MANAGE, {"name": "New"}),
    Route("api:delete_session", "DELETE", MANAGE),
    Route("api:gather_clusters", "POST", EXPLORE, FIRST_CLUSTER),
    Route("api:set_clusters_aside", "POST", EXPLORE, FIRST_CLUSTER),
    Route("api:regroup_step", "POST", EXPLORE, {}),
    Route("api:scatter_hits", "POST", EXPLORE, {"query": "comet"}),
    Route("api:filter_step", "POST", EXPLORE, {"since": 1995}),
    Route("api:join_clusters", "POST", EXPLORE, {}),
    Route("api:retry_step", "POST", EXPLORE),
    Route("api:merge_clusters", "POST", EXPLORE, {"clusters": [0, 1]}),
    Route("api:split_cluster", "POST", EXPLORE, {"cluster": 0}),
    Route("api:move_step_documents", "POST", EXPLORE, {"numbers": [0], "cluster": 1}),
    Route("api:regroup_with_corrections", "POST", EXPLORE, arguments=CORRECTED_STEP),
    Route("api:group_under_headings", "POST", EXPLORE, {"headings": ["Comets"]}),
    Route("api:reweight_words", "POST", EXPLORE, {"ignore": ["comet"]}),
    Route("api:look_past_clusters", "POST", EXPLORE, {}),
    Route("api:rank_similar_documents", "POST", EXPLORE, {"numbers": [0]}),
    Route("api:list_ranked_documents", "GET", VIEW, arguments=RANKING_STEP),
    Route("api:scatter_top_documents", "POST", EXPLORE, {}, arguments=RANKING_STEP),
]
