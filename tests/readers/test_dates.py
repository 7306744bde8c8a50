import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergather.readers.dates import parse_date
from scattergather.readers.identity import build_record


@given(
    st.dates(datetime.date(1500, 1, 1), datetime.date(2099, 12, 31)),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%Y%m%d",
            "%d.%m.%Y",
            "%d %B %Y",
            "%b %d, %Y",
            "%d-%b-%Y",
            "%Y %b %d",
            "%Y年%m月%d日",
            "%Y-%m-%dT23:59:01.5+02:00",
            "%a, %d %b %Y 10:00:00 -0500",
        ]
    ),
)
def test_parse_date_accepts_common_formats(day, date_format):
    assert parse_date(day.strftime(date_format)).iso == day.isoformat()


@pytest.mark.parametrize(
    ("text", "expected_iso"),
    [
        ("1999", "1999"),
        ("c1999.", "1999"),
        ("Spring 2004", "2004"),
        ("2019-2020", "2019"),
        ("2004 Jan-Feb", "2004-01"),
        ("03/2021", "2021-03"),
        ("3. März 2021", "2021-03-03"),
        ("1er août 2021", "2021-08-01"),
        ("5 de mayo de 2021", "2021-05-05"),
        ("26-Feb-87", "1987-02-26"),
        ("45293", "2024-01-02"),
        ("1700000000", "2023-11-14"),
        ("2023-02-30", "2023"),
    ],
)
def test_parse_date_preserves_precision(text, expected_iso):
    assert parse_date(text).iso == expected_iso


def test_invalid_date_is_kept_as_raw_value(read_file):
    assert read_file("title,date\nA,unknown\n").single_record.metadata == {"date_as_written": "unknown"}


def test_ambiguous_date_keeps_year_and_warns(read_file):
    result = read_file("title,date\nA,01/02/2024\n")

    assert result.single_record.metadata == {"date": "2024", "date_as_written": "01/02/2024"}
    assert "01/02/2024" in result.messages


def test_date_order_option_resolves_ambiguity(read_file):
    assert read_file("title,date\nA,01/02/2024\n", date_order="mdy").single_record.metadata == {
        "date": "2024-01-02"
    }


def test_date_order_is_detected_beyond_sample(read_file):
    result = read_file("title,date\n" + "A,01/02/2024\n" * 900 + "B,13/02/2024\n")

    assert (result.records[0].metadata["date"], result.notices) == ("2024-02-01", [])


def test_mixed_date_orders_stay_ambiguous(read_file):
    assert (
        read_file("title,date\nA,01/02/2024\nB,13/02/2024\nC,02/13/2024\n").records[0].metadata["date"]
        == "2024"
    )


@pytest.mark.parametrize("year", ["2,021", "2.021", "2 021"])
def test_year_with_a_thousands_separator_keeps_the_legacy_id(year, read_file):
    record = read_file(f'Title,Abstract,Year\nOwls,They hunt.,"{year}"\n', "owls.csv").single_record

    assert record.metadata["date"] == "2021"
    assert record.id == build_record("", "Owls", "They hunt.", {"year": year}, "").id
