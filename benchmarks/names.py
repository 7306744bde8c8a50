"""Findability of card names: the share of documents whose nearest name, by MiniLM, is their own card's."""

import gzip
import json
from typing import Any

import numpy as np

import clustering
from benchmarks import datasets
from benchmarks.report import print_table
from clustering import embedding

CORPORA = {
    "Main": ("bbc", "20newsgroups", "stackoverflow", "searchsnippets", "arxiv-100k"),
    "Other": ("acl-anthology", "reuters-single"),
}
CLUSTER_COUNT = 8
MAX_DOCUMENT_COUNT, EMBEDDED_DOCUMENT_COUNT, EMBEDDED_CHARACTER_COUNT = 4000, 300, 300
SEED = 1


def run_benchmark() -> None:
    encoder = embedding.load_model(embedding.ENGLISH, threads=1)
    rows: list[list[object]] = []
    for group, names in CORPORA.items():
        figures = [measure_corpus(encoder, name) for name in names]
        rows += [[group, name, *row] for name, row in zip(names, figures, strict=True)]
        rows.append([group, "Mean", *np.mean(figures, axis=0)])
    header = ["Group", "Corpus", "Top level", "Largest card", "Both", "Words per name"]
    print_table(f"Findability of the names of {CLUSTER_COUNT} cards", header, rows)


def load_sample(name: str) -> list[str]:
    """Return up to `MAX_DOCUMENT_COUNT` random texts of collection `name`, parsing only those records."""
    lines = gzip.decompress((datasets.CORPORA_DIRECTORY / f"{name}.jsonl.gz").read_bytes()).splitlines()
    rows = np.random.default_rng(SEED).permutation(len(lines))[:MAX_DOCUMENT_COUNT]
    return ["{title}\n\n{text}".format_map(json.loads(lines[row])) for row in rows]


def measure_corpus(encoder: Any, name: str) -> list[float]:
    """Return the findability at the top level, inside the largest card, their mean, and the name length."""
    texts = load_sample(name)
    corpus = clustering.Corpus.from_texts(texts)
    top_level = clustering.scatter(corpus, CLUSTER_COUNT)
    results = [top_level, clustering.scatter(corpus, CLUSTER_COUNT, rows=top_level.members(0))]
    findabilities = [compute_findability(encoder, texts, result) for result in results]
    word_counts = [
        len(cluster.label.split())
        for result in results
        for cluster in result.clusters
        if not cluster.wordless
    ]
    return [*findabilities, float(np.mean(findabilities)), float(np.mean(word_counts))]


def compute_findability(encoder: Any, texts: list[str], result: clustering.Scatter) -> float:
    """Return the findability of a prefix of the rows of `result`. `texts` must be in random order."""
    named = np.flatnonzero([not cluster.wordless for cluster in result.clusters])
    positions = np.flatnonzero(np.isin(result.assignments, named))[:EMBEDDED_DOCUMENT_COUNT]
    documents = encoder.documents([texts[row][:EMBEDDED_CHARACTER_COUNT] for row in result.rows[positions]])
    names = encoder.documents([result.clusters[index].label for index in named])
    return float(np.mean(named[(documents @ names.T).argmax(axis=1)] == result.assignments[positions]))
