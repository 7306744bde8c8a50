"""RIS and BibTeX, as the import translators of Zotero interpret them."""

import json

import pymarc
import pytest

from scattergather.exploration.steps.formats.creators import parse_name
from tests.app.exploration.steps.test_exports import parse_export, write_export


def convert_file(content, format_name):
    records = parse_export(content if isinstance(content, bytes) else content.encode(), "dat")
    rows = [
        {"id": record.id, "title": record.title, "text": record.text, **record.metadata} for record in records
    ]
    return write_export(format_name, rows).decode()


def build_marc(leader_type, *fields):
    record = pymarc.Record(leader=f"00000n{leader_type} a2200000   4500")
    for tag, subfields in [("245", {"a": "Owls"}), *fields]:
        record.add_field(pymarc.Field(tag, subfields=[pymarc.Subfield(*item) for item in subfields.items()]))
    return record.as_marc()


@pytest.mark.parametrize(
    ("content", "ris_type", "entry_type"),
    [
        (build_marc("am", ("490", {"a": "Conference guides"})), "BOOK", "book"),
        (build_marc("am", ("502", {"a": "Thesis (Ph. D.)"})), "THES", "phdthesis"),
        (build_marc("am", ("088", {"a": "TR-7"})), "RPRT", "techreport"),
        (build_marc("ab", ("773", {"t": "Ibis"})), "JOUR", "article"),
        (build_marc("em"), "MAP", "misc"),
        ('[{"title": "Owls", "source": "Guides", "marc_008": "x"}]', "BOOK", "book"),
        ("TY  - THES\nTI  - Owls\nER  - \n", "THES", "phdthesis"),
        ("TY  - RPRT\nTI  - Owls\nT2  - Notes\nER  - \n", "RPRT", "techreport"),
        ("TY  - EDBOOK\nTI  - Owls\nER  - \n", "EDBOOK", "book"),
        ("@mastersthesis{k, title={Owls}}", "THES", "mastersthesis"),
        ("@techreport{k, title={Owls}, type={Memo}}", "RPRT", "techreport"),
        ("@dataset{k, title={Owls}}", "DATA", "misc"),
        ("%0 Book Section\n%T Owls\n%B Birds\n", "CHAP", "incollection"),
        ("Key,Item Type,Title\nX1,thesis,Owls\n", "THES", "phdthesis"),
        ('[{"title": "Owls", "type": "paper-conference"}]', "CPAPER", "inproceedings"),
        ('[{"title": "Owls", "type": ["Case Reports", "Journal Article"]}]', "JOUR", "article"),
        ('[{"title": "Owls", "type": "Book Review", "journal": "Ibis"}]', "JOUR", "article"),
    ],
)
def test_type_is_kept_from_import_to_export(content, ris_type, entry_type):
    assert convert_file(content, "ris").startswith(f"TY  - {ris_type}\r\n")
    assert convert_file(content, "bibtex").startswith(f"@{entry_type}{{")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Ada King Byron", ("Byron", "Ada King", "")),
        ("Byron, Ada", ("Byron", "Ada", "")),
        ("J. R. Smith", ("Smith", "J. R.", "")),
        ("van der Berg JA", ("van der Berg", "JA", "")),
        ("Smith J.-P.", ("Smith", "J.-P.", "")),
        ("Ludwig van Beethoven", ("van Beethoven", "Ludwig", "")),
        ("Martin Luther King, Jr.", ("King", "Martin Luther", "Jr.")),
        ("King, Jr., Martin", ("King", "Martin", "Jr.")),
        ("Center, Ann", ("Center", "Ann", "")),
        ("World Health Organization", ("World Health Organization", "", "")),
        ("University of Wales, Bangor", ("University of Wales, Bangor", "", "")),
        ("王小明", ("王小明", "", "")),
    ],
)
def test_name_is_divided(name, expected):
    assert parse_name(name) == expected


def test_book_keeps_its_editors_and_organizations():
    entry = (
        "@book{k, title={Owls}, author={{Barn Owls} and Ada Byron}, editor={Mary Shelley}, address={Bath}}"
    )

    ris = convert_file(entry, "ris")

    assert "AU  - Barn Owls\r\nAU  - Byron, Ada\r\nA3  - Shelley, Mary\r\n" in ris
    assert "CY  - Bath\r\n" in ris
    assert "author = {{Barn Owls} and Byron, Ada}" in convert_file(entry, "bibtex")
    assert "editor = {Shelley, Mary}" in convert_file(ris, "bibtex")


def test_marc_record_has_its_editor_and_one_note():
    fields = [
        ("110", {"a": "Barn Owls"}),
        ("700", {"a": "Byron, Ada,", "e": "editor."}),
        ("500", {"a": "Index."}),
    ]

    lines = convert_file(build_marc("am", *fields, ("300", {"a": "90 p."})), "ris").split("\r\n")

    assert [line for line in lines if line.startswith("A")] == ["AU  - Barn Owls", "A3  - Byron, Ada"]
    [note] = [line for line in lines if line.startswith("N1")]
    assert note.startswith("N1  - Index. | ") and "marc_300: 90 p." in note


def test_bibtex_uses_the_escapes_that_zotero_decodes():
    bibtex = convert_file(json.dumps([{"title": "$5 for ~2^3 {a}", "text": "Open {"}]), "bibtex")

    assert r"title = {\$5 for \~{}2\^{}3 \{a\}}" in bibtex
    assert r"abstract = {Open \textbraceleft{}}" in bibtex


def test_openalex_work_has_volume_and_pages():
    work = {"title": "Owls", "biblio": {"volume": "7", "issue": None, "first_page": "3", "last_page": "9"}}

    assert "VL  - 7\r\nSP  - 3\r\nEP  - 9\r\n" in convert_file(json.dumps([work]), "ris")


@pytest.mark.parametrize(
    ("content", "ris_lines", "bibtex_text"),
    [
        ("@techreport{k, title={Owls}, number={R-7}, isbn={978-1}}", ["SN  - R-7"], "isbn = {978-1}"),
        ("TY  - RPRT\nTI  - Owls\nSN  - R-7\nER  - \n", ["SN  - R-7"], "number = {R-7}"),
        ("@patent{k, title={Owls}, number={US1}}", ["SN  - US1"], "number = {US1}"),
        (
            "@book{k, title={Owls}, number={4}, location={Oslo}}",
            ["M1  - 4", "CY  - Oslo"],
            "address = {Oslo}",
        ),
        ('[{"title": "Owls", "type": "thesis", "genre": "MSc thesis"}]', ["TY  - THES"], "@mastersthesis"),
        ('[{"title": "Owls", "author": [{"literal": "Barn Owls"}]}]', ["AU  - Barn Owls"], "{{Barn Owls}}"),
        ("Title,Authors\nOwls,Statistics Canada\n", ["AU  - Statistics Canada"], "{{Statistics Canada}}"),
    ],
)
def test_fields_have_the_tags_of_their_type(content, ris_lines, bibtex_text):
    ris = convert_file(content, "ris")

    assert set(ris_lines) <= set(ris.splitlines())
    assert ris.count("SN  - ") <= 1
    assert bibtex_text in convert_file(content, "bibtex")
