from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering import ClusteringError, Corpus
from clustering.join import Joined, join
from clustering.labels import common_words

# The five most common stems of each of the sixteen clusters in Table 7 of Boley's paper.
TABLE_7 = [
    line.split()
    for line in """affirm action people discrimin act
        employ action applic minor affirm
        busi capit develop fund loan
        busi capit financ fund financi
        inform system manag servic technologi
        industri research inform system engin
        system manufactur inform integr develop
        electron internet commerc busi web
        copyright right web internet advertis
        industri partnership inform program contact
        public manag personnel hb depart
        patent intellectu properti copyright inform
        employe union employ court right
        materi process engin manufactur develop
        technologi manufactur develop industri product
        personnel manag servic job feder""".splitlines()
]


def test_table_7_joins_its_third_and_fourth_clusters_and_no_others():
    groups = join(TABLE_7, k=5, l=3)
    assert [group for group in groups if len(group.clusters) > 1] == [
        Joined((2, 3), ("busi", "capit", "fund"))
    ]
    assert len(groups) == 15


def test_joins_are_closed_transitively():
    groups = join([["a", "b"], ["x", "y"], ["c", "d"], ["b", "c"]], k=2, l=1)
    assert [group.clusters for group in groups] == [(0, 2, 3), (1,)]
    assert set(groups[0].words) == {"b", "c"}
    assert groups[1].words == ()


def test_words_past_the_kth_do_not_count():
    word_lists = [["a", "b", "z"], ["c", "d", "z"]]
    assert len(join(word_lists, k=2, l=1)) == 2
    assert len(join(word_lists, k=3, l=1)) == 1


@pytest.mark.parametrize(
    ("k", "l", "parameter_name"),
    [
        (0, 1, "k"),
        (101, 1, "k"),
        (2.5, 1, "k"),
        ("5", 1, "k"),
        (True, 1, "k"),
        (5, 0, "l"),
        (5, 6, "l"),
        (5, None, "l"),
    ],
)
def test_the_error_names_the_invalid_parameter(k, l, parameter_name):
    with pytest.raises(ClusteringError, match=f"^{parameter_name}, "):
        join(TABLE_7, k, l)


@given(st.lists(st.lists(st.sampled_from("abcdefgh"), unique=True), max_size=7), st.integers(1, 6), st.data())
def test_groups_are_the_connected_components_of_the_pairwise_rule(word_lists, k, data):
    l = data.draw(st.integers(1, k))
    components = [{cluster} for cluster in range(len(word_lists))]
    for first, second in combinations(range(len(word_lists)), 2):
        if len(set(word_lists[first][:k]) & set(word_lists[second][:k])) >= l:
            merged = components[first] | components[second]
            components = [
                merged if cluster in merged else component for cluster, component in enumerate(components)
            ]
    assert [group.clusters for group in join(word_lists, k, l)] == sorted(
        {tuple(sorted(component)) for component in components}
    )


@pytest.fixture(scope="module")
def news_clusters():
    subjects = ["loans, loans, banks", "banks, banks, loan", "goals, goals, striker", "rain, rain, wind"]
    texts = [f"Agency, agency, agency said: {subject}." for subject in subjects for _ in range(3)]
    return Corpus.from_texts([*texts, ""]), [*np.arange(12).reshape(4, 3), np.array([12])]


def test_words_common_to_the_whole_set_are_left_out_by_default(news_clusters):
    word_lists = common_words(*news_clusters)
    assert word_lists == [["loans", "banks"], ["banks", "loans"], ["goals", "striker"], ["rain", "wind"], []]
    assert [group.clusters for group in join(word_lists, 2, 1)] == [(0, 1), (2,), (3,), (4,)]


def test_words_common_to_the_whole_set_can_be_kept(news_clusters):
    assert common_words(*news_clusters, count=2, keep_setwide=True)[2] == ["agency", "goals"]


def test_common_words_count_every_row_of_a_large_group():
    counts = np.zeros((4500, 3))
    counts[:2200, 0] = counts[2200:, 1] = counts[:5, 2] = 1
    corpus = Corpus.from_counts(counts, ["apples", "pears", "plums"])
    assert common_words(corpus, [np.arange(4500)]) == [["pears", "apples", "plums"]]


def test_rows_outside_the_corpus_are_rejected(news_clusters):
    with pytest.raises(ClusteringError, match="Rows must be"):
        common_words(news_clusters[0], [np.array([0, -1])])


def test_no_clusters_have_no_words_and_no_joins(news_clusters):
    assert common_words(news_clusters[0], []) == []
    assert join([]) == []
