import random

import pytest
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.documents.models import Membership
from scattergather.documents.services.access import Role
from scattergather.exploration.annotations.services import changes
from scattergather.exploration.annotations.services.access import get_authorized_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.models import ShareLink, Step
from tests.app.factories import UserClient, finish_step, read_content

COLLECTION_PATH = "/collections/shelf"


def add_to_session(person, step, role=Role.EXPLORER):
    link = ShareLink.objects.create(session=step.session, role=role, audience=ShareLink.Audience.ACCOUNTS)
    link.users.add(person.user)


@pytest.fixture
def colleague(step):
    person = UserClient(User.objects.create_user("colleague"))
    Membership.objects.create(collection=step.session.collection, user=person.user, role=Role.EXPLORER)
    add_to_session(person, step)
    return person


def fetch_visible_text(person, step_id, session_id):
    pages = ["", "?list", "?doc=0", "/marks?opened=0&listed=0", "/filters", "/export", "/export?format=ris"]
    routes = [f"/steps/{step_id}{part}" for part in ("", "/filters", "/export?format=jsonl")]
    routes += [f"/sessions/{session_id}", f"/sessions/{session_id}/report"]
    responses = [person.browser.get(f"/steps/{step_id}{page}") for page in pages]
    responses += [person.browser.get(f"/sessions/{session_id}/report")]
    responses += [person.api_client.get(f"/api/v1{route}") for route in routes]
    assert {response.status_code for response in responses} == {200}
    return b"".join(map(read_content, responses)).decode()


def test_documents_clusters_and_search_hits_can_be_tagged_and_filtered_by_tag(owner, step):
    owner.call_api("POST", f"{COLLECTION_PATH}/tags", {"name": "To read", "ids": ["doc-0", "doc-1"]})
    owner.call_api(
        "POST", f"{COLLECTION_PATH}/tags", {"name": "to READ ", "step": step.pk, "query": "referee"}
    )
    cluster_change = owner.call_api(
        "POST", f"{COLLECTION_PATH}/tags", {"name": "core", "step": step.pk, "cluster": 0, "shared": True}
    )
    owner.call_api("POST", f"{COLLECTION_PATH}/read-marks", {"ids": ["doc-0"]})
    assert cluster_change["summary"] == "Tagged 30 documents “core”"
    core, to_read = owner.call_api("GET", f"{COLLECTION_PATH}/tags")
    assert (core["size"], to_read["name"], to_read["size"]) == (30, "To read", 32)

    def count_matches(query_string):
        return owner.call_api("GET", f"/steps/{step.pk}/documents?{query_string}")["total"]

    assert (
        count_matches(f"tag={to_read['id']}&unread=true")
        == count_matches('query=tag:"to read" is:unread')
        == 31
    )
    union_count = count_matches(f"tag={core['id']}&tag={to_read['id']}")
    assert count_matches("untagged=true") == count_matches("query=is:untagged") == 120 - union_count
    owner.call_api("PATCH", f"{COLLECTION_PATH}/tags/{core['id']}", {"name": "Kernel"})
    owner.call_api("DELETE", f"{COLLECTION_PATH}/tags/{core['id']}")
    assert len(owner.call_api("GET", f"{COLLECTION_PATH}/tags")) == 1
    owner.call_api("POST", f"{COLLECTION_PATH}/marks/undo", {})
    assert owner.call_api("GET", f"{COLLECTION_PATH}/tags")[0] == {**core, "name": "Kernel"}


def test_undoing_any_change_equals_replaying_the_other_changes(owner, colleague):
    rng, readers = (
        random.Random(1),
        [get_authorized_reader(person.user, "shelf") for person in (owner, colleague)],
    )
    active_changes = []
    for _ in range(120):
        if active_changes and rng.random() < 0.4:
            reader, change = active_changes.pop(rng.randrange(len(active_changes)))
            changes.undo_change(reader, change.pk)
        else:
            reader, members = rng.choice(readers), BitMap(rng.sample(range(8), 3))
            change = changes.set_tag(reader, "ours", True, members, rng.random() < 0.6)
            if not active_changes or active_changes[-1][1] != change:  # A repeat returns the same change.
                active_changes.append((reader, change))
        expected = BitMap()
        for _, change in active_changes:
            expected = expected | change.requested if change.added else expected - change.requested
        assert union_bitmaps(tag.members for tag in VisibleMarks(readers[0]).tags) == expected


