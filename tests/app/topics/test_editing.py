import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from scattergather.documents.services.access import Role
from scattergather.topics.services import trees
from tests.app.factories import run_jobs
from tests.app.tree_factories import (
    BREAD,
    COMETS,
    FOOD,
    FOOTBALL,
    GALAXIES,
    SKY,
    SOUP,
    TreeClient,
    create_member,
    create_sample_tree,
)


@pytest.fixture
def colleague(collection, tree):
    return TreeClient(create_member(collection, "colleague", Role.CURATOR), tree.pk)


def find_changed_ids(before, after):
    return {key for key in after if before.get(key) != after[key]}


def test_an_edit_changes_only_the_specified_topic(tree_client):
    before = tree_client.get_topics()
    assert (
        tree_client.apply_edit("rename", topic=COMETS, label="  Icy\tbodies ")["summary"]
        == "Renamed “Comets” to “Icy bodies”"
    )
    tree_client.apply_edit("move", topic=GALAXIES, parent=SKY, before=COMETS)
    after = tree_client.get_topics()
    assert find_changed_ids(before, after) == {COMETS}
    assert list(after)[:3] == [SKY, GALAXIES, COMETS]
    assert tree_client.apply_edit("move", topic=GALAXIES, parent=SKY, before=COMETS)["summary"] is None

    (added,) = tree_client.apply_edit("add", label="Cake", parent=FOOD)["added"]
    for iteration in range(60):  # Halves one position gap until float precision is exhausted.
        moved, sibling = (added, SOUP) if iteration % 2 == 0 else (SOUP, added)
        tree_client.apply_edit("move", topic=moved, parent=FOOD, before=sibling)
    assert tree_client.get(f"/topics/{FOOD}")["children"] == [BREAD, SOUP, added]


def test_a_topic_is_described_in_several_languages_and_linked(tree_client):
    tree_client.apply_edit(
        "describe",
        topic=BREAD,
        labels={"DE": "Brot"},
        alt_labels={"en": ["Loaves", "Bread", "", "Loaves"]},
        scope_notes={"en": "Baked.\r\nNot cake.\0"},
        notation="641.815",
        related=[SOUP],
        extra_parents=[SKY],
        matches=[["close", "http://example.org/bread"]],
    )
    topics = tree_client.get_topics()
    assert topics[BREAD]["labels"] == {"en": "Bread", "de": "Brot"}
    assert topics[BREAD]["alt_labels"] == {"en": ["Loaves"]}
    assert topics[BREAD]["scope_notes"] == {"en": "Baked.\nNot cake."}
    assert topics[SOUP]["related"] == [BREAD] and topics[SKY]["size"] == 45

    for invalid_fields, expected_message in [
        ({"labels": {"en": "", "de": ""}}, "needs a name"),
        ({"labels": {"not a tag": "x"}}, "language code"),
        ({"matches": [["exact", "bread"]]}, "not a URI"),
        ({"related": [FOOD]}, "already broader"),
    ]:
        assert (
            expected_message
            in tree_client.apply_edit("describe", 400, topic=BREAD, **invalid_fields)["detail"]
        )
    assert "beneath itself" in tree_client.apply_edit("move", 409, topic=SKY, parent=BREAD)["detail"]
    assert tree_client.get_topics() == topics


def test_merged_and_retired_topics_keep_their_uris_and_redirect(tree_client, owner):
    uri = tree_client.get_topics()[COMETS]["uri"]
    tree_client.apply_edit("pin", documents=[0])
    tree_client.apply_edit("merge", topics=[COMETS], into=GALAXIES)
    assert tree_client.get_topics()[GALAXIES]["alt_labels"] == {"en": ["Comets"]}
    tree_client.apply_edit("retire", topic=GALAXIES)
    topics = tree_client.get_topics()
    assert (topics[COMETS]["uri"], topics[COMETS]["status"], topics[COMETS]["successor"]) == (
        uri,
        "retired",
        SKY,
    )
    assert topics[SKY]["own_size"] == 30 and tree_client.get_documents(SKY)[0]["pinned"]
    assert owner.browser.get(f"{tree_client.path}/topics/{COMETS}").url == f"{tree_client.path}/topics/{SKY}"
    assert (
        "has given way to “Sky”"
        in tree_client.apply_edit("rename", 409, topic=COMETS, label="Late")["detail"]
    )

    tree_client.apply_edit("merge", topics=[FOOD], into=BREAD)
    assert [tree_client.get_topics()[topic]["parent"] for topic in (BREAD, SOUP)] == [None, BREAD]


