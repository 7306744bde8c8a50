import json

import pytest

from tests.readers.survey_samples import (
    CHANGES,
    LIKES,
    RESPONSES,
    VISITS,
    build_csv,
    build_google_form,
    build_qualtrics_rows,
    build_surveymonkey_export,
)
from tests.readers.test_tables import build_xlsx

JOINED_ANSWERS = ["\n\n".join(filter(None, response[1:])) for response in RESPONSES]
EXPORTS = {
    "google": build_google_form(),
    "qualtrics": build_csv(build_qualtrics_rows()),
    "qualtrics-tsv": build_csv(build_qualtrics_rows(), "\t").encode("utf-16"),
    "qualtrics-xlsx": build_xlsx(
        {
            "Sheet0": {
                f"{column}{number}": cell
                for number, row in enumerate(build_qualtrics_rows(has_import_ids=False), 1)
                for column, cell in zip("ABCDE", row, strict=True)
            }
        }
    ),
    "qualtrics-legacy": build_csv(
        [
            ("V8", "V1", "Q1", "Q2", "Q3"),
            ("StartDate", "ResponseID", VISITS, LIKES, CHANGES),
            *build_qualtrics_rows()[3:],
        ]
    ),
    "surveymonkey": build_surveymonkey_export(),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_open_answers_are_the_text_and_closed_answers_are_fields(tool, read_file):
    result = read_file(EXPORTS[tool], "survey.csv")

    assert [(record.title, record.text) for record in result.records] == [
        ("", text) for text in JOINED_ANSWERS
    ]
    assert [record.metadata["date"] for record in result.records] == [f"2025-03-1{day}" for day in range(4)]
    assert result.records[1].metadata[VISITS.lower()] == "Every single day"
    assert result.records[1].metadata[LIKES.lower()] == RESPONSES[1][1]
    assert not result.notices


@pytest.mark.parametrize(("tool", "name"), [("google", CHANGES), ("qualtrics", CHANGES), ("qualtrics", "Q3")])
def test_choosing_one_question_keeps_the_ids(tool, name, read_file):
    result = read_file(EXPORTS[tool], "survey.csv", text_fields=[name])

    assert [record.text for record in result.records] == [response[2] for response in RESPONSES]
    assert result.ids == read_file(EXPORTS[tool], "survey.csv").ids


def test_separate_answers_have_their_question_and_the_closed_answers(read_file):
    result = read_file(EXPORTS["qualtrics"], "survey.csv", separate_answers=True)

    assert result.ids == ["R_0x#4", "R_0x#5", "R_1x#4", "R_1x#5", "R_2x#4", "R_3x#4", "R_3x#5"]
    answer = result.records[3]
    assert (answer.text, answer.metadata["survey_question"]) == (RESPONSES[1][2], CHANGES.lower())
    assert answer.metadata[VISITS.lower()] == "Every single day"
    assert LIKES.lower() not in answer.metadata


def test_ticked_options_are_one_list(read_file):
    records = read_file(EXPORTS["surveymonkey"], "survey.csv").records

    assert [record.metadata["rooms used"] for record in records[:2]] == [["Study"], ["Cafe", "Study"]]


@pytest.mark.parametrize("separator", [";", ",", ", "])
def test_multiple_choice_answer_is_a_list_and_not_text(separator, read_file):
    options = ["Books for adults", "Events for children", "Help with forms"]
    choices = [options[:2], options[1:], options, options[::2]]
    rows = [
        (separator.join(choice), response[1]) for choice, response in zip(choices, RESPONSES, strict=True)
    ]

    records = read_file(build_csv([("What do you use?", LIKES), *rows]), "survey.csv").records

    assert [record.metadata["what do you use?"] for record in records] == choices
    assert records[0].text == RESPONSES[0][1]


@pytest.mark.parametrize(
    "question",
    [
        "How should the funding be spent?",
        "Please tell the local authority about your visit.",
        "Preference",
        "Funding priorities",
        "Welche Probleme sollte die Stadt zuerst angehen?",
    ],
)
def test_any_wording_of_a_question_is_the_text(question, read_file):
    rows = [(visits, likes) for visits, likes, _ in RESPONSES]

    records = read_file(build_csv([("Visits", question), *rows]), "survey.csv").records

    assert [(record.title, record.text) for record in records] == [("", likes) for _, likes in rows]


def test_contact_details_and_scales_are_not_text(read_file):
    scale = ["Neither agree nor disagree", "I agree to some extent", "I do not agree at all"]
    rows = [
        (
            f"Flat {number}, Mill Lane, Upper Wick",
            scale[number % 3],
            "No" if number % 4 else f"Fix lamp {number} by the gate",
        )
        for number in range(24)
    ]

    result = read_file(
        build_csv([("What is your address?", "Is it safe?", "Anything else?"), *rows]), "survey.csv"
    )

    assert [record.text for record in result.records] == [row[2] for row in rows]


def test_equal_responses_all_stay(read_file):
    rows = [(f"2025/03/14 9:0{minute}:00 AM EST", RESPONSES[0][1]) for minute in range(2)]
    rows.append(("2025/03/15 9:00:00 AM EST", RESPONSES[1][1]))
    rows.append(("2025/03/15 9:00:00 AM EST", RESPONSES[2][1]))

    result = read_file(build_csv([("Timestamp", LIKES), *rows]), "survey.csv")

    assert (len(set(result.ids)), result.duplicates, result.notices) == (4, [], [])


def test_json_responses_are_a_survey_too(read_file):
    responses = [dict(zip((VISITS, LIKES, CHANGES), response, strict=True)) for response in RESPONSES]

    assert [record.text for record in read_file(json.dumps(responses)).records] == JOINED_ANSWERS


def test_references_with_a_screening_question_are_not_a_survey(read_file):
    rows = [(f"Owls {number}", "Owls hunt voles.", response[1]) for number, response in enumerate(RESPONSES)]

    record = read_file(build_csv([("Title", "Abstract", "Why include it?"), *rows]), "papers.csv").records[0]

    assert (record.title, record.text) == ("Owls 0", "Owls hunt voles.")


@pytest.mark.parametrize(
    "timestamp",
    [
        "2025/03/14 2:05:11 PM GMT+1",
        "2025/03/14 2:05:11 AM EST",
        "2025/03/14 2:05:11 p. m. GMT-5",
        "2025/03/14 2:05:11 PM GMT+5:30",
        "2025. 3. 14 오후 2:05:11",
        "14/03/2025 14:05:11 CET",
        "14.03.2025 14.05.11",
    ],
)
def test_timestamp_with_a_zone_keeps_its_day(timestamp, read_file):
    record = read_file(build_csv([("Date", "Text"), (timestamp, "Owls hunt.")]), "log.csv").single_record

    assert record.metadata["date"] == "2025-03-14"


@pytest.mark.parametrize(
    ("header", "row", "expected_id"),
    [
        ("TI,AU,ID,PY,DI", 'Owls,"Byron, A; Shelley, M",VOLES,2020,10.5555/owl', "10.5555/owl"),
        ("ID,TI,AU,PY", '17,Owls,"Byron, A; Shelley, M",2020', "17"),
    ],
)
def test_web_of_science_tags_are_recognized_in_any_subset(header, row, expected_id, read_file):
    record = read_file(f"{header}\n{row}\n", "table.csv").single_record

    assert (record.id, record.metadata["date"]) == (expected_id, "2020")
    assert record.metadata["authors"] == ["Byron, A", "Shelley, M"]


BUS_ANSWERS = [
    "The buses come too rarely at night",
    "More shade at the stops would help",
    "Fares are too high for us",
]


@pytest.mark.parametrize("groups", ["You,You,Views,Views", "Place,Person,Views,", "You,,Views,"])
def test_grouping_row_is_not_the_header(groups, read_file):
    rows = [f"North,{30 + index},Yes,{answer}" for index, answer in enumerate(BUS_ANSWERS)]
    result = read_file("\n".join([groups, "Ward,Age,Do you drive?,What should change?", *rows]), "form.csv")

    assert [record.text for record in result.records] == BUS_ANSWERS
    assert result.records[0].metadata["age"] == "30"


def test_translated_qualtrics_labels_are_not_a_response(read_file):
    rows = [["StartDate", "EndDate", "Q1"], ["Startdatum", "Enddatum", "Ihre Meinung"]]
    rows += [["2025-03-14", "2025-03-14", answer] for answer in BUS_ANSWERS]

    assert [record.text for record in read_file("\n".join(map(",".join, rows))).records] == BUS_ANSWERS
