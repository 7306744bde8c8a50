"""Releases, their pages and their URIs."""

import pytest
import rdflib
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from rdflib.namespace import OWL, SKOS

from scattergather.documents.services.collections import delete_collection
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.membership.services.members import change_policy
from scattergather.publishing.services.exports import FORMATS
from scattergather.publishing.services.releases import create_release
from tests.app.factories import read_content
from tests.app.release_factories import (
    BREAD,
    COMETS,
    FOOD,
    GALAXIES,
    SKY,
    SOUP,
    URI_BASE,
    apply_edit,
    create_publishable_tree,
)

SCHEME_PATH = "/topics/shelf/subjects/"


@pytest.fixture
def tree(collection):
    return create_publishable_tree(collection)


def fetch_text(client, path, status=200):
    response = client.get(path)
    assert response.status_code == status, path
    return read_content(response).decode()


def test_siblings_with_the_same_change_share_one_changelog_entry(owner, tree):
    create_release(tree, tree.collection.owner)
    apply_edit(tree, "merge", topics=[FOOD], into=SKY)
    apply_edit(tree, "ratify", topic=None)
    assert [change["text"] for change in owner.call_api("GET", f"/trees/{tree.pk}/releases/1/changes")][
        1:
    ] == [
        "“Bread” and “Soup” are now under “Sky”; they were under “Food”.",
        "Ratified “Galaxies” and “Soup”.",
    ]


def test_the_alphabetical_index_lists_alternative_labels_in_the_requested_language(owner, tree):
    create_release(tree, tree.collection.owner)
    assert "Dirty snowballs" in fetch_text(owner.browser, f"{SCHEME_PATH}a-z?letter=D")
    assert "Ciel étoilé" in fetch_text(owner.browser, f"{SCHEME_PATH}a-z?letter=C&lang=fr")


def test_a_release_is_unaffected_by_later_edits_and_the_changes_are_listed(owner, tree):
    releases_path = f"/trees/{tree.pk}/releases"
    assert owner.call_api("POST", releases_path, {"note": "First"})["number"] == 1
    original_exports = {
        name: fetch_text(owner.api_client, f"/api/v1{releases_path}/1/export?format={name}")
        for name in ("turtle", "csv")
    }
    apply_edit(tree, "add", label="Planets", parent=SKY)
    apply_edit(tree, "rename", topic=SKY, label="Heavens")
    apply_edit(tree, "merge", topics=[SOUP], into=BREAD)
    apply_edit(tree, "move", topic=GALAXIES, parent=None, before=SKY)
    apply_edit(tree, "move", topic=FOOD, parent=None, before=SKY)
    apply_edit(tree, "ratify", topic=FOOD)
    apply_edit(tree, "describe", topic=COMETS, notation="9")
    changes = owner.call_api("GET", f"{releases_path}/1/changes")
    assert owner.call_api("POST", releases_path, {})["number"] == 2

    assert owner.call_api("GET", f"{releases_path}/1/changes?to=2") == changes
    assert [change["text"] for change in changes] == [
        "Added “Planets” under “Heavens”.",
        "Merged “Soup” into “Bread”.",
        "Renamed “Sky” to “Heavens”.",
        "“Galaxies” is now at the top level; it was under “Sky”.",
        "Reordered the topics at the top level.",
        "Ratified “Food”.",
        "“Comets” lost the notation “1.1”.",
        "“Comets” gained the notation “9”.",
        "“Bread” gained 15 documents.",
    ]
    assert "Merged “Soup”" in fetch_text(owner.browser, f"{SCHEME_PATH}changes?from=2&to=1")
    assert {
        name: fetch_text(owner.api_client, f"/api/v1{releases_path}/1/export?format={name}")
        for name in original_exports
    } == original_exports
    assert owner.call_api("GET", f"{releases_path}/1/topics/{FOOD}/documents?limit=1")["total"] == 30
    assert [
        topic["label"] for topic in owner.call_api("GET", f"{releases_path}/2/topics?q=soup")["topics"]
    ] == ["Bread"]
    owner.call_api("GET", f"{releases_path}/{10**30}", status=404)
    owner.call_api("GET", f"{releases_path}/1/export?format=pdf", status=400)


