"""The basis that a step is clustered on: term vectors, embeddings, or both."""

from collections.abc import Callable
from typing import Any

from pyroaring import BitMap

from scattergather.documents.models import Collection
from scattergather.embeddings.models import Embedding
from scattergather.embeddings.services.availability import (
    find_and_refresh_embedding,
    get_scatter_unavailable_reason,
    get_unavailable_reason,
    load_vectors,
)
from scattergather.embeddings.services.priorities import prioritize_gathered
from scattergather.embeddings.services.scheduling import find_embedding
from scattergather.errors import ConflictError, UserError

WORDS, MEANING, BOTH = "words", "meaning", "both"
BASES = {BOTH: "Meaning and words (recommended)", MEANING: "Meaning alone", WORDS: "Words alone"}


def resolve_basis(
    collection: Collection,
    members: BitMap,
    requested_basis: str,
    inherited_basis: str | None,
    get_reason: Callable[[Embedding | None, BitMap], str] = get_unavailable_reason,
) -> str:
    """Return the basis for `members`. An inherited basis falls back to WORDS if `get_reason` gives one."""
    if requested_basis and requested_basis not in BASES:
        raise UserError(f"Documents are grouped by one of {', '.join(BASES)}, not {requested_basis[:40]!r}.")
    if requested_basis == WORDS:
        return WORDS
    reason = get_reason(find_and_refresh_embedding(collection), members)
    if reason and requested_basis and requested_basis != inherited_basis:
        raise ConflictError(reason)
    return WORDS if reason else requested_basis or BOTH


def resolve_step_basis(
    collection: Collection, members: BitMap, requested_basis: str, inherited_basis: str | None
) -> str:
    """Return the basis of a new step, and have its `members` embedded next."""
    if embedding := find_embedding(collection):
        prioritize_gathered(embedding, members)
    return resolve_basis(
        collection, members, requested_basis, inherited_basis, get_scatter_unavailable_reason
    )


def get_vector_state(collection: Collection, basis: str) -> str | None:
    """Return a key that identifies the vectors used for `basis`, or None if it uses none."""
    embedding = find_embedding(collection) if basis in (MEANING, BOTH) else None
    return embedding.state if embedding else None


def build_scatter_arguments(collection: Collection, basis: str) -> dict[str, Any]:
    """Return the keyword arguments of `clustering.scatter` for `basis`."""
    if basis not in (MEANING, BOTH):
        return {}
    embedding = find_and_refresh_embedding(collection)
    if reason := get_unavailable_reason(embedding, BitMap()):
        raise ConflictError(f"{reason} Go back a step and group by words.")
    assert embedding
    return {"vectors": load_vectors(embedding), "with_words": basis == BOTH}
