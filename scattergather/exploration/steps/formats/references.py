"""Helpers shared by the RIS and BibTeX writers."""

from scattergather.exploration.steps.formats.records import ExportRecord, flatten_value

# The names that BibTeX, CSL and tables use for the fields that both writers know.
_STANDARD_NAMES = {
    "address": "place",
    "location": "place",
    "publisher-place": "place",
    "school": "publisher",
    "institution": "publisher",
    "number": "issue",
    "page": "pages",
    "page start": "first_page",
    "page end": "last_page",
    "start page": "first_page",
    "end page": "last_page",
    "note": "notes",
    "ISBN": "isbn",
    "ISSN": "issn",
}
# In a table, these names can have other meanings.
_BIBTEX_ONLY_NAMES = frozenset({"address", "location", "school", "institution", "number"})


def standardize_fields(record: ExportRecord) -> None:
    """Rename the fields of `record` to their standard names, where those are free."""
    for name in [name for name in record if name in _STANDARD_NAMES]:
        if not record.get(_STANDARD_NAMES[name]) and (
            "entry_type" in record or name not in _BIBTEX_ONLY_NAMES
        ):
            record[_STANDARD_NAMES[name]] = record.pop(name)


def collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def pop_date_parts(record: ExportRecord) -> list[str]:
    """Remove the date from `record` and return its known parts: year, month and day."""
    parts = flatten_value(record.pop("date", None)).split("-")
    if parts[0] == flatten_value(record.get("year")):
        record.pop("year", None)
    return list(filter(None, parts))
