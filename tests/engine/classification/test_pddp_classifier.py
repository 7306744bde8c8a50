import numpy as np
import pytest

from clustering import PDDP, Classifier, ClusteringError, Corpus
from clustering.vectors.matrix import normalize_rows
from tests.engine.factories import generate_topic_counts, is_same_partition

TRAINING_TEXTS = ["ripe apples", "red apples", "apples and pears", "fast cars", "old cars", "cars and trucks"]


@pytest.mark.parametrize("weighting", ["norm", "tfc", "nfc", "log-tfidf"])
def test_documents_with_unknown_words_are_classified_by_their_known_words(weighting):
    old, new = (
        Corpus.from_texts(TRAINING_TEXTS),
        Corpus.from_texts(["a sour apple", "electric car", "zebras", ""]),
    )
    tree = Classifier.fit(old, 2, weighting=weighting)
    fruit, cars = tree.classify(old)[[0, -1]]
    assert fruit != cars and tree.classify(new).tolist() == [fruit, cars, -1, -1]
    assert [cluster.size for cluster in tree.scatter(new).clusters] == [1, 1, 2]


def test_classifying_agrees_with_the_estimator_on_a_shared_dictionary():
    counts = generate_topic_counts(200, words_per_topic=300)[0]
    corpus, vectors = Corpus.from_counts(counts), normalize_rows(counts.toarray())
    tree = Classifier.fit(corpus, 8, np.arange(50), weighting="norm")
    assert len(tree.vocabulary) < counts.shape[1]
    assert is_same_partition(tree.classify(corpus), PDDP(8).fit(vectors[:50]).predict(vectors))


@pytest.mark.parametrize("weighting", ["norm", "tfc"])
def test_update_adds_a_class_with_new_terms_and_keeps_existing_classes(weighting):
    new = ["violin music", "music for violin", "violin music tonight"]
    tree = Classifier.fit(Corpus.from_texts(TRAINING_TEXTS), 4, weighting=weighting).update(
        Corpus.from_texts(new)
    )
    assert len(set(tree.classify(Corpus.from_texts(["ripe apples", "fast cars", "violin music"])))) == 3


def test_fit_rejects_a_corpus_without_terms():
    with pytest.raises(ClusteringError, match="usable words"):
        Classifier.fit(Corpus.from_texts(["", "the"]))
