"""Normalised mutual information with the publishers' classes, under the default options."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

import clustering
from benchmarks import datasets, peers
from benchmarks.report import print_table
from clustering.scattering.partitioning import partition_rows
from clustering.validation import select_rows_with_terms

CLUSTER_COUNTS = {
    "bbc": 5,
    "20newsgroups": 20,
    "reuters-single": 16,
    "stackoverflow": 20,
    "searchsnippets": 8,
    "k1a": 20,
    "re0": 13,
    "tr41": 10,
    "hitech": 6,
}
ARCHIVES = ("math", "cs", "physics", "q-bio", "stat", "cond-mat", "nlin", "q-fin")
SEEDS = range(3)
HEADER = ("Ours", "Other samples", "Published PDDP", "Bisecting", "LSA + k-means", "sIB")


def run_benchmark() -> None:
    print_table("Quality (NMI)", ["Corpus (k)", *HEADER], _append_mean_row(_score_collections()))
    print_table(
        "Drilling down into arXiv archives (NMI)",
        ["Archive (k)", *HEADER],
        _append_mean_row(_score_archives()),
    )


def _score_collections() -> Iterator[list[Any]]:
    for name, cluster_count in CLUSTER_COUNTS.items():
        corpus = datasets.load_corpus(name)
        yield [
            f"{name} ({cluster_count})",
            *_score_methods(corpus, np.arange(len(corpus)), datasets.load_classes(name), cluster_count),
        ]


def _score_archives() -> Iterator[list[Any]]:
    for archive in ARCHIVES:
        rows = np.flatnonzero(datasets.load_classes("arxiv-100k", "group") == archive)
        classes = datasets.load_classes("arxiv-100k")[rows]
        cluster_count = min(len(set(classes)), 8)
        yield [
            f"{archive} ({cluster_count})",
            *_score_methods(datasets.load_corpus("arxiv-100k"), rows, classes, cluster_count),
        ]


def _score_methods(corpus: clustering.Corpus, rows: Any, classes: Any, cluster_count: int) -> list[Any]:
    def compute_mean_nmi(*partitions: Any) -> float:
        return float(np.mean([normalized_mutual_info_score(classes, labels) for labels in partitions]))

    counts = corpus.counts[rows]
    vectors = peers.compute_tfidf(counts)
    reduced = peers.compute_lsa(vectors)
    resampled_scores = [
        compute_mean_nmi(_cluster_with_random_hashes(corpus, rows, cluster_count, seed)) for seed in range(5)
    ]
    return [
        compute_mean_nmi(clustering.scatter(corpus, cluster_count, rows).assignments),
        f"{min(resampled_scores):.3f}–{max(resampled_scores):.3f}",
        compute_mean_nmi(
            clustering.scatter(corpus, cluster_count, rows, method="pddp", weighting="norm").assignments
        ),
        compute_mean_nmi(*(peers.run_bisecting_kmeans(vectors, cluster_count, seed) for seed in SEEDS)),
        compute_mean_nmi(*(peers.run_kmeans(reduced, cluster_count, seed) for seed in SEEDS)),
        compute_mean_nmi(peers.run_information_bottleneck(counts, cluster_count, seed=0)),
    ]


def _cluster_with_random_hashes(corpus: clustering.Corpus, rows: Any, cluster_count: int, seed: int) -> Any:
    """Return labels under re-randomized content hashes, which select and order the engine's sample."""
    nonempty_rows = select_rows_with_terms(corpus, rows)
    hashes = corpus.hashes[nonempty_rows] * (np.random.default_rng(seed).integers(2**63, dtype=np.uint64) | 1)
    labels = np.full(len(corpus), cluster_count)
    labels[nonempty_rows] = partition_rows(
        corpus.counts, nonempty_rows, hashes, cluster_count, clustering.Options()
    ).labels
    return labels[rows]


def _append_mean_row(rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
    score_rows = []
    for row in rows:
        score_rows.append(row[1:])
        yield row
    yield [
        "Mean",
        *(
            "" if isinstance(column[0], str) else float(np.mean(column))
            for column in zip(*score_rows, strict=True)
        ),
    ]
