from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import clustering
from clustering.methods.centroids import agglomerate_rows, run_spherical_kmeans, sum_inliers
from clustering.methods.polished import run_polished_pddp
from clustering.methods.refinement import Refinement
from clustering.methods.specificity import weight_by_specificity
from clustering.numerics.sampling import sample_by_hash, sample_each_cluster
from clustering.vectors.matrix import Vectors, normalize_rows
from tests.engine.factories import generate_topic_corpus, is_same_partition


def generate_unit_rows(seed, row_count=20):
    return normalize_rows(np.random.default_rng(seed).random((row_count, 6)) ** 3)


@given(st.integers(0, 1000), st.integers(1, 12))
def test_agglomeration_always_merges_the_most_similar_centroids(seed, count):
    rows = generate_unit_rows(seed, 12)
    labels = np.arange(len(rows))
    while len(set(labels)) > count:
        centroids = normalize_rows(Vectors(rows).sum_by_label(labels, len(rows)))
        kept, absorbed = max(
            combinations(set(labels), 2), key=lambda pair: centroids[pair[0]] @ centroids[pair[1]]
        )
        labels[labels == absorbed] = kept
    assert is_same_partition(agglomerate_rows(Vectors(rows), count), labels)


def test_buckshot_recovers_the_topics_of_a_large_set():
    corpus, classes = generate_topic_corpus(2000)
    assert is_same_partition(clustering.scatter(corpus, 4, method="agglomerative").assignments, classes)


@given(st.integers(0, 1000))
def test_kmeans_ends_with_each_row_at_its_nearest_centroid(seed):
    vectors = Vectors(generate_unit_rows(seed))
    labels = run_spherical_kmeans(vectors, 3)
    assert np.array_equal(
        vectors.multiply(normalize_rows(vectors.sum_by_label(labels, 3)).T).argmax(axis=1), labels
    )


def test_a_centroid_can_ignore_outliers():
    vectors, labels = Vectors(np.array([[1.0, 0]] * 20 + [[0, 1.0]])), np.zeros(21, int)
    assert sum_inliers(vectors, labels).tolist() == [[20, 1]]
    assert sum_inliers(vectors, labels, outlier_factor=10).tolist() == [[20, 0]]


@given(st.integers(0, 1000), st.integers(2, 20))
def test_refinement_increases_the_objective_and_keeps_sums_consistent(seed, count):
    matrix = sparse.csr_array(generate_unit_rows(seed, 200), dtype=np.float32)
    refinement = Refinement(matrix, np.arange(200), np.arange(200) % count, count)
    before = refinement.compute_objective()
    refinement.refine(5)
    assert refinement.compute_objective() > before
    assert refinement.get_sums() == pytest.approx(
        Vectors(matrix).sum_by_label(refinement.labels, count), abs=1e-3
    )


@given(st.integers(0, 1000), st.integers(2, 20))
def test_gains_are_within_the_square_root_error_of_the_midpoint_rule(seed, count):
    rows, labels = generate_unit_rows(seed, 60), np.arange(60) % count
    rows[:, ::2] *= -1
    sums = Vectors(rows).sum_by_label(labels, count)
    weights = np.where(labels[:, None] == np.arange(count), -0.5, 0.5)
    midpoints = sums + weights[:, :, None] * rows[:, None]
    increases = (rows[:, None] * np.sign(midpoints) * np.sqrt(np.abs(midpoints))).sum(axis=2)
    refinement = Refinement(sparse.csr_array(rows, dtype=np.float32), np.arange(60), labels, count)
    expected = increases / np.cbrt((np.abs(sums) ** 1.5).sum(axis=1))
    assert refinement.compute_gains() == pytest.approx(expected, rel=0.036)


