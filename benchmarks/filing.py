"""Classification coverage, accuracy and calibration, and detection of classes missing from the tree."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from benchmarks import datasets, peers
from benchmarks.report import measure_cpu_time, print_table
from clustering.classification import NO_TOPIC, NovelCluster, TopicClassifier, find_novel_clusters
from clustering.scattering.hierarchy import Branch, build_hierarchy

PROBABILITY_BINS = (0.5, 0.7, 0.8, 0.9, 0.97, 1.0)
BATCHES_PER_KIND = 10
_MAX_MISASSIGNED_FRACTION = 0.15


def _split_train_test(name: str, seed: int) -> tuple[Any, Any, Any]:
    """Return the class indices, the training rows and the test rows of a random equal split."""
    classes = np.unique(datasets.load_classes(name), return_inverse=True)[1]
    order = np.random.default_rng(seed).permutation(len(classes))
    return classes, order[: len(order) // 2], order[len(order) // 2 :]


@cache
def _create_classifier(name: str) -> TopicClassifier:
    """Return one classifier per corpus, so that its clusters are reused. Each `fit` replaces the last."""
    return TopicClassifier(datasets.load_corpus(name))


def _train_classifier(name: str, classes: Any, train_rows: Any, parents: Any = None) -> TopicClassifier:
    count = classes.max() + 1 if parents is None else len(parents)
    return _create_classifier(name).fit(
        examples=[train_rows[classes[train_rows] == class_index] for class_index in range(count)],
        parents=parents,
    )


def _measure_classification(name: str, seed: int, parent_field: str = "") -> list[object]:
    classes, train_rows, test_rows = _split_train_test(name, seed)
    parents = None
    if parent_field:
        parent_classes = np.unique(datasets.load_classes(name, parent_field), return_inverse=True)[1]
        parents = np.full(classes.max() + parent_classes.max() + 2, NO_TOPIC)
        parents[classes] = classes.max() + 1 + parent_classes
    classifier = _train_classifier(name, classes, train_rows, parents)
    predictions = classifier.suggest(test_rows)
    is_assigned, probabilities = predictions.topics != NO_TOPIC, predictions.probabilities[:, 0]
    is_correct = (classifier.paths[classes[test_rows]] == predictions.topics[:, None]).any(axis=1)
    is_top_correct = predictions.suggestions[:, 0] == classes[test_rows]
    bins = [(probabilities > low) & (probabilities <= high) for low, high in pairwise(PROBABILITY_BINS)]
    calibration = [
        f"{probabilities[bin_mask].mean():.2f} → {is_top_correct[bin_mask].mean():.2f}" for bin_mask in bins
    ]
    return [
        f"{name}, under its {parent_field}s" if parent_field else name,
        float(is_assigned.mean()),
        float(is_correct[is_assigned].mean()),
        *calibration,
    ]


def _compare_with_svm(name: str, seed: int) -> list[object]:
    """Compare with an SVM at equal coverage, which assigns the rows with the largest margins."""
    classes, train_rows, test_rows = _split_train_test(name, seed)
    counts = datasets.load_corpus(name).counts

    def run_classifier() -> Any:
        _create_classifier.cache_clear()
        classifier = _train_classifier(name, classes, train_rows)
        return classifier.suggest(test_rows).topics

    def run_svm() -> tuple[Any, Any]:
        vectors = peers.compute_tfidf(counts)
        model = LinearSVC(random_state=0).fit(vectors[train_rows], classes[train_rows])
        scores = model.decision_function(vectors[test_rows])
        return model.classes_[scores.argmax(axis=1)], np.diff(np.sort(scores)[:, -2:])[:, 0]

    (seconds, topics), (svm_seconds, (svm_labels, margins)) = (
        measure_cpu_time(run_classifier),
        measure_cpu_time(run_svm),
    )
    is_assigned = topics != NO_TOPIC
    most_confident = np.argsort(-margins)[: is_assigned.sum()]
    accuracies = (
        (topics == classes[test_rows])[is_assigned].mean(),
        (svm_labels == classes[test_rows])[most_confident].mean(),
    )
    return [name, *map(float, (is_assigned.mean(), *accuracies)), seconds, svm_seconds]


def _train_on_hierarchy(name: str, rows: Any) -> TopicClassifier:
    members, parents = [], []

    def add_branches(branches: Iterable[Branch], parent: int) -> None:
        for branch in branches:
            members.append(branch.rows[:0] if branch.children else branch.rows)
            parents.append(parent)
            add_branches(branch.children, len(parents) - 1)

    add_branches(build_hierarchy(datasets.load_corpus(name), rows=np.sort(rows)), NO_TOPIC)
    return _create_classifier(name).fit(examples=members, parents=parents)


def _find_withheld(rows: Any, novel_clusters: list[NovelCluster]) -> Any:
    return np.isin(
        rows, [row for cluster in novel_clusters for row in (*cluster.rows, *cluster.borderline_rows)]
    )


def _measure_drift(name: str) -> list[object]:
    """File the publisher's test set, which is later than its training set and has no other classes."""
    classes = np.unique(datasets.load_classes(name), return_inverse=True)[1]
    is_train = datasets.load_classes(name, "split") == "train"
    classifier, rows = _train_classifier(name, classes, np.flatnonzero(is_train)), np.flatnonzero(~is_train)
    predictions = classifier.suggest(rows)
    novel_clusters = find_novel_clusters(classifier, rows, predictions)
    is_assigned = predictions.topics != NO_TOPIC
    is_filed = is_assigned & ~_find_withheld(rows, novel_clusters)
    precision = (predictions.topics == classes[rows])[is_filed].mean()
    return [name, len(novel_clusters), *map(float, (is_assigned.mean(), is_filed.mean(), precision))]


