"""Sheet size checks. Calamine allocates a sheet's bounding box, so one distant cell can exhaust memory."""

import re
import zipfile
from collections.abc import Iterator

from scattergather.readers import limits
from scattergather.readers.records import UnreadableError

_XLSX_CELL = re.compile(rb""" r=["']([A-Za-z]+)(\d+)["'][^>]*+(?<!/)>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^<>]*+|/)?>")
_ODS_REPEATS = re.compile(rb"""-repeated\s*=\s*["'](\d{1,18})""")


def check_xlsx_size(archive: zipfile.ZipFile, max_cells: int | None = None) -> None:
    for name in archive.namelist():
        if not name.endswith(".xml") or "sharedStrings" in name:
            continue
        row_count = column_count = filled_count = 0
        for block in _iter_xml_blocks(archive, name):
            if cells := _XLSX_CELL.findall(block):
                letters, numbers = (set(part) for part in zip(*cells, strict=True))
                column_count = max(column_count, *map(_parse_column_letters, letters))
                row_count, filled_count = max(row_count, *map(int, numbers)), filled_count + len(cells)
        _check_cell_count(row_count, column_count, filled_count, max_cells)


def check_ods_size(archive: zipfile.ZipFile, max_cells: int | None = None) -> None:
    """Raise UnreadableError if a sheet exceeds the cell limit. Trailing empty cells are not counted."""
    row = column = row_count = column_count = filled_count = 0
    for block in _iter_xml_blocks(archive, "content.xml"):
        for tag, attributes in _ODS_TAG.findall(block):
            repeat_count = int(match[1]) if (match := _ODS_REPEATS.search(attributes)) else 1
            if tag == b"table":
                _check_cell_count(row_count, column_count, filled_count, max_cells)
                row = row_count = column_count = filled_count = 0
            elif tag == b"table-row":
                row, column = row + repeat_count, 0
            else:
                column += repeat_count
                if b"value" in attributes or b"formula" in attributes:
                    row_count, column_count, filled_count = row, max(column_count, column), filled_count + 1
    _check_cell_count(row_count, column_count, filled_count, max_cells)


def _check_cell_count(row_count: int, column_count: int, filled_count: int, max_cells: int | None) -> None:
    limit = max_cells or min(
        limits.MAX_SHEET_CELLS, max(limits.MAX_SPARSE_SHEET_CELLS, limits.MAX_SHEET_SPARSITY * filled_count)
    )
    if row_count * column_count > limit:
        raise UnreadableError(
            f"A sheet spans {row_count:,} rows and {column_count:,} columns, more than the limit of "
            f"{limit:,} cells. Delete any stray cells far from the table."
        )


def _iter_xml_blocks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Yield blocks of archive member `name`, split at tag boundaries."""
    remainder = b""
    with archive.open(name) as part:
        while chunk := part.read(4 * limits.MB):
            block, bracket, last = (remainder + chunk).rpartition(b"<")
            remainder = bracket + last[: limits.MB]
            yield block
    yield remainder


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - 64) * 26**position for position, letter in enumerate(reversed(letters.upper()[:8])))
