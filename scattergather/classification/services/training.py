"""Training of a classifier on a tree snapshot, and mapping of its predictions to topic ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from pyroaring import BitMap

import clustering
from scattergather.documents.bitmaps import to_rows
from scattergather.documents.services.indexing import open_index
from scattergather.embeddings.models import Embedding
from scattergather.embeddings.services.complete_vectors import encode_texts, load_complete_vectors
from scattergather.topics.models import Tree
from scattergather.topics.services.document_suggestions import get_suggested_placements
from scattergather.topics.snapshots import Snapshot, TopicState

if TYPE_CHECKING:
    from clustering.classification import DocumentVectors, Heading, Predictions, TopicClassifier

MIN_SUGGESTION_PROBABILITY = 0.02
MAX_REPORTED_CONFIDENCE = 0.99  # The held-out sample is too small to support more.


class TopicChoice(TypedDict):
    topic: int
    confidence: float
    words: list[str]


def round_confidence(probability: float) -> float:
    return round(min(float(probability), MAX_REPORTED_CONFIDENCE), 3)


@dataclass(frozen=True)
class TrainedClassifier:
    classifier: TopicClassifier
    topic_ids: list[int]  # The topic id for each class index of `classifier`.
    embedding: Embedding | None  # The source of the classifier's vectors.

    def vectorize_texts(self, texts: list[str]) -> DocumentVectors:
        vectors = encode_texts(self.embedding, texts) if self.embedding else None
        return self.classifier.vectorize_texts(texts, vectors)

    def get_topic_id(self, position: int) -> int | None:
        return self.topic_ids[position] if position >= 0 else None

    def build_choices(self, vectors: DocumentVectors, predictions: Predictions) -> list[list[TopicChoice]]:
        """Return the best topics for each row of `vectors`.

        Choices after the first need a probability of at least MIN_SUGGESTION_PROBABILITY.
        """
        is_offered = predictions.probabilities >= MIN_SUGGESTION_PROBABILITY
        is_offered[:, 0] = predictions.suggestions[:, 0] >= 0
        rows, positions = is_offered.nonzero()[0], predictions.suggestions[is_offered]
        words = self.classifier.find_supporting_words(vectors.take(rows), positions)
        choices: list[list[TopicChoice]] = [[] for _ in is_offered]
        for row, position, probability, supporting_words in zip(
            rows, positions, predictions.probabilities[is_offered], words, strict=True
        ):
            choices[row].append(
                TopicChoice(
                    topic=self.topic_ids[position],
                    confidence=round_confidence(probability),
                    words=supporting_words,
                )
            )
        return choices


def train_classifier(
    tree: Tree, snapshot: Snapshot, examples: BitMap, auto_filed: BitMap
) -> TrainedClassifier | None:
    """Train on the headings of `snapshot` and its filed `examples`. Return None if neither has terms."""
    from clustering.classification import NO_TOPIC, TopicClassifier

    unconfirmed, positions = (
        auto_filed - snapshot.pinned_documents,
        {topic: position for position, topic in enumerate(snapshot.live)},
    )
    collection, suggested = tree.collection, get_suggested_placements(tree)

    def select_examples(topic: TopicState) -> BitMap:
        # Learning a preview's own guesses would make the classifier sure of the documents that it doubted.
        documents = (topic.pinned | (topic.automatic - suggested[topic.id])) & examples
        # A document auto-filed at a non-leaf topic was ambiguous among its children, so it is no example.
        return documents - unconfirmed if snapshot.get_children(topic.id) else documents

    members = [to_rows(select_examples(topic)) for topic in snapshot.live.values()]
    parents = [
        NO_TOPIC if topic.parent is None else positions[topic.parent] for topic in snapshot.live.values()
    ]
    corpus = open_index(collection).corpus
    headings = [_build_heading(snapshot, topic, corpus.language_names) for topic in snapshot.live.values()]
    embedding, vectors = load_complete_vectors(collection) or (None, None)
    try:
        classifier = TopicClassifier(corpus, vectors, to_rows(collection.members)).fit(
            headings,
            members,
            parents=parents,
            unassigned=to_rows(snapshot.left_unfiled & examples),
            unconfirmed=to_rows(unconfirmed),
        )
    except clustering.ClusteringError:
        return None
    return TrainedClassifier(classifier, list(positions), embedding)


def _build_heading(snapshot: Snapshot, topic: TopicState, languages: tuple[str, ...]) -> Heading:
    """Return the heading of `topic` from its labels and notes in `languages`, or its default label."""

    def select_texts(pairs: Iterable[tuple[str, str]]) -> list[str]:
        return [text for tag, text in pairs if not tag or tag.split("-")[0] in languages]

    alternatives = ((tag, text) for tag, texts in topic.alt_labels.items() for text in texts)
    label, *synonyms = select_texts(topic.labels.items()) or [snapshot.get_label(topic.id)]
    notes = select_texts([*topic.scope_notes.items(), *topic.definitions.items()])
    return clustering.Heading(label, [*synonyms, *select_texts(alternatives)], " ".join(notes))
