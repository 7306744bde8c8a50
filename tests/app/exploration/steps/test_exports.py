import io
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from scattergather import readers
from scattergather.documents.services.collections import create_collection
from scattergather.errors import UserError
from scattergather.exploration.steps.formats import FORMATS
from scattergather.exploration.steps.formats.records import STANDARD_COLUMNS, ExportSource
from scattergather.readers.values import normalize_text
from tests import samples
from tests.app.factories import import_bytes, read_content, start_step

EDGE_CASE_RECORDS = [
    {
        "id": "Müller 2001/α",
        "title": r"100% of {braces} & $maths$ -- a_b ^ ~ \input{secrets} ``quoted'' <b>",
        "text": "One line.\nER  - \nTY  - JOUR\n\n@article{x, _x000D_ 日本語 😀",
        "authors": ["Müller, Jörg", "Food and Agriculture Organization"],
        "date": "2001-03-15",
        "source": "Proceedings of the Owl Workshop",
        "subjects": ["owls", "night"],
        "url": "https://example.org/a_b?c=1&d=%20#e",
        "cluster": "their own",
    },
    {
        "id": "plain-two",
        "title": "=SUM(A1)",
        "text": "- Owls hunt mice at night.",
        "date": "1999",
        "pages": 12,
    },
]


def parse_export(content, extension):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"export.{extension}")
        path.write_bytes(content)
        return [
            item
            for item in readers.read_sources(readers.list_sources([path]))
            if not isinstance(item, readers.Notice)
        ]


def write_export(name, records):
    records = [dict.fromkeys(STANDARD_COLUMNS) | record for record in records]
    return b"".join(
        FORMATS[name].write(ExportSource(len(records), lambda: [records], lambda: list(records[0])))
    )


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_round_trips_ids_fields_and_cluster_path(owner, name):
    collection = create_collection(owner.user, "Odd", "odd")
    import_bytes(collection, samples.to_json_lines(EDGE_CASE_RECORDS))
    step = start_step(owner.user, collection, groups=1)
    owner.call_api("POST", "/collections/odd/tags", {"name": "keep", "step": step.pk})
    content = read_content(owner.browser.get(f"/steps/{step.pk}/export?format={name}"))
    records = sorted(parse_export(content, FORMATS[name].extension), key=lambda record: record.id)
    for record, original in zip(records, EDGE_CASE_RECORDS, strict=True):
        assert record.metadata.get("source_id", record.id) == original["id"]
        assert (record.title, normalize_text(record.text)) == (
            original["title"],
            normalize_text(original["text"]),
        )
        for field in ("authors", "date", "source", "subjects", "url"):
            assert record.metadata.get(field) == original.get(field)
        assert "All › " in str(record.metadata) and "keep" in str(record.metadata)
    assert "their own" in str(records[0].metadata)


def test_a_cluster_a_selection_and_a_tag_are_exported_separately(owner, step):
    def get_exported_ids(path):
        return [record.id for record in parse_export(read_content(owner.browser.get(path)), "csv")]

    listed_documents = owner.call_api("GET", f"/steps/{step.pk}/clusters/2/documents")["documents"]
    assert get_exported_ids(f"/steps/{step.pk}/export?cluster=2") == [
        document["id"] for document in listed_documents
    ]
    assert set(get_exported_ids(f"/steps/{step.pk}/export?number=7&number=3")) == {"doc-3", "doc-7"}
    tag = owner.call_api("POST", "/collections/shelf/tags", {"name": "两个", "ids": ["doc-9", "doc-5"]})[
        "tag"
    ]
    assert get_exported_ids(f"/collections/shelf/tags/{tag}/export") == ["doc-5", "doc-9"]


@pytest.mark.parametrize("name", ["xlsx", "jsonl", "ris", "bibtex"])
@given(words=st.lists(st.text("ab é\\{}%$&#_~^-`'\"@=,;<>", min_size=1), min_size=1, max_size=4))
def test_any_title_round_trips(name, words):
    title = normalize_text(f"Owls {' '.join(words)} end")
    [record] = parse_export(
        write_export(name, [{"id": "one-a", "title": title, "text": "Text."}]), FORMATS[name].extension
    )
    assert record.title == title


