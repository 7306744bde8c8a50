"""Classification of documents into topics, and detection of missing topics."""

from clustering.classification.documents import DocumentVectors
from clustering.classification.headings import Heading
from clustering.classification.novelty import NovelCluster, find_novel_clusters
from clustering.classification.predictions import NO_TOPIC, Predictions
from clustering.classification.topic_classifier import TopicClassifier

__all__ = [
    "NO_TOPIC",
    "DocumentVectors",
    "Heading",
    "NovelCluster",
    "Predictions",
    "TopicClassifier",
    "find_novel_clusters",
]
