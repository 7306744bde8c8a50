"""The shared document list, and the actions that depend on an open search or filter."""

import html
import json
import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from pyroaring import BitMap

from scattergather.documents.services.access import Role
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.exploration.annotations.services import changes
from scattergather.exploration.annotations.services.access import get_authorized_reader
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.visualizations.models import Visualization
from scattergather.membership.services import members
from tests.app.factories import read_content, run_jobs, run_jobs_inline

COLLECTION_URL = "/collections/shelf/documents"
NINETIES = BitMap(number for number in range(120) if number % 20 < 10)


@pytest.fixture(params=["step", "collection"])
def list_url(request, collection):
    return f"/steps/{request.getfixturevalue('step').pk}" if request.param == "step" else COLLECTION_URL


def get_numbers(response):
    return [row.number for row in response.context["panel"]["documents"].rows]


def find_link(response, pattern):
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*{pattern}', response.text)[1])


def export_ids(person, url):
    lines = read_content(person.browser.get(f"{url}&format=jsonl")).splitlines()
    return [json.loads(line)["id"] for line in lines]


@pytest.mark.parametrize(
    ("query_string", "action"),
    [
        ("untagged=on", {"do": "tag", "name": "Seen"}),
        ("q=is:untagged", {"do": "tag", "name": "Seen"}),
        ("unread=on", {"do": "read"}),
        ("unread=on", {"do": "opened"}),
    ],
)
def test_marking_documents_does_not_shift_an_open_list(owner, list_url, query_string, action):
    first_page = owner.browser.get(f"{list_url}?{query_string}")
    numbers = get_numbers(first_page)
    expected_second_page = get_numbers(owner.browser.get(f"{list_url}?{query_string}&page=2"))
    for number in numbers[:3]:
        assert owner.browser.post(f"{list_url}/mark", action | {"number": number}).status_code == 204

    second_page = owner.browser.get(list_url + find_link(first_page, ">Next"))
    assert get_numbers(second_page) == expected_second_page
    reader_page = owner.browser.get(list_url + find_link(first_page, 'data-key="j"'))
    reader_page = owner.browser.get(list_url + find_link(reader_page, 'data-key="j"'))
    assert reader_page.context["panel"]["previous"] == str(numbers[0])
    assert export_ids(owner, f"{list_url}/export?{query_string}&number={numbers[0]}") == [f"doc-{numbers[0]}"]
    updated = owner.browser.get(find_link(second_page, ">Update the list"))
    assert get_numbers(updated) == numbers[3:] + expected_second_page[:3]


def test_opening_a_document_is_not_an_undoable_change(owner, collection):
    reader = get_authorized_reader(owner.user, "shelf")
    change = changes.set_tag(reader, "Keep", False, BitMap([1]))
    changes.record_document_opened(reader, 1)
    assert changes.undo_change(reader) == change
    assert changes.find_latest_change(reader) is None


def test_a_filter_on_an_undone_shared_tag_is_empty(owner, list_url):
    reader = get_authorized_reader(owner.user, "shelf")
    tag_id = changes.set_tag(reader, "Ours", True, BitMap([1, 2])).tag_id
    changes.undo_change(reader)
    assert get_numbers(owner.browser.get(f"{list_url}?tag={tag_id}")) == []
    for query_string in (f"tag={tag_id}", "q=tag:Ours"):
        assert owner.browser.get(f"{list_url}/marks?{query_string}&list_count=2").context["must_reload"]


@pytest.mark.parametrize("is_aside", [False, True])
def test_gather_and_set_aside_keep_the_filter(owner, step, is_aside):
    form = {"clusters": [0], "criteria": "?until=1999"} | ({"aside": "1"} if is_aside else {})
    owner.browser.post(f"/steps/{step.pk}/gather", form)
    run_jobs()
    child, cluster = Step.objects.get(parent=step), steps.load_clusters(step)[0]
    assert child.members == (NINETIES - cluster.members if is_aside else NINETIES & cluster.members)
    assert child.name.endswith(f"{cluster.label}, only until 1999")

    entry = owner.call_api("GET", f"/sessions/{step.session_id}/report")["steps"][-1]
    replayed = owner.call_api("POST", entry["route"].replace("STEP", str(step.pk)), entry["body"])
    assert Step.objects.get(pk=replayed["id"]).members == child.members

    set_withdrawn(step.session.collection, child.members, True)
    redacted = owner.call_api("GET", f"/steps/{child.pk}")
    assert (redacted["name"], redacted["detail"]) == (Step.REDACTED_NAME, {})


def test_gathering_by_a_personal_tag_does_not_reveal_it(owner, step):
    number = steps.load_clusters(step)[0].members.min()
    tag_id = changes.set_tag(
        get_authorized_reader(owner.user, "shelf"), "Secret", False, BitMap([number])
    ).tag_id
    url, criteria = f"/steps/{step.pk}/gather", f"?tag={tag_id}"
    assert owner.browser.post(url, {"clusters": [1], "criteria": criteria}).status_code == 400
    owner.browser.post(url, {"clusters": [0], "criteria": criteria})
    child = Step.objects.get(parent=step)
    assert child.members == BitMap([number])
    assert "Secret" not in child.name
    assert child.detail == {"clusters": [0], "filter": {}}


def test_the_treemap_counts_only_the_results(owner, step, monkeypatch):
    run_jobs_inline(monkeypatch)

    def get_sizes(query_string):
        url = reverse("picture", args=[step.pk, "treemap"]) + query_string
        content = json.loads(owner.browser.get(url, follow=True).context["json"])
        return [sum(part["size"] for part in content[key]) for key in ("clusters", "subclusters")]

    assert get_sizes("") == [120, 120]
    assert get_sizes("?until=1999") == [60, 60]
    Visualization.objects.update(points=b"")  # As stored by the first release.
    assert get_sizes("?q=oven") == [30, 30]


def test_a_viewer_and_the_public_browse_and_search_a_collection(outsider, collection):
    assert Client().get(COLLECTION_URL).status_code == 302
    members.change_policy(collection, True, None)
    assert len(get_numbers(Client().get(COLLECTION_URL))) == 20
    members.change_policy(collection, False, None)
    members.set_role(collection, outsider.user, Role.VIEWER)
    assert find_link(outsider.browser.get("/collections/shelf"), ">Browse") == COLLECTION_URL
    results = outsider.browser.get(f"{COLLECTION_URL}?q=oven&order=newest")
    assert "30 results" in results.text
    assert "Scatter" not in results.text.replace("Scattergather", "")
    assert export_ids(outsider, f"{COLLECTION_URL}/export?q=oven&order=newest")[:20] == [
        f"doc-{number}" for number in get_numbers(results)
    ]
    assert 'role="alert"' in outsider.browser.get(f"{COLLECTION_URL}?q=(oven").text


def test_the_query_count_does_not_depend_on_the_row_count(owner, collection):
    def count_queries(query_string):
        with CaptureQueriesContext(connection) as queries:
            owner.browser.get(f"{COLLECTION_URL}?{query_string}")
        return len(queries)

    count_queries("until=1990")
    assert count_queries("until=1990") == count_queries("until=1999")
