"""The largest collection that fits one machine, on PostgreSQL, Redis and three Celery workers.

It needs TEST_POSTGRES_URL and `redis-server`. BENCHMARK_DOCUMENT_COUNT sets the size.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import psutil
import psycopg

from benchmarks import crowd, datasets
from benchmarks.cached_sites import SLUG
from benchmarks.report import measure_wall_time, print_table
from benchmarks.workbench import TimingClient, print_interactions
from tests.live_site import Site, start_backing_services, wait_until

DOCUMENT_COUNT = int(os.environ.get("BENCHMARK_DOCUMENT_COUNT", 10_000_000))
USER_COUNTS = (5, 20)
TIMEOUT_SECONDS = 7200


def run_benchmark() -> None:
    with (
        tempfile.TemporaryDirectory() as directory,
        start_backing_services(directory) as environment,
        Site(directory, SCATTERGATHER_WORKERS="2", **environment) as site,
    ):
        file = datasets.write_synthetic_records(Path(directory, "documents.jsonl"), DOCUMENT_COUNT)
        print_table(
            f"Importing {DOCUMENT_COUNT:,} documents", ["What", "Measured"], _measure_import(site, file)
        )
        file.unlink()
        measure_site(site)


def measure_site(site: Site) -> None:
    print_table("Requests, until their result, in seconds", ["Request", "Seconds"], _measure_requests(site))
    print_interactions(TimingClient(site), "A step's page, in ms")
    print_table(
        f"People who gather every {crowd.PAUSE_SECONDS} seconds, from request to clusters, in seconds",
        ["People", "Gathers", "Median", "p95", "Longest"],
        (_measure_crowd(site, user_count) for user_count in USER_COUNTS),
    )
    print_table("Changes, in seconds", ["Change", "Seconds"], _measure_changes(site))


def _measure_import(site: Site, file: Path) -> Iterator[list[str]]:
    started, start_cpu_seconds, peak_bytes = time.perf_counter(), _get_cpu_seconds(site), 0
    command = [*site.program, "ingest", str(file), "--collection", SLUG]
    with psutil.Popen(command, env=site.environment, stdout=subprocess.DEVNULL) as importer:
        while importer.poll() is None:
            usages = [process.memory_info() for process in (importer, *site.list_child_processes())]
            peak_bytes = max(peak_bytes, sum(usage.rss - usage.shared for usage in usages))
            time.sleep(0.5)
    assert importer.returncode == 0
    _wait_for_step(site, site.call_api("POST", "/sessions", {"collection": SLUG})["step"])
    yield ["From the file to the first scatter", f"{time.perf_counter() - started:.0f} s"]
    site.wait_until_idle(TIMEOUT_SECONDS)
    yield ["Until duplicates are found too", f"{time.perf_counter() - started:.0f} s"]
    yield ["Processor time of all our processes", f"{_get_cpu_seconds(site) - start_cpu_seconds:.0f} s"]
    yield ["Peak memory of all our processes, without mapped files", _format_gigabytes(peak_bytes)]
    yield ["File", _format_gigabytes(file.stat().st_size)]
    with psycopg.connect(site.environment["DATABASE_URL"]) as connection:
        [[database_bytes]] = connection.execute("SELECT pg_database_size(current_database())")
    yield ["Database", _format_gigabytes(database_bytes)]
    sizes = {path.stat().st_ino: path.stat().st_size for path in (site.directory / "data").rglob("*")}
    yield ["Index", _format_gigabytes(sum(sizes.values()))]


def _get_cpu_seconds(site: Site) -> float:
    """Return the CPU seconds of the site's processes and of the commands that have ended."""
    running_seconds = sum(sum(process.cpu_times()[:2]) for process in site.list_child_processes())
    return running_seconds + sum(psutil.Process().cpu_times()[2:4])


def _measure_requests(site: Site) -> Iterator[list[object]]:
    first_step = site.create_first_step(SLUG, groups="auto")
    path, indices = f"/steps/{first_step['id']}", range(len(first_step["clusters"]))

    def time_steps(action: str, bodies: list[dict[str, Any]]) -> float:
        """Return the median seconds of the step that each of `bodies` makes, with its card profiles."""

        def create_step(body: dict[str, Any]) -> None:
            step_id = site.call_api("POST", f"{path}/{action}", body)["id"]
            _wait_for_step(site, step_id)
            site.call_api("GET", f"/steps/{step_id}/profiles")

        return median(measure_wall_time(lambda body=body: create_step(body)) for body in bodies)

    all_but_one = [{"clusters": [index for index in indices if index != omitted]} for omitted in (1, 2, 3)]
    pairs = [{"clusters": [index, index + 1]} for index in (0, 1, 2)]
    yield ["Gather all cards but one", time_steps("gather", all_but_one)]
    yield ["The same, into 8", time_steps("gather", [body | {"groups": 8} for body in all_but_one])]
    yield ["Gather two cards", time_steps("gather", pairs)]
    yield ["Merge two cards", time_steps("merge", pairs)]
    yield ["Split a card", time_steps("split", [{"cluster": index} for index in (0, 1, 2)])]
    yield [
        "Group under three headings",
        time_steps("headings", [{"headings": ["Galaxies", "Algebra", "Finance"]}]),
    ]
    yield ["Trends", measure_wall_time(lambda: site.call_api("GET", f"{path}/trends"))]


def _measure_crowd(site: Site, user_count: int) -> list[object]:
    latencies = crowd.simulate_users(site, user_count, crowd.PAUSE_SECONDS, first_seed=100 * user_count)
    percentiles = quantiles(latencies, n=20, method="inclusive")
    return [user_count, len(latencies), percentiles[9], percentiles[18], max(latencies)]


def _measure_changes(site: Site) -> Iterator[list[object]]:
    def add_documents() -> None:
        path = f"/imports/{site.start_import(SLUG, datasets.load_records('arxiv-100k')[:1000])}?wait=90"
        wait_until(lambda: site.call_api("GET", path)["status"] == "done", TIMEOUT_SECONDS)

    draft_arguments = ("tree", "draft", "Subjects", "--collection", SLUG)
    yield ["Draft a topic tree", measure_wall_time(lambda: site.run(*draft_arguments))]
    yield ["Add 1,000 documents, without filing or duplicates", measure_wall_time(add_documents)]


def _wait_for_step(site: Site, step_id: int) -> None:
    wait_until(lambda: site.wait_for_step(step_id)["status"] != "pending", TIMEOUT_SECONDS)
    assert site.wait_for_step(step_id)["status"] == "done"


def _format_gigabytes(byte_count: int) -> str:
    return f"{byte_count / 2**30:.1f} GB"
