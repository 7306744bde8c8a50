from unittest.mock import Mock

import numpy as np
import pytest

from clustering import embedding as engine
from clustering.embedding.encoder import Encoder
from scattergather.core.jobs.models import Job, Queue, Worker
from scattergather.core.jobs.services.runner import try_run_job
from scattergather.documents.services import stored_files
from scattergather.embeddings.models import CHUNK_DOCUMENTS, Chunk
from scattergather.embeddings.services import semantic_search, vector_files
from scattergather.embeddings.services.scheduling import EMBED_CHUNK
from scattergather.operations.services.housekeeping import TRANSIENT_JOB_KINDS
from scattergather.tasks import HANDLERS
from tests import samples
from tests.app.factories import import_bytes, run_jobs
from tests.app.tree_factories import BREAD, FOOD, SOUP
from tests.tiny_model import write_model

EMBEDDING_PATH = "/collections/shelf/meaning"
FRENCH_RECORD = {"id": "french", "title": "Le gateau", "text": "La cuisine et le pain."}


@pytest.fixture
def model_path(tmp_path, owner):
    owner.user.is_superuser = True
    owner.user.save()
    return str(write_model(tmp_path / "model"))


@pytest.fixture
def embedded_texts(monkeypatch):
    """Record every text that is passed to the encoder."""
    texts, encode_documents = [], Encoder.documents
    monkeypatch.setattr(
        Encoder,
        "documents",
        lambda encoder, batch, *arguments: (
            texts.extend(batch) or encode_documents(encoder, batch, *arguments)
        ),
    )
    return texts


def enable_embeddings(owner, model_path):
    owner.call_api("PUT", EMBEDDING_PATH, {"model": model_path})
    run_jobs()
    return owner.call_api("GET", EMBEDDING_PATH)


def get_finished_step(owner, step_id):
    run_jobs()
    return owner.call_api("GET", f"/steps/{step_id}")


def search_documents(owner, query):
    return owner.call_api("GET", f"/collections/shelf/documents?query={query}")["documents"]


def list_pending_jobs():
    return list(Job.objects.filter(status=Job.Status.PENDING).order_by("pk"))


def list_vector_files(collection):
    return list(stored_files.iter_files(f"{collection.directory}/meaning"))


def test_a_model_groups_and_finds_documents_that_share_no_word(owner, collection, model_path):
    import_bytes(collection, samples.to_json_lines([FRENCH_RECORD]))
    assert "not switched on" in str(
        owner.call_api("GET", "/collections/shelf/documents?query=~pain", status=409)
    )
    assert enable_embeddings(owner, model_path) == {
        "installed": True,
        "model": model_path,
        "status": "done",
        "documents": 121,
        "embedded": 121,
        "error": "",
    }
    assert {
        document["metadata"].get("shelf", "french") for document in search_documents(owner, "~ oven")
    } == {
        "kitchen",
        "french",
    }
    assert search_documents(owner, "~5 oven") == []

    first = get_finished_step(
        owner, owner.call_api("POST", "/sessions", {"collection": "shelf", "groups": 4})["step"]
    )
    assert first["settings"]["by"] == "both"
    assert [cluster["size"] for cluster in first["clusters"]] == [31, 30, 30, 30]
    assert "kitchen" in first["clusters"][0]["terms"]
    search_step = owner.call_api(
        "POST", f"/steps/{first['id']}/search", {"query": "~ lune", "by": "meaning", "groups": 2}
    )
    search_step = get_finished_step(owner, search_step["id"])
    assert (search_step["settings"]["by"], [cluster["size"] for cluster in search_step["clusters"]]) == (
        "meaning",
        [15, 15],
    )
    page = owner.browser.get(f"/steps/{search_step['id']}?q=comet").text
    assert '<option value="meaning" selected>' in page
    assert "Search by meaning instead" in page


def test_a_draft_uses_embeddings_by_default(owner, collection, model_path, monkeypatch):
    def draft_top_level_sizes(**options):
        body = {"name": str(options), "breadth": 2, "depth": 1, **options}
        tree_id = owner.call_api("POST", "/collections/shelf/drafts", body)["tree"]
        run_jobs()
        return [topic["size"] for topic in owner.call_api("GET", f"/trees/{tree_id}/topics")["topics"]]

    owner.call_api("POST", "/collections/shelf/drafts", {"name": "Early", "by": "meaning"}, status=409)
    enable_embeddings(owner, model_path)
    # These vectors divide the documents against their words, which come in subjects of 30.
    vectors = np.eye(2, dtype=np.float32)[(np.arange(120) >= 75).astype(int)]
    load_vectors = Mock(return_value=vectors)
    monkeypatch.setattr("scattergather.embeddings.services.basis_selection.load_vectors", load_vectors)
    assert draft_top_level_sizes(by="words") in ([60, 60], [90, 30]) and not load_vectors.called
    assert sum(draft_top_level_sizes()) == 120 and load_vectors.called
    assert draft_top_level_sizes(by="meaning") == [75, 45]


