"""Time of a labelled scatter, compared with baselines on precomputed vectors."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score

import clustering
from benchmarks import datasets, peers
from benchmarks.report import measure_cpu_time, print_table


def run_benchmark() -> None:
    clustering.warm_up()
    header = ["Documents (k)", "Peer", "Ours, s", "Peer, s", "Ratio", "Our NMI", "Peer's NMI"]
    print_table("Scattering", header, [*_compare_with_bisecting(), *_compare_with_best_baselines()])
    print_table(
        "A three-level hierarchy",
        ["Topics", "Ours, s", "TfidfVectorizer, s", "Ratio"],
        [_measure_hierarchy()],
    )


def compare_with_baseline(
    corpus: clustering.Corpus,
    cluster_count: int | str,
    classes: Any,
    baseline: Callable[[int], Any],
    repeat_count: int = 5,
) -> list[Any]:
    """Return median times and mean NMI over `repeat_count` runs. `baseline` takes a seed."""
    our_runs, baseline_runs = [], []
    for seed in range(repeat_count):
        our_runs.append(measure_cpu_time(lambda: clustering.scatter(corpus, cluster_count).assignments))
        baseline_runs.append(measure_cpu_time(partial(baseline, seed)))
    seconds = [float(np.median([time for time, _ in side])) for side in (our_runs, baseline_runs)]
    scores = [
        np.mean([normalized_mutual_info_score(classes, labels) for _, labels in runs])
        for runs in (our_runs, baseline_runs)
    ]
    return [*seconds, f"{seconds[1] / seconds[0]:.1f}×", *scores]


def _compare_with_bisecting() -> Iterator[list[Any]]:
    """Yield comparisons with BisectingKMeans, which is given the count even where ours is "auto"."""
    for name, field, peer_count, is_count_chosen, dtype in [
        ("arxiv-100k", "group", 8, False, np.float64),
        ("arxiv-100k", "group", 8, False, np.float32),
        ("arxiv-100k", "group", 8, True, np.float64),
        ("20newsgroups", "label", 20, False, np.float64),
        ("stackoverflow", "label", 20, False, np.float64),
        ("bbc", "label", 5, False, np.float64),
    ]:
        corpus, cluster_count = datasets.load_corpus(name), "auto" if is_count_chosen else peer_count
        baseline = partial(
            peers.run_bisecting_kmeans, peers.compute_tfidf(corpus.counts).astype(dtype), peer_count
        )
        results = compare_with_baseline(corpus, cluster_count, datasets.load_classes(name, field), baseline)
        yield [f"{name} ({cluster_count})", f"BisectingKMeans, {dtype.__name__}", *results]


def _compare_with_best_baselines() -> Iterator[list[Any]]:
    """Yield comparisons with the two baselines that are closest in quality."""
    for name, cluster_count in [("20newsgroups", 20), ("stackoverflow", 20), ("bbc", 5)]:
        corpus, classes = datasets.load_corpus(name), datasets.load_classes(name)
        run_lsa_kmeans = partial(_run_lsa_kmeans, peers.compute_tfidf(corpus.counts), cluster_count)
        comparisons: list[tuple[int | str, str, Callable[[int], Any]]] = [
            (cluster_count, "LSA + k-means", run_lsa_kmeans),
            ("auto", "LSA + k-means", run_lsa_kmeans),
            (cluster_count, "sIB", partial(peers.run_information_bottleneck, corpus.counts, cluster_count)),
        ]
        for our_count, baseline_name, baseline in comparisons:
            results = compare_with_baseline(corpus, our_count, classes, baseline, repeat_count=3)
            yield [f"{name} ({our_count})", baseline_name, *results]


def _run_lsa_kmeans(vectors: Any, cluster_count: int, seed: int) -> Any:
    return peers.run_kmeans(peers.compute_lsa(vectors), cluster_count, seed)


def _measure_hierarchy() -> list[Any]:
    corpus, texts = datasets.load_corpus("arxiv-100k"), datasets.load_texts("arxiv-100k")
    our_seconds, tree = measure_cpu_time(lambda: clustering.build_hierarchy(corpus))
    baseline_seconds, _ = measure_cpu_time(lambda: TfidfVectorizer().fit_transform(texts))
    return [
        sum(1 for top in tree for _ in top.walk()),
        our_seconds,
        baseline_seconds,
        f"{baseline_seconds / our_seconds:.1f}×",
    ]
