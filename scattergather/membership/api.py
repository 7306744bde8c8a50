"""Members of collections, and invitations."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import Any, Literal

from ninja import Field, Router, Schema, Status

from scattergather.accounts.requests import ApiRequest
from scattergather.accounts.services.users import get_user_by_name, require_administrator
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.models import Invitation, Policy
from scattergather.documents.services.access import Role, get_authorized_collection, parse_role
from scattergather.errors import NotFoundError
from scattergather.membership.preconditions import (
    describe_policy,
    describe_role,
    get_member_state,
    get_policy_state,
)
from scattergather.membership.requests import create_invitation_from_request
from scattergather.membership.services import invitations, members

router = Router(tags=["teams"])


class RoleIn(RequestBody):
    role: Literal["viewer", "explorer", "curator", "owner"]


class RoleOut(Schema):
    role: str | None

    @staticmethod
    def resolve_role(row: Any) -> str | None:
        return Role(row.role).name.lower() if row.role else None


class MemberOut(RoleOut):
    username: str = Field(validation_alias="user.username")
    name: str = Field(validation_alias="user.name")


class PolicyIn(RequestBody):
    is_open: bool | None = Field(None, description="Anyone may read and explore, without signing in.")
    shares_outside: bool | None = Field(None, description="Explorers' share links may admit non-members.")


class PolicyOut(Schema):
    is_open: bool
    shares_outside: bool


class NewInvitation(RequestBody):
    email: str = Field("", description="The recipient, if the site sends email.")


class NewMemberInvitation(NewInvitation, RoleIn):
    pass


class InvitationOut(RoleOut):
    id: int
    email: str
    expires_at: datetime


class IssuedInvitationOut(Schema):
    id: int = Field(validation_alias="invitation.pk")
    url: str
    mailed: bool


@router.get(
    "/collections/{slug}/members",
    operation_id="scattergather_teams_api_members_list_members",
    response=list[MemberOut],
)
def list_members(
    request: ApiRequest, slug: str, offset: Offset = 0, limit: Limit = 50
) -> list[members.Member]:
    return slice_items(
        members.list_members(get_authorized_collection(request.auth, slug, Role.VIEWER)), offset, limit
    )


@router.get("/collections/{slug}/members/{username}", operation_id="get_member", response=MemberOut)
def get_member(request: ApiRequest, slug: str, username: str) -> members.Member:
    for member in members.list_members(get_authorized_collection(request.auth, slug, Role.VIEWER)):
        if member.user.username == username:
            set_etag(request, describe_role(member.role))
            return member
    raise NotFoundError(f"This collection has no member with the username {username!r}.")


@router.put(
    "/collections/{slug}/members/{username}",
    operation_id="scattergather_teams_api_members_set_member",
    response=MemberOut,
    openapi_extra=CONDITIONAL,
)
def set_member(request: ApiRequest, slug: str, username: str, body: RoleIn) -> members.Member:
    collection = get_authorized_collection(request.auth, slug, Role.OWNER)
    member = members.Member(get_user_by_name(username), parse_role(body.role))
    with guard_write(request, collection, partial(get_member_state, user=member.user)):
        members.set_role(collection, member.user, member.role)
    return member


@router.delete(
    "/collections/{slug}/members/{username}",
    operation_id="scattergather_teams_api_members_remove_member",
    response={204: None},
    openapi_extra=CONDITIONAL,
)
def remove_member(request: ApiRequest, slug: str, username: str) -> Status[None]:
    """Remove a member. An owner may remove anyone, and other members only themselves."""
    minimum_role = Role.VIEWER if username == request.auth.username else Role.OWNER
    collection, user = (
        get_authorized_collection(request.auth, slug, minimum_role),
        get_user_by_name(username, include_suspended=True),
    )
    with guard_write(request, collection, partial(get_member_state, user=user)):
        members.set_role(collection, user, None)
    return Status(204, None)


@router.get(
    "/collections/{slug}/policy",
    operation_id="scattergather_teams_api_members_get_policy",
    response=PolicyOut,
)
def get_policy(request: ApiRequest, slug: str) -> Policy:
    policy = members.get_policy(get_authorized_collection(request.auth, slug, Role.VIEWER))
    set_etag(request, describe_policy(policy))
    return policy


@router.patch(
    "/collections/{slug}/policy",
    operation_id="scattergather_teams_api_members_change_policy",
    response=PolicyOut,
    openapi_extra=CONDITIONAL,
)
def change_policy(request: ApiRequest, slug: str, body: PolicyIn) -> Policy:
    collection = get_authorized_collection(request.auth, slug, Role.OWNER)
    with guard_write(request, collection, get_policy_state):
        return members.change_policy(collection, body.is_open, body.shares_outside)


@router.get(
    "/collections/{slug}/invitations",
    operation_id="scattergather_teams_api_members_list_member_invitations",
    response=list[InvitationOut],
)
def list_member_invitations(
    request: ApiRequest, slug: str, offset: Offset = 0, limit: Limit | None = None
) -> Iterable[Invitation]:
    return slice_items(
        invitations.list_pending_invitations(get_authorized_collection(request.auth, slug, Role.OWNER)),
        offset,
        limit,
    )


@router.post(
    "/collections/{slug}/invitations",
    operation_id="scattergather_teams_api_members_invite_member",
    response=IssuedInvitationOut,
)
def invite_member(request: ApiRequest, slug: str, body: NewMemberInvitation) -> invitations.IssuedInvitation:
    return create_invitation_from_request(
        request, get_authorized_collection(request.auth, slug, Role.OWNER), parse_role(body.role), body.email
    )


@router.get(
    "/invitations",
    operation_id="scattergather_teams_api_members_list_invitations",
    response=list[InvitationOut],
)
def list_invitations(
    request: ApiRequest, offset: Offset = 0, limit: Limit | None = None
) -> Iterable[Invitation]:
    require_administrator(request.auth)
    return slice_items(invitations.list_pending_invitations(None), offset, limit)


@router.post(
    "/invitations",
    operation_id="scattergather_teams_api_members_invite_to_site",
    response=IssuedInvitationOut,
)
def invite_to_site(request: ApiRequest, body: NewInvitation) -> invitations.IssuedInvitation:
    """Create an invitation to an account, with no collection membership."""
    return create_invitation_from_request(request, None, None, body.email)


@router.delete(
    "/invitations/{int:invitation_id}",
    operation_id="scattergather_teams_api_members_withdraw_invitation",
    response={204: None},
)
def withdraw_invitation(request: ApiRequest, invitation_id: int) -> Status[None]:
    invitations.withdraw_invitation(request.auth, invitation_id)
    return Status(204, None)
