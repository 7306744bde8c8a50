import csv
import io
import os
import shutil
from unittest.mock import Mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scattergather.core.jobs.models import Job
from scattergather.core.jobs.services import queueing
from scattergather.documents.models import Collection, Document
from scattergather.documents.services import index_directories, index_files, segments
from scattergather.documents.services.collections import create_collection
from scattergather.imports.models import Import
from scattergather.imports.services import imports
from scattergather.operations.services import tables
from scattergather.readers import ReadOptions
from scattergather.tasks import HANDLERS
from tests import samples
from tests.app.factories import import_bytes, read_content, run_jobs, start_step

ESSAY = (
    "The lighthouse keeper recorded storms, wrecks and passing ships in a ledger bound with sailcloth, "
    "noting each night the oil burned, the wicks trimmed and the birds that struck the lantern glass."
)


def search_ids(person, query, slug="shelf"):
    page = person.call_api("GET", f"/collections/{slug}/documents?limit=1000&query={query}")
    return [document["id"] for document in page["documents"]]


def build_changed_records():
    records = samples.generate_records()
    records[3]["text"] = "A wholly new text about volcanoes."
    return [*records, {"id": "new", "title": "Glaciers", "text": "Glaciers carve valleys."}]


def get_collection_state(collection):
    collection.refresh_from_db()
    rows = Document.objects.filter(collection=collection).order_by("number", "since")
    return collection.version, collection.next_number, list(rows.values_list("number", "until", "text"))


def test_the_report_accounts_for_every_record(owner, collection):
    records = build_changed_records()
    finished_import = import_bytes(
        collection, samples.to_json_lines([*records, records[0]]) + b'{"id": broken\n'
    )
    assert finished_import.counts == {
        "added": 1,
        "updated": 1,
        "unchanged": 119,
        "duplicate": 1,
        "rejected": 1,
    }

    rows = list(
        csv.DictReader(
            io.StringIO(read_content(owner.call_api("GET", f"/imports/{finished_import.pk}/report")).decode())
        )
    )
    assert len(rows) == 123
    [rejected] = [row for row in rows if row["outcome"] == "rejected"]
    assert "line 123" in rejected["where"] and rejected["reason"]
    assert (search_ids(owner, "volcanoes"), search_ids(owner, "glacier")) == (["doc-3"], ["new"])


def test_a_file_without_ids_adds_nothing_the_second_time(owner):
    collection = create_collection(owner.user, "Plain")
    table = b"Title;Abstract\nOwls;Owls hunt at night.\nBats;Bats hunt moths.\n"
    assert import_bytes(collection, table, "a.csv").counts["added"] == 2
    assert import_bytes(collection, table, "renamed.csv").counts["unchanged"] == 2
    assert (collection.size, collection.version) == (2, 1)