@given(st.integers(0, 1000), st.integers(3, 20))
def test_a_merge_score_is_the_change_in_the_objective_and_spares_the_original(seed, count):
    matrix, labels = sparse.csr_array(generate_unit_rows(seed, 60), dtype=np.float32), np.arange(60) % count
    original = Refinement(matrix, np.arange(60), labels, count)
    merged = original.copy()
    merged.merge_pair(0, 1)
    before, after = (
        Refinement(matrix, np.arange(60), np.where(labels < limit, 0, labels), count).compute_objective()
        for limit in (2, 3)
    )
    assert merged.compute_merge_scores(0)[2] == pytest.approx(after - before, abs=1e-3)
    assert original.get_sums() == pytest.approx(Vectors(matrix).sum_by_label(labels, count))


def test_specificity_lowers_only_the_term_that_all_clusters_share():
    rows = normalize_rows(np.array([[1, 1, 0], [1, 0, 1]], np.float32))
    weighted = weight_by_specificity(sparse.csr_array(rows), np.array([0, 1])).toarray()
    assert np.linalg.norm(weighted, axis=1) == pytest.approx([1, 1])
    assert 2 * weighted[0, 0] < weighted[0, 1] == pytest.approx(weighted[1, 2])


def test_rows_after_a_uniform_leaf_sample_still_get_their_own_cluster():
    labels = np.repeat([0, 1], [60_000, 100])
    matrix = sparse.csr_array(np.eye(2, dtype=np.float32)[labels])
    assert is_same_partition(run_polished_pddp(matrix, 2), labels)


def test_the_default_method_takes_signed_dense_vectors_such_as_embeddings():
    rng, classes = np.random.default_rng(0), np.arange(300) % 5
    rows = normalize_rows(rng.standard_normal((5, 64))[classes] + rng.standard_normal((300, 64)))
    assert is_same_partition(run_polished_pddp(sparse.csr_array(rows, dtype=np.float32), 5), classes)


@given(st.lists(st.integers(0, 63).map(lambda n: n << 58), min_size=60, max_size=200), st.integers(1, 40))
def test_a_sample_is_the_smallest_distinct_hashes(hashes, count):
    array = np.array(hashes, np.uint64)
    assert array[sample_by_hash(array, count)].tolist() == sorted(set(hashes))[:count]
    assert array[sample_by_hash(array, count, distinct=False)].tolist() == sorted(hashes)[:count]
    labels = (array >= 2**63).astype(np.int64)  # The second cluster's hashes are far from uniform.
    for label, sample in enumerate(sample_each_cluster(labels, np.bincount(labels), array, count)):
        assert array[sample].tolist() == sorted(array[labels == label])[:count]


def test_entropy_is_the_size_weighted_mean_in_nats():
    assert clustering.entropy(list("aabb"), [7, 7, 1, 1]) == 0
    assert clustering.entropy(list("abcccc"), [0, 0, 1, 1, 1, 1]) == pytest.approx(np.log(2) / 3)
    with pytest.raises(clustering.ClusteringError):
        clustering.entropy(["a"], [0, 1])


def test_searching_all_leaders_returns_exact_neighbors():
    corpus, classes = generate_topic_corpus(400)
    index = clustering.Leaders(corpus)
    assert len(index.followers) == 20 and sorted(np.concatenate(index.followers)) == [*range(400)]
    counts = corpus.counts.toarray()
    vectors = normalize_rows(
        (np.log(counts.clip(1)) + counts.clip(0, 1)) * np.log(401 / (counts > 0).sum(axis=0))
    )
    assert index.nearest(3, 5, leaders=20)[0].tolist() == np.argsort(-vectors @ vectors[3])[1:6].tolist()
    assert set(classes[index.nearest(3, 5)[0]]) == {classes[3]}


def test_leaders_accept_a_text_query():
    index = clustering.Leaders(
        clustering.Corpus.from_texts(["red apples", "ripe apples", "old cars", "fast cars"])
    )
    assert index.nearest("a fast car")[0].tolist() == [3, 2]
    assert not len(index.nearest("zebras")[0])
