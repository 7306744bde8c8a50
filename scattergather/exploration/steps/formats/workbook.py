"""A streaming XLSX writer. The workbook libraries build the whole file before returning any bytes."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any
from xml.sax.saxutils import quoteattr

from scattergather.errors import UserError
from scattergather.exploration.analyses.sheets import Heading, Share, Sheet
from scattergather.exploration.steps.formats.records import (
    ExportRecord,
    ExportSource,
    flatten_value,
)

CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MAX_ROW_COUNT = 1_048_575
MAX_CELL_LENGTH = 32_767  # In UTF-16 units, of which a character takes one or two.
_EXACT_NUMBER_LIMIT = 10**15

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN_NAMESPACE = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELS_NAMESPACE = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_SHEET_PATH = "xl/worksheets/sheet{}.xml"
_MAX_SHEET_NAME_LENGTH = 31
_SHEET_NAME_FORBIDDEN = re.compile(r"[\\/?*\[\]:'\0-\x1f\ufffe\uffff\U00010000-\U0010ffff]")
# The cell formats after the default: bold, and the built-in number format 10, which is 0.00%.
_STYLE_ATTRIBUTES: dict[type, str] = {Heading: ' s="1"', Share: ' s="2"'}
_STYLES = (
    f'<styleSheet xmlns="{_MAIN_NAMESPACE}"><fonts count="2">'
    '<font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font>'
    '</fonts><fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills><borders count="1"><border/></borders>'
    '<cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="3"><xf xfId="0"/>'
    '<xf xfId="0" fontId="1" applyFont="1"/><xf xfId="0" numFmtId="10" applyNumberFormat="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_SUMMARY_SHEET_HEADER = (
    f'<worksheet xmlns="{_MAIN_NAMESPACE}"><cols><col min="2" max="2" width="45" customWidth="1"/>'
    '<col min="3" max="60" width="14" customWidth="1"/></cols><sheetData>'
)
_SHEET_HEADER_TEMPLATE = (
    f'<worksheet xmlns="{_MAIN_NAMESPACE}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView></sheetViews><cols>{}</cols><sheetData>'
)
_SHEET_FOOTER = "</sheetData></worksheet>"
# XML forbids control characters, so XLSX encodes them as _x0007_. Literal text of that form is escaped.
_ESCAPE_PATTERN = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class _ChunkBuffer:
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self._chunks.append(data)
        return len(data)

    def flush(self) -> None:
        """Do nothing: the caller collects the data with `drain_chunks`."""

    close = flush

    def drain_chunks(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def write_workbook(export: ExportSource, summaries: Sequence[Sheet] = ()) -> Iterator[bytes]:
    """Return the chunks of a workbook with the documents on its first sheet, followed by `summaries`."""
    if export.size > MAX_ROW_COUNT:  # Checked before the response starts.
        raise UserError(
            f"An Excel sheet holds at most {MAX_ROW_COUNT:,} documents, "
            f"not {export.size:,}. Export these as CSV."
        )
    return _iter_zip_chunks(export, summaries)


def encode_table(sheet_name: str, rows: Iterable[list[Any]], widths: Iterable[int]) -> bytes:
    """Return a workbook of `rows`, the header first."""
    buffer, header = _ChunkBuffer(), _format_sheet_header(dict(enumerate(widths, 1)))
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        _write_package_parts(package, [sheet_name])
        package.writestr(_SHEET_PATH.format(1), header + "".join(map(_format_row, rows)) + _SHEET_FOOTER)
    return buffer.drain_chunks()


def _write_package_parts(package: zipfile.ZipFile, sheet_names: list[str]) -> None:
    for name, part in _build_package_parts(sheet_names).items():
        package.writestr(name, part)


def _format_sheet_header(widths: dict[int, int]) -> str:
    """`widths` are in characters, by column number from 1."""
    template = '<col min="{0}" max="{0}" width="{1}" customWidth="1"/>'
    return _SHEET_HEADER_TEMPLATE.format("".join(template.format(*item) for item in widths.items()))


def _build_package_parts(sheet_names: list[str]) -> dict[str, str]:
    """Return every part of the package other than the sheets, by path."""
    numbers = range(1, len(sheet_names) + 1)
    sheet_parts = [("worksheet", _SHEET_PATH.format(number)) for number in numbers]
    parts = [*sheet_parts, ("styles", "xl/styles.xml")]
    overrides = "".join(
        f'<Override PartName="/{path}" ContentType="{_TYPE}.{kind}+xml"/>'
        for kind, path in [("sheet.main", "xl/workbook.xml"), *parts]
    )
    sheets = "".join(
        f'<sheet name={quoteattr(name)} sheetId="{number}" r:id="rId{number}"/>'
        for number, name in zip(numbers, _make_sheet_names_valid(sheet_names), strict=True)
    )
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
            f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{overrides}</Types>'
        ),
        "_rels/.rels": _format_relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": _format_relationships(
            [(kind, path.removeprefix("xl/")) for kind, path in parts]
        ),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN_NAMESPACE}" xmlns:r="{_RELS_NAMESPACE}">'
            f"<sheets>{sheets}</sheets></workbook>"
        ),
        "xl/styles.xml": _STYLES,
    }


def _format_relationships(targets: list[tuple[str, str]]) -> str:
    relationships = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELS_NAMESPACE}/{kind}" Target="{path}"/>'
        for number, (kind, path) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{relationships}</Relationships>'


def _make_sheet_names_valid(names: list[str]) -> list[str]:
    """Return `names` within Excel's rules: short, unique ignoring case, and without some characters."""
    valid_names: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        valid_name = _SHEET_NAME_FORBIDDEN.sub(" ", name)[:_MAX_SHEET_NAME_LENGTH].strip()
        while valid_name.casefold() in valid_names:
            valid_name = f"{number} {valid_name}"[:_MAX_SHEET_NAME_LENGTH]
        valid_names[valid_name.casefold()] = valid_name
    return list(valid_names.values())


