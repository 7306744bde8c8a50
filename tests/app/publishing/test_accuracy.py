"""Accuracy checks, and the estimate that a release states."""

from collections import Counter

import pytest
from django.test import Client
from scipy.stats import binomtest

from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.publishing.estimates import AccuracyEstimate
from scattergather.publishing.services import accuracy
from tests.app.factories import read_content
from tests.app.tree_factories import BREAD, COMETS, SOUP


def complete_check(tree_client, wrong_count, sample_size=10):
    check = tree_client.post("/accuracy/checks", {"sample_size": sample_size})
    path = f"/accuracy/checks/{check['id']}/placements"
    placements = tree_client.get(path)
    for placement in placements:
        body = {"is_right": placement["index"] >= wrong_count}
        tree_client.person.call_api("PUT", f"{tree_client.path}{path}/{placement['index']}", body)
    return {(placement["document"], placement["topic"]) for placement in placements}


@pytest.mark.parametrize(("right_count", "checked_count"), [(0, 10), (14, 30), (42, 50), (400, 400)])
def test_the_interval_equals_scipys_wilson_interval(right_count, checked_count):
    expected = binomtest(right_count, checked_count).proportion_ci(method="wilson")
    assert AccuracyEstimate(checked_count, right_count).interval == pytest.approx(tuple(expected))


def test_every_visible_placement_is_equally_likely(collection, tree, tree_client):
    tree_client.apply_edit("file", topic=SOUP, documents=[0], keep=True)
    set_withdrawn(collection, [1], True)
    tree.collection.refresh_from_db()
    population = accuracy.load_population(tree)
    counts = Counter(placement for _ in range(2000) for placement in population.draw_sample(9, set()))
    assert len(counts) == population.size == 90
    assert {(0, COMETS), (0, SOUP)} <= counts.keys() and (1, COMETS) not in counts
    assert 100 < min(counts.values()) <= max(counts.values()) < 300  # 200 ± 7 standard deviations


def test_a_release_states_the_pooled_estimate_to_the_public(tree, tree_client):
    first_sample, second_sample = complete_check(tree_client, 4), complete_check(tree_client, 0)
    assert len(first_sample | second_sample) == 20
    incomplete = tree_client.post("/accuracy/checks", {})
    assert tree_client.post("/accuracy/checks", {})["id"] == incomplete["id"]
    tree_client.apply_edit("ratify", topic=None)
    tree_client.apply_edit("pin", within=BREAD)

    estimate = tree_client.post("/releases", {"public": True})["accuracy"]
    assert (estimate["accuracy"], estimate["checked_count"], estimate["right_count"]) == (0.8, 20, 16)
    page = read_content(Client().get(f"/topics/shelf/{tree.slug}/")).decode()
    assert "<strong>80%</strong>" in page and "interval 58% to 92%" in page


@pytest.mark.parametrize(
    "edit",
    [
        {"action": "file", "topic": SOUP, "documents": [100]},
        {"action": "file", "topic": SOUP, "documents": [0]},
        {"action": "unfile", "documents": [0]},
        {"action": "merge", "topics": [BREAD], "into": SOUP},
    ],
)
def test_an_estimate_is_not_stated_for_other_placements(tree_client, edit):
    complete_check(tree_client, 1)
    tree_client.post("/releases", {})
    tree_client.apply_edit(**edit)
    assert tree_client.get("/accuracy")["estimate"] is None
    assert tree_client.post("/releases", {})["accuracy"] is None
    assert tree_client.get("/releases/1")["accuracy"]["accuracy"] == 0.9
    tree_client.post("/undo")
    assert tree_client.get("/accuracy")["estimate"]["accuracy"] == 0.9


def test_a_withdrawn_document_leaves_the_sample(owner, collection, tree, tree_client):
    check = tree_client.post("/accuracy/checks", {"sample_size": 10})
    path = f"/accuracy/checks/{check['id']}/placements"
    set_withdrawn(collection, [tree_client.get(path)[0]["document"]], True)
    assert [placement["index"] for placement in tree_client.get(path)] == list(range(1, 10))
    owner.call_api("PUT", f"{tree_client.path}{path}/0", {"is_right": True}, status=404)
    page = owner.browser.get(f"/trees/{tree.pk}/accuracy/{check['id']}")
    assert page.context["placement"].index == 1 and not page.context["is_current"]


def test_impossible_samples_are_rejected(tree_client):
    tree_client.post("/accuracy/checks", {"sample_size": 9}, status=400)
    tree_client.apply_edit("unfile", documents=list(range(12, 90)))
    assert len(complete_check(tree_client, 0, sample_size=50)) == 12
    tree_client.post("/accuracy/checks", {}, status=409)
    tree_client.apply_edit("unfile", documents=list(range(12)))
    tree_client.post("/accuracy/checks", {}, status=409)
