"""Scatters without a cluster count: dominant and small subjects, subgroups and the remainder."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import clustering
from benchmarks.subject_samples import draw_sample
from clustering import ClusteringError, Corpus
from clustering.join import join
from clustering.join_words import find_join_words, suggest_join_parameters
from clustering.labels import common_words
from tests.shared_data import get_shared_path

TERMS_PER_BLOCK = 40


def generate_subject_counts(sizes, outlier_count=0, seed=0):
    """Return counts and classes. Each subject has 12 subtopics. Outliers have class -1 and unique terms."""
    rng = np.random.default_rng(seed)
    classes = np.repeat([*range(len(sizes)), -1], [*sizes, outlier_count])
    subject_blocks = 1 + 13 * classes[:, None]
    subtopic_blocks = subject_blocks + rng.integers(1, 13, size=(len(classes), 1))
    blocks = np.choose(
        rng.choice(3, (len(classes), 30), p=[0.3, 0.5, 0.2]), [0, subject_blocks, subtopic_blocks]
    )
    columns = blocks * TERMS_PER_BLOCK + rng.zipf(1.3, blocks.shape) % TERMS_PER_BLOCK
    subject_term_count = (1 + 13 * len(sizes)) * TERMS_PER_BLOCK
    columns[classes < 0] = subject_term_count + np.arange(30 * outlier_count).reshape(-1, 30)
    entries = np.ones(columns.size), (np.repeat(np.arange(len(classes)), 30), columns.ravel())
    return sparse.csr_array(entries, (len(classes), subject_term_count + 30 * outlier_count)), classes


def compute_jaccard(first_mask, second_mask):
    return (first_mask & second_mask).sum() / (first_mask | second_mask).sum()


def generate_vectors(classes):
    rng = np.random.default_rng(0)
    return rng.normal(size=(classes.max() + 2, 32))[classes] + rng.normal(size=(len(classes), 32))


@pytest.fixture(scope="module")
def skewed():
    counts, classes = generate_subject_counts([900, 250, 120, 50], outlier_count=20)
    corpus = Corpus.from_counts(sparse.vstack([counts, sparse.csr_array((1, counts.shape[1]))]))
    return corpus, np.append(classes, -2), clustering.scatter(corpus)


def test_each_subject_is_one_cluster_whatever_its_size(skewed):
    _, classes, result = skewed
    for subject in range(4):
        assert compute_jaccard(result.assignments == subject, classes == subject) > 0.9


def test_documents_that_fit_nothing_precede_the_wordless_cluster(skewed):
    _, classes, result = skewed
    remainder, wordless = result.clusters[-2:]
    assert (remainder.label, remainder.is_remainder, wordless.wordless) == ("Other", True, True)
    assert compute_jaccard(result.assignments == len(result.clusters) - 2, classes == -1) > 0.8


def test_only_the_dominant_subject_has_subgroups(skewed):
    *_, result = skewed
    first, *others = result.clusters
    assert len({subgroup.label for subgroup in first.subgroups}) == 6
    assert all(subgroup.terms for subgroup in first.subgroups)
    assert len(result.members(0, 1)) == first.subgroups[1].size
    assert not any(cluster.subgroups for cluster in others)


def test_an_explicit_count_gives_no_remainder_or_subgroups(skewed):
    result = clustering.scatter(skewed[0], 8)
    assert len(result.clusters) == 9
    assert not any(cluster.subgroups or cluster.is_remainder for cluster in result.clusters)


def test_describe_reproduces_subgroups_and_the_remainder(skewed):
    corpus, _, result = skewed
    described = clustering.describe(
        corpus,
        None,
        2 * result.assignments,
        subgroup_assignments=result.subgroup_assignments,
        remainder=2 * (len(result.clusters) - 2),
    )
    for actual, expected in zip(described.clusters, result.clusters, strict=True):
        assert (actual.card, actual.subgroups) == (expected.card, expected.subgroups)
        assert actual.is_remainder == expected.is_remainder


def test_describe_drops_incomplete_subgroups_and_rejects_invalid_ones(skewed):
    corpus = skewed[0]
    described = clustering.describe(corpus, range(3), [0, 0, 0], subgroup_assignments=[0, 1, -1])
    assert not described.clusters[0].subgroups and (described.subgroup_assignments == -1).all()
    with pytest.raises(ClusteringError, match="subgroup_assignments must have one integer, -1 or more"):
        clustering.describe(corpus, range(3), [0, 0, 0], subgroup_assignments=[0, 1])


@pytest.mark.parametrize("with_words", [True, False])
def test_a_dominant_subject_is_one_cluster_with_embeddings(with_words):
    counts, classes = generate_subject_counts([600, 200, 100, 60])
    result = clustering.scatter(
        Corpus.from_counts(counts), vectors=generate_vectors(classes), with_words=with_words
    )
    assert compute_jaccard(result.assignments == 0, classes == 0) > 0.9
    assert result.clusters[0].subgroups


def test_a_hierarchy_takes_its_breadth_from_the_subjects(skewed):
    corpus, classes, _ = skewed
    largest = clustering.build_hierarchy(corpus, breadth="auto", depth=2)[0]
    assert compute_jaccard(np.isin(np.arange(len(corpus)), largest.rows), classes == 0) > 0.9
    assert 2 <= len(largest.children) <= 12


def test_the_join_unites_the_parts_of_a_dominant_subject():
    texts = [f"excel {topic}" for topic in ("charts", "macros", "cells", "formulas", "sheets", "rows")]
    corpus = Corpus.from_texts([f"{text} question" for text in [*texts, "oracle tables"] for _ in range(10)])
    groups = list(np.arange(70).reshape(7, 10))
    assert len(join(common_words(corpus, groups), 2, 1)) == 7
    joined = join(find_join_words(corpus, groups), 2, 1)
    assert [(group.clusters, group.words) for group in joined] == [
        ((0, 1, 2, 3, 4, 5), ("excel",)),
        ((6,), ()),
    ]
    assert suggest_join_parameters(corpus, [], []) == (10, 4)


def test_the_suggested_join_unites_a_dominant_subject(skewed):
    corpus, classes, _ = skewed
    result = clustering.scatter(corpus, 8)
    groups = [result.members(index) for index in range(len(result.clusters))]
    word_lists = find_join_words(corpus, groups)
    joined = join(word_lists, *suggest_join_parameters(corpus, groups, word_lists))
    assert (
        max(compute_jaccard(np.isin(result.assignments, group.clusters), classes == 0) for group in joined)
        > 0.8
    )


@pytest.mark.parametrize("name", ["bbc", "stackoverflow"])
def test_the_first_cluster_of_a_skewed_sample_is_its_largest_class(name):
    get_shared_path(f"corpora/{name}.jsonl.gz")
    samples = [draw_sample(name, seed, is_skewed=True) for seed in range(5)]
    jaccards = [
        compute_jaccard(clustering.scatter(sample.build_corpus()).assignments == 0, sample.classes == 0)
        for sample in samples
    ]
    assert np.median(jaccards) > 0.7


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([1, 5, 30, 150, 400]), min_size=1, max_size=4),
    st.integers(0, 10),
    st.sampled_from([1, 1, 15]),
    st.sampled_from(["words", "both", "embeddings"]),
)
def test_automatic_scatters_are_consistent_in_any_row_order(sizes, outlier_count, smallest, source):
    counts, classes = generate_subject_counts(sizes, outlier_count)
    with_copies = np.append(np.arange(len(classes)), [0, 0])
    corpus, order = (
        Corpus.from_counts(counts[with_copies]),
        np.random.default_rng(0).permutation(len(with_copies)),
    )
    vectors = None if source == "words" else generate_vectors(classes)[with_copies]
    result, shuffled = (
        clustering.scatter(corpus, rows=rows, smallest=smallest, vectors=vectors, with_words=source == "both")
        for rows in (None, order)
    )
    assert np.array_equal(shuffled.assignments, result.assignments[order])
    assert np.array_equal(shuffled.subgroup_assignments, result.subgroup_assignments[order])
    assert result.assignments[0] == result.assignments[-1]

    subject_sizes = [cluster.size for cluster in result.clusters if not cluster.is_remainder]
    assert subject_sizes == sorted(subject_sizes, reverse=True) and 1 <= len(subject_sizes) <= 12
    assert not any(cluster.is_remainder for cluster in result.clusters[:-1])
    for index, cluster in enumerate(result.clusters):
        assert cluster.size == len(result.members(index)) >= min(smallest, len(corpus))
        subgroup_sizes = [subgroup.size for subgroup in cluster.subgroups]
        assert subgroup_sizes == sorted(subgroup_sizes, reverse=True) and len(subgroup_sizes) != 1
        expected = np.repeat(np.arange(len(subgroup_sizes)), subgroup_sizes) if subgroup_sizes else -1
        assert (np.sort(result.subgroup_assignments[result.assignments == index]) == expected).all()


def test_more_unrelated_subjects_than_clusters_give_the_maximum_count():
    rng = np.random.default_rng(0)
    columns = 30 * rng.integers(20, size=(3000, 1)) + rng.integers(30, size=(3000, 8))
    counts = sparse.csr_array((np.ones(columns.size), (np.repeat(np.arange(3000), 8), columns.ravel())))
    clusters = clustering.scatter(Corpus.from_counts(counts)).clusters
    assert sum(not cluster.is_remainder for cluster in clusters) == 12
