import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clustering
from clustering import steering
from clustering.steering import corrections, supervision
from tests.engine.factories import generate_topic_counts, is_same_partition

PRODUCTS = ["excel sheet cell", "oracle sql table", "drupal node theme"]
TASKS = ["install setup", "error crash"]


def build_two_factor_space(with_embeddings=False):
    """Return a space of texts on a product and a task, and the labels of both. Products have more words."""
    rng = np.random.default_rng(0)
    products, tasks = np.arange(300) % 3, np.arange(300) // 150
    texts = [
        " and ".join([*rng.choice(PRODUCTS[product].split(), 8), *rng.choice(TASKS[task].split(), 2)])
        for product, task in zip(products, tasks, strict=True)
    ]
    corpus = clustering.Corpus.from_texts(texts, keep_boilerplate=True)
    vectors = np.hstack([3 * np.eye(3)[products], np.eye(2)[tasks]]) + rng.normal(0, 0.05, (300, 5))
    return (
        steering.FeatureSpace(
            corpus, np.arange(300), vectors if with_embeddings else None, not with_embeddings
        ),
        products,
        tasks,
    )


@pytest.mark.parametrize("with_embeddings", [False, True])
def test_removing_a_partition_or_its_words_reveals_the_second_factor(with_embeddings):
    space, products, tasks = build_two_factor_space(with_embeddings)
    assert is_same_partition(space.scatter(3).assignments, products)
    for derived in (space.remove_partition(products), space.reweight_words(PRODUCTS, [])):
        result = derived.scatter(2)
        assert is_same_partition(result.assignments, tasks)
        assert not any("excel" in term for cluster in result.clusters for term in cluster.terms)
    assert is_same_partition(space.scatter(3).assignments, products)


def test_stressed_words_decide_the_partition():
    space, _, tasks = build_two_factor_space()
    assert not is_same_partition(space.scatter(2).assignments, tasks)
    assert is_same_partition(space.reweight_words([], TASKS).scatter(2).assignments, tasks)


@pytest.mark.parametrize("cluster_count", ["auto", 4])
def test_a_rare_stressed_word_gets_a_cluster(cluster_count):
    texts = [f"{PRODUCTS[row % 3]} {TASKS[row % 2]} {'timezone' * (row < 4)}" for row in range(900)]
    texts = [f"{text} case{row}x" for row, text in enumerate(texts)]
    corpus = clustering.Corpus.from_texts(texts, keep_boilerplate=True)
    space = steering.FeatureSpace(corpus, np.arange(900)).reweight_words([], ["timezones"])
    result = space.scatter(cluster_count)
    cluster = result.assignments[0]
    assert result.members(cluster).tolist() == [0, 1, 2, 3]
    assert "timezone" in result.clusters[cluster].label.lower()
    assert cluster_count == "auto" or len(result.clusters) == cluster_count


def test_rejected_examples_lower_the_rank_of_documents_like_them():
    space, products, tasks = build_two_factor_space()
    is_expected = (products == 0) & (tasks == 0)
    accepted, rejected = np.flatnonzero(is_expected)[:3], np.flatnonzero((products == 0) & (tasks == 1))[:5]
    first_ranking, _ = steering.rank_by_examples(space, accepted, rejected[:0])
    ranking, is_similar = steering.rank_by_examples(space, accepted, rejected)
    assert sorted([*ranking, *accepted, *rejected]) == list(range(300))
    is_unexpected = (products == 0) & (tasks == 1)
    assert np.flatnonzero(is_unexpected[ranking]).mean() > np.flatnonzero(is_unexpected[first_ranking]).mean()
    assert is_expected[ranking[:47]].mean() > 0.9 and (products[ranking[is_similar]] == 0).all()


def test_a_ranking_does_not_reuse_the_profiles_of_other_word_weights():
    space, _, tasks = build_two_factor_space()
    accepted = np.arange(6)
    steering.rank_by_examples(space, accepted[:1], accepted[:0])
    ranking, _ = steering.rank_by_examples(space.reweight_words(PRODUCTS, []), accepted, accepted[:0])
    assert not tasks[ranking[:144]].any()


