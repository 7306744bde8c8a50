"""Edits of many topics, each of which is one operation in the log."""

import pytest

from scattergather.documents.services.access import Role
from scattergather.publishing.services.changes import compare_snapshots
from scattergather.topics.services.snapshot_cache import load_exportable_snapshot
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
)


def get_parents(tree_client, *topics):
    all_topics = tree_client.get_topics()
    return [all_topics[topic]["parent"] for topic in topics]


def test_each_bulk_edit_is_one_operation_that_an_undo_reverts(collection, tree, tree_client):
    before, explorer = (
        tree_client.get_topics(),
        TreeClient(create_member(collection, "ed", Role.EXPLORER), tree.pk),
    )
    reviews = [{"topic": COMETS, "label": "Ice"}, {"topic": SOUP, "scope_note": "Hot."}]
    for action, fields, proposal_summary in [
        (
            "move_topics",
            {"topics": [SOUP, COMETS], "parent": None},
            "Move “Comets” and “Soup” to the top level",
        ),
        ("group", {"topics": [SKY], "label": "Science"}, "Move “Sky” under the new topic “Science”"),
        ("retire_topics", {"topics": [SKY, COMETS]}, "Retire “Sky” and “Comets”"),
        ("ratify_topics", {"topics": [SKY, SOUP]}, "Ratify “Sky” and “Soup”"),
        ("cut", {"topic": None, "depth": 1}, "Retire 6 topics, to leave 1 level in the tree"),
        ("review", {"reviews": reviews, "ratify": True}, "Describe “Ice” and “Soup”, and ratify 2 topics"),
    ]:
        assert (
            explorer.post("/proposals", {"edit": {"action": action, **fields}})["summary"] == proposal_summary
        )
        version = tree_client.get("")["version"]
        assert tree_client.apply_edit(action, **fields)["version"] == version + 1
        assert tree_client.get_topics() != before
        tree_client.post("/undo")
        assert tree_client.get_topics() == before


def test_moving_retains_the_nesting_of_the_selection_and_rejects_cycles(tree_client):
    tree_client.apply_edit("move_topics", topics=[COMETS, SKY, BREAD], parent=FOOTBALL)
    assert get_parents(tree_client, SKY, COMETS, BREAD) == [FOOTBALL, SKY, FOOTBALL]
    tree_client.apply_edit("move_topics", 409, topics=[SOUP, SKY], parent=COMETS)
    tree_client.apply_edit("move_topics", 404, topics=[SOUP, 99], parent=None)
    (group,) = tree_client.apply_edit("group", topics=[GALAXIES, BREAD], label="Round things")["added"]
    assert get_parents(tree_client, group, GALAXIES, BREAD, SOUP) == [FOOTBALL, group, group, FOOD]


def test_retiring_and_cutting_leave_documents_with_the_nearest_remaining_ancestor(tree_client):
    tree_client.apply_edit("move", topic=FOOD, parent=COMETS)
    tree_client.apply_edit("retire_topics", topics=[COMETS, FOOD, SOUP])
    topics = tree_client.get_topics()
    assert (topics[BREAD]["parent"], topics[SOUP]["successor"], topics[SKY]["own_size"]) == (SKY, SKY, 30)

    tree_client.post("/undo")
    tree_client.apply_edit("cut", topic=SKY, depth=1)
    topics = tree_client.get_topics()
    assert {key for key, topic in topics.items() if topic["successor"] == COMETS} == {FOOD, BREAD, SOUP}
    assert (topics[COMETS]["own_size"], topics[FOOTBALL]["own_size"]) == (45, 0)
    tree_client.apply_edit("cut", 400, topic=None, depth=0)
    assert "nothing was cut" in tree_client.apply_edit("cut", 400, topic=SKY, depth=1)["detail"]


@pytest.mark.parametrize(
    ("earlier_edit", "edit"),
    [
        (
            {"action": "file", "documents": [100], "topic": SOUP},
            {"action": "retire_topics", "topics": [SOUP]},
        ),
        ({"action": "add", "label": "Cake", "parent": FOOD}, {"action": "cut", "topic": None, "depth": 1}),
        (
            {"action": "rename", "topic": SOUP, "label": "Broth"},
            {"action": "review", "reviews": [{"topic": SOUP, "label": "Stew"}]},
        ),
    ],
)
def test_a_bulk_edit_does_not_overwrite_an_unseen_one(tree_client, earlier_edit, edit):
    version = tree_client.apply_edit(**earlier_edit)["version"]
    tree_client.apply_edit(**edit, status=409, seen=version - 1)
    tree_client.apply_edit(**edit, seen=version)


def test_release_changes_distinguish_retired_from_merged_topics(tree, tree_client):
    before = load_exportable_snapshot(tree)
    tree_client.apply_edit("merge", topics=[COMETS], into=SKY)
    tree_client.post("/undo")
    tree_client.apply_edit("retire", topic=COMETS)
    tree_client.apply_edit("merge", topics=[SOUP], into=FOOD)
    changes = compare_snapshots(before, load_exportable_snapshot(tree), None)
    assert [(change.kind, change.text) for change in changes] == [
        ("merged", "Merged “Soup” into “Food”."),
        ("retired", "Retired “Comets” in favour of “Sky”."),
        ("described", "“Food” gained the alternative label “Soup” (en)."),
    ]
