import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

import clustering
from clustering.analysis import layout
from tests import samples


def compute_text_layout(texts, cluster_count=4):
    corpus = clustering.Corpus.from_texts(texts)
    result = clustering.scatter(corpus, cluster_count)
    return layout.compute_layout(corpus, result.rows, result.assignments)


@pytest.mark.parametrize("landmark_count", [6000, 160])
def test_neighbors_share_a_topic_finer_than_their_cluster(monkeypatch, landmark_count):
    monkeypatch.setattr(layout, "_MAX_LANDMARK_COUNT", landmark_count)
    records = samples.generate_records(per_topic=60)
    positions = compute_text_layout([record["text"] for record in records])
    topics = np.array([record["topic"] for record in records])
    nearest = KDTree(positions).query(positions, 6)[1][:, 1:]
    assert (topics[nearest] == topics[:, None]).mean() > 0.95


def test_positions_are_independent_of_row_order():
    texts = [record["text"] for record in samples.generate_records()]
    assert np.array_equal(compute_text_layout(texts), compute_text_layout(texts[::-1])[::-1])


@pytest.mark.parametrize(
    "texts", [["apples"], ["apples", "cars"], ["red apples"] * 30, ["apples", "cars", "tigers", "", "rivers"]]
)
def test_positions_are_distinct_and_in_the_unit_square(texts):
    positions = compute_text_layout(texts)
    assert ((positions >= 0) & (positions <= 1)).all()
    assert len(np.unique(positions, axis=0)) == len(texts)


@given(st.lists(st.integers(1, 400), min_size=1, max_size=8), st.integers(200, 1500))
def test_a_sample_respects_its_size_and_includes_every_cluster(sizes, sample_size):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    selected = layout.sample_by_cluster(
        np.random.default_rng(0).permutation(len(labels)), labels, sample_size
    )
    assert min(sample_size, len(labels)) - len(sizes) <= len(set(selected)) == len(selected) <= sample_size
    assert set(labels[selected]) == set(labels)


def test_the_density_peak_is_in_the_larger_of_two_modes():
    points = np.random.default_rng(0).normal(0, 0.02, (300, 2)) + np.repeat(
        [[0.1], [0.9]], [100, 200], axis=0
    )
    assert layout.find_density_peak(points) == pytest.approx((0.9, 0.9), abs=0.02)


def test_embeddings_override_terms_in_determining_neighbors():
    corpus, classes = clustering.Corpus.from_texts(["red apples"] * 90), np.arange(90) % 3
    embeddings = np.eye(8)[classes] + np.random.default_rng(0).normal(0, 0.05, (90, 8))
    positions = layout.compute_layout(corpus, np.arange(90), np.zeros(90, int), embeddings.astype(np.float16))
    assert (classes[KDTree(positions).query(positions, 2)[1][:, 1]] == classes).all()
