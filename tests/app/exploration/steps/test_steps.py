import csv
import io

import pytest
from django.utils import timezone

from scattergather.accounts.idempotency.models import IdempotencyRecord
from scattergather.core.jobs.services.liveness import HEARTBEAT_TIMEOUT
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.services.collections import create_collection
from scattergather.exploration.sessions.models import Scatter, Step
from tests import samples
from tests.app.factories import import_bytes, read_content, run_jobs, start_step


def create_step(person, path, body):
    new_step = person.call_api("POST", path, body)
    run_jobs()
    return person.call_api("GET", f"/steps/{new_step.get('step', new_step['id'])}")


def export_rows(person, step_id):
    text = read_content(person.call_api("GET", f"/steps/{step_id}/export?format=csv")).decode()
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_a_gather_scatters_exactly_the_chosen_clusters(owner, step):
    selected_ids = {row["id"] for row in export_rows(owner, step.pk) if row["cluster"] in ("0", "3")}
    new_step = create_step(owner, f"/steps/{step.pk}/gather", {"clusters": [3, 0, 3]})
    rows = export_rows(owner, new_step["id"])
    assert sorted(row["id"] for row in rows) == sorted(selected_ids)
    assert [(cluster["index"], cluster["size"]) for cluster in new_step["clusters"]] == [
        (index, 15) for index in range(4)
    ]


def test_the_same_gather_again_is_a_new_branch_that_reuses_the_clusters(owner, step):
    new_steps = [create_step(owner, f"/steps/{step.pk}/gather", {"clusters": [1]}) for _ in range(2)]
    assert new_steps[0]["id"] != new_steps[1]["id"] and new_steps[0]["clusters"] == new_steps[1]["clusters"]
    assert Scatter.objects.count() == 2


def test_clusters_that_are_deleted_just_before_reuse_are_recomputed(owner, step, monkeypatch):
    first = create_step(owner, f"/steps/{step.pk}/gather", {"clusters": [1]})
    Step.objects.filter(pk=first["id"]).delete()
    writing = JobContext.open_transaction

    def clean_up_then_write(context):
        Scatter.objects.filter(step=None).delete()
        return writing(context)

    monkeypatch.setattr(JobContext, "open_transaction", clean_up_then_write)
    assert create_step(owner, f"/steps/{step.pk}/gather", {"clusters": [1]})["clusters"] == first["clusters"]


def test_a_join_merges_whole_clusters_and_can_scatter_the_largest(owner, collection):
    first = start_step(owner.user, collection)
    joined = create_step(owner, f"/steps/{first.pk}/join", {"k": 5, "l": 3})
    assert [cluster["size"] for cluster in joined["clusters"]] == [30] * 4

    scattered = create_step(owner, f"/steps/{first.pk}/join", {"k": 5, "l": 3, "scatter": True})
    largest_ids = {row["id"] for row in export_rows(owner, scattered["parent"]) if row["cluster"] == "0"}
    assert {row["id"] for row in export_rows(owner, scattered["id"])} == largest_ids


def test_a_step_can_be_split_by_a_field_and_then_gathered_by_words(owner, step):
    split = create_step(owner, f"/steps/{step.pk}/scatter", {"split_by": "shelf"})
    assert {cluster["label"] for cluster in split["clusters"]} == {
        "astronomy",
        "kitchen",
        "football",
        "computer",
    }
    assert (
        len(create_step(owner, f"/steps/{split['id']}/gather", {"clusters": [0], "groups": 2})["clusters"])
        == 2
    )


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("gather", {"clusters": []}),
        ("gather", {"clusters": [4]}),
        ("gather", {"clusters": [-1]}),
        ("gather", {"clusters": [0], "groups": 0}),
        ("gather", {"clusters": [0], "options": {"method": "magic"}}),
        ("scatter", {"split_by": "nothing"}),
        ("search", {"query": "(comet OR"}),
        ("join", {"k": 101, "l": 3}),
        ("join", {"k": 3, "l": 4}),
    ],
)
def test_an_invalid_request_returns_an_error_message_and_creates_no_step(owner, step, action, body):
    assert owner.call_api("POST", f"/steps/{step.pk}/{action}", body, status=400)["detail"].endswith(".")
    assert Step.objects.count() == 1


