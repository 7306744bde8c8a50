"""The models that this process has loaded."""

import os
import threading
from functools import lru_cache
from typing import TYPE_CHECKING

from clustering import embedding as engine
from scattergather.embeddings.models import Embedding
from scattergather.errors import ConflictError

if TYPE_CHECKING:
    from clustering.embedding.encoder import Encoder

MAX_LOADED_MODELS = 2

_load_lock = threading.Lock()


def get_encoder(embedding: Embedding) -> Encoder:
    """Return the cached encoder with the exact identity that produced the vectors of `embedding`."""
    with _load_lock:
        return _load_encoder(embedding.model, embedding.revision, embedding.identity)


@lru_cache(MAX_LOADED_MODELS)
def _load_encoder(model: str, revision: str, identity: str) -> Encoder:
    thread_count = max((os.cpu_count() or 1) // 2, 1)  # Leaves half the cores for requests.
    encoder = engine.load_model(model, revision or None, thread_count)
    if encoder.fingerprint != identity:
        raise ConflictError(
            f"The files of {model} have changed. Choose it again in the collection's settings."
        )
    return encoder
