from typing import Literal

from ninja import Field, Router, Schema

from scattergather.accounts.requests import ApiRequest
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.status import get_error, get_status
from scattergather.core.web.schemas import Wait
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.documents.services.access import Role
from scattergather.documents.services.lookup import iter_documents
from scattergather.exploration.sessions.services.access import get_authorized_step
from scattergather.language_models.services import naming_tasks
from scattergather.language_models.services.groups import NamingTarget, get_collection, list_groups
from scattergather.topics.services.access import get_authorized_tree

router = Router()
STEP_PATH = "/steps/{int:step_id}/naming"
TREE_PATH = "/trees/{int:tree_id}/naming"


class ModelSuggestionOut(Schema):
    group: int = Field(description="The cluster's index or the topic's id.")
    model: str = Field(description="The language model that wrote it.")
    name: str
    summary: str
    sources: list[str] = Field(description="The ids of the documents from which it was written.")


class NamingOut(Schema):
    status: Literal["pending", "done", "failed"]
    error: str
    suggestions: list[ModelSuggestionOut]
    rejected: list[int] = Field(description="The groups whose suggested name did not retrieve them.")


@router.post(STEP_PATH, operation_id="start_step_naming", response=NamingOut)
def start_step_naming(request: ApiRequest, step_id: int) -> NamingOut:
    """Ask the collection's language model for each cluster's name and summary. No cluster is renamed."""
    step = naming_tasks.get_nameable_step(request.auth, step_id)
    naming_tasks.start_task(step)
    return _describe_task(step)


@router.get(STEP_PATH, operation_id="get_step_naming", response=NamingOut)
def get_step_naming(request: ApiRequest, step_id: int, wait: Wait = 0) -> NamingOut:
    _wait_for_task(get_authorized_step(request.auth, step_id, Role.VIEWER), wait)
    return _describe_task(get_authorized_step(request.auth, step_id, Role.VIEWER))


@router.delete(STEP_PATH, operation_id="cancel_step_naming", response=NamingOut)
def cancel_step_naming(request: ApiRequest, step_id: int) -> NamingOut:
    step = naming_tasks.get_nameable_step(request.auth, step_id)
    naming_tasks.cancel_task(step)
    return _describe_task(step)


@router.post(TREE_PATH, operation_id="start_tree_naming", response=NamingOut)
def start_tree_naming(request: ApiRequest, tree_id: int) -> NamingOut:
    """Ask the collection's language model for each topic's name and scope note. No topic is changed."""
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    naming_tasks.start_task(tree)
    return _describe_task(tree)


@router.get(TREE_PATH, operation_id="get_tree_naming", response=NamingOut)
def get_tree_naming(request: ApiRequest, tree_id: int, wait: Wait = 0) -> NamingOut:
    _wait_for_task(get_authorized_tree(request.auth, tree_id, Role.VIEWER), wait)
    return _describe_task(get_authorized_tree(request.auth, tree_id, Role.VIEWER))


@router.delete(TREE_PATH, operation_id="cancel_tree_naming", response=NamingOut)
def cancel_tree_naming(request: ApiRequest, tree_id: int) -> NamingOut:
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    naming_tasks.cancel_task(tree)
    return _describe_task(tree)


def _wait_for_task(target: NamingTarget, timeout: float) -> None:
    if job := naming_tasks.find_job(target):
        queueing.wait_for_job(job, timeout)


def _describe_task(target: NamingTarget) -> NamingOut:
    job = naming_tasks.find_job(target)
    suggestions = naming_tasks.get_current_suggestions(target, list_groups(target)).values()
    documents = iter_documents(get_collection(target), union_bitmaps(row.sources for row in suggestions))
    ids_by_number = {document.number: document.source_id for document in documents}
    return NamingOut(
        status=get_status(job),
        error=get_error(job),
        suggestions=[
            ModelSuggestionOut(
                group=row.key,
                model=row.model,
                name=row.name,
                summary=row.summary,
                sources=[ids_by_number[number] for number in row.sources if number in ids_by_number],
            )
            for row in suggestions
            if row.is_verified
        ],
        rejected=[row.key for row in suggestions if not row.is_verified],
    )
