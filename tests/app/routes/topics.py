from django.core.files.uploadedfile import SimpleUploadedFile

from scattergather.documents.services.access import Role
from scattergather.topics.services import proposals, splits
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.actions.structure import RatifyAction
from scattergather.topics.services.outline_sheets import uploads
from tests.app.route_tables import Access, Route
from tests.app.tree_factories import COMETS, create_sample_tree

RATIFY = {"action": "ratify", "topic": COMETS}
RATIFY_FORM = {"action": RatifyAction(topic=COMETS).model_dump_json()}
OUTLINE_SHEET = b"Id,Name\n1,Heavens\n"
KEEP_CARDS_ACCESS = (Access.CURATOR, Access.SESSION_VIEWER)


def _get_tree(scenario):
    return get_authorized_tree(scenario.owner, scenario["tree_id"], Role.OWNER)


ARGUMENTS = {
    "tree_id": lambda scenario: create_sample_tree(scenario.collection).pk,
    "topic_id": lambda scenario: COMETS,
    "errand_id": lambda scenario: (
        splits.request_split_preview(_get_tree(scenario), scenario.owner, COMETS).pk
    ),
    "upload_id": lambda scenario: uploads.store_upload(_get_tree(scenario), scenario.owner, OUTLINE_SHEET).pk,
    "proposal_id": lambda scenario: (
        proposals.create_proposal(_get_tree(scenario), scenario.owner, RatifyAction(topic=COMETS)).pk
    ),
}
_READ_ROUTES = (
    "trees tree topic topic-names tree-outline tree-events errand tree-health tree-proposals tree-history "
    "api:list_trees api:get_tree api:stream_tree_events api:list_topics api:get_topic "
    "api:list_topic_documents "
    "api:suggest_merges api:get_tree_task api:list_history api:get_health api:list_edit_proposals "
    "api:get_proposal_effect tree-review topic-draft-note api:list_review_rows "
    "outline-sheet download-outline api:export_outline_sheet"
)
ROUTES = [
    *(Route(name, "GET", Access.VIEWER) for name in _READ_ROUTES.split()),
    Route("explore-topic", "POST", Access.EXPLORER),
    Route("split-topic", "POST", Access.EXPLORER, {"groups": 1}),
    Route("check-tree", "POST", Access.EXPLORER),
    Route("edit-effect", "POST", Access.EXPLORER, RATIFY_FORM),
    Route("propose-edit", "POST", Access.EXPLORER, RATIFY_FORM),
    Route("new-tree", "GET", Access.CURATOR),
    Route("new-tree", "POST", Access.CURATOR, {"name": "Another"}),
    Route("keep-cards", "POST", KEEP_CARDS_ACCESS, {"clusters": 0, "tree_name": "Kept"}),
    Route("tree-settings", "GET", Access.CURATOR),
    Route("tree-settings", "POST", Access.CURATOR, {"name": "Renamed"}),
    Route("outline-sheet", "POST", Access.CURATOR),
    Route("outline-preview", "GET", Access.CURATOR),
    Route("outline-preview", "POST", Access.CURATOR),
    Route(
        "api:preview_outline_sheet",
        "POST",
        Access.CURATOR,
        lambda scenario: {"file": SimpleUploadedFile("outline.csv", OUTLINE_SHEET)},
        multipart=True,
    ),
    Route("delete-tree", "POST", Access.CURATOR),
    Route("undelete-tree", "POST", Access.OWNER),
    Route("api:undelete_tree", "POST", Access.OWNER),
    Route("suggest-documents", "POST", Access.CURATOR),
    Route("errand-job", "POST", Access.CURATOR, {"action": "cancel"}),
    Route("edit-tree", "POST", Access.CURATOR, RATIFY_FORM),
    Route("undo-edit", "POST", Access.CURATOR),
    Route("redo-edit", "POST", Access.CURATOR),
    Route("restore-tree", "POST", Access.CURATOR, {"version": 1}),
    Route("apply-remedy", "POST", Access.CURATOR, {"remedy": RATIFY_FORM["action"]}),
    Route("review-proposal", "POST", Access.CURATOR, {"verdict": "accept"}),
    Route("api:open_topic", "POST", Access.EXPLORER),
    Route("api:preview_split", "POST", Access.EXPLORER, {"groups": 2}),
    Route("api:check_tree", "POST", Access.EXPLORER),
    Route("api:propose_edit", "POST", Access.EXPLORER, {"edit": RATIFY}),
    Route("api:create_tree", "POST", Access.CURATOR, {"name": "Another"}),
    Route("api:draft_tree", "POST", Access.CURATOR, {"name": "Another"}),
    Route("api:change_tree", "PATCH", Access.CURATOR, {"name": "Renamed"}),
    Route("api:delete_tree", "DELETE", Access.CURATOR),
    Route("api:suggest_documents", "POST", Access.CURATOR),
    Route("api:edit_tree", "POST", Access.CURATOR, {"edit": RATIFY}),
    Route(
        "api:keep_cards",
        "POST",
        KEEP_CARDS_ACCESS,
        lambda scenario: {"step": scenario.step.pk, "clusters": [0]},
    ),
    Route("api:undo_edit", "POST", Access.CURATOR),
    Route("api:redo_edit", "POST", Access.CURATOR),
    Route("api:restore_tree", "POST", Access.CURATOR, {"version": 1}),
    Route("api:review_proposal", "POST", Access.CURATOR, {"accept": True}),
]
