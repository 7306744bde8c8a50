from scattergather.publishing.services.accuracy import start_check
from scattergather.publishing.services.releases import create_release
from tests.app.release_factories import COMETS, create_publishable_tree
from tests.app.route_tables import Access, Route


def _create_released_tree(scenario):
    tree = create_publishable_tree(scenario.collection, "Released")
    create_release(tree, scenario.owner)
    return tree.pk


def _create_accuracy_check(scenario):
    return start_check(scenario.collection.trees.get(pk=scenario["released_tree"]), scenario.owner).pk


# The release is private. publishing/test_releases.py tests a public one.
ARGUMENTS = {
    "release_number": lambda scenario: 1,
    "released_tree": _create_released_tree,
    "check_id": _create_accuracy_check,
    "placement_index": lambda scenario: 0,
}
_RELEASE_ARGUMENTS = {
    "tree_id": lambda scenario: scenario["released_tree"],
    "tree_slug": lambda scenario: scenario.collection.trees.get(pk=scenario["released_tree"]).slug,
    "topic_id": lambda scenario: COMETS,
}
_READ_ROUTES = (
    "published-tree published-topic search-published export-published release-changes "
    "published-index release-index release released-topic search-release export-release releases export-tree "
    "api:export_tree api:list_releases api:get_release api:list_released_topics "
    "api:list_released_documents api:list_release_changes api:export_release "
    "accuracy accuracy-check api:get_tree_accuracy api:list_accuracy_checks api:list_sampled_placements"
)
ROUTES = [
    *(Route(name, "GET", Access.VIEWER, {"q": "comet"}, _RELEASE_ARGUMENTS) for name in _READ_ROUTES.split()),
    Route("releases", "POST", Access.CURATOR, {"note": "Second"}, _RELEASE_ARGUMENTS),
    Route("releases", "POST", Access.OWNER, {"public": "on"}, _RELEASE_ARGUMENTS),
    Route("publish-release", "POST", Access.OWNER, {"public": "yes"}, _RELEASE_ARGUMENTS),
    Route("api:create_release", "POST", Access.CURATOR, {"note": "Second"}, _RELEASE_ARGUMENTS),
    Route("api:create_release", "POST", Access.OWNER, {"public": True}, _RELEASE_ARGUMENTS),
    Route("accuracy", "POST", Access.CURATOR, {}, _RELEASE_ARGUMENTS),
    Route("accuracy-check", "POST", Access.CURATOR, {"index": 0, "verdict": "right"}, _RELEASE_ARGUMENTS),
    Route("api:start_accuracy_check", "POST", Access.CURATOR, {}, _RELEASE_ARGUMENTS),
    Route("api:mark_sampled_placement", "PUT", Access.CURATOR, {"is_right": True}, _RELEASE_ARGUMENTS),
    Route("api:publish_release", "PATCH", Access.OWNER, {"public": True}, _RELEASE_ARGUMENTS),
]
