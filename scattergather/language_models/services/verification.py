"""Checking that a suggested name, used as a heading, retrieves the documents of its own group."""

from collections.abc import Sequence

from pyroaring import BitMap

from scattergather.documents.bitmaps import to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index

SAMPLE_SIZE = 300  # For each group, so that a large sibling cannot outweigh a small one.
MIN_PROBABILITY = 0.2
MIN_F1_SCORE = 0.5


def verify_names(collection: Collection, groups: Sequence[BitMap], names: Sequence[str]) -> list[bool]:
    """Return, for each of the sibling `groups`, whether its entry in `names` retrieves it from the others."""
    import numpy as np

    from clustering import ClusteringError, TopicClassifier
    from clustering.numerics.sampling import sample_by_hash

    corpus = open_index(collection).corpus
    # An only child is compared with the rest of the collection, which has no heading.
    compared_groups = [*groups, collection.members - groups[0]] if len(groups) == 1 else groups
    samples = [
        rows[sample_by_hash(corpus.hashes[rows], SAMPLE_SIZE)]
        for rows in map(to_rows, filter(None, compared_groups))
    ]
    rows = np.unique(np.concatenate(samples))
    try:
        classifier = TopicClassifier(corpus, rows=rows).fit(headings=list(names))
    except ClusteringError:  # No name matches any document.
        return [False] * len(names)
    probabilities = classifier.predict_proba(rows)
    is_retrieved = probabilities >= np.maximum(probabilities.max(axis=1, keepdims=True), MIN_PROBABILITY)
    verdicts = []
    for index, sample in enumerate(samples[: len(names)]):
        retrieved = rows[is_retrieved[:, index]]
        verdicts.append(
            2 * len(np.intersect1d(retrieved, sample)) >= MIN_F1_SCORE * (len(retrieved) + len(sample))
        )
    return verdicts
