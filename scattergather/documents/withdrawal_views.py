from django.http import JsonResponse
from django.views.decorators.http import require_GET

from scattergather.accounts.requests import Request
from scattergather.documents.services.access import Role, get_authorized_collection


@require_GET
def get_withdrawn_digest(request: Request, slug: str) -> JsonResponse:
    """Return the digest of the withdrawn set. Open pages poll it and re-render when it changes."""
    return JsonResponse(
        {"digest": get_authorized_collection(request.user, slug, Role.PATRON).withdrawn_digest}
    )
