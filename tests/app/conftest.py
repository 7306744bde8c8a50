"""Fixtures for tests through Django's test client. Jobs stay pending until a test calls `run_jobs`."""

import pytest

from scattergather.accounts.models import User
from scattergather.documents.services.collections import create_collection
from tests import samples
from tests.app.factories import UserClient, import_bytes, start_step
from tests.app.tree_factories import TreeClient, create_sample_tree


@pytest.fixture(autouse=True)
def _database_and_files(db, settings, tmp_path):
    settings.DATA_DIRECTORY = tmp_path / "data"
    settings.MEDIA_ROOT = tmp_path / "data" / "files"


@pytest.fixture
def owner():
    return UserClient(User.objects.create_user("owner"))


@pytest.fixture
def outsider():
    return UserClient(User.objects.create_user("outsider"))


@pytest.fixture
def collection(owner):
    """The generated records of tests/samples.py, under the slug `shelf`."""
    new_collection = create_collection(owner.user, "Shelf", "shelf")
    import_bytes(new_collection, samples.to_json_lines(samples.generate_records()))
    return new_collection


@pytest.fixture
def step(owner, collection):
    """A finished first step with the collection's four subjects as its clusters."""
    return start_step(owner.user, collection, groups=4)


@pytest.fixture
def tree(collection):
    return create_sample_tree(collection)


@pytest.fixture
def tree_client(owner, tree):
    return TreeClient(owner, tree.pk)
