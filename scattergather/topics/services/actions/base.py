from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from scattergather.topics.models import Tree
from scattergather.topics.services.edits import TreeEdit

NonNegativeInt32 = Annotated[int, Field(ge=0, le=2**31 - 1)]


class TreeAction(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def get_log_kind(self) -> str:
        """Return the `Operation.kind` of this action, by default its `action` field."""
        return str(type(self).model_fields["action"].default)

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        """Apply this action to `edit` and return a summary in the past tense."""
        raise NotImplementedError


def list_subtree_ids(edit: TreeEdit, topic: int | None) -> list[int]:
    """Return `topic` and its descendants by primary parents, or all live topics if `topic` is None."""
    descendant_ids = [descendant.id for _, descendant in edit.before.walk_topics(topic)]
    return descendant_ids if topic is None else [edit.get_live_topic(topic).id, *descendant_ids]
