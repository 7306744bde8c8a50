import numpy as np
import pytest

from clustering import Corpus, scatter


@pytest.mark.parametrize("with_words", [True, False])
@pytest.mark.parametrize("cluster_count", [4, "auto"])
def test_rows_without_a_vector_join_their_subject_with_a_comparable_fit(cluster_count, with_words):
    rng, topics = np.random.default_rng(0), np.arange(1200) % 4
    counts = rng.poisson(np.where(np.arange(400) // 100 == topics[:, None], 0.15, 0.01))
    has_vector = np.arange(1200) < 300
    vectors = (np.eye(16)[topics] + rng.normal(0, 0.15, (1200, 16))) * has_vector[:, None]

    result = scatter(Corpus.from_counts(counts), cluster_count, vectors=vectors, with_words=with_words)

    assert len(set(zip(topics, result.assignments, strict=True))) == len(result.clusters) == 4
    assert np.median(result.fit[~has_vector]) == pytest.approx(np.median(result.fit[has_vector]), abs=0.01)
