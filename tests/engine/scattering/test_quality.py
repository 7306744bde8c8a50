"""The engine on public collections. The benchmarks cover the larger ones."""

import numpy as np
import pytest
from scipy import sparse

import clustering
from benchmarks import datasets
from tests.engine.factories import is_same_partition
from tests.shared_data import get_shared_path


def compute_normalized_mutual_information(name, cluster_count):
    """Normalised by the mean of the two entropies."""
    classes, assignments = (
        datasets.load_classes(name),
        clustering.scatter(datasets.load_corpus(name), cluster_count).assignments,
    )
    class_entropy, cluster_entropy = (
        clustering.entropy(labels, np.zeros(len(assignments))) for labels in (classes, assignments)
    )
    return 2 * (class_entropy - clustering.entropy(classes, assignments)) / (class_entropy + cluster_entropy)


def test_the_published_method_matches_a_dense_eigendecomposition_of_k1a():
    get_shared_path("corpora/matrices/k1a.mat.gz")
    counts = datasets.load_matrix("k1a")
    labels = clustering.PDDP(16).fit_predict(counts / sparse.linalg.norm(counts, axis=1)[:, None])
    sizes = [68, 79, 98, 122, 124, 135, 147, 148, 150, 163, 166, 166, 175, 189, 204, 206]
    assert sorted(np.bincount(labels)) == sizes
    assert clustering.entropy(datasets.load_classes("k1a"), labels) == pytest.approx(1.3328, abs=5e-5)
    scattered = clustering.scatter(datasets.load_corpus("k1a"), 16, method="pddp", weighting="norm")
    assert is_same_partition(scattered.assignments, labels)


@pytest.mark.parametrize(
    ("name", "cluster_count", "min_score"),
    [
        ("bbc", 5, 0.89),
        ("reuters-single", 16, 0.56),
        ("stackoverflow", 20, 0.74),
        ("searchsnippets", 8, 0.60),
        ("reuters-single", "auto", 0.50),  # Everything but the earnings reports is not one dominant subject.
    ],
)
def test_the_default_agrees_with_the_publishers_classes(name, cluster_count, min_score):
    get_shared_path(f"corpora/{name}.jsonl.gz")
    assert compute_normalized_mutual_information(name, cluster_count) >= min_score


def test_auto_selects_2_to_12_clusters_for_each_ambiguous_query():
    get_shared_path("corpora/ambient.jsonl.gz")
    corpus, queries = datasets.load_corpus("ambient"), datasets.load_classes("ambient", "query")
    for query in set(queries):
        clusters = clustering.scatter(corpus, "auto", queries == query).clusters
        assert 2 <= sum(not cluster.is_remainder and not cluster.wordless for cluster in clusters) <= 12