def test_only_the_author_can_edit_delete_and_undo_a_note(owner, colleague):
    def list_note_texts():
        return [
            note["text"]
            for note in colleague.call_api("GET", f"{COLLECTION_PATH}/documents/0/marks")["notes"]
        ]

    first = owner.call_api(
        "POST", f"{COLLECTION_PATH}/notes", {"text": "First", "ids": ["doc-0", "doc-1"], "shared": True}
    )
    colleague.call_api("DELETE", f"{COLLECTION_PATH}/notes/{first['note']}", status=403)
    colleague.call_api("POST", f"{COLLECTION_PATH}/marks/undo", {"change": first["id"]}, status=404)
    second = owner.call_api(
        "PUT", f"{COLLECTION_PATH}/notes/{first['note']}", {"text": "Second\0", "shared": True}
    )
    owner.call_api("POST", f"{COLLECTION_PATH}/marks/undo", {"change": first["id"]}, status=409)
    owner.call_api("DELETE", f"{COLLECTION_PATH}/notes/{second['note']}")
    for expected in ([], ["Second"], ["First"]):
        assert list_note_texts() == expected
        owner.call_api("POST", f"{COLLECTION_PATH}/marks/undo", {})
    assert list_note_texts() == []


@pytest.mark.parametrize("by", ["filter", "query"])
def test_personal_marks_are_hidden_from_other_users(owner, colleague, step, by):
    ids = {"ids": [f"doc-{number}" for number in range(10)]}
    tag = owner.call_api("POST", f"{COLLECTION_PATH}/tags", {"name": "hush-tag", **ids})["tag"]
    owner.call_api("POST", f"{COLLECTION_PATH}/notes", {"text": "hush-note", **ids})
    owner.call_api("POST", f"{COLLECTION_PATH}/read-marks", ids)
    owner.call_api("POST", f"{COLLECTION_PATH}/tags", {"name": "common-tag", "shared": True, **ids})
    criteria = {"tags": [tag]} if by == "filter" else {"query": "tag:hush-tag OR nonesuch"}
    filtered_step = finish_step(
        Step.objects.get(pk=owner.call_api("POST", f"/steps/{step.pk}/filter", criteria)["id"])
    )

    visible_text = fetch_visible_text(colleague, filtered_step.pk, step.session_id)
    assert "hush" not in visible_text and "common-tag" in visible_text and filtered_step.size == 10
    assert colleague.call_api("GET", f"/steps/{filtered_step.pk}/filters")["unread"] == 10
    assert colleague.call_api("GET", f"/steps/{step.pk}/documents?query=tag:hush-tag")["total"] == 0
    colleague.call_api("GET", f"/steps/{step.pk}/documents?tag={tag}", status=404)
    colleague.call_api("GET", f"{COLLECTION_PATH}/tags/{tag}/export", status=404)
    assert "hush-tag" in owner.browser.get(f"/steps/{filtered_step.pk}").text
    assert "hush" not in owner.browser.get(f"/sessions/{step.session_id}/report").text


def test_an_external_viewer_has_only_personal_marks_and_no_edit_controls(owner, outsider, step):
    owner.call_api("POST", f"{COLLECTION_PATH}/tags", {"name": "staff-only", "step": step.pk, "shared": True})
    add_to_session(outsider, step, Role.VIEWER)
    mark_url = f"/steps/{step.pk}/mark"
    assert outsider.browser.post(mark_url, {"do": "tag", "name": "x", "shared": "on"}).status_code == 403
    assert outsider.browser.post(mark_url, {"do": "tag", "name": "my-own", "number": 0}).status_code == 204
    visible_text = fetch_visible_text(outsider, step.pk, step.session_id)
    visible_text += outsider.browser.get(f"/steps/{step.pk}?q=comet").text
    assert "my-own" in visible_text and "staff-only" not in visible_text
    for control in ("gather-button", 'name="clusters"', 'name="hits"', 'name="shared"', "Withdraw this"):
        assert control not in visible_text


def test_only_a_shared_change_notifies_the_session(owner, step):
    for shared, announced in (({}, False), ({"shared": "on"}, True)):
        before = step.session.changed_at
        owner.browser.post(f"/steps/{step.pk}/mark?cluster=1", {"do": "tag", "name": "a", **shared})
        step.session.refresh_from_db()
        assert (step.session.changed_at > before) == announced
