"""CSV and JSON Lines."""

from collections.abc import Iterator

import orjson

from scattergather.exploration.steps.formats.records import ExportSource, flatten_value
from scattergather.spreadsheets import encode_csv


def write_csv(export: ExportSource) -> Iterator[bytes]:
    columns = export.list_columns()
    yield encode_csv([columns])
    for batch in export.read_batches():
        yield encode_csv(
            [value if type(value) is str else flatten_value(value) for value in map(record.get, columns)]
            for record in batch
        )


def write_json_lines(export: ExportSource) -> Iterator[bytes]:
    for batch in export.read_batches():
        yield b"".join(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in batch)
