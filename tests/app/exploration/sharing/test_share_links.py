"""Share links, guests, and anonymous access to an open collection."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from scattergather.accounts.idempotency.models import IdempotencyRecord
from scattergather.accounts.models import User
from scattergather.accounts.services import visitors
from scattergather.documents.services.access import Role
from scattergather.exploration.sessions.models import Comment, Session, ShareLink, Step
from scattergather.exploration.sessions.services.access import get_accessible_documents
from scattergather.exploration.steps.services import steps
from scattergather.membership.services import members
from scattergather.operations.services import expiry
from tests import samples
from tests.app import release_factories
from tests.app.factories import finish_step, read_content, run_jobs, start_step


def create_link(person, step, status=200, **link):
    return person.call_api("POST", f"/sessions/{step.session_id}/links", link, status)


def join_as_guest(link, name="Bo"):
    browser = Client()
    assert browser.post(link["url"], {"name": name}).status_code == 302
    return browser


def can_view_step(browser, step):
    return browser.get(f"/steps/{step.pk}/comments").status_code == 200


def test_a_link_admits_only_its_audience_until_it_expires_or_is_revoked(owner, outsider, collection, step):
    members_link, accounts_link = (
        create_link(owner, step),
        create_link(owner, step, audience="accounts", role="viewer"),
    )
    assert Client().post(accounts_link["url"], {"name": "Bo"}).url.startswith("/sign-in")
    assert outsider.browser.post(members_link["url"]).status_code == 403
    assert outsider.browser.post(accounts_link["url"] + "x").status_code == 404
    assert outsider.call_api("POST", "/shared", {"url": accounts_link["url"]})["role"] == "viewer"
    assert f"/sessions/{step.session_id}" in outsider.browser.get("/").content.decode()

    ShareLink.objects.filter(pk=accounts_link["id"]).update(expires_at=timezone.now())
    assert not can_view_step(outsider.browser, step) and outsider.call_api("GET", "/shared") == []
    members.set_role(collection, outsider.user, Role.VIEWER)
    assert outsider.call_api("POST", "/shared", {"url": members_link["url"]})["role"] == "explorer"
    owner.call_api("DELETE", f"/sessions/{step.session_id}/links/{members_link['id']}", status=204)
    assert not can_view_step(outsider.browser, step)
    assert outsider.browser.get(members_link["url"]).status_code == 404


def test_an_explorer_shares_with_outsiders_only_while_the_owner_allows_it(owner, outsider, collection):
    members.set_role(collection, outsider.user, Role.EXPLORER)
    step = start_step(outsider.user, collection)
    create_link(outsider, step, 403, audience="guests")
    owner.call_api("PATCH", "/collections/shelf/policy", {"shares_outside": True})
    guest = join_as_guest(create_link(outsider, step, audience="guests"))
    assert can_view_step(guest, step) and not can_view_step(owner.browser, step)
    owner.call_api("PATCH", "/collections/shelf/policy", {"shares_outside": False})
    assert not can_view_step(guest, step)
    owner.call_api("PATCH", "/collections/shelf/policy", {"shares_outside": True})
    members.set_role(collection, outsider.user, None)
    assert not can_view_step(guest, step) and not can_view_step(outsider.browser, step)


def test_a_removed_member_loses_the_sessions_they_had_joined(owner, outsider, collection, step):
    members.set_role(collection, outsider.user, Role.EXPLORER)
    outsider.browser.post(create_link(owner, step, audience="accounts")["url"])
    owner.call_api("DELETE", "/collections/shelf/members/outsider", status=204)
    assert not can_view_step(outsider.browser, step)


def test_a_link_exposes_the_documents_it_names_and_no_others(owner, outsider, collection, step):
    included_term, excluded_term = (cluster.terms[0]["text"] for cluster in step.scatter.clusters.all()[:2])
    narrow_step = start_step(owner.user, collection, included_term, groups=2)
    link = create_link(owner, narrow_step, audience="accounts")
    assert (
        narrow_step.size < len(samples.generate_records())
        and f"the {narrow_step.size} documents" in link["exposes"]
    )
    assert link["exposes"] in outsider.browser.get(link["url"]).content.decode()
    outsider.browser.post(link["url"])
    assert get_accessible_documents(narrow_step.session, outsider.user) == narrow_step.members

    hidden_number = (collection.members - narrow_step.members).min()
    search_step = outsider.call_api(
        "POST", f"/steps/{narrow_step.pk}/search", {"query": excluded_term, "everywhere": True}
    )
    assert finish_step(Step.objects.get(pk=search_step["id"])).members <= narrow_step.members
    owner.call_api(
        "POST", f"/steps/{narrow_step.pk}/comments", {"text": "Private", "document": hidden_number}
    )
    assert outsider.call_api("GET", f"/sessions/{narrow_step.session_id}/comments") == []
    assert "Private" not in str(outsider.call_api("GET", f"/sessions/{narrow_step.session_id}/activity"))
    for path in (
        f"/steps/{narrow_step.pk}/comments?document={hidden_number}",
        f"/steps/{narrow_step.pk}/documents/{hidden_number}",
        f"/steps/{narrow_step.pk}?q={excluded_term}&scope=all&doc={hidden_number}",
        f"/collections/shelf/documents/{hidden_number}",
    ):
        assert outsider.browser.get(path).status_code == 404, path
    neighbours = outsider.call_api(
        "GET", f"/steps/{narrow_step.pk}/documents/{narrow_step.members.min()}/similar"
    )
    assert f"'number': {hidden_number}," not in str(neighbours)
    exported = read_content(outsider.browser.get(f"/steps/{narrow_step.pk}/export")).decode()
    assert collection.get_documents().get(number=hidden_number).text not in exported


def test_reading_a_link_or_an_open_collection_creates_no_user(owner, collection, step):
    link, crawler = create_link(owner, step, audience="guests"), Client()
    assert crawler.post("/collections/shelf/sessions").url.startswith("/sign-in")
    members.change_policy(collection, True, None)
    for path in (link["url"], "/collections/shelf", "/collections/shelf/documents/3"):
        assert crawler.get(path).status_code == 200
    assert crawler.get("/collections/shelf/members").status_code == 302
    assert Client(enforce_csrf_checks=True).post("/collections/shelf/sessions").status_code == 403
    assert User.objects.count() == 1


def test_patrons_have_private_sessions_which_they_cannot_share(collection):
    members.change_policy(collection, True, None)
    patron, other_patron = Client(), Client()
    for browser in (patron, other_patron):
        browser.post("/collections/shelf/sessions")
    run_jobs()
    step = Step.objects.earliest("pk")
    assert can_view_step(patron, step) and not can_view_step(other_patron, step)
    assert patron.post(f"/sessions/{step.session_id}/links", {"role": "viewer"}).status_code == 403
    members.change_policy(collection, False, None)
    assert not can_view_step(patron, step)


def test_visitors_are_rate_limited(collection, monkeypatch):
    members.change_policy(collection, True, None)
    monkeypatch.setattr(visitors, "MAX_HOURLY_VISITORS_PER_ADDRESS", 2)
    monkeypatch.setattr(visitors, "ACTION_LIMIT", visitors.RateLimit(3, "actions"))

    def start_session(browser):
        return browser.post("/collections/shelf/sessions").status_code

    busy_client = Client()
    assert [start_session(busy_client) for _ in range(4)] == [302, 302, 302, 429]
    assert [
        start_session(Client()),
        start_session(Client()),
        start_session(Client(REMOTE_ADDR="192.0.2.1")),
    ] == [302, 429, 302]


def test_visitors_cannot_fill_the_job_queue(owner, collection, monkeypatch):
    members.change_policy(collection, True, None)
    monkeypatch.setattr(steps, "MAX_PENDING_VISITOR_STEPS", 2)

    def start_session(browser):
        return browser.post("/collections/shelf/sessions").status_code

    assert [
        start_session(Client()),
        start_session(Client()),
        start_session(Client()),
        start_session(owner.browser),
    ] == [302, 302, 429, 302]
    run_jobs()
    assert start_session(Client()) == 302


def test_stored_data_per_guest_request_is_bounded(owner, step):
    guest, path = join_as_guest(create_link(owner, step, audience="guests")), f"/steps/{step.pk}"
    for key in "aabb":
        response = guest.post(f"{path}/comments", {"text": "<" * 5000}, headers={"Idempotency-Key": key})
    assert response["HX-Refresh"] == "true" and Comment.objects.count() == 2
    assert all(len(stored_request.body) < 5000 for stored_request in IdempotencyRecord.objects.all())
    assert guest.post(f"{path}/gather", {"hits": "?f.shelf=" + "x" * 10**5}).status_code == 400


def test_anonymous_readers_of_a_release_are_rate_limited(owner, collection, monkeypatch):
    owner.call_api(
        "POST",
        f"/trees/{release_factories.create_publishable_tree(collection).pk}/releases",
        {"public": True},
    )
    monkeypatch.setattr(visitors, "REQUEST_LIMIT", visitors.RateLimit(2, "requests"))
    statuses = [Client().get("/topics/shelf/subjects/?format=turtle").status_code for _ in range(3)]
    assert statuses == [200, 200, 429]


@pytest.mark.parametrize(
    ("days", "expected_names"),
    [(0.5, {"patron", "Idle", "Writer"}), (2, {"Idle", "Writer"}), (15, {"Writer"})],
)
def test_inactive_visitors_are_deleted_but_guest_comments_keep_their_author(
    owner, collection, step, days, expected_names
):
    members.change_policy(collection, True, None)
    link = create_link(owner, step, audience="guests")
    Client().post("/collections/shelf/sessions")
    join_as_guest(link, "Idle")
    writer = join_as_guest(link, "Writer")
    writer.post(f"/steps/{step.pk}/comments", {"text": "Remember me"})
    User.objects.update(last_login=timezone.now() - timedelta(days=days))
    expiry.delete_expired_rows()
    assert {user.name or user.kind for user in User.objects.exclude(pk=owner.user.pk)} == expected_names
    assert Session.objects.count() == 1 + ("patron" in expected_names)
    assert owner.call_api("GET", f"/sessions/{step.session_id}/comments")[0]["author"] == "Writer (guest)"
    assert can_view_step(writer, step) == (days < 14)


def test_a_link_created_by_a_suspended_account_grants_no_access(owner, collection):
    step = start_step(owner.user, collection)
    link = create_link(owner, step, audience="guests")
    guest = join_as_guest(link)
    User.objects.filter(pk=owner.user.pk).update(is_active=False)
    assert not can_view_step(guest, step) and Client().post(link["url"], {"name": "Bo"}).status_code == 404
