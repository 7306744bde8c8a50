import sys
import zipfile
from contextlib import nullcontext
from pathlib import Path

import orjson
import pytest

from tests import samples
from tests.live_site import Site, start_backing_services

CHANGED_RECORD = samples.generate_records()[0]


def read_backup(backup):
    """Return the members of `backup`, except the rows that rebuilding the indexes changes."""
    with zipfile.ZipFile(backup) as archive:
        names = [
            name
            for name in archive.namelist()
            if name.split("/")[-1] not in ("jobs.job", "documents.collection")
        ]
        members = {
            name: list(map(orjson.loads, archive.open(name)))
            if name.startswith("tables/")
            else archive.read(name)
            for name in names
        }
    columns, *documents = members["tables/documents.document"]
    return members | {
        "tables/documents.document": [row for row in documents if row[columns.index("until")] is None]
    }


@pytest.fixture(scope="module")
def original_site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("original")
    with Site(directory) as site:
        site.upload(
            "shelf",
            [*samples.generate_records(), {"id": "é\u202e", "title": "Ünïcode 😀", "nested": {"a": [1.5]}}],
        )
        step = site.create_first_step("shelf")
        site.wait_for_step(site.call_api("POST", f"/steps/{step['id']}/gather", {"clusters": [0, 1]})["id"])
        site.call_api("POST", f"/steps/{step['id']}/pins/default")
        endpoint = site.call_api("POST", "/language-models", {"address": site.url, "model": "unused"})
        site.call_api("PUT", "/collections/shelf/language-model", {"endpoint": endpoint["id"]})
        site.run("tree", "draft", "Subjects", "--collection", "shelf")
        changes = [
            {**CHANGED_RECORD, "text": CHANGED_RECORD["text"] + " Volcanoes."},
            {"id": "new", "text": "Glaciers."},
        ]
        site.start_import("shelf", changes)
        site.wait_until_idle()
        site.run("backup", directory / "backup.zip")
        assert "running" in site.run("restore", directory / "backup.zip", "--replace", check=False).stderr
    return site, step


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_restored_site_has_all_data_and_is_usable(original_site, tmp_path, database):
    old_site, step = original_site
    backup = old_site.directory / "backup.zip"
    assert backup.stat().st_mode & 0o077 == 0
    with nullcontext({}) if database == "sqlite" else start_backing_services(tmp_path) as environment:
        new_site = Site(tmp_path, **environment)
        new_site.run("restore", backup)
        new_site.run("backup", tmp_path / "again.zip")
        assert read_backup(tmp_path / "again.zip") == read_backup(backup)
        assert "--replace" in new_site.run("restore", backup, check=False).stderr
        if database == "sqlite":
            (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-200])
            assert "damaged" in new_site.run("restore", tmp_path / "cut.zip", "--replace", check=False).stderr
            new_site.run("restore", backup, "--replace")
            return
        new_site.get_token = old_site.get_token
        with new_site:
            assert new_site.wait_for_step(step["id"]) == step
            pins = new_site.call_api("GET", f"/sessions/{step['session']}/pins")
            assert {pin["available"] for pin in pins} == {True}
            gathered = new_site.call_api("POST", f"/steps/{step['id']}/gather", {"clusters": [2]})
            assert new_site.wait_for_step(gathered["id"])["status"] == "done"
            assert new_site.call_api("GET", "/collections/shelf/documents?query=telescope")["total"] == 30
            new_site.call_api("POST", "/imports/2/undo")
            assert new_site.call_api("GET", "/imports/2?wait=60")["status"] == "undone"
            assert (
                new_site.call_api("GET", "/collections/shelf/documents/0")["text"] == CHANGED_RECORD["text"]
            )


SETUP_SCRIPT = """
import os, sys, django
os.environ["DJANGO_SETTINGS_MODULE"] = "scattergather.settings"
django.setup()
from django.core.files.storage import default_storage
"""
FINISH_IMPORT_AFTER_SNAPSHOT = """
from concurrent.futures import ThreadPoolExecutor
from django.core.files.base import ContentFile
from scattergather import readers
from scattergather.documents.models import Collection
from scattergather.imports.services import drafts, imports
from scattergather.tasks import HANDLERS
from scattergather.operations.services import backups

collection = Collection.objects.get()
draft = drafts.create_draft(
    collection.owner, collection, [("late.csv", ContentFile(b"id,text\\nlate-1,Latecomer"))]
)
list_files = backups._list_pending_input_files

def list_files_then_finish_import():
    names = list_files()
    backups._list_pending_input_files = list_files
    with ThreadPoolExecutor() as pool:
        pool.submit(imports.run_import_inline, draft, readers.ReadOptions(), HANDLERS, None).result()
    return names

backups._list_pending_input_files = list_files_then_finish_import
"""
FAIL_ON_LAST_FILE = """
save = default_storage.save

def save_unless_last(name, content):
    if name.endswith("last"):
        raise OSError(28, "No space left on device")
    return save(name, content)

default_storage.save = save_unless_last
"""


def run_patched(site, patch, *arguments, check=True):
    """Run a command of `site` in a process that first executes the source code `patch`."""
    program = [sys.executable, "-c", f"{SETUP_SCRIPT}{patch}\nfrom scattergather.cli import main\nmain()"]
    environment = site.environment | {"PYTHONPATH": str(Path(__file__).parents[2])}
    return Site(site.directory, program, **environment).run(*arguments, check=check)


def write_modified_backup(backup, path, changes):
    """Copy `backup` to `path`. `changes` maps a member to new content, or to None."""
    with zipfile.ZipFile(backup) as source, zipfile.ZipFile(path, "w") as target:
        for name, content in ({name: source.read(name) for name in source.namelist()} | changes).items():
            if content is not None:
                target.writestr(name, content)
    return path


def create_backup(site):
    site.run("backup", site.directory / "current.zip")
    return read_backup(site.directory / "current.zip")


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def restored_site(request, original_site, tmp_path_factory):
    """A stopped site with the data of `original_site`."""
    directory = tmp_path_factory.mktemp("restored")
    with nullcontext({}) if request.param == "sqlite" else start_backing_services(directory) as environment:
        site = Site(directory, **environment)
        site.run("restore", original_site[0].directory / "backup.zip")
        yield site


def test_a_failed_restore_changes_nothing(restored_site, tmp_path):
    expected = create_backup(restored_site)
    report = next(name for name in expected if name.startswith("files/"))
    file_changes = {
        "secret-key": "x" * 60,
        report: "changed",
        f"{report}-new": "new",
        f"{report}-last": "new",
    }
    for changes, message in [
        ({"tables/topics.topic": None}, "lacks tables/topics.topic"),
        ({"tables/accounts.user": '["id"]\n'}, "damaged"),
        (file_changes, "No space"),
    ]:
        path = write_modified_backup(
            restored_site.directory / "current.zip", tmp_path / "modified.zip", changes
        )
        result = run_patched(restored_site, FAIL_ON_LAST_FILE, "restore", path, "--replace", check=False)
        assert result.returncode and message in result.stderr
    assert create_backup(restored_site) == expected


def test_a_backup_includes_the_documents_of_an_import_that_finishes_during_it(restored_site, tmp_path):
    run_patched(restored_site, FINISH_IMPORT_AFTER_SNAPSHOT, "backup", tmp_path / "backup.zip")
    assert any("late-1" in row for row in read_backup(tmp_path / "backup.zip")["tables/documents.document"])
