from collections.abc import Iterable
from typing import Any

from ninja import Field, Router, Schema, Status

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.models import Collection, Document, DuplicateGroup
from scattergather.documents.preconditions import get_collection_state
from scattergather.documents.services import collections, duplicates, indexing, lookup
from scattergather.documents.services.access import Role, get_authorized_collection, list_user_collections
from scattergather.documents.services.withdrawal import set_withdrawn_with_copies
from scattergather.errors import NotFoundError

router = Router(tags=["collections"])


class CollectionOut(Schema):
    slug: str
    name: str
    size: int
    version: int
    clustered_fields: list[str]
    stop_words: list[str]
    keep_boilerplate: bool


class NewCollection(RequestBody):
    name: str
    slug: str | None = None


class CollectionChanges(RequestBody):
    name: str | None = None
    clustered_fields: list[str] | None = None
    stop_words: list[str] | None = None
    keep_boilerplate: bool | None = None


class DocumentOut(Schema):
    id: str = Field(validation_alias="source_id")
    number: int
    title: str
    text: str
    metadata: dict[str, Any]


class DocumentPage(Schema):
    total: int
    documents: list[DocumentOut]


class WithdrawalIn(RequestBody):
    ids: list[str]
    withdrawn: bool = True


class DuplicateGroupOut(Schema):
    id: int
    kept: int
    copies: list[int]
    folded: bool


class FoldingIn(RequestBody):
    groups: list[int] | None = Field(None, description="Group ids. Defaults to all groups.")
    folded: bool = True


def build_document_page(collection: Collection, numbers: Any, offset: int, limit: int) -> dict[str, Any]:
    documents = lookup.iter_documents(collection, slice_items(numbers, offset, limit))
    return {"total": len(numbers), "documents": list(documents)}


@router.get(
    "/collections", operation_id="scattergather_documents_api_list_collections", response=list[CollectionOut]
)
def list_collections(
    request: ApiRequest, offset: Offset = 0, limit: Limit | None = None
) -> Iterable[Collection]:
    return slice_items(list_user_collections(request.auth).order_by("name"), offset, limit)


@router.post(
    "/collections", operation_id="scattergather_documents_api_create_collection", response=CollectionOut
)
def create_collection(request: ApiRequest, body: NewCollection) -> Collection:
    return collections.create_collection(request.auth, body.name, body.slug)


@router.get(
    "/collections/{slug}", operation_id="scattergather_documents_api_get_collection", response=CollectionOut
)
def get_collection(request: ApiRequest, slug: str) -> Collection:
    collection = get_authorized_collection(request.auth, slug, Role.PATRON)
    set_etag(request, get_collection_state(collection))
    return collection


@router.patch(
    "/collections/{slug}",
    operation_id="scattergather_documents_api_change_collection",
    response=CollectionOut,
    openapi_extra=CONDITIONAL,
)
def change_collection(request: ApiRequest, slug: str, body: CollectionChanges) -> Collection:
    """Update a collection. If the analysis changes, a job rebuilds the index and increments `version`."""
    collection = get_authorized_collection(
        request.auth, slug, Role.CURATOR if body.name is None else Role.OWNER
    )
    with guard_write(request, collection, get_collection_state):
        if body.name is not None:
            collections.rename_collection(collection, body.name)
        indexing.change_analysis(collection, **body.model_dump(exclude={"name"}))
    return collection


@router.delete(
    "/collections/{slug}",
    operation_id="scattergather_documents_api_delete_collection",
    response={204: None},
    openapi_extra=CONDITIONAL,
)
def delete_collection(request: ApiRequest, slug: str) -> Status[None]:
    collection = get_authorized_collection(request.auth, slug, Role.OWNER)
    with guard_write(request, collection, get_collection_state):
        collections.delete_collection(collection)
    return Status(204, None)


@router.get(
    "/collections/{slug}/documents/{int:number}",
    operation_id="scattergather_documents_api_get_document",
    response=DocumentOut,
)
def get_document(request: ApiRequest, slug: str, number: int) -> Document:
    collection = get_authorized_collection(request.auth, slug, Role.PATRON)
    document = lookup.get_document_by_number(collection, number)
    if number in collection.withdrawn:
        raise NotFoundError(f"Document {number} has been withdrawn.")
    return document


@router.post(
    "/collections/{slug}/withdrawals",
    operation_id="scattergather_documents_api_withdraw",
    response=CollectionOut,
)
def withdraw_documents(request: ApiRequest, slug: str, body: WithdrawalIn) -> Collection:
    collection = get_authorized_collection(request.auth, slug, Role.CURATOR)
    set_withdrawn_with_copies(
        collection, lookup.resolve_document_numbers(collection, body.ids), body.withdrawn
    )
    return collection


@router.get(
    "/collections/{slug}/duplicates",
    operation_id="scattergather_documents_api_list_duplicates",
    response=list[DuplicateGroupOut],
)
def list_duplicates(
    request: ApiRequest, slug: str, offset: Offset = 0, limit: Limit = 50
) -> Iterable[DuplicateGroup]:
    """List the groups of duplicate documents, as document numbers."""
    collection = get_authorized_collection(request.auth, slug, Role.CURATOR)
    return slice_items(DuplicateGroup.objects.filter(collection=collection).order_by("pk"), offset, limit)


@router.post(
    "/collections/{slug}/duplicates", operation_id="scattergather_documents_api_fold", response=CollectionOut
)
def fold_duplicates(request: ApiRequest, slug: str, body: FoldingIn) -> Collection:
    collection = get_authorized_collection(request.auth, slug, Role.CURATOR)
    duplicates.set_folded(collection, body.groups, body.folded)
    return collection
