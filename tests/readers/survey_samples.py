"""Exports of one survey in the layouts of several tools."""

import csv
import io

VISITS, LIKES, CHANGES = "How often do you come?", "What do you like?", "Which problem should we address?"
RESPONSES = [
    ("Once a week", "The reading room is quiet and warm.", "Longer opening hours on Sundays would help."),
    ("Every single day", "Staff always find the books I need.", "The printer jams nearly every time."),
    ("Once a week", "Story time keeps my twins happy for an hour.", ""),
    ("Once a week", "Free newspapers from many other countries.", "More sockets near the window desks."),
]


def build_csv(rows, delimiter=","):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(rows)
    return output.getvalue()


def build_google_form():
    rows = [(f"2025/03/1{day} 9:05:11 PM GMT+1", *response) for day, response in enumerate(RESPONSES)]
    return build_csv([("Timestamp", VISITS, LIKES, CHANGES), *rows])


def build_qualtrics_rows(has_import_ids=True):
    import_ids = [
        f'{{"ImportId":"{key}"}}' for key in ("startDate", "_recordId", "QID1", "QID2_TEXT", "QID3_TEXT")
    ]
    return [
        ("StartDate", "ResponseId", "Q1", "Q2", "Q3"),
        ("Start Date", "Response ID", VISITS, LIKES, CHANGES),
        *([import_ids] if has_import_ids else []),
        *((f"2025-03-1{day} 10:00:00", f"R_{day}x", *response) for day, response in enumerate(RESPONSES)),
    ]


def build_surveymonkey_export():
    return build_csv(
        [
            ("Respondent ID", "Collector ID", "End Date", VISITS, "Rooms used", "", LIKES, CHANGES),
            ("", "", "", "Response", "Cafe", "Study", "Open-Ended Response", "Open-Ended Response"),
            *(
                (
                    f"11400{day}",
                    "41",
                    f"03/1{day}/2025 10:00:00 AM",
                    visits,
                    "Cafe" * (day % 2),
                    "Study",
                    *answers,
                )
                for day, (visits, *answers) in enumerate(RESPONSES)
            ),
        ]
    )
