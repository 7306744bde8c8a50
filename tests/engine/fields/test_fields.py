import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.errors import QueryError, StoredFormatError
from clustering.fields import Fields, FieldSegment
from clustering.fields.word_finder import WordFinder, split_folded_words


def build_fields(records):
    return Fields([FieldSegment.build(records, range(len(records)))], len(records))


def test_values_of_any_type_become_strings():
    fields = build_fields(
        [{"x": 3}, {"x": 3.0}, {"x": " 3 "}, {"x": [True, None, "", [2.5]]}, {"x": None}, {}]
    )
    assert fields.count_values("x") == [("3", 3), ("2.5", 1), ("true", 1)]


def test_nested_values_get_dotted_names_and_empty_fields_none():
    fields = build_fields([{"authors": [{"name": "Ada", "at": {"city": "London"}}], "note": "", "tags": []}])
    assert fields.names == ["authors.at.city", "authors.name"]


def test_case_variants_are_counted_under_the_most_frequent_spelling():
    decomposed = unicodedata.normalize("NFD", "ÉCOLE")
    fields = build_fields([{"Subject": ["école", "École"]}, {"subject": "École"}, {"SUBJECT": decomposed}])
    assert fields.count_values("subject") == [("École", 3)]
    assert fields.find_rows_with_values("Subject", ["école"]).tolist() == [0, 1, 2]


def test_an_unknown_field_and_an_empty_collection_have_no_values():
    for fields in (build_fields([{"x": "a"}]), build_fields([]), Fields([], 0)):
        rows = np.arange(fields.size)
        assert (
            fields.count_values("y")
            == fields.count_years()
            == fields.group_rows_by_shared_value("y")
            == fields.list_facets()
            == []
        )
        assert fields.find_rows_with_values("y", ["a"]).tolist() == []
        assert fields.find_overrepresented_values("y", [rows]) == [[]]
        assert fields.partition_rows("y", rows)[1] == [None] * fields.size


def test_thousands_of_keys_are_stored_in_a_few_files(tmp_path):
    FieldSegment.build([{f"key{row}": row} for row in range(3000)]).save(tmp_path / "fields")
    fields = Fields([FieldSegment.load(tmp_path / "fields")], 3000)
    assert len(list((tmp_path / "fields").iterdir())) < 15
    assert fields.find_rows_with_values("key2999", [2999]).tolist() == [2999]
    assert fields.list_facets() == []


def test_a_missing_directory_raises_an_error(tmp_path):
    with pytest.raises(StoredFormatError):
        FieldSegment.load(tmp_path / "nothing")


batches = st.lists(
    st.dictionaries(st.integers(0, 9), st.lists(st.sampled_from("abcdé"), max_size=3)), max_size=3
)


@given(batches, st.sets(st.integers(0, 9)), st.integers(1, 6))
def test_counts_follow_the_latest_version_of_each_row(batches, rows, limit):
    segments = [
        FieldSegment.build([{"x": values} for values in batch.values()], list(batch)) for batch in batches
    ]
    fields = Fields(segments, 10)
    latest = {row: set(values) for batch in batches for row, values in batch.items()}
    expected = Counter(value for row in rows for value in latest.get(row, ()))
    ranked = sorted(expected.items(), key=lambda item: (-item[1], item[0]))
    assert fields.count_values("x", list(rows), limit) == ranked[:limit]
    assert fields.find_rows_with_values("x", ["a", "É"]).tolist() == sorted(
        row for row in latest if latest[row] & set("aé")
    )


def test_the_date_comes_from_date_or_else_year():
    fields = build_fields(
        [
            {"date": "2001-03-15T10:00:00", "year": 1900},
            {"Year": 2001},
            {"date": "n.d.", "year": "c1999."},
            {"date": "20010228"},
            {"date": ["2003", "2002-12"]},
            {},
        ]
    )
    assert fields.days.tolist() == [20010315, 20010101, 19990101, 20010228, 20021201, 0]
    assert fields.find_rows_in_date_range("2001-03", None).tolist() == [0, 1, 4]
    assert fields.find_rows_in_date_range(None, "2001-02").tolist() == [1, 2, 3]
    assert fields.count_years() == [(1999, 1), (2000, 0), (2001, 3), (2002, 1)]
    years, documents = fields.count_years_by_group([[0, 1], [4, 5], []])
    assert (years.tolist(), documents.tolist()) == ([2001, 2002], [[2, 0], [0, 1], [0, 0]])
    with pytest.raises(QueryError, match="ends before it begins"):
        fields.find_rows_in_date_range(2002, 2001)


