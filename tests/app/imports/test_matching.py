"""Matching of imported records to stored documents, and the fields that an update preserves."""

import csv
import io
import random

import pytest
from django.core.files.base import ContentFile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scattergather.core.jobs.services.runner import run_job_inline
from scattergather.documents.services import duplicates, revisions
from scattergather.documents.services.collections import create_collection
from scattergather.imports.services import drafts, imports
from scattergather.readers import ReadOptions
from scattergather.tasks import HANDLERS
from tests import samples
from tests.shared_data import get_shared_path

BRIDGE_WORDS = [
    "girder",
    "pier",
    "bearing",
    "concrete",
    "steel",
    "cable",
    "span",
    "deck",
    "arch",
    "rivet",
    "truss",
    "abutment",
]
SLEEP_WORDS = [
    "insomnia",
    "melatonin",
    "apnoea",
    "mattress",
    "caffeine",
    "dream",
    "snoring",
    "pillow",
    "bedtime",
    "fatigue",
    "nightmare",
]
RIS = b"""TY  - JOUR
TI  - Owls of the northern forest
AU  - Smith, Jane
AU  - Jones, Ann
PY  - 2020/03/05
AB  - Owls hunt voles at night across the boreal forest.
DO  - 10.1000/owls
ER  -
"""


@pytest.fixture(autouse=True)
def _skip_indexing(monkeypatch):
    """These tests read only rows, and building the index takes most of an import's time."""
    monkeypatch.setattr(revisions.SegmentPlanner, "analyse_remaining", lambda *_: None)
    monkeypatch.setattr(revisions.index_files, "write_index", lambda *_: "absent")
    monkeypatch.setattr(duplicates, "enqueue_duplicate_search", lambda *_, **__: None)


@pytest.fixture
def empty_collection(owner):
    return create_collection(owner.user, "Empty")


def import_files(collection, files, **options):
    """Import `files`, a mapping from name to bytes, and return the non-zero counts."""
    uploads = [(name, ContentFile(content)) for name, content in files.items()]
    draft = drafts.create_draft(collection.owner, collection, uploads)
    run_job_inline(imports.start_import(draft, ReadOptions(**options)), HANDLERS)
    draft.refresh_from_db()
    collection.refresh_from_db()
    return {outcome: count for outcome, count in draft.counts.items() if count}


def import_rows(collection, rows, **options):
    return import_files(collection, {"rows.csv": build_csv(rows)}, **options)


