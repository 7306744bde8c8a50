import io
import zipfile
from pathlib import Path

import pytest


def build_ods(*rows):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", '<manifest:manifest xmlns:manifest="urn:m"/>')
        archive.writestr(
            "content.xml",
            '<office:document-content xmlns:office="urn:o" xmlns:table="urn:t" xmlns:text="urn:x">'
            '<office:body><office:spreadsheet><table:table table:name="Books">'
            f"{''.join(rows)}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def build_ods_row(*cells, repeat_count=1):
    """Return an ODS row. An integer in `cells` is a count of empty cells."""
    tags = (
        f'<table:table-cell table:number-columns-repeated="{cell}"/>'
        if isinstance(cell, int)
        else f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p></table:table-cell>'
        for cell in cells
    )
    return f'<table:table-row table:number-rows-repeated="{repeat_count}">{"".join(tags)}</table:table-row>'


TABLE = build_ods_row("Title", "Text", 16382) + build_ods_row("Comets", "Ice and dust", 16382)


def test_xls_yields_integer_ids_and_dates(read_file):
    first, second = read_file(Path(__file__).with_name("books.xls").read_bytes()).documents
    assert first == ("17", "Über Flüsse", "Rivers and lakes", {"date": "2021-03-04"})
    assert second[1] == "Comets"


def test_ods_with_empty_padding_is_read(read_file):
    record = read_file(build_ods(TABLE, build_ods_row(16384, repeat_count=1_048_574))).single_record
    assert (record.title, record.text) == ("Comets", "Ice and dust")


@pytest.mark.parametrize(
    "stray",
    [
        build_ods_row(1, repeat_count=5000) + build_ods_row(5000, "x"),
        build_ods_row(*"abc" * 10, repeat_count=1_000_000),
    ],
    ids=["far", "repeated"],
)
def test_sparse_sheet_over_cell_limit_is_rejected(read_file, stray):
    assert "stray cells" in read_file(build_ods(TABLE, stray)).reasons
