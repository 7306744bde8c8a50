from typing import Literal

from ninja import Field, Router, Schema

from scattergather.accounts.requests import ApiRequest
from scattergather.core.jobs.services import queueing
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody, Wait
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.embeddings.preconditions import describe_model, get_model_state
from scattergather.embeddings.services import model_selection
from scattergather.embeddings.services.status import EmbeddingStatus, get_embedding_status

router = Router(tags=["meaning"])


class MeaningOut(Schema):
    installed: bool = Field(description="Whether the server has the semantic extra.")
    model: str | None
    status: Literal["off", "pending", "stopped", "done"]
    documents: int
    embedded: int
    error: str


class ModelChoice(RequestBody):
    model: str = Field(
        description=f"One of {', '.join(model_selection.SUPPORTED_MODELS)}. "
        "An administrator may give any name on the Hugging Face hub, or an absolute directory path."
    )


@router.get(
    "/collections/{slug}/meaning", operation_id="scattergather_meaning_api_get_meaning", response=MeaningOut
)
def get_meaning(request: ApiRequest, slug: str, wait: Wait = 0) -> EmbeddingStatus:
    def load_status() -> EmbeddingStatus:
        return get_embedding_status(get_authorized_collection(request.auth, slug, Role.CURATOR))

    queueing.wait_for_sequence(lambda: load_status().job, wait)
    status = load_status()
    set_etag(request, describe_model(status.model))
    return status


@router.put(
    "/collections/{slug}/meaning",
    operation_id="scattergather_meaning_api_choose_model",
    response=MeaningOut,
    openapi_extra=CONDITIONAL,
)
def choose_model(request: ApiRequest, slug: str, body: ModelChoice) -> EmbeddingStatus:
    """Select a model, which workers download and run. Selecting the same model resumes stopped jobs."""
    collection = get_authorized_collection(request.auth, slug, Role.CURATOR)
    with guard_write(request, collection, get_model_state):
        model_selection.choose_model(request.auth, collection, body.model)
    return get_embedding_status(collection)


@router.delete(
    "/collections/{slug}/meaning",
    operation_id="scattergather_meaning_api_switch_meaning_off",
    response=MeaningOut,
    openapi_extra=CONDITIONAL,
)
def disable_meaning(request: ApiRequest, slug: str) -> EmbeddingStatus:
    """Delete the vectors. Existing steps are unchanged."""
    collection = get_authorized_collection(request.auth, slug, Role.CURATOR)
    with guard_write(request, collection, get_model_state):
        model_selection.disable_embedding(collection)
    return get_embedding_status(collection)