def test_similar_documents_use_embeddings_once_they_are_computed(owner, collection, model_path):
    import_bytes(collection, samples.to_json_lines([FRENCH_RECORD]))
    collection.refresh_from_db()
    assert semantic_search.find_similar_documents(collection, 120, collection.members, 5) is None
    enable_embeddings(owner, model_path)
    rows = semantic_search.find_similar_documents(collection, 120, collection.members, 5).rows
    assert [samples.generate_records()[row]["shelf"] for row in rows] == ["kitchen"] * 5


def test_only_new_and_changed_texts_are_embedded_later(owner, collection, model_path, embedded_texts):
    enable_embeddings(owner, model_path)
    assert len(embedded_texts) == 120
    embedded_texts.clear()
    first, second, *_ = samples.generate_records()
    changes = [first | {"title": "", "text": "stadium referee"}, second | {"year": 1066}, FRENCH_RECORD]
    import_bytes(collection, samples.to_json_lines(changes), replace_by_id=True)
    assert embedded_texts == ["stadium referee", "Le gateau\n\nLa cuisine et le pain."]
    assert first["id"] in [document["id"] for document in search_documents(owner, "~ballon")]

    embedded_texts.clear()
    owner.call_api("PATCH", "/collections/shelf", {"stop_words": ["oven"]})
    run_jobs()
    assert enable_embeddings(owner, model_path)["status"] == "done"
    assert not embedded_texts
    owner.call_api("PATCH", "/collections/shelf", {"clustered_fields": ["topic"]})
    run_jobs()
    assert owner.call_api("GET", EMBEDDING_PATH)["status"] == "pending"
    run_jobs()
    assert set(embedded_texts) == {"", *(record["topic"] for record in samples.generate_records())}


def test_embedding_runs_in_chunks_and_a_failure_or_pause_loses_at_most_one(
    owner, collection, model_path, embedded_texts, monkeypatch
):
    import_bytes(
        collection, samples.to_json_lines(samples.generate_records(per_topic=100)), replace_by_id=True
    )
    Worker.objects.bulk_create(Worker(process=name, queues=[Queue.BULK]) for name in "ab")
    owner.call_api("PUT", EMBEDDING_PATH, {"model": model_path})
    try_run_job(list_pending_jobs()[0].pk, HANDLERS)
    assert [job.kind for job in list_pending_jobs()] == [EMBED_CHUNK, EMBED_CHUNK]
    try_run_job(list_pending_jobs()[0].pk, HANDLERS)
    assert "256 of 800 documents read" in owner.browser.get("/collections/shelf/settings").text
    error_body = owner.call_api("POST", "/sessions", {"collection": "shelf", "by": "meaning"}, status=409)
    assert "only 256 of these 800" in str(error_body)

    with monkeypatch.context() as patch:
        patch.setattr(vector_files, "write_records", lambda *_: (_ for _ in ()).throw(MemoryError()))
        try_run_job(list_pending_jobs()[0].pk, HANDLERS)
    owner.browser.post("/collections/shelf/meaning/job", {"action": "cancel"})
    run_jobs()
    assert owner.call_api("GET", EMBEDDING_PATH)["status"] == "stopped"
    owner.browser.post("/collections/shelf/meaning/job", {"action": "retry"})
    run_jobs()
    assert owner.call_api("GET", EMBEDDING_PATH)["embedded"] == 800
    assert len(embedded_texts) == 800 + CHUNK_DOCUMENTS


def test_a_document_that_changes_while_its_chunk_is_embedded_gets_its_new_vector(
    owner, collection, model_path, monkeypatch
):
    changes, encode_documents = (
        [samples.generate_records()[0] | {"title": "", "text": "stadium referee"}],
        Encoder.documents,
    )

    def encode_after_update(*arguments):
        if changes:
            import_bytes(collection, samples.to_json_lines([changes.pop()]), replace_by_id=True)
        return encode_documents(*arguments)

    monkeypatch.setattr(Encoder, "documents", encode_after_update)
    assert enable_embeddings(owner, model_path)["status"] == "done"
    assert "doc-0" in [document["id"] for document in search_documents(owner, "~ballon")]


