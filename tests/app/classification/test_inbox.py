import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pyroaring import BitMap

from scattergather.classification.models import ClassificationRequest, Inbox, ProposedTopic
from scattergather.classification.services import inboxes, proposed_topics
from scattergather.classification.services.triage import find_topic_by_name
from scattergather.core.jobs.models import Job
from scattergather.core.jobs.services import queueing
from scattergather.errors import UserError
from scattergather.topics.services.snapshot_cache import load_snapshot
from tests import samples
from tests.app.factories import import_bytes, run_jobs
from tests.app.tree_factories import (
    BREAD,
    COMETS,
    FOOD,
    GALAXIES,
    LEAVES,
    SOUP,
    TreeClient,
    create_sample_tree,
)
from tests.arrivals import KNOWN_TOPIC_DOCUMENT_COUNT, NEW_SUBJECT_DOCUMENT_COUNT, generate_arrivals

FIRST_NEW_NUMBER = 120
DATABASE_DOCUMENTS = BitMap(
    range(
        FIRST_NEW_NUMBER + KNOWN_TOPIC_DOCUMENT_COUNT,
        FIRST_NEW_NUMBER + KNOWN_TOPIC_DOCUMENT_COUNT + NEW_SUBJECT_DOCUMENT_COUNT,
    )
)
OUTLIER_NUMBER = FIRST_NEW_NUMBER + len(generate_arrivals()) - 1


@pytest.fixture
def new_documents(collection, tree):
    import_bytes(collection, samples.to_json_lines(generate_arrivals()))


@pytest.fixture
def inline_worker(monkeypatch):
    wait_for = queueing.wait_for_job
    monkeypatch.setattr(queueing, "wait_for_job", lambda job, _: run_jobs() or wait_for(job, 0))


def get_pending_documents(tree_client, query=""):
    return {document["number"]: document for document in tree_client.get(f"/inbox{query}")["documents"]}


def test_an_import_assigns_confident_predictions_in_every_tree_and_changes_nothing_else(
    collection, tree, tree_client
):
    other_tree, before = create_sample_tree(collection, "Other"), load_snapshot(tree)
    import_bytes(collection, samples.to_json_lines(generate_arrivals()))

    for item in (tree, other_tree):
        after = load_snapshot(item)
        assert [
            after.get_document_topics(FIRST_NEW_NUMBER + index) for index in range(KNOWN_TOPIC_DOCUMENT_COUNT)
        ] == [[leaf] for leaf in LEAVES for _ in range(4)]
        assert after.to_json()["topics"] == before.to_json()["topics"]
        assert all(
            topic.members & BitMap(range(FIRST_NEW_NUMBER)) == before.topics[key].members
            for key, topic in after.live.items()
        )
    pending = get_pending_documents(tree_client)
    assert pending[OUTLIER_NUMBER]["unfamiliar"] and not pending[OUTLIER_NUMBER]["suggestions"]
    assert min(pending) >= FIRST_NEW_NUMBER, "Documents older than the tree must not be in the inbox."
    ambiguous = next(item for item in pending.values() if item["suggestions"])
    assert set(ambiguous["suggestions"][0]["words"]) <= set(
        generate_arrivals()[ambiguous["number"] - FIRST_NEW_NUMBER]["text"]
        .strip(".")
        .replace(".", "")
        .split()
    )


def test_the_next_job_covers_a_missed_job_and_a_repeated_job_is_a_no_op(
    collection, tree, tree_client, monkeypatch
):
    with monkeypatch.context() as patched:
        patched.setattr(inboxes, "_enqueue_filing", lambda *_: None)
        import_bytes(collection, samples.to_json_lines(generate_arrivals()[:12]))
    import_bytes(collection, samples.to_json_lines(generate_arrivals()[12:KNOWN_TOPIC_DOCUMENT_COUNT]))
    version = load_snapshot(tree).version
    Job.objects.filter(kind=inboxes.CLASSIFY_NEW_DOCUMENTS).update(status=Job.Status.PENDING)
    run_jobs()

    assert [batch["filed"] for batch in tree_client.get("/batches")] == [KNOWN_TOPIC_DOCUMENT_COUNT]
    assert load_snapshot(tree).version == version


