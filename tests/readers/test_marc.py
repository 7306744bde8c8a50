import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergather.readers import build_clustering_text


def build_marc_record(*fields, coding=b"a"):
    """Return an ISO 2709 record with `fields` such as b"24510$aTitle"."""
    directory = data = b""
    for field in fields:
        content = field[3:].replace(b"$", b"\x1f") + b"\x1e"
        directory += b"%s%04d%05d" % (field[:3], len(content), len(data))
        data += content
    base = 25 + len(directory)
    return b"%05dnam %s22%05d   4500%s\x1e%s\x1d" % (base + len(data) + 1, coding, base, directory, data)


def build_book_record(title, coding=b"a"):
    return build_marc_record(b"24510$a" + title, coding=coding)


def test_record_maps_to_document_and_keeps_original_bytes(read_file):
    marc_bytes = build_marc_record(
        b"00142",
        b"003XyZ",
        b"1001 $aByron, Ada,$d1815-1852.",
        b"24510$aRivers :$ba history /$cAda Byron.",
        b"260  $bThe Press,$cc1843.",
        b"650 0$aSalmon$zNorway.",
        b"999  $alocal",
    )
    record = read_file(marc_bytes).single_record

    assert (record.id, record.title, record.original) == ("(XyZ)42", "Rivers : a history", marc_bytes)
    assert [record.metadata[key] for key in ("authors", "date", "marc_999")] == [
        ["Byron, Ada"],
        "1843",
        "local",
    ]
    assert (
        build_clustering_text(record.title, record.text, record.metadata)
        == "Rivers : a history\n\nSalmon -- Norway"
    )


@given(
    st.lists(
        st.tuples(st.integers(0, 99_999), st.sampled_from([b"", b"\n", b"\r\n"])), min_size=1, max_size=5
    )
)
def test_wrong_lengths_and_line_endings_are_tolerated(read_file, faults):
    records = [
        b"%05d%s%s" % (length, build_book_record(b"Book %d" % index)[5:], line_ending)
        for index, (length, line_ending) in enumerate(faults)
    ]

    assert read_file(b"".join(records)).titles == [f"Book {index}" for index in range(len(faults))]


def test_missing_terminator_is_tolerated(read_file):
    assert read_file(build_book_record(b"One")[:-1] + build_book_record(b"Two")).titles == ["One", "Two"]


@pytest.mark.parametrize("index", [0, 1])
def test_corrupt_record_does_not_affect_others(index, read_file):
    records = [build_book_record(b"Book %d" % number) for number in range(7)]
    records[index] = b"?" + records[index][20:]
    result = read_file(b"".join(records))

    assert len(result.records) == 6
    assert [rejection.where for rejection in result.rejections] == [f"export.dat, record {index + 1}"]


def test_truncated_record_is_rejected(read_file):
    result = read_file(build_book_record(b"One") + build_book_record(b"A longer title")[:-6])

    assert (result.titles, len(result.rejections)) == (["One"], 1)


@pytest.mark.parametrize("coding", [b"a", b" "])
@pytest.mark.parametrize(
    ("title", "encoded_title"),
    [
        ("Société générale", "Société générale".encode()),
        ("Société générale", "Socie\u0301te\u0301 ge\u0301ne\u0301rale".encode()),
        ("Société générale", b"Soci\xe2et\xe2e g\xe2en\xe2erale"),
        ("Société générale à Paris", "Société générale à Paris".encode("cp1252")),
        ("Основы гидравлики", "Основы гидравлики".encode("cp1251")),
    ],
)
def test_encoding_is_detected_regardless_of_leader(title, encoded_title, coding, read_file):
    assert read_file(build_book_record(encoded_title, coding)).single_record.title == title


def test_unimarc_tags_and_character_set_are_supported(read_file):
    marc_bytes = build_marc_record(
        b"100  $a19990101d1998    m  y0frey0103    ba",
        b"2001 $a\x88L'\x89\xc2et\xc2e$eroman",
        b"330  $aUn livre.",
        b"606  $aSaisons$yFrance",
        b"700 1$aRoux$bAnne",
    )
    record = read_file(marc_bytes).single_record

    assert (record.title, record.text) == ("L'été : roman", "Un livre.")
    assert [record.metadata[key] for key in ("authors", "date", "subjects")] == [
        ["Roux, Anne"],
        "1998",
        ["Saisons -- France"],
    ]
