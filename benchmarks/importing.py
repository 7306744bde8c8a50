"""From a file to its first scatter, through a running server, against TfidfVectorizer on the same text."""

import subprocess
import tempfile
import threading
import time
from pathlib import Path
from statistics import quantiles

import psutil

from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table
from tests.live_site import Site


def _get_cpu_seconds(site: Site) -> float:
    """Return the CPU seconds of the finished child processes and of the bulk worker."""
    cpu_times = psutil.Process().cpu_times()
    return (
        cpu_times.children_user
        + cpu_times.children_system
        + sum(sum(process.cpu_times()[:2]) for process in site.list_child_processes("bulk"))
    )


def _measure_first_scatter(site: Site, path: Path, slug: str) -> tuple[float, float, float, float]:
    """Return wall seconds, CPU seconds, peak memory in GB and the p95 latency of concurrent gathers."""
    other_step = site.create_first_step("other")
    gather_latencies: list[float] = []
    peak, stop = 0, threading.Event()

    def send_gathers() -> None:
        while not stop.wait(0.5):
            # Vary the group count and the cluster pair, so that no stored scatter is reused.
            body = {
                "clusters": [len(gather_latencies) % 7, 7],
                "groups": 4 + (len(gather_latencies) // 7 + len(slug) * 13) % 13,
            }
            started = time.perf_counter()
            site.wait_for_step(site.call_api("POST", f"/steps/{other_step['id']}/gather", body)["id"])
            gather_latencies.append(time.perf_counter() - started)

    gather_thread = threading.Thread(target=send_gathers)
    gather_thread.start()
    started, cpu_seconds = time.perf_counter(), _get_cpu_seconds(site)
    command = [*site.program, "ingest", str(path), "--collection", slug]
    with psutil.Popen(command, env=site.environment, stdout=subprocess.DEVNULL) as importer:
        while importer.poll() is None:
            peak = max(peak, importer.memory_info().rss)
            time.sleep(0.05)
    assert site.create_first_step(slug)["status"] == "done"
    seconds = time.perf_counter() - started
    stop.set()
    gather_thread.join()
    return (
        seconds,
        _get_cpu_seconds(site) - cpu_seconds,
        peak / 2**30,
        quantiles(gather_latencies, n=20, method="inclusive")[-1],
    )


def run_benchmark(include_million: bool = True) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = datasets.load_texts("arxiv-100k")
    started = time.perf_counter()
    baseline_cpu_seconds, _ = measure_cpu_time(lambda: TfidfVectorizer().fit_transform(texts))
    baseline_seconds = time.perf_counter() - started
    with tempfile.TemporaryDirectory() as directory, Site(directory, SCATTERGATHER_WORKERS="2") as site:
        site.ingest_file(datasets.CORPORA_DIRECTORY / "20newsgroups.jsonl.gz", "other")
        files = {"arxiv": datasets.CORPORA_DIRECTORY / "arxiv-100k.jsonl.gz"}
        if include_million:
            files["million"] = datasets.write_synthetic_records(Path(directory, "million.jsonl"), 1_000_000)
        measurements = {slug: _measure_first_scatter(site, path, slug) for slug, path in files.items()}
    print_table(
        f"From a file to its first scatter (TfidfVectorizer on arxiv-100k: {baseline_seconds:.1f} s)",
        [
            "File",
            "Seconds",
            "× TfidfVectorizer",
            "× in processor time",
            "× arxiv-100k",
            "Peak GB",
            "Other gathers, p95 s",
        ],
        [
            [
                slug,
                seconds,
                seconds / baseline_seconds,
                cpu_seconds / baseline_cpu_seconds,
                seconds / measurements["arxiv"][0],
                memory,
                gather_latencies,
            ]
            for slug, (seconds, cpu_seconds, memory, gather_latencies) in measurements.items()
        ],
    )