def test_a_new_subject_is_proposed_accepted_and_proposed_again_after_undo(tree, tree_client, new_documents):
    [subject] = tree_client.get("/inbox")["subjects"]
    assert BitMap(get_pending_documents(tree_client, f"?subject={subject['id']}")) == DATABASE_DOCUMENTS
    assert subject["parent"] is None and not DATABASE_DOCUMENTS & load_snapshot(tree).filed
    assert {"database", "computer", "software", "query"} & set(" ".join(subject["terms"]).split())

    outcome = tree_client.post(f"/subjects/{subject['id']}/accept", {"label": "Databases"})
    topic = load_snapshot(tree).topics[outcome["topic"]]
    assert (topic.get_label("en"), topic.named_by_person, topic.members) == (
        "Databases",
        True,
        DATABASE_DOCUMENTS,
    )
    tree_client.post(f"/subjects/{subject['id']}/accept", {}, status=409)
    run_jobs()
    tree_client.post("/undo", {})
    assert tree_client.get("/inbox")["subjects"] == [subject]


def test_an_added_topic_is_suggested_for_pending_documents_but_not_assigned(
    owner, collection, tree, tree_client, new_documents
):
    outlier = {"id": "stray", "title": "Schema", "text": "A violin sonata in a database, with the cello."}
    import_bytes(collection, samples.to_json_lines([outlier]))
    ProposedTopic.objects.update(documents=DATABASE_DOCUMENTS)
    [subject] = tree_client.get("/inbox")["subjects"]
    topic = tree_client.post(f"/subjects/{subject['id']}/accept", {})["topic"]
    version = load_snapshot(tree).version
    run_jobs()

    assert get_pending_documents(tree_client)[OUTLIER_NUMBER + 1]["suggestions"][0]["topic"] == topic
    assert load_snapshot(tree).version == version
    owner.browser.post(f"/trees/{tree.pk}/inbox/undo")
    run_jobs()
    assert get_pending_documents(tree_client, f"?subject={subject['id']}").keys() >= set(DATABASE_DOCUMENTS)


def test_a_document_near_a_new_subject_is_excluded_from_topic_suggestions_until_dismissal(
    collection, tree_client, monkeypatch
):
    propose = proposed_topics.propose_topics
    with monkeypatch.context() as patched:
        patched.setattr(
            proposed_topics,
            "propose_topics",
            lambda *arguments: (propose(*arguments)[0], BitMap([FIRST_NEW_NUMBER])),
        )
        import_bytes(collection, samples.to_json_lines(generate_arrivals()))
    assert get_pending_documents(tree_client)[FIRST_NEW_NUMBER][
        "near_subject"
    ] and FIRST_NEW_NUMBER not in get_pending_documents(tree_client, f"?topic={COMETS}")

    [subject] = tree_client.get("/inbox")["subjects"]
    tree_client.person.call_api("DELETE", f"{tree_client.path}/subjects/{subject['id']}", status=204)
    run_jobs()
    assert FIRST_NEW_NUMBER in get_pending_documents(tree_client, f"?topic={COMETS}")


def test_the_inbox_offers_undo_only_for_inbox_decisions(owner, tree, tree_client, new_documents):
    tree_client.post("/inbox/decisions", {"decisions": [{"document": OUTLIER_NUMBER, "topic": None}]})
    assert "Left 1 document unfiled" in owner.browser.get(f"/trees/{tree.pk}/inbox").text
    tree_client.apply_edit("add", label="Elsewhere")
    assert 'name="version"' not in owner.browser.get(f"/trees/{tree.pk}/inbox").text


def test_a_topic_is_resolved_by_path_label_or_unique_substring(tree):
    state = load_snapshot(tree)
    assert [find_topic_by_name(state, name) for name in (" food>BREAD ", "food", "gala")] == [
        BREAD,
        FOOD,
        GALAXIES,
    ]
    for name, message in (("foo", "Several topics"), ("x y", "No topic"), (" ", "Name a topic")):
        with pytest.raises(UserError, match=message):
            find_topic_by_name(state, name)


def test_a_batch_can_be_filtered_by_topic(owner, tree, tree_client, new_documents):
    [batch] = tree_client.get("/batches")
    page = owner.browser.get(f"/trees/{tree.pk}/batches/{batch['id']}?topic={SOUP}")
    assert [row.details for row in page.context["documents"].rows] == [[SOUP]] * 4


def test_a_dismissed_subject_stays_pending_and_is_not_proposed_again(owner, tree_client, new_documents):
    [subject] = tree_client.get("/inbox")["subjects"]
    tree_client.post("/inbox/look", {}, status=202)
    run_jobs()
    assert [proposal["id"] for proposal in tree_client.get("/inbox")["subjects"]] == [subject["id"]]
    owner.call_api("DELETE", f"{tree_client.path}/subjects/{subject['id']}", status=204)
    tree_client.post("/inbox/look", {}, status=202)
    run_jobs()
    assert (
        not tree_client.get("/inbox")["subjects"]
        and BitMap(get_pending_documents(tree_client)) >= DATABASE_DOCUMENTS
    )


