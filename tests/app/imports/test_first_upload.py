"""Collections that are created implicitly by an upload on the home page."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scattergather.documents.models import Collection
from scattergather.documents.services.collections import rename_collection
from scattergather.imports.services import drafts
from scattergather.topics.services.schemes import create_empty_tree


def build_upload():
    return SimpleUploadedFile("My books.csv", b"title,text\nComets,They have tails.\n")


@pytest.mark.parametrize(
    ("modify_collection", "expected_to_exist"),
    [
        (lambda collection: None, False),
        (lambda collection: rename_collection(collection, "Library"), True),
        (lambda collection: create_empty_tree(collection, collection.owner, "Subjects"), True),
        (
            lambda collection: drafts.create_draft(
                collection.owner, collection, [("more.csv", build_upload())]
            ),
            True,
        ),
    ],
    ids=["untouched", "renamed", "with a tree", "with another upload"],
)
def test_discarding_the_upload_removes_its_collection_unless_that_is_in_use(
    client, owner, modify_collection, expected_to_exist
):
    client.force_login(owner.user)
    preview_url = client.post("/imports", {"files": build_upload(), "more": ""}).url
    modify_collection(Collection.objects.get(name="My books"))

    response = client.post(f"{preview_url}/act", {"action": "discard"})

    assert Collection.objects.filter(deleted=False).exists() == expected_to_exist
    assert response.url == ("/collections/my-books" if expected_to_exist else "/")
