"""Wall time of an uncached gather through the API, with card profiles, on a real server and its workers."""

import time
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from benchmarks import cached_sites, datasets, peers
from benchmarks.cached_sites import ARXIV_SIZE, MILLION_SIZE
from benchmarks.report import measure_cpu_time, print_table
from tests.live_site import Site

GATHERED_SHARE = 0.85
FIRST_GROUP_COUNT = 20  # Enough for many different gathers of one size.
GATHER_COUNT = 9
PEER_RUN_COUNT = 5
GROUP_COUNTS = (8, "auto")
_STORED_BYTES_QUERY = """
    SELECT length(step.members) + sum(length(fit) + length(card.members) + length(serialized_subgroups)
        + length(terms) + length(frequent) + length(typical))
    FROM exploring_step AS step JOIN exploring_cluster AS card USING (scatter_id) WHERE step.id = ?
"""


class Measurement(NamedTuple):
    milliseconds: float
    cluster_count: float
    stored_bytes: float


def run_benchmark() -> None:
    size, large_size = int(GATHERED_SHARE * ARXIV_SIZE), int(GATHERED_SHARE * MILLION_SIZE)
    [baseline] = _measure_site(ARXIV_SIZE, [size])
    same_size, same_share = _measure_site(MILLION_SIZE, [size, large_size])

    rows = np.random.default_rng(0).permutation(ARXIV_SIZE)[:size]
    vectors = peers.compute_tfidf(datasets.load_corpus("arxiv-100k").counts[np.sort(rows)])
    table = []
    for groups, ours in baseline.items():
        runs = (
            partial(peers.run_bisecting_kmeans, vectors, round(ours.cluster_count), seed)
            for seed in range(PEER_RUN_COUNT)
        )
        peer_milliseconds = 1000 * median(measure_cpu_time(run)[0] for run in runs)
        ratio = f"{peer_milliseconds / ours.milliseconds:.1f}×"
        table.append(
            [groups, round(ours.cluster_count), round(ours.milliseconds), round(peer_milliseconds), ratio]
        )
    header = ["Groups", "With subgroups", "Gather", "BisectingKMeans", "Ratio"]
    print_table(f"An API gather of about {size:,} abstracts, with card profiles, in ms", header, table)

    print_table(
        "The same at a million documents",
        ["Groups", "Gathered", "Of", "Time, ms", "Ratio", "Stored, MB"],
        [
            [
                *(groups, f"{gathered:,}", f"{total:,}", round(results[groups].milliseconds)),
                f"{results[groups].milliseconds / baseline[groups].milliseconds:.1f}×",
                f"{results[groups].stored_bytes / 1e6:.2f}",
            ]
            for groups in GROUP_COUNTS
            for gathered, total, results in [
                (size, ARXIV_SIZE, baseline),
                (size, MILLION_SIZE, same_size),
                (large_size, MILLION_SIZE, same_share),
            ]
        ],
    )


def _measure_site(collection_size: int, sizes: list[int]) -> list[dict[int | str, Measurement]]:
    """Return, for each of `sizes` and of GROUP_COUNTS, the medians of GATHER_COUNT different gathers."""
    results: list[dict[int | str, Measurement]] = []
    with cached_sites.open_site(collection_size) as site:
        cached_sites.wait_for_workers(site)
        first_step = site.create_first_step(cached_sites.SLUG, FIRST_GROUP_COUNT)
        site.call_api("GET", f"/steps/{first_step['id']}/profiles")
        for size in sizes:
            results.append({})
            for groups in GROUP_COUNTS:
                # The first two load the index into the workers.
                runs = [
                    _measure_gather(site, first_step["id"], {"clusters": clusters, "groups": groups})
                    for clusters in cached_sites.choose_gathers(first_step, size, 2 + GATHER_COUNT)
                ][2:]
                results[-1][groups] = Measurement(*map(median, zip(*runs, strict=True)))
    return results


def _measure_gather(site: Site, step_id: int, body: dict[str, Any]) -> Measurement:
    started = time.perf_counter()
    step = site.wait_for_step(site.call_api("POST", f"/steps/{step_id}/gather", body)["id"])
    profiles = site.call_api("GET", f"/steps/{step['id']}/profiles")
    milliseconds = 1000 * (time.perf_counter() - started)
    assert step["status"] == "done" and len(profiles) == len(step["clusters"])
    [(stored_bytes,)] = cached_sites.query_database(site, _STORED_BYTES_QUERY, step["id"])
    # The peer is asked for as many clusters as the finest partition has.
    cluster_count = sum(len(cluster["subgroups"]) or 1 for cluster in step["clusters"])
    return Measurement(milliseconds, cluster_count, stored_bytes)