def test_an_undone_batch_stays_pending_with_suggestions_and_is_not_reassigned(
    collection, tree, tree_client, new_documents
):
    tree_client.apply_edit("file", documents=[FIRST_NEW_NUMBER], topic=SOUP)
    [batch] = tree_client.get("/batches")
    tree_client.post(f"/batches/{batch['id']}/undo")
    tree_client.post("/inbox/look", {}, status=202)
    run_jobs()

    assert load_snapshot(tree).filed - BitMap(range(FIRST_NEW_NUMBER)) == BitMap([FIRST_NEW_NUMBER])
    assert get_pending_documents(tree_client)[FIRST_NEW_NUMBER + 4]["suggestions"][0]["topic"] == GALAXIES
    tree_client.post(f"/batches/{batch['id']}/undo", status=409)
    round_number = tree_client.get("/inbox")["round"]
    tree_client.post("/inbox/accept", {"round": round_number - 1}, status=409)
    tree_client.post("/inbox/accept", {"topic": GALAXIES, "least": 0.75, "round": round_number})
    assert (
        BitMap(range(FIRST_NEW_NUMBER + 4, FIRST_NEW_NUMBER + 8))
        <= load_snapshot(tree).topics[GALAXIES].pinned
    )
    assert FIRST_NEW_NUMBER + 1 in get_pending_documents(tree_client)


def test_decisions_are_pinned_atomically_and_rejected_when_stale(tree, tree_client, new_documents):
    pending_number = min(get_pending_documents(tree_client))
    decisions = [{"document": OUTLIER_NUMBER, "topic": None}, {"document": pending_number, "topic": FOOD}]
    tree_client.post(
        "/inbox/decisions", {"decisions": [*decisions, {"document": 0, "topic": FOOD}]}, status=409
    )
    tree_client.post(
        "/inbox/decisions", {"decisions": [{"document": pending_number, "topic": 999}]}, status=404
    )
    tree_client.post("/inbox/decisions", {"decisions": []}, status=400)
    outcome = tree_client.post("/inbox/decisions", {"decisions": decisions})

    assert outcome["summary"] == "Filed 1 document from the inbox under “Food” and left 1 document unfiled"
    assert load_snapshot(tree).pinned_documents == BitMap([OUTLIER_NUMBER, pending_number])
    assert not {OUTLIER_NUMBER, pending_number} & get_pending_documents(tree_client).keys()


def test_an_updated_document_keeps_its_topic_and_is_queued_for_review_unless_pinned(
    collection, tree, tree_client
):
    tree_client.apply_edit("pin", documents=[1])
    bread = [record for record in samples.generate_records(4, seed=5) if record["topic"] == "bread"]
    comet = samples.generate_records(1, seed=6)[0]
    import_bytes(
        collection,
        samples.to_json_lines(
            [{**record, "id": f"doc-{index}"} for index, record in enumerate([*bread[:3], comet])]
        ),
        replace_by_id=True,
    )

    pending = get_pending_documents(tree_client)
    assert {
        number: (record["filed_at"], record["suggestions"][0]["topic"]) for number, record in pending.items()
    } == {
        0: ([COMETS], BREAD),
        2: ([COMETS], BREAD),
    }
    tree_client.post(
        "/inbox/decisions", {"decisions": [{"document": 0, "topic": BREAD}, {"document": 2, "topic": None}]}
    )
    assert [load_snapshot(tree).get_document_topics(number) for number in range(3)] == [
        [BREAD],
        [COMETS],
        [COMETS],
    ]
    assert not get_pending_documents(tree_client)


def test_training_uses_pinned_placements_and_a_grown_topic_is_reported(collection, tree, tree_client):
    [networks] = tree_client.apply_edit("add", label="Networks")["added"]
    tree_client.apply_edit("file", documents=list(range(105, 120)), topic=networks)
    network_records = [
        record for record in samples.generate_records(45, seed=7) if record["topic"] == "network"
    ]
    import_bytes(
        collection,
        samples.to_json_lines(
            [{**record, "id": f"more-{index}"} for index, record in enumerate(network_records)]
        ),
    )

    inbox = tree_client.get("/inbox")
    [grown_topic] = inbox["grown"]
    assert grown_topic["topic"] == networks and grown_topic["arrived"] >= 40 and not inbox["subjects"]


