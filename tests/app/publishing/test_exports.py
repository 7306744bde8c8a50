"""Tree exports that contain documents, parsed with csv and pymarc."""

import csv
import io
import unicodedata

import pymarc
import pytest
from pyroaring import BitMap

from scattergather.documents.services.collections import create_collection
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.errors import ConflictError
from scattergather.publishing.services import marc_records
from scattergather.publishing.services.exports import export_tree
from scattergather.publishing.services.marc_records import MarcSubjectField
from scattergather.readers.formats.marc_encodings import MarcDecoder
from scattergather.topics.services.outlines import parse_outline
from scattergather.topics.services.trees import create_tree
from scattergather.topics.snapshots import Snapshot, TopicState
from tests.app.factories import import_bytes
from tests.app.release_factories import (
    BREAD,
    COMETS,
    SKY,
    SOUP,
    URI_BASE,
    apply_edit,
    create_publishable_tree,
)
from tests.shared_data import get_shared_path


def export_bytes(tree, format):
    return b"".join(export_tree(tree, format))


def test_tables_outline_and_annif_files_follow_the_placements(collection):
    tree = create_publishable_tree(collection)
    apply_edit(tree, "rename", topic=SKY, label="=Sky")
    apply_edit(tree, "file", topic=BREAD, documents=[0], keep=True)
    set_withdrawn(collection, [1], True)
    collection.refresh_from_db()

    rows = list(csv.DictReader(io.StringIO(export_bytes(tree, "csv").decode())))
    assert len(rows) == 60 and "doc-1" not in {row["id"] for row in rows}
    assert [(row["id"], row["topic_uri"], row["path"]) for row in rows[:2]] == [
        ("doc-0", f"{URI_BASE}{COMETS}", "'=Sky > Comets"),
        ("doc-0", f"{URI_BASE}{BREAD}", "Food > Bread"),
    ]
    assert (rows[1]["placed"], rows[2]["placed"], rows[-1]["topic_status"]) == (
        "pinned",
        "automatic",
        "proposed",
    )

    outline = parse_outline(export_bytes(tree, "outline").decode(), "en").values()
    assert [(topic.get_label("en"), topic.parent) for topic in outline] == [
        ("=Sky", None), ("Comets", 1), ("Galaxies", 1), ("Food", None), ("Bread", 4), ("Soup", 4),
    ]  # fmt: skip

    vocabulary = [line.split("\t") for line in export_bytes(tree, "annif-vocabulary").decode().splitlines()]
    assert vocabulary[:2] == [[f"<{URI_BASE}1>", "=Sky"], [f"<{URI_BASE}2>", "Comets", "1.1"]]
    training = [line.split("\t") for line in export_bytes(tree, "annif-training").decode().splitlines()]
    first = collection.get_documents().get(number=0)
    assert len(training) == 59
    assert training[0] == [f"{first.title} {first.text}", f"<{URI_BASE}{COMETS}> <{URI_BASE}{BREAD}>"]
    with pytest.raises(ConflictError, match="imported from MARC"):
        export_tree(tree, "marc")


def build_marc_record(number, note="A note."):
    marc_record = pymarc.Record(force_utf8=True)
    marc_record.add_field(pymarc.Field("001", data=f"r{number}"))
    for tag, text in (("245", f"Étude {number}"), ("500", note), ("650", "Older subject"), ("700", "Writer")):
        marc_record.add_field(pymarc.Field(tag, pymarc.Indicators(" ", "0"), [pymarc.Subfield("a", text)]))
    return marc_record


def serialize_marcxml(records):
    return b"<collection>" + b"".join(map(pymarc.record_to_xml, records)) + b"</collection>"


def parse_marc(data, format):
    return (
        pymarc.parse_xml_to_array(io.BytesIO(data)) if format == "marcxml" else list(pymarc.MARCReader(data))
    )


