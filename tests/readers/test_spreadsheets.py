import csv
import io

from hypothesis import given, seed
from hypothesis import strategies as st

from scattergather.spreadsheets import encode_csv, escape_formula, unescape_formula


@given(st.text("'=+-@ \t\r1.a"))
def test_escape_formula_neutralizes_and_round_trips(text):
    escaped = escape_formula(text)
    assert unescape_formula(escaped) == text
    assert not escaped.lstrip().startswith(("=", "@"))


@seed(0)
@given(st.lists(st.lists(st.text("'\"=+-@, \t\r\n\u00a0\0.1aé", max_size=5), min_size=1)))
def test_encode_csv_equals_csv_writer_with_formulas_escaped(rows):
    expected = io.StringIO()
    csv.writer(expected).writerows(map(escape_formula, row) for row in rows)

    assert encode_csv(rows) == expected.getvalue().encode()