def test_a_workbook_has_no_formula_and_loses_no_long_text():
    text = "😀 owl\x07 " * 12_000 + "end"
    content = write_export("xlsx", [{"id": "007", "title": "=1+1", "text": text, "big": 2**60}])
    header, row = (
        CalamineWorkbook.from_filelike(io.BytesIO(content))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    cells = dict(zip(header, row, strict=True))
    assert (cells["id"], cells["title"], cells["big"]) == ("007", "=1+1", str(2**60))
    assert "".join(value for name, value in cells.items() if name.startswith("text")) == text
    assert max(len(value.encode("utf-16-le")) for value in row) <= 2 * 32_767
    with pytest.raises(UserError, match="CSV"):
        FORMATS["xlsx"].write(ExportSource(2**20, list, list))


def read_workbook(content):
    """Return the rows as dictionaries, with each overflow column appended to its own column."""
    header, *rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(content))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert len(set(header)) == len(header)
    records = [{} for _ in rows]
    for record, row in zip(records, rows, strict=True):
        for name, value in zip(header, row, strict=True):
            assert len(str(value).encode("utf-16-le")) <= 2 * 32_767
            column = re.sub(r"_continued_\d+$", "", name)
            record[column] = (
                record[column] + value if column in record and value else record.get(column, value)
            )
    return records


@given(
    column=st.sampled_from(["id", "title", "text", "reader_notes", "abstract"]),
    unit=st.sampled_from(["a", "😀", "a😀", "_x0041_", "<&"]),
    lengths=st.lists(st.sampled_from([1, 16_383, 16_384, 32_767, 32_768, 70_000]), min_size=1, max_size=3),
)
def test_a_workbook_preserves_long_values_in_any_field(column, unit, lengths):
    values = [(unit * length)[:length] for length in lengths]
    references = [f"Reference {number}" for number in range(4000)]
    records = [{"text": "", column: value, "references": references, "year": 1999} for value in values]
    exported = read_workbook(write_export("xlsx", records))
    assert [record[column] for record in exported] == values
    assert {(record["references"], record["year"]) for record in exported} == {("; ".join(references), 1999)}


def test_an_overflow_column_does_not_take_the_name_of_a_field():
    content = write_export("xlsx", [{"text": "a" * 32_767 + "end", "text_continued_1": "imported"}])
    header, row = (
        CalamineWorkbook.from_filelike(io.BytesIO(content))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert (header[-2:], row[-2:]) == (["text_continued_1", "text_continued_2"], ["imported", "end"])


@pytest.mark.parametrize("name", FORMATS)
def test_personal_notes_are_exported_only_on_request(owner, step, name):
    for text, shared in (("Confidential", False), ("Agreed", True)):
        owner.call_api("POST", "/collections/shelf/notes", {"text": text, "shared": shared, "ids": ["doc-5"]})
    tag = owner.call_api("POST", "/collections/shelf/tags", {"name": "keep", "ids": ["doc-5"]})["tag"]
    for client, prefix in ((owner.browser, ""), (owner.api_client, "/api/v1")):
        for path in (f"/steps/{step.pk}/export", f"/collections/shelf/tags/{tag}/export"):
            for query, expected in (
                ("", False),
                ("&personal_notes=false", False),
                ("&personal_notes=true", True),
            ):
                content = read_content(client.get(f"{prefix}{path}?format={name}{query}"))
                text = str(read_workbook(content) if name == "xlsx" else content)
                assert ("Confidential" in text, "Agreed" in text) == (expected, True), (prefix, path, query)


def test_an_export_is_complete_when_its_version_is_removed_before_the_first_read(owner, collection, step):
    response = owner.browser.get(f"/steps/{step.pk}/export?format=jsonl")
    for edition in (1, 2):
        import_bytes(
            collection,
            samples.to_json_lines({**record, "edition": edition} for record in samples.generate_records()),
        )
    assert read_content(response).count(b'"edition":2') == 120
