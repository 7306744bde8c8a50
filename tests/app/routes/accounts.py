from scattergather.accounts.models import User
from scattergather.accounts.services import credentials
from tests.app.route_tables import Access, Route


def _create_token(scenario):
    credentials.issue_token(scenario.owner)
    return credentials.list_tokens(scenario.owner)[0].pk


ARGUMENTS = {
    "token_id": _create_token,
    "user_id": lambda scenario: User.objects.create_user("someone").pk,
    "secret": lambda scenario: credentials.issue_link(scenario.owner),
    "uidb64": lambda scenario: credentials.create_password_reset_secret(scenario.owner)[0],
    "token": lambda scenario: credentials.create_password_reset_secret(scenario.owner)[1],
}
ROUTES = [
    Route("sign-in", "GET", Access.ANYONE),
    Route("sign-in", "POST", Access.ANYONE, {"username": "owner", "password": "wrong"}),
    Route("sign-in-link", "GET", Access.ANYONE),
    Route("sign-out", "POST", Access.VISITOR),
    Route("single-sign-on", "POST", Access.ANYONE, unavailable=True),
    Route("openid_connect_callback", "GET", Access.ANYONE, unavailable=True),
    Route("forgotten-password", "GET", Access.ANYONE),
    Route("reset-password", "GET", Access.ANYONE),
    Route("account", "GET", Access.ACCOUNT),
    Route("account", "POST", Access.ACCOUNT, {"token": "For a script"}),
    Route("password", "GET", Access.ACCOUNT),
    Route("password", "POST", Access.ACCOUNT),
    Route("revoke-token", "POST", Access.AUTHOR),
    Route("api:get_account", "GET", Access.ACCOUNT),
    Route("api:list_tokens", "GET", Access.ACCOUNT),
    Route("api:create_token", "POST", Access.ACCOUNT, {"name": "For a script"}),
    Route("api:revoke_token", "DELETE", Access.AUTHOR),
    Route("api:list_accounts", "GET", Access.ADMINISTRATOR),
    Route("api:change_account", "PATCH", Access.ADMINISTRATOR, {"active": False}),
    Route("api:reset_password", "POST", Access.ADMINISTRATOR),
]
