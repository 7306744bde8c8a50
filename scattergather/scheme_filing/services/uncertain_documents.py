"""Clustering of the documents that a preview cannot file, into questions and proposed topics."""

from typing import TYPE_CHECKING, TypedDict

from pyroaring import BitMap

import clustering
from scattergather.documents.bitmaps import encode_bitmap, to_bitmap, to_rows
from scattergather.topics.services.splits import TYPICAL_DOCUMENT_COUNT
from scattergather.topics.services.suggestion_tables import DEFAULT_CUTOFF
from scattergather.topics.services.unique_labels import LabelAllocator
from scattergather.topics.snapshots import Snapshot

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

QUESTION_COUNT = 8
QUESTION_SAMPLE_SIZE = 3000
CHOICE_COUNT = 3
MIN_PROPOSED_TOPIC_SIZE = 5


class Question(TypedDict):
    document: int
    topics: list[int]  # The likeliest first.
    similar_count: int  # The estimated number of uncertain documents that it represents.


class ProposedTopic(TypedDict):
    label: str
    terms: list[str]
    typical: list[int]
    documents: str  # An encoded bitmap.


def select_questions(
    corpus: clustering.Corpus, rows: Integers, topics: Integers, confidences: Integers
) -> list[Question]:
    """Return the most typical document of each of the largest clusters of uncertain `rows`.

    Uncertainty alone would select outliers and near-duplicates, whose answers generalize little.
    `topics` and `confidences` have shape (n_rows, count), best first.
    """
    from clustering.numerics.sampling import sample_by_hash

    uncertain = rows[(confidences[:, 0] < DEFAULT_CUTOFF) & (topics[:, 0] > 0)]
    if not len(uncertain):
        return []
    sample = uncertain[sample_by_hash(corpus.hashes[uncertain], QUESTION_SAMPLE_SIZE)]
    clusters = clustering.scatter(corpus, 2 * QUESTION_COUNT, sample).clusters
    return [
        Question(
            document=cluster.typical[0],
            topics=list(filter(None, topics[rows.searchsorted(cluster.typical[0]), :CHOICE_COUNT].tolist())),
            similar_count=round(cluster.size * len(uncertain) / len(sample)),
        )
        for cluster in clusters[:QUESTION_COUNT]
        if cluster.typical and not cluster.wordless
    ]


def propose_topics(corpus: clustering.Corpus, snapshot: Snapshot, documents: BitMap) -> list[ProposedTopic]:
    """Scatter `documents` and return a topic for each subject found, largest first."""
    if len(documents) < MIN_PROPOSED_TOPIC_SIZE:
        return []
    result, allocator = clustering.scatter(corpus, "auto", to_rows(documents)), LabelAllocator(snapshot)
    return [
        ProposedTopic(
            label=allocator.allocate_label(cluster.label, cluster.terms),
            terms=cluster.terms,
            typical=list(cluster.typical[:TYPICAL_DOCUMENT_COUNT]),
            documents=encode_bitmap(to_bitmap(result.rows[result.assignments == index])),
        )
        for index, cluster in enumerate(result.clusters)
        if cluster.size >= MIN_PROPOSED_TOPIC_SIZE and not (cluster.wordless or cluster.is_remainder)
    ]
