"""Undo, redo and restore. Each appends an operation, so the log is append-only."""

from django.db import transaction
from django.db.models import QuerySet
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.text import format_count, format_name_list
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.errors import ConflictError, ForbiddenError, NotFoundError
from scattergather.topics.models import Operation, Tree
from scattergather.topics.services import deltas, operation_log, reversions
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.operation_log import REDO, UNDO
from scattergather.topics.snapshots import TopicState

_VERBS = {UNDO: ("undid", "undone"), REDO: ("redid", "redone")}


def list_operations(tree: Tree) -> QuerySet[Operation]:
    return tree.operations.select_related("author").defer("changes").order_by("-number")


def list_operation_numbers(tree: Tree, topic: int | None) -> list[int]:
    """Return the numbers of the operations that changed `topic` (all if None), latest first."""
    operations = tree.operations.order_by("-number")
    if topic is None:
        return list(operations.values_list("number", flat=True))
    return [number for number, topics in operations.values_list("number", "topics") if topic in topics]


def find_undoable_operation(tree: Tree, user: User) -> Operation | None:
    own_operations = list_operations(tree).filter(author=user, reverted=False)
    return own_operations.exclude(kind__in=[UNDO, operation_log.CREATE, operation_log.SETTINGS]).first()


def find_redoable_operation(tree: Tree, user: User) -> Operation | None:
    """Return the latest undo by `user`, unless that user has made a new edit since."""
    own_operations = list_operations(tree).filter(author=user, reverted=False)
    last_undo, user_operations = (
        own_operations.filter(kind=UNDO).exclude(changes={}).first(),
        list_operations(tree).filter(author=user),
    )
    if (
        last_undo
        and not user_operations.filter(number__gt=last_undo.number).exclude(kind__in=[UNDO, REDO]).exists()
    ):
        return last_undo
    return None


def can_revert(operation: Operation, user: User) -> bool:
    """Return whether `operation` is reversible, and is either automatic or authored by `user`."""
    is_irreversible = operation.reverted or operation.kind in (operation_log.CREATE, operation_log.SETTINGS)
    return not is_irreversible and (operation.automatic or operation.author_id == user.pk)


@transaction.atomic
def undo_operation(tree: Tree, user: User, number: int | None = None) -> Operation:
    """Revert operation `number`, by default the latest one by `user`."""
    with operation_log.open_edit(tree, user) as edit:
        operation = find_undoable_operation(tree, user) if number is None else _get_operation(tree, number)
        if operation is None:
            raise ConflictError(f"You have nothing to undo in the tree “{tree.name}”.")
        _revert_operation(tree, user, edit, operation)
    reversions.update_reverted_flags(tree)
    assert edit.operation
    return edit.operation


@transaction.atomic
def redo_operation(tree: Tree, user: User) -> Operation:
    with operation_log.open_edit(tree, user) as edit:
        operation = find_redoable_operation(tree, user)
        if operation is None:
            raise ConflictError(f"You have nothing to redo in the tree “{tree.name}”.")
        _revert_operation(tree, user, edit, operation)
    reversions.update_reverted_flags(tree)
    assert edit.operation
    return edit.operation


@transaction.atomic
def restore_version(tree: Tree, user: User, version: int) -> Operation | None:
    """Restore `tree` to its state after operation `version`. Return None if nothing changes."""
    with operation_log.open_edit(tree, user) as edit:
        _get_operation(tree, version)
        later_operations = tree.operations.filter(number__gt=version).order_by("-number")
        for changes in later_operations.values_list("changes", flat=True).iterator(50):
            _apply_inverse_changes(edit, changes, BitMap())
        edit.set_summary(operation_log.RESTORE, f"Restored the tree to version {version}")
        edit.target = version
    reversions.update_reverted_flags(tree)
    return edit.operation


def _get_operation(tree: Tree, number: int) -> Operation:
    operation = list_operations(tree).filter(number=number).first()
    if operation is None:
        raise NotFoundError(f"This tree has no version {number}.")
    return operation


