import subprocess
import sys
from dataclasses import asdict, fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import clustering
from clustering import ClusteringError, Corpus, Options, Split
from clustering.numerics import threads
from tests import samples
from tests.engine.factories import generate_topic_corpus, generate_topic_counts, is_same_partition

CHOICES = {option.name: list(option.metadata.get("choices", ())) for option in fields(Options)}
OPTIONS = st.fixed_dictionaries(
    {
        "method": st.sampled_from(CHOICES["method"]),
        "weighting": st.sampled_from(CHOICES["weighting"]),
        "repeated_words": st.booleans(),
        "top_words": st.sampled_from([0, 1, 3]),
        "stopping_test": st.booleans(),
        "outlier_factor": st.sampled_from([0, 1, 1.5]),
    }
)
COUNTS = st.lists(
    st.lists(st.sampled_from([0, 0, 0, 1, 2, 7]), min_size=6, max_size=6), min_size=1, max_size=25
)


def get_cluster_sizes(result):
    return [cluster.size for cluster in result.clusters]


def list_leaves(split):
    return list_leaves(split.left) + list_leaves(split.right) if isinstance(split, Split) else [split]


@pytest.mark.parametrize("weighting", CHOICES["weighting"])
@pytest.mark.parametrize("method", CHOICES["method"])
def test_every_method_and_weighting_separates_two_topics(method, weighting):
    corpus, classes = generate_topic_corpus(topic_count=2)
    result = clustering.scatter(corpus, 2, method=method, weighting=weighting)
    assert is_same_partition(result.assignments, classes)


@given(COUNTS, st.one_of(st.integers(1, 30), st.just("auto")), st.one_of(st.just({}), OPTIONS), st.randoms())
def test_any_counts_are_partitioned_the_same_in_any_order(counts, clusters, options, rng):
    counts = np.array(counts)
    result = clustering.scatter(Corpus.from_counts(counts), clusters, **options)
    assert (
        np.bincount(result.assignments).tolist() == get_cluster_sizes(result)
        and min(get_cluster_sizes(result)) > 0
    )
    nonempty_sizes = [cluster.size for cluster in result.clusters if not cluster.wordless]
    subject_sizes = nonempty_sizes[
        : len(nonempty_sizes) - sum(cluster.is_remainder for cluster in result.clusters)
    ]
    assert subject_sizes == sorted(subject_sizes, reverse=True) and (
        clusters == "auto" or len(nonempty_sizes) <= clusters
    )
    assert np.array_equal(result.assignments == len(nonempty_sizes), ~counts.any(axis=1))
    assert ((result.fit >= 0) & (result.fit <= 1)).all()
    order = rng.sample(range(len(counts)), len(counts))
    shuffled = clustering.scatter(Corpus.from_counts(counts[order]), clusters, **options)
    assert np.array_equal(shuffled.assignments, result.assignments[order])


@pytest.mark.parametrize("method", ["polished", "kmeans", "agglomerative"])
def test_a_sampled_set_with_copies_is_scattered_the_same_in_any_order(method):
    counts, _ = generate_topic_counts(9000, topic_count=3, words_per_topic=200, document_length=80)
    corpus = Corpus.from_counts(counts[np.arange(10_000) % 9000])
    order = np.random.default_rng(1).permutation(len(corpus))
    result, shuffled = (clustering.scatter(corpus, 5, rows, method=method) for rows in (None, order))
    assert np.array_equal(shuffled.assignments, result.assignments[order])
    assert np.array_equal(shuffled.fit, result.fit[order])
    assert [cluster.card for cluster in shuffled.clusters] == [cluster.card for cluster in result.clusters]
    assert np.array_equal(result.assignments[:1000], result.assignments[9000:])


def test_a_document_that_shares_no_word_with_the_sample_joins_the_unsampled_ones_that_do():
    counts, classes = generate_topic_counts(12_000, topic_count=3, words_per_topic=200, document_length=80)
    rare = sparse.eye_array(len(classes), 30)  # Each term also occurs in one single-term row.
    corpus = Corpus.from_counts(sparse.block_array([[counts, rare], [None, sparse.eye_array(30)]]))
    result = clustering.scatter(corpus, 3)
    assert is_same_partition(result.assignments, np.append(classes, classes[:30]))


def test_wordless_documents_form_the_last_cluster_even_when_it_is_the_largest():
    texts = ["", "red apples", "the of", "green apples", "123", "fast cars", "old cars"]
    result = clustering.scatter(Corpus.from_texts(texts), 2)
    assert [(cluster.size, cluster.wordless) for cluster in result.clusters] == [
        (2, False),
        (2, False),
        (3, True),
    ]
    assert result.members(2).tolist() == [0, 2, 4]


@pytest.mark.parametrize("method", CHOICES["method"])
@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], []),
        (["apples"], [1]),
        (["apples", "cars"], [1, 1]),
        (["ripe apples"] * 5, [5]),
        (["ripe apples 1", "Ripe apples 2", "ripe apples!"], [3]),
        (["ripe red apples", "ripe red pears", "ripe red plums"], [1, 1, 1]),
    ],
)
def test_too_few_distinct_documents_give_fewer_clusters(texts, expected, method):
    assert get_cluster_sizes(clustering.scatter(Corpus.from_texts(texts), 8, method=method)) == expected


