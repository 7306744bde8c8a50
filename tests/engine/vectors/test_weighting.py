import numpy as np
import pytest
from scipy import sparse

from clustering import Options
from clustering.vectors.matrix import normalize_rows
from clustering.vectors.weighting import TermVectorizer

COUNTS = np.array([[3, 1, 0, 0, 1], [0, 1, 1, 0, 0], [1, 0, 0, 300, 2], [0, 1, 0, 0, 0]], np.float32)
MATRIX, ROWS, DOCUMENT_FREQUENCIES = sparse.csr_array(COUNTS), np.arange(4), (COUNTS > 0).sum(axis=0)
FORMULAS = {
    "norm": COUNTS,
    "tfc": COUNTS * np.log(4 / DOCUMENT_FREQUENCIES),
    "nfc": (1 + COUNTS / COUNTS.max(axis=1, keepdims=True)) / 2 * np.log2(4 / DOCUMENT_FREQUENCIES),
    "log-tfidf": (COUNTS > 0) * (1 + np.log(COUNTS.clip(1))) * np.log(5 / DOCUMENT_FREQUENCIES),
}


@pytest.mark.parametrize("weighting", FORMULAS)
def test_each_weighting_follows_its_formula_and_stays_sparse(weighting):
    vectorizer = TermVectorizer.fit(MATRIX, ROWS, Options(method="pddp", weighting=weighting))
    vectors, expected = (
        vectorizer.transform(MATRIX, ROWS),
        normalize_rows(FORMULAS[weighting])[:, vectorizer.terms],
    )
    assert vectors.stored.nnz == MATRIX.nnz
    assert vectors.multiply(np.eye(5)) == pytest.approx(expected, abs=1e-6)
    assert vectors.combine_rows(np.eye(4)) == pytest.approx(expected, abs=1e-6)
    mean = expected.mean(axis=0)
    assert vectors.compute_scatter(mean) == pytest.approx(np.linalg.norm(expected - mean), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ({"repeated_words": True}, [0, 3, 4]),
        ({"top_words": 1}, [0, 1, 2, 3]),
        ({"top_words": 1, "repeated_words": True}, [0, 3]),
        ({"top_words": 10**30}, [0, 1, 2, 3, 4]),
    ],
)
def test_pruning_keeps_the_words_that_table_three_describes(options, terms):
    assert sorted(TermVectorizer.fit(MATRIX, ROWS, Options(**options)).terms) == terms


def test_idf_is_computed_from_the_selected_rows():
    vectorizer = TermVectorizer.fit(MATRIX, np.array([1, 3]), Options(weighting="tfc"))
    assert vectorizer.terms.tolist() == [1, 2]
    assert vectorizer.idf[:2] == pytest.approx([0, np.log(2)])
