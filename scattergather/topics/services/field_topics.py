"""Topics from the values of a metadata field."""

import re
from typing import TYPE_CHECKING

from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services.runner import JobContext
from scattergather.core.languages import get_language_name
from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.index_files import LoadedIndex
from scattergather.documents.services.indexing import open_index
from scattergather.errors import UserError
from scattergather.topics.models import TreeTask
from scattergather.topics.services.tree_creation import DraftNode, create_tree_with_task, store_draft_nodes

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

MAX_FIRST_LEVEL_VALUES = 200
MAX_FIELD_VALUES = 5000
MAX_SUBDIVISIONS = 5
_SUBDIVISION = re.compile(r"\s*(?:--|\s[>›]\s)\s*")  # As in "Cookery -- France".


def request_field_draft(
    collection: Collection, user: User, name: str, field_name: str, min_topic_size: int = 1
) -> TreeTask:
    if not field_name:
        raise UserError("Choose the field whose values are to be the topics.")
    check_field(collection, field_name)
    parameters = {"field": field_name, "smallest": min_topic_size}
    return create_tree_with_task(
        collection, user, name, TreeTask.Kind.FIELD, Queue.BULK, collection.members, **parameters
    )


def check_field(collection: Collection, name: str) -> None:
    fields = open_index(collection).fields
    known_names = {field_name.casefold() for field_name in fields.names} | (
        {"year", "date"} if fields.days.any() else set()
    )
    if name and name.casefold() not in known_names:
        raise UserError(f"No document has a field called {name[:60]!r}.")


def partition_by_field(index: LoadedIndex, rows: Integers, name: str, min_topic_size: int) -> list[DraftNode]:
    assignments, values = index.fields.partition_rows(name, rows, MAX_FIRST_LEVEL_VALUES)
    nodes, remainder = [], BitMap()
    for part, value in enumerate(values):
        documents = to_bitmap(rows[assignments == part])
        if value is None or len(documents) < min_topic_size:
            remainder |= documents
        else:
            nodes.append(DraftNode(_format_field_value(name, value), documents))
    nodes.sort(key=lambda node: node.label.casefold())
    return [*nodes, DraftNode(f"Other or no {name}", remainder)] if remainder else nodes


def _format_field_value(name: str, value: str) -> str:
    return get_language_name(value) if name.casefold() == "language" else value


def create_field_topics(task: TreeTask, context: JobContext) -> None:
    fields, name = open_index(task.tree.collection).fields, task.parameters["field"]
    counts = fields.count_values(name, to_rows(task.documents), MAX_FIELD_VALUES + 1)
    values = [value for value, count in counts if count >= task.parameters["smallest"]]
    if not 0 < len(values) <= MAX_FIELD_VALUES:
        advice = f"more than {MAX_FIELD_VALUES:,} values. Raise" if values else "no value so common. Lower"
        raise UserError(f"The field {name} has {advice} the size of the smallest topic.")
    nodes: dict[tuple[str, ...], DraftNode] = {(): DraftNode("", BitMap())}
    for value_index, value in enumerate(sorted(values, key=str.casefold)):
        context.report_progress(f"Read {value_index:,} of {len(values):,} values", value_index / len(values))
        path: tuple[str, ...] = ()
        for part in [part for part in _SUBDIVISION.split(value, MAX_SUBDIVISIONS) if part] or [value]:
            parent, path = nodes[path], (*path, part.casefold())
            if path not in nodes:
                nodes[path] = DraftNode(_format_field_value(name, part), BitMap())
                parent.children.append(nodes[path])
        nodes[path].documents |= to_bitmap(fields.find_rows_with_values(name, [value])) & task.documents
    store_draft_nodes(task, context, nodes[()].children)
