"""Importing a scheme from a workbook."""

import pytest

from scattergather.documents.services.collections import create_collection
from scattergather.errors import UserError
from scattergather.topics.services.schemes import create_tree_from_scheme
from scattergather.topics.services.sheets import parse_sheet
from scattergather.topics.services.snapshot_cache import load_snapshot
from tests.readers import test_tables


def build_workbook(rows, **extra_cells):
    cells = {
        f"{column}{row_number}": value
        for row_number, row in enumerate(rows, 1)
        for column, value in zip("ABC", row, strict=False)
        if value
    }
    return test_tables.build_xlsx({"Scheme": cells | extra_cells})


@pytest.fixture
def import_paths(owner):
    def import_workbook(content):
        state = load_snapshot(
            create_tree_from_scheme(create_collection(owner.user, "Shelf"), owner.user, "", content, print)
        )
        return [state.format_path(topic.id) for _, topic in state.walk_topics()]

    return import_workbook


@pytest.mark.parametrize(
    "rows",
    [
        [["Our scheme"], [], ["Code", "Label", "Parent"], [1, "Music"], [2, 'Jazz, "cool"', 1]],
        [["Music"], [None, 'Jazz, "cool"']],
        [[], [None, "Music"], [None, None, 'Jazz, "cool"']],
        [["1 Music"], ['1.1 Jazz, "cool"']],
    ],
    ids=["headed", "a column to a level", "with a margin", "a numbered list"],
)
def test_a_workbook_is_imported_as_topics(import_paths, rows):
    assert import_paths(build_workbook(rows)) == ["Music", 'Music › Jazz, "cool"']


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (build_workbook([]), "empty"),
        (build_workbook([["Music"]], ZZ9000="x"), "stray cells"),
        (build_workbook([["Music"]])[:-30], "damaged"),
    ],
    ids=["empty", "stray", "damaged"],
)
def test_an_unreadable_workbook_is_rejected_with_the_reason(import_paths, content, expected_message):
    with pytest.raises(UserError, match=expected_message):
        import_paths(content)


def test_a_csv_scheme_is_parsed_like_an_imported_table(import_paths):
    content = b'Code,Label,Parent\n1,Music,\n2,"Cool" jazz,1\n3,\'=Rock,1\n'
    assert import_paths(content) == ["Music", 'Music › "Cool" jazz', "Music › =Rock"]


def test_an_unclosed_quotation_mark_is_reported_with_its_line(import_paths):
    with pytest.raises(UserError, match="line 3: A quotation mark is not closed"):
        import_paths(b'Code,Label,Parent\n1,Music,\n2,"Jazz,1\n3,Rock,1\n')


def test_a_table_matches_names_and_notations_that_are_written_differently():
    parents = parse_sheet("Notation,Label,Parent\n520.0,Astronomy,\n523,Comets,520\n", "en", print)
    assert [topic.parent for topic in parents.values()] == [None, 1]
    levels = parse_sheet("Level 1,Level 2\nCaf\u00e9 life,Tea\nCafe\u0301\u00a0life,Cake\n", "en", print)
    assert [topic.parent for topic in levels.values()] == [None, 1, 1]
