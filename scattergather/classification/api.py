from typing import Annotated, Any

from ninja import Field, File, Router, Status, UploadedFile

from scattergather.accounts.idempotency.middleware import mark_response_secret
from scattergather.accounts.requests import ApiRequest
from scattergather.classification import schemas
from scattergather.classification.models import ClassificationBatch
from scattergather.classification.services import (
    inbox_rows,
    inboxes,
    proposed_topics,
    text_classification,
    triage,
)
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.status import get_error, get_status
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.schemas import Wait
from scattergather.documents.services.access import Role
from scattergather.topics.models import Operation
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.actions.base import NonNegativeInt32
from scattergather.topics.services.snapshot_cache import load_snapshot

router = Router(tags=["filing"])


def _serialize_result(operation: Operation | None, topic: int | None = None) -> dict[str, Any]:
    assert operation
    return {"version": operation.number, "summary": operation.summary, "topic": topic}


@router.get(
    "/trees/{int:tree_id}/inbox", operation_id="scattergather_filing_api_get_inbox", response=schemas.InboxOut
)
def get_inbox(
    request: ApiRequest,
    tree_id: int,
    topic: NonNegativeInt32 | None = None,
    least: Annotated[float, Field(ge=0, le=1)] = 0,
    subject: NonNegativeInt32 | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
    wait: Wait = 0,
) -> dict[str, Any]:
    """List the pending documents by descending confidence. `subject` selects those of a proposed subject."""
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    if (job := inboxes.refresh_inbox(tree).job) and job.is_unfinished:
        queueing.wait_for_job(job, wait)
        tree.collection.refresh_from_db()
    inbox, snapshot = inboxes.get_inbox(tree), load_snapshot(tree)
    entries = inboxes.InboxFilter(topic, least).filter_entries(inboxes.list_entries(inbox, snapshot, subject))
    job = inbox.job
    return {
        "status": get_status(job),
        "error": get_error(job),
        "round": inbox.round,
        "waiting": len(inboxes.get_pending_documents(inbox, snapshot)),
        "matching": len(entries),
        "documents": inbox_rows.build_rows(
            inbox, snapshot, [entry.number for entry in slice_items(entries, offset, limit)]
        ),
        "subjects": proposed_topics.list_open_proposals(inbox, snapshot),
        "grown": proposed_topics.find_grown_topics(inbox, snapshot),
    }


@router.post(
    "/trees/{int:tree_id}/inbox/decisions",
    operation_id="scattergather_filing_api_decide_waiting",
    response=schemas.TriageResultOut,
)
def decide_pending_documents(request: ApiRequest, tree_id: int, body: schemas.DecisionsIn) -> dict[str, Any]:
    """File and pin pending documents, atomically."""
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    return _serialize_result(
        triage.apply_decisions(
            tree, request.auth, [(decision.document, decision.topic) for decision in body.decisions]
        )
    )


@router.post(
    "/trees/{int:tree_id}/inbox/accept",
    operation_id="scattergather_filing_api_accept_suggestions",
    response=schemas.TriageResultOut,
)
def accept_suggestions(request: ApiRequest, tree_id: int, body: schemas.AcceptIn) -> dict[str, Any]:
    """File pending documents under their best suggestions, except those in or near proposed subjects."""
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    return _serialize_result(
        triage.accept_suggestions(tree, request.auth, inboxes.InboxFilter(body.topic, body.least), body.round)
    )


@router.post(
    "/trees/{int:tree_id}/inbox/look",
    operation_id="scattergather_filing_api_look_again",
    response={202: None},
)
def reclassify_inbox(request: ApiRequest, tree_id: int, body: schemas.ReclassifyIn) -> Status[None]:
    """Reclassify all pending documents against the current tree. Poll the inbox with `wait`."""
    inboxes.request_reclassification(get_authorized_tree(request.auth, tree_id, Role.CURATOR), body.unfiled)
    return Status(202, None)


@router.post(
    "/trees/{int:tree_id}/subjects/{int:subject_id}/accept",
    operation_id="scattergather_filing_api_accept_subject",
    response=schemas.TriageResultOut,
)
def accept_subject(
    request: ApiRequest, tree_id: int, subject_id: int, body: schemas.ProposedTopicIn
) -> dict[str, Any]:
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    edit, topic = proposed_topics.accept_proposal(tree, request.auth, subject_id, body.label, body.parent)
    return _serialize_result(edit.operation, topic)


@router.delete(
    "/trees/{int:tree_id}/subjects/{int:subject_id}",
    operation_id="scattergather_filing_api_dismiss_subject",
    response={204: None},
)
def dismiss_subject(request: ApiRequest, tree_id: int, subject_id: int) -> Status[None]:
    proposed_topics.dismiss_proposal(get_authorized_tree(request.auth, tree_id, Role.CURATOR), subject_id)
    return Status(204, None)


@router.get(
    "/trees/{int:tree_id}/batches",
    operation_id="scattergather_filing_api_list_batches",
    response=list[schemas.BatchOut],
)
def list_batches(
    request: ApiRequest, tree_id: int, offset: Offset = 0, limit: Limit = 100
) -> list[ClassificationBatch]:
    """List the automatic filing runs, latest first."""
    return list(
        slice_items(
            triage.list_batches(get_authorized_tree(request.auth, tree_id, Role.VIEWER)), offset, limit
        )
    )


@router.post(
    "/trees/{int:tree_id}/batches/{int:batch_id}/undo",
    operation_id="scattergather_filing_api_undo_batch",
    response=schemas.TriageResultOut,
)
def undo_batch(request: ApiRequest, tree_id: int, batch_id: int) -> dict[str, Any]:
    return _serialize_result(
        triage.undo_batch(get_authorized_tree(request.auth, tree_id, Role.CURATOR), request.auth, batch_id)
    )


@router.post(
    "/trees/{int:tree_id}/classify",
    operation_id="scattergather_filing_api_classify_text",
    response=schemas.ClassificationOut,
)
def classify_text(request: ApiRequest, tree_id: int, body: schemas.TextIn) -> dict[str, Any]:
    """Predict the topic of a text, without storing it."""
    mark_response_secret(request)
    return text_classification.classify_in_worker(
        get_authorized_tree(request.auth, tree_id, Role.VIEWER), body.text, []
    )


@router.post(
    "/trees/{int:tree_id}/classify/files",
    operation_id="scattergather_filing_api_classify_files",
    response=schemas.ClassificationOut,
)
def classify_files(request: ApiRequest, tree_id: int, files: File[list[UploadedFile]]) -> dict[str, Any]:
    """Predict the topics of the documents in `files`, without storing them."""
    mark_response_secret(request)
    uploads = [(str(file.name), file) for file in files]
    return text_classification.classify_in_worker(
        get_authorized_tree(request.auth, tree_id, Role.VIEWER), "", uploads
    )
