"""Curator decisions on pending documents. Each pins its documents and is one undoable operation."""

from collections import defaultdict
from collections.abc import Iterable
from operator import contains, eq
from unicodedata import normalize

from django.db import transaction
from django.db.models import QuerySet
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.classification.models import ClassificationBatch, Inbox
from scattergather.classification.services import inboxes
from scattergather.core.text import format_count
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.errors import ConflictError, NotFoundError, UserError
from scattergather.topics.models import Operation, Tree
from scattergather.topics.services import history, operation_log
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

Decision = tuple[int, int | None]  # (document number, topic id or None to keep its placement)


def apply_decisions(tree: Tree, user: User, decisions: Iterable[Decision]) -> Operation:
    with operation_log.open_edit(tree, user) as edit:
        _apply_to_edit(edit, inboxes.get_inbox(tree), decisions)
    assert edit.operation
    return edit.operation


def accept_suggestions(
    tree: Tree, user: User, selection: inboxes.InboxFilter, expected_round: int | None
) -> Operation:
    """File `selection` under its best suggestions. Reject if the inbox is not at `expected_round`."""
    with operation_log.open_edit(tree, user) as edit:
        inbox = inboxes.get_inbox(tree)
        if expected_round not in (None, inbox.round):
            raise ConflictError(
                "The suggestions have changed since you saw them (round "
                f"{expected_round}, now {inbox.round}). "
                "Look at them again first."
            )
        entries = selection.filter_entries(inboxes.list_entries(inbox, edit.before, selection.subject))
        _apply_to_edit(edit, inbox, [(entry.number, entry.topic) for entry in entries if entry.topic])
    assert edit.operation
    return edit.operation


def _apply_to_edit(edit: TreeEdit, inbox: Inbox, decisions: Iterable[Decision]) -> None:
    assignments: dict[int | None, BitMap] = defaultdict(BitMap)
    for number, topic in dict(decisions).items():
        assignments[topic].add(number)
    if not (selected := union_bitmaps(assignments.values())):
        raise UserError("Choose at least one document that has a suggestion, or name a topic for it.")
    if already_decided := selected - inboxes.get_pending_documents(inbox, edit.before):
        raise ConflictError(
            "Not saved, because someone has already dealt with "
            f"{format_count(len(already_decided), 'document')} of these."
        )
    unassigned = assignments.pop(None, BitMap())
    for topic, documents in assignments.items():
        sources = edit.before.live if documents.intersect(edit.before.filed) else ()
        edit.refile_documents(sources, topic or 0, documents)
    if unassigned.intersect(edit.before.filed):
        edit.pin_documents(edit.before.live, unassigned)
    if unfiled := unassigned - edit.before.filed:
        edit.leave_unfiled(unfiled)

    target_text = (
        edit.quote_label(next(iter(assignments)) or 0)
        if len(assignments) == 1
        else format_count(len(assignments), "topic")
    )
    clauses = (
        [f"filed {format_count(len(selected - unassigned), 'document')} from the inbox under {target_text}"]
        if assignments
        else []
    )
    clauses += [f"left {format_count(len(unfiled), 'document')} unfiled"] if unfiled else []
    clauses += (
        [f"kept {format_count(len(unassigned - unfiled), 'document')} in place"]
        if unassigned - unfiled
        else []
    )
    summary = " and ".join(clauses)
    edit.set_summary(inboxes.TRIAGE_OPERATION, summary[0].upper() + summary[1:])


def find_topic_by_name(snapshot: Snapshot, name: str) -> int:
    """Return the id of the only topic that matches `name` by full path, by label or by substring."""
    if not (normalized_name := _normalize_name(name)):
        raise UserError("Name a topic.")
    for get_name, is_match in (
        (snapshot.format_path, eq),
        (snapshot.get_label, eq),
        (snapshot.get_label, contains),
    ):
        topic_ids = [
            topic for topic in snapshot.live if is_match(_normalize_name(get_name(topic)), normalized_name)
        ]
        if len(topic_ids) == 1:
            return topic_ids[0]
        if topic_ids:
            raise UserError(f"Several topics match “{name[:80]}”. Choose one from the list.")
    raise UserError(f"No topic is called “{name[:80]}”. Choose one from the list.")


def _normalize_name(name: str) -> str:
    return " ".join(normalize("NFKC", name).replace(">", "›").replace("›", " › ").casefold().split())


def get_last_decision(tree: Tree, user: User) -> Operation | None:
    """Return the next operation that `user` can undo, if it was made in the inbox."""
    operation = history.find_undoable_operation(tree, user)
    return operation if operation and operation.kind == inboxes.TRIAGE_OPERATION else None


@transaction.atomic
def undo_decision(tree: Tree, user: User, version: int | None) -> Operation:
    """Undo operation `version`, and enqueue a job if pending documents then lack suggestions."""
    operation, inbox = history.undo_operation(tree, user, version), inboxes.get_inbox(tree)
    if inboxes.get_pending_documents(inbox, load_snapshot(tree)) - inboxes.get_documents_with_suggestions(
        inbox
    ):
        inboxes.resume_filing(tree)
    return operation


def list_batches(tree: Tree) -> QuerySet[ClassificationBatch]:
    batches = ClassificationBatch.objects.filter(inbox_id=tree.pk).select_related("operation")
    return batches.defer("operation__changes", "operation__topics").order_by("-pk")


def get_batch(tree: Tree, batch_id: int) -> ClassificationBatch:
    batch = list_batches(tree).filter(pk=batch_id).first()
    if batch is None:
        raise NotFoundError(f"Batch {batch_id} does not exist in tree {tree.pk}.")
    return batch


def undo_batch(tree: Tree, user: User, batch_id: int) -> Operation:
    """Return the documents of batch `batch_id` to the inbox, except those that were moved since."""
    operation = get_batch(tree, batch_id).operation
    if operation is None:
        raise ConflictError(f"Batch {batch_id} filed nothing, so there is nothing to undo.")
    return undo_decision(tree, user, operation.number)
