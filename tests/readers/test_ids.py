import unicodedata

FIRST_TITLE = "Salmon return each spring"
SECOND_TITLE = "Sand and soda melt together"


def test_source_id_takes_precedence_over_doi(read_file):
    assert read_file("id,doi,title\nx1,10.1234/a,A\n,https://doi.org/10.1234/B,B\n").ids == [
        "x1",
        "10.1234/b",
    ]


def test_content_ids_ignore_order_and_other_fields(read_file):
    before = read_file(f"title,cited\n{FIRST_TITLE},1\n{SECOND_TITLE},2\n", "a.csv")
    after = read_file(f"title,cited\n{SECOND_TITLE},2\n{FIRST_TITLE},50\n", "b.csv")

    assert after.ids == before.ids[::-1]
    assert after.records[0].fingerprint == before.records[1].fingerprint
    assert after.records[1].fingerprint != before.records[0].fingerprint


def test_content_ids_ignore_unicode_form_and_typography(read_file):
    csv_text = f"title,year\nCafé's {FIRST_TITLE},2020\n"
    variant_text = unicodedata.normalize("NFD", csv_text).replace("'", "’").replace(" ", "\xa0")

    assert read_file(csv_text).ids == read_file(variant_text).ids


def test_repeated_record_is_duplicate(read_file):
    result = read_file(f"id,title\n1,{FIRST_TITLE}\n2,{FIRST_TITLE}\n1,{FIRST_TITLE}\n")

    assert result.ids == ["1", "2"]
    assert [(duplicate.id, duplicate.where) for duplicate in result.duplicates] == [
        ("1", "export.dat, line 4")
    ]


def test_colliding_ids_get_stable_suffixes(read_file):
    result = read_file("id,title\n1,A\n1,B\n1,C\n1,B\n")

    assert (result.titles, len(result.duplicates)) == (["A", "B", "C"], 1)
    assert result.ids[2] == read_file("id,title\n1,A\n1,C\n").ids[1]
    assert "share an id" in result.messages


def test_equal_rows_are_kept_but_file_copy_is_duplicate(tmp_path, read_paths):
    for name in ("a.csv", "copy.csv"):
        (tmp_path / name).write_text("comment\nGood\nGood\n")
    result = read_paths(tmp_path.iterdir())

    assert (len(set(result.ids)), len(result.duplicates)) == (2, 2)


def test_ids_do_not_depend_on_path_order(tmp_path, read_paths):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path in paths:
        path.write_text(f"id,title\n1,{path.name}\n")

    assert read_paths(paths).documents == read_paths(paths[::-1]).documents


def test_same_file_name_in_two_directories_gets_distinct_ids(tmp_path, read_paths):
    for directory in ("may", "june"):
        (tmp_path / directory).mkdir()
        (tmp_path / directory / "notes.txt").write_text(directory)

    assert (
        read_paths([tmp_path / "may/notes.txt"]).ids
        == read_paths([tmp_path / "may"]).ids
        == ["may/notes.txt"]
    )
    assert read_paths([tmp_path / "june/notes.txt"]).ids == ["june/notes.txt"]


def test_ignore_ids_option_uses_content_ids(read_file):
    assert (
        read_file(f"id,title\n1,{FIRST_TITLE}\n", ignore_ids=True).ids
        == read_file(f"title\n{FIRST_TITLE}\n", "a.csv").ids
    )


def test_long_ids_are_truncated_and_stay_unique(read_file):
    first, second = read_file(f"id,title\n{'x' * 900}1,A\n{'x' * 900}2,A\n").ids

    assert first != second
    assert len(first) < 480