def _revert_operation(tree: Tree, user: User, edit: TreeEdit, operation: Operation) -> None:
    if operation.reverted:
        raise ConflictError(f"Edit {operation.number} has already been undone.")
    if not can_revert(operation, user):
        raise ForbiddenError(
            f"You can undo only your own edits and automatic ones, not edit {operation.number}. "
            "Restore an earlier version instead."
        )
    operation = reversions.get_latest_repetition(operation)
    changes = operation.changes
    overwritten = {
        (topic, name)
        for topic, name, old_value, new_value in deltas.iter_property_changes(changes)
        if getattr(edit.topics[topic], name) not in (old_value, new_value)
    }
    if conflicting := operation_log.find_latest_change(tree, overwritten, operation.number):
        raise _build_revert_error(
            f"{operation_log.format_author(conflicting.author)} has since built on it: {conflicting.summary}"
        )
    skipped = _find_moved_documents(edit, changes)
    _apply_inverse_changes(edit, changes, skipped)
    reverted_topics = dict(edit.topics)
    _reassign_orphaned_documents(edit, changes)
    kind = REDO if operation.kind == UNDO else UNDO
    outcome = _describe_outcome(edit, kind, skipped, reverted_topics, tree.collection.members)
    edit.set_summary(kind, f"{outcome}: {reversions.get_original_operation(operation).summary}")
    edit.target = operation.number


def _describe_outcome(
    edit: TreeEdit, kind: str, skipped: BitMap, reverted_topics: dict[int, TopicState], members: BitMap
) -> str:
    """Return the summary prefix of an undo or redo.

    `skipped` holds the documents that were moved again later. `reverted_topics` is the state before
    `_reassign_orphaned_documents`.
    """
    past_tense, participle = _VERBS[kind]
    if not deltas.compute_delta(edit.stored_before, edit.stored_after):
        return f"Nothing was {participle}, because later edits had replaced it"
    orphaned = union_bitmaps(topic.members for topic in reverted_topics.values() if not topic.is_live)
    exceptions = [
        f"{format_count(count, 'document')} {explanation}"
        for documents, explanation in (
            (skipped - orphaned, "had been moved since and stayed"),
            (orphaned, "had to leave a topic that is gone"),
        )
        if (count := len(edit.fold_map.map_to_kept(documents) & members))
    ]
    return f"Partly {past_tense} ({format_name_list(exceptions)})" if exceptions else past_tense.capitalize()


def _build_revert_error(reason: str) -> ConflictError:
    return ConflictError(f"That cannot be taken back, because {reason}.")


def _get_placement(edit: TreeEdit, topic: int, placement: str) -> BitMap:
    return edit.left_unfiled if topic == deltas.UNFILED else getattr(edit.topics[topic], placement)


def _find_moved_documents(edit: TreeEdit, changes: deltas.TreeDelta) -> BitMap:
    """Return the documents whose placement has changed since `changes`. A revert skips them."""
    moved = BitMap()
    for topic, placement, removed, added in deltas.iter_placement_changes(changes):
        documents = _get_placement(edit, topic, placement)
        moved |= (added - documents) | (removed & documents)
    return moved


def _apply_inverse_changes(edit: TreeEdit, changes: deltas.TreeDelta, skipped: BitMap) -> None:
    for topic, name, old_value, _ in deltas.iter_property_changes(changes):
        if getattr(edit.topics[topic], name) != old_value:
            edit.update_topic(topic, **{name: old_value})
    for topic, placement, removed, added in deltas.iter_placement_changes(changes):
        documents = (_get_placement(edit, topic, placement) - (added - skipped)) | (removed - skipped)
        if topic == deltas.UNFILED:
            edit.left_unfiled = documents
        else:
            edit.update_topic(topic, **{placement: documents})


def _reassign_orphaned_documents(edit: TreeEdit, changes: deltas.TreeDelta) -> None:
    """Move documents out of topics that the revert removed, and resolve duplicate placements."""
    after = edit.stored_after
    for number in set(map(int, changes)) - {deltas.UNFILED}:
        topic = edit.topics[number]
        if topic.is_live:
            edit.update_topic(number, automatic=topic.automatic - topic.pinned)
        elif topic.members:
            if topic.pinned & edit.stored_before.topics[number].pinned:
                raise _build_revert_error(f"documents have since been pinned to {edit.quote_label(number)}")
            successor = after.resolve_successor(number) or next(
                (ancestor for ancestor in _list_primary_ancestors(edit, number) if ancestor in after.live),
                None,
            )
            if successor is None and topic.status == edit.before.topics[number].status:
                raise _build_revert_error(f"{edit.quote_label(number)} is no longer in the tree")
            edit.transfer_documents(number, successor)
    edit.left_unfiled = edit.left_unfiled - union_bitmaps(
        other_topic.members for other_topic in edit.topics.values()
    )


def _list_primary_ancestors(edit: TreeEdit, topic: int) -> list[int]:
    return edit.before.get_path(topic)[-2::-1] if topic in edit.before.live else []
