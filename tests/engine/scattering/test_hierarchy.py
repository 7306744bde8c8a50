import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import clustering
from clustering.labels.headings import choose_headings, find_heading_candidates
from clustering.scattering import hierarchy
from clustering.scattering.grouping import compute_fragmentation, find_natural_groups, group_clusters
from tests.engine.factories import generate_topic_corpus, generate_topic_counts, is_same_partition


@settings(max_examples=15)
@given(
    st.integers(1, 6),
    st.integers(1, 3),
    st.integers(1, 50),
    st.sampled_from(["polished", "agglomerative", "pddp"]),
)
def test_a_hierarchy_respects_its_limits_and_contains_every_document(
    breadth, depth, min_cluster_size, method
):
    corpus, reports = generate_topic_corpus(100, topic_count=3)[0], []
    roots = clustering.build_hierarchy(
        corpus,
        breadth,
        depth,
        min_cluster_size,
        progress=lambda *report: reports.append(report),
        method=method,
    )
    assert sorted(np.concatenate([root.rows for root in roots])) == [*range(100)]
    assert reports[-1] == (100, 100) and len(roots) <= breadth
    for level, branch in (pair for root in roots for pair in root.walk()):
        assert level < depth and branch.cluster.size == len(branch.rows) >= min_cluster_size
        if branch.children:
            assert 2 <= len(branch.children) <= breadth
            assert sorted(np.concatenate([child.rows for child in branch.children])) == sorted(branch.rows)


def test_subtopics_are_found_inside_topics():
    (coarse_counts, topics), (fine_counts, subtopics) = (
        generate_topic_counts(240, 2, document_length=40),
        generate_topic_counts(240, 4, seed=1),
    )
    roots = clustering.build_hierarchy(
        clustering.Corpus.from_counts(sparse.hstack([coarse_counts, fine_counts])), 2, 2
    )
    assert [len(set(topics[root.rows])) for root in roots] == [1, 1]
    for root in roots:
        assert is_same_partition(np.isin(root.rows, root.children[0].rows), subtopics[root.rows])


def test_copies_and_wordless_documents_are_not_divided():
    corpus = clustering.Corpus.from_texts(["ripe apples"] * 9 + [""] * 9)
    roots = clustering.build_hierarchy(corpus, smallest=2)
    assert [(root.cluster.wordless, root.children) for root in roots] == [(False, ()), (True, ())]
    with pytest.raises(clustering.ClusteringError, match="depth"):
        clustering.build_hierarchy(corpus, depth=0)


@given(st.integers(2, 5), st.integers(1, 5), st.integers(0, 99))
def test_similar_clusters_are_grouped_within_the_size_limit(group_count, max_group_size, seed):
    rng = np.random.default_rng(seed)
    expected_labels = rng.permutation(group_count * max_group_size) % group_count
    labels = group_clusters(
        (np.eye(group_count)[expected_labels] + 0.05 * rng.random((len(expected_labels), group_count))),
        group_count,
        max_group_size,
    )
    assert is_same_partition(labels, expected_labels)
    random_labels = group_clusters(
        rng.random((group_count * max_group_size - 1, 9)), group_count, max_group_size
    )
    assert np.bincount(random_labels).max() <= max_group_size


def test_bottom_up_construction_keeps_fine_topics_intact(monkeypatch):
    monkeypatch.setattr(hierarchy, "_MAX_FRAGMENTATION", -1)
    counts, subjects = generate_topic_counts(1300, 13)
    roots = clustering.build_hierarchy(clustering.Corpus.from_counts(counts), 4, 2)
    leaves = [branch for root in roots for _, branch in root.walk() if not branch.children]
    assert len(roots) == 4 and all(len(root.children) in (0, 2, 3, 4) for root in roots)
    assert sorted(np.concatenate([leaf.rows for leaf in leaves])) == [*range(1300)]
    intact_leaves = [leaf for leaf in leaves if len(set(subjects[leaf.rows])) == 1 and len(leaf.rows) == 100]
    assert len(intact_leaves) >= 10
    assert compute_fragmentation(np.array([0, 0, 0, 1, 1]), np.array([0, 0, 0, 0, 1])) == pytest.approx(0.2)


def test_headings_are_complete_phrases_from_titles():
    ending = "It is of the " * 5 + "best accuracy."
    texts = [f"{n}: {'on question answering' if n % 2 else 'on answering'}. {ending}" for n in range(20)]
    texts += [f"{n}: {'on rivers' if n % 2 else 'on lakes'}." for n in range(20)]
    corpus = clustering.Corpus.from_texts(texts, keep_boilerplate=True)
    headings = find_heading_candidates(corpus, [np.arange(20), np.arange(20, 40)], [20, 20])
    first, second = (card.label.lower() for card in choose_headings(headings, set()))
    assert first == "question answering" and sorted(second.split(" and ")) == ["lakes", "rivers"]


@pytest.mark.parametrize("sizes", [(12, 7, 5), (4, 4, 5, 5, 6, 8)])
def test_natural_groups_take_their_count_and_sizes_from_the_data(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    sums = np.eye(len(sizes), 40)[labels] + 0.05 * np.random.default_rng(0).random((len(labels), 40))
    assert is_same_partition(find_natural_groups(sums), labels)


def test_an_automatic_breadth_builds_bottom_up_rather_than_leave_a_dominant_leaf(monkeypatch):
    def partition_unevenly(counts, rows, hashes, cluster_count, *arguments):
        if cluster_count != "auto":
            return partition_rows(counts, rows, hashes, cluster_count, *arguments)
        return hierarchy.Partition((np.arange(len(rows)) < 100).astype(int), np.ones(len(rows)))

    partition_rows = hierarchy.partition_rows
    monkeypatch.setattr(hierarchy, "partition_rows", partition_unevenly)
    monkeypatch.setattr(hierarchy, "_MIN_AUTO_BOTTOM_UP_ROW_COUNT", 0)
    roots = clustering.build_hierarchy(
        clustering.Corpus.from_counts(generate_topic_counts(1300, 10)[0]), "auto", 2, 5
    )
    assert [len(leaf.rows) for root in roots for leaf in root.children] == [130] * 10
