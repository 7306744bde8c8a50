import pytest

from scattergather.core.jobs.services.runner import try_run_job
from scattergather.documents.services import stored_files
from scattergather.embeddings.models import Chunk, Embedding
from scattergather.embeddings.services import availability, basis_selection, priorities, semantic_search
from scattergather.exploration.sessions.models import Step
from scattergather.tasks import HANDLERS
from tests import samples
from tests.app.embeddings.test_embeddings import EMBEDDING_PATH, list_pending_jobs
from tests.app.factories import import_bytes, run_jobs
from tests.tiny_model import write_model

SAMPLE_SIZE, DOCUMENT_COUNT = 100, 800


def embed_until(condition):
    """Run jobs one at a time until `condition` holds for the set of embedded documents, and return it."""
    while not condition(done := Embedding.objects.get().done):
        try_run_job(list_pending_jobs()[0].pk, HANDLERS)
    return done


def scatter_all(owner, **body):
    step_id = owner.call_api("POST", "/sessions", {"collection": "shelf", **body})["step"]
    try_run_job(Step.objects.get(pk=step_id).job_id, HANDLERS)
    return owner.call_api("GET", f"/steps/{step_id}")


@pytest.fixture
def sample(owner, collection, tmp_path, monkeypatch):
    """Enable embeddings without running a job, and return the collection's sample."""
    monkeypatch.setattr("clustering.scattering.semantic.SAMPLE_SIZE", SAMPLE_SIZE)
    monkeypatch.setattr("clustering.vectors.dense.SAMPLE_SIZE", SAMPLE_SIZE)
    records = samples.generate_records(per_topic=100)
    import_bytes(collection, samples.to_json_lines(records), replace_by_id=True)
    owner.user.is_superuser = True
    owner.user.save()
    owner.call_api("PUT", EMBEDDING_PATH, {"model": str(write_model(tmp_path / "model"))})
    return priorities.select_sample(collection, collection.members)


def test_the_sample_suffices_for_a_scatter_but_not_for_search_or_a_draft(owner, collection, sample):
    embed_until(len)
    assert scatter_all(owner)["settings"]["by"] == "words"
    assert embed_until(sample.issubset) == sample and len(sample) == SAMPLE_SIZE

    step = scatter_all(owner, groups=4)
    assert step["settings"]["by"] == "both"
    assert [cluster["size"] for cluster in step["clusters"]] == [200] * 4
    assert '<option value="both" selected>' in owner.browser.get(f"/steps/{step['id']}").text

    error = owner.call_api("GET", "/collections/shelf/documents?query=~oven", status=409)
    assert "only 100 of these 800" in str(error)
    assert semantic_search.find_similar_documents(collection, sample.min(), collection.members, 5) is None
    assert basis_selection.resolve_basis(collection, collection.members, "", None) == "words"


def test_gathered_documents_are_embedded_next_and_their_sample_first(owner, collection, sample):
    embed_until(sample.issubset)
    step = scatter_all(owner, groups=4)
    gathered = owner.call_api("POST", f"/steps/{step['id']}/gather", {"clusters": [0, 3]})
    assert gathered["settings"]["by"] == "words"
    members = Step.objects.get(pk=gathered["id"]).members
    gathered_sample = priorities.select_sample(collection, members)
    earlier = sample | Chunk.objects.exclude(job=None).get().numbers  # That job is already enqueued.

    assert embed_until(gathered_sample.issubset) - earlier == gathered_sample - earlier
    assert embed_until(members.issubset) - earlier == members - earlier
    run_jobs()
    assert owner.call_api("GET", EMBEDDING_PATH)["embedded"] == DOCUMENT_COUNT


def test_a_partly_filled_file_that_is_lost_leaves_no_document_without_a_vector(collection, sample):
    embed_until(sample.issubset)
    stored_files.delete_directory(f"{collection.directory}/meaning")
    run_jobs()
    assert availability.load_vectors(Embedding.objects.get()).any(axis=1).sum() == DOCUMENT_COUNT
