from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering import Corpus, Fields, FieldSegment, Searcher
from clustering.errors import QueryError
from clustering.fields.dates import parse_date_bounds


def build_fields(dates):
    return Fields([FieldSegment.build([{"date": date} for date in dates])], len(dates))


def list_labels(dates, periods, max_count=40):
    return [
        period.label
        for period in build_fields(dates).assign_periods(range(len(dates)), periods, max_count)[1]
    ]


def test_a_date_without_a_month_or_day_overlaps_a_range():
    fields = build_fields(["2001", "2001-01-01", "2001-06", "2001-06-01", ""])
    assert fields.find_rows_in_date_range("2001-06-10", "2001-07").tolist() == [0, 2]
    assert fields.find_rows_in_date_range("2002", None).tolist() == []
    searcher = Searcher.build(Corpus.from_texts(["comet"] * 5))
    assert sorted(searcher.search("date:2001-03..", fields=fields).rows) == [0, 2, 3]


@pytest.mark.parametrize(
    ("periods", "expected"),
    [
        ("year", ["2019", "2020"]),
        ("Quarter", ["2019-10 to 2019-12", "2020-01 to 2020-03"]),
        ("month", ["2019-12", "2020-01"]),
        ("week", ["2019-12-23 to 2019-12-29", "2019-12-30 to 2020-01-05"]),
        ("5 years", ["2015–2019", "2020–2024"]),
        (">2019, ..2019", ["2019", "2020"]),
    ],
)
def test_periods_are_aligned_with_the_calendar(periods, expected):
    assert list_labels(["2019-12-24", "2020-01-02"], periods) == expected


@pytest.mark.parametrize("periods", ["fortnight", "2000..2010, 2005..", ",", "day"])
def test_invalid_overlapping_or_too_many_periods_are_rejected(periods):
    with pytest.raises(QueryError):
        list_labels(["2000-01-05", "2010-06-05"] * 20, periods)


def test_automatic_periods_pool_a_sparse_tail_and_are_no_finer_than_the_dates():
    labels = list_labels(["1850", *[str(year) for year in range(2010, 2014)] * 100], "auto")
    assert labels == ["1850–2009", "2010", "2011", "2012", "2013"]


def test_a_year_is_in_no_month_when_splitting_by_date():
    labels, values = build_fields(["2001-02-03", "2001", "2001-01-09", ""]).partition_rows(
        "date", range(4), 8, "month"
    )
    assert [values[label] for label in labels] == ["2001-02", None, "2001-01", None]


@given(
    st.lists(st.tuples(st.dates(), st.sampled_from([4, 7, 10])), min_size=1, max_size=8), st.integers(1, 40)
)
def test_automatic_periods_are_disjoint_and_cover_the_dates(entries, max_count):
    fields = build_fields([date.isoformat()[:length] for date, length in entries])
    indices, periods = fields.assign_periods(range(len(entries)), "auto", max_count)
    assert 1 <= len(periods) <= max_count
    assert all(first.last_day < second.first_day for first, second in pairwise(periods))
    assert all(parse_date_bounds(*period.bounds) == period for period in periods)
    starts, ends = np.array(periods)[indices].T
    assert ((starts <= fields.days) & (fields.last_days <= ends)).all()