def _iter_zip_chunks(export: ExportSource, summaries: Sequence[Sheet]) -> Iterator[bytes]:
    buffer = _ChunkBuffer()
    cell_counts, character_count = _measure_columns(export)
    header = _build_header(cell_counts)
    overflow_counts = {column: cell_count - 1 for column, cell_count in cell_counts.items() if cell_count > 1}
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        _write_package_parts(package, ["Documents", *(summary.name for summary in summaries)])
        # Some spreadsheet programs reject ZIP64, so it is used only if the sheet may exceed 2 GB.
        needs_zip64 = 7 * character_count + 200 * len(header) * export.size > zipfile.ZIP64_LIMIT
        with package.open(_SHEET_PATH.format(1), "w", force_zip64=needs_zip64) as sheet:
            sheet.write((_format_sheet_header({2: 70}) + _format_row(header)).encode())
            for batch in export.read_batches():
                rows = (_format_row(_build_values(record, cell_counts, overflow_counts)) for record in batch)
                sheet.write("".join(rows).encode())
                yield buffer.drain_chunks()
            sheet.write(_SHEET_FOOTER.encode())
        for number, summary in enumerate(summaries, 2):
            summary_rows = "".join(map(_format_row, summary.rows))
            package.writestr(_SHEET_PATH.format(number), _SUMMARY_SHEET_HEADER + summary_rows + _SHEET_FOOTER)
    yield buffer.drain_chunks()


def _measure_columns(export: ExportSource) -> tuple[dict[str, int], int]:
    """Return the number of cells that each column's longest value needs, and the total character count."""
    cell_counts: dict[str, int] = {}
    character_count = 0
    for batch in export.read_batches():
        for record in batch:
            for column, value in record.items():
                text = flatten_value(value)
                character_count += len(text)
                if len(text) > MAX_CELL_LENGTH // 2 or column not in cell_counts:
                    cell_counts[column] = max(cell_counts.get(column, 1), len(_split_into_cells(text)))
    return cell_counts or dict.fromkeys(export.list_columns(), 1), character_count


def _build_header(cell_counts: dict[str, int]) -> list[str]:
    """Return the columns, then their overflow columns, skipping any name that a field already has."""
    header = list(cell_counts)
    for column, cell_count in cell_counts.items():
        names = (f"{column}_continued_{number}" for number in count(1))
        header += islice((name for name in names if name not in cell_counts), cell_count - 1)
    return header


def _build_values(record: ExportRecord, columns: Iterable[str], overflow_counts: dict[str, int]) -> list[Any]:
    """Return the cell values of `record`, in the order of `_build_header`."""
    values = {column: record.get(column) for column in columns}
    overflow: list[str] = []
    for column, overflow_count in overflow_counts.items():
        first, *rest = _split_into_cells(flatten_value(values[column]))
        if rest:
            values[column] = first
        overflow += rest + [""] * (overflow_count - len(rest))
    return [*values.values(), *overflow]


def _split_into_cells(text: str) -> list[str]:
    if len(text) <= MAX_CELL_LENGTH // 2:
        return [text]
    pieces, start = [], 0
    while start < len(text):
        units = text[start : start + MAX_CELL_LENGTH].encode("utf-16-le")[: 2 * MAX_CELL_LENGTH]
        pieces.append(units.decode("utf-16-le", "ignore"))
        start += len(pieces[-1])
    return pieces


def _format_row(values: list[Any]) -> str:
    return f"<row>{''.join(map(_format_cell, values))}</row>"


def _format_cell(value: Any) -> str:
    style = _STYLE_ATTRIBUTES.get(type(value), "")
    if type(value) in (int, float, Share) and abs(value) < _EXACT_NUMBER_LIMIT:
        return f"<c{style}><v>{value}</v></c>"
    if not (text := flatten_value(value)):
        return "<c/>"
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if not text.isprintable() or "_x" in text:
        text = _ESCAPE_PATTERN.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    # An inline string is never evaluated as a formula, whatever its first character.
    return f'<c{style} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