def build_csv(rows):
    output = io.StringIO()
    writer = csv.DictWriter(output, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue().encode()


def build_rows(ids, vocabulary):
    generator = random.Random(1)
    template = "The {} of the {} depends on the {} and the {}."
    return [{"id": source_id, "text": template.format(*generator.sample(vocabulary, 4))} for source_id in ids]


def list_documents(collection):
    rows = collection.get_documents().filter(number__in=collection.members).order_by("number")
    return list(rows.values_list("source_id", "title", "text", "metadata"))


@pytest.mark.parametrize(
    "ids",
    [range(101, 121), [f"{n:03}" for n in range(1, 13)], ["R1", "R2", "R3"], ["1.23457E+18"] * 30, ["7"]],
)
@pytest.mark.parametrize("options", [{}, {"id_field": "id"}])
def test_unrelated_records_are_added_and_corrections_update(empty_collection, ids, options):
    first, second = build_rows(ids, BRIDGE_WORDS), build_rows(ids, SLEEP_WORDS)
    import_rows(empty_collection, first, **options)
    before = list_documents(empty_collection)
    assert import_rows(empty_collection, second, **options) == {"added": len(ids)}
    assert list_documents(empty_collection)[: len(ids)] == before
    for rows in (first, second):
        assert import_rows(empty_collection, rows, **options) == {"unchanged": len(ids)}

    second[-1]["text"] = second[-1]["text"].replace("depends", "depended")
    assert import_rows(empty_collection, second, **options)["updated"] == 1
    assert [text for _, _, text, _ in list_documents(empty_collection)] == [
        row["text"] for row in first + second
    ]


@pytest.mark.parametrize(("case", "expected_count"), [("padded-ids", 12), ("rounded-ids", 2)])
def test_shared_cases_replace_nothing(empty_collection, case, expected_count):
    first, second = ({"a.csv": get_shared_path(f"cases/{case}-{n}.csv").read_bytes()} for n in (1, 2))
    import_files(empty_collection, first)
    assert import_files(empty_collection, second) == {"added": expected_count}


@pytest.mark.parametrize(
    ("stored", "incoming", "expected"),
    [
        ({"text": "Libary hours"}, {"text": "Library hours"}, "updated"),
        ({"text": "Good", "score": 3}, {"text": "Good", "score": 4}, "updated"),
        ({"text": "Yes", "age": 31, "town": "Ely"}, {"text": "Yes", "age": 58, "town": "Rye"}, "added"),
        ({"text": "Good"}, {"text": "Good staff but a cold pool"}, "added"),
        ({"text": "图书馆周末开放时间太短了"}, {"text": "图书馆周末的开放时间太短了"}, "updated"),
        ({"text": "图书馆周末开放时间太短了"}, {"text": "游泳池的水温非常合适"}, "added"),
        (
            {"title": "Boreal owls", "text": "Draft."},
            {"title": "Boreal owls", "text": "They hunt."},
            "updated",
        ),
        (
            {"title": "Owls", "text": "They hunt voles at night."},
            {"title": "Hunters", "text": "They hunt voles at night."},
            "updated",
        ),
        (
            {"title": "Survey response 1", "text": "Cold pool."},
            {"title": "Survey response 1", "text": "Late bus."},
            "added",
        ),
        ({"title": "Editorial", "text": "On bridges."}, {"title": "Editorial", "text": "On sleep."}, "added"),
        (
            {"title": "Owls", "text": "No abstract available."},
            {"title": "Tides", "text": "No abstract available."},
            "added",
        ),
        (
            {"title": "Boreal owls", "doi": "10.1000/book"},
            {"title": "Spring tides", "doi": "10.1000/book"},
            "added",
        ),
    ],
)
def test_an_update_is_detected_by_content_similarity(empty_collection, stored, incoming, expected):
    import_rows(empty_collection, [{"id": 1, **stored}])
    assert import_rows(empty_collection, [{"id": 1, **incoming}]) == {expected: 1}


def test_each_record_of_a_mixed_file_is_matched_independently(empty_collection):
    rows = build_rows(range(20), BRIDGE_WORDS)
    import_rows(empty_collection, rows)
    corrected = [{**row, "text": row["text"].replace("depends", "depend")} for row in rows[:15]]
    assert import_rows(empty_collection, corrected + build_rows(range(15, 20), SLEEP_WORDS)) == {
        "updated": 15,
        "added": 5,
    }


@pytest.mark.parametrize("passages", [False, True])
def test_a_different_file_with_the_same_name_is_added(empty_collection, passages):
    def build_file(vocabulary, ending=""):
        words = random.Random(2).choices([f"{word}{n}" for word in vocabulary for n in "abcd"], k=450)
        paragraphs = [" ".join(words[start : start + 150]) + "." for start in (0, 150, 300)]
        return {
            "minutes/may.txt": "\n\n".join(["Parish council minutes", *paragraphs]).encode() + ending.encode()
        }

    row_count = 3 if passages else 1
    for expected in ("added", "unchanged"):
        for vocabulary in (BRIDGE_WORDS, SLEEP_WORDS):
            assert import_files(empty_collection, build_file(vocabulary), passages=passages) == {
                expected: row_count
            }
    assert (
        import_files(empty_collection, build_file(SLEEP_WORDS, " Approved."), passages=passages)["updated"]
        == 1
    )
    assert empty_collection.size == 2 * row_count


def test_replace_by_id_overwrites_unrelated_documents_and_their_fields(empty_collection):
    import_rows(empty_collection, [{"id": 1, "text": "Cold pool.", "email": "a@example.org"}])
    assert import_rows(empty_collection, [{"id": 1, "text": "Late bus."}], replace_by_id=True) == {
        "updated": 1
    }
    assert list_documents(empty_collection) == [("1", "", "Late bus.", {})]


def test_choosing_another_text_column_updates_the_same_documents(empty_collection):
    rows = [{"id": 1, "likes": "The warm pool and friendly staff", "dislikes": "Buses that never arrive"}]
    import_rows(empty_collection, rows, text_fields=["likes"], title_field="id")
    assert import_rows(empty_collection, rows, text_fields=["dislikes"], title_field="id") == {"updated": 1}
    assert list_documents(empty_collection)[0][2:] == (rows[0]["dislikes"], {"likes": rows[0]["likes"]})


@pytest.mark.parametrize(
    "columns",
    [
        {"title": "Owls of the northern forest"},
        {"title": "OWLS OF THE NORTHERN...", "year": 2020, "authors": "Smith, Jane", "abstract": ""},
        {
            "title": "Owls of the northern forest",
            "notes": "The second reviewer thinks that the sample is too small",
        },
        {},
    ],
)
@pytest.mark.parametrize("table_name", ["a.csv", "z.csv"])
@pytest.mark.parametrize("together", [False, True])
def test_a_partial_record_adds_its_fields_and_deletes_none(
    owner, empty_collection, columns, table_name, together
):
    reference = create_collection(owner.user, "Reference")
    import_files(reference, {"refs.ris": RIS})
    [(*expected_content, expected_metadata)] = list_documents(reference)
    table = build_csv([{"DOI": "https://doi.org/10.1000/OWLS", "decision": "include", **columns}])
    files = dict(sorted({"refs.ris": RIS, table_name: table}.items()))
    batches = [files] if together else [{name: content} for name, content in files.items()]
    for batch in batches:
        import_files(empty_collection, batch)

    [(*content, metadata)] = list_documents(empty_collection)
    assert content == expected_content
    assert metadata.items() >= (expected_metadata | {"decision": "include"}).items()
    assert metadata.get("notes") == columns.get("notes")
    for batch in batches:
        assert import_files(empty_collection, batch) == {"unchanged": len(batch)}


TEXTS = ["Owls hunt voles at night.", "Owls hunt vole at night.", "Tides follow the moon closely.", "Yes"]
RECORDS = st.fixed_dictionaries(
    {"id": st.sampled_from("12"), "text": st.sampled_from([*TEXTS, ""])},
    optional={
        "title": st.sampled_from(["Boreal owls", "Spring tides"]),
        "doi": st.just("10.1000/a"),
        "decision": st.sampled_from(["include", "exclude", ""]),
    },
)


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(RECORDS, min_size=1, max_size=3), min_size=2, max_size=3))
def test_combined_and_sequential_imports_produce_the_same_documents(owner, record_lists):
    files = {f"{index}.jsonl": samples.to_json_lines(records) for index, records in enumerate(record_lists)}
    combined, sequential = (create_collection(owner.user, name) for name in ("Together", "In turn"))
    import_files(combined, files)
    for name, content in files.items():
        import_files(sequential, {name: content})
    assert list_documents(combined) == list_documents(sequential)
    assert set(import_files(sequential, {name: content})) <= {"unchanged", "duplicate"}
