"""The CSV and XLSX exports of a tree."""

import csv
import io

import pytest
from pyroaring import BitMap
from python_calamine import CalamineWorkbook

from scattergather.documents.services.collections import create_collection
from scattergather.publishing.services.exports import export_tree, list_available_formats
from scattergather.topics.services.trees import create_tree
from scattergather.topics.snapshots import Snapshot, TopicState
from tests import samples
from tests.app.factories import import_bytes
from tests.shared_data import get_shared_path

COLUMNS = ["id", "topic_uri", "path", "title", "topic_status", "placed", "text"]


def read_table(tree, format):
    content = b"".join(export_tree(tree, format))
    if format == "csv":
        return list(csv.reader(io.StringIO(content.decode())))
    return (
        CalamineWorkbook.from_filelike(io.BytesIO(content))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_rows_have_the_text_and_the_imported_fields(owner, format):
    collection = create_collection(owner.user, "Notes", "notes")
    records = [
        {"id": "a", "title": "Comets", "text": "=Ice,\nand dust", "path": "/a", "authors": ["Ann", "Bo"]},
        {"id": "b", "title": "Bread", "text": "Flour and yeast", "shelf": "B2"},
        {"id": "c", "title": "Unfiled", "text": "Nothing", "other": "omitted"},
    ]
    import_bytes(collection, samples.to_json_lines(records))
    topics = {
        1: TopicState(1, {"en": "Sky"}, automatic=BitMap([0])),
        2: TopicState(2, {"en": "All"}, pinned=BitMap([0, 1])),
    }
    header, *rows = read_table(create_tree(collection, owner.user, Snapshot("Subjects", topics)), format)

    assert header[:7] == COLUMNS and sorted(header[7:]) == ["authors", "original_path", "shelf"]
    first, second, third = (dict(zip(header, row, strict=True)) for row in rows)
    assert first["text"] == second["text"] == ("'" if format == "csv" else "") + "=Ice,\nand dust"
    assert (first["path"], first["original_path"], first["authors"]) == ("Sky", "/a", "Ann; Bo")
    assert (third["id"], third["placed"], third["shelf"], third["authors"]) == ("b", "pinned", "B2", "")
    assert read_table(create_tree(collection, owner.user, Snapshot("Empty", {})), format) == [COLUMNS]


def test_marc_formats_are_offered_only_with_marc_records(collection):
    assert not {"marc", "marcxml"} & list_available_formats(collection).keys()
    path = min(get_shared_path("formats/marc21").iterdir())
    import_bytes(collection, path.read_bytes(), path.name)
    assert {"marc", "marcxml", "csv"} <= list_available_formats(collection).keys()
