"""Request every page, API route and stream as each role, an outsider and an anonymous visitor."""

from dataclasses import dataclass

import pytest
from django.db import transaction
from django.test import Client
from django.urls import resolve

from scattergather.accounts.models import User
from scattergather.accounts.services.rate_limits import RateLimit
from scattergather.documents.services.access import Role
from scattergather.exploration.sharing.services import links
from scattergather.imports.services import demo
from scattergather.membership.services import members
from tests.app.factories import UserClient, read_content
from tests.app.route_tables import (
    TABLE_NAMES,
    Access,
    RouteScenario,
    build_route_url,
    iter_url_patterns,
    load_route_tables,
    send_request,
)

COLLECTION_LEVELS = [Access.PATRON, Access.VIEWER, Access.EXPLORER, Access.CURATOR, Access.OWNER]
SESSION_LEVELS = [Access.SESSION_VIEWER, Access.SESSION_EXPLORER, Access.SESSION_OWNER]


@dataclass
class Actor:
    name: str
    access_levels: set
    browser: Client
    script: Client | None
    in_open_collection: bool = False


def create_actors(scenario):
    def create_actor(name, role=None, link_role=None, kind="account", is_superuser=False):
        user = (
            scenario.owner
            if name == "owner"
            else User.objects.create(username=name, kind=kind, is_superuser=is_superuser)
        )
        access_levels = {Access.ANYONE, Access.VISITOR, *([Access.ACCOUNT] if user.has_account else [])}
        access_levels |= {Access.ADMINISTRATOR} if is_superuser else set()
        access_levels |= {Access.AUTHOR, *SESSION_LEVELS} if user == scenario.owner else set()
        if role is not None:
            access_levels |= set(COLLECTION_LEVELS[: role + 1])
            access_levels |= set() if role == Role.VIEWER else {Access.OWN_SESSIONS}
        if role:
            members.set_role(scenario.collection, user, role)
        if link_role:
            access_levels |= set(SESSION_LEVELS[:link_role])
            links.join_session(links.create_link(scenario.session, link_role, "guests", None), user)
        person = UserClient(user)
        return Actor(
            name,
            access_levels,
            person.browser,
            person.api_client if user.has_account else None,
            role == Role.PATRON,
        )

    return [
        Actor("anonymous", {Access.ANYONE}, Client(), Client()),
        create_actor("outsider who administers the site", is_superuser=True),
        create_actor("patron", Role.PATRON, kind="patron"),
        create_actor("public with an account", Role.PATRON),
        create_actor("viewer", Role.VIEWER),
        create_actor("explorer in the session", Role.EXPLORER, link_role=Role.EXPLORER),
        create_actor("curator", Role.CURATOR),
        create_actor("owner", Role.OWNER),
        create_actor("holder of a viewing link", link_role=Role.VIEWER),
        create_actor("guest", link_role=Role.EXPLORER, kind="guest"),
    ]


def describe_access_violation(response, route, allowed):
    status = response.status_code
    is_denied = status in (401, 403, 404) or response.get("Location", "").startswith("/sign-in?next=")
    if (
        allowed
        and not (route.unavailable and status in (404, 503))
        and (is_denied or status in (405, 422) or status >= 500)
    ):
        return f"expected access, but got status {status}: {read_content(response)[-300:]!r}"
    return f"expected a denial, but got status {status}" if not allowed and not is_denied else None


@pytest.mark.parametrize("app", TABLE_NAMES)
def test_each_route_allows_exactly_the_authorized_actors(app, owner, step, monkeypatch):
    monkeypatch.setattr(RateLimit, "record_event", lambda *_: None)
    monkeypatch.setattr(demo, "_iter_passages", list)  # Loading the demo passages takes seconds.
    table = load_route_tables()[app]
    scenario = RouteScenario(owner.user, step, table)
    actors, violations = create_actors(scenario), []
    for route in table.ROUTES:
        url, data = build_route_url(route, scenario), route.build_data(scenario)
        for actor in actors[:1] if route.required_access == {Access.ANYONE} else actors:
            client = actor.script if route.name.startswith("api:") else actor.browser
            if client is None:
                continue
            cookies = {name: morsel.value for name, morsel in client.cookies.items()}
            with transaction.atomic():
                if actor.in_open_collection:
                    members.change_policy(scenario.collection, True, None)
                if violation := describe_access_violation(
                    send_request(client, route, url, data),
                    route,
                    route.required_access <= actor.access_levels,
                ):
                    violations.append(f"{route.method} {route.name}: {actor.name} {violation}")
                transaction.set_rollback(True)
            client.cookies.clear()
            client.cookies.load(cookies)
        if not route.name.startswith("api:"):
            assert resolve(url).url_name == route.name, f"{route.name} shares its URL with another route."
            # A method that is missing from the table would never be tested.
            for method in {"GET", "POST"} - {
                candidate.method for candidate in table.ROUTES if candidate.name == route.name
            }:
                if (
                    route.required_access != {Access.ANYONE}
                    and owner.browser.generic(method, url).status_code != 405
                ):
                    violations.append(f"{method} {route.name} is accepted, but is missing from the table")
    assert not violations, "\n".join(violations)


def test_no_route_is_missing_from_the_tables():
    listed_names = {route.name for table in load_route_tables().values() for route in table.ROUTES}
    missing_names = {name for name, _ in iter_url_patterns()} - listed_names
    assert not missing_names, f"Add these to a table in tests/app/routes/: {sorted(missing_names)}"
