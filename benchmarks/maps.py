"""Map layout time and neighbourhood preservation."""

from functools import partial

import numpy as np
from scipy.sparse.linalg import svds
from scipy.spatial import KDTree

import clustering
from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table
from clustering.analysis.layout import compute_layout
from clustering.numerics.array_types import Floats, Integers
from clustering.vectors.weighting import TermVectorizer

NEIGHBOUR_COUNT = 10


def compute_neighbour_agreement(positions: Floats, classes: Integers) -> float:
    """Return the mean fraction of each point's nearest neighbours that share its class."""
    nearest = KDTree(positions).query(positions, NEIGHBOUR_COUNT + 1)[1][:, 1:]
    return float((classes[nearest] == classes[:, None]).mean())


def measure_map(name: str) -> list[object]:
    corpus = datasets.load_corpus(name)
    result, classes = clustering.scatter(corpus, 8), datasets.load_classes(name)
    compute_layout(corpus, result.rows[:50], result.assignments[:50])
    seconds, positions = measure_cpu_time(partial(compute_layout, corpus, result.rows, result.assignments))
    vectors = TermVectorizer.fit(corpus.counts, result.rows, clustering.Options()).transform(
        corpus.counts, result.rows
    )
    lsa_positions = svds(vectors.stored, 3, random_state=0)[0][:, :2]
    cluster_only_positions = (
        np.random.default_rng(0).random(positions.shape) + 2 * result.assignments[:, None]
    )
    scores = [
        compute_neighbour_agreement(points, classes)
        for points in (positions, lsa_positions, cluster_only_positions)
    ]
    return [name, len(corpus), seconds, compute_neighbour_agreement(positions, result.assignments), *scores]


def run_benchmark() -> None:
    print_table(
        f"Maps: agreement among each document's {NEIGHBOUR_COUNT} nearest points",
        ["Corpus", "Documents", "Seconds", "Same cluster", "Same class", "by LSA", "by clusters alone"],
        map(measure_map, ["bbc", "20newsgroups", "stackoverflow", "arxiv-100k"]),
    )