@pytest.mark.parametrize(
    ("texts", "sizes", "expected_message"),
    [
        ([], [], "There are no documents here"),
        (["Owls hunt voles."], [1], "only one document"),
        (["Owls hunt voles.", "Trains need rails."], [1, 1], "only 2 documents"),
        (["Owls hunt voles."] * 12, [12], "cannot be told apart"),
        (["Owls hunt voles.", "", "the and of"], [1, 2], "No usable words"),
    ],
)
def test_degenerate_document_sets_show_an_explanatory_message(owner, texts, sizes, expected_message):
    collection = create_collection(owner.user, "Odd")
    if texts:
        records = [{"id": f"d{index}", "title": "", "text": text} for index, text in enumerate(texts)]
        import_bytes(collection, samples.to_json_lines(records))
    new_step = create_step(owner, "/sessions", {"collection": collection.slug})
    assert (new_step["status"], [cluster["size"] for cluster in new_step["clusters"]]) == ("done", sizes)
    assert expected_message in owner.browser.get(f"/steps/{new_step['id']}").text


def test_a_failed_scatter_shows_its_error_and_can_be_retried(owner, step, monkeypatch):
    def raise_memory_error(*arguments, **options):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr("clustering.steering.reweighting.scatter", raise_memory_error)
        failed = create_step(owner, f"/steps/{step.pk}/gather", {"clusters": [0]})
    assert failed["status"] == "failed"
    assert "ran out of memory" in owner.browser.get(f"/steps/{failed['id']}").text
    assert create_step(owner, f"/steps/{failed['id']}/retry", None)["status"] == "done"


def test_user_text_is_escaped_in_pages_and_spreadsheets(owner):
    collection = create_collection(owner.user, "<i>Odd</i>")
    record = {
        "id": "@one",
        "title": "=SUM(A1)<script>x</script>",
        "text": "Owls.",
        "url": "javascript:alert(1)",
    }
    import_bytes(collection, samples.to_json_lines([record]))
    new_step = start_step(owner.user, collection)
    page = owner.browser.get(f"/steps/{new_step.pk}?cluster=0&doc=0").text
    assert "<script>x" not in page and "<i>Odd" not in page and 'href="javascript' not in page
    [row] = export_rows(owner, new_step.pk)
    assert (row["id"], row["title"]) == ("'@one", "'=SUM(A1)<script>x</script>")


def test_an_idempotency_key_belongs_to_one_request(owner, step):
    path, headers = f"/steps/{step.pk}/gather", {"Idempotency-Key": "k"}
    owner.call_api("POST", path, {"clusters": [9]}, status=400, **headers)
    assert len({owner.call_api("POST", path, {"clusters": [0]}, **headers)["id"] for _ in range(2)}) == 1
    owner.call_api("POST", path, {"clusters": [1]}, status=422, **headers)
    assert Step.objects.count() == 2


def test_a_request_that_crashed_before_writing_can_be_repeated(owner, step):
    path, headers = f"/steps/{step.pk}/gather", {"Idempotency-Key": "k"}
    Step.objects.get(pk=owner.call_api("POST", path, {"clusters": [0]}, **headers)["id"]).delete()
    IdempotencyRecord.objects.update(
        status=None, has_written=False, touched_at=timezone.now() - 2 * HEARTBEAT_TIMEOUT
    )
    assert len({owner.call_api("POST", path, {"clusters": [0]}, **headers)["id"] for _ in range(2)}) == 1
    assert Step.objects.count() == 2


def test_a_regrouping_is_named_after_the_changed_options_and_defaults_can_be_restored(owner, step):
    assert create_step(owner, f"/steps/{step.pk}/scatter", {"groups": 1})["name"] == "In 1 group"
    kmeans_step = create_step(
        owner, f"/steps/{step.pk}/scatter", {"options": {"method": "kmeans", "top_words": 9}}
    )
    assert kmeans_step["name"] == "Spherical k-means, Only top words"
    owner.browser.post(
        f"/steps/{kmeans_step['id']}/gather", {"groups": 4, "method": "kmeans", "regroup": "defaults"}
    )
    default_step = Step.objects.latest("pk")
    assert (default_step.name, default_step.settings) == ("Default options", step.settings)


def test_an_unknown_route_or_method_and_a_missing_token_return_error_messages(owner, client):
    assert "no such route" in owner.call_api("GET", "/steps/abc", status=404)["detail"]
    assert "another method" in owner.call_api("PUT", "/sessions", status=405)["detail"]
    assert "Bearer" in client.get("/api/v1/steps/1").json()["detail"]
