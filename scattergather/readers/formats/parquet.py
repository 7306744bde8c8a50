"""Parquet tables, a batch of rows at a time."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import FilePart, PartItem
from scattergather.readers.formats.nested import build_raw_record
from scattergather.readers.values import sanitize_value


def read_parts(file: InputFile) -> Iterator[FilePart]:
    with file.materialize_file() as path, pq.ParquetFile(path) as table:
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        file.budget.charge_bytes(sum(group.total_byte_size for group in groups))
        yield FilePart(file.name, "Parquet", _iter_entries(file, table))


def _iter_entries(file: InputFile, table: pq.ParquetFile) -> Iterator[PartItem]:
    # pandas stores its row numbers as a column.
    columns = [column for column in table.schema_arrow if not column.name.startswith("__index_level_")]
    non_json_columns = [column.name for column in columns if not _is_json_compatible(column.type)]
    schema = pa.schema(map(_limit_time_precision, columns))
    row_number = 0
    for batch in table.iter_batches(500, columns=[column.name for column in columns], use_threads=False):
        for row in batch.cast(schema, safe=False).to_pylist():
            row_number += 1
            for name in non_json_columns:
                row[name] = sanitize_value(row[name])
            yield build_raw_record(f"{file.name}, row {row_number}", row)
        if file.path:
            file.budget.position = file.budget.size * row_number // table.metadata.num_rows


def _limit_time_precision(field: pa.Field) -> pa.Field:
    """Return `field` with microseconds for nanoseconds, which PyArrow converts only with pandas."""
    match field.type:
        case pa.TimestampType(unit="ns", tz=time_zone):
            return field.with_type(pa.timestamp("us", time_zone))
        case pa.DurationType(unit="ns"):
            return field.with_type(pa.duration("us"))
        case pa.Time64Type(unit="ns"):
            return field.with_type(pa.time64("us"))
        case pa.StructType(fields=children):
            return field.with_type(pa.struct(map(_limit_time_precision, children)))
        case pa.MapType(key_field=key, item_field=item):
            return field.with_type(pa.map_(_limit_time_precision(key), _limit_time_precision(item)))
        case pa.ListType() | pa.LargeListType() | pa.FixedSizeListType():
            return field.with_type(pa.large_list(_limit_time_precision(field.type.value_field)))
    return field


def _is_json_compatible(data_type: pa.DataType) -> bool:
    if pa.types.is_list(data_type) or pa.types.is_large_list(data_type):
        return _is_json_compatible(data_type.value_type)
    return bool(
        pa.types.is_string(data_type)
        or pa.types.is_large_string(data_type)
        or pa.types.is_signed_integer(data_type)
    )
