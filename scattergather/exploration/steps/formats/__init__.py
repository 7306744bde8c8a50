"""Document export formats. Each writer streams one batch at a time."""

from typing import Literal

from scattergather.core.export_formats import ExportFormat
from scattergather.exploration.steps.formats import bibtex, ris, tables, workbook
from scattergather.exploration.steps.formats.records import ExportSource

FormatName = Literal["csv", "xlsx", "jsonl", "ris", "bibtex"]
StepFormatName = Literal[FormatName, "html"]


DocumentFormat = ExportFormat[[ExportSource]]

FORMATS: dict[str, DocumentFormat] = {
    "csv": DocumentFormat("CSV", "csv", "text/csv; charset=utf-8", tables.write_csv),
    "xlsx": DocumentFormat("Excel", "xlsx", workbook.CONTENT_TYPE, workbook.write_workbook),
    "jsonl": DocumentFormat("JSON Lines", "jsonl", "application/x-ndjson", tables.write_json_lines),
    "ris": DocumentFormat("RIS", "ris", "application/x-research-info-systems; charset=utf-8", ris.write_ris),
    "bibtex": DocumentFormat("BibTeX", "bib", "application/x-bibtex; charset=utf-8", bibtex.write_bibtex),
}
