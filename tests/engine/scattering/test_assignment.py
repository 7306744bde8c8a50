import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering import Corpus, Options
from clustering.scattering.assignment import assign_clusters
from clustering.vectors.matrix import normalize_rows, take_rows
from clustering.vectors.weighting import TermVectorizer
from tests.engine.factories import generate_topic_counts

PACKING_ERROR = 2**-8
ROW_COUNT = 80


@given(st.integers(0, 1000), st.integers(1, 20))
def test_assignment_matches_dense_products_within_the_packing_error(seed, cluster_count):
    rng, rows = np.random.default_rng(seed), np.arange(ROW_COUNT)
    counts = Corpus.from_counts(generate_topic_counts(ROW_COUNT, seed=seed)[0]).counts
    vectorizer = TermVectorizer.fit(counts, rows, Options())
    vectors = vectorizer.transform(counts, rows).stored.toarray()
    centroids, directions = map(normalize_rows, rng.random((2, cluster_count, vectors.shape[1]), np.float32))
    biases = rng.random(cluster_count, np.float32) / 20
    given_labels = np.where(rows % 2, rng.integers(cluster_count, size=ROW_COUNT), -1)

    labels, is_given = given_labels.copy(), given_labels >= 0
    fit = assign_clusters(vectorizer, counts, rows, labels, centroids, directions, biases)

    scores, cosines = vectors @ directions.T + biases, (vectors @ centroids.T)[rows, labels]
    assert labels[is_given].tolist() == given_labels[is_given].tolist()
    assert scores[rows, labels][~is_given] == pytest.approx(scores.max(axis=1)[~is_given], 2 * PACKING_ERROR)
    assert fit[is_given] == pytest.approx(cosines[is_given], abs=1e-5)
    assert fit[~is_given] == pytest.approx(cosines[~is_given], rel=PACKING_ERROR)


def test_a_bias_does_not_assign_a_row_that_shares_no_term():
    counts, rows = Corpus.from_counts(np.eye(3)).counts, np.arange(3)
    vectorizer, labels = TermVectorizer.fit(counts, rows, Options()), np.full(3, -1)
    centroids = np.eye(2, 3, dtype=np.float32)
    fit = assign_clusters(vectorizer, counts, rows, labels, centroids, centroids, np.float32([5, 0]))
    assert labels.tolist() == [0, 1, -1] and fit.tolist() == [1, 1, 0]


@given(st.one_of(st.integers(0, 10).map(range), st.lists(st.integers(0, 9))))
def test_take_rows_equals_indexing(rows):
    matrix, rows = generate_topic_counts(10)[0], np.array(rows, np.int64)
    assert np.array_equal(take_rows(matrix, rows).toarray(), matrix.toarray()[rows])
