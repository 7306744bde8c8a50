"""Filing previews through the API and the page."""

import numpy as np
import pytest
from pyroaring import BitMap

from scattergather.classification.services.training import train_classifier
from scattergather.documents.bitmaps import encode_bitmap
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.scheme_filing.services import previews
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services.snapshot_cache import load_snapshot
from tests.app.factories import run_jobs
from tests.app.tree_factories import TreeClient

COMETS, GALAXIES, BREAD, SOUP, POTTERY = range(1, 6)


@pytest.fixture
def scheme_client(owner, collection):
    """A client for a scheme that covers documents 0 to 59, in order, and has one heading with none."""
    scheme = "Comets\nGalaxies\nBread\nSoups (hot)\nPottery"
    return TreeClient(owner, owner.call_api("POST", "/collections/shelf/trees", {"scheme": scheme})["id"])


def create_preview(client):
    task = client.wait_for_task(client.post("/suggestions"))
    assert task["status"] == "done", task["error"]
    return f"/suggestions/{task['id']}"


@pytest.fixture
def preview(scheme_client, monkeypatch):
    """The path of a preview with fixed confidences: 0-9 Comets, 10-14 doubtful, 15-29 Galaxies and Comets."""

    def predict_topics(model, rows, context):
        topics, confidences = np.zeros((2, 120, 2), int)
        topics[:30], topics[15:30] = (COMETS, GALAXIES), (GALAXIES, COMETS)
        confidences[:10], confidences[10:15], confidences[15:30] = (80, 5), (40, 30), (90, 60)
        return topics[rows], confidences[rows]

    monkeypatch.setattr(previews, "_predict_topics", predict_topics)
    return create_preview(scheme_client)


def get_counts(client, path):
    summary = client.get(path)
    return [summary[f"{name}_count"] for name in ("filed", "placement", "doubtful", "unmatched")]


def list_inbox(client):
    return sorted(document["number"] for document in client.get("/inbox?limit=200")["documents"])


def test_the_classifier_files_by_headings_and_the_rest_is_proposed(scheme_client):
    path = create_preview(scheme_client)
    headings = {row["topic"]: row for row in scheme_client.get(f"{path}/headings")["topics"]}
    assert [topic for topic, row in headings.items() if row["flag"]] == [POTTERY]
    assert [row["label"] for row in scheme_client.get(f"{path}/headings?flag=empty")["topics"]] == ["Pottery"]
    proposals = scheme_client.get(path)["proposed_topics"]
    assert {"football", "software"} <= {
        word for row in proposals for term in row["terms"] for word in term.split()
    }

    [added] = scheme_client.post(f"{path}/file", {"new_topics": {0: "Other things"}})["added"]
    for topic in (COMETS, GALAXIES, BREAD, SOUP):
        assert set(scheme_client.get_documents(topic)) == set(range(15 * topic - 15, 15 * topic))
    assert len(documents := scheme_client.get_documents(added)) == proposals[0]["size"]
    assert min(documents) >= 60


def test_counts_follow_the_options_and_later_edits(scheme_client, preview):
    assert get_counts(scheme_client, preview) == [25, 40, 5, 90]
    assert get_counts(scheme_client, f"{preview}?cutoff=0.85") == [15, 15, 15, 90]
    assert get_counts(scheme_client, f"{preview}?cutoff=0.2&max_subjects=1") == [30, 30, 0, 90]
    assert get_counts(scheme_client, f"{preview}?exclude={COMETS}") == [15, 15, 5, 100]
    ranked = scheme_client.get(f"{preview}/headings/{COMETS}/documents?offset=9&limit=2")
    assert [(row["number"] < 10, row["confidence"]) for row in ranked] == [(True, 0.8), (False, 0.6)]
    scheme_client.get(f"{preview}?max_subjects=0", status=400)

    scheme_client.apply_edit("file", topic=SOUP, documents=[0])
    scheme_client.apply_edit("merge", topics=[GALAXIES], into=COMETS)
    assert get_counts(scheme_client, preview) == [24, 24, 5, 90]


def test_filing_and_the_inbox_are_undone_and_redone_as_one_edit(scheme_client, preview):
    result = scheme_client.post(f"{preview}/file", {"answers": {10: BREAD, 11: None}})
    assert result["summary"] == (
        "Filed 25 suggested documents under 2 topics, sent 3 to the inbox and answered 2 questions"
    )
    run_jobs()
    assert list_inbox(scheme_client) == [12, 13, 14]
    assert all(row["suggestions"] for row in scheme_client.get("/inbox")["documents"])
    assert 'id="inbox-tally">3<' in scheme_client.person.browser.get(scheme_client.path).text
    assert len(scheme_client.get("/history")) == 2
    assert scheme_client.get_documents(BREAD)[10]["pinned"]
    scheme_client.post(f"{preview}/file", {}, status=409)

    scheme_client.post("/undo")
    assert list_inbox(scheme_client) == [] and scheme_client.get("/topics")["unfiled"] == 120
    scheme_client.post("/redo")
    assert list_inbox(scheme_client) == [12, 13, 14]


