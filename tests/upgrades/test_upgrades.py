"""Data from a released commit survives an upgrade, both in place and through a backup and `restore`."""

import os
import shutil
import zipfile
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import pytest

from tests.live_site import Site, create_temporary_database, wait_until
from tests.shared_data import require_dependency
from tests.upgrades import population
from tests.upgrades.releases import RELEASED_COMMITS, RENAMED_TABLES, install_release

# Rows that need a browser, a failed sign-in or a request in progress, and Django's unused permission groups.
UNPOPULATED_TABLES = ("auth.group", "accounts.user_", "axes.", "sessions.session", "filing.enquiry")
# Rows that Django derives from the models, or that the pending jobs or the hourly clean-up delete.
TRANSIENT_TABLES = ("auth.permission", "contenttypes.", "filing.suggestion", "filing.subject")
# A restore rebuilds each index as a new version, against which a worker then checks the embeddings.
CHANGED_BY_REINDEXING = (
    "[admin /collections/shelf][version]",
    "[admin /collections/embedded/meaning][status]",
)


@dataclass
class ReleasedSite:
    site: Site
    database: str
    responses: dict
    pending_paths: list

    @property
    def backup(self):
        return self.site.directory / "backup.zip"


@contextmanager
def open_database(database):
    """Yield the DATABASE_URL of an empty database."""
    server_url = os.environ.get("TEST_POSTGRES_URL")
    require_dependency(database == "sqlite" or server_url, "TEST_POSTGRES_URL is not set")
    with nullcontext("") if database == "sqlite" else create_temporary_database(server_url) as url:
        yield url


@pytest.fixture(scope="module", params=RELEASED_COMMITS)
def released_program(request):
    return install_release(request.param, request.config.cache.mkdir(f"release-{request.param}"))


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def released(request, released_program, tmp_path_factory):
    with open_database(request.param) as url:
        site = Site(tmp_path_factory.mktemp("released"), released_program, DATABASE_URL=url, PYTHONPATH="")
        with site:
            requests = population.populate_site(site)
            responses = {request: population.get_response(site, *request) for request in requests}
        site.start_command("web", "--port", site.port)
        try:
            wait_until(site.is_listening)
            pending_paths = population.enqueue_jobs(site)
            assert {site.call_api("GET", path)["status"] for path in pending_paths} == {"pending"}
        finally:
            site.stop()
        released = ReleasedSite(site, request.param, responses, pending_paths)
        site.run("backup", released.backup)
        yield released


def list_differences(expected, actual, path=""):
    """List where `actual` lacks something of `expected`. A later release may add keys and columns."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        pairs = [(key, value, actual.get(key, "<missing>")) for key, value in expected.items()]
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        pairs = list(zip(range(len(expected)), expected, actual, strict=True))
    else:
        return [] if expected == actual else [f"{path}: expected {expected!r:.300}, got {actual!r:.300}"]
    return [line for key, old, new in pairs for line in list_differences(old, new, f"{path}[{key}]")]


def count_rows(backup):
    with zipfile.ZipFile(backup) as archive:
        names = [name for name in archive.namelist() if name.startswith("tables/")]
        return {name.removeprefix("tables/"): archive.read(name).count(b"\n") - 1 for name in names}


def assert_no_data_loss(site, released, changed_values=()):
    site.get_token = released.site.get_token
    site.run("backup", site.directory / "upgraded.zip")
    row_counts = count_rows(site.directory / "upgraded.zip")
    for table, row_count in count_rows(released.backup).items():
        assert row_count or table.startswith(UNPOPULATED_TABLES), f"The test stores nothing in {table}"
        if not table.startswith(TRANSIENT_TABLES):
            assert row_counts[RENAMED_TABLES.get(table, table)] >= row_count, table

    # Read before any worker runs, so that nothing can have been computed again.
    site.start_command("web", "--port", site.port)
    try:
        wait_until(site.is_listening)
        responses = {request: population.get_response(site, *request) for request in released.responses}
    finally:
        site.stop()
    differences = [
        line
        for (path, username), expected in released.responses.items()
        for line in list_differences(expected, responses[path, username], f"[{username} {path}]")
    ]
    assert [line for line in differences if not line.startswith(changed_values)] == []

    with site:
        for path in released.pending_paths:
            assert site.call_api("GET", f"{path}?wait=90")["status"] == "done", path
        site.wait_until_idle()
        assert site.call_api("GET", "/status")["failed"] == []
        assert_site_accepts_writes(site)
    assert "Traceback" not in site.log


def assert_site_accepts_writes(site):
    assert site.call_api("GET", "/collections/late")["size"] == 40
    assert site.call_api("GET", "/collections/harvested/documents?query=comet")["total"] == 2
    gathered = site.call_api("POST", "/steps/2/gather", {"clusters": [1, 2]})
    assert site.wait_for_step(gathered["id"])["status"] == "done"
    assert len(site.create_first_step("embedded", by="meaning", groups=3)["clusters"]) == 3

    site.call_api("POST", "/trees/1/proposals/1/review", {"accept": True})
    history = site.call_api("GET", "/trees/1/history")
    first_rename = min(operation["version"] for operation in history if operation["kind"] == "rename")
    site.call_api("POST", "/trees/1/restore", {"version": first_rename})
    labels = {topic["label"] for topic in site.call_api("GET", "/trees/1/topics")["topics"] if topic["size"]}
    assert "Première" in labels and "Proposed" not in labels

    records = [{"id": "after", "title": "Comet", "text": "A comet with a tail of ice and dust."}]
    assert (
        site.call_api("GET", f"/imports/{site.start_import('shelf', records)}?wait=90")["counts"]["added"]
        == 1
    )
    assert site.call_api("GET", "/collections/shelf/documents?query=id:after")["total"] == 1


def test_a_released_backup_restores_into_the_other_database(released, tmp_path):
    with open_database("postgres" if released.database == "sqlite" else "sqlite") as url:
        site = Site(tmp_path, DATABASE_URL=url)
        site.run("restore", released.backup)
        assert_no_data_loss(site, released, CHANGED_BY_REINDEXING)


def test_a_released_data_directory_upgrades_without_data_loss(released, tmp_path):
    shutil.copytree(released.site.directory / "data", tmp_path / "data")
    site = Site(tmp_path, DATABASE_URL=released.site.environment["DATABASE_URL"])
    assert_no_data_loss(site, released)
