"""How far clusters follow the form of a record, rather than its subject.

The measure is the correlation ratio: the standard deviation of a property's share between the clusters, over
its standard deviation between documents. It is 0 if every cluster has the same share, and 1 if the clusters
separate the documents with the property.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

import clustering
from benchmarks import datasets
from benchmarks.report import print_table

_MAX_TRUNCATED_SIZE = 6000


def run_benchmark() -> None:
    print_table(
        "acl-anthology",
        ["Scatter", "Having an abstract", "Not in English", "Lowest share of abstracts", "Highest"],
        _iterate_catalogue_rows(),
    )
    print_table(
        "A random half of the documents cut to their titles",
        ["Corpus", "Having a text", "NMI with the classes"],
        [_score_truncated("bbc", "label"), _score_truncated("arxiv-100k", "group")],
    )


def compute_correlation_ratio(labels: Any, has_property: Any) -> float:
    shares = np.bincount(labels, has_property) / np.maximum(np.bincount(labels), 1)
    return float(shares[labels].std() / has_property.std())


def _iterate_catalogue_rows() -> Iterator[list[object]]:
    corpus = datasets.load_corpus("acl-anthology")
    has_abstract = np.array([bool(record["text"]) for record in datasets.load_records("acl-anthology")])
    is_foreign = corpus.languages != corpus.language_names.index("en")
    for count in ("auto", 8):
        result = clustering.scatter(corpus, count)
        subjects = [
            index
            for index, cluster in enumerate(result.clusters)
            if not (cluster.is_remainder or cluster.wordless)
        ]
        rows = np.flatnonzero(np.isin(result.assignments, subjects))
        shares = [float(has_abstract[result.members(index)].mean()) for index in subjects]
        ratios = [
            compute_correlation_ratio(result.assignments[rows], flags[rows])
            for flags in (has_abstract, is_foreign)
        ]
        yield [f"clusters={count}", *ratios, min(shares), max(shares)]


def _score_truncated(name: str, class_field: str) -> list[object]:
    records = datasets.load_records(name)[:_MAX_TRUNCATED_SIZE]
    classes = datasets.load_classes(name, class_field)[:_MAX_TRUNCATED_SIZE]
    has_text = np.random.default_rng(100).random(len(records)) < 0.5
    corpus = clustering.Corpus.from_texts(
        f"{record['title']}\n\n{record['text'] if is_kept else ''}"
        for record, is_kept in zip(records, has_text, strict=True)
    )
    labels = clustering.scatter(corpus, 8).assignments
    return [name, compute_correlation_ratio(labels, has_text), normalized_mutual_info_score(classes, labels)]
