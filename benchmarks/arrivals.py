"""Adding 1,000 documents to a collection with a drafted tree, compared with a full import."""

import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from statistics import median

import psutil

from benchmarks import datasets
from benchmarks.report import print_table
from tests.live_site import Site, wait_until

BATCH_SIZE = 1000
ROUNDS = 3


def _get_cpu_seconds(worker: psutil.Process) -> float:
    return float(sum(worker.cpu_times()[:2]))


def _measure_import(site: Site, slug: str, records: list[dict[str, object]]) -> tuple[float, float]:
    """Return the wall and worker CPU seconds of importing `records`, including follow-up jobs."""
    [worker] = site.list_child_processes("bulk")
    started, start_cpu_seconds = time.perf_counter(), _get_cpu_seconds(worker)
    import_id = site.start_import(slug, records)
    wait_until(lambda: site.call_api("GET", f"/imports/{import_id}?wait=100")["status"] == "done", 900)
    for tree in site.call_api("GET", f"/collections/{slug}/trees"):
        assert site.call_api("GET", f"/trees/{tree['id']}/inbox?wait=100&limit=1")["status"] == "done"
    wait_until(lambda: not _count_bulk_jobs(site), 300)
    seconds = time.perf_counter() - started
    wait_until(lambda: worker.cpu_percent(0.1) < 5 and worker.status() != psutil.STATUS_RUNNING, 300)
    return seconds, _get_cpu_seconds(worker) - start_cpu_seconds


def _count_bulk_jobs(site: Site) -> int:
    [queue] = (queue for queue in site.call_api("GET", "/status")["queues"] if queue["name"] == "bulk")
    return int(queue["waiting"] + queue["running"])


@contextmanager
def _run_background_gathers(site: Site, slug: str) -> Iterator[list[float]]:
    """Send gathers from a background thread, and yield the list of their latencies in seconds."""
    step, seconds, stop = site.create_first_step(slug), list[float](), threading.Event()

    def send_gathers() -> None:
        for iteration in count():
            if stop.wait(0.3):
                return
            started = time.perf_counter()
            body = {"clusters": [iteration % 7, 7], "groups": 4 + iteration // 7 % 13}  # Avoids cache hits.
            finished_step = site.wait_for_step(
                site.call_api("POST", f"/steps/{step['id']}/gather", body)["id"]
            )
            seconds.append(
                time.perf_counter() - started if finished_step["status"] == "done" else float("inf")
            )

    gather_thread = threading.Thread(target=send_gathers)
    gather_thread.start()
    try:
        yield seconds
    finally:
        stop.set()
        gather_thread.join()


def run_benchmark() -> None:
    records = datasets.load_records("arxiv-100k")
    initial_count = len(records) - (2 * ROUNDS + 1) * BATCH_SIZE
    batches = [
        records[index : index + BATCH_SIZE] for index in range(initial_count, len(records), BATCH_SIZE)
    ]
    with tempfile.TemporaryDirectory() as directory, Site(directory) as site:
        site.call_api("POST", "/collections", {"name": "Grown", "slug": "grown"})
        fresh_cost = _measure_import(site, "grown", records[:initial_count])
        append_costs = [_measure_import(site, "grown", batch) for batch in batches[:ROUNDS]]
        site.run("tree", "draft", "Subjects", "--collection", "grown")
        with _run_background_gathers(site, "grown") as gather_latencies:
            training_cost, *filing_costs = (
                _measure_import(site, "grown", batch) for batch in batches[ROUNDS:]
            )
    costs_by_case = {
        "Afresh": [fresh_cost],
        f"Adding (median of {ROUNDS})": append_costs,
        f"Adding and filing, during gathers (median of {ROUNDS})": filing_costs,
        "The same, when the classifier must be trained": [training_cost],
    }
    rows = []
    for case, costs in costs_by_case.items():
        seconds, cpu_seconds = map(median, zip(*costs, strict=True))
        rows.append([case, seconds, seconds / fresh_cost[0], cpu_seconds, cpu_seconds / fresh_cost[1]])
    print_table(
        f"Adding {BATCH_SIZE:,} documents to {initial_count:,}",
        ["Import", "Seconds", "Ratio", "Worker's CPU seconds", "Ratio"],
        rows,
    )
    print(
        f"\n{len(gather_latencies)} gathers meanwhile: median {median(gather_latencies):.2f} "
        f"s, slowest {max(gather_latencies):.2f} s."
    )
