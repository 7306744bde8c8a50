"""The job that embeds the most urgent documents of one chunk."""

from functools import partial
from typing import TYPE_CHECKING, Any

from django.core.files.storage import default_storage
from django.db import transaction
from pyroaring import BitMap

from scattergather import readers
from scattergather.core.jobs.services.runner import JobContext
from scattergather.embeddings.models import Chunk, Embedding
from scattergather.embeddings.services import scheduling, vector_files
from scattergather.embeddings.services.encoders import get_encoder

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_TEXT_CHARACTERS = 20_000  # Exceeds every model's input length.


def embed_chunk(chunk_id: int, context: JobContext) -> None:
    chunk = Chunk.objects.filter(pk=chunk_id).first()
    initial_embedding = scheduling.find_active_embedding(chunk.embedding_id) if chunk else None
    if chunk is None or initial_embedding is None:
        return
    numbers = _select_numbers(initial_embedding, chunk)
    records = _encode_changed_documents(initial_embedding, chunk, numbers, context)
    with context.open_final_transaction():
        embedding = scheduling.find_active_embedding(initial_embedding.pk, lock=True)
        if embedding is None or not Chunk.objects.filter(pk=chunk_id).update(job=None):
            return
        if records is not None:
            Chunk.objects.filter(pk=chunk_id).update(file=vector_files.write_records(embedding, records))
            embedding.changes += 1
            if chunk.file:
                transaction.on_commit(partial(default_storage.delete, chunk.file), robust=True)
        # If the collection changed concurrently, the chunk stays pending and is processed again.
        if embedding.collection.version == initial_embedding.collection.version:
            embedding.done |= numbers
        embedding.save(update_fields=["done", "changes"])
        scheduling.enqueue_chunks(embedding, context.job)


def _select_numbers(embedding: Embedding, chunk: Chunk) -> BitMap:
    """Return the most urgent missing documents of `chunk`, and its done ones in case its file was lost."""
    subsets = (numbers & chunk.numbers for numbers in embedding.missing_by_priority)
    return next(filter(None, subsets), BitMap()) | (embedding.done & chunk.numbers)


def _encode_changed_documents(
    embedding: Embedding, chunk: Chunk, numbers: BitMap, context: JobContext
) -> NDArray[Any] | None:
    """Return the records of `chunk` with new vectors for the changed texts in `numbers`, or None if none."""
    from xxhash import xxh3_64_intdigest

    from clustering.vectors.dense import quantize_vectors

    stored_records = vector_files.read_records(embedding, chunk.file) if chunk.file else None
    records, texts = (
        vector_files.create_empty_records(embedding) if stored_records is None else stored_records,
        {},
    )
    documents = embedding.collection.get_documents().filter(number__in=list(numbers))
    for number, title, body, metadata in documents.values_list(
        "number", "title", "text", "metadata"
    ).iterator(16):
        full_text = readers.build_clustering_text(
            title, body, metadata, embedding.collection.clustered_fields
        )
        text = full_text.lstrip()[:MAX_TEXT_CHARACTERS]
        offset, digest = number - chunk.start, xxh3_64_intdigest(text.encode())
        if records["digest"][offset] != digest:
            records["digest"][offset], texts[offset] = digest, text
    if not texts:
        return None
    vectors = get_encoder(embedding).documents(
        list(texts.values()),
        lambda done_count: context.report_progress("Reading documents", done_count / len(texts)),
    )
    records["vector"][list(texts)] = quantize_vectors(vectors)
    return records
