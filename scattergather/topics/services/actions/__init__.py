"""All user edits of a tree, as serializable actions shared by the pages, the API and proposals."""

from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from scattergather.accounts.models import User
from scattergather.errors import UserError
from scattergather.topics.models import Tree
from scattergather.topics.services import cross_references, operation_log
from scattergather.topics.services.actions.bulk import (
    CutAction,
    GroupAction,
    MoveTopicsAction,
    RatifyTopicsAction,
    RetireTopicsAction,
    ReviewAction,
)
from scattergather.topics.services.actions.descriptions import DescribeAction, RenameAction
from scattergather.topics.services.actions.outlines import ApplyOutlineAction
from scattergather.topics.services.actions.placements import FileAction, PinAction, UnfileAction
from scattergather.topics.services.actions.previews import FileSuggestedAction, MoveMisfitsAction, SplitAction
from scattergather.topics.services.actions.structure import (
    AddAction,
    MergeAction,
    MoveAction,
    RatifyAction,
    RetireAction,
)
from scattergather.topics.services.edits import TreeEdit

AnyAction = Annotated[
    AddAction
    | RenameAction
    | DescribeAction
    | MoveAction
    | MergeAction
    | RetireAction
    | RatifyAction
    | MoveTopicsAction
    | GroupAction
    | RetireTopicsAction
    | RatifyTopicsAction
    | CutAction
    | ReviewAction
    | ApplyOutlineAction
    | FileAction
    | UnfileAction
    | PinAction
    | SplitAction
    | FileSuggestedAction
    | MoveMisfitsAction,
    Field(discriminator="action"),
]
_adapter: TypeAdapter[AnyAction] = TypeAdapter(AnyAction)


def parse_action(data: str | dict[str, Any]) -> AnyAction:
    """Validate `data`, a JSON string or a parsed object, as an action."""
    try:
        return _adapter.validate_json(data) if isinstance(data, str) else _adapter.validate_python(data)
    except ValidationError as error:
        first_error = error.errors()[0]
        field = ".".join(map(str, first_error["loc"][1:])) or "action"
        raise UserError(f"The edit’s {field[:60]} cannot be used: {first_error['msg'][:200]}.") from None


def perform_action(
    tree: Tree, user: User, action: AnyAction, base_version: int | None = None, summary_suffix: str = ""
) -> TreeEdit:
    with operation_log.open_edit(tree, user, base_version=base_version) as edit:
        edit.set_summary(action.get_log_kind(), action.apply(edit, tree) + summary_suffix)
        cross_references.update_references(edit)
    return edit
