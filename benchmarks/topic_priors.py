"""Fits the topic classifier's label-free calibrations, and writes clustering/classification/priors.json.

Run `python -m benchmarks.topic_priors` after changing a feature. The tasks are random subsets of each
corpus's classes and rows, with some rare words and other schemes' headings, and some joined pairs of texts.
"""

import json
from collections.abc import Iterator
from copy import copy
from dataclasses import astuple, dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.topic_samples import (
    FACETED_NAME,
    MATRIX_NAMES,
    SCHEME_NAMES,
    LabelledCorpus,
    load_labelled_corpus,
    load_scheme,
)
from clustering.classification.calibration import Calibration
from clustering.classification.cluster_space import ClusterSpace
from clustering.classification.documents import DocumentVectorizer, DocumentVectors
from clustering.classification.features import (
    FEATURE_NAMES,
    SHORTLIST_SIZE,
    TopicFeatureExtractor,
)
from clustering.classification.headings import HeadingMatcher
from clustering.classification.priors import MIN_THESAURUS_SIZE, PRIORS_PATH, Prior, get_prior_name
from clustering.classification.seeds import collect_seeds
from clustering.classification.training_data import TrainingData
from clustering.validation import select_rows_with_terms
from clustering.vectors.matrix import normalize_rows

TRAINING_NAMES = (*SCHEME_NAMES, FACETED_NAME, "stackoverflow", *MATRIX_NAMES)
# Ridge penalties per document. They are large because a few corpora, not many documents, are the sample.
_PENALTY, _HEADING_RANKING_PENALTY = 0.01, 0.2
# Properties of a whole topic. Among a few headings, their effect on the ranking differs between corpora.
_UNRANKED_FEATURES = (
    "log seed mass",
    "seed coherence",
    "log seed quality",
    "log seed cohesion",
    "log heading rarity",
    "log heading rarity, if unmatched",
    "log cosine without the heading",
    "log estimated share",
)
_TEST_SIZE, _JOINED_SHARE = 400, 0.1
_SMALL_SIZES = (12, 50, 200)
_SMALL_TASKS = [(True, 1, 0), (False, 1, 2)]
_MAX_RARE_SHARE = 0.005
_MIN_SUBJECT_WEIGHT = 0.25  # A rare word is taken to be a subject of the documents where it weighs this much.
_FOREIGN_HEADING_COUNT = 4
# Schemes whose subjects the corpus has hardly any documents about.
_FOREIGN_SCHEMES = {
    "bbc": "arxiv-100k",
    "20newsgroups": "reuters-single",
    "arxiv-100k": "reuters-single",
    "reuters-single": "arxiv-100k",
    "stackoverflow": "reuters-single",
}


@dataclass(frozen=True)
class Task:
    """Test `documents` of the corpus `name`, and their true topics, shape (n_documents, n_topics)."""

    name: str
    extractor: TopicFeatureExtractor
    documents: DocumentVectors
    true_topics: Any


def _generate_tasks(
    labelled: LabelledCorpus, uses_embeddings: bool, size: int | None
) -> Iterator[tuple[str, Task]]:
    """Yield (prior name, task) for headings, if the corpus has them, and examples, if it is single-label."""
    corpus, membership, rng = labelled.corpus, labelled.membership, np.random.default_rng(100)
    rows, class_count = select_rows_with_terms(corpus, None)[:size], membership.shape[1]
    vectorizer = DocumentVectorizer(corpus, rows, labelled.sample.load_vectors() if uses_embeddings else None)
    space = ClusterSpace(vectorizer, rows)
    frequencies = corpus.document_frequencies[vectorizer.term_vectorizer.terms]
    is_rare = (frequencies >= 3) & (frequencies <= _MAX_RARE_SHARE * len(rows))
    for uses_headings, class_share, count in _SMALL_TASKS if size else _list_task_parameters(labelled):
        if uses_headings and not labelled.headings:
            continue
        topics = rng.permutation(class_count)[: max(round(class_share * class_count), 1)]
        order, headings, examples = rng.permutation(rows), None, None
        first = order[-_TEST_SIZE:]
        joined_count = int(_JOINED_SHARE * len(first))
        second = np.append(first[::-1][:joined_count], first[joined_count:])
        documents = _join_documents(*map(vectorizer.transform_rows, (first, second)))
        true_topics = (membership[first] | membership[second])[:, topics]
        if uses_headings:
            axes = rng.choice(np.flatnonzero(is_rare), count, replace=False)
            headings = [labelled.headings[topic] for topic in topics]
            headings += corpus.get_spellings(vectorizer.term_vectorizer.terms[axes])
            # Beside a few broad headings, a rare word stands for a heading with nothing behind it.
            is_subject = documents.terms[:, axes].toarray() >= _MIN_SUBJECT_WEIGHT
            true_topics = np.hstack([true_topics, is_subject & (len(headings) >= MIN_THESAURUS_SIZE)])
            if count and labelled.name in _FOREIGN_SCHEMES:
                foreign = list(load_scheme(_FOREIGN_SCHEMES[labelled.name]).values())
                headings += rng.permutation(foreign)[:_FOREIGN_HEADING_COUNT].tolist()
        else:
            pool = order if count else order[: 5 * class_count]
            examples = [pool[membership[pool, topic]][: count or None] for topic in topics]
        data = TrainingData.validate(corpus, headings, examples, None, None)
        matcher = HeadingMatcher(vectorizer, data.headings) if uses_headings else None
        seeds = collect_seeds(vectorizer, space, rows, data, matcher, None)
        if len(seeds.rows):
            extractor = TopicFeatureExtractor(space, data, seeds, matcher, np.zeros(len(seeds.rows), bool))
            true_topics = np.pad(true_topics, ((0, 0), (0, len(data.paths) - true_topics.shape[1])))
            prior_name = get_prior_name(len(headings or ()), uses_embeddings)
            yield prior_name, Task(labelled.name, extractor, documents, true_topics)


