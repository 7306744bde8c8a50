from ninja import Router, Schema

from scattergather.accounts.requests import ApiRequest
from scattergather.harvesting.services import queries

router = Router(tags=["queries"])


class QueryOut(Schema):
    text: str
    precision: float
    recall: float
    found: int
    members_found: int
    members: int


def _build_query_response(target: queries.QueryTarget, truncate: bool, query: str) -> object:
    return (
        {"given": queries.evaluate_query(target, query)}
        if query
        else queries.generate_queries(target, truncate)
    )


@router.get(
    "/steps/{int:step_id}/clusters/{int:index}/queries",
    operation_id="scattergather_harvesting_api_queries_get_cluster_queries",
    response=dict[str, QueryOut],
)
def get_cluster_queries(
    request: ApiRequest, step_id: int, index: int, truncate: bool = True, query: str = ""
) -> object:
    """Return `balanced`, `broader` and `narrower` Boolean queries for a cluster, or evaluate `query`."""
    return _build_query_response(queries.get_cluster_target(request.auth, step_id, index), truncate, query)


@router.get(
    "/trees/{int:tree_id}/topics/{int:topic_id}/queries",
    operation_id="scattergather_harvesting_api_queries_get_topic_queries",
    response=dict[str, QueryOut],
)
def get_topic_queries(
    request: ApiRequest, tree_id: int, topic_id: int, truncate: bool = True, query: str = ""
) -> object:
    """Return Boolean queries for a topic and its descendants, or evaluate `query`."""
    return _build_query_response(queries.get_topic_target(request.auth, tree_id, topic_id), truncate, query)
