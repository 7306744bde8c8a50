"""Sites with `arxiv-100k` or a synthetic million, whose data is kept in SCATTERGATHER_BENCHMARK_CACHE."""

import csv
import io
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import datasets
from tests.live_site import Site, wait_until

SLUG = "arxiv"
ARXIV_SIZE, MILLION_SIZE = 100_000, 1_000_000
REINDEX_TIMEOUT_SECONDS = 900
_RESET_SCRIPT = """
from scattergather.core.installation import prepare_database
from scattergather.exploration.annotations.models import Tag
from scattergather.exploration.sessions.models import Scatter, Session
prepare_database()
Session.objects.all().delete()
Scatter.objects.all().delete()
Tag.objects.all().delete()
"""
_EXPLORERS_SCRIPT = """
from scattergather.accounts.models import User
from scattergather.accounts.services.credentials import issue_token
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role
from scattergather.membership.services.members import set_role
for username in {usernames!r}:
    user, _ = User.objects.get_or_create(username=username)
    set_role(Collection.objects.get(slug={slug!r}), user, Role.EXPLORER)
    print(issue_token(user))
"""


def prepare_directory(size: int) -> Path:
    """Return the directory of a site whose collection SLUG has `size` documents, importing them only once."""
    directory = datasets.CACHE_DIRECTORY / f"site-{size}"
    marker = directory / "imported"
    if not marker.exists():
        site = Site(directory)
        if size == ARXIV_SIZE:
            site.ingest_file(datasets.CORPORA_DIRECTORY / "arxiv-100k.jsonl.gz", SLUG)
        else:
            path = datasets.write_synthetic_records(directory / "documents.jsonl", size)
            site.ingest_file(path, SLUG)
            path.unlink()
        marker.touch()
    return directory


def open_site(size: int = ARXIV_SIZE, **environment: str) -> Site:
    """Return an unstarted site with the default number of workers, and no session, stored scatter or tag."""
    site = Site(prepare_directory(size), SCATTERGATHER_WORKERS="", **environment)
    run_script(site, _RESET_SCRIPT)
    return site


def copy_data(directory: str) -> None:
    """Copy the data of the `arxiv-100k` site to `directory`, for a benchmark that changes it."""
    shutil.copytree(open_site().directory / "data", Path(directory, "data"))


def run_script(site: Site, script: str) -> str:
    """Run the Python `script` with the site's models, and return its output."""
    return str(site.run("shell", "--no-imports", "--command", script).stdout)


def create_explorers(site: Site, count: int) -> list[str]:
    """Return the names of `count` users who may explore SLUG, with their tokens ready for `site.call_api`."""
    usernames = [f"explorer-{number}" for number in range(count)]
    if missing := [username for username in usernames if username not in site._tokens]:
        tokens = run_script(site, _EXPLORERS_SCRIPT.format(usernames=missing, slug=SLUG)).split()
        site._tokens.update(zip(missing, tokens, strict=True))
    return usernames


def query_database(site: Site, sql: str, *parameters: object, name: str = "scattergather") -> list[Any]:
    """Run `sql` in the site's SQLite database `name`, and return its rows."""
    with closing(
        sqlite3.connect(site.directory / "data" / f"{name}.sqlite3", 30, autocommit=True)
    ) as database:
        return database.execute(sql, parameters).fetchall()


def wait_for_workers(site: Site) -> None:
    """Wait until every worker has started, and any index of an earlier version has been rebuilt."""
    worker_count = len(site.list_child_processes("worker"))
    wait_until(lambda: len(site.call_api("GET", "/status")["workers"]) == worker_count)
    site.create_first_step(SLUG, 2)  # A scatter is what notices an outdated index.
    site.wait_until_idle(REINDEX_TIMEOUT_SECONDS)


def choose_gathers(step: dict[str, Any], size: int, count: int, seed: int = 0) -> list[list[int]]:
    """Return `count` different sets of the clusters of `step`, each with `size` documents, within 3%."""
    rng, sizes = random.Random(seed), [cluster["size"] for cluster in step["clusters"]]
    candidates = (
        tuple(sorted(rng.sample(range(len(sizes)), rng.randint(1, len(sizes))))) for _ in range(50_000)
    )
    gathers = dict.fromkeys(
        indexes for indexes in candidates if abs(sum(sizes[index] for index in indexes) - size) < 0.03 * size
    )
    assert len(gathers) >= count, f"Only {len(gathers)} of {count} gathers have about {size} documents."
    return list(map(list, gathers))[:count]


def read_assignments(site: Site, step_id: int) -> Any:
    """Return the cluster of each row of `arxiv-100k` in step `step_id`, which must hold them all."""
    row_by_id = {record["id"]: row for row, record in enumerate(datasets.load_records("arxiv-100k"))}
    headers = {"Authorization": f"Bearer {site.get_token()}"}
    _, _, content = site.request("GET", f"/api/v1/steps/{step_id}/export", None, headers)
    assignments = np.empty(len(row_by_id), int)
    for line in csv.DictReader(io.StringIO(content.decode())):
        assignments[row_by_id[line["id"]]] = int(line["cluster"])
    return assignments
