"""Replication of Boley's experiments on public collections, and PDDP compared with HiPart's."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import clustering
from benchmarks import datasets, peers
from benchmarks.report import measure_cpu_time, print_table
from clustering.methods.centroids import agglomerate_rows
from clustering.vectors.matrix import Vectors

CORPORA = ("k1a", "reuters-modapte")
CLUSTER_COUNTS = (8, 16, 32)
MAX_AGGLOMERATIVE_DOCUMENTS = 5000  # Without Buckshot's sample, more documents take minutes and gigabytes.
PUBLISHED_OPTIONS: dict[str, Any] = {"method": "pddp", "weighting": "norm"}
SETTINGS: dict[str, dict[str, Any]] = {
    "PDDP, norm": PUBLISHED_OPTIONS,
    "PDDP, tfc": PUBLISHED_OPTIONS | {"weighting": "tfc"},
    "PDDP, equation 3.1": PUBLISHED_OPTIONS | {"weighting": "nfc"},
    "PDDP, norm, TF > 1": PUBLISHED_OPTIONS | {"repeated_words": True},
    "PDDP, norm, top 5 with TF > 1": PUBLISHED_OPTIONS | {"repeated_words": True, "top_words": 5},
    "Buckshot, norm": {"method": "agglomerative", "weighting": "norm"},
    "Buckshot": {"method": "agglomerative"},
    "Spherical k-means": {"method": "kmeans"},
    "The default": {},
}


def run_benchmark() -> None:
    clustering.warm_up()
    print_table(
        "Entropy (and seconds) by number of clusters",
        ["Corpus", "Method", *map(str, CLUSTER_COUNTS)],
        _measure_entropies(),
    )
    header = [
        "Corpus",
        "All at once",
        "Half classified",
        "Updated",
        "Updated, centroids × 1.1",
        "Stopping test",
    ]
    print_table(
        "Entropy at 16 clusters with half the documents new",
        header,
        map(_measure_incremental_update, CORPORA),
    )
    header = ["Clusters", "Ours, s", "HiPart, s", "Ratio", "Adjusted Rand index"]
    print_table("The published PDDP on bbc", header, map(_compare_with_hipart, (5, 16)))


def _measure_entropies() -> Iterator[list[Any]]:
    for name in CORPORA:
        corpus, classes = datasets.load_corpus(name), datasets.load_classes(name)
        for title, options in SETTINGS.items():
            yield [name, title, *_measure_method(classes, partial(_assign_clusters, corpus, options))]
        if len(corpus) <= MAX_AGGLOMERATIVE_DOCUMENTS:
            vectors = Vectors(sparse.csr_array(normalize(corpus.counts.astype(np.float32))))
            yield [
                name,
                "Agglomerative on all documents, norm",
                *_measure_method(classes, partial(agglomerate_rows, vectors)),
            ]


def _assign_clusters(corpus: clustering.Corpus, options: dict[str, Any], cluster_count: int) -> Any:
    return clustering.scatter(corpus, cluster_count, **options).assignments


def _measure_method(classes: Any, method: Callable[[int], Any]) -> list[str]:
    runs = [measure_cpu_time(partial(method, cluster_count)) for cluster_count in CLUSTER_COUNTS]
    return [f"{clustering.entropy(classes, labels):.2f} ({seconds:.2f})" for seconds, labels in runs]


def _measure_incremental_update(name: str) -> list[Any]:
    corpus, classes = datasets.load_corpus(name), datasets.load_classes(name)
    by_class = np.argsort(classes, kind="stable")  # Alternate rows, so that both halves hold every class.
    half_classifier, new_rows = (
        clustering.Classifier.fit(corpus, 16, by_class[::2], weighting="norm"),
        by_class[1::2],
    )
    full_classifier = clustering.Classifier.fit(corpus, 16, weighting="norm")
    trees = [
        full_classifier,
        half_classifier,
        half_classifier.update(corpus, new_rows),
        half_classifier.update(corpus, new_rows, scale=1.1),
    ]
    stopped = clustering.Classifier.fit(corpus, len(corpus), weighting="norm", stopping_test=True)
    *entropies, last = (clustering.entropy(classes, tree.classify(corpus)) for tree in [*trees, stopped])
    return [name, *entropies, f"{last:.3f} at {len(stopped.tree.get_leaves())} clusters"]


def _compare_with_hipart(cluster_count: int) -> list[Any]:
    from HiPart.clustering import PDDP

    vectors = normalize(peers.drop_singleton_terms(datasets.load_corpus("bbc").counts))
    dense = vectors.toarray()  # HiPart requires dense input.
    our_seconds, labels = measure_cpu_time(
        lambda: clustering.PDDP(cluster_count).fit_predict(vectors), repeats=5
    )
    # Its default randomised solver is approximate, and can split differently.
    baseline = PDDP(max_clusters_number=cluster_count, visualization_utility=False, svd_solver="arpack")
    baseline_seconds, expected = measure_cpu_time(lambda: baseline.fit_predict(dense))
    return [
        cluster_count,
        our_seconds,
        baseline_seconds,
        f"{baseline_seconds / our_seconds:.0f}×",
        adjusted_rand_score(expected, labels),
    ]
