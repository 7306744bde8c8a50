"""Adjusted Rand index with the publishers' classes when no cluster count is given.

The engine's thresholds were chosen on seeds below 100 and on the even-numbered `ambient` queries, and
`dominance_model` is fitted on none of `OTHER_CORPORA`. The peers need the packages umap-learn and evoc.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

import clustering
from benchmarks.report import print_table
from benchmarks.subject_samples import SHAPES, Sample, draw_sample, draw_shaped_sample, iterate_query_samples
from clustering.vectors.matrix import normalize_rows

MAIN_CORPORA = ("bbc", "20newsgroups", "stackoverflow", "searchsnippets", "arxiv-100k")
OTHER_CORPORA = ("reuters-single", "chinese-headlines", "german-news", "re0", "tr41", "hitech")
SEEDS = (100, 101, 102)

_MIN_JACCARD = 0.6

type Method = Callable[[Sample], Any]


def cluster_by_words(sample: Sample) -> Any:
    return clustering.scatter(sample.build_corpus()).assignments


def cluster_with_true_count(sample: Sample) -> Any:
    return clustering.scatter(sample.build_corpus(), len(set(sample.classes) - {-1})).assignments


def cluster_with_embeddings(sample: Sample) -> Any:
    return clustering.scatter(sample.build_corpus(), vectors=sample.load_vectors()).assignments


def cluster_with_umap_hdbscan(sample: Sample) -> Any:
    """Use BERTopic's defaults. Unassigned documents count as one cluster."""
    from sklearn.cluster import HDBSCAN
    from umap import UMAP

    reducer = UMAP(n_neighbors=15, n_components=5, min_dist=0, metric="cosine", random_state=0, n_jobs=1)
    return HDBSCAN(min_cluster_size=10, copy=True).fit_predict(reducer.fit_transform(_load_points(sample)))


def cluster_with_evoc(sample: Sample) -> Any:
    from evoc import EVoC

    return EVoC(random_state=0).fit_predict(_load_points(sample))


WORD_METHODS: dict[str, Method] = {
    "Words, true count given": cluster_with_true_count,
    "Words": cluster_by_words,
}
METHODS = WORD_METHODS | {"With MiniLM": cluster_with_embeddings}
PEERS: dict[str, Method] = {"UMAP + HDBSCAN": cluster_with_umap_hdbscan, "EVōC": cluster_with_evoc}


def run_benchmark() -> None:
    print_comparison()
    print_shape_scores()


def print_comparison() -> None:
    """Print the scores by words and with embeddings, and those of the peers on the skewed samples."""
    for title, is_skewed, methods in (("Skewed", True, METHODS | PEERS), ("Balanced", False, METHODS)):
        samples = [draw_sample(name, seed, is_skewed) for name in MAIN_CORPORA for seed in SEEDS]
        print_scores(title, samples, methods)
    queries = list(iterate_query_samples())
    print_scores("Search result", queries, METHODS)
    print_scores("Held-out search result", queries[1::2], METHODS)


def print_shape_scores() -> None:
    """Print the scores by words for each distribution of class sizes, on the other corpora."""
    for shape in ("Skewed", "Half", "Two", "Three", "Eight", "Whole"):
        seeds = SEEDS if SHAPES[shape] else SEEDS[:1]
        samples = [draw_shaped_sample(name, seed, shape) for name in OTHER_CORPORA for seed in seeds]
        print_scores(shape, samples, WORD_METHODS)


def print_scores(title: str, samples: Sequence[Sample], methods: dict[str, Method]) -> None:
    """Print a row for each of `methods`: the mean index per corpus and over all `samples`."""
    names = list(dict.fromkeys(sample.name for sample in samples))

    def iterate_rows() -> Iterator[list[object]]:
        for method_name, method in methods.items():
            results = [_score_labels(sample.classes, method(sample)) for sample in samples]
            scores, matches, counts = np.array(results).T
            means = [float(scores[[sample.name == name for sample in samples]].mean()) for name in names]
            match_count = f"{matches.sum():.0f} of {len(samples)}"
            yield [method_name, *means, float(scores.mean()), match_count, f"{counts.mean():.1f}"]

    header = ["Method", *names, "Mean", "Largest cluster is largest class", "Clusters"]
    print_table(f"{title} samples (ARI)", header, iterate_rows())


def _score_labels(classes: Any, labels: Any) -> tuple[float, bool, int]:
    cluster_count = len(set(labels))
    classes, labels = classes[classes >= 0], np.unique_inverse(labels[classes >= 0])[1]
    in_class, in_cluster = classes == np.bincount(classes).argmax(), labels == np.bincount(labels).argmax()
    is_match = (in_class & in_cluster).sum() >= _MIN_JACCARD * (in_class | in_cluster).sum()
    return adjusted_rand_score(classes, labels), is_match, cluster_count


def _load_points(sample: Sample) -> Any:
    return normalize_rows(sample.load_vectors().astype(np.float32))
