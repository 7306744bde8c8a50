import csv
import datetime
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergather.readers import InputSource, ReadOptions, inspect_sources

ROWS = [
    ["Title", "Abstract", "Authors", "Date", "Shelf"],
    ["Café society", 'They said "no", twice.', "Byron, Ada; Lind, Bo", "2024-03-25", "A"],
    ["Rivers", "Salmon return\neach spring.", "Ross, Di", "2023-01-02", "B"],
    ["Glass", "Sand and soda melt together.", "", "2022-11-30", "A"],
]


def build_csv(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def build_xlsx(sheets):
    """Return an XLSX file for `sheets`, given as {name: {cell reference: text or number}}."""
    main_namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    relationship_namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        root = (
            f'<Relationship Id="w" Type="{relationship_namespace}/officeDocument" Target="xl/workbook.xml"/>'
        )
        archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        sheet_elements = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        archive.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{main_namespace}" xmlns:r="{relationship_namespace}">'
            f"<sheets>{sheet_elements}</sheets></workbook>",
        )
        targets = "".join(
            f'<Relationship Id="{name}" Type="{relationship_namespace}/worksheet" '
            f'Target="worksheets/{name}.xml"/>'
            for name in sheets
        )
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{targets}</Relationships>")
        for name, cells in sheets.items():
            row = "".join(
                f'<c r="{cell_reference}" t="inlineStr"><is><t>{value}</t></is></c>'
                if isinstance(value, str)
                else f'<c r="{cell_reference}"><v>{value}</v></c>'
                for cell_reference, value in cells.items()
            )
            archive.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData><row>{row}</row></sheetData></worksheet>"
            )
    return buffer.getvalue()


def test_columns_map_to_document_fields(read_file):
    first = read_file(build_csv()).records[0]

    assert (first.title, first.text) == ("Café society", 'They said "no", twice.')
    assert first.metadata == {"authors": ["Byron, Ada", "Lind, Bo"], "date": "2024-03-25", "shelf": "A"}
    assert first.where == "export.dat, line 2"


CSV_VARIANTS = {
    "semicolons": build_csv(delimiter=";"),
    "tabs": build_csv(delimiter="\t"),
    "bars": build_csv(delimiter="|"),
    "all quoted": build_csv(quoting=csv.QUOTE_ALL),
    "CR only": build_csv().replace("\n", "\r"),
    "CRLF": build_csv().replace("\n", "\r\n"),
    "Windows-1252": build_csv().encode("cp1252"),
    "UTF-16": build_csv().encode("utf-16"),
    "byte order mark": build_csv().encode("utf-8-sig"),
    "capital header": build_csv([[name.upper() for name in ROWS[0]], *ROWS[1:]]),
    "title rows": "sep=,\nMy reading list\nExported,2024-05-01\n\n" + build_csv(),
    "empty rows": build_csv([*ROWS[:2], [], [""] * 5, *ROWS[2:], [""] * 5]),
    "columns reversed": build_csv([row[::-1] for row in ROWS]),
    "row numbers": build_csv([["", *ROWS[0]]] + [[at, *row] for at, row in enumerate(ROWS[1:])]),
    "two files joined": build_csv(ROWS[:2]) + "\ufeff" + build_csv([ROWS[0], *ROWS[2:]]),
    "totals": build_csv([*ROWS, ["Total", "", "", "", "3"]]),
    "day first": build_csv().replace("2024-03-25", "25/03/2024").replace("2023-01-02", "02/01/2023"),
    "month first": build_csv().replace("2024-03-25", "3/25/2024").replace("2023-01-02", "1/2/2023"),
}


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_csv_variants_yield_same_documents(variant, read_file):
    assert read_file(CSV_VARIANTS[variant]).documents == read_file(build_csv()).documents


cells = st.text(' ,;"\n\tabé語', max_size=20).map(lambda text: f"a{text}z")


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6), st.sampled_from(",;"))
def test_arbitrary_cells_round_trip(read_file, rows, separator):
    numbered = [(f"k{index}", *row) for index, row in enumerate(rows)]
    result = read_file(build_csv([("id", "title", "text"), *numbered], delimiter=separator), "a.csv")

    assert [document[:3] for document in result.documents] == numbered


def test_large_cell_is_not_truncated(read_file):
    assert len(read_file("id,text\n1," + "word " * 39_999 + "words").single_record.text) == 200_000


@pytest.mark.parametrize("later", ["plain", '"quoted, too"'])
def test_unclosed_quote_rejects_only_its_row(later, read_file):
    result = read_file(f'id,title,text\n1,A,one\n2,B,"two\n3,C,three\n4,D,{later}\n', "a.csv")

    assert result.ids == ["1", "3", "4"]
    assert [rejection.where for rejection in result.rejections] == ["a.csv, line 3"]


def test_unescaped_quotes_are_preserved(read_file):
    assert read_file('id,title,year\n7,"Jaws" and after,1975\n8,B,1980\n').titles == ['"Jaws" and after', "B"]


