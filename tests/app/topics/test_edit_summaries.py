"""The summaries that undo, restore and "Keep as topics" return."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from scattergather.core.jobs.models import Job
from scattergather.documents.services.access import Role
from scattergather.topics.services.snapshot_cache import load_snapshot
from tests import samples
from tests.app.factories import import_bytes, run_jobs
from tests.app.tree_factories import BREAD, COMETS, GALAXIES, SKY, SOUP, TreeClient, create_member
from tests.arrivals import KNOWN_TOPIC_DOCUMENT_COUNT, generate_arrivals

FIRST_NEW_NUMBER = 120


@pytest.fixture
def colleague(collection, tree):
    return TreeClient(create_member(collection, "colleague", Role.CURATOR), tree.pk)


def list_reverted(tree_client):
    return sorted(entry["version"] for entry in tree_client.get("/history") if entry["reverted"])


def test_undo_reports_changes_that_later_edits_prevented(tree_client, colleague):
    tree_client.apply_edit("file", documents=[0, 1], topic=BREAD)
    tree_client.apply_edit("file", documents=[2], topic=BREAD)
    colleague.apply_edit("file", documents=[1, 2], topic=SOUP)
    assert tree_client.post("/undo")["summary"].startswith("Nothing was undone")
    tree_client.post("/redo", status=409)
    assert tree_client.post("/undo")["summary"] == (
        "Partly undid (1 document had been moved since and stayed): Filed 2 documents under “Bread”"
    )

    tree_client.apply_edit("rename", topic=SOUP, label="Broth")
    colleague.apply_edit("rename", topic=SOUP, label="Soup")
    assert tree_client.post("/undo")["summary"].startswith("Nothing was undone")

    tree_client.apply_edit("file", documents=[15], topic=BREAD)
    colleague.apply_edit("merge", topics=[GALAXIES], into=COMETS)
    assert "1 document had to leave a topic that is gone" in tree_client.post("/undo")["summary"]


def test_the_history_marks_exactly_the_edits_that_are_not_in_effect(tree_client, colleague):
    tree_client.apply_edit("rename", topic=SOUP, label="Broth")
    tree_client.post("/undo")
    assert tree_client.post("/redo")["summary"] == "Redid: Renamed “Soup” to “Broth”"
    assert list_reverted(tree_client) == [3]
    colleague.post("/restore", {"version": 1})
    assert list_reverted(tree_client) == [2, 3, 4]
    assert "nothing to undo" in tree_client.post("/undo", status=409)["detail"]
    colleague.post("/undo")
    assert tree_client.post("/undo?version=2")["summary"] == "Undid: Renamed “Soup” to “Broth”"
    assert list_reverted(tree_client) == [2, 4, 5]
    tree_client.post("/restore", {"version": 2})
    assert list_reverted(tree_client) == [3, 4, 5, 6, 7]


def test_the_migration_infers_the_targets_of_an_earlier_log(tree, tree_client):
    tree_client.apply_edit("rename", topic=SOUP, label="Broth")
    tree_client.post("/undo")
    tree_client.post("/redo")
    tree_client.apply_edit("add", label="Cake")
    tree_client.post("/restore", {"version": 4})
    expected = list(tree.operations.order_by("number").values_list("target", "reverted"))
    tree.operations.update(target=None, reverted=False)
    tree.operations.filter(number__in=[2, 3]).update(reverted=True)
    migration = import_module("scattergather.topics.migrations.0003_infer_operation_targets")
    migration.infer_targets(apps, SimpleNamespace(connection=connection))
    assert list(tree.operations.order_by("number").values_list("target", "reverted")) == expected


def test_the_inbox_follows_a_restore(owner, collection, tree, tree_client):
    def read_inbox_page():
        return owner.browser.get(f"{tree_client.path}/inbox").text

    import_bytes(collection, samples.to_json_lines(generate_arrivals()[:KNOWN_TOPIC_DOCUMENT_COUNT]))
    tree_client.post("/restore", {"version": 1})
    assert "Taken back" in read_inbox_page() and "Undo this batch" not in read_inbox_page()
    run_jobs()
    inbox = tree_client.get("/inbox")
    assert (inbox["status"], inbox["waiting"]) == ("done", KNOWN_TOPIC_DOCUMENT_COUNT)
    assert all(document["suggestions"] for document in inbox["documents"])

    tree_client.post("/inbox/decisions", {"decisions": [{"document": FIRST_NEW_NUMBER, "topic": SOUP}]})
    tree_client.post("/restore", {"version": 2})
    page = read_inbox_page()
    assert "Undo this batch" in page and "Nothing is waiting" in page and "from the inbox" not in page
    assert not Job.objects.filter(status__in=Job.UNFINISHED).exists()


def find_cluster(step, document):
    clusters = step.scatter.clusters.all()
    return next(cluster.index for cluster in clusters if document in cluster.members)


def test_kept_groups_take_their_documents_from_narrower_topics(tree, tree_client, step):
    tree_client.apply_edit("pin", documents=[0])
    outcome = tree_client.post(
        "/cards", {"step": step.pk, "clusters": [find_cluster(step, 0)], "parent": SKY}
    )
    assert outcome["summary"].endswith(
        "with 29 documents. 29 came from “Comets” and “Galaxies”. Left 1 pinned document in place"
    )
    assert [load_snapshot(tree).get_document_topics(document) for document in (0, 1)] == [
        [COMETS],
        outcome["added"],
    ]


def test_a_cluster_of_pinned_documents_creates_no_topic(tree_client, step):
    tree_client.apply_edit("pin", within=SKY)
    sky, food = find_cluster(step, 0), find_cluster(step, 30)
    assert "pinned" in tree_client.post("/cards", {"step": step.pk, "clusters": [sky]}, status=409)["detail"]
    outcome = tree_client.post("/cards", {"step": step.pk, "clusters": [sky, food]})
    assert len(outcome["added"]) == 1
    assert "30 can still be found under other topics" in outcome["summary"]
    assert "No documents remained for" in outcome["summary"]