def test_a_subset_is_scattered_as_if_it_were_the_whole_collection():
    counts, _ = generate_topic_counts()
    rows = np.arange(100, 20, -2)
    subset_result = clustering.scatter(Corpus.from_counts(counts), 5, rows)
    assert np.array_equal(subset_result.rows, rows)
    assert np.array_equal(
        subset_result.assignments, clustering.scatter(Corpus.from_counts(counts[rows]), 5).assignments
    )


def test_fit_is_the_cosine_to_the_centroid_and_ranks_the_typical_documents():
    counts, _ = generate_topic_counts()
    result = clustering.scatter(Corpus.from_counts(counts), 4, weighting="norm")
    members = result.members(0)
    vectors = counts.toarray()[members] / sparse.linalg.norm(counts[members], axis=1)[:, None]
    cosines = vectors @ vectors.sum(axis=0) / np.linalg.norm(vectors.sum(axis=0))
    assert result.fit[members] == pytest.approx(cosines, abs=1e-5)
    assert list(result.clusters[0].typical) == members[np.argsort(-cosines)[:12]].tolist()


def test_typical_documents_are_distinct():
    corpus = Corpus.from_texts(["ripe apples"] * 30 + ["ripe apples and pears"])
    assert len(clustering.scatter(corpus, 1).clusters[0].typical) == 2


@pytest.mark.parametrize("topics", [3, 5, 11])
def test_auto_finds_the_number_of_clear_topics(topics):
    corpus, classes = generate_topic_corpus(40 * topics, topics)
    assert is_same_partition(clustering.scatter(corpus, "auto").assignments, classes)


def test_a_lower_cluster_cost_gives_more_clusters():
    assert len(clustering.scatter(generate_topic_corpus(400)[0], "auto", cluster_cost=0.1).clusters) > 4


def test_the_stopping_test_ends_the_splitting_early():
    assert 4 <= len(clustering.scatter(generate_topic_corpus()[0], 100, stopping_test=True).clusters) < 40


def test_describe_keeps_the_order_given():
    corpus = Corpus.from_texts(["fast cars", "", "red apples", "green apples", "ripe apples"])
    result = clustering.describe(corpus, [4, 3, 2, 1, 0], [5, 5, 5, 2, 0])
    assert [(cluster.size, cluster.wordless) for cluster in result.clusters] == [
        (1, False),
        (1, True),
        (3, False),
    ]
    assert "apples" in result.clusters[2].terms
    assert result.fit[3:] == pytest.approx([0, 1])


@pytest.mark.parametrize("method", ["pddp", "polished"])
def test_the_tree_over_the_clusters_has_each_sides_words(method):
    corpus = Corpus.from_texts(["red apples", "green apples", "ripe apples", "fast cars", "old cars", ""])
    result = clustering.scatter(corpus, 2, method=method)
    tree = clustering.cluster_tree(corpus, result)
    assert (result.splits is tree) == (method == "pddp")
    assert {tree.left: tree.left_words[0], tree.right: tree.right_words[0]} == {0: "apples", 1: "cars"}
    corpus, _ = generate_topic_corpus()
    assert sorted(
        list_leaves(clustering.cluster_tree(corpus, clustering.scatter(corpus, 7, method=method)))
    ) == [*range(7)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"clusters": 0}, "number of clusters"),
        ({"clusters": 2.5}, "number of clusters"),
        ({"clusters": "many"}, "number of clusters"),
        ({"clusters": 3000, "rows": [0] * 3000}, "at most 2,500"),
        ({"rows": [-1]}, "at least 0"),
        ({"rows": [2]}, "below 2"),
        ({"rows": [0.5]}, "whole numbers"),
        ({"method": "magic"}, "one of polished"),
        ({"top_words": -1}, "0 or more"),
        ({"outlier_factor": float("nan")}, "must be a number"),
        ({"outlier_factor": 0.5}, "1 or more"),
        ({"stopping_test": "yes"}, "true or false"),
        ({"colour": "red"}, "no option colour"),
    ],
)
def test_invalid_arguments_raise_a_descriptive_error(arguments, message):
    with pytest.raises(ClusteringError, match=message):
        clustering.scatter(Corpus.from_counts(np.eye(2)), **arguments)


def test_options_have_metadata_and_survive_a_round_trip():
    assert all(option.metadata["label"] and option.metadata["help"] for option in fields(Options))
    assert Options.from_keywords(asdict(Options(method="pddp"))) == Options(method="pddp")


def test_importing_options_does_not_import_scipy_or_numba():
    code = "import sys, clustering; clustering.Options; print({'scipy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_small_sets_of_few_words_can_be_scattered_into_any_number():
    corpus = Corpus.from_texts([record["text"] for record in samples.generate_records()])
    for start in range(0, 120, 30):
        for clusters in range(1, 32):
            result = clustering.scatter(corpus, clusters, rows=range(start, start + 30))
            assert sum(get_cluster_sizes(result)) == 30 and len(result.clusters) <= clusters


def test_the_thread_count_does_not_change_the_result(monkeypatch):
    corpus, _ = generate_topic_corpus(document_count=101)
    assignments = np.arange(101) % 11
    expected = clustering.describe(corpus, None, assignments)
    monkeypatch.setattr(threads, "MIN_ROWS_PER_THREAD", 10)
    monkeypatch.setattr(threads.os, "process_cpu_count", lambda: 3)
    assert expected.fit.all()
    assert np.array_equal(clustering.describe(corpus, None, assignments).fit, expected.fit)