def test_the_classifier_does_not_learn_from_its_own_unreviewed_suggestions(scheme_client, collection):
    def list_confidences():
        tree = Tree.objects.get()
        model = train_classifier(tree, load_snapshot(tree), collection.members, BitMap())
        return model.classifier.predict_proba().tolist()

    expected = list_confidences()
    scheme_client.post(f"{create_preview(scheme_client)}/file", {})
    assert scheme_client.get_documents(COMETS) and list_confidences() == expected


def test_the_doubtful_can_stay_out_of_the_inbox(scheme_client, preview):
    scheme_client.post(f"{preview}/file", {"refer_doubtful": False})
    assert list_inbox(scheme_client) == []


def test_invalid_feedback_changes_nothing(scheme_client, preview):
    scheme_client.post(f"{preview}/file", {"answers": {500: BREAD}}, status=409)
    scheme_client.post(f"{preview}/file", {"answers": {1: 99}}, status=404)
    scheme_client.post(f"{preview}/refine", {"answers": {1: BREAD}, "new_topics": {99: "None"}}, status=404)
    scheme_client.post(f"{preview}/refine", {"synonyms": {BREAD: ["x" * 201]}}, status=400)
    assert len(scheme_client.get("/history")) == 1


def test_the_form_saves_feedback_and_keeps_its_options(owner, scheme_client, preview):
    questions = [question["document"] for question in scheme_client.get(preview)["questions"]]
    assert questions and set(questions) <= set(range(10, 15))
    form = {
        "action": "refine",
        "cutoff": 70,
        "question": [10, 11],
        "other": ["", "soup"],
        "answer-10": COMETS,
    }
    response = owner.browser.post(scheme_client.path + preview, form | {"synonym": f"{POTTERY}:=<b>Clay"})
    run_jobs()
    page = owner.browser.get(response.url)
    assert (page.context["options"].cutoff, len(page.context["preview"].documents)) == (70, 118)
    assert 10 in scheme_client.get_documents(COMETS) and 11 in scheme_client.get_documents(SOUP)
    assert scheme_client.get_topics()[POTTERY]["alt_labels"] == {"en": ["=<b>Clay"]}


def test_a_synonym_is_a_term_that_finds_documents_which_lack_the_label(scheme_client, preview):
    scheme_client.apply_edit("rename", topic=GALAXIES, label="Star systems")
    heading = scheme_client.get(f"{create_preview(scheme_client)}/headings?q=star")["topics"][0]
    assert heading["flag"] == "unmentioned" and heading["synonyms"]
    words = {word.lower() for synonym in heading["synonyms"] for word in synonym["text"].split()}
    assert words & {"galaxy", "spiral", "redshift", "quasar", "halo"} and not words & {"comet", "bread"}


def test_a_withdrawal_hides_the_document_and_the_stored_terms(collection, scheme_client, preview):
    assert scheme_client.get(preview)["proposed_topics"]
    set_withdrawn(collection, [0, *range(10, 15)], True)
    summary = scheme_client.get(preview)
    assert (summary["filed_count"], summary["questions"], summary["proposed_topics"]) == (24, [], [])


def test_a_preview_without_confidences_is_shown_and_filed_whole(owner, scheme_client, preview):
    part = {"topic": SOUP, "size": 2, "typical": [45], "naming_it": 1, "weakest": 46}
    TreeTask.objects.update(result={"parts": [part | {"documents": encode_bitmap(BitMap([45, 46]))}]})
    task_id = TreeTask.objects.get().pk
    assert b"Soups" in owner.browser.get(f"{scheme_client.path}/errands/{task_id}", follow=True).content
    scheme_client.apply_edit("file_suggested", errand=task_id, parts=[0])
    assert set(scheme_client.get_documents(SOUP)) == {45, 46}


def test_a_scheme_that_matches_nothing_has_only_proposed_topics(owner, collection):
    tree = owner.call_api("POST", "/collections/shelf/trees", {"scheme": "Pottery\n Glazes"})
    client = TreeClient(owner, tree["id"])
    path = create_preview(client)
    assert get_counts(client, path) == [0, 0, 0, 120] and client.get(path)["proposed_topics"]
    assert owner.browser.get(client.path + path).text.count("Nothing behind it") == 2
    client.post(f"{path}/file", {}, status=409)
