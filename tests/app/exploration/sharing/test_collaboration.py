"""Presence, comments, names, activity and undo in a shared session."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.documents.services.access import Role
from scattergather.exploration.annotations.services import changes
from scattergather.exploration.annotations.services.access import create_session_reader
from scattergather.exploration.sessions.models import Presence
from scattergather.exploration.sharing.services import contributions, links, presence
from scattergather.membership.services import members
from tests.app.factories import UserClient, read_content, run_jobs, start_step


@pytest.fixture
def colleague(step):
    person = UserClient(User.objects.create_user("colleague"))
    links.join_session(links.create_link(step.session, Role.EXPLORER, "accounts", None), person.user)
    return person


def list_activity(person, step):
    return person.call_api("GET", f"/sessions/{step.session_id}/activity")


def undo_event(person, step, event, status=204):
    return person.call_api(
        "POST", f"/sessions/{step.session_id}/activity/{event['kind']}/{event['id']}/undo", None, status
    )


def get_first_label(person, step_id):
    return person.call_api("GET", f"/steps/{step_id}")["clusters"][0]["label"]


def test_presence_lists_users_until_they_leave_or_time_out(owner, colleague, step):
    def get_presence_by_name():
        return {
            entry["name"]: entry for entry in owner.call_api("GET", f"/sessions/{step.session_id}/people")
        }

    url = f"/steps/{step.pk}/presence"
    owner.browser.post(url, {"tab": "a", "view": "?q=private"})
    colleague.browser.post(url, {"tab": "b", "ticks": [2, 0], "following": owner.user.pk})
    presence_by_name = get_presence_by_name()
    assert (presence_by_name["colleague"]["ticks"], presence_by_name["colleague"]["following"]) == (
        [0, 2],
        owner.user.pk,
    )
    assert (
        presence_by_name["colleague"]["colour"] != presence_by_name["owner"]["colour"]
        and "view" not in presence_by_name["owner"]
    )
    colleague.browser.post(url, {"tab": "another", "leaving": ""})
    assert len(get_presence_by_name()) == 2
    colleague.browser.post(url, {"tab": "b", "leaving": ""})
    assert list(get_presence_by_name()) == ["owner"]
    Presence.objects.filter(user=owner.user).update(seen_at=timezone.now() - timedelta(minutes=2))
    assert not get_presence_by_name()


def test_a_joining_user_is_redirected_to_the_owners_step_and_view(owner, outsider, step):
    latest_step = owner.call_api("POST", f"/steps/{step.pk}/gather", {"clusters": [0]})
    link = owner.call_api("POST", f"/sessions/{step.session_id}/links", {"audience": "accounts"})["url"]
    assert outsider.browser.post(link, follow=True).request["PATH_INFO"] == f"/steps/{latest_step['id']}"
    owner.browser.post(f"/steps/{step.pk}/presence", {"view": "?view=map"})
    assert outsider.browser.get(link)["Location"] == f"/steps/{step.pk}"
    assert outsider.call_api("GET", f"/sessions/{step.session_id}/people")[0]["view"] == "?view=map"
    assert 'href="/collections/shelf"' not in outsider.browser.get(f"/steps/{step.pk}").text


def test_a_cards_name_stays_in_its_session_and_undo_leaves_a_colleagues_name(
    owner, colleague, collection, step
):
    first, equivalent_step = get_first_label(owner, step.pk), start_step(owner.user, collection, groups=4)
    owner.call_api("PUT", f"/steps/{step.pk}/clusters/0/name", {"name": "Mine"}, 204)
    colleague.call_api("PUT", f"/steps/{step.pk}/clusters/0/name", {"name": "Theirs"}, 204)
    assert (
        equivalent_step.scatter_id == step.scatter_id and get_first_label(owner, equivalent_step.pk) == first
    )
    colleague_event, owner_event, _ = list_activity(owner, step)
    undo_event(owner, step, colleague_event, 403)
    undo_event(owner, step, owner_event)
    assert get_first_label(owner, step.pk) == "Theirs"
    undo_event(colleague, step, colleague_event)
    assert get_first_label(owner, step.pk) == first


def test_a_step_cannot_be_undone_once_another_user_depends_on_it(owner, colleague, step):
    new_step = owner.call_api("POST", f"/steps/{step.pk}/gather", {"clusters": [0, 1]})
    run_jobs()
    colleague.call_api("POST", f"/steps/{new_step['id']}/gather", {"clusters": [0]})
    colleague.call_api("POST", f"/steps/{new_step['id']}/comments", {"text": "Keep this"})
    comment, child_event, owner_event, _ = list_activity(owner, step)
    for event in (child_event, comment):
        undo_event(owner, step, owner_event, 409)
        undo_event(colleague, step, event)
    undo_event(owner, step, owner_event)
    assert [event["id"] for event in list_activity(owner, step)] == [step.pk]


def test_deleting_a_step_loses_no_colleagues_comment_and_none_on_a_document(owner, colleague, step):
    new_step = colleague.call_api("POST", f"/steps/{step.pk}/gather", {"clusters": [0]})["id"]
    owner.call_api("POST", f"/steps/{new_step}/comments", {"text": "On the step"})
    owner.call_api("POST", f"/steps/{new_step}/comments", {"text": "On a document", "document": 3})
    colleague.call_api("DELETE", f"/steps/{new_step}/branch", status=409)
    owner.call_api("DELETE", f"/steps/{new_step}/branch", status=204)
    [remaining_comment] = owner.call_api("GET", f"/sessions/{step.session_id}/comments")
    assert (remaining_comment["text"], remaining_comment["step"]) == ("On a document", step.pk)


def test_activity_flags_events_by_others_since_the_last_read(owner, colleague, step):
    for target in ({}, {"cluster": 1}, {"document": 5}):
        colleague.call_api("POST", f"/steps/{step.pk}/comments", {"text": "Look", **target})
    assert [event["new"] for event in list_activity(owner, step)] == [True, True, True, False]
    assert owner.browser.post(f"/sessions/{step.session_id}/activity").content.count(b'class="new"') == 3
    colleague.call_api("POST", f"/steps/{step.pk}/comments", {"text": "Again"})
    assert [event["new"] for event in list_activity(owner, step)] == [True, False, False, False, False]
    for query, count in (("", 2), ("cluster=1", 1), ("cluster=0", 0), ("document=5", 1)):
        assert (
            owner.browser.get(f"/steps/{step.pk}/comments?{query}").content.count(b'class="comment"') == count
        )


def test_shared_tags_are_in_the_activity_of_members_only(owner, colleague, collection, step):
    reader = create_session_reader(step.session, owner.user)
    changes.set_tag(reader, "Ours", True, step.members)
    changes.set_tag(reader, "Secret", False, step.members)
    assert len(list_activity(colleague, step)) == 1
    members.set_role(collection, colleague.user, Role.EXPLORER)
    tag_event, _ = list_activity(colleague, step)
    assert "Ours" in tag_event["verb"]
    undo_event(colleague, step, tag_event, 403)
    undo_event(owner, step, tag_event)
    assert not collection.tag_set.get(name="Ours").members


def test_a_repeated_gather_creates_one_step(owner, step):
    responses = [
        owner.browser.post(f"/steps/{step.pk}/gather", {"clusters": [0]}, headers={"Idempotency-Key": "k"})
        for _ in range(2)
    ]
    assert responses[0]["Location"] == responses[1]["Location"] and step.children.count() == 1


def test_invalid_input_returns_a_client_error(owner, step):
    oversized_id = "9" * 30
    for path, form in (
        (f"/steps/{step.pk}/comments", {"text": "\0 "}),
        (f"/steps/{step.pk}/comments", {"text": "x" * 5001}),
        (f"/steps/{step.pk}/comments?cluster=99999", {"text": "x"}),
        (f"/steps/{step.pk}/comments?document={oversized_id}", {"text": "x"}),
        (f"/steps/{step.pk}/clusters/{oversized_id}/name", {"name": "x"}),
        (f"/steps/{step.pk}/presence", {"tab": "\0"}),
        (f"/sessions/{step.session_id}/links", {"role": "owner", "audience": "guests"}),
        (f"/sessions/{step.session_id}/links/{oversized_id}/revoke", {}),
        (f"/sessions/{step.session_id}/activity/x/{oversized_id}/undo", {}),
        ("/collections/shelf/members/role", {"username": "\0", "role": "viewer"}),
        ("/collections/shelf/members/role", {"username": "owner", "role": "patron"}),
        ("/shared/a%00.b", {}),
    ):
        assert owner.browser.post(path, form).status_code in (400, 404), path


def test_query_count_is_independent_of_user_and_comment_count(owner, collection, step):
    link = links.create_link(step.session, Role.EXPLORER, "accounts", None)
    session = f"/sessions/{step.session_id}"

    def count_queries_with_users(names):
        for name in names:
            user = User.objects.create_user(name)
            members.set_role(collection, user, Role.VIEWER)
            links.join_session(link, user)
            presence.update_presence(user, step, presence.PresenceUpdate(ticks=[1]))
            contributions.add_comment(user, contributions.CommentThread(step), name)
            contributions.rename_card(user, step, 0, name)
        with CaptureQueriesContext(connection) as queries:
            for path in (
                f"{session}/events?brief",
                f"{session}/links",
                f"/steps/{step.pk}/comments",
                "/collections/shelf/members",
            ):
                assert names[-1].encode() in read_content(owner.browser.get(path))
            owner.browser.post(f"{session}/activity")
        return len(queries)

    count_queries_with_users(["first"])
    assert count_queries_with_users(["second"]) == count_queries_with_users(["third", "fourth", "fifth"])
