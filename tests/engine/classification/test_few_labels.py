from functools import cache

import numpy as np
import pytest

from clustering import ClusteringError, Corpus, Heading, TopicClassifier
from clustering.classification import NO_TOPIC, find_novel_clusters

SUBJECTS = [
    "sport sprinter race medal track coach final stadium record team",
    "economy bank shares profit market inflation trade investor budget tax",
    "music album singer guitar concert chart band melody studio tour",
]
CLASSES = np.arange(300) % 3


@cache
def build_corpus():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(SUBJECTS[subject].split(), 6)) for subject in CLASSES]
    for row in range(0, 45, 3):
        texts[row] += " said Gardener"
    return Corpus.from_texts([*texts, ""], keep_boilerplate=True)


def test_headings_classify_documents_that_do_not_mention_them():
    classifier = TopicClassifier(build_corpus()).fit(["Sport", Heading("Finance", ["Economy"]), "Music"])
    assert classifier.predict().tolist() == [*CLASSES, NO_TOPIC]
    assert set(classifier.find_topic_words(2, 5)) <= set(SUBJECTS[2].split())
    assert classifier.predict(classifier.vectorize_texts(["a guitar concert"])).tolist() == [2]


def test_a_heading_that_matches_only_a_surname_is_unsupported():
    classifier = TopicClassifier(build_corpus()).fit(["Sport", "Economy", "Music", "Gardening", "Pottery"])
    assert classifier.is_supported.tolist() == [True, True, True, False, False]
    assert not classifier.predict_proba()[:, 3:].any()


def test_a_subject_without_a_heading_is_left_unassigned():
    classifier = TopicClassifier(build_corpus()).fit(["Sport", "Music"])
    is_assigned = np.diff(classifier.assign(np.arange(300)).indptr) > 0
    assert is_assigned[CLASSES == 1].mean() < 0.15 and is_assigned[CLASSES != 1].mean() > 0.6


def test_a_document_gets_each_topic_that_applies():
    examples = [np.flatnonzero(CLASSES[:150] != subject) for subject in range(3)]
    assigned = TopicClassifier(build_corpus()).fit(examples=examples).assign(np.arange(150, 300))
    assert ((assigned.toarray() > 0) == (CLASSES[150:, None] != np.arange(3))).mean() > 0.95


def test_embeddings_separate_documents_that_words_do_not():
    groups = np.arange(301) // 3 % 2
    vectors = np.eye(8)[groups] + np.random.default_rng(0).normal(0, 0.1, (301, 8))
    examples = [np.flatnonzero(groups[:120] == group) for group in range(2)]
    topics = TopicClassifier(build_corpus(), vectors).fit(examples=examples).predict(np.arange(120, 300))
    assert (topics == groups[120:300]).mean() > 0.95


def test_heading_vectors_find_topics_whose_headings_no_document_mentions():
    classes = np.where(np.arange(301) % 30 < 2, np.arange(301) % 30, 2)
    vectors = np.eye(8)[classes] + np.random.default_rng(0).normal(0, 0.05, (301, 8))
    classifier = TopicClassifier(build_corpus(), vectors)
    classifier.fit(["Pottery", "Weaving"], heading_vectors=np.eye(8)[:2])
    rows = np.flatnonzero(classes[:300] < 2)
    assert classifier.predict(rows).tolist() == classes[rows].tolist()
    with pytest.raises(ClusteringError, match="8 dimensions"):
        classifier.fit(["Pottery", "Weaving"], heading_vectors=np.eye(2))


def test_a_heading_that_is_far_from_every_document_is_unsupported():
    vectors = np.random.default_rng(0).normal(0, 0.05, (301, 128))
    vectors[:20, 0] += 1
    classifier = TopicClassifier(build_corpus(), vectors)
    classifier.fit(["Pottery", "Weaving"], heading_vectors=np.eye(128)[:2])
    assert classifier.is_supported.tolist() == [True, False]


def test_unassigned_rows_lower_the_probability_of_similar_rows():
    classifier, rows = TopicClassifier(build_corpus()), np.arange(151, 300, 3)
    examples = [[0, 3, 6, 1], [2, 5, 8]]  # Row 1 is about the economy, like `rows`.
    before = classifier.fit(examples=examples).predict_proba(rows)[:, 0]
    after = classifier.fit(examples=examples, unassigned=np.arange(4, 150, 3)).predict_proba(rows)[:, 0]
    assert after.mean() < 0.9 * before.mean()


def test_headings_in_one_language_give_no_confidence_in_another():
    rng = np.random.default_rng(0)
    english = [
        f"This is about the {' and the '.join(rng.choice(SUBJECTS[subject].split(), 5))}"
        for subject in CLASSES
    ]
    words = ["погода", "дождь", "ветер", "солнце", "облако", "зима", "лето", "мороз"]
    russian = [f"Это было {' и '.join(rng.choice(words, 5))}" for _ in range(100)]
    classifier = TopicClassifier(Corpus.from_texts(english + russian, keep_boilerplate=True))
    probabilities = classifier.fit(["Sport", "Economy", "Music"]).predict_proba().max(axis=1)
    assert probabilities[300:].max() < 0.1 and np.median(probabilities[:300]) > 0.7


def test_the_default_threshold_assigns_topics_that_are_less_likely_than_not():
    topics = np.random.default_rng(0).integers(0, 3, 300) + 3 * CLASSES  # Three per subject, at random.
    classifier = TopicClassifier(build_corpus())
    classifier.fit(examples=[np.flatnonzero(topics[:240] == topic) for topic in range(9)])
    rows = np.arange(240, 300)
    is_found = classifier.assign(rows).toarray()[np.arange(60), topics[rows]] > 0
    assert is_found.mean() > 0.6 and classifier.assign(rows, 0.5).nnz < 30


def test_too_few_examples_assign_nothing_automatically_and_propose_nothing():
    classifier, rows = TopicClassifier(build_corpus()).fit(examples=[[0], [1]]), np.arange(2, 300)
    predictions = classifier.suggest(rows)
    assert (predictions.topics == NO_TOPIC).all() and find_novel_clusters(classifier, rows, predictions) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs headings or examples"),
        ({"headings": "Sport"}, "must be a list"),
        ({"headings": ["Sport"], "examples": [[0], [1]]}, "one entry per topic"),
        ({"headings": ["Sport", "Music"], "parents": [1, 0]}, "cycle"),
        ({"headings": ["Pottery"]}, "None of the 1 topics"),
        ({"examples": [[301]]}, "below 301"),
    ],
)
def test_invalid_arguments_raise_a_clear_error(arguments, message):
    with pytest.raises(ClusteringError, match=message):
        TopicClassifier(build_corpus()).fit(**arguments)