@pytest.mark.parametrize("final_status", ["failed", "cancelled"])
def test_an_unfinished_import_leaves_the_collection_unchanged(owner, collection, monkeypatch, final_status):
    before, write_index = get_collection_state(collection), index_files.write_index

    def interrupt_write(*arguments):
        assert search_ids(owner, "volcanoes") == [] and collection.get_documents().count() == 120
        if final_status == "failed":
            raise MemoryError
        Job.objects.filter(status="running").update(cancel_requested=True)
        return write_index(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(index_files, "write_index", interrupt_write)
        finished_import = import_bytes(collection, samples.to_json_lines(build_changed_records()))
    assert (finished_import.status, get_collection_state(collection)) == (final_status, before)

    owner.call_api("POST", f"/imports/{finished_import.pk}/retry")
    run_jobs()
    assert owner.call_api("GET", f"/imports/{finished_import.pk}")["counts"]["updated"] == 1


def test_a_file_with_nothing_readable_fails_with_its_reason(collection):
    finished_import = import_bytes(collection, b"\x89PNG\r\n\x1a\n" + bytes(200), "photo.png")
    assert finished_import.status == "failed" and "photo.png" in finished_import.job.error


def test_clusters_do_not_depend_on_import_order(owner, collection, monkeypatch):
    def list_clusters(source):
        clusters = start_step(owner.user, source).scatter.clusters.all()
        ids = dict(source.get_documents().values_list("number", "source_id"))
        return [(cluster.label, sorted(ids[number] for number in cluster.members)) for cluster in clusters]

    monkeypatch.setattr(segments, "MAX_SEGMENT_DOCUMENTS", 25)
    monkeypatch.setattr(imports, "DEFAULT_BATCH_SIZE", 10)
    incremental, reversed_records = (
        create_collection(owner.user, "Piecemeal"),
        samples.generate_records()[::-1],
    )
    for source in (reversed_records[:70], reversed_records[40:]):
        import_bytes(incremental, samples.to_json_lines(source))
    assert list_clusters(incremental) == list_clusters(collection)


def test_the_api_previews_a_draft_and_imports_it_with_corrections(owner, collection):
    table = SimpleUploadedFile(
        "t.csv", b"id,title,blurb,review\ndoc-1,Owls,Short.,Owls hunt voles at night.\n"
    )
    draft = owner.api_client.post(
        "/api/v1/collections/shelf/imports", {"files": table, "preview": "true"}
    ).json()
    run_jobs()
    preview = owner.call_api("GET", f"/imports/{draft['id']}")["preview"]
    assert preview["records"][0]["title"] == "Owls"

    owner.call_api("POST", f"/imports/{draft['id']}/start", {"text_fields": ["review"], "ignore_ids": True})
    owner.call_api("POST", f"/imports/{draft['id']}/start", {}, status=409)
    run_jobs()
    assert owner.call_api("GET", f"/imports/{draft['id']}")["counts"]["added"] == 1
    assert len(search_ids(owner, "voles")) == 1


def test_a_withdrawn_document_stays_excluded_until_it_is_restored(owner, collection, step):
    owner.call_api("POST", "/collections/shelf/withdrawals", {"ids": ["doc-0", "nobody"]}, status=404)
    assert owner.call_api("POST", "/collections/shelf/withdrawals", {"ids": ["doc-0"]})["size"] == 119
    import_bytes(collection, samples.to_json_lines(samples.generate_records()))
    assert "doc-0" not in search_ids(owner, "telescope")
    assert start_step(owner.user, collection).size == 119
    assert b"doc-0," not in read_content(owner.call_api("GET", f"/steps/{step.pk}/export"))
    assert owner.browser.get(f"/steps/{step.pk}").status_code == 200
    assert b"has been withdrawn" in owner.browser.get("/collections/shelf/documents/0").content

    owner.call_api("POST", "/collections/shelf/withdrawals", {"ids": ["doc-0"], "withdrawn": False})
    assert "doc-0" in search_ids(owner, "telescope")


def test_duplicates_across_sources_are_found_and_fold_reversibly(owner):
    collection = create_collection(owner.user, "Shelf")
    first = [
        {"id": "a", "title": "Ledger", "text": ESSAY},
        {"id": "c", "title": "Tides", "doi": "10.1000/XYZ"},
    ]
    second = [
        {"id": "b", "title": "LEDGER.", "text": ESSAY.replace(",", "")},
        {
            "id": "d",
            "title": "On tides",
            "text": "The moon pulls the sea.",
            "doi": "https://doi.org/10.1000/xyz",
        },
    ]
    for source in (first, second):
        import_bytes(collection, samples.to_json_lines(source))
    groups = owner.call_api("GET", "/collections/shelf/duplicates")
    assert [(group["kept"], group["copies"]) for group in groups] == [(0, [2]), (3, [1])]

    assert owner.call_api("POST", "/collections/shelf/duplicates", {})["size"] == 2
    assert search_ids(owner, "tides") == ["d"]
    assert (
        owner.call_api(
            "POST", "/collections/shelf/duplicates", {"groups": [groups[1]["id"]], "folded": False}
        )["size"]
        == 3
    )


def test_stop_words_and_fields_change_the_next_scatter(owner, collection):
    def get_frequent_terms():
        collection.refresh_from_db()
        clusters = start_step(owner.user, collection, groups=4).scatter.clusters.all()
        return {
            word for cluster in clusters for term in cluster.frequent for word in term["text"].lower().split()
        }

    assert "telescope" in get_frequent_terms()
    owner.call_api("PATCH", "/collections/shelf", {"stop_words": ["Telescopes"]})
    run_jobs()
    assert "telescope" not in get_frequent_terms() and "orbit" in get_frequent_terms()
    assert len(search_ids(owner, "telescope")) == 30

    owner.call_api("PATCH", "/collections/shelf", {"clustered_fields": ["nothing"]}, status=400)
    owner.call_api("PATCH", "/collections/shelf", {"clustered_fields": ["shelf"]})
    run_jobs()
    assert get_frequent_terms() == {"astronomy", "kitchen", "football", "computer"}


@pytest.mark.parametrize("damage", ["lost", "changed"])
def test_a_missing_or_corrupt_index_is_rebuilt(owner, collection, settings, damage):
    if damage == "lost":
        shutil.rmtree(settings.DATA_DIRECTORY / "indexes")
    else:
        largest = max(settings.DATA_DIRECTORY.rglob("*.npy"), key=lambda path: path.stat().st_size)
        largest.write_bytes(largest.read_bytes()[:-8] + b"\x7f" * 8)
    index_directories._verify_checksum.cache_clear()
    index_files.cache.clear()
    assert (
        "rebuilt" in owner.call_api("GET", "/collections/shelf/documents?query=comet", status=409)["detail"]
    )
    run_jobs()
    assert len(search_ids(owner, "telescope")) == 30


def test_deleting_a_collection_removes_its_rows_and_files(owner, collection, step, settings):
    owner.call_api("DELETE", "/collections/shelf", status=204)
    owner.call_api("GET", f"/steps/{step.pk}", status=404)
    run_jobs()
    assert not Collection.objects.exists() and not Document.objects.exists()
    assert [path for path in settings.DATA_DIRECTORY.rglob("*") if path.is_file()] == []


def test_resplitting_a_document_removes_its_old_passages(owner):
    collection = create_collection(owner.user, "Book")

    def import_paragraphs(paragraph_count, passages=True):
        text = "\n\n".join(f"Chapter {index}. " + ESSAY * 5 for index in range(paragraph_count))
        import_bytes(
            collection, samples.to_json_lines([{"id": "b", "title": "", "text": text}]), passages=passages
        )
        return search_ids(owner, "", "book")

    assert import_paragraphs(3, passages=False) == ["b"]
    assert import_paragraphs(3) == ["b#1", "b#2", "b#3"]
    assert import_paragraphs(2) == ["b#1", "b#2"]
    assert (
        owner.browser.get("/collections/book/documents/1/source").text.count("Chapter") == 3
    )  # Two passages and the heading.
    assert import_paragraphs(3) == ["b#1", "b#2", "b#3"]
    assert import_paragraphs(1) == ["b"]


def test_folding_keeps_the_chosen_copy_and_never_hides_the_last_one(owner):
    collection = create_collection(owner.user, "Shelf")
    import_bytes(
        collection, samples.to_json_lines({"id": key, "title": "Ledger", "text": ESSAY} for key in "ab")
    )
    [group] = owner.call_api("GET", "/collections/shelf/duplicates")
    owner.browser.post("/collections/shelf/duplicates", {"group": group["id"], "keep": 1})
    assert search_ids(owner, "ledger") == ["b"]
    owner.call_api("POST", "/collections/shelf/duplicates", {"folded": False})
    owner.call_api("POST", "/collections/shelf/withdrawals", {"ids": ["b"]})
    owner.call_api("POST", "/collections/shelf/duplicates", {})
    assert search_ids(owner, "ledger") == ["a"]


def test_a_withdrawn_text_reappears_neither_as_a_folded_copy_nor_as_passages(owner):
    collection = create_collection(owner.user, "Shelf")
    books = [{"id": key, "title": "Ledger", "text": "\n\n".join([ESSAY * 5] * 3)} for key in "ab"]
    import_bytes(collection, samples.to_json_lines(books))
    owner.call_api("POST", "/collections/shelf/duplicates", {})
    owner.call_api("POST", "/collections/shelf/withdrawals", {"ids": search_ids(owner, "ledger")})
    for number in (0, 1):
        owner.call_api("GET", f"/collections/shelf/documents/{number}", status=404)
    assert import_bytes(collection, samples.to_json_lines(books), passages=True).counts["added"] > 2
    assert search_ids(owner, "ledger") == []


def test_a_non_utf8_file_name_does_not_break_backups(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9 100%25.txt")
    path.write_text(ESSAY)
    finished_import = imports.ingest_files("shelf", [path], ReadOptions(), HANDLERS)
    assert (finished_import.counts["added"], finished_import.title) == (1, "caf\ufffd 100%25.txt")
    assert len(list(tables.dump_table(Import))) == 2


def test_a_record_that_shared_an_id_in_one_file_does_not_replace_the_other_on_reimport(owner):
    collection = create_collection(owner.user, "Shelf")
    records = [
        {"id": "x", "title": "Ledger", "text": ESSAY},
        {"id": "x", "title": "Tides", "text": "The moon."},
    ]
    import_bytes(collection, samples.to_json_lines(records))
    assert import_bytes(collection, samples.to_json_lines(records[1:])).counts["unchanged"] == 1
    assert search_ids(owner, "ledger") == ["x"]


def test_declared_and_detected_languages_are_normalized(owner):
    collection = create_collection(owner.user, "Shelf")
    declared_languages = ["eng", "English", "en-GB", "ger", "Deutsch", "Python"]
    records = [{"id": language, "title": "Ledger", "language": language} for language in declared_languages]
    records += [
        {
            "id": "long",
            "text": "Der Leuchtturm steht auf der Insel, und die Schiffe sind nicht weit von ihm.",
        },
        {"id": "short", "text": "Leuchtturm Insel Schiffe"},
    ]
    import_bytes(collection, samples.to_json_lines(records))
    assert sorted(search_ids(owner, "language:en")) == ["English", "en-GB", "eng"]
    assert sorted(search_ids(owner, "language:de")) == ["Deutsch", "ger", "long", "short"]
    assert search_ids(owner, "language:python") == ["Python"]


def test_a_clustered_field_may_be_nested_or_spelt_in_two_ways(owner):
    collection = create_collection(owner.user, "Shelf")
    records = [
        {"id": "a", "title": "One", "Shelf Note": "comet", "themes": [{"word": "glacier"}]},
        {"id": "b", "title": "Two", "shelf_note": "comet"},
    ]
    import_bytes(collection, samples.to_json_lines(records))
    owner.call_api("PATCH", "/collections/shelf", {"clustered_fields": ["shelf_note", "themes.word"]})
    run_jobs()
    assert (sorted(search_ids(owner, "comet")), search_ids(owner, "glacier")) == (["a", "b"], ["a"])


def test_a_first_import_that_finishes_during_the_page_request_links_to_its_documents(owner, monkeypatch):
    create_collection(owner.user, "Shelf")
    files = {"files": SimpleUploadedFile("note.txt", ESSAY.encode())}
    started_import = owner.api_client.post("/api/v1/collections/shelf/imports", files).json()
    # Patching `time.sleep` itself would also run jobs in every other thread that sleeps.
    monkeypatch.setattr(queueing, "time", Mock(wraps=queueing.time, sleep=lambda _: run_jobs()))
    assert "Explore 1 document" in owner.browser.get(f"/imports/{started_import['id']}").text