def test_unbalanced_quotes_do_not_merge_tsv_rows(read_file):
    result = read_file(
        "id\ttext\n" + "".join(f"k{index}\tfine\n" for index in range(99)) + 'a\t"open\nb\tdisk of 5"\n'
    )

    assert [record.text for record in result.records[-2:]] == ['"open', 'disk of 5"']


def test_extra_cells_are_kept_with_warning(read_file):
    result = read_file("id,title\n1,A,surplus\n2,B\n", "a.csv")

    assert result.records[0].metadata == {"column 3": "surplus"}
    assert "line 2 has 3 cells" in result.messages


def test_unknown_columns_are_inferred_from_values(read_file):
    result = read_file(
        "Avdelning;Rubrik;Brödtext\n"
        "Trafik;Nya spår i staden;Spårvagnen får tre nya linjer under nästa år enligt kommunen.\n"
        "Natur;Laxen är tillbaka;Efter tjugo år syns laxen åter i älven norr om staden.\n"
    )

    assert result.titles == ["Nya spår i staden", "Laxen är tillbaka"]
    assert result.records[1].text.startswith("Efter tjugo")
    assert result.records[1].metadata == {"avdelning": "Natur"}


def test_headerless_table_keeps_first_row(read_file):
    result = read_file(
        "3,Oil prices rose again on fears of a cold winter\n1,The home side won by two goals\n", "a.csv"
    )

    assert [record.text[:8] for record in result.records] == ["Oil pric", "The home"]


def test_single_column_is_not_split_at_commas(read_file):
    result = read_file("text\nGood, but slow\nFine\nCheap, small, loud\n", "a.csv")

    assert [record.text for record in result.records] == ["Good, but slow", "Fine", "Cheap, small, loud"]


def test_category_column_is_not_inferred_as_title(read_file):
    rows = "".join(
        f"Billing and payments,Ticket {index} is about a charge that was made twice\n" for index in range(9)
    )

    assert set(read_file("subject,body\n" + rows).titles) == {""}


def test_record_without_text_is_kept(read_file):
    assert read_file("id,title,text\n1,,\n2,B,b\n").ids == ["1", "2"]


def test_column_options_override_inference(read_file):
    result = read_file(build_csv(), title_field="SHELF", text_fields=["Title", "abstract"], id_field="date")

    assert result.documents[2][:3] == ("2022-11-30", "A", "Glass\n\nSand and soda melt together.")


def test_missing_option_column_is_reported(read_file):
    assert "no column “abstrct”" in read_file(build_csv(), text_fields=["abstrct"]).messages


def test_inspect_reports_layout_or_error(tmp_path):
    (tmp_path / "a").write_text(build_csv(), encoding="utf-8")
    (tmp_path / "b").touch()

    valid_layout, empty_layout = inspect_sources(
        [InputSource(tmp_path / "a", "a.csv"), InputSource(tmp_path / "b", "b.csv")], ReadOptions()
    )

    assert valid_layout.columns == ("title", "abstract", "authors", "date", "shelf")
    assert (
        valid_layout.format,
        valid_layout.title_field,
        valid_layout.text_fields,
        valid_layout.date_field,
    ) == (
        "CSV",
        "title",
        ("abstract",),
        "date",
    )
    assert empty_layout.problem == "The file is empty."


def test_all_sheets_except_notes_are_read(read_file):
    sheets = {
        "About": {"A1": "Exported on Monday"},
        "Books": {"B2": "Title", "C2": "Year", "B3": "Rivers", "C3": 1999},
        "Empty": {},
        "Maps": {"A1": "Id", "B1": "Title", "A2": 7, "B2": "Coasts"},
    }
    result = read_file(build_xlsx(sheets))

    assert result.titles == ["Rivers", "Coasts"]
    assert (result.records[0].metadata["date"], result.ids[1]) == ("1999", "7")
    assert result.records[0].where == "export.dat, sheet Books, row 3"
    assert "Exported on Monday" in result.messages


def test_sheet_with_distant_cell_is_rejected(read_file):
    assert "stray cells" in read_file(build_xlsx({"S": {"A1": "Title", "XFD1048576": "x"}})).reasons


def test_parquet_values_are_converted_to_json(read_file):
    import pyarrow as pa
    import pyarrow.parquet as pq

    row = {
        "id": 7,
        "title": "A",
        "date": datetime.date(2020, 2, 3),
        "score": float("nan"),
        "place": {"city": "Oslo"},
    }
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([row]), buffer)

    assert read_file(buffer.getvalue()).documents == [
        ("7", "A", "", {"date": "2020-02-03", "score": None, "place.city": "Oslo"})
    ]


def test_headerless_single_column_keeps_all_rows(read_file):
    assert len(read_file("A first sentence is here.\nA second one, with a comma.\n", "a.csv").records) == 2


def test_short_summary_column_is_inferred_as_title(read_file):
    record = read_file(
        "summary,opinion\nGreat kettle,It boils quickly and looks good on the counter\n", "a.csv"
    ).single_record

    assert (record.title, record.text[:8]) == ("Great kettle", "It boils")
