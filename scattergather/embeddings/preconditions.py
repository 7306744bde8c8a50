"""The state that each of this package's forms and routes overwrites. See core/web/preconditions.py."""

from scattergather.core.web.preconditions import State
from scattergather.documents.models import Collection
from scattergather.embeddings.services.model_selection import SUPPORTED_MODELS
from scattergather.embeddings.services.scheduling import find_embedding


def get_model_state(collection: Collection) -> State:
    embedding = find_embedding(collection)
    return describe_model(embedding.model if embedding else None)


def describe_model(model: str | None) -> State:
    if model is None:
        return {"Model": "None: go by words alone"}
    return {"Model": SUPPORTED_MODELS[model][0] if model in SUPPORTED_MODELS else model}