def test_only_fields_that_divide_the_collection_are_facets():
    records = [
        {
            "id": row,
            "title": f"Title {row % 3}",
            "isbn": f"x{row}",
            "language": "en",
            "year": 1990 + row % 5,
            "pages": row % 90,
            "kind": ["book", "map"][row % 2],
            "reviewed": True if row % 4 == 0 else None,
            "notes": "long " * 100 + str(row % 2),
            "authors": [f"Author {row}", f"Author {row % 20}"],
        }
        for row in range(300)
    ]
    assert build_fields(records).list_facets() == ["authors", "kind", "reviewed"]


def test_facets_of_separate_answers_start_with_the_question_and_omit_response_ids():
    records = [
        {"survey_question": f"Q{column}", "passage": column, "passage_of": f"R{row}", "age": row % 3}
        for row in range(20)
        for column in (1, 2)
    ]
    assert build_fields(records).list_facets() == ["survey_question", "age"]


def test_a_value_concentrated_in_a_group_is_overrepresented():
    fields = build_fields([{"venue": "MT" if row < 20 or row == 150 else "ACL"} for row in range(200)])
    first, second = fields.find_overrepresented_values("venue", [np.arange(40), np.arange(40, 200)])
    assert [(entry.value, entry.documents) for entry in first] == [("MT", 20)]
    assert first[0].lift == pytest.approx((20 / 40) / (21 / 200))
    assert second == []


def test_random_groups_rarely_have_overrepresented_values():
    rng = np.random.default_rng(0)
    fields = build_fields([{"author": values.tolist()} for values in rng.zipf(1.5, (600, 3)) % 200])
    trials = [np.split(rng.permutation(600), [3, 8, 20, 100]) for _ in range(100)]
    assert sum(any(fields.find_overrepresented_values("author", groups)) for groups in trials) <= 2


def test_field_coverage_alone_is_not_overrepresentation():
    fields = build_fields([{"kind": "ab"[row % 2]} if row < 100 else {} for row in range(1000)])
    assert fields.find_overrepresented_values("kind", [np.arange(100), np.arange(100, 1000)]) == [[], []]


def test_a_partition_puts_rare_and_missing_values_last():
    fields = build_fields([{"x": value} for value in ["b", None, "a", ["b", "a"], "c", "a"]])
    assignments, values = fields.partition_rows("x", [5, 4, 3, 2, 1, 0], limit=2)
    assert (assignments.tolist(), values) == ([0, 2, 0, 0, 2, 1], ["a", "b", None])
    assignments, values = fields.partition_rows("x", [2, 3])
    assert (assignments.tolist(), values) == ([0, 0], ["a"])


def test_a_date_field_is_partitioned_by_year():
    fields = build_fields([{"date": date} for date in ["2001-01-01", "2001-05-05", "1999"]])
    assert fields.partition_rows("date", [0, 1, 2])[1] == ["2001", "1999"]


def test_rows_with_the_same_doi_are_grouped():
    fields = build_fields(
        [{"doi": doi} for doi in ["10.1/B", "10.1/a", None, "10.1/b", "10.1/A", None, "10.1/c"]]
    )
    assert [group.tolist() for group in fields.group_rows_by_shared_value("doi")] == [[0, 3], [1, 4]]
    assert [group.tolist() for group in fields.group_rows_by_shared_value("doi", [1, 3, 4])] == [[1, 4]]


@given(st.lists(st.text("abÉß中 -\n—", max_size=8)), st.text("abe中 ", min_size=1, max_size=4), st.booleans())
def test_the_word_finder_agrees_with_comparing_words(strings, query, prefix):
    words = split_folded_words(query)
    needle = " " + " ".join(words) + ("" if prefix else " ")
    expected = [
        row
        for row, text in enumerate(strings)
        if words and needle in f" {' '.join(split_folded_words(text))} "
    ]
    finder = WordFinder.build(pa.array(strings, pa.large_string()))
    assert finder.find([[word] for word in words], prefix=prefix).tolist() == expected