@pytest.mark.parametrize("source", ["marc", "marcxml"])
def test_marc_records_gain_their_ratified_topics_and_nothing_else(owner, source):
    collection, records = (
        create_collection(owner.user, "Catalogue"),
        [build_marc_record(number) for number in range(4)],
    )
    content = (
        serialize_marcxml(records) if source == "marcxml" else b"".join(item.as_marc() for item in records)
    )
    import_bytes(collection, content, "records.xml" if source == "marcxml" else "records.mrc")
    topics = [
        TopicState(1, {"en": "Þings 彗星"}, status="ratified", automatic=BitMap([0])),
        TopicState(2, {"en": "Proposed below"}, 1, automatic=BitMap([0, 1])),
        TopicState(3, {"en": "Proposed"}, automatic=BitMap([2])),
    ]
    tree = create_tree(collection, None, Snapshot("T", {item.id: item for item in topics}, uri_base=URI_BASE))
    added_field = f"=650  \\7$aÞings 彗星$2local$0{URI_BASE}1"
    for format in ("marc", "marcxml"):
        results = parse_marc(export_bytes(tree, format), format)
        for number, (before, after) in enumerate(zip(records, results, strict=True)):
            fields = list(map(str, before.fields))
            assert list(map(str, after.fields)) == fields[:4] + [added_field] * (number < 2) + fields[4:]
    assert export_bytes(tree, "marc").endswith(records[2].as_marc() + records[3].as_marc())
    first_record = export_bytes(tree, "marc").split(b"\x1d")[0] + b"\x1d"
    assert (
        marc_records.serialize_iso_2709(first_record, [MarcSubjectField("Renamed", f"{URI_BASE}1")])
        == first_record
    )


def test_a_record_too_long_for_iso_2709_is_reported_before_the_download_starts(owner):
    collection = create_collection(owner.user, "Catalogue")
    import_bytes(
        collection,
        serialize_marcxml([build_marc_record(0), build_marc_record(1, "long " * 2500)]),
        "records.xml",
    )
    tree = create_publishable_tree(collection)
    with pytest.raises(ConflictError, match=r"r1 is too long.*MARCXML"):
        export_tree(tree, "marc")
    assert len(parse_marc(export_bytes(tree, "marcxml"), "marcxml")) == 2


def test_a_marc_8_record_gets_its_heading_in_marc_8():
    original = build_marc_record(0).as_marc().replace("É".encode(), b"\xe2E")
    original = original[:9] + b" " + original[10:]
    result = marc_records.serialize_iso_2709(original, [MarcSubjectField("Łódź Ω", f"{URI_BASE}{SOUP}")])
    assert b"\x1fa\xa1\xe2od\xe2z &#x03A9;\x1f" in result and result[9:10] == b" "


def test_real_records_keep_every_byte_and_their_character_set():
    paths = sorted(get_shared_path("formats/marc21").iterdir())
    subject = MarcSubjectField("Économie Москва", f"{URI_BASE}1")
    for path in paths:
        for original in [
            item.lstrip() + b"\x1d" for item in path.read_bytes().split(b"\x1d") if item.strip()
        ]:
            result = marc_records.serialize_iso_2709(original, [subject])
            before, after = (item.split(b"\x1e")[1:] for item in (original, result))
            (new_field,) = [field for field in after if field not in before]
            assert sorted(after) == sorted([*before, new_field]), path.name
            heading = MarcDecoder(result).select_decoder(result)(new_field.split(b"\x1f")[1][1:])
            assert unicodedata.normalize("NFC", heading).endswith("conomie Москва"), path.name
            parsed = pymarc.Record(result, to_unicode=False)
            (field,) = [item for item in parsed.fields if subject.uri.encode() in item.as_marc()]
            assert field.tag == ("606" if "unimarc" in path.name else "650")
            (converted,) = pymarc.parse_xml_to_array(
                io.BytesIO(marc_records.serialize_marcxml(original, [subject]))
            )
            assert [item.tag for item in converted.fields] == [item.tag for item in parsed.fields]