def test_a_tree_without_training_documents_keeps_new_documents_pending(owner, collection, inline_worker):
    tree_client = TreeClient(
        owner, owner.call_api("POST", "/collections/shelf/trees", {"name": "Bare"})["id"]
    )
    import_bytes(collection, samples.to_json_lines(generate_arrivals()[:3]))
    assert [entry["suggestions"] for entry in get_pending_documents(tree_client).values()] == [[], [], []]
    assert "Nothing filed automatically" in owner.browser.get(f"{tree_client.path}/inbox").text
    assert (
        "no documents to learn from" in tree_client.post("/classify", {"text": "comet"}, status=400)["detail"]
    )


def test_older_unfiled_documents_are_added_to_the_inbox_on_request(tree_client):
    tree_client.post("/inbox/look", {"unfiled": True}, status=202)
    run_jobs()
    inbox = tree_client.get("/inbox")
    assert inbox["waiting"] == 30 and sum(subject["size"] for subject in inbox["subjects"]) == 30


def test_inbox_query_count_is_independent_of_row_count(owner, tree, tree_client, new_documents):
    def count_queries():
        owner.browser.get(f"/trees/{tree.pk}/inbox")
        with CaptureQueriesContext(connection) as captured:
            assert owner.browser.get(f"/trees/{tree.pk}/inbox").status_code == 200
        return len(captured)

    baseline_count = count_queries()
    tree_client.post(f"/batches/{tree_client.get('/batches')[0]['id']}/undo")
    run_jobs()
    assert count_queries() == baseline_count


@pytest.mark.parametrize(
    "form",
    [
        {"choice": "x:y"},
        {"choice": f"{10**20}:1"},
        {"all": "named", "name": "\0", "ticked": OUTLIER_NUMBER},
        {"all": "best"},
    ],
)
def test_a_malformed_decision_is_rejected(owner, tree, form):
    assert owner.browser.post(f"/trees/{tree.pk}/inbox/decide", form).status_code == 400


def test_classifying_texts_and_files_persists_nothing(owner, tree, tree_client, settings, inline_worker):
    bread = next(record for record in generate_arrivals() if record["topic"] == "bread")
    version = load_snapshot(tree).version
    [text_result] = tree_client.post("/classify", {"text": bread["text"]})["documents"]
    files = [
        SimpleUploadedFile("new.jsonl", samples.to_json_lines([bread, generate_arrivals()[-1]])),
        SimpleUploadedFile("bad.pdf", b"%PDF-1.7\n"),
    ]
    result = owner.api_client.post(f"/api/v1{tree_client.path}/classify/files", {"files": files}).json()

    assert text_result["filed"]["path"] == "Food › Bread" and text_result["filed"]["uri"].endswith(
        f"/{BREAD}"
    )
    assert [record["filed"] and record["filed"]["topic"] for record in result["documents"]] == [BREAD, None]
    assert result["documents"][1]["unfamiliar"] and "bad.pdf" in result["problems"][0]
    assert (
        not ClassificationRequest.objects.exists()
        and not Inbox.objects.exists()
        and load_snapshot(tree).version == version
    )
    assert not list(settings.MEDIA_ROOT.glob("*/enquiries/*"))


def test_remote_storage_keeps_no_copy_of_classified_input(tree_client, settings, inline_worker, tmp_path):
    remote = {"BACKEND": "tests.remote_storage.RemoteStorage", "OPTIONS": {"location": settings.MEDIA_ROOT}}
    settings.STORAGES = settings.STORAGES | {"default": remote}
    [result] = tree_client.post("/classify", {"text": "The nucleus of a comet"})["documents"]
    assert result["suggestions"][0]["topic"] == COMETS
    assert not list(tmp_path.glob("**/enquiries/*"))


def test_the_command_classifies_a_text_and_a_file(tree, tmp_path, capsys, monkeypatch):
    path = samples.write_json_lines(tmp_path / "new.jsonl", generate_arrivals()[4:5])
    call_command("tree", "classify", "subjects", str(path), "--text", "violin", "--json")
    text, record = json.loads(capsys.readouterr().out)["documents"]
    assert (text["filed"], record["id"], record["filed"]["topic"]) == (None, "new-4", GALAXIES)

    call_command("tree", "classify", "Subjects", str(path))
    assert capsys.readouterr().out.splitlines()[0].endswith(": Sky › Galaxies")

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("Yeast and flour".encode("utf-16"))))
    call_command("tree", "classify", "Subjects", "--text", "-")
    assert "Food › Bread" in capsys.readouterr().out
