"""Actions that apply the result of a background task."""

from collections import defaultdict
from typing import Any, Literal

from pydantic import Field
from pyroaring import BitMap

from scattergather.core.text import format_count, format_name_list
from scattergather.documents.bitmaps import decode_bitmap
from scattergather.errors import ConflictError, NotFoundError, UserError
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services import document_suggestions, health_checks, tree_tasks
from scattergather.topics.services.actions.base import NonNegativeInt32, TreeAction
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.suggestion_tables import SelectionOptions


class SplitAction(TreeAction):
    """Create child topics from the groups of a split preview. Documents of unselected groups stay."""

    action: Literal["split"] = "split"
    errand: NonNegativeInt32
    parts: list[NonNegativeInt32] | None = Field(
        default=None, description="Indexes of the groups to keep. By default all."
    )
    labels: dict[NonNegativeInt32, str] = Field(
        default={}, description="Replacements for the suggested labels, by index."
    )

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        task, parts = _get_preview_parts(tree, self.errand, TreeTask.Kind.SPLIT, self.parts)
        topic = edit.before.topics[edit.get_live_topic(task.parameters["topic"]).id]
        if not task.documents <= topic.members:
            raise ConflictError(
                f"Documents have left {edit.quote_label(topic.id)} since "
                "this preview. Preview the split again."
            )
        added_ids = []
        for index, part in parts.items():
            documents, label = decode_bitmap(part["documents"]), self.labels.get(index, part["label"])
            if not task.parameters["with_pinned"]:
                documents -= topic.pinned
            added_ids.append(edit.add_topic(label, topic.id, named_by_person=label != part["label"]))
            edit.move_documents(topic.id, added_ids[-1], documents)
        return (
            f"Split {edit.quote_label(topic.id)} into "
            f"{format_name_list([edit.quote_label(topic_id) for topic_id in added_ids])}"
        )


class FileSuggestedAction(TreeAction):
    """File the suggested documents that are still unfiled and reach the default cut-off, without pins."""

    action: Literal["file_suggested"] = "file_suggested"
    errand: NonNegativeInt32
    parts: list[NonNegativeInt32] | None = Field(
        default=None, description="Indexes of the suggestions to take. By default all."
    )

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        task, parts = _get_preview_parts(tree, self.errand, TreeTask.Kind.SUGGEST, self.parts)
        table = document_suggestions.load_table(task, edit.before)
        chosen = {edit.before.resolve_successor(part["topic"]) for part in parts.values()}
        options = SelectionOptions(excluded_topics=edit.before.live.keys() - chosen)
        return document_suggestions.file_suggestions(edit, table.select(options).accepted)


class MoveMisfitsAction(TreeAction):
    """Move each misfit of the latest check to its closest topic, without pinning it."""

    action: Literal["move_misfits"] = "move_misfits"

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        misfits = health_checks.list_unresolved_misfits(
            tree, edit.before, tree_tasks.get_latest_task(tree, TreeTask.Kind.CHECK)
        )
        moves = defaultdict[tuple[int, int], BitMap](BitMap)
        for number, source, target in misfits:
            moves[source, target].add(number)
        for (source, target), documents in moves.items():
            edit.move_documents(source, target, documents)
        return f"Moved {format_count(len(misfits), 'misfit document')} to closer topics"


def _get_preview_parts(
    tree: Tree, task_id: int, kind: str, indexes: list[int] | None
) -> tuple[TreeTask, dict[int, dict[str, Any]]]:
    task = tree.tasks.filter(pk=task_id, kind=kind).first()
    if task is None or task.result is None:
        raise NotFoundError(f"Task {task_id} is not a finished {kind} preview in tree {tree.pk}.")
    parts = task.result["parts"]
    selected_indexes = range(len(parts)) if indexes is None else sorted(set(indexes))
    if not selected_indexes or selected_indexes[-1] >= len(parts):
        raise UserError(f"Choose at least one of the preview’s {format_count(len(parts), 'group')}.")
    return task, {index: parts[index] for index in selected_indexes}