def test_the_uri_base_is_fixed_by_the_first_release_and_unique_per_tree(owner, tree):
    releases_path = f"/trees/{tree.pk}/releases"
    response = owner.browser.post(releases_path, {"note": "Typed with care", "uri_base": "no uri"})
    assert "is not a URI" in response.text and "Typed with care" in response.text
    owner.call_api("POST", releases_path, {"uri_base": "https://example.net/s"})
    assert owner.call_api("GET", f"{releases_path}/1/topics")["topics"][0]["uri"] == "https://example.net/s/1"
    owner.call_api("POST", releases_path, {"uri_base": URI_BASE}, status=409)
    other_tree = create_publishable_tree(tree.collection, "Other", "https://example.net/s/")
    owner.call_api("POST", f"/trees/{other_tree.pk}/releases", {}, status=409)
    owner.call_api("POST", f"/trees/{other_tree.pk}/releases", {"uri_base": URI_BASE})


def test_only_public_releases_are_accessible_anonymously_and_they_expose_no_documents(owner, outsider, tree):
    create_release(tree, owner.user)
    anonymous_client = Client()
    assert fetch_text(anonymous_client, SCHEME_PATH, 404) == fetch_text(
        anonymous_client, "/topics/shelf/none/", 404
    )
    apply_edit(tree, "file", topic=SOUP, documents=[0])
    create_release(tree, owner.user, public=True)
    owner.call_api("PATCH", f"/trees/{tree.pk}/releases/1", {"public": True})
    apply_edit(tree, "add", label="Unannounced")
    create_release(tree, owner.user, "Unannounced")

    paths = [
        "",
        "1",
        "2",
        "2?format=turtle",
        "search?q=comet",
        "search?q=telescope",
        "search?q=Unann",
        "changes",
    ]
    paths += [f"export?format={name}" for name, format in FORMATS.items() if not format.holds_documents]
    texts_by_path = {path: fetch_text(anonymous_client, SCHEME_PATH + path) for path in paths}
    assert "Comets" in texts_by_path["search?q=comet"]
    for path, text in texts_by_path.items():
        assert fetch_text(outsider.browser, SCHEME_PATH + path) == text
        assert not any(word in text for word in ("document", "doc-", "Shelf", "owner", "Unannounced")), path
    for path in ("7", "releases/3/", "releases/3/export", "changes?from=1&to=3", "changes?to=working"):
        fetch_text(anonymous_client, SCHEME_PATH + path, 404)
    for name in (name for name, format in FORMATS.items() if format.holds_documents):
        fetch_text(anonymous_client, f"{SCHEME_PATH}export?format={name}", 403)
        outsider.call_api("GET", f"/trees/{tree.pk}/releases/2/export?format={name}", status=403)
    releases_path = f"/trees/{tree.pk}/releases"
    assert [entry["number"] for entry in outsider.call_api("GET", releases_path)] == [2, 1]
    assert {
        entry["documents"] for entry in outsider.call_api("GET", f"{releases_path}/2/topics")["topics"]
    } == {None}
    assert outsider.call_api("GET", f"{releases_path}/1/changes?to=2") == []
    outsider.call_api("GET", f"{releases_path}/2/changes", status=404)
    outsider.call_api("GET", f"{releases_path}/2/topics/2/documents", status=403)
    outsider.call_api("PATCH", f"{releases_path}/2", {"public": False}, status=404)

    change_policy(tree.collection, True, None)
    set_withdrawn(tree.collection, [1], True)
    assert "13 documents" in fetch_text(anonymous_client, f"{SCHEME_PATH}2")
    assert "29 documents" in fetch_text(anonymous_client, f"{SCHEME_PATH}search?q=telescope")
    fetch_text(anonymous_client, f"{SCHEME_PATH}releases/3/", 404)
    delete_collection(tree.collection)
    fetch_text(anonymous_client, SCHEME_PATH, 404)
    outsider.call_api("GET", releases_path, status=404)


