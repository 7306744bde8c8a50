"""Vectors for every document of a collection, including those that the embedding jobs have not reached."""

from typing import TYPE_CHECKING, Any

from clustering import ClusteringError
from scattergather import readers
from scattergather.core.batching import iter_batches
from scattergather.documents.models import Collection
from scattergather.embeddings.models import Embedding
from scattergather.embeddings.services.availability import load_vectors
from scattergather.embeddings.services.chunk_encoding import MAX_TEXT_CHARACTERS
from scattergather.embeddings.services.encoders import get_encoder
from scattergather.embeddings.services.scheduling import find_embedding
from scattergather.errors import UserError

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_MISSING_COUNT = 500


def load_complete_vectors(collection: Collection) -> tuple[Embedding, NDArray[Any]] | None:
    """Return the embedding and a vector per document number, after encoding the members that lack one.

    Return None if over MAX_MISSING_COUNT lack one, or if the model or the vectors are unavailable.
    """
    embedding = find_embedding(collection)
    if embedding is None or not embedding.done:
        return None
    if len(missing := collection.members - embedding.done) > MAX_MISSING_COUNT:
        return None
    try:
        get_encoder(embedding)
        vectors = load_vectors(embedding)
    except UserError, ClusteringError:
        return None
    if missing:
        vectors = vectors.copy()  # The original is a cache.
    for batch in iter_batches(missing):
        documents = collection.get_documents().filter(number__in=batch)
        texts = {
            number: readers.build_clustering_text(title, text, metadata, collection.clustered_fields)
            for number, title, text, metadata in documents.values_list("number", "title", "text", "metadata")
        }
        vectors[list(texts)] = encode_texts(embedding, list(texts.values()))
    return embedding, vectors[: collection.next_number]


def encode_texts(embedding: Embedding, texts: list[str]) -> NDArray[Any]:
    """Return the vectors that `embedding` would store for `texts`, shape (n_texts, width)."""
    from clustering.vectors.dense import quantize_vectors

    truncated_texts = [text.lstrip()[:MAX_TEXT_CHARACTERS] for text in texts]
    return quantize_vectors(get_encoder(embedding).documents(truncated_texts))