def test_a_merge_keeps_every_scope_note_and_notation(tree_client):
    tree_client.apply_edit("describe", topic=SKY, scope_notes={"en": "Overhead."})
    tree_client.apply_edit(
        "describe", topic=COMETS, scope_notes={"en": "Icy.", "de": "Eisig."}, notation="1.1"
    )
    tree_client.apply_edit(
        "describe", topic=GALAXIES, scope_notes={"en": "Icy.", "de": "Fern."}, notation="1.2"
    )
    before = tree_client.get_topics()
    tree_client.apply_edit("merge", topics=[COMETS, GALAXIES], into=SKY)
    sky = tree_client.get_topics()[SKY]
    assert sky["scope_notes"] == {"en": "Overhead.\n\nIcy.", "de": "Eisig.\n\nFern."}
    assert (sky["notation"], sky["alt_labels"]) == ("1.1", {"en": ["Comets", "Galaxies", "1.2"]})
    tree_client.post("/undo")
    assert tree_client.get_topics() == before

    tree_client.apply_edit("describe", topic=SOUP, scope_notes={"en": "x" * 10_000})
    assert "Shorten" in tree_client.apply_edit("merge", 400, topics=[SOUP], into=SKY)["detail"]


def test_documents_are_moved_filed_twice_and_left_unfiled(tree_client):
    tree_client.apply_edit("file", documents=[0, 1], within=SKY, topic=BREAD)
    tree_client.apply_edit("file", documents=[1], topic=SOUP, keep=True)
    tree_client.apply_edit("unfile", documents=[0, 1], within=BREAD)
    assert tree_client.get_documents(SOUP)[1]["topics"] == [SOUP]
    assert [number for number, document in tree_client.get_documents(0).items() if document["pinned"]] == [0]
    assert (
        "has moved 1 document"
        in tree_client.apply_edit("file", 409, documents=[0, 2], within=SKY, topic=SOUP)["detail"]
    )

    assert (
        "15 documents"
        in tree_client.apply_edit("file", within=0, query="topic:network", topic=FOOTBALL)["summary"]
    )
    tree_client.apply_edit("pin", within=FOOTBALL, pinned=False)
    assert not tree_client.get_documents(FOOTBALL, "&show=pinned")
    tree_client.apply_edit("file", 404, documents=[120], topic=SOUP)
    tree_client.apply_edit("unfile", 400)


def test_a_split_is_previewed_and_does_not_move_pinned_documents(tree_client):
    tree_client.apply_edit("merge", topics=[COMETS, GALAXIES], into=SKY)
    tree_client.apply_edit("pin", documents=[3])
    preview = tree_client.wait_for_task(tree_client.post(f"/topics/{SKY}/splits", {"groups": 2}))
    assert [part["size"] for part in preview["parts"]] == [15, 14]
    assert not tree_client.get(f"/topics/{SKY}")["children"]

    first, second = tree_client.apply_edit("split", errand=preview["id"], labels={"0": "Far away"})["added"]
    topics = tree_client.get_topics()
    assert set(tree_client.get_documents(first)) == set(range(15, 30)) and topics[SKY]["own_size"] == 1
    assert topics[first]["named_by_person"] and not topics[second]["named_by_person"]
    tree_client.apply_edit("split", 409, errand=preview["id"])


