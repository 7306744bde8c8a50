"""Actions that assign documents to topics. The results are pinned, so automatic edits skip them."""

from typing import Literal

from pydantic import Field
from pyroaring import BitMap

from scattergather.core.text import format_count
from scattergather.documents.bitmaps import to_bitmap
from scattergather.errors import ConflictError, NotFoundError, UserError
from scattergather.search import queries
from scattergather.topics.models import Tree
from scattergather.topics.services import topic_documents
from scattergather.topics.services.actions.base import NonNegativeInt32, TreeAction
from scattergather.topics.services.edits import TreeEdit


class _DocumentAction(TreeAction):
    documents: list[NonNegativeInt32] | None = Field(
        default=None, description="Document numbers. Defaults to all that match."
    )
    within: NonNegativeInt32 | None = Field(
        default=None, description="The topic that they are in, or 0 for the unfiled."
    )
    query: str = ""

    def select_documents(self, edit: TreeEdit, tree: Tree) -> BitMap:
        if self.documents is None and self.within is None and not self.query.strip():
            raise UserError("Say which documents: give their numbers, their topic or a query.")
        if self.within:
            edit.get_live_topic(self.within)
        selected = topic_documents.get_topic_documents(tree.collection, edit.before, self.within)
        if self.documents is not None:
            requested = BitMap(self.documents)
            if missing := requested - tree.collection.members:
                raise NotFoundError(f"This collection has no document number {missing.min()}.")
            if no_longer_present := requested - selected:
                location = f"in {edit.quote_label(self.within)}" if self.within else "unfiled"
                count_text = format_count(len(no_longer_present), "document")
                raise ConflictError(
                    f"Not saved, because someone has moved {count_text} that you saw {location}."
                )
            selected = requested
        if self.query.strip():
            selected = to_bitmap(queries.search_documents(tree.collection, self.query, selected).rows)
        if not selected:
            raise UserError("Choose at least one document.")
        return selected

    def list_source_topics(self, edit: TreeEdit) -> list[int]:
        return (
            topic_documents.list_descendants_and_self(edit.before, self.within)
            if self.within
            else list(edit.before.live)
        )


class FileAction(_DocumentAction):
    """Move documents to `topic` from `within`, or from all their topics if `within` is omitted."""

    action: Literal["file"] = "file"
    topic: NonNegativeInt32
    keep: bool = Field(default=False, description="Also keep their current topics.")

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        documents, name = (
            self.select_documents(edit, tree),
            edit.quote_label(edit.get_live_topic(self.topic).id),
        )
        edit.refile_documents([] if self.keep else self.list_source_topics(edit), self.topic, documents)
        count_text = format_count(len(documents), "document")
        if self.within and not self.keep:
            return f"Moved {count_text} from {edit.quote_label(self.within)} to {name}"
        return f"Filed {count_text} under {name}" + (" as well" if self.keep else "")


class UnfileAction(_DocumentAction):
    """Remove documents from `within`, or from all topics. Those in no other topic are pinned as unfiled."""

    action: Literal["unfile"] = "unfile"

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        documents = self.select_documents(edit, tree)
        for topic in self.list_source_topics(edit):
            if matching := edit.get_stored_members(topic, documents):
                edit.remove_documents(topic, matching)
        edit.pin_documents(edit.before.live, documents)
        edit.leave_unfiled(documents - edit.after.filed)
        count_text = format_count(len(documents), "document")
        return (
            f"Took {count_text} out of {edit.quote_label(self.within)}"
            if self.within
            else f"Left {count_text} unfiled"
        )


class PinAction(_DocumentAction):
    """Pin documents in their current topics, or unpin them if `pinned` is false."""

    action: Literal["pin"] = "pin"
    pinned: bool = True

    def apply(self, edit: TreeEdit, tree: Tree) -> str:
        documents = self.select_documents(edit, tree)
        if self.pinned:
            edit.pin_documents(self.list_source_topics(edit), documents)
            edit.leave_unfiled(documents - edit.before.filed)
        else:
            unpinned = edit.fold_map.include_copies(documents)
            edit.left_unfiled = edit.left_unfiled - unpinned
            for topic in map(edit.get_live_topic, self.list_source_topics(edit)):
                if matching := topic.pinned & unpinned:
                    edit.update_topic(
                        topic.id, pinned=topic.pinned - matching, automatic=topic.automatic | matching
                    )
        location = f" in {edit.quote_label(self.within)}" if self.within else ""
        return (
            f"{'Pinned' if self.pinned else 'Unpinned'} {format_count(len(documents), 'document')}{location}"
        )
