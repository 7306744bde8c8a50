import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scattergather.documents.services.collections import create_collection
from tests.app.factories import import_bytes, run_jobs

TABLE = b"title,abstract,review\nOwls,A note.,Owls hunt voles at night.\nBats,A remark.,Bats hunt moths.\n"


@pytest.fixture
def empty_collection(owner):
    return create_collection(owner.user, "Shelf")


def preview_files(person, files):
    uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
    draft = person.api_client.post(
        "/api/v1/collections/shelf/imports", {"files": uploads, "preview": "true"}
    ).json()
    run_jobs()
    return person.call_api("GET", f"/imports/{draft['id']}")


def start_import(person, draft):
    person.call_api("POST", f"/imports/{draft['id']}/start", {})
    run_jobs()
    return person.call_api("GET", f"/imports/{draft['id']}")["counts"]


@pytest.mark.parametrize("name", ["reviews.csv", "reviews (1).csv"])
def test_a_correction_is_reused_for_a_file_with_the_same_columns(empty_collection, name):
    import_bytes(empty_collection, TABLE, "reviews.csv", text_fields=["review"])
    counts = import_bytes(empty_collection, TABLE + b"Voles,A third note.,Voles eat grass.\n", name).counts
    assert (counts["added"], counts["unchanged"]) == (1, 2)
    assert empty_collection.get_documents().get(title="Voles").text == "Voles eat grass."


def test_each_file_has_its_own_preview_and_correction(owner, empty_collection):
    files = {"a.csv": TABLE, "b.csv": b"title,abstract,review\nTides,The moon pulls the sea.,Accept it.\n"}
    draft = preview_files(owner, files)
    owner.call_api("PUT", f"/imports/{draft['id']}/files/unknown", {}, status=404)
    file_key = draft["preview"]["files"][0]["key"]
    owner.call_api("PUT", f"/imports/{draft['id']}/files/{file_key}", {"text_fields": ["review"]})
    assert start_import(owner, draft)["added"] == 3

    draft = preview_files(owner, files)
    assert [(file["records"][0]["text"], file["is_remembered"]) for file in draft["preview"]["files"]] == [
        ("Owls hunt voles at night.", True),
        ("The moon pulls the sea.", False),
    ]
    assert start_import(owner, draft)["unchanged"] == 3