def test_siblings_with_the_same_words_are_suggested_for_merging_and_named(tree_client):
    for topic in (COMETS, GALAXIES, BREAD, SOUP):
        tree_client.apply_edit("move", topic=topic, parent=FOOTBALL)
    suggestions = tree_client.get(f"/merge-suggestions?parent={FOOTBALL}&k=5&l=3")
    assert {COMETS, GALAXIES} in [set(suggestion["topics"]) for suggestion in suggestions] and len(
        suggestions
    ) == 3
    bread = tree_client.get(f"/topics/{BREAD}")
    assert "yeast" in " ".join(bread["terms"]).split() and bread["suggested_names"]

    step = tree_client.post(f"/topics/{BREAD}/sessions")["step"]
    run_jobs()
    assert tree_client.person.call_api("GET", f"/steps/{step}")["size"] == 15


def test_a_stale_edit_is_rejected_only_if_it_would_overwrite(tree_client, colleague):
    base_version = tree_client.get("")["version"]
    colleague.apply_edit("rename", topic=SOUP, label="Broths")
    message = tree_client.apply_edit("rename", 409, base_version, topic=SOUP, label="Stews")["detail"]
    assert "colleague" in message and "Broths" in message
    tree_client.apply_edit("describe", seen=base_version, topic=SOUP, notation="7")
    assert tree_client.get_topics()[SOUP]["label"] == "Broths"


def test_undo_reverts_only_the_users_own_edit(tree_client, colleague):
    initial_topics = tree_client.get_topics()
    tree_client.apply_edit("merge", topics=[COMETS], into=SOUP)
    colleague_version = colleague.apply_edit("file", documents=[0], topic=BREAD)["version"]
    tree_client.post(f"/undo?version={colleague_version}", status=403)
    tree_client.post("/undo")
    assert set(tree_client.get_documents(COMETS)) == set(range(1, 15)) and 0 in tree_client.get_documents(
        BREAD
    )
    tree_client.post("/redo")
    assert tree_client.get_topics()[SOUP]["size"] == 29
    tree_client.post("/redo", status=409)

    (added,) = tree_client.apply_edit("add", label="Mine")["added"]
    colleague.apply_edit("rename", topic=added, label="Ours")
    assert "colleague has since built on it" in tree_client.post("/undo", status=409)["detail"]

    tree_client.post("/restore", {"version": 1})
    assert tree_client.get_topics() == initial_topics
    assert tree_client.apply_edit("add", label="Next")["added"] == [added + 1]
    history_entries = tree_client.get(f"/history?topic={added}")
    assert [(entry["author"], entry["kind"]) for entry in history_entries] == [
        ("owner", "restore"),
        ("colleague", "rename"),
        ("owner", "add"),
    ]


def test_a_release_freezes_the_uris(tree_client, owner, tree):
    owner.call_api("PATCH", tree_client.path, {"uri_base": "https://example.org/subjects"})
    (added,) = tree_client.apply_edit("add", label="Brief")["added"]
    trees.freeze_for_release(tree)
    owner.call_api("PATCH", tree_client.path, {"uri_base": "https://example.org/other/"}, 409)
    tree_client.post("/undo")
    topic = tree_client.get_topics()[added]
    assert (topic["uri"], topic["status"]) == (f"https://example.org/subjects/{added}", "retired")


def test_query_count_is_independent_of_tree_size(tree_client, owner):
    def count_queries():
        counts = []
        for page in ("", "/outline", f"/topics/{SKY}", "/health", "/history", "/proposals"):
            owner.browser.get(tree_client.path + page)
            with CaptureQueriesContext(connection) as captured:
                assert owner.browser.get(tree_client.path + page).status_code == 200
            counts.append(len(captured))
        return counts

    def add_topics(names):
        for name in names:
            tree_client.apply_edit("add", label=name, parent=SKY)
            tree_client.post("/proposals", {"edit": {"action": "add", "label": name}})

    add_topics("a")
    baseline_count = count_queries()
    add_topics("bcdefg")
    assert count_queries() == baseline_count


def test_a_documents_page_shows_members_its_topics(owner, collection):
    TreeClient(owner, create_sample_tree(collection).pk).apply_edit(
        "file", documents=[0], topic=BREAD, keep=True
    )
    page = owner.browser.get(reverse("document", args=["shelf", 0])).content.decode()
    assert "Sky › Comets" in page and "Food › Bread" in page
