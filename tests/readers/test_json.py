import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

RECORD_A = {"id": "a", "title": "Rivers", "text": "Salmon return."}
RECORD_B = {"id": "b", "title": "Glass", "text": "Sand melts."}
LAYOUTS = {
    "array": json.dumps([RECORD_A, RECORD_B]),
    "indented": json.dumps([RECORD_A, RECORD_B], indent=2),
    "lines": f"{json.dumps(RECORD_A)}\r\n\r\n\ufeff{json.dumps(RECORD_B)}",
    "objects in a row": json.dumps(RECORD_A, indent=1) + json.dumps(RECORD_B, indent=1),
    "wrapped": json.dumps({"meta": {"count": 2}, "results": [RECORD_A, RECORD_B]}),
    "wrapped twice": json.dumps({"status": "ok", "message": {"items": [RECORD_A, RECORD_B]}}),
    "wrapped under any name": json.dumps({"werke": [RECORD_A, RECORD_B]}),
    "by id": json.dumps(
        {row["id"]: {"title": row["title"], "text": row["text"]} for row in (RECORD_A, RECORD_B)}
    ),
    "by column": json.dumps({name: {"0": RECORD_A[name], "1": RECORD_B[name]} for name in RECORD_A}),
    "lists by column": json.dumps({name: [RECORD_A[name], RECORD_B[name]] for name in RECORD_A}),
    "rows": json.dumps([list(RECORD_A), list(RECORD_A.values()), list(RECORD_B.values())]),
    "search hits": json.dumps({"hits": {"hits": [{"_source": RECORD_A}, {"_source": RECORD_B}]}}),
    "trailing commas": json.dumps([RECORD_A, RECORD_B], indent=1).replace('."', '.",').replace("}\n", "},\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_records_are_found_in_common_layouts(layout, read_file):
    result = read_file(LAYOUTS[layout])

    assert [document[:3] for document in result.documents] == [
        tuple(RECORD_A.values()),
        tuple(RECORD_B.values()),
    ]
    assert not result.rejections


def test_single_record_is_not_treated_as_wrapper(read_file):
    record = read_file(json.dumps({**RECORD_A, "authors": [{"name": "Ada"}, {"name": "Bo"}]})).single_record

    assert record.metadata == {"authors": ["Ada", "Bo"]}


@pytest.mark.parametrize(
    "frame", ["{}\n{}\n{}\n", "[{},{},{}]", "[\n {},\n {},\n {}\n]", '{{"results": [{},{},{}], "n": 3}}']
)
@pytest.mark.parametrize("bad", ['{"id": oops}', "17"])
def test_invalid_record_does_not_affect_others(frame, bad, read_file):
    result = read_file(frame.format(json.dumps(RECORD_A), bad, json.dumps(RECORD_B)))

    assert result.ids == ["a", "b"]
    assert [rejection.where[-1] for rejection in result.rejections] == ["2"]


@pytest.mark.parametrize("cut", [1, 10])
def test_truncated_array_is_reported(cut, read_file):
    result = read_file(json.dumps([RECORD_A, RECORD_B])[:-cut])

    assert result.ids[0] == "a"
    assert len(result.rejections) == 1


def test_parse_error_limit_is_reported(read_file):
    assert "rest was not read" in read_file("[" + '{"text": "a",},' * 1100 + "]").reasons


def test_unstorable_values_are_sanitized(read_file):
    line = '{"id": "a\\u0000", "text": "x\\u0000y\\ud800", "score": NaN, "far": 1e999}\n'

    assert read_file(line * 2).documents == [("a", "", "xy\ufffd", {"score": None, "far": None})]


@pytest.mark.parametrize("depth", [300, 900, 100_000])
def test_deep_nesting_is_rejected(depth, read_file):
    result = read_file(
        f'{json.dumps(RECORD_A)}\n{{"extra": {"[" * depth}{"]" * depth}}}\n{json.dumps(RECORD_B)}\n',
        "a.jsonl",
    )

    assert result.ids == ["a", "b"]
    assert "nested" in result.reasons


def test_openalex_abstract_is_reconstructed(read_file):
    work = {
        "id": "https://openalex.org/W1",
        "doi": "https://doi.org/10.1234/AB",
        "title": "Rivers",
        "abstract_inverted_index": {"the": [0, 3], "salmon": [1], "climb": [2], "falls": [4]},
        "authorships": [{"author": {"display_name": "Ada Byron"}}],
        "primary_location": {"source": {"display_name": "Fish"}},
    }
    record = read_file(json.dumps({"results": [work]})).single_record

    assert record.text == "the salmon climb the falls"
    assert [record.metadata[key] for key in ("authors", "source", "doi")] == [
        ["Ada Byron"],
        "Fish",
        "10.1234/ab",
    ]


def test_csl_names_and_dates_are_parsed(read_file):
    item = {
        "id": "byron43",
        "title": "Notes",
        "author": [{"family": "Byron", "given": "Ada"}],
        "issued": {"date-parts": [[1843, 9]]},
    }
    record = read_file(json.dumps([item])).single_record

    assert (record.id, record.metadata["authors"], record.metadata["date"]) == (
        "byron43",
        ["Byron, Ada"],
        "1843-09",
    )


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=4), st.booleans(), st.booleans())
def test_titles_and_texts_round_trip(read_file, pairs, as_lines, as_ascii):
    rows = [{"id": f"k{index}", "title": title, "text": text} for index, (title, text) in enumerate(pairs)]
    json_rows = [json.dumps(row, ensure_ascii=as_ascii) for row in rows]
    result = read_file("\n".join(json_rows) if as_lines else f"[{','.join(json_rows)}]")

    assert [(record.title, record.text) for record in result.records] == pairs
