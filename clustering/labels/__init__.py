"""Cluster labels and terms, selected for being frequent in a cluster and rare in its siblings."""

from clustering.labels.cards import SAMPLE_SIZE, Card, Term, build_cards
from clustering.labels.frequent_words import common_words

__all__ = ["SAMPLE_SIZE", "Card", "Term", "build_cards", "common_words"]