def _list_task_parameters(labelled: LabelledCorpus) -> list[tuple[bool, float, int]]:
    """Return (whether it uses headings, share of the classes, count) for each task.

    The count is of rare words added as headings, or of examples a class. No examples means five a class on
    average, in proportion to size.
    """
    if labelled.name == FACETED_NAME:
        return [(True, 1, 0), (True, 1, 100), (True, 0.75, 0), (True, 0.5, 0), (True, 0.15, 0)]
    heading_tasks = [(1, 0), (1, 0), (1, 0), (1, 5), (0.75, 0), (0.4, 2), (0, 0), (1, 120)]
    example_tasks = [(1, 1), (1, 3), (1, 10), (1, 0), (0.75, 3), (0.4, 2), (0, 5)]
    return [(True, *task) for task in heading_tasks] + [(False, *task) for task in example_tasks]


def _join_documents(first: DocumentVectors, second: DocumentVectors) -> DocumentVectors:
    terms = first.terms + second.terms
    scales = sparse.diags_array(1 / np.sqrt((terms * terms).sum(axis=1)))
    return DocumentVectors(scales @ terms, normalize_rows(first.embeddings + second.embeddings))


def fit_priors(tasks_by_prior: dict[str, list[Task]]) -> dict[str, Prior]:
    """Return the priors that best predict the tasks."""
    priors = {}
    for name, tasks in tasks_by_prior.items():
        initial = _fit_calibration(tasks, name)
        tasks = [replace(task, extractor=copy(task.extractor)) for task in tasks]
        for task in tasks:
            task.extractor.add_feedback(initial.predict_probabilities)
        priors[name] = Prior(initial, _fit_calibration(tasks, name))
    return priors


def _fit_calibration(tasks: list[Task], prior_name: str) -> Calibration:
    feature_parts, is_correct = [], []
    for task in tasks:
        shortlists = task.extractor.build_shortlists(task.documents)
        padding = (0, 0), (0, SHORTLIST_SIZE - shortlists.topics.shape[1])
        feature_parts.append(np.pad(shortlists.features, (*padding, (0, 0)), constant_values=np.nan))
        is_correct.append(np.pad(np.take_along_axis(task.true_topics, shortlists.topics, 1), padding))
    features, neutral = np.concatenate(feature_parts), Calibration.create_neutral()
    if prior_name.startswith("thesaurus"):
        return neutral.refit(features, np.concatenate(is_correct))
    ranking_penalties = np.full(len(FEATURE_NAMES), _PENALTY)
    if prior_name.startswith("headings"):
        ranking_penalties = np.where(
            np.isin(FEATURE_NAMES, _UNRANKED_FEATURES), 1e6, _HEADING_RANKING_PENALTY
        )
    return neutral.refit(
        features,
        np.concatenate(is_correct),
        penalty=_PENALTY * len(features),
        ranking_penalties=ranking_penalties * len(features),
    )


def collect_tasks() -> dict[str, list[Task]]:
    """Return the tasks of each prior."""
    tasks: dict[str, list[Task]] = {}
    for name in TRAINING_NAMES:
        for uses_embeddings in (False, True)[: 1 + (name in (*SCHEME_NAMES, FACETED_NAME))]:
            for prior_name, task in chain.from_iterable(
                _generate_tasks(load_labelled_corpus(name), uses_embeddings, size)
                for size in (None, *_SMALL_SIZES * (name != FACETED_NAME))
            ):
                tasks.setdefault(prior_name, []).append(task)
    return tasks


def _write_priors(priors: dict[str, Prior]) -> None:
    lines = []
    for name, prior in priors.items():
        weights = [[weights.round(3).tolist() for weights in astuple(calibration)] for calibration in prior]
        lines.append(f"{json.dumps(name)}: {json.dumps(weights)}")
    PRIORS_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    _write_priors(fit_priors(collect_tasks()))
