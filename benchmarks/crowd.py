"""Gather throughput, and latency for 50 users on 100,000 documents during an import."""

import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from statistics import quantiles
from typing import Any

from benchmarks import cached_sites, datasets
from benchmarks.cached_sites import SLUG
from benchmarks.report import print_table
from tests.live_site import Site

USER_COUNT = 50
RATE_USER_COUNT = 8
PAUSE_SECONDS = 10
ROUNDS = 3
MIN_STEP_SIZE = 500
IMPORT_COUNT = 4  # Queued, so that one is running throughout.


def _simulate_user(site: Site, username: str, seed: int, pause: float) -> list[float]:
    """Gather two clusters per round, restarting at MIN_STEP_SIZE. Return the latencies in seconds."""
    rng, latencies = random.Random(seed), []
    call_api = partial(site.call_api, username=username)

    def wait_for_clusters(step_id: int) -> Any:
        while (step := call_api("GET", f"/steps/{step_id}?wait=90"))["status"] == "pending":
            pass
        assert step["status"] == "done", step["error"]
        return step

    step = first_step = wait_for_clusters(call_api("POST", "/sessions", {"collection": SLUG})["step"])
    due = time.monotonic() + rng.uniform(0, pause)
    for round_number in range(ROUNDS):
        time.sleep(max(0, due - time.monotonic()))
        due += pause
        step = step if step["size"] > MIN_STEP_SIZE else first_step
        indexes = range(len(step["clusters"]))
        body = {
            "clusters": rng.sample(indexes, min(2, len(indexes))),
            # So small a difference from the default changes only the cache key.
            "options": {"cluster_cost": 1 + 1e-12 * (1 + seed * ROUNDS + round_number)},
        }
        started = time.perf_counter()
        step = wait_for_clusters(call_api("POST", f"/steps/{step['id']}/gather", body)["id"])
        latencies.append(time.perf_counter() - started)
    return latencies


def simulate_users(site: Site, user_count: int, pause: float, first_seed: int) -> list[float]:
    """Return the latencies of `user_count` users who gather at the default count every `pause` seconds."""
    usernames = cached_sites.create_explorers(site, user_count)
    with ThreadPoolExecutor(user_count) as pool:
        user_latencies = pool.map(partial(_simulate_user, site, pause=pause), usernames, count(first_seed))
        return [latency for latencies in user_latencies for latency in latencies]


def run_benchmark() -> None:
    with tempfile.TemporaryDirectory() as directory:
        cached_sites.copy_data(directory)
        rates = []
        for workers in (1, 2):
            with Site(directory, SCATTERGATHER_WORKERS=str(workers)) as site:
                cached_sites.wait_for_workers(site)
                cached_sites.create_explorers(site, RATE_USER_COUNT)
                site.create_first_step(SLUG, "auto")
                started = time.perf_counter()
                gather_count = len(simulate_users(site, RATE_USER_COUNT, 0, 100 * workers))
                rates.append([workers, round(gather_count / (time.perf_counter() - started), 1)])
        print_table(
            "Gathers per second, with no pause between them", ["Scatter workers", "Per second"], rates
        )

        with Site(directory, SCATTERGATHER_WORKERS="2") as site:
            imports = []
            for slug in (f"more-{number}" for number in range(IMPORT_COUNT)):
                site.call_api("POST", "/collections", {"name": slug, "slug": slug})
                imports.append(site.start_import(slug, datasets.load_records("arxiv-100k")))
            latencies = simulate_users(site, USER_COUNT, PAUSE_SECONDS, 0)
            still_importing = site.call_api("GET", f"/imports/{imports[-1]}")["status"] != "done"
        percentiles = quantiles(latencies, n=20, method="inclusive")
        print_table(
            f"{USER_COUNT} people on arxiv-100k during imports, from request to clusters, in seconds",
            ["Gathers", "Median", "p95", "Longest", "Importing throughout"],
            [
                [
                    len(latencies),
                    percentiles[9],
                    percentiles[18],
                    max(latencies),
                    "yes" if still_importing else "no",
                ]
            ],
        )
