from typing import Any

from django import template

from clustering import embedding as engine
from scattergather.documents.models import Collection
from scattergather.embeddings.preconditions import describe_model
from scattergather.embeddings.services import model_selection, semantic_search
from scattergather.embeddings.services.availability import find_and_refresh_embedding, get_unavailable_reason
from scattergather.embeddings.services.status import get_embedding_status

register = template.Library()


@register.simple_tag
def get_embedding_settings(collection: Collection) -> dict[str, Any]:
    status = get_embedding_status(collection)
    return {
        "now": status,
        "state": describe_model(status.model),
        "offered": model_selection.SUPPORTED_MODELS,
        "install": engine.INSTALL_COMMAND,
    }


@register.simple_tag
def get_alternative_search(collection: Collection, query: str | None) -> dict[str, Any] | None:
    """Return the semantic form of a keyword `query` or the reverse, or None if that is unavailable."""
    embedding, members = find_and_refresh_embedding(collection) if query else None, collection.members
    if not (query and embedding) or get_unavailable_reason(embedding, members):
        return None
    if query_text := semantic_search.parse_semantic_query(query):
        return {"by_meaning": True, "query": query_text, "unread": len(members - embedding.done)}
    return {"by_meaning": False, "query": f"{semantic_search.QUERY_PREFIX} {query}"}
