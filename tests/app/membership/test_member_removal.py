"""The effect of removing or demoting a member on their sessions, links and invitations."""

from importlib import import_module

import pytest
from django.apps import apps
from django.test import Client

from scattergather.accounts.models import User
from scattergather.documents.services.access import Role
from scattergather.exploration.sessions.models import Session
from scattergather.membership.services import members
from scattergather.operations.services import expiry
from tests.app.factories import UserClient, start_step

COLLECTION_PATH = "/collections/shelf"


class MovedModels:
    """Finds a model by name alone, since the migration knows it under the app that it has since left."""

    def get_model(self, app_label, name):
        project_models = (
            model for model in apps.get_models() if model.__module__.startswith("scattergather")
        )
        return next(model for model in project_models if model.__name__ == name)


def add_member(collection, username, role=Role.EXPLORER):
    person = UserClient(User.objects.create_user(username))
    members.set_role(collection, person.user, role)
    return person


def create_link(person, step, *joining_users, **fields):
    link = person.call_api("POST", f"/sessions/{step.session_id}/links", fields)
    for joining_user in joining_users:
        joining_user.call_api("POST", "/shared", {"url": link["url"]})
    return link


def can_open_step(browser, step):
    return browser.get(f"/steps/{step.pk}").status_code == 200


def list_session_ids(person):
    return [session["id"] for session in person.call_api("GET", f"{COLLECTION_PATH}/sessions")]


@pytest.fixture
def author(collection):
    return add_member(collection, "author")


@pytest.fixture
def colleague(collection):
    return add_member(collection, "colleague")


@pytest.mark.parametrize(
    "change", ["removed", "demoted", "suspended", "removed from an open collection", "migrated"]
)
def test_team_keeps_shared_sessions_and_private_ones_stay_private(
    owner, collection, author, colleague, change
):
    shared, private, unshared = (start_step(author.user, collection, groups=2) for _ in range(3))
    unrelated_member = add_member(collection, "bystander", Role.CURATOR)
    old_link = create_link(author, shared, colleague)
    revoked_link = create_link(author, unshared)
    author.call_api("DELETE", f"/sessions/{unshared.session_id}/links/{revoked_link['id']}", status=204)
    assert not can_open_step(owner.browser, shared) and list_session_ids(owner) == []

    members.change_policy(collection, "open" in change, None)
    if change == "suspended":
        User.objects.filter(pk=author.user.pk).update(is_active=False)
    else:
        members.set_role(collection, author.user, Role.VIEWER if change == "demoted" else None)
    if change == "migrated":
        Session.objects.update(shared_by_member=False)
        import_module(
            "scattergather.exploration.sharing.migrations.0003_mark_shared_sessions"
        ).mark_shared_sessions(MovedModels(), None)

    for person in (owner, colleague):
        person.call_api("POST", f"/steps/{shared.pk}/gather", {"clusters": [0]})
        assert not can_open_step(person.browser, private) and not can_open_step(person.browser, unshared)
    assert can_open_step(author.browser, shared) == (change == "demoted")
    assert author.browser.get(f"/sessions/{shared.session_id}/links").status_code != 200
    assert list_session_ids(owner) == [shared.session_id]
    assert "Begun by" in owner.browser.get(COLLECTION_PATH).text
    assert "admits nobody new" in owner.browser.get(f"/sessions/{shared.session_id}/links").text
    assert unrelated_member.browser.post(old_link["url"]).status_code == 404
    assert not can_open_step(unrelated_member.browser, shared)
    create_link(owner, shared, unrelated_member)
    assert can_open_step(unrelated_member.browser, shared)

    User.objects.filter(pk=author.user.pk).update(is_active=True)
    members.set_role(collection, author.user, Role.EXPLORER)
    assert len(list_session_ids(author)) == 3 and list_session_ids(owner) == []


def test_owner_keeps_an_orphaned_session_after_its_links_expire(owner, collection, author):
    step = start_step(author.user, collection, groups=2)
    create_link(author, step)
    members.set_role(collection, author.user, None)
    step.session.sharelink_set.update(expires_at=step.created_at)
    expiry.delete_expired_rows()
    assert can_open_step(owner.browser, step)


def test_members_keep_a_guest_link_when_its_creator_is_no_longer_an_owner(
    collection, author, colleague, outsider
):
    members.set_role(collection, author.user, Role.OWNER)
    step = start_step(author.user, collection, groups=2)
    create_link(author, step, colleague, outsider, audience="guests")
    members.set_role(collection, author.user, Role.EXPLORER)
    assert can_open_step(colleague.browser, step) and not can_open_step(outsider.browser, step)


@pytest.mark.parametrize("scope", ["collection", "session"])
def test_removed_person_cannot_return_by_any_link(owner, collection, step, author, colleague, scope):
    links = [
        create_link(owner, step, author, colleague, audience=name)
        for name in ("members", "accounts", "guests")
    ]
    if scope == "collection":
        owner.call_api("DELETE", f"{COLLECTION_PATH}/members/author", status=204)
    else:
        owner.call_api(
            "DELETE",
            f"/sessions/{step.session_id}/links/{links[0]['id']}?person={author.user.pk}",
            status=204,
        )

    assert Client().post(links[2]["url"], {"name": "Somebody else"}).status_code == 404
    current_links = owner.call_api("GET", f"/sessions/{step.session_id}/links")
    for link in current_links:
        response = author.browser.get(link["url"])
        assert response.status_code == 403 and "access was removed" in response.text
        author.call_api("POST", "/shared", {"url": link["url"]}, status=403)
    assert not can_open_step(author.browser, step) and can_open_step(colleague.browser, step)
    assert Client().post(current_links[0]["url"], {"name": "Bo"}).status_code == 302

    members.set_role(collection, author.user, Role.EXPLORER)
    create_link(owner, step, author)
    assert can_open_step(author.browser, step)


@pytest.mark.parametrize("role", [None, Role.VIEWER])
def test_only_a_later_invitation_restores_a_role(owner, collection, author, role):
    earlier = owner.call_api("POST", f"{COLLECTION_PATH}/invitations", {"role": "curator"})
    members.set_role(collection, author.user, role)
    assert author.browser.post(earlier["url"]).status_code == 403
    later = owner.call_api("POST", f"{COLLECTION_PATH}/invitations", {"role": "curator"})
    assert author.browser.post(later["url"]).status_code == 302
    author.call_api("GET", f"{COLLECTION_PATH}/duplicates")
