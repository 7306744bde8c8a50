import numpy as np
import pytest

from clustering import ClusteringError, Corpus
from clustering.explain import explain

TEXTS = [
    "Telescopes watch galaxies from Chile, says Zyzzyva, and funding comes from banks.",
    "A telescope found a galaxy.",
    "The galaxy outshone the telescope.",
    "Banks cut loans.",
    "Banks offer loans and funding.",
    "Strikers score goals.",
    "",
]
GROUPS = [[5], [0, 1, 2], [3, 4], [6]]


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_texts(TEXTS)


def test_the_words_are_those_shared_with_the_cluster_as_the_document_spells_them(corpus):
    explanation = explain(corpus, 0, GROUPS)
    assert explanation.cluster == 1
    assert {word.text for word in explanation.words} == {"Telescopes", "galaxies"}
    assert sum(word.weight for word in explanation.words) == pytest.approx(1)


def test_explanation_includes_runner_up_fit_and_words(corpus):
    explanation = explain(corpus, 0, GROUPS)
    assert explanation.runner_up == 2
    assert {word.text for word in explanation.runner_up_words} == {"banks", "funding"}
    assert 0 < explanation.runner_up_fit < explanation.fit < 1


def test_a_document_alone_fits_perfectly_and_has_no_runner_up(corpus):
    explanation = explain(corpus, 5, GROUPS)
    assert (explanation.fit, explanation.runner_up, explanation.runner_up_fit) == (pytest.approx(1), None, 0)
    assert explain(corpus, 5, [[5]]).fit == pytest.approx(1)


def test_a_wordless_document_has_no_reasons(corpus):
    explanation = explain(corpus, 6, GROUPS)
    assert (explanation.cluster, explanation.fit, explanation.words, explanation.runner_up) == (
        3,
        0,
        (),
        None,
    )
    assert explain(corpus, 6, [[6]]).words == ()


def test_the_order_of_the_rows_does_not_matter(corpus):
    assert explain(corpus, 0, [group[::-1] for group in GROUPS]) == explain(corpus, 0, GROUPS)


def test_counts_without_text_can_be_explained():
    corpus = Corpus.from_counts(np.array([[2, 1, 0], [1, 0, 0], [0, 1, 3]]), ["oak", "ash", "elm"])
    explanation = explain(corpus, 0, [[0, 1], [2]])
    assert ([word.text for word in explanation.words], explanation.runner_up) == (["oak"], 1)


def test_a_row_outside_all_groups_is_rejected(corpus):
    with pytest.raises(ClusteringError, match="in none of these clusters"):
        explain(corpus, 0, [[3, 4]])
