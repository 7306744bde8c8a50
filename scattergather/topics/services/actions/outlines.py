"""The action that applies an uploaded outline sheet."""

from typing import Literal

from pydantic import Field

from scattergather.core.text import format_count
from scattergather.topics.models import Tree
from scattergather.topics.services.actions.base import NonNegativeInt32, TreeAction
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.outline_sheets import application, plans, uploads


class ApplyOutlineAction(TreeAction):
    """Apply the edited cells of an upload. A conflict is skipped unless it is in `overwrite`."""

    action: Literal["apply_outline"] = "apply_outline"
    errand: NonNegativeInt32
    overwrite: list[str] = Field(default=[], description="The keys of the conflicts that the sheet wins.")
    retire_missing: bool = Field(default=False, description="Retire the topics whose rows were deleted.")
    reorder: bool = Field(default=False, description="Put siblings in the order of the rows.")

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        plan, overwritten = (
            plans.build_plan(tree, edit.before, uploads.load_sheet(tree, self.errand)),
            {*self.overwrite},
        )
        requested = [
            *plan.changes,
            *(change for change in plan.missing if self.retire_missing or change.key in overwritten),
        ]
        changes = [change for change in requested if not change.conflict or change.key in overwritten]
        new_ids = application.apply_changes(edit, changes)
        summary = (
            f"Changed {format_count(len({change.topic for change in changes}), 'topic')} from a spreadsheet"
        )
        if self.reorder and application.reorder_topics(
            edit, [new_ids.get(topic, topic) for topic in plan.order]
        ):
            summary += ", in the order of its rows"
        if skipped_count := len(requested) - len(changes):
            summary += f", leaving {format_count(skipped_count, 'later edit')} in place"
        return summary
