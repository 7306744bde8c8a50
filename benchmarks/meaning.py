"""Grouping and searching with embeddings, against BERTopic on the same vectors, and across languages."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score as nmi
from xxhash import xxh3_64_hexdigest

import clustering
from benchmarks import datasets, peers
from benchmarks.quality import CLUSTER_COUNTS
from benchmarks.report import measure_cpu_time, print_table
from clustering import embedding
from clustering.vectors.dense import find_similar_rows, quantize_vectors, search_vectors

CORPORA = ("searchsnippets", "stackoverflow", "bbc")
PARALLEL_CORPUS = "parallel-sib200"
TIMED_CHARACTERS = 200_000


@cache
def _load_encoder(model: str) -> Any:
    return embedding.load_model(model, threads=1)


def load_vectors(name: str, model: str = embedding.ENGLISH) -> Any:
    """Return the quantized embeddings of corpus `name`, cached under a hash of the model's output."""
    encoder, texts = _load_encoder(model), datasets.load_texts(name)
    path = (
        datasets.CACHE_DIRECTORY / f"{name}-{xxh3_64_hexdigest(encoder.documents(texts[:3]).tobytes())}.npy"
    )
    if not path.exists():
        datasets.CACHE_DIRECTORY.mkdir(exist_ok=True)
        np.save(path, quantize_vectors(encoder.documents(texts)))
    return np.load(path)


def _run_bertopic(texts: list[str], vectors: Any, count: int) -> Any:
    """Return BERTopic's labels, using k-means as its manual recommends for a fixed topic count."""
    from bertopic import BERTopic
    from sklearn.cluster import KMeans
    from umap import UMAP

    reducer = UMAP(n_neighbors=15, n_components=5, min_dist=0, metric="cosine", random_state=0)
    model = BERTopic(umap_model=reducer, hdbscan_model=KMeans(count, n_init=3, random_state=0))
    return model.fit_transform(texts, vectors)[0]


def _measure_clustering(name: str) -> list[object]:
    corpus, classes, count = datasets.load_corpus(name), datasets.load_classes(name), CLUSTER_COUNTS[name]
    vectors = load_vectors(name)
    unit_vectors = vectors / np.linalg.norm(vectors.astype(np.float32), axis=1, keepdims=True)
    scatter = partial(clustering.scatter, corpus, count)
    our_seconds, combined_result = measure_cpu_time(partial(scatter, vectors=vectors), repeats=3)
    baseline_seconds, topics = measure_cpu_time(
        partial(_run_bertopic, datasets.load_texts(name), unit_vectors, count)
    )
    results = [combined_result, scatter(vectors=vectors, with_words=False), scatter()]
    partitions = [
        *(result.assignments for result in results),
        topics,
        peers.run_kmeans(unit_vectors, count, seed=0),
    ]
    return [
        f"{name} ({count})",
        *(nmi(classes, labels) for labels in partitions),
        our_seconds,
        baseline_seconds,
    ]


