"""The review table's rows, suggested names and drafted scope notes."""

import json

from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.publishing.services import exports
from tests.app.factories import read_content
from tests.app.tree_factories import BREAD, COMETS, FOOD, GALAXIES, SKY, SOUP


def get_rows(tree_client, query=""):
    return {row["id"]: row for row in tree_client.get(f"/review?{query}")["topics"]}


def get_draft(row):
    return next(item["text"] for item in row["suggestions"] if item["kind"] == "scope_note")


def test_a_draft_names_the_nearest_sibling_and_is_exported_only_once_accepted(tree, tree_client):
    tree_client.apply_edit("move_topics", topics=[COMETS, GALAXIES, BREAD, SOUP], parent=None)
    rows = get_rows(tree_client)
    draft = get_draft(rows[COMETS])
    assert draft.startswith("Covers ") and draft.endswith("see “Galaxies”.")
    assert get_draft(rows[SOUP]).endswith("see “Bread”.")
    assert (rows[COMETS]["scope_note"], rows[SKY]["suggestions"], rows[SKY]["samples"]) == ("", [], [])

    def read_exports():
        sheet = read_content(tree_client.get("/outline"))
        return [content.decode() for content in (sheet, b"".join(exports.export_tree(tree, "turtle")))]

    assert not any("Covers" in text for text in read_exports())
    tree_client.apply_edit("review", reviews=[{"topic": COMETS, "scope_note": draft}])
    assert all(text.count("Covers") == 1 and draft in text for text in read_exports())


def test_a_reference_follows_a_rename_and_is_flagged_after_a_merge(tree_client):
    note = "Not “Soup” tins. For broth, see “Soup”."
    tree_client.apply_edit("review", reviews=[{"topic": BREAD, "scope_note": note}])
    tree_client.apply_edit("rename", topic=SOUP, label="Stews")
    assert get_rows(tree_client)[BREAD]["scope_note"] == "Not “Soup” tins. For broth, see “Stews”."
    tree_client.post("/undo")
    assert get_rows(tree_client)[BREAD]["scope_note"] == note
    tree_client.apply_edit("merge", topics=[SOUP], into=BREAD)
    assert get_rows(tree_client)[BREAD]["broken_references"] == ["Soup"]


def test_words_of_withdrawn_documents_leave_the_suggestions_and_samples(owner, collection, tree, tree_client):
    words = ["comet", "tail", "nucleus", "dust"]
    tree_client.apply_edit("merge", topics=[COMETS], into=GALAXIES)
    assert any(word in json.dumps(get_rows(tree_client)).lower() for word in words)
    set_withdrawn(collection, range(15), True)
    rows = get_rows(tree_client)
    assert rows[GALAXIES]["size"] == 15 and get_draft(rows[GALAXIES])
    page = owner.browser.get(f"/trees/{tree.pk}/review").text.partition("<tbody>")[2].partition("</tbody>")[0]
    assert not any(word in (json.dumps(rows) + page).lower() for word in words)


def test_rows_are_filtered_and_samples_depend_only_on_the_seed(tree_client):
    rows = get_rows(tree_client)
    assert {sample["number"] for sample in rows[BREAD]["samples"]} < set(range(30, 45))
    tree_client.apply_edit("review", reviews=[{"topic": SOUP, "scope_note": "Hot."}], ratify=True)
    assert get_rows(tree_client)[BREAD]["samples"] == rows[BREAD]["samples"]
    assert get_rows(tree_client, "seed=1")[BREAD]["samples"] != rows[BREAD]["samples"]
    for show in ("proposed", "undescribed"):
        assert list(get_rows(tree_client, f"branch={FOOD}&show={show}")) == [FOOD, BREAD]
    assert list(get_rows(tree_client, "query=GALA")) == [GALAXIES]
