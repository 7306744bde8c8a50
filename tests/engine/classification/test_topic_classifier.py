from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from clustering import ClusteringError, Corpus
from clustering.classification import NO_TOPIC, TopicClassifier, find_novel_clusters
from tests.shared_data import load_shared_corpus

TERM_COUNT, DOCUMENTS_PER_TOPIC = 1500, 300


@cache
def generate_corpus(topic_count=8, signal=0.12, has_identical_topics=False):
    """Return a corpus and classes. `signal` is the topical fraction of each document's 40 words."""
    rng, classes = np.random.default_rng(0), np.tile(np.arange(topic_count), DOCUMENTS_PER_TOPIC)
    sources = np.maximum(classes, 1) if has_identical_topics else classes
    topic_words = sources[:, None] * 40 + rng.integers(0, 40, (len(classes), 40))
    words = np.where(
        rng.random(topic_words.shape) < signal, topic_words, rng.integers(0, TERM_COUNT, topic_words.shape)
    )
    counts = np.zeros((len(classes), TERM_COUNT), np.int32)
    np.add.at(counts, (np.arange(len(classes))[:, None], words), 1)
    return Corpus.from_counts(counts), classes


def split_rows_in_half(classes):
    return np.split(np.arange(len(classes)), [len(classes) // 2])


def train_classifier(corpus, classes, training_rows, parents=None):
    topic_count = len(parents) if parents else classes.max() + 1
    return TopicClassifier(corpus).fit(
        examples=[training_rows[classes[training_rows] == topic] for topic in range(topic_count)],
        parents=parents,
    )


@pytest.mark.parametrize("signal", [0.1, 0.15, 0.3])
def test_probabilities_are_calibrated_at_every_signal_level(signal):
    corpus, classes = generate_corpus(signal=signal)
    training_rows, test_rows = split_rows_in_half(classes)
    classifier = train_classifier(corpus, classes, training_rows)
    predictions = classifier.suggest(test_rows)
    is_assigned, is_correct = (
        predictions.topics != NO_TOPIC,
        predictions.suggestions[:, 0] == classes[test_rows],
    )
    assert is_assigned.any() and is_correct[is_assigned].mean() >= 0.94
    assert predictions.probabilities[:, 0].mean() == pytest.approx(is_correct.mean(), abs=0.05)


def test_indistinguishable_topics_are_predicted_as_their_parent():
    corpus, classes = generate_corpus(signal=0.3, has_identical_topics=True)
    training_rows, test_rows = split_rows_in_half(classes)
    classifier = train_classifier(corpus, classes, training_rows, [8, 8, *[NO_TOPIC] * 7])
    topics = classifier.suggest(test_rows).topics
    assert (topics[classes[test_rows] < 2] == 8).mean() > 0.8
    assert (topics == classes[test_rows])[classes[test_rows] >= 2].mean() > 0.9


def test_duplicate_examples_do_not_inflate_confidence():
    corpus, classes = generate_corpus(signal=0.0)
    doubled = Corpus.from_counts(sparse.vstack([corpus.counts[:800], corpus.counts]))
    classifier = train_classifier(doubled, np.append(classes[:800], classes), np.arange(1600))
    assert (classifier.suggest(np.arange(1600, 3200)).topics == NO_TOPIC).all()


def test_two_missing_topics_become_separate_top_level_clusters():
    corpus, classes = generate_corpus(signal=0.3)
    training_rows, test_rows = split_rows_in_half(classes)
    classifier = train_classifier(corpus, classes, training_rows[classes[training_rows] < 6])
    clusters = find_novel_clusters(classifier, test_rows, classifier.suggest(test_rows))
    class_counts = [np.bincount(classes[cluster.rows]) for cluster in clusters]
    assert sorted(counts.argmax() for counts in class_counts) == [6, 7]
    assert all(counts.max() > 0.8 * max(counts.sum(), DOCUMENTS_PER_TOPIC / 2) for counts in class_counts)
    assert {cluster.parent for cluster in clusters} == {NO_TOPIC}


def test_a_novel_cluster_gets_the_parent_of_similar_topics():
    corpus, classes = generate_corpus(signal=0.4)
    shared_counts = (classes < 3)[:, None] * np.random.default_rng(1).poisson(0.6, (len(classes), 30))
    corpus = Corpus.from_counts(sparse.hstack([corpus.counts, sparse.csr_array(shared_counts)]))
    training_rows, test_rows = split_rows_in_half(classes)
    classifier = train_classifier(
        corpus, classes, training_rows[classes[training_rows] > 0], [8, 8, 8, *[NO_TOPIC] * 6]
    )
    [cluster] = find_novel_clusters(classifier, test_rows, classifier.suggest(test_rows))
    assert cluster.parent == 8 and (classes[cluster.rows] == 0).mean() > 0.9


def test_a_novel_cluster_is_detected_among_many_small_topics():
    corpus, classes = generate_corpus(signal=0.2)
    training_rows, test_rows = split_rows_in_half(classes)
    leaves = [
        part
        for topic in range(7)
        for part in np.array_split(training_rows[classes[training_rows] == topic], 25)
    ]
    classifier = TopicClassifier(corpus).fit(
        examples=[*leaves, *[training_rows[:0]] * 7],
        parents=[*np.repeat(np.arange(175, 182), 25), *[NO_TOPIC] * 7],
    )
    [cluster] = find_novel_clusters(classifier, test_rows, classifier.suggest(test_rows))
    assert (classes[cluster.rows] == 7).sum() > 0.7 * max(len(cluster.rows), DOCUMENTS_PER_TOPIC / 2)


def test_known_topics_are_not_novel_for_any_batch_composition():
    corpus, classes = generate_corpus(signal=0.15)
    training_rows, test_rows = split_rows_in_half(classes)
    classifier = train_classifier(corpus, classes, training_rows)
    predictions = classifier.suggest(test_rows)
    for selected in (test_rows >= 0, classes[test_rows] == 2, predictions.topics == NO_TOPIC, test_rows < 0):
        positions = np.flatnonzero(selected)
        assert find_novel_clusters(classifier, test_rows[positions], predictions.take(positions)) == []


def test_a_known_topic_whose_vocabulary_drifts_is_not_novel():
    corpus, classes = generate_corpus(signal=0.15)
    training_rows, test_rows = split_rows_in_half(classes)
    has_drifted = (classes == 2) & (np.arange(len(classes)) >= test_rows[0])
    new_counts = has_drifted[:, None] * np.random.default_rng(1).poisson(0.4, (len(classes), 30))
    corpus = Corpus.from_counts(sparse.hstack([corpus.counts, sparse.csr_array(new_counts)]))
    classifier = train_classifier(corpus, classes, training_rows)
    assert find_novel_clusters(classifier, test_rows, classifier.suggest(test_rows)) == []


def test_unconfirmed_examples_never_calibrate():
    corpus, classes = generate_corpus(signal=0.3)
    examples = [np.flatnonzero(classes[:400] == topic) for topic in range(8)]
    classifier = TopicClassifier(corpus)
    assert classifier.fit(examples=examples, unconfirmed=np.arange(100, 400)).held_out.rows.max() < 100
    assert classifier.fit(examples=examples, unconfirmed=np.arange(5, 400)).held_out is None


@given(st.lists(st.lists(st.integers(0, 11), max_size=12, unique=True), min_size=1, max_size=4))
def test_any_small_tree_returns_probabilities_or_raises_an_error(members):
    texts = [f"{word} {other}" for word in ("apple", "pear", "plum") for other in ("red", "green", "ripe")]
    corpus = _build_cached_corpus(*texts, "apple red", "", "the", "violin")
    try:
        classifier = TopicClassifier(corpus).fit(examples=[np.array(rows, np.int64) for rows in members])
    except ClusteringError:
        assert all(row >= 10 for rows in members for row in rows)
        return
    predictions = classifier.suggest(np.arange(10, 13))
    assert (predictions.topics == NO_TOPIC).all() and (predictions.suggestions == NO_TOPIC).all()
    probabilities = classifier.predict_proba()
    assert (probabilities >= 0).all() and (probabilities <= 1).all()


@cache
def _build_cached_corpus(*texts):
    return Corpus.from_texts(texts)


def test_each_omitted_bbc_class_is_detected_as_novel():
    records = load_shared_corpus("bbc")
    corpus = Corpus.from_texts(f"{record['title']}\n\n{record['text']}" for record in records)
    classes = np.unique([record["label"] for record in records], return_inverse=True)[1]
    training_rows, test_rows = np.arange(0, len(classes), 2), np.arange(1, len(classes), 2)
    for missing in range(5):
        classifier = train_classifier(corpus, classes, training_rows[classes[training_rows] != missing])
        largest = find_novel_clusters(classifier, test_rows, classifier.suggest(test_rows))[0]
        correct_count = (classes[largest.rows] == missing).sum()
        assert correct_count > 0.7 * (classes[test_rows] == missing).sum() and correct_count > 0.9 * len(
            largest.rows
        )
