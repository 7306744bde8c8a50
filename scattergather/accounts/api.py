from collections.abc import Iterable
from datetime import datetime

from django.urls import reverse
from ninja import Field, Router, Schema, Status

from scattergather.accounts.idempotency.middleware import mark_response_secret
from scattergather.accounts.models import ApiToken, User
from scattergather.accounts.preconditions import get_account_state
from scattergather.accounts.requests import ApiRequest
from scattergather.accounts.services import credentials, users
from scattergather.core.text import clean_name
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody

router = Router(tags=["accounts"])


class AccountOut(Schema):
    id: int
    username: str
    name: str
    email: str
    active: bool = Field(validation_alias="is_active")
    administrator: bool = Field(validation_alias="is_superuser")


class AccountChanges(RequestBody):
    active: bool | None = None
    administrator: bool | None = None


class NewToken(RequestBody):
    name: str


class TokenOut(Schema):
    id: int
    name: str
    created_at: datetime
    used_at: datetime | None


@router.get("/account", operation_id="scattergather_accounts_api_get_account", response=AccountOut)
def get_account(request: ApiRequest) -> User:
    return request.auth


@router.get("/account/tokens", operation_id="scattergather_accounts_api_list_tokens", response=list[TokenOut])
def list_tokens(request: ApiRequest, offset: Offset = 0, limit: Limit | None = None) -> Iterable[ApiToken]:
    return slice_items(credentials.list_tokens(request.auth), offset, limit)


@router.post("/account/tokens", operation_id="scattergather_accounts_api_create_token")
def create_token(request: ApiRequest, body: NewToken) -> dict[str, str]:
    """Create a token. It is returned only in this response."""
    mark_response_secret(request)
    return {"token": credentials.issue_token(request.auth, clean_name(body.name))}


@router.delete(
    "/account/tokens/{int:token_id}",
    operation_id="scattergather_accounts_api_revoke_token",
    response={204: None},
)
def revoke_token(request: ApiRequest, token_id: int) -> Status[None]:
    credentials.revoke_token(request.auth, token_id)
    return Status(204, None)


@router.get("/accounts", operation_id="scattergather_accounts_api_list_accounts", response=list[AccountOut])
def list_accounts(request: ApiRequest, offset: Offset = 0, limit: Limit = 50) -> Iterable[User]:
    users.require_administrator(request.auth)
    return slice_items(users.list_accounts(), offset, limit)


@router.get("/accounts/{int:user_id}", operation_id="get_account_by_id", response=AccountOut)
def get_account_by_id(request: ApiRequest, user_id: int) -> User:
    user = users.get_authorized_account(request.auth, user_id)
    set_etag(request, get_account_state(user))
    return user


@router.patch(
    "/accounts/{int:user_id}",
    operation_id="scattergather_accounts_api_change_account",
    response=AccountOut,
    openapi_extra=CONDITIONAL,
)
def change_account(request: ApiRequest, user_id: int, body: AccountChanges) -> User:
    user = users.get_authorized_account(request.auth, user_id)
    with guard_write(request, user, get_account_state):
        users.update_account(request.auth, user, body.active, body.administrator)
    return user


@router.post("/accounts/{int:user_id}/reset", operation_id="scattergather_accounts_api_reset_password")
def reset_password(request: ApiRequest, user_id: int) -> dict[str, str]:
    """Return a link with which the user sets a new password."""
    mark_response_secret(request)
    secret = credentials.create_password_reset_secret(users.get_authorized_account(request.auth, user_id))
    return {"url": request.build_absolute_uri(reverse("reset-password", args=secret))}
