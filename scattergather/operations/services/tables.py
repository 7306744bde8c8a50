"""Dumping and loading tables as JSON lines, portable between SQLite and PostgreSQL."""

import base64
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import orjson
from django.db import connection, models

from scattergather.core.batching import iter_batches

ROW_BATCH_SIZE = 500


def list_columns(model: type[models.Model]) -> list[models.Field[Any, Any]]:
    return list(model._meta.concrete_fields)


def dump_table(model: type[models.Model]) -> Iterator[bytes]:
    """Yield JSON lines: the column names of `model`, then each row."""
    fields = list_columns(model)
    binary_columns = [
        (index, field) for index, field in enumerate(fields) if field.get_internal_type() == "BinaryField"
    ]
    names = [field.attname for field in fields]
    yield orjson.dumps(names, option=orjson.OPT_APPEND_NEWLINE)
    for row in map(list, model._base_manager.order_by("pk").values_list(*names).iterator(ROW_BATCH_SIZE)):
        for index, field in binary_columns:
            row[index] = (
                None if row[index] is None else base64.b64encode(field.get_prep_value(row[index])).decode()
            )
        yield orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


def load_table(model: type[models.Model], lines: Iterable[bytes]) -> None:
    """Insert the rows in `lines` with raw SQL, because `Model.save` would overwrite their timestamps."""
    rows = map(orjson.loads, lines)
    fields_by_name = {field.attname: field for field in list_columns(model)}
    fields = [fields_by_name[name] for name in next(rows)]
    quote, converters = connection.ops.quote_name, list(map(_build_converter, fields))
    columns = ", ".join(quote(str(field.column)) for field in fields)
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    )
    with connection.cursor() as cursor:
        for batch in iter_batches(rows, ROW_BATCH_SIZE):
            cursor.executemany(
                insert,
                [[convert(value) for convert, value in zip(converters, row, strict=True)] for row in batch],
            )


def _build_converter(field: models.Field[Any, Any]) -> Callable[[Any], Any]:
    if field.get_internal_type() == "BinaryField":
        return lambda value: None if value is None else base64.b64decode(value)
    if isinstance(field, models.IntegerField | models.TextField | models.CharField):
        return lambda value: value
    return lambda value: (
        None if value is None and field.null else field.get_db_prep_value(field.to_python(value), connection)
    )