def test_vectors_are_recomputed_after_file_loss_or_model_replacement(
    owner, collection, model_path, embedded_texts, tmp_path
):
    enable_embeddings(owner, model_path)
    stored_files.delete_directory(f"{collection.directory}/meaning")
    assert "was lost" in str(owner.call_api("GET", "/collections/shelf/documents?query=~lune", status=409))
    run_jobs()
    write_model(tmp_path / "model", seed=1)
    enable_embeddings(owner, model_path)
    assert (len(embedded_texts), len(list_vector_files(collection))) == (360, 1)
    assert [document["metadata"]["shelf"] for document in search_documents(owner, "~lune")] == [
        "astronomy"
    ] * 30


def test_vectors_are_deleted_when_embeddings_are_disabled_or_the_collection_is_deleted(
    owner, collection, model_path, django_capture_on_commit_callbacks, monkeypatch
):
    monkeypatch.setattr("scattergather.core.jobs.services.queueing._publish_message", lambda job: None)
    enable_embeddings(owner, model_path)
    step = get_finished_step(owner, owner.call_api("POST", "/sessions", {"collection": "shelf"})["step"])
    assert list_vector_files(collection)
    with django_capture_on_commit_callbacks(execute=True):
        assert owner.call_api("DELETE", EMBEDDING_PATH)["status"] == "off"
    assert not list_vector_files(collection)
    gathered = get_finished_step(
        owner, owner.call_api("POST", f"/steps/{step['id']}/gather", {"clusters": [0]})["id"]
    )
    assert (gathered["status"], gathered["settings"]["by"]) == ("done", "words")

    enable_embeddings(owner, model_path)
    owner.call_api("DELETE", "/collections/shelf", status=204)
    run_jobs()
    assert not list_vector_files(collection)
    assert not Chunk.objects.exists()


def test_only_an_administrator_may_choose_an_unlisted_model(owner, collection, tmp_path):
    for unlisted_model in (str(tmp_path), "someone/model"):
        owner.call_api("PUT", EMBEDDING_PATH, {"model": unlisted_model}, status=403)
    assert 'name="other"' not in owner.browser.get("/collections/shelf/settings").text
    assert owner.call_api("PUT", EMBEDDING_PATH, {"model": engine.ENGLISH})["status"] == "pending"


def test_an_invalid_model_returns_an_error_and_a_malformed_name_discards_no_vectors(
    owner, collection, model_path, tmp_path
):
    enable_embeddings(owner, model_path)
    for invalid_model in ("", "two words", "../up", "a\0/b", str(tmp_path / "absent"), "/" + "x" * 900):
        owner.call_api("PUT", EMBEDDING_PATH, {"model": invalid_model}, status=400)
    assert owner.call_api("GET", EMBEDDING_PATH)["embedded"] == 120
    status = enable_embeddings(owner, str(tmp_path))
    assert status["status"] == "stopped"
    assert "needs a tokenizer.json" in status["error"]


def test_without_the_semantic_extra_the_page_and_api_show_install_instructions(
    owner, collection, monkeypatch
):
    monkeypatch.setattr(engine, "is_installed", lambda: False)
    assert "[semantic]" in owner.browser.get("/collections/shelf/settings").text
    assert "[semantic]" in str(owner.call_api("PUT", EMBEDDING_PATH, {"model": engine.ENGLISH}, status=400))


def test_a_resolved_failure_does_not_reappear_when_old_jobs_are_deleted(owner, collection, model_path):
    owner.call_api("PUT", EMBEDDING_PATH, {"model": model_path})
    Job.objects.filter(status=Job.Status.PENDING).update(status=Job.Status.FAILED, error="No network.")
    assert enable_embeddings(owner, model_path)["status"] == "done"
    Job.objects.filter(kind__in=TRANSIENT_JOB_KINDS, status=Job.Status.DONE).delete()
    assert owner.call_api("GET", EMBEDDING_PATH)["status"] == "done"


def test_the_inbox_places_a_new_document_that_shares_no_word_by_its_vector(
    owner, collection, tree_client, model_path
):
    enable_embeddings(owner, model_path)
    import_bytes(collection, samples.to_json_lines([FRENCH_RECORD]))
    [document] = tree_client.get("/inbox")["documents"]
    assert document["suggestions"][0]["topic"] in (FOOD, BREAD, SOUP)
