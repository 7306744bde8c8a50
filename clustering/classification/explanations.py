"""The words behind a topic and behind a prediction."""

from itertools import islice

import numpy as np

from clustering.classification.documents import DocumentVectorizer
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.vectors.matrix import replace_data


def compute_word_weights(term_sums: Sparse, background: Floats) -> Sparse:
    """Return how distinctive each term is of each row of `term_sums`, shape (n_topics, n_terms).

    `background`, shape (n_terms,), is the sum of the unlabelled documents' vectors.
    """
    rates = term_sums.data / np.repeat(term_sums.sum(axis=1), np.diff(term_sums.indptr))
    background_rates = (background[term_sums.indices] + 1) / (background.sum() + len(background) ** 0.5)
    weights = replace_data(term_sums, np.sqrt(rates) * np.log(np.maximum(rates / background_rates, 1.01)))
    weights.sort_indices()
    return weights


def select_top_words(vectorizer: DocumentVectorizer, scores: Sparse, max_word_count: int) -> list[list[str]]:
    """Return the spellings of the `max_word_count` highest positive `scores` of each row, best first."""
    entry_rows = np.repeat(np.arange(scores.shape[0]), np.diff(scores.indptr))
    order = np.argsort(entry_rows - scores.data / (2 * np.float64(scores.data.max(initial=1e-9))))
    ranks = np.arange(len(order)) - scores.indptr[entry_rows]
    kept = order[(ranks < max_word_count) & (scores.data[order] > 0)]
    words = iter(vectorizer.corpus.get_spellings(vectorizer.term_vectorizer.terms[scores.indices[kept]]))
    word_counts = np.bincount(entry_rows[kept], minlength=scores.shape[0])
    return [list(islice(words, word_count)) for word_count in word_counts.tolist()]


def compute_contributions(word_weights: Sparse, vectors: Sparse, topics: Integers) -> Sparse:
    """Return each row of `vectors` multiplied by the `word_weights` of its entry in `topics`."""
    if not (vectors.nnz and word_weights.nnz):
        return replace_data(vectors, np.zeros_like(vectors.data))
    # SciPy's indexing scans a whole row for each entry unless there are many entries.
    topic_count, term_count = word_weights.shape
    keys = np.repeat(np.arange(topic_count) * term_count, np.diff(word_weights.indptr)) + word_weights.indices
    queries = np.repeat(topics * term_count, np.diff(vectors.indptr)) + vectors.indices
    entries = np.searchsorted(keys, queries).clip(max=len(keys) - 1)
    return replace_data(vectors, vectors.data * word_weights.data[entries] * (keys[entries] == queries))