def _measure_throughput(name: str, model: str) -> list[object]:
    texts = datasets.load_texts(name)
    texts = texts[:: 1 + sum(map(len, texts)) // TIMED_CHARACTERS]
    seconds, _ = measure_cpu_time(partial(_load_encoder(model).documents, texts))
    return [name, model.split("/")[1], round(len(texts) / seconds)]


def _measure_cross_language_clustering() -> Iterator[list[object]]:
    corpus, vectors = (
        datasets.load_corpus(PARALLEL_CORPUS),
        load_vectors(PARALLEL_CORPUS, embedding.MULTILINGUAL),
    )
    languages, classes = (
        datasets.load_classes(PARALLEL_CORPUS, "language"),
        datasets.load_classes(PARALLEL_CORPUS),
    )
    modes = {
        "meaning and words": {"vectors": vectors},
        "meaning": {"vectors": vectors, "with_words": False},
        "words": {},
    }
    for title, selected_languages in {"English and French": ["en", "fr"], "All six": languages}.items():
        rows = np.flatnonzero(np.isin(languages, selected_languages))
        pairs = datasets.load_classes(PARALLEL_CORPUS, "pair")[rows]
        for mode, keywords in modes.items():
            labels = clustering.scatter(corpus, len(set(classes)), rows, **keywords).assignments
            same_cluster_fraction = np.mean([len(set(labels[pairs == pair])) == 1 for pair in set(pairs)])
            yield [
                title,
                mode,
                nmi(languages[rows], labels),
                nmi(classes[rows], labels),
                float(same_cluster_fraction),
            ]


def _measure_cross_language_search() -> Iterator[list[object]]:
    """Yield, per language, the accuracy of retrieving translations and classes with English queries."""
    encoder, vectors = (
        _load_encoder(embedding.MULTILINGUAL),
        load_vectors(PARALLEL_CORPUS, embedding.MULTILINGUAL),
    )
    languages, pairs, classes = (
        datasets.load_classes(PARALLEL_CORPUS, field) for field in ("language", "pair", "label")
    )
    english = np.flatnonzero(languages == "en")
    for language in sorted(set(languages) - {"en"}):
        rows = np.flatnonzero(languages == language)
        candidate_vectors = vectors[rows]
        top_hits = [rows[search_vectors(candidate_vectors, vectors[row]).rows[0]] for row in english]
        top_ten_hits = {
            name: rows[search_vectors(candidate_vectors, encoder.encode_query(name)).rows[:10]]
            for name in set(classes)
        }
        precision = np.mean([(classes[hits] == name).mean() for name, hits in top_ten_hits.items()])
        yield [language, float((pairs[top_hits] == pairs[english]).mean()), float(precision)]


def _measure_search_latency(size: int) -> list[object]:
    """Time exact search over `size` vectors. They are repeated, since values do not affect the cost."""
    encoder, source_vectors = _load_encoder(embedding.ENGLISH), load_vectors("stackoverflow")
    vectors = np.resize(source_vectors, (size, source_vectors.shape[1]))
    search_seconds, _ = measure_cpu_time(
        lambda: search_vectors(vectors, encoder.encode_query("sorting a list of dates")), repeats=5
    )
    similar_seconds, _ = measure_cpu_time(
        lambda: find_similar_rows(vectors, 0, np.arange(size), 10), repeats=5
    )
    return [f"{size:,}", round(1000 * search_seconds), round(1000 * similar_seconds)]


def run_benchmark() -> None:
    _run_bertopic(
        datasets.load_texts(CORPORA[0])[:4200], load_vectors(CORPORA[0])[:4200].astype(np.float32), 8
    )  # JIT.
    print_table(
        "Grouping by meaning (NMI, and seconds once the documents are embedded)",
        ["Corpus (k)", "Both", "Meaning", "Words", "BERTopic", "k-means", "Our seconds", "BERTopic's"],
        map(_measure_clustering, CORPORA),
    )
    print_table(
        f"Translations in {PARALLEL_CORPUS}, in 7 clusters",
        ["Documents", "Grouped by", "NMI with language", "NMI with topic", "Translations together"],
        _measure_cross_language_clustering(),
    )
    print_table(
        "English queries among the documents of another language",
        ["Language", "Translation is the first hit", "Precision of a topic's first ten hits"],
        _measure_cross_language_search(),
    )
    print_table(
        "Finding by meaning (ms)",
        ["Documents", "Search", "Similar"],
        map(_measure_search_latency, (10**5, 10**6)),
    )
    print_table(
        "Embedding on one core",
        ["Corpus", "Model", "Documents a second"],
        [
            *(_measure_throughput(name, embedding.ENGLISH) for name in CORPORA),
            _measure_throughput(PARALLEL_CORPUS, embedding.MULTILINGUAL),
        ],
    )
