from django.core.files.uploadedfile import SimpleUploadedFile
from pyroaring import BitMap

from scattergather.classification.models import Inbox
from tests.app.route_tables import Access, Route
from tests.app.tree_factories import COMETS


def _get_or_create_inbox(scenario):
    defaults = {"classified_version": scenario.collection.version, "arrived": BitMap(range(90, 120))}
    return Inbox.objects.get_or_create(tree_id=scenario["tree_id"], defaults=defaults)[0]


def _create_subject(scenario):
    return (
        _get_or_create_inbox(scenario)
        .subjects.create(label="New", terms=[], typical=[], documents=BitMap(range(90, 105)))
        .pk
    )


ARGUMENTS = {
    "batch_id": lambda scenario: _get_or_create_inbox(scenario).batches.create(filed=BitMap(), waiting=30).pk,
    "subject_id": _create_subject,
}
ROUTES = [
    *(Route(name, "GET", Access.VIEWER) for name in ("inbox", "inbox-news", "batches", "batch", "classify")),
    Route("classify", "POST", Access.VIEWER),
    Route("inbox-decide", "POST", Access.CURATOR, {"choice": f"110:{COMETS}"}),
    Route("inbox-accept", "POST", Access.CURATOR),
    Route("inbox-undo", "POST", Access.CURATOR),
    Route("inbox-look", "POST", Access.CURATOR),
    Route("inbox-job", "POST", Access.CURATOR, {"action": "cancel"}),
    Route("answer-subject", "POST", Access.CURATOR, {"verdict": "dismiss"}),
    Route("undo-batch", "POST", Access.CURATOR),
    Route("api:get_inbox", "GET", Access.VIEWER),
    Route("api:list_batches", "GET", Access.VIEWER),
    Route("api:classify_text", "POST", Access.VIEWER, {"text": ""}),
    Route(
        "api:classify_files",
        "POST",
        Access.VIEWER,
        lambda scenario: {"files": SimpleUploadedFile("empty.txt", b"")},
        multipart=True,
    ),
    Route(
        "api:decide_pending_documents",
        "POST",
        Access.CURATOR,
        {"decisions": [{"document": 110, "topic": COMETS}]},
    ),
    Route("api:accept_suggestions", "POST", Access.CURATOR, {}),
    Route("api:reclassify_inbox", "POST", Access.CURATOR, {}),
    Route("api:accept_subject", "POST", Access.CURATOR, {}),
    Route("api:dismiss_subject", "DELETE", Access.CURATOR),
    Route("api:undo_batch", "POST", Access.CURATOR),
]
