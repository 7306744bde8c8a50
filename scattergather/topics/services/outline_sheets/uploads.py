"""Storing an uploaded sheet until it is applied, and previewing it."""

from dataclasses import dataclass

from django.db import transaction

from scattergather.accounts.models import User
from scattergather.errors import READABLE_ERRORS, NotFoundError
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.outline_sheets import application, plans, reader
from scattergather.topics.services.outline_sheets.plans import CellChange
from scattergather.topics.services.snapshot_cache import load_snapshot


@dataclass(frozen=True)
class OutlinePreview:
    errand: int
    version: int
    changes: list[CellChange]
    conflicts: list[CellChange]
    conversions: list[CellChange]
    missing: list[CellChange]
    warnings: list[str]
    is_reordered: bool
    has_later_reordering: bool
    obstacle: str  # The error message, if `changes` cannot be applied.


def store_upload(tree: Tree, user: User, content: bytes) -> TreeTask:
    """Validate `content` and store its rows, in place of the previous upload by `user`."""
    sheet = reader.read_sheet(content, tree.pk)
    plans.build_plan(tree, load_snapshot(tree), sheet)
    parameters = {
        "version": sheet.version,
        "ignored_headings": sheet.ignored_headings,
        "rows": [[row.line, row.id, row.cells] for row in sheet.rows],
    }
    with transaction.atomic():
        tree.tasks.filter(kind=TreeTask.Kind.OUTLINE, author=user).only("pk").delete()
        return tree.tasks.create(author=user, kind=TreeTask.Kind.OUTLINE, parameters=parameters, result={})


def load_sheet(tree: Tree, task_id: int) -> reader.OutlineSheet:
    task = tree.tasks.filter(pk=task_id, kind=TreeTask.Kind.OUTLINE).first()
    if task is None:
        raise NotFoundError(f"Tree {tree.pk} has no uploaded outline {task_id}. Upload the file again.")
    rows = [reader.SheetRow(*row) for row in task.parameters["rows"]]
    return reader.OutlineSheet(task.parameters["version"], rows, task.parameters["ignored_headings"])


def build_preview(tree: Tree, task_id: int) -> OutlinePreview:
    """Compare the upload `task_id` with the tree as it is now, and try its changes on a copy."""
    snapshot = load_snapshot(tree)
    plan = plans.build_plan(tree, snapshot, load_sheet(tree, task_id))
    changes = [change for change in plan.changes if not change.conflict]
    edit, is_reordered, obstacle = TreeEdit(snapshot), False, ""
    try:
        new_ids = application.apply_changes(edit, changes)
        is_reordered = (
            application.reorder_topics(edit, [new_ids.get(topic, topic) for topic in plan.order]) > 0
        )
    except READABLE_ERRORS as error:
        obstacle = str(error)
    return OutlinePreview(
        task_id,
        snapshot.version,
        changes,
        [change for change in (*plan.changes, *plan.missing) if change.conflict],
        plan.conversions,
        [change for change in plan.missing if not change.conflict],
        plan.warnings,
        is_reordered,
        plan.has_later_reordering,
        obstacle,
    )
