"""Explaining a document's cluster assignment, and finding similar documents."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pyroaring import BitMap

from scattergather.documents.bitmaps import to_rows
from scattergather.documents.models import Collection, Document
from scattergather.documents.services import lookup
from scattergather.documents.services.indexing import open_index
from scattergather.errors import NotFoundError
from scattergather.exploration.sessions.models import Cluster
from scattergather.exploration.steps.services.fits import decode_fits
from scattergather.exploration.steps.services.listing import StepListing
from scattergather.search import queries

if TYPE_CHECKING:
    from clustering.explain import Reason


@dataclass(frozen=True)
class AssignmentExplanation:
    cluster: Cluster
    fit: float = 0  # The cosine similarity to the cluster's centroid.
    typicality: float = 0  # The fraction of the cluster's other documents with a lower `fit`.
    words: tuple[Reason, ...] = ()
    runner_up: Cluster | None = None
    runner_up_fit: float = 0
    runner_up_words: tuple[Reason, ...] = ()


def explain_assignment(listing: StepListing, number: int) -> AssignmentExplanation:
    from clustering.explain import explain

    reader = listing.marks.reader
    cluster = listing.find_cluster(reader.require_document(number))
    if cluster is None:
        raise NotFoundError(f"Document {number} is in none of the clusters of step {listing.step.pk}.")
    if cluster.wordless or cluster.is_remainder:
        return AssignmentExplanation(cluster)
    fits = decode_fits(cluster)
    fit = fits[cluster.members.rank(number) - 1]
    candidates = [
        candidate
        for candidate in listing.clusters
        if candidate.size and not (candidate.wordless or candidate.is_remainder)
    ]
    groups = [to_rows(candidate.members & reader.collection.members) for candidate in candidates]
    explanation = explain(open_index(reader.collection).corpus, number, groups)
    return AssignmentExplanation(
        cluster,
        float(fit),
        int((fits < fit).sum()) / max(len(fits) - 1, 1),
        explanation.words,
        None if explanation.runner_up is None else candidates[explanation.runner_up],
        explanation.runner_up_fit,
        explanation.runner_up_words,
    )


def find_similar_documents(
    collection: Collection, number: int, within: BitMap, limit: int, offset: int = 0
) -> list[tuple[Document, float]]:
    hits = queries.find_similar_documents(collection, number, within, offset + limit)
    documents = lookup.iter_documents(collection, hits.rows[offset:])
    return list(zip(documents, hits.scores[offset:].tolist(), strict=True))
