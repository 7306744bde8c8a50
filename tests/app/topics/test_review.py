from scattergather.documents.services.access import Role
from tests.app.tree_factories import (
    BREAD,
    COMETS,
    FOOD,
    FOOTBALL,
    GALAXIES,
    GOALKEEPERS,
    SKY,
    SOUP,
    TRANSFERS,
    TreeClient,
    create_member,
    create_sample_tree,
)


def test_the_health_check_finds_each_defect_and_its_remedy_fixes_it(owner, collection):
    tree_client = TreeClient(owner, create_sample_tree(collection).pk)
    (empty_topic_id,) = tree_client.apply_edit("add", label="Nothing")["added"]
    tree_client.apply_edit("rename", topic=GALAXIES, label="comets")
    tree_client.apply_edit("file", within=GOALKEEPERS, topic=TRANSFERS, keep=True)
    tree_client.apply_edit("file", documents=[0], topic=BREAD)
    tree_client.apply_edit("pin", documents=[0], pinned=False)
    tree_client.apply_edit("describe", topic=SKY, scope_notes={"en": "Above."})
    assert not tree_client.get("/health")["checked"]
    tree_client.wait_for_task(tree_client.post("/checks"))

    health = tree_client.get("/health")
    first_by_kind = {candidate["kind"]: candidate for candidate in reversed(health["findings"])}
    assert health["checked"] and health["counts"]["missing_notes"] == 9
    assert first_by_kind["unfiled"]["detail"].startswith("30 documents")
    assert first_by_kind["empty"]["topics"] == [empty_topic_id]
    assert first_by_kind["overlapping"]["topics"] == [TRANSFERS, GOALKEEPERS]
    assert set(first_by_kind["duplicate_labels"]["topics"]) == {COMETS, GALAXIES}
    assert (first_by_kind["misfits"]["document"], first_by_kind["misfits"]["topics"]) == (0, [BREAD, COMETS])
    page = owner.browser.get(f"{tree_client.path}/health").text
    assert page.count("data-edit") + page.count('name="remedy"') >= 5

    tree_client.apply_edit("move_misfits")
    assert (
        tree_client.get_documents(COMETS)[0]["topics"] == [COMETS]
        and not tree_client.get_documents(COMETS)[0]["pinned"]
    )
    tree_client.post("/undo")

    for kind in ("misfits", "empty", "overlapping", "duplicate_labels"):
        tree_client.post("/edits", {"edit": first_by_kind[kind]["remedy"]})
        assert first_by_kind[kind] not in tree_client.get("/health")["findings"]
    tree_client.apply_edit("merge", topics=[SOUP, BREAD], into=TRANSFERS)
    assert [
        candidate["topics"]
        for candidate in tree_client.get("/health")["findings"]
        if candidate["kind"] == "oversized"
    ] == [[TRANSFERS]]


def test_topics_that_all_overlap_are_one_finding(owner, collection):
    tree_client = TreeClient(owner, create_sample_tree(collection).pk)
    for topic in (BREAD, SOUP):
        tree_client.apply_edit("file", within=COMETS, topic=topic, keep=True)
    (finding,) = [
        candidate
        for candidate in tree_client.get("/health")["findings"]
        if candidate["kind"] == "overlapping"
    ]
    assert set(finding["topics"]) == {COMETS, BREAD, SOUP}


def test_an_explorer_proposes_and_a_curator_decides(owner, collection):
    tree = create_sample_tree(collection)
    tree_client, explorer = (
        TreeClient(owner, tree.pk),
        TreeClient(create_member(collection, "explorer", Role.EXPLORER), tree.pk),
    )
    merge = {"action": "merge", "topics": [SOUP], "into": BREAD}
    explorer.post("/edits", {"edit": merge}, status=403)
    first, second, third = (
        f"/proposals/{explorer.post('/proposals', {'edit': edit, 'reason': 'Tidier.'})['id']}"
        for edit in (
            merge,
            {"action": "rename", "topic": SOUP, "label": "Stews"},
            {"action": "move", "topic": FOOD, "parent": FOOTBALL},
        )
    )
    assert tree_client.get("")["version"] == 1
    assert tree_client.get(f"{first}/effect")["text"] == "Moves 15 documents and changes 2 topics"
    assert tree_client.get(f"{first}/effect")["summary"] == "Merge “Soup” into “Bread”"
    assert tree_client.get(f"{third}/effect")["documents"] == 30

    explorer.post(f"{first}/review", {"accept": True}, status=403)
    tree_client.post(f"{first}/review", {"accept": True})
    tree_client.post(f"{first}/review", {"accept": False}, status=409)
    assert tree_client.get("/history")[0]["summary"].endswith("as proposed by explorer")
    assert "given way" in tree_client.get(f"{second}/effect")["obstacle"]
    tree_client.post(f"{second}/review", {"accept": True}, status=409)
    tree_client.post(f"{second}/review", {"accept": False, "comment": "Merged meanwhile."})
    (rejected,) = explorer.get("/proposals?status=rejected")
    assert (rejected["reviewer"], rejected["comment"]) == ("owner", "Merged meanwhile.")