def test_uris_resolve_by_content_negotiation_and_redirect_to_successors(owner, tree):
    assert owner.browser.get(f"{SCHEME_PATH}{SOUP}").url == f"/trees/{tree.pk}/topics/{SOUP}"
    create_release(tree, owner.user, public=True)
    apply_edit(tree, "merge", topics=[SOUP], into=GALAXIES)
    apply_edit(tree, "merge", topics=[GALAXIES], into=COMETS)
    apply_edit(tree, "retire", topic=FOOD)
    create_release(tree, owner.user, public=True)
    anonymous_client, comets = (
        Client(headers={"Host": "localhost:8123"}),
        rdflib.URIRef(f"{URI_BASE}{COMETS}"),
    )

    for accept, syntax in [
        ("text/turtle", "turtle"),
        ("text/html;q=0.2, application/rdf+xml", "xml"),
        ("application/ld+json", "json-ld"),
    ]:
        for path in (
            f"{SCHEME_PATH}{COMETS}",
            f"{SCHEME_PATH}{SOUP}",
            SCHEME_PATH,
            f"/subjects/{SOUP}",
            "/subjects/",
        ):
            response = anonymous_client.get(path, headers={"Accept": accept}, follow=True)
            assert response["Content-Type"].split(";")[0] in accept and "Accept" in response["Vary"]
            graph = rdflib.Graph().parse(data=response.content, format=syntax)
            assert graph.value(comets, SKOS.broader) == rdflib.URIRef(f"{URI_BASE}{SKY}")
            assert b"localhost" not in response.content
    for accept in ("*/*", "", "text/html,application/xml;q=0.9,*/*;q=0.8", "image/png"):
        assert (
            f"<code>{comets}</code>"
            in anonymous_client.get(f"{SCHEME_PATH}{COMETS}", headers={"Accept": accept}).text
        )
    redirect = anonymous_client.get(f"{SCHEME_PATH}{SOUP}?lang=fr")
    assert (redirect.status_code, redirect.url) == (301, f"{SCHEME_PATH}{COMETS}?lang=fr")
    assert "has been retired" in fetch_text(anonymous_client, f"{SCHEME_PATH}{FOOD}", 410)
    tombstone = rdflib.Graph().parse(data=fetch_text(anonymous_client, f"{SCHEME_PATH}{FOOD}?format=turtle"))
    assert tombstone.value(rdflib.URIRef(f"{URI_BASE}{FOOD}"), OWL.deprecated).value is True
    for path, status in [("99", 404), ("9" * 30, 404), ("2?format=csv", 400), ("changes?to=x", 400)]:
        fetch_text(anonymous_client, SCHEME_PATH + path, status)
    for path in ("/elsewhere/2", "/subjects%00/2"):
        fetch_text(anonymous_client, path, 404)


def test_search_finds_topics_by_any_label_and_escapes_markup(owner, tree):
    apply_edit(
        tree, "describe", topic=BREAD, labels={"en": "<b>Bread"}, matches=[["close", "javascript:void(0)"]]
    )
    create_release(tree, owner.user)
    for query, expected_label in [
        ("ETOILE ciel", "Sky"),
        ("snowball", "Comets"),
        ("overhead", "Sky"),
        ("1.1", "Comets"),
    ]:
        assert [
            topic["label"]
            for topic in owner.call_api("GET", f"/trees/{tree.pk}/releases/1/topics?q={query}")["topics"]
        ] == [expected_label]
    page = fetch_text(owner.browser, f"{SCHEME_PATH}{BREAD}")
    assert "<b>" not in page and 'href="javascript' not in page
    assert '<bdi lang="fr">Ciel étoilé' in fetch_text(owner.browser, f"{SCHEME_PATH}?lang=fr")
    for query in ("%00", '"((', "nosuchfield:x&page=99999999999999999999999&lang=%00"):
        fetch_text(owner.browser, f"{SCHEME_PATH}search?q={query}")


def test_query_count_is_independent_of_topic_and_release_count(owner, tree):
    def count_queries():
        create_release(tree, owner.user)
        paths = [
            SCHEME_PATH,
            f"{SCHEME_PATH}{SKY}",
            f"{SCHEME_PATH}search?q=comet",
            f"/trees/{tree.pk}/releases",
        ]
        for path in paths:
            fetch_text(owner.browser, path)
        with CaptureQueriesContext(connection) as captured:
            for path in paths:
                fetch_text(owner.browser, path)
        return len(captured)

    before = count_queries()
    for number in range(6):
        apply_edit(tree, "add", label=f"Comet {number}", parent=SKY if number % 2 else None)
    assert count_queries() == before
