"""The right answers for the inputs in the shared directory `cases`."""

import json
import os
import subprocess
import sys

import pytest

from tests.shared_data import get_shared_path

FIRST_ANSWER = "The evening buses are always late and the shelter leaks when it rains."
DATES = ["2025-03-14", "2025-03-15", "2025-03-16", "2025-03-17"]


@pytest.fixture
def read_case(read_paths):
    return lambda name: read_paths([get_shared_path(f"cases/{name}")])


@pytest.mark.parametrize("name", ["zotero-attachments.rdf", "zotero-mixed.rdf"])
def test_zotero_export_gives_its_works(name, read_case):
    result = read_case(name)

    assert [title.split()[0] for title in result.titles] == ["Moss", "Otter", "Kiln"]
    assert [record.metadata["authors"] for record in result.records] == [
        [f"Example{key}, A."] for key in "ABC"
    ]
    assert "Attachment" in result.messages


@pytest.mark.parametrize("name", ["qualtrics", "surveymonkey", "survey-address", "survey-preference"])
def test_survey_gives_one_dated_document_for_each_response(name, read_case):
    result = read_case(f"{name}.csv")

    assert [record.metadata["date"] for record in result.records] == DATES
    assert (result.records[0].title, result.records[0].text, result.notices) == ("", FIRST_ANSWER, [])
    assert not any(name.startswith("column") for name in result.records[0].metadata)


def test_google_form_has_whole_dates_and_all_open_answers(read_case):
    records = read_case("google-forms.csv").records

    assert [record.metadata["date"] for record in records] == DATES
    assert [answer.split()[1] for answer in records[0].text.split("\n\n")] == ["staff", "evening", "cafe"]


def test_web_of_science_table_needs_no_record_type(read_case):
    record = read_case("wos-no-pt.csv").records[1]

    assert record.id == "WOS:000000000001"
    assert [record.metadata[name] for name in ("authors", "date", "doi")] == [
        ["Example, Ann"],
        "2021",
        "10.5555/w1",
    ]


def test_markup_is_removed(read_case):
    assert [(record.title, record.text) for record in read_case("markup.ris").records] == [
        ("Uptake of CO2 by Sphagnum lawns", "Peat lawns absorbed CO2 in spring (p < 0.05)."),
        ("Nitrate in wells", "Shallow wells held more NO3 than deep ones."),
        ("Frost and vines", "Vines died where T < 4 and humidity > 80 for a week."),
    ]


def test_latex_math_is_linearized(read_case):
    first, _, third = read_case("latex.bib").records

    assert (first.title, first.metadata["authors"]) == ("Cold traps near Košice", ["Vzorček, A."])
    assert all(phrase in third.text for phrase in ("as √t with", "a share of 1/2 at", "in ∼50 runs"))


def test_slack_export_gives_dated_plain_messages(read_case):
    assert [(record.metadata["date"], record.text) for record in read_case("slack.zip").records] == [
        ("2025-03-14", "@Desk Two the lift is stuck again & the alarm rings"),
        ("2025-03-14", "An engineer is booked, see the ticket"),
        ("2025-03-15", "The lift works again this morning"),
    ]


@pytest.mark.parametrize(
    ("name", "title", "phrase"),
    [
        ("hyphens.pdf", "Harbour report", "committee asked for a long-term plan for the breakwater"),
        ("tei.xml", "The Ferry at Dusk", "against the tide,\nand gulls"),
        ("outlook.msg", "Boiler inspection on Friday", "inspect the school boiler"),
        ("minutes.odt", "Allotment minutes", "repair the water butts"),
        ("guide.epub", "A Guide to Ponds", "with sand.\n\nPlanting"),
        ("slides.pptx", "Recycling plan", "Glass will be collected"),
        ("letter.rtf", "The café will close for painting in May.", "The café will close"),
    ],
)
def test_file_is_one_document(name, title, phrase, read_case):
    record = read_case(name).single_record

    assert record.title == title
    assert phrase in record.text


def run_command(*arguments, **variables):
    command = [sys.executable, "-m", "scattergather", *map(str, arguments), "--json"]
    return json.loads(
        subprocess.run(command, env=os.environ | variables, capture_output=True, check=True).stdout
    )


def test_json_is_utf8_in_an_ascii_locale(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("title,text\nCafé hours,The crèche opens at eight.\n", encoding="utf-8")

    output = run_command("preview", path, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")

    assert output["documents"][0]["title"] == "Café hours"


def test_markup_does_not_split_clusters():
    clusters = run_command("cluster", get_shared_path("cases/html-abstracts.csv"), "--clusters", 2)[
        "clusters"
    ]

    subjects = [[source_id.partition("-")[0] for source_id in cluster["ids"]] for cluster in clusters]
    assert sorted(subjects) == [["mites"] * 12, ["queens"] * 12]
