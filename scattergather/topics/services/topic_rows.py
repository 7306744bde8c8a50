"""Bulk writes of Topic rows.

`bulk_create` converts every column of every row inside the transaction. Here the conversion is a separate
step that can precede the transaction, and an update writes only the changed columns.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections

from scattergather.topics.models import Topic, Tree
from scattergather.topics.snapshots import PLACEMENT_FIELDS, PROPERTY_FIELDS, TopicState

_ALL_FIELDS = (*PROPERTY_FIELDS, *PLACEMENT_FIELDS)

type TopicRow = list[Any]  # Database values of some fields, then the topic's number.


def serialize_topics(
    topics: Iterable[TopicState], field_names: Sequence[str] = _ALL_FIELDS
) -> list[TopicRow]:
    database = connections[DEFAULT_DB_ALIAS]  # The `connection` proxy is slow for one call per value.
    fields_by_name = {field.name: field for field in Topic._meta.concrete_fields}
    converters = [(name, fields_by_name[name].get_db_prep_save) for name in field_names]
    return [
        [*(convert(getattr(topic, name), database) for name, convert in converters), topic.id]
        for topic in topics
    ]


def insert_rows(tree: Tree, rows: list[TopicRow]) -> None:
    """Insert `rows`, the result of `serialize_topics` for all fields, with the current stamp of `tree`."""
    columns = ["stamp", *_ALL_FIELDS, "number", "tree_id"]
    _execute_for_rows(
        f"INSERT INTO {Topic._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))}) "
        f"VALUES ({', '.join(['%s'] * len(columns))})",
        tree,
        rows,
    )


def update_rows(tree: Tree, changed_fields: Iterable[tuple[TopicState, Iterable[str]]]) -> None:
    """Write the named fields of each topic in `changed_fields`, with the current stamp of `tree`."""
    topics_by_fields = defaultdict(list)
    for topic, field_names in changed_fields:
        topics_by_fields[tuple(field_names)].append(topic)
    for field_names, topics in topics_by_fields.items():
        assignments = ", ".join(f"{connection.ops.quote_name(name)} = %s" for name in ("stamp", *field_names))
        _execute_for_rows(
            f"UPDATE {Topic._meta.db_table} SET {assignments} WHERE number = %s AND tree_id = %s",
            tree,
            serialize_topics(topics, field_names),
        )


def _execute_for_rows(statement: str, tree: Tree, rows: list[TopicRow]) -> None:
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(statement, [[tree.stamp, *row, tree.pk] for row in rows])
