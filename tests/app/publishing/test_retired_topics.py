"""Retired topics and deleted trees in releases."""

import pytest
from django.test import Client

from scattergather.publishing.services.exports import FORMATS
from scattergather.publishing.services.releases import create_release, set_public
from scattergather.topics.services.trees import create_tree
from scattergather.topics.snapshots import Snapshot, TopicState
from tests.app.factories import read_content
from tests.app.release_factories import (
    BREAD,
    COMETS,
    GALAXIES,
    SOUP,
    URI_BASE,
    apply_edit,
    create_publishable_tree,
)

SCHEME_PATH = "/topics/shelf/subjects/"


@pytest.fixture
def tree(collection):
    return create_publishable_tree(collection)


def read_public_text(outsider, tree, number):
    paths = ["", "a-z?letter=S", "changes", "?format=turtle"]
    paths += [f"export?format={name}" for name, format in FORMATS.items() if not format.holds_documents]
    pages = [read_content(Client().get(SCHEME_PATH + path)).decode() for path in paths]
    return "".join(pages) + str(outsider.call_api("GET", f"/trees/{tree.pk}/releases/{number}/topics"))


def search_labels(outsider, tree, number, query):
    results = outsider.call_api("GET", f"/trees/{tree.pk}/releases/{number}/topics?q={query}")
    return [topic["label"] for topic in results["topics"]]


def test_a_topic_that_was_retired_before_any_release_is_not_published(owner, outsider, tree):
    apply_edit(tree, "merge", topics=[SOUP], into=BREAD)
    apply_edit(tree, "retire", topic=GALAXIES)
    for number in (1, 2):
        create_release(tree, owner.user, public=True)
        text = read_public_text(outsider, tree, number)
        assert "Bread" in text and "Soup" not in text and "Galaxies" not in text
        assert search_labels(outsider, tree, number, "soup") == []
        assert Client().get(f"{SCHEME_PATH}{SOUP}").status_code == 404
    assert owner.browser.get(f"{SCHEME_PATH}{SOUP}").url == f"{SCHEME_PATH}{BREAD}"


def test_a_retired_topic_has_the_name_of_its_last_public_release(owner, outsider, tree):
    first = create_release(tree, owner.user, public=True)
    apply_edit(tree, "rename", topic=SOUP, label="Secret")
    create_release(tree, owner.user)
    apply_edit(tree, "retire", topic=SOUP, successor=COMETS)
    create_release(tree, owner.user, public=True)
    assert "Secret" not in read_public_text(outsider, tree, 3)
    assert search_labels(outsider, tree, 3, "soup") == ["Comets"]

    set_public(first, owner.user, False)
    text = read_public_text(outsider, tree, 3)
    assert "Soup" not in text and "Secret" not in text
    assert Client().get(f"{SCHEME_PATH}{SOUP}").url == f"{SCHEME_PATH}{COMETS}"


def test_a_concept_that_was_imported_as_deprecated_is_published(owner, outsider, collection):
    topics = [
        TopicState(1, {"en": "Radio"}),
        TopicState(2, {"en": "Wireless"}, status="retired", successor=1),
    ]
    tree = create_tree(collection, owner.user, Snapshot("Subjects", {topic.id: topic for topic in topics}))
    create_release(tree, owner.user, public=True)
    assert search_labels(outsider, tree, 1, "wireless") == ["Radio"]


def test_uris_resolve_after_tree_deletion_and_the_owner_can_restore_the_tree(owner, collection, tree):
    path = f"/trees/{tree.pk}"
    create_release(tree, owner.user, public=True)
    apply_edit(tree, "add", label="Unreleased")
    owner.call_api("DELETE", path, status=204)

    for client in (Client(), owner.browser):
        assert "no longer maintained" in client.get(f"/subjects/{COMETS}", follow=True).text
        assert f"{URI_BASE}{COMETS}" in client.get(f"{SCHEME_PATH}{COMETS}?format=jsonld").text
        assert {client.get(SCHEME_PATH + suffix).status_code for suffix in ("7", "changes?to=working")} == {
            404
        }
    assert owner.call_api("GET", "/collections/shelf/trees") == []
    owner.call_api("GET", path, status=404)

    successor = create_publishable_tree(collection)
    assert successor.slug == "subjects-2"
    owner.call_api("POST", f"/trees/{successor.pk}/releases", {}, status=409)
    owner.call_api("POST", f"{path}/undelete", status=409)
    owner.call_api("DELETE", f"/trees/{successor.pk}", status=204)
    owner.call_api("POST", f"/trees/{successor.pk}/undelete", status=404)
    owner.call_api("POST", f"{path}/undelete")
    assert len(owner.call_api("GET", f"{path}/topics")["topics"]) == 7
