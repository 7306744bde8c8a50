"""Cards against the c-TF-IDF terms of BERTopic, on the same clusters."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import clustering
from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table
from clustering.labels import build_cards

CORPORA = ("bbc", "20newsgroups", "reuters-single", "stackoverflow", "acl-anthology", "arxiv-100k")
TERM_COUNT = 8


def run_benchmark() -> None:
    rows = []
    for name in CORPORA:
        corpus, texts = datasets.load_corpus(name), datasets.load_texts(name)
        top = clustering.scatter(corpus, 8)
        for level, result in (("top", top), ("largest", clustering.scatter(corpus, 8, rows=top.members(0)))):
            groups = [result.members(n) for n, cluster in enumerate(result.clusters) if not cluster.wordless]
            groups = [group[np.argsort(corpus.hashes[group])] for group in groups]
            our_time, cards = measure_cpu_time(
                partial(build_cards, corpus, groups, [len(group) for group in groups]), 5
            )
            baseline_time, baseline_terms = measure_cpu_time(
                partial(compute_class_tfidf_terms, texts, groups)
            )
            our_terms = [[term.text for term in card.terms] for card in cards]
            scores = zip(
                score_terms(corpus, groups, our_terms),
                score_terms(corpus, groups, baseline_terms),
                strict=True,
            )
            cells = [f"{our_score:.2f} / {baseline_score:.2f}" for our_score, baseline_score in scores]
            rows.append([name, level, *cells, f"{our_time * 1000:.0f} / {baseline_time * 1000:.0f}"])
    header = ["Corpus", "Set", "Distinctive", "Precision", "Repeated", "ms"]
    print_table("Terms on eight cards, ours / c-TF-IDF", header, rows)


def compute_class_tfidf_terms(texts: Sequence[str], groups: Sequence[Any]) -> list[list[str]]:
    """Return each group's top terms by BERTopic's c-TF-IDF, without English stop words.

    The weight is tf × log(1 + mean words per cluster / term frequency over all clusters).
    """
    vectoriser = CountVectorizer(stop_words="english")
    counts = vectoriser.fit_transform(" ".join(texts[row] for row in group) for group in groups).toarray()
    weights = counts * np.log(1 + counts.sum(axis=1).mean() / counts.sum(axis=0))
    return [vectoriser.get_feature_names_out()[np.argsort(-row)[:TERM_COUNT]].tolist() for row in weights]


def score_terms(
    corpus: clustering.Corpus, groups: Sequence[Any], terms: list[list[str]]
) -> tuple[float, ...]:
    """Return the mean distinctiveness, precision and repetition rate of `terms`.

    A document matches a term if it has all its stems. A term is distinctive if it matches twice as often
    inside its cluster as outside, and repeated if an earlier term of the card has the same stems.
    """
    clusters = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    occurrences = (corpus.counts[np.concatenate(groups)] > 0).tocsc()
    scores = []
    for cluster, cluster_terms in enumerate(terms):
        stems = [tuple(row.nonzero()[0]) for row in corpus.vectorize(cluster_terms).toarray()]
        for position, term in enumerate(stems):
            if term:  # numbers and our own stop words have no stem to count
                has_term = occurrences[:, list(term)].sum(axis=1) == len(term)
                inside, outside = has_term[clusters == cluster], has_term[clusters != cluster]
                precision = inside.sum() / max(has_term.sum(), 1)
                scores.append((inside.mean() >= 2 * outside.mean(), precision, term in stems[:position]))
    return tuple(np.mean(scores, axis=0))
