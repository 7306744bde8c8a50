from scattergather.accounts.models import User
from scattergather.documents.services.access import Role
from scattergather.exploration.sessions.models import ShareLink
from scattergather.exploration.sharing.services import contributions, links
from scattergather.membership.services import invitations
from tests.app.route_tables import Access, Route


def _create_invitation(scenario):
    return invitations.create_invitation(scenario.owner, scenario.collection, Role.VIEWER, "", str)


def _get_link_secret(scenario):
    return links.compute_link_secret(ShareLink.objects.get(pk=scenario["link_id"]))


ARGUMENTS = {
    "invitation_id": lambda scenario: _create_invitation(scenario).invitation.pk,
    "link_id": lambda scenario: links.create_link(scenario.session, Role.VIEWER, "guests", None).pk,
    "comment_id": lambda scenario: (
        contributions.add_comment(scenario.owner, contributions.CommentThread(scenario.step), "Look").pk
    ),
    "username": lambda scenario: User.objects.create_user("newcomer").username,
}
INVITATION_ARGUMENTS = {"secret": lambda scenario: _create_invitation(scenario).url}
OWN_COMMENT = {"kind": lambda scenario: "comment", "event_id": lambda scenario: scenario["comment_id"]}
ROUTES = [
    Route("accounts", "GET", Access.ADMINISTRATOR),
    Route("accounts", "POST", Access.ADMINISTRATOR),
    Route("members", "GET", Access.VIEWER),
    Route("members", "POST", Access.OWNER, {"role": "viewer"}),
    Route(
        "set-role", "POST", Access.OWNER, lambda scenario: {"username": scenario["username"], "role": "owner"}
    ),
    Route("leave-collection", "POST", Access.VIEWER),
    Route("policy", "POST", Access.OWNER, {"is_open": "on"}),
    Route("invitation", "GET", Access.ANYONE, arguments=INVITATION_ARGUMENTS),
    Route("invitation", "POST", Access.ANYONE, arguments=INVITATION_ARGUMENTS),
    Route("withdraw-invitation", "POST", Access.OWNER),
    Route("shared", "GET", Access.ANYONE, arguments={"secret": _get_link_secret}),
    Route("shared", "POST", Access.ANYONE, {"name": "Guest"}, arguments={"secret": _get_link_secret}),
    Route("share", "GET", Access.SESSION_OWNER),
    Route("share", "POST", Access.SESSION_OWNER, {"role": "viewer", "audience": "members"}),
    Route("revoke-link", "POST", Access.SESSION_OWNER),
    Route("session-events", "GET", Access.SESSION_VIEWER),
    Route("activity", "POST", Access.SESSION_VIEWER),
    Route("undo-activity", "POST", Access.AUTHOR, arguments=OWN_COMMENT),
    Route("presence", "POST", Access.SESSION_VIEWER, {"ticks": [1]}),
    Route("presence", "POST", Access.SESSION_EXPLORER, {"presenting": ""}),
    Route("comments", "GET", Access.SESSION_VIEWER),
    Route("comments", "POST", Access.SESSION_EXPLORER, {"text": "Look"}),
    Route("rename-card", "POST", Access.SESSION_EXPLORER, {"name": "Mine"}),
    Route("delete-comment", "POST", Access.AUTHOR),
    Route("api:list_members", "GET", Access.VIEWER),
    Route("api:set_member", "PUT", Access.OWNER, {"role": "viewer"}),
    Route("api:remove_member", "DELETE", Access.OWNER),
    Route("api:get_policy", "GET", Access.VIEWER),
    Route("api:change_policy", "PATCH", Access.OWNER, {"is_open": True}),
    Route("api:list_member_invitations", "GET", Access.OWNER),
    Route("api:invite_member", "POST", Access.OWNER, {"role": "viewer"}),
    Route("api:list_invitations", "GET", Access.ADMINISTRATOR),
    Route("api:invite_to_site", "POST", Access.ADMINISTRATOR),
    Route("api:withdraw_invitation", "DELETE", Access.OWNER),
    Route("api:stream_session_events", "GET", Access.SESSION_VIEWER),
    Route("api:list_links", "GET", Access.SESSION_OWNER),
    Route("api:share_session", "POST", Access.SESSION_OWNER),
    Route("api:revoke_link", "DELETE", Access.SESSION_OWNER),
    Route("api:join_session", "POST", Access.ACCOUNT, lambda scenario: {"url": _get_link_secret(scenario)}),
    Route("api:list_joined_sessions", "GET", Access.ACCOUNT),
    Route("api:list_people", "GET", Access.SESSION_VIEWER),
    Route("api:report_presence", "PUT", Access.SESSION_VIEWER),
    Route("api:list_comments", "GET", Access.SESSION_VIEWER),
    Route("api:add_comment", "POST", Access.SESSION_EXPLORER, {"text": "Look"}),
    Route("api:delete_comment", "DELETE", Access.AUTHOR),
    Route("api:rename_card", "PUT", Access.SESSION_EXPLORER, {"name": "Mine"}),
    Route("api:list_activity", "GET", Access.SESSION_VIEWER),
    Route("api:mark_activity_read", "POST", Access.SESSION_VIEWER),
    Route("api:undo_activity", "POST", Access.AUTHOR, arguments=OWN_COMMENT),
]