def test_moving_all_matches_of_a_search_does_not_take_their_neighbors():
    texts = ["drupal node"] * 200 + ["drupal ajax request"] * 30 + ["ajax request"] * 40
    corpus = clustering.Corpus.from_texts(
        [f"{text} case{row}x" for row, text in enumerate(texts)], keep_boilerplate=True
    )
    rows = np.arange(270)
    labels, moved = (rows >= 230).astype(int), rows[200:230]
    departures = [rows[:0], moved, rows[:0]]
    space = steering.FeatureSpace(corpus, rows)
    assert np.array_equal(
        steering.propagate_corrections(space, labels, np.isin(rows, moved), departures), labels
    )


def test_one_correction_does_not_empty_an_unrelated_remainder():
    counts, topics = generate_topic_counts(400)
    space = steering.FeatureSpace(clustering.Corpus.from_counts(counts), np.arange(400))
    labels, corrected = np.where(topics == 0, 0, -1), np.flatnonzero(topics == 0)[:1]
    departures = [corrected[:0], corrected]
    result = steering.propagate_corrections(space, labels, np.isin(space.rows, corrected), departures)
    assert np.array_equal(result, labels)


@pytest.mark.parametrize("sample_size", [4000, 200])
def test_corrections_move_similar_rows_and_leave_uninvolved_clusters(sample_size, monkeypatch):
    monkeypatch.setattr(corrections, "_SAMPLE_SIZE", sample_size)
    counts, topics = generate_topic_counts(400)
    space = steering.FeatureSpace(clustering.Corpus.from_counts(counts), np.arange(400))
    labels = np.array([0, 0, 1, 2])[topics]
    labels[np.flatnonzero(topics == 2)[:5]] = 2  # Errors that no correction concerns.
    expected, corrected = np.where(topics == 1, 3, labels), np.flatnonzero(topics == 1)[:10]
    labels[corrected] = 3
    departures = [corrected, *[corrected[:0]] * 4]
    result = steering.propagate_corrections(space, labels, np.isin(space.rows, corrected), departures)
    assert np.array_equal(result, expected)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-1, 2), st.integers(-1, 2), st.booleans()), min_size=1, max_size=40))
def test_corrected_rows_and_clusters_survive_regrouping(entries):
    old_labels, new_labels, is_corrected = map(np.array, zip(*entries, strict=True))
    labels, rows = np.where(is_corrected, new_labels, old_labels), np.arange(len(entries))
    space = steering.FeatureSpace(clustering.Corpus.from_counts(generate_topic_counts(40)[0]), rows)
    departures = [rows[(old_labels == label) & (labels != label)] for label in (0, 1, 2, -1)]
    result = steering.propagate_corrections(space, labels, is_corrected, departures)
    assert np.array_equal(result[is_corrected], labels[is_corrected])
    assert set(labels) - {-1} <= set(result) and (result[labels >= 0] >= 0).all()


def test_unlabelled_rows_join_the_nearest_cluster():
    counts, topics = generate_topic_counts()
    partial = np.where(np.arange(len(topics)) % 5 == 0, -1, 2 * topics)
    completed = steering.complete_labels(
        clustering.Corpus.from_counts(counts), np.arange(len(topics)), partial
    )
    assert np.array_equal(completed, 2 * topics)


@pytest.mark.parametrize("with_embeddings", [False, True])
def test_headings_of_a_large_set_are_extended_from_a_sample_with_a_rare_one(monkeypatch, with_embeddings):
    rng, subjects = np.random.default_rng(0), [*PRODUCTS, "violin sonata concerto"]
    classes = np.where(np.arange(3000) < 12, 3, np.arange(3000) % 3)
    texts = [
        " and ".join([*rng.choice(subjects[subject].split(), 8), subjects[subject], f"case{row}x"])
        for row, subject in enumerate(classes)
    ]
    vectors = np.eye(4)[classes] + rng.normal(0, 0.05, (3000, 4)) if with_embeddings else None
    corpus = clustering.Corpus.from_texts(texts, keep_boilerplate=True)
    predicted_counts, predict_headings = [], supervision._predict_headings
    monkeypatch.setattr(supervision, "MAX_CLASSIFIED_ROW_COUNT", 120)
    monkeypatch.setattr(
        supervision,
        "_predict_headings",
        lambda classifier, rows: predicted_counts.append(len(rows)) or predict_headings(classifier, rows),
    )
    space = steering.FeatureSpace(corpus, np.arange(3000), vectors)
    labels = steering.assign_to_headings(space, ["Excel", "Oracle", "Violin"])
    assert labels.tolist() == np.array([0, 1, -1, 2])[classes].tolist()
    assert 0 < sum(predicted_counts) <= 120
