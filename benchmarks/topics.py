"""The topic classifier from headings, from three examples a class, and with several labels against Annif.

Set ANNIF_PYTHON to an interpreter that has `annif[omikuji,fasttext]` to include Annif.
"""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table
from benchmarks.topic_priors import TRAINING_NAMES, Task, collect_tasks, fit_priors
from benchmarks.topic_samples import (
    OTHER_NAMES,
    SCHEME_NAMES,
    build_membership,
    load_labelled_corpus,
    load_scheme,
)
from clustering import Corpus, TopicClassifier, embedding
from clustering.classification.priors import load_priors

_ANNIF_BACKENDS = ("omikuji", "svc", "fasttext", "tfidf", "mllm")
_MIN_BIN_SIZE = 30
_ARXIV_TRAIN_SIZE, _ARXIV_TEST_SIZE = 4000, 1000


def _measure_few_labels(name: str, tasks_by_prior: dict[str, list[Task]]) -> list[object]:
    """Score the corpus `name` with priors that were not fitted to it, nor to another from its source."""
    source, priors = name.split("-")[0], {}
    if name in TRAINING_NAMES:
        priors = fit_priors(
            {
                prior_name: [task for task in tasks if not task.name.startswith(source)]
                for prior_name, tasks in tasks_by_prior.items()
                if prior_name in ("headings", "examples", "headings with embeddings")
            }
        )
    labelled = load_labelled_corpus(name)
    classes, classifier = labelled.sample.classes, TopicClassifier(labelled.corpus)

    def score(candidate: TopicClassifier, is_scored: Any = slice(None)) -> tuple[Any, Any]:
        is_correct = candidate.predict() == classes
        return is_correct[is_scored], candidate.predict_proba().max(axis=1)[is_scored]

    with patch.dict(load_priors(), priors):
        from_headings, from_examples = score(classifier.fit(labelled.headings)), []
        for rng in map(np.random.default_rng, range(3)):
            examples = [rng.permutation(np.flatnonzero(is_member))[:3] for is_member in labelled.membership.T]
            is_scored = ~np.isin(np.arange(len(classes)), np.concatenate(examples))
            from_examples.append(score(classifier.fit(examples=examples), is_scored))
        embedded: list[object] = ["–", "–"]
        if name in SCHEME_NAMES:
            classifier = TopicClassifier(labelled.corpus, labelled.sample.load_vectors())
            embedded = [
                float(score(classifier.fit(labelled.headings, heading_vectors=vectors))[0].mean())
                for vectors in (None, embedding.load_model(embedding.ENGLISH).documents(labelled.headings))
            ]
    return [name, *_summarize(*from_headings), *embedded, *_summarize(*np.hstack(from_examples))]


def _summarize(is_correct: Any, probabilities: Any) -> tuple[float, str]:
    """Return the accuracy, and the accuracy and share of the documents with a probability near 90%."""
    is_near = np.abs(probabilities - 0.9) < 0.05
    calibration = "–"
    if is_near.sum() >= _MIN_BIN_SIZE:
        calibration = f"{is_correct[is_near].mean():.0%} (of {is_near.mean():.0%})"
    return float(is_correct.mean()), calibration


def _score_labels(is_default: Any, scores: Any, membership: Any) -> tuple[float, float]:
    """Return the micro-F1 of `is_default`, and of `scores` at the threshold that is best for the test set."""

    def compute_f1(is_assigned: Any) -> float:
        return float(2 * (is_assigned & membership).sum() / (is_assigned.sum() + membership.sum()))

    return compute_f1(is_default), max(compute_f1(scores >= percent / 100) for percent in range(1, 100))


def _compare_with_annif(name: str) -> Iterator[list[object]]:
    records = datasets.load_records(name)
    if name == "arxiv-100k":
        records = records[: _ARXIV_TRAIN_SIZE + _ARXIV_TEST_SIZE]
    is_train = np.array(
        [
            record["split"] == "train" if "split" in record else row < _ARXIV_TRAIN_SIZE
            for row, record in enumerate(records)
        ]
    )
    texts = [" ".join(f"{record['title']}. {record['text']}".split()) for record in records]
    labels, membership = build_membership([record["labels"] for record in records])
    examples = [np.flatnonzero(is_member & is_train) for is_member in membership.T]
    seconds, classifier = measure_cpu_time(
        lambda: TopicClassifier(Corpus.from_texts(texts), rows=is_train).fit(examples=examples)
    )
    is_assigned, scores = classifier.assign(~is_train).toarray() > 0, classifier.predict_proba(~is_train)
    yield [name, "Ours", *_score_labels(is_assigned, scores, membership[~is_train]), seconds]
    if not (python := os.environ.get("ANNIF_PYTHON")):
        return
    headings = load_scheme("reuters-single") | load_scheme("arxiv-100k")  # MLLM matches these in the text.
    files = {
        "vocabulary.tsv": [
            f"<urn:label:{index}>\t{headings.get(label, label)}" for index, label in enumerate(labels)
        ],
        "train.tsv": [
            f"{texts[row]}\t" + " ".join(f"<urn:label:{index}>" for index in np.flatnonzero(membership[row]))
            for row in np.flatnonzero(is_train)
        ],
        "test.txt": [texts[row] for row in np.flatnonzero(~is_train)],
    }
    with TemporaryDirectory() as directory:
        for filename, lines in files.items():
            Path(directory, filename).write_text("\n".join(lines), "utf-8")
        for backend in _ANNIF_BACKENDS:
            command = [python, "-P", str(Path(__file__).with_name("annif_peer.py")), directory, backend]
            output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
            scores = np.load(Path(directory, "scores.npy"))
            f1_scores = _score_labels(scores >= 0.5, scores, membership[~is_train])
            yield [name, f"Annif {backend}", *f1_scores, float(output.split()[-1])]


def _measure_speed() -> list[object]:
    corpus, headings = datasets.load_corpus("arxiv-100k"), list(load_scheme("arxiv-100k").values())[:8]
    fit_seconds, classifier = measure_cpu_time(lambda: TopicClassifier(corpus).fit(headings))
    return [fit_seconds, measure_cpu_time(classifier.predict)[0]]


def run_benchmark() -> None:
    tasks = collect_tasks()
    print_table(
        "Accuracy with no or few labels, each corpus held out from the priors",
        [
            "Collection",
            "Headings",
            "Right at 90%",
            "With MiniLM",
            "Headings embedded too",
            "Three examples",
            "Right at 90%",
        ],
        (_measure_few_labels(name, tasks) for name in (*SCHEME_NAMES, *OTHER_NAMES)),
    )
    print_table(
        "Several labels a document",
        ["Collection", "Method", "Micro-F1", "At its best threshold", "Training seconds"],
        (row for name in ("reuters-modapte", "arxiv-100k") for row in _compare_with_annif(name)),
    )
    print_table("Eight headings on 100,000 abstracts", ["Fit, s", "Predict, s"], [_measure_speed()])
