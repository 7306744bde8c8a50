"""The HTTP API. Each app's api.py has its routes."""

from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError
from ninja.parser import Parser
from ninja.security import HttpBearer

from scattergather.accounts.api import router as accounts_router
from scattergather.accounts.models import User
from scattergather.accounts.services.credentials import find_user_by_token
from scattergather.classification.api import router as classification_router
from scattergather.core.web.preconditions import StaleWriteError
from scattergather.documents.api import router as documents_router
from scattergather.embeddings.api import router as embeddings_router
from scattergather.errors import READABLE_ERRORS, get_http_status
from scattergather.exploration.findings.api import router as findings_router
from scattergather.exploration.sharing.api import router as sharing_router
from scattergather.exploration.steps.api import router as steps_router
from scattergather.exploration.steps.api.annotations import router as annotations_router
from scattergather.exploration.visualizations.api import router as visualizations_router
from scattergather.harvesting.api import router as harvesting_router
from scattergather.imports.api import router as imports_router
from scattergather.language_models.api import router as language_models_router
from scattergather.membership.api import router as membership_router
from scattergather.operations.api import router as operations_router
from scattergather.publishing.api import router as publishing_router
from scattergather.scheme_filing.api import router as scheme_filing_router
from scattergather.search.api import router as search_router
from scattergather.topics.api import router as topics_router


class TokenAuthentication(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return find_user_by_token(token)


class StrictJsonParser(Parser):
    """Rejects NaN, lone surrogates and deep nesting, which the databases cannot store."""

    def parse_body(self, request: HttpRequest) -> Any:
        return orjson.loads(request.body)


# No documentation page, since it would load scripts from another site.
api = NinjaAPI(
    title="Scattergather",
    version="1",
    urls_namespace="api",
    auth=TokenAuthentication(),
    parser=StrictJsonParser(),
    docs_url=None,
)
for router in (
    accounts_router,
    annotations_router,
    classification_router,
    documents_router,
    embeddings_router,
    findings_router,
    harvesting_router,
    imports_router,
    language_models_router,
    membership_router,
    operations_router,
    publishing_router,
    scheme_filing_router,
    search_router,
    sharing_router,
    steps_router,
    topics_router,
    visualizations_router,
):
    api.add_router("", router)


def _handle_readable_error(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=get_http_status(error))


@api.exception_handler(AuthenticationError)
def _handle_missing_token(request: HttpRequest, error: Any) -> HttpResponse:
    detail = "Send a valid token in the header Authorization: Bearer TOKEN."
    return api.create_response(request, {"detail": detail}, status=401)


@api.exception_handler(StaleWriteError)
def _handle_stale_write(request: HttpRequest, error: Any) -> HttpResponse:
    body = {"detail": str(error), "current": error.changed_values, "etag": f'"{error.version}"'}
    return api.create_response(request, body, status=412)


for error_class in READABLE_ERRORS:
    api.add_exception_handler(error_class, _handle_readable_error)
