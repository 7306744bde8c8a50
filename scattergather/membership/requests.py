"""Creating an invitation from a page or API request."""

from django.http import HttpRequest
from django.urls import reverse

from scattergather.accounts.authentication import get_request_user
from scattergather.accounts.idempotency.middleware import mark_response_secret
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role
from scattergather.membership.services import invitations


def create_invitation_from_request(
    request: HttpRequest, collection: Collection | None, role: Role | None, email: str
) -> invitations.IssuedInvitation:
    def build_url(secret: str) -> str:
        return request.build_absolute_uri(reverse("invitation", args=[secret]))

    mark_response_secret(request)
    return invitations.create_invitation(get_request_user(request), collection, role, email, build_url)
