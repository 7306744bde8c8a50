"""Workbooks. Each sheet is read as a separate table."""

import io
from collections.abc import Iterator
from typing import NamedTuple

import python_calamine

from scattergather.readers.files import InputFile
from scattergather.readers.formats.grid import build_table_part, count_known_names
from scattergather.readers.formats.interface import FilePart
from scattergather.readers.records import PASSWORD_MESSAGE, Notice, UnreadableError
from scattergather.readers.values import convert_to_text
from scattergather.spreadsheets import SUMMARY_SHEET_MARKER


class Worksheet(NamedTuple):
    sheet: python_calamine.CalamineSheet
    has_siblings: bool  # Whether the workbook has other sheets.

    def iterate_rows(self) -> Iterator[list[str]]:
        return ([_format_cell(cell) for cell in row] for row in self.sheet.iter_rows())


def iterate_worksheets(content: bytes) -> Iterator[Worksheet]:
    """Yield each non-empty worksheet of an XLSX, ODS or XLS file. Raise UnreadableError if none exists."""
    try:
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    except python_calamine.PasswordError:
        raise UnreadableError(PASSWORD_MESSAGE) from None
    has_cells = False
    with workbook:
        for sheet_metadata in workbook.sheets_metadata:
            if sheet_metadata.typ != python_calamine.SheetTypeEnum.WorkSheet:
                continue
            sheet = workbook.get_sheet_by_name(sheet_metadata.name, load_merged_cells=False)
            if sheet.start is None:
                continue
            has_cells = True
            yield Worksheet(sheet, len(workbook.sheet_names) > 1)
    if not has_cells:
        raise UnreadableError("The workbook is empty.")


def read_sheets(file: InputFile, content: bytes, format: str) -> Iterator[FilePart]:
    for worksheet in iterate_worksheets(content):
        name = f"{file.name}, sheet {worksheet.sheet.name}"
        if next(worksheet.iterate_rows())[0] == SUMMARY_SHEET_MARKER:
            continue
        if worksheet.has_siblings and (note := _extract_note(worksheet.sheet)):
            yield FilePart(name, format, iter([Notice(f"{name} is a note, not a table: “{note[:200]}”.")]))
        else:
            rows = enumerate(worksheet.iterate_rows(), 1)
            yield build_table_part(name, format, "row", rows, file.is_legacy_reading)


def _extract_note(sheet: python_calamine.CalamineSheet) -> str:
    """Return the text of `sheet` if it is only a short note, such as the export date, otherwise ""."""
    if sheet.width > 1 or sheet.height > 3:
        return ""
    cells = [convert_to_text(row[0]) for row in sheet.to_python()]
    return "" if count_known_names(cells) or any(len(cell) > 100 for cell in cells) else " ".join(cells)


def _format_cell(cell: object) -> str:
    return cell.replace("\r\n", "\n").replace("\r", "\n") if isinstance(cell, str) else convert_to_text(cell)
