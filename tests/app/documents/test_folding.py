import pytest
from pyroaring import BitMap

from scattergather.documents.models import DuplicateGroup
from scattergather.documents.services import duplicates
from scattergather.documents.services.folding import get_fold_map
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.errors import ConflictError
from tests import samples
from tests.app.factories import import_bytes, read_content, run_jobs

COLLECTION_PATH = "/collections/shelf"


def fold_documents(collection, kept, *copies):
    group = DuplicateGroup.objects.create(collection=collection, kept=kept, copies=BitMap(copies))
    duplicates.set_folded(collection, [group.pk], True)
    return group


def test_fold_map_follows_chained_groups_and_is_cached(collection, django_assert_max_num_queries):
    with django_assert_max_num_queries(0):
        assert get_fold_map(collection).map_to_kept(BitMap([1, 2])) == BitMap([1, 2])
    fold_documents(collection, 1, 2, 3)
    later_group = fold_documents(collection, 0, 1)
    with django_assert_max_num_queries(1):
        mapped = get_fold_map(collection).map_to_kept(BitMap([3, 9]))
        assert mapped == BitMap([0, 9]) and isinstance(mapped, BitMap)
        assert get_fold_map(collection).include_copies(BitMap([0, 9])) == BitMap([0, 1, 2, 3, 9])
    duplicates.set_folded(collection, [later_group.pk], False)
    assert get_fold_map(collection).resolve_number(3) == 1


def get_marks(person, number):
    marks = person.call_api("GET", f"{COLLECTION_PATH}/documents/{number}/marks")
    return [tag["name"] for tag in marks["tags"]], [note["text"] for note in marks["notes"]], marks["read"]


@pytest.fixture
def annotated_group(owner, collection, step):
    """Document 1 has a tag, a note, a read mark and a comment, and is folded into document 0."""
    owner.call_api("POST", f"{COLLECTION_PATH}/tags", {"name": "core", "ids": ["doc-1"], "shared": True})
    owner.call_api(
        "POST", f"{COLLECTION_PATH}/notes", {"text": "Check the dates", "ids": ["doc-1"], "shared": True}
    )
    owner.call_api("POST", f"{COLLECTION_PATH}/read-marks", {"ids": ["doc-1"]})
    owner.call_api("POST", f"/steps/{step.pk}/comments", {"text": "Is this a reprint?", "document": 1})
    return fold_documents(collection, 0, 1)


def test_kept_document_inherits_marks_until_unfolded(owner, collection, step, annotated_group):
    assert get_marks(owner, 0) == (["core"], ["Check the dates"], True)
    for query in ("tag:core", "is:noted", "is:read"):
        documents = owner.call_api("GET", f"/steps/{step.pk}/documents?query={query}")["documents"]
        assert [document["number"] for document in documents] == [0]
    assert [note["number"] for note in owner.call_api("GET", f"{COLLECTION_PATH}/notes")] == [0]
    assert "Is this a reprint?" in owner.browser.get(f"/steps/{step.pk}?doc=0").text
    assert owner.call_api("GET", f"/sessions/{step.session_id}/activity")[0]["document"] == 0
    for path in (
        f"/sessions/{step.session_id}/report",
        f"/steps/{step.pk}/export",
        f"{COLLECTION_PATH}/tags",
    ):
        assert b"Check the dates" in read_content(owner.browser.get(path))

    duplicates.set_folded(collection, [annotated_group.pk], False)
    assert get_marks(owner, 0) == ([], [], False)
    assert get_marks(owner, 1) == (["core"], ["Check the dates"], True)
    assert "Is this a reprint?" not in owner.browser.get(f"/steps/{step.pk}?doc=0").text


def test_note_on_a_cluster_survives_folding_across_clusters(owner, collection, step):
    first, second, *_ = step.scatter.clusters.all()
    owner.call_api(
        "POST", f"{COLLECTION_PATH}/notes", {"text": "All in scope", "step": step.pk, "cluster": 0}
    )
    fold_documents(collection, second.members[0], first.members[0])
    assert "All in scope" in owner.browser.get(f"/steps/{step.pk}/marks").text
    assert get_marks(owner, second.members[0])[1] == ["All in scope"]


def test_group_can_be_folded_after_a_new_search_or_the_request_is_rejected(owner, collection):
    def import_copy(source_id):
        import_bytes(collection, samples.to_json_lines([{**samples.generate_records()[0], "id": source_id}]))

    def get_group():
        return next(
            group
            for group in owner.call_api("GET", f"{COLLECTION_PATH}/duplicates")
            if 120 in group["copies"]
        )

    import_copy("first-copy")
    group = get_group()
    form = {"group": group["id"], "action": "fold"}
    duplicates.enqueue_duplicate_search(collection)
    run_jobs()
    assert owner.browser.post(f"{COLLECTION_PATH}/duplicates", form).status_code == 302
    assert get_group() == {**group, "folded": True}

    owner.call_api("POST", f"{COLLECTION_PATH}/duplicates", {"folded": False})
    import_copy("second-copy")
    response = owner.browser.post(f"{COLLECTION_PATH}/duplicates", form)
    assert response.status_code == 409 and "list of duplicates has changed" in response.text

    group = get_group()
    set_withdrawn(collection, [group["kept"]], True)
    error_body = owner.call_api(
        "POST", f"{COLLECTION_PATH}/duplicates", {"groups": [group["id"]]}, status=409
    )
    assert "withdrawn" in error_body["detail"]
    assert owner.call_api("POST", f"{COLLECTION_PATH}/duplicates", {}) and not get_group()["folded"]


def test_folding_that_would_hide_every_copy_is_rejected(collection):
    fold_documents(collection, 0, 1)
    with pytest.raises(ConflictError):
        fold_documents(collection, 1, 0)
    collection.refresh_from_db()
    assert collection.folded == BitMap([1])


def test_inherited_marks_can_be_removed_and_the_removal_undone(owner, annotated_group):
    removal = owner.call_api(
        "POST", f"{COLLECTION_PATH}/tags", {"name": "core", "ids": ["doc-0"], "shared": True, "remove": True}
    )
    assert removal["summary"] == "Removed “core” from 1 document"
    owner.call_api("POST", f"{COLLECTION_PATH}/read-marks", {"ids": ["doc-0"], "read": False})
    [note] = owner.call_api("GET", f"{COLLECTION_PATH}/notes")
    owner.call_api("DELETE", f"{COLLECTION_PATH}/notes/{note['id']}")
    assert get_marks(owner, 0) == ([], [], False)
    for _ in range(3):
        owner.call_api("POST", f"{COLLECTION_PATH}/marks/undo", {})
    assert get_marks(owner, 0) == (["core"], ["Check the dates"], True)
