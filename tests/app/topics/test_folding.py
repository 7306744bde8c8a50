"""A kept document has the topics of its folded copies until they are unfolded."""

import pytest
from pyroaring import BitMap

from scattergather.classification.models import Inbox
from scattergather.documents.models import DuplicateGroup
from scattergather.documents.services.duplicates import set_folded
from scattergather.topics.services.snapshot_cache import load_snapshot
from tests.app.factories import read_content
from tests.app.tree_factories import BREAD, COMETS, GALAXIES, SKY, SOUP

COPY, FILED_KEPT, UNFILED_KEPT = 0, 30, 100


@pytest.fixture
def fold_document(collection):
    def fold_copy(kept, copy=COPY):
        group = DuplicateGroup.objects.create(collection=collection, kept=kept, copies=BitMap([copy]))
        set_folded(collection, [group.pk], True)

    return fold_copy


def get_topics(tree, *documents):
    return [load_snapshot(tree).get_document_topics(document) for document in documents]


def test_counts_exports_releases_and_the_inbox_follow_folding(
    owner, collection, tree, tree_client, fold_document
):
    def read_counts():
        exports = [f"/api/v1{tree_client.path}{path}/export?format=csv" for path in ("", "/releases/1")]
        return (
            UNFILED_KEPT in tree_client.get_documents(COMETS),
            tree_client.get_topics()[SKY]["size"],
            tree_client.get("/topics")["unfiled"],
            tree_client.get("/inbox")["waiting"],
            [read_content(owner.api_client.get(path)).count(b"Sky > Comets") for path in exports],
        )

    Inbox.objects.create(tree=tree, classified_version=collection.version, arrived=BitMap([UNFILED_KEPT]))
    tree_client.post("/releases", {})
    assert read_counts() == (False, 30, 30, 1, [15, 15])
    fold_document(UNFILED_KEPT)
    assert read_counts() == (True, 30, 29, 0, [15, 15])
    assert "Sky › Comets" in owner.browser.get(f"/collections/shelf/documents/{UNFILED_KEPT}").text
    tree_client.post("/releases", {})
    set_folded(collection, None, False)
    assert read_counts() == (False, 30, 30, 1, [15, 15])
    assert tree_client.get(f"/releases/2/topics/{COMETS}/documents")["total"] == 15


@pytest.mark.parametrize(
    ("edit", "folded", "unfolded"),
    [
        ({"action": "merge", "topics": [COMETS], "into": SOUP}, [BREAD, SOUP], [[BREAD], [SOUP]]),
        ({"action": "merge", "topics": [COMETS], "into": BREAD}, [BREAD], [[BREAD], [BREAD]]),
        ({"action": "retire", "topic": COMETS}, [SKY, BREAD], [[BREAD], [SKY]]),
        ({"action": "pin", "documents": [FILED_KEPT]}, [COMETS, BREAD], [[BREAD], [COMETS]]),
        ({"action": "unfile", "documents": [FILED_KEPT], "within": SKY}, [BREAD], [[BREAD], []]),
        ({"action": "unfile", "documents": [FILED_KEPT]}, [], [[], []]),
        ({"action": "file", "documents": [FILED_KEPT], "topic": SOUP}, [SOUP], [[SOUP], [SOUP]]),
    ],
)
def test_an_edit_changes_inherited_placements(
    collection, tree, tree_client, fold_document, edit, folded, unfolded
):
    fold_document(FILED_KEPT)
    tree_client.apply_edit(**edit)
    assert get_topics(tree, FILED_KEPT) == [folded]
    set_folded(collection, None, False)
    assert get_topics(tree, FILED_KEPT, COPY) == unfolded
    tree_client.post("/undo")
    assert get_topics(tree, FILED_KEPT, COPY) == [[BREAD], [COMETS]]


def test_a_split_moves_the_copy_and_pins_are_inherited(collection, tree, tree_client, fold_document):
    tree_client.apply_edit("merge", topics=[COMETS, GALAXIES], into=SKY)
    tree_client.apply_edit("pin", documents=[COPY])
    fold_document(UNFILED_KEPT)
    assert tree_client.get_documents(SKY)[UNFILED_KEPT]["pinned"]
    tree_client.apply_edit("pin", documents=[UNFILED_KEPT], pinned=False)
    preview = tree_client.wait_for_task(tree_client.post(f"/topics/{SKY}/splits", {"groups": 2}))
    added = tree_client.apply_edit("split", errand=preview["id"])["added"]
    [[topic]] = get_topics(tree, UNFILED_KEPT)
    assert topic in added and tree_client.get_topics()[SKY]["own_size"] == 0
    set_folded(collection, None, False)
    assert get_topics(tree, UNFILED_KEPT, COPY) == [[], [topic]]


def test_chained_groups_pass_their_topics_to_the_last_kept_document(tree, fold_document):
    fold_document(FILED_KEPT)
    fold_document(UNFILED_KEPT, FILED_KEPT)
    assert get_topics(tree, UNFILED_KEPT) == [[COMETS, BREAD]]
