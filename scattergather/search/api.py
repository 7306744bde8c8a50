from typing import Any

from ninja import Router

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset
from scattergather.documents.api import DocumentPage, build_document_page
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.search import queries

router = Router(tags=["collections"])


@router.get(
    "/collections/{slug}/documents",
    operation_id="scattergather_documents_api_list_documents",
    response=DocumentPage,
)
def list_documents(
    request: ApiRequest, slug: str, query: str = "", offset: Offset = 0, limit: Limit = 50
) -> dict[str, Any]:
    """List all documents in import order, or the hits of `query`, best first."""
    collection = get_authorized_collection(request.auth, slug, Role.PATRON)
    numbers = queries.search_documents(collection, query).rows if query.strip() else collection.members
    return build_document_page(collection, numbers, offset, limit)
