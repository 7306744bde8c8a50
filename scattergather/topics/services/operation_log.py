"""The only write path of a tree: an edit made under the tree's row lock and appended to its log."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.events.services.channels import publish_change
from scattergather.core.text import format_count
from scattergather.errors import ConflictError, NotFoundError
from scattergather.topics.models import Operation, Tree
from scattergather.topics.services import deltas, topic_rows
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.folding import split_folds
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import PLACEMENT_FIELDS, Snapshot, TopicStatus

# These kinds are logged even when they change no topic. The first two cannot be undone.
CREATE, SETTINGS, UNDO, REDO = "create", "settings", "undo", "redo"
RESTORE = "restore"
# Concurrent changes to these fields do not make an edit stale.
_NON_CONFLICTING_FIELDS = ("position", "named_by_person")


def generate_stamp() -> int:
    return secrets.randbits(62)


def lock_tree(tree: Tree) -> None:
    """Lock the row of `tree` until the transaction ends, and refresh its `version` and `released`."""
    try:
        tree.refresh_from_db(from_queryset=Tree.objects.select_for_update(), fields=["version", "released"])
    except Tree.DoesNotExist:
        raise NotFoundError(f"Tree {tree.pk} has been deleted.") from None


@contextmanager
def open_edit(
    tree: Tree, author: User | None, *, base_version: int | None = None, automatic: bool = False
) -> Iterator[TreeEdit]:
    """Yield a TreeEdit, and store its changes atomically as one operation.

    `base_version` is the version that `author` last read. Overwriting a later change raises ConflictError.
    """
    load_snapshot(tree)  # Fill this process's cache before the lock, which on SQLite blocks all writers.
    with transaction.atomic():
        lock_tree(tree)
        edit = TreeEdit(load_snapshot(tree), automatic)
        yield edit
        after, _ = split_folds(edit.validate())
        changes = deltas.compute_delta(edit.stored_before, after)
        if base_version is not None:
            _check_not_stale(tree, author, edit.kind, changes, base_version)
        if changes or edit.kind in (CREATE, SETTINGS, UNDO, REDO):
            edit.operation = _store_operation(tree, author, edit, after, changes)


class InitialOperation:
    """The operation that creates a tree, validated and serialized before any lock is taken."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = TreeEdit(snapshot).validate()
        self._rows = topic_rows.serialize_topics(snapshot.topics.values())
        self._document_count = len(snapshot.filed | snapshot.left_unfiled)
        # This operation is never reverted, so it records only each topic's status, which releases read.
        self._changes = {
            str(number): {"status": [TopicStatus.ABSENT, topic.status]}
            for number, topic in snapshot.topics.items()
        }

    def store(self, tree: Tree, author: User | None) -> None:
        """Write the topics and the log entry. Call in the transaction that created `tree`."""
        topics = self._snapshot.topics
        _increment_version(tree, self._snapshot.left_unfiled)
        topic_rows.insert_rows(tree, self._rows)
        tree.operations.create(
            number=tree.version,
            author=author,
            automatic=False,
            kind=CREATE,
            summary="Began the tree" + (f" with {format_count(len(topics), 'topic')}" if topics else ""),
            topics=BitMap(topics),
            documents=self._document_count,
            changes=self._changes,
        )


def format_author(author: User | None) -> str:
    return str(author) if author else "Someone"


def format_operation_author(operation: Operation) -> str:
    return "Automatic" if operation.automatic and not operation.author else format_author(operation.author)


def _check_not_stale(
    tree: Tree, author: User | None, kind: str, changes: deltas.TreeDelta, base_version: int
) -> None:
    changed_fields = {
        (topic, name)
        for topic, name, _, _ in deltas.iter_property_changes(changes)
        if name not in _NON_CONFLICTING_FIELDS
    }
    if kind == "retire":  # Documents may have been added since `base_version`.
        values = deltas.iter_property_changes(changes)
        retired = [
            topic for topic, name, _, value in values if (name, value) == ("status", TopicStatus.RETIRED)
        ]
        changed_fields |= {(topic, name) for topic in retired for name in PLACEMENT_FIELDS}
    if conflicting := find_latest_change(tree, changed_fields, base_version):
        cause = (
            "you have changed it since"
            if conflicting.author == author
            else f"{format_author(conflicting.author)} was quicker"
        )
        raise ConflictError(f"Not saved, because {cause}: {conflicting.summary}.")


def find_latest_change(tree: Tree, properties: set[tuple[int, str]], since_version: int) -> Operation | None:
    """Return the latest operation after `since_version` that changed one of the (topic id, field) pairs."""
    topics = BitMap(topic for topic, _ in properties)
    later_operations = (
        tree.operations.filter(number__gt=since_version).select_related("author").defer("changes")
    )
    for operation in later_operations.order_by("-number") if topics else ():
        if operation.topics.intersect(topics) and any(
            name in operation.changes.get(str(topic), ()) for topic, name in properties
        ):
            return operation
    return None


def _increment_version(tree: Tree, left_unfiled: BitMap) -> None:
    tree.version, tree.stamp, tree.left_unfiled = tree.version + 1, generate_stamp(), left_unfiled
    tree.save(update_fields=["version", "stamp", "left_unfiled"])
    publish_change(tree.channel)


def _store_operation(
    tree: Tree, author: User | None, edit: TreeEdit, after: Snapshot, changes: deltas.TreeDelta
) -> Operation:
    _increment_version(tree, after.left_unfiled)
    changed_ids = BitMap(map(int, changes)) - BitMap([deltas.UNFILED])
    added_ids = changed_ids & BitMap(edit.added_ids)
    topic_rows.insert_rows(tree, topic_rows.serialize_topics(after.topics[number] for number in added_ids))
    topic_rows.update_rows(
        tree, ((after.topics[number], changes[str(number)]) for number in changed_ids - added_ids)
    )
    return Operation.objects.create(
        tree=tree,
        number=tree.version,
        author=author,
        automatic=edit.automatic,
        kind=edit.kind,
        summary=edit.summary,
        target=edit.target,
        topics=changed_ids,
        documents=len(deltas.get_changed_documents(changes)),
        changes=changes,
    )
