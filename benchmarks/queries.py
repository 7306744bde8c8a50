"""Generated Boolean queries for clusters, compared with the best OR of their label terms."""

from statistics import mean, median

import numpy as np

import clustering
from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table
from clustering.boolean_query import BooleanQuery, build_boolean_queries, evaluate_query
from clustering.search import Searcher

CORPORA = ("bbc", "20newsgroups", "stackoverflow", "german-news", "chinese-headlines", "arxiv-100k")


def _compute_f1(query: BooleanQuery) -> float:
    return 2 * query.members_found / (query.found + query.members)


def _compute_best_or_f1(searcher: Searcher, terms: list[str], members: np.ndarray) -> float:
    """Return the best F1 of an OR over any prefix of `terms`."""
    texts = (" OR ".join(f'"{term}"' for term in terms[:count]) for count in range(1, len(terms) + 1))
    return max(_compute_f1(evaluate_query(searcher, text, members)) for text in texts)


def _measure_corpus(name: str) -> list[object]:
    corpus = datasets.load_corpus(name)
    searcher, result = Searcher.build(corpus), clustering.scatter(corpus, clusters=8)
    is_training = np.random.default_rng(0).random(len(corpus)) < 0.5
    seconds, queries, held_out_scores, baseline_scores = [], [], [], []
    for index, cluster in enumerate(result.clusters[:8]):
        members = np.flatnonzero(result.assignments == index)
        elapsed, generated = measure_cpu_time(
            lambda members=members: build_boolean_queries(searcher, members)
        )
        seconds.append(elapsed)
        queries.append(generated["balanced"])
        trained_query = build_boolean_queries(searcher, members, np.flatnonzero(is_training))["balanced"]
        held_out_scores.append(
            _compute_f1(evaluate_query(searcher, trained_query.text, members, np.flatnonzero(~is_training)))
        )
        baseline_scores.append(_compute_best_or_f1(searcher, list(cluster.terms), members))
    return [
        name,
        mean(query.precision for query in queries),
        mean(query.recall for query in queries),
        mean(map(_compute_f1, queries)),
        mean(held_out_scores),
        mean(baseline_scores),
        median(seconds),
    ]


def run_benchmark() -> None:
    print_table(
        "The balanced query of each of 8 clusters (means; seconds for all three kinds of query)",
        ["Corpus", "Precision", "Recall", "F1", "F1 on an unseen half", "F1 of the card's terms", "Seconds"],
        map(_measure_corpus, CORPORA),
    )
