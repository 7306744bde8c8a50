"""Filing under an existing scheme: creating its tree, the cut-off, and the value of the questions."""

import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import django
import numpy as np

import clustering
from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table
from benchmarks.subject_samples import Sample
from benchmarks.topic_samples import SCHEME_NAMES, load_scheme

CUTOFFS = (20, 35, 50, 70, 90)
ROUND_COUNT = 2
SAMPLE_SIZE = 5000


def measure_tree_creation(size: int) -> list[object]:
    from django.db import connection

    from scattergather.accounts.models import User
    from scattergather.documents.services.collections import create_collection
    from scattergather.topics.services.trees import create_tree
    from scattergather.topics.snapshots import Snapshot, TopicState

    collection = create_collection(User.objects.create_user(f"owner-{size}"), "Schemes", f"schemes-{size}")
    topics = {
        number: TopicState(number, {"en": f"Topic {number}"}, number // 8 or None, related=[number // 2])
        for number in range(1, size + 1)
    }
    lock_times = []

    def record_lock(execute: Any, sql: str, *arguments: Any) -> Any:
        if sql.startswith("BEGIN"):
            lock_times.append(time.process_time())
        return execute(sql, *arguments)

    with connection.execute_wrapper(record_lock):
        seconds, _ = measure_cpu_time(lambda: create_tree(collection, None, Snapshot("Subjects", topics)))
    return [size, seconds, time.process_time() - lock_times[0]]


def measure_filing(name: str) -> list[object]:
    from scattergather.scheme_filing.services.uncertain_documents import QUESTION_COUNT, select_questions

    scheme = load_scheme(name)
    labels = datasets.load_classes(name)
    sampled = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(labels, list(scheme))))[
        :SAMPLE_SIZE
    ]
    classes, rows = (
        np.array([list(scheme).index(label) for label in labels[sampled]]),
        np.arange(len(sampled)),
    )
    corpus = Sample(name, sampled, classes).build_corpus()
    classifier = clustering.TopicClassifier(corpus)

    def predict_topics(answered: list[int]) -> tuple[Any, Any]:
        """Return topic ids (the class plus 1) and percentages, given the true classes of `answered`."""
        examples = [[row for row in answered if classes[row] == index] for index in range(len(scheme))]
        predictions = classifier.fit(list(scheme.values()), examples).suggest(rows, 3)
        return predictions.suggestions + 1, 100 * predictions.probabilities

    def describe_cutoffs(topics: Any, confidences: Any) -> Iterator[str]:
        for cutoff in CUTOFFS:
            is_filed = confidences[:, 0] >= cutoff
            yield f"{is_filed.mean():.0%}, {(topics[is_filed, 0] == classes[is_filed] + 1).mean():.0%}"

    initial = taught = predict_topics([])
    answered: list[int] = []
    for _ in range(ROUND_COUNT):
        unanswered = np.setdiff1d(rows, answered)
        questions = select_questions(corpus, unanswered, *(array[unanswered] for array in taught))
        answered += [question["document"] for question in questions]
        taught = predict_topics(answered)
    random_rows = np.random.default_rng(0).choice(rows, ROUND_COUNT * QUESTION_COUNT, replace=False).tolist()
    is_scored = ~np.isin(rows, [*answered, *random_rows])
    accuracies = (
        float((topics[:, 0] == classes + 1)[is_scored].mean())
        for topics, _ in (initial, predict_topics(random_rows), taught)
    )
    return [name, *describe_cutoffs(*initial), *accuracies]


def _print_tables(data_directory: str) -> None:
    from django.core.management import call_command

    os.environ.update(
        SCATTERGATHER_DATA=data_directory,
        DATABASE_URL="",
        REDIS_URL="",
        DJANGO_SETTINGS_MODULE="scattergather.settings",
    )
    django.setup()
    call_command("migrate", verbosity=0)
    print_table(
        "Creating a tree on SQLite: processor seconds",
        ["Topics", "In all", "Holding the write lock"],
        map(measure_tree_creation, (10_000, 99_000)),
    )
    print_table(
        "Share filed and share of those right, by cut-off; accuracy of the best heading, by answers",
        ["Corpus", *(f"{cutoff}%" for cutoff in CUTOFFS), "No answers", "Random answers", "Questions"],
        map(measure_filing, SCHEME_NAMES),
    )


def run_benchmark() -> None:
    # A new process, because another benchmark may have set up Django with the user's data directory.
    with tempfile.TemporaryDirectory() as directory, ProcessPoolExecutor(1, get_context("spawn")) as executor:
        executor.submit(_print_tables, directory).result()
