"""Nearest-neighbour search over embeddings."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from pyroaring import BitMap

from clustering.errors import QueryError
from scattergather.documents.bitmaps import to_rows
from scattergather.documents.models import Collection
from scattergather.embeddings.models import Embedding
from scattergather.embeddings.services.availability import (
    find_and_refresh_embedding,
    get_unavailable_reason,
    load_vectors,
)
from scattergather.embeddings.services.encoders import get_encoder
from scattergather.errors import ConflictError

if TYPE_CHECKING:
    from clustering.search import Hits

QUERY_PREFIX = "~"
_SEMANTIC_QUERY = re.compile(
    rf"\s*{QUERY_PREFIX}(?!\d)(.*)", re.DOTALL
)  # In "~5 GeV", "~" means approximately.


def parse_semantic_query(query: str) -> str:
    """Return the text of `query` after QUERY_PREFIX, or "" for a keyword query."""
    match = _SEMANTIC_QUERY.match(query)
    return match[1].strip() if match else ""


def search_documents(collection: Collection, query_text: str, within: BitMap | None = None) -> Hits:
    """Return the documents near `query_text`, nearest first. `within` filters after the cutoff is applied."""
    import numpy as np

    from clustering.search import Hits
    from clustering.search.query import MAX_LENGTH

    if len(query_text) > MAX_LENGTH:
        raise QueryError(f"A search can be at most {MAX_LENGTH:,} characters long, not {len(query_text):,}.")
    embedding = find_and_refresh_embedding(collection)
    if reason := get_unavailable_reason(embedding, collection.members):
        raise ConflictError(f"{reason} Leave out the {QUERY_PREFIX} to search for the words.")
    assert embedding
    hits = _compute_hits(embedding, embedding.state, query_text)
    members = collection.members if within is None else collection.members & within
    is_member = np.isin(hits.rows, to_rows(members))
    return Hits(hits.rows[is_member], hits.scores[is_member])


def find_similar_documents(collection: Collection, number: int, within: BitMap, limit: int) -> Hits | None:
    """Return up to `limit` neighbours of document `number`, or None if too few documents are embedded."""
    from clustering.vectors.dense import find_similar_rows

    embedding, members = find_and_refresh_embedding(collection), collection.members & within
    if embedding is None or number not in embedding.done or get_unavailable_reason(embedding, members):
        return None
    return find_similar_rows(load_vectors(embedding), number, to_rows(members), limit)


@lru_cache(16)  # Paging, filtering and scattering repeat the same query.
def _compute_hits(embedding: Embedding, state: str, query_text: str) -> Hits:
    from clustering.vectors.dense import search_vectors

    return search_vectors(load_vectors(embedding), get_encoder(embedding).encode_query(query_text))
