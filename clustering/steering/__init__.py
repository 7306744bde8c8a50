"""Changes to an existing partition that follow a user's corrections, examples, headings and word choices."""

from clustering.steering.completion import complete_labels
from clustering.steering.corrections import propagate_corrections
from clustering.steering.relevance import rank_by_examples
from clustering.steering.reweighting import FeatureSpace, find_word_terms
from clustering.steering.supervision import assign_to_headings

__all__ = [
    "FeatureSpace",
    "assign_to_headings",
    "complete_labels",
    "find_word_terms",
    "propagate_corrections",
    "rank_by_examples",
]
