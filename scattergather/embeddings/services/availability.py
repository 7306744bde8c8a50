"""Loading a collection's vectors, provided that enough documents are embedded."""

from typing import TYPE_CHECKING, Any

from django.db import transaction
from pyroaring import BitMap

from scattergather.documents.models import Collection
from scattergather.embeddings.models import Embedding
from scattergather.embeddings.services import priorities, scheduling, vector_files
from scattergather.errors import ConflictError

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Below 1, so that a small import blocks nothing.
MIN_EMBEDDED_FRACTION = 0.9


def find_and_refresh_embedding(collection: Collection) -> Embedding | None:
    """Return the embedding of `collection`, and enqueue a plan job if it is outdated and has no jobs."""
    embedding = scheduling.find_embedding(collection)
    is_outdated = embedding and not embedding.paused and embedding.version < collection.version
    if embedding and is_outdated and not scheduling.list_incomplete_jobs(embedding):
        scheduling.enqueue_plan(embedding)
    return embedding


def get_unavailable_reason(embedding: Embedding | None, members: BitMap) -> str:
    """Return why `members` cannot be clustered or searched by embedding, or "" if they can."""
    if embedding is None:
        return "Meaning is not switched on for this collection."
    embedded_count = members.intersection_cardinality(embedding.done)
    if not embedding.done or embedded_count < MIN_EMBEDDED_FRACTION * len(members):
        return f"The model has read only {embedded_count:,} of these {len(members):,} documents so far."
    return ""


def get_scatter_unavailable_reason(embedding: Embedding | None, members: BitMap) -> str:
    """Like `get_unavailable_reason`, but for a single scatter, which needs only the sample of `members`."""
    reason = get_unavailable_reason(embedding, members)
    if reason and embedding and embedding.done:
        return "" if priorities.select_sample(embedding.collection, members) <= embedding.done else reason
    return reason


def load_vectors(embedding: Embedding) -> NDArray[Any]:
    """Return one vector per document number. Unreadable chunks are re-enqueued and raise ConflictError."""
    vectors, unreadable_files = vector_files.load_vector_matrix(embedding)
    if unreadable_files:  # A worker may just have replaced a file.
        vectors, unreadable_files = vector_files.load_vector_matrix(embedding)
    if unreadable_files:
        _invalidate_chunks(embedding, set(unreadable_files))
        raise ConflictError(
            f"Data in {len(unreadable_files):,} vector file(s) was lost, "
            "and is being recomputed. Try again soon."
        )
    return vectors


@transaction.atomic
def _invalidate_chunks(stale_embedding: Embedding, files: set[str]) -> None:
    if embedding := scheduling.find_active_embedding(stale_embedding.pk, lock=True):
        for chunk in embedding.chunks.all():
            if chunk.file in files:
                embedding.done -= chunk.numbers
                chunk.delete()
        embedding.save(update_fields=["done"])
        scheduling.enqueue_plan(embedding)
