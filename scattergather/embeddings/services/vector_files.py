"""Chunk files, with one record per document: its vector and a digest of the embedded text."""

import threading
import uuid
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from scattergather.documents.services.stored_files import get_local_path
from scattergather.embeddings.models import CHUNK_DOCUMENTS, Embedding

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_CACHED_COLLECTIONS = 4


@dataclass
class _VectorCache:
    vectors: Any = ()
    files: dict[int, str] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


def create_empty_records(embedding: Embedding) -> NDArray[Any]:
    import numpy as np

    return np.zeros(CHUNK_DOCUMENTS, [("vector", "i1", (embedding.width,)), ("digest", "<u8")])


def read_records(embedding: Embedding, name: str) -> NDArray[Any] | None:
    """Return the records in the stored file `name`, or None if it is missing or truncated."""
    import numpy as np

    try:
        records = np.fromfile(get_local_path(name), create_empty_records(embedding).dtype)
    except FileNotFoundError:
        return None
    return records if len(records) == CHUNK_DOCUMENTS else None


def write_records(embedding: Embedding, records: NDArray[Any]) -> str:
    return default_storage.save(
        f"{embedding.directory}/{uuid.uuid4().hex}.v1", ContentFile(records.tobytes())
    )


def load_vector_matrix(embedding: Embedding) -> tuple[NDArray[Any], list[str]]:
    """Return the vectors, shape (n_documents, width), and the names of the unreadable files.

    Documents that are not embedded have zero vectors. The matrix is cached per process, and only changed
    chunks are reread.
    """
    import numpy as np

    document_count, cache, unreadable_files = (
        embedding.collection.next_number,
        _get_cache(embedding.key, embedding.identity),
        [],
    )
    files = list(
        embedding.chunks.exclude(file="").filter(start__lt=document_count).values_list("start", "file")
    )
    with cache.lock:
        if len(cache.vectors) < document_count:
            capacity = document_count + -document_count % CHUNK_DOCUMENTS
            cache.vectors, cache.files = np.zeros((capacity, embedding.width), np.int8), {}
        for start, name in files:
            if cache.files.get(start) == name:
                continue
            if (records := read_records(embedding, name)) is None:
                unreadable_files.append(name)
            else:
                cache.vectors[start : start + CHUNK_DOCUMENTS], cache.files[start] = records["vector"], name
        return cache.vectors[:document_count], unreadable_files


@lru_cache(MAX_CACHED_COLLECTIONS)
def _get_cache(key: uuid.UUID, identity: str) -> _VectorCache:
    return _VectorCache()
