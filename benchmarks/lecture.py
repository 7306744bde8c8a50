"""The lecture's methods: choosing the number of clusters, and leaders and followers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

import clustering
from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table


def run_benchmark() -> None:
    clustering.warm_up()
    print_table("Automatic number of clusters", ["Documents", "Clusters", "NMI"], _measure_automatic_counts())
    header = ["Leaders asked", "Recall of the ten nearest", "Milliseconds a query"]
    print_table("Leaders and followers on arxiv-100k", header, _measure_leader_recall())


def _measure_automatic_counts() -> Iterator[list[Any]]:
    queries = datasets.load_classes("ambient", "query")
    counts, scores = zip(
        *(_score_automatic_count("ambient", np.flatnonzero(queries == query)) for query in set(queries)),
        strict=True,
    )
    count_range = f"{min(counts)} to {max(counts)}, median {np.median(counts):.0f}"
    yield [f"ambient, each of {len(counts)} queries", count_range, float(np.mean(scores))]
    for name in ("bbc", "searchsnippets", "20newsgroups", "reuters-single"):
        yield [name, *_score_automatic_count(name, np.arange(len(datasets.load_corpus(name))))]


def _score_automatic_count(name: str, rows: Any) -> tuple[int, float]:
    result = clustering.scatter(datasets.load_corpus(name), "auto", rows)
    score = normalized_mutual_info_score(datasets.load_classes(name)[rows], result.assignments)
    return sum(not cluster.wordless for cluster in result.clusters), score


def _measure_leader_recall() -> Iterator[list[Any]]:
    index, queries = clustering.Leaders(datasets.load_corpus("arxiv-100k")), range(0, 100_000, 500)

    def find_neighbours(leader_count: int) -> list[set[int]]:
        return [set(index.nearest(row, 10, leader_count)[0].tolist()) for row in queries]

    runs = {
        leader_count: measure_cpu_time(partial(find_neighbours, leader_count))
        for leader_count in (1, 3, 10, 30, len(index.followers))
    }
    _, exact = runs[len(index.followers)]
    for leader_count, (seconds, approximate) in runs.items():
        hits = sum(
            len(approximate_rows & exact_rows)
            for approximate_rows, exact_rows in zip(approximate, exact, strict=True)
        )
        yield [leader_count, f"{hits / sum(map(len, exact)):.0%}", f"{1000 * seconds / len(queries):.1f}"]
