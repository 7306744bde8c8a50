import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from scattergather.exploration.steps.formats.records import ExportSource, flatten_value
from scattergather.exploration.steps.formats.tables import write_csv
from scattergather.spreadsheets import escape_formula

COLUMNS = ["id", "title", "=field"]
scalars = st.none() | st.integers(-9, 9) | st.text("'\"=+-@, \t\r\n\u00a0\0.1aé", max_size=5)
records = st.dictionaries(st.sampled_from(COLUMNS), scalars | st.lists(scalars | st.lists(scalars)))


@given(st.lists(st.lists(records, max_size=3), max_size=2))
def test_csv_module_reads_back_every_cell_with_formulas_escaped(batches):
    rows = [
        [flatten_value(record.get(column)) for column in COLUMNS] for batch in batches for record in batch
    ]
    content = b"".join(write_csv(ExportSource(len(rows), lambda: batches, lambda: COLUMNS))).decode()

    expected_rows = [list(map(escape_formula, row)) for row in [COLUMNS, *rows]]
    assert list(csv.reader(io.StringIO(content, newline=""), strict=True)) == expected_rows
