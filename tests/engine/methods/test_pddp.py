import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from clustering import PDDP, ClusteringError
from tests.engine.factories import generate_topic_counts, is_same_partition


def partition_by_dense_svd(rows, cluster_count):
    """Return labels from a naive implementation of the paper's Table 2."""
    leaves = [np.arange(len(rows))]
    while len(leaves) < cluster_count:
        leaves.sort(key=lambda leaf: np.linalg.norm(rows[leaf] - rows[leaf].mean(axis=0)))
        members = leaves.pop()
        is_right = np.linalg.svd(rows[members] - rows[members].mean(axis=0), full_matrices=False)[0][:, 0] > 0
        leaves += [members[is_right], members[~is_right]]
    return [next(label for label, leaf in enumerate(leaves) if row in leaf) for row in range(len(rows))]


@given(st.integers(0, 1000), st.integers(8, 60), st.integers(1, 40), st.integers(1, 8), st.booleans())
def test_the_partition_is_that_of_a_dense_svd(seed, row_count, column_count, cluster_count, as_sparse):
    rows = np.random.default_rng(seed).standard_normal((row_count, column_count)) + 3
    matrix = sparse.coo_matrix(rows) if as_sparse else rows
    model = PDDP(cluster_count).fit(matrix)
    assert is_same_partition(model.labels_, partition_by_dense_svd(rows, cluster_count))
    assert np.array_equal(model.predict(matrix), model.labels_)


def test_a_node_has_the_fields_of_table_one():
    rows = generate_topic_counts()[0]
    root = PDDP(2).fit(rows).tree_
    centered = rows.toarray() - rows.mean(axis=0)
    assert root.centroid == pytest.approx(rows.mean(axis=0))
    assert root.scat == pytest.approx(np.linalg.norm(centered))
    assert root.sval == pytest.approx(np.linalg.norm(centered, 2))
    assert centered.T @ root.rightvec == pytest.approx(root.sval * root.leftvec, abs=1e-5)
    assert np.array_equal(root.rightchild.indices, np.flatnonzero(root.rightvec > 0))


def test_a_row_on_the_hyperplane_goes_left():
    assert PDDP(2).fit_predict([[-1], [0], [1]]).tolist() == [0, 0, 1]


def test_rows_far_from_the_origin_split_as_they_do_near_it():
    rows = np.random.default_rng(0).standard_normal((50, 3))
    assert np.array_equal(PDDP(6).fit_predict(rows + 1e8), PDDP(6).fit_predict(rows))


@pytest.mark.parametrize("matrix_type", [np.array, sparse.csr_array])
def test_identical_rows_are_never_separated(matrix_type):
    rows = matrix_type(np.array([[0.1, 0.7, 0.3]] * 7 + [[0.9, 0.2, 0.0]] * 6))
    assert is_same_partition(PDDP(5).fit_predict(rows), [0] * 7 + [1] * 6)


def test_splitting_stops_when_the_centroids_are_more_scattered_than_any_leaf():
    rows = generate_topic_counts()[0]

    def meets_stopping_test(model):
        centroid_scatter = np.linalg.norm(model.cluster_centers_ - model.cluster_centers_.mean(axis=0))
        return max(leaf.scat for leaf in model.tree_.get_leaves()) < centroid_scatter

    stopped = PDDP(None).fit(rows)
    assert meets_stopping_test(stopped)
    assert not meets_stopping_test(PDDP(len(stopped.cluster_centers_) - 1).fit(rows))


def test_an_update_keeps_the_old_clusters_and_finds_a_new_one_in_new_columns():
    rng = np.random.default_rng(0)
    old = np.repeat([[9, 0], [0, 9]], 20, axis=0) + rng.random((40, 2))
    new = np.array([0, 0, 9]) + rng.random((3, 3))
    model = PDDP(4).fit(old).update(new)
    labels = model.predict(np.pad(old, ((0, 0), (0, 1))))
    assert not set(labels[:20]) & set(labels[20:]) and not set(labels) & set(model.labels_)
    assert len(model.labels_) == 3 and len(model.tree_.indices) == 3 + 7


def test_parameters_follow_the_estimator_conventions():
    model = PDDP().set_params(n_clusters=3)
    assert PDDP(**model.get_params()).n_clusters == 3
    with pytest.raises(ClusteringError, match="not fitted"):
        model.predict([[1]])
    with pytest.raises(ClusteringError, match="1 features"):
        model.fit(np.eye(4)).predict([[1]])
    with pytest.raises(ClusteringError, match="n_clusters"):
        PDDP(0).fit(np.eye(4))


@pytest.mark.parametrize(
    "rows", [[], [[]], [1, 2], [[1, np.nan]], sparse.csr_array([[np.inf]]), [["a"]], [[1j]], [[1], [1, 2]]]
)
def test_input_that_is_not_a_real_matrix_is_rejected(rows):
    with pytest.raises(ClusteringError):
        PDDP().fit(rows)