def _measure_held_out_class(name: str, seed: int, drafted: bool) -> list[object]:
    classes, train_rows, test_rows = _split_train_test(name, seed)
    detected_count, recalls, purities, misassigned_fractions = 0, [], [], []
    withheld_fractions = []
    for held_out_class in range(classes.max() + 1):
        remaining_rows = train_rows[classes[train_rows] != held_out_class]
        classifier = (
            _train_on_hierarchy(name, remaining_rows)
            if drafted
            else _train_classifier(name, classes, remaining_rows)
        )
        predictions, is_held_out = (
            classifier.suggest(test_rows),
            classes[test_rows] == held_out_class,
        )
        novel_clusters = find_novel_clusters(classifier, test_rows, predictions)
        is_assigned, is_withheld = predictions.topics != NO_TOPIC, _find_withheld(test_rows, novel_clusters)
        misassigned_fractions.append((is_assigned & ~is_withheld)[is_held_out].mean())
        withheld_fractions.append((is_assigned & is_withheld)[~is_held_out].mean())
        for novel_cluster in novel_clusters:
            overlap_count = (classes[novel_cluster.rows] == held_out_class).sum()
            if overlap_count > is_held_out.sum() / 2 and overlap_count > len(novel_cluster.rows) / 2:
                detected_count += 1
                recalls.append(overlap_count / is_held_out.sum())
                purities.append(overlap_count / len(novel_cluster.rows))
    return [
        f"{name}, drafted" if drafted else name,
        f"{detected_count} of {classes.max() + 1}",
        *(float(np.median(values)) for values in (recalls, purities, misassigned_fractions)),
        float(max(misassigned_fractions)),
        sum(fraction > _MAX_MISASSIGNED_FRACTION for fraction in misassigned_fractions),
        float(np.median(withheld_fractions)),
    ]


def _iter_known_class_batches(classes: Any, test_rows: Any) -> Iterator[tuple[str, Any]]:
    """Yield random batches of several sizes, and batches from only one or two known classes."""
    rng = np.random.default_rng(0)
    for _ in range(BATCHES_PER_KIND):
        shuffled = rng.permutation(test_rows)
        yield from (("random", shuffled[:size]) for size in (200, 1000, 3000))
        for count in (1, 2):
            yield "narrow", shuffled[np.isin(classes[shuffled], classes[shuffled[:count]])][:1000]


def _count_false_proposals(name: str, seed: int, drafted: bool) -> list[object]:
    classes, train_rows, test_rows = _split_train_test(name, seed)
    classifier = (
        _train_on_hierarchy(name, train_rows) if drafted else _train_classifier(name, classes, train_rows)
    )
    false_positives: dict[str, list[bool]] = {"random": [], "narrow": []}
    for kind, rows in _iter_known_class_batches(classes, test_rows):
        false_positives[kind].append(bool(find_novel_clusters(classifier, rows, classifier.suggest(rows))))
    return [
        f"{name}, drafted" if drafted else name,
        *(f"{sum(values)} of {len(values)}" for values in false_positives.values()),
    ]


def run_benchmark(seed: int = 7) -> None:
    names = ["20newsgroups", "reuters-single", "bbc", "arxiv-100k"]
    print_table(
        "Filing half of a collection into a tree of the other half's labels (confidence said → share right)",
        [
            "Collection",
            "Filed",
            "Rightly",
            *(f"{low:.0%}–{high:.0%}" for low, high in pairwise(PROBABILITY_BINS)),
        ],
        (
            _measure_classification(name, seed, parent_field)
            for name, parent_field in [*((name, "") for name in names), ("arxiv-100k", "group")]
        ),
    )
    print_table(
        "The same against a linear SVM that files as many",
        ["Collection", "Filed", "Rightly", "The SVM", "Our seconds", "The SVM's"],
        (_compare_with_svm(name, seed) for name in names),
    )
    print_table(
        "One class left out of the tree, arriving with the other half (medians over the classes)",
        [
            "Collection",
            "Came back",
            "Share of the class held",
            "Purity",
            "Share filed elsewhere",
            "At worst",
            "Classes over 15%",
            "Share of the others held back",
        ],
        (
            _measure_held_out_class(name, seed, drafted)
            for drafted in (False, True)
            for name in ("bbc", "20newsgroups")
        ),
    )
    print_table(
        "False proposals in batches with no new subject",
        ["Collection", "Random batches", "Batches from one or two topics"],
        (_count_false_proposals(name, seed, drafted) for drafted in (False, True) for name in names),
    )
    print_table(
        "Later documents of the same classes",
        ["Collection", "Proposals", "Confident", "Filed", "Rightly"],
        map(_measure_drift, names[:2]),
    )
