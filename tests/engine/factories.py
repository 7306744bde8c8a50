"""Synthetic corpora with known topics."""

import numpy as np
from scipy import sparse

import clustering


def generate_topic_counts(document_count=120, topic_count=4, seed=0, words_per_topic=30, document_length=25):
    """Return counts and classes. Two thirds of each document's words are topical; the rest are shared."""
    rng = np.random.default_rng(seed)
    classes = np.arange(document_count) % topic_count
    vocabularies = np.where(
        rng.random((document_count, document_length)) < 2 / 3, classes[:, None], topic_count
    )
    columns = vocabularies * words_per_topic + rng.integers(
        words_per_topic, size=(document_count, document_length)
    )
    entries = (
        np.ones(document_count * document_length),
        (np.repeat(np.arange(document_count), document_length), columns.ravel()),
    )
    return sparse.csr_array(entries, shape=(document_count, (topic_count + 1) * words_per_topic)), classes


def generate_topic_corpus(*arguments, **keywords):
    counts, classes = generate_topic_counts(*arguments, **keywords)
    return clustering.Corpus.from_counts(counts), classes


def is_same_partition(first, second):
    pairs = set(zip(first, second, strict=True))
    return len(pairs) == len(set(first)) == len(set(second))
