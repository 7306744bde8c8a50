import pytest

from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services import queueing
from scattergather.documents.models import Document
from scattergather.documents.services.collections import create_collection
from scattergather.imports.models import Import, ReplacedDocument
from scattergather.operations.services import housekeeping
from tests import samples
from tests.app.factories import import_bytes, read_content, run_jobs, start_step

ESSAY = (
    "The lighthouse keeper recorded storms, wrecks and passing ships in a ledger bound with sailcloth. " * 9
)


def search_ids(person, query="", slug="shelf"):
    page = person.call_api("GET", f"/collections/{slug}/documents?limit=1000&query={query}")
    return [document["id"] for document in page["documents"]]


def list_documents(collection):
    collection.refresh_from_db()
    rows = collection.get_documents().filter(number__in=collection.members).order_by("number")
    return list(rows.values_list("number", "source_id", "title", "text", "metadata", "fingerprint"))


def undo_import(person, finished_import):
    assert person.call_api("POST", f"/imports/{finished_import.pk}/undo")["status"] == "undoing"
    run_jobs()
    assert person.call_api("GET", f"/imports/{finished_import.pk}")["status"] == "undone"


@pytest.fixture
def changes():
    updated = samples.generate_records()[3]
    updated |= {"text": updated["text"] + " Volcanoes.", "decision": "include"}
    return samples.to_json_lines(
        [updated, {"id": "new", "title": "Glaciers", "text": "Glaciers carve valleys."}]
    )


def test_undo_removes_added_documents_and_restores_updated_ones_after_cleanup(owner, collection, changes):
    before = list_documents(collection)
    finished_import = import_bytes(collection, changes)
    step = start_step(owner.user, collection)
    import_bytes(collection, changes)  # Changes nothing, so the earlier import is still the latest.
    queueing.enqueue_job(housekeeping.DELETE_EXPIRED_DATA, 0, Queue.BULK)
    run_jobs()
    assert not Document.objects.exclude(until=None).exists()

    undo_import(owner, finished_import)
    assert list_documents(collection) == before
    assert search_ids(owner, "volcanoes") == search_ids(owner, "glaciers") == []
    assert read_content(owner.call_api("GET", f"/steps/{step.pk}/export")).count(b"\n") == 121
    assert owner.browser.get(f"/steps/{step.pk}").status_code == 200
    owner.call_api("GET", "/collections/shelf/documents/120", status=404)
    assert not ReplacedDocument.objects.exists()
    owner.call_api("POST", f"/imports/{finished_import.pk}/undo", status=409)

    import_bytes(collection, changes)
    assert (search_ids(owner, "glaciers"), collection.size) == (["new"], 121)


def test_only_the_latest_import_can_be_undone(owner, collection, changes):
    first = Import.objects.get()
    second = import_bytes(collection, changes)
    owner.call_api("POST", f"/imports/{first.pk}/undo", status=409)
    assert "Undo this import" not in owner.browser.get(f"/imports/{first.pk}").text
    assert "Undo this import" in owner.browser.get(f"/imports/{second.pk}").text
    import_bytes(collection, samples.to_json_lines([{"id": "later", "text": "Deserts spread."}]))
    assert not ReplacedDocument.objects.exists()


def test_undoing_the_first_import_leaves_a_usable_empty_collection(owner, collection, tree):
    undo_import(owner, Import.objects.get())
    assert search_ids(owner) == []
    for path in ("", "/settings", "/duplicates", "/withdrawn"):
        assert owner.browser.get(f"/collections/shelf{path}").status_code == 200
    assert import_bytes(collection, samples.to_json_lines(samples.generate_records())).counts["added"] == 120
    assert start_step(owner.user, collection, groups=4).scatter.clusters.count() == 4


def test_undo_restores_a_document_that_was_split_into_passages(owner):
    collection = create_collection(owner.user, "Shelf")
    book = samples.to_json_lines([{"id": "b", "text": "\n\n".join([ESSAY] * 2)}])
    import_bytes(collection, book)
    finished_import = import_bytes(collection, book, passages=True)
    assert search_ids(owner) == ["b#1", "b#2"]
    undo_import(owner, finished_import)
    assert search_ids(owner) == ["b"]


def test_undo_unfolds_a_document_that_was_folded_into_an_added_one(owner):
    collection = create_collection(owner.user, "Shelf")
    import_bytes(collection, samples.to_json_lines([{"id": "a", "title": "Tides", "doi": "10.1000/x"}]))
    finished_import = import_bytes(
        collection, samples.to_json_lines([{"id": "b", "text": ESSAY, "doi": "10.1000/x"}])
    )
    owner.call_api("POST", "/collections/shelf/duplicates", {})
    assert search_ids(owner) == ["b"]
    undo_import(owner, finished_import)
    assert search_ids(owner) == ["a"]
