"""Check the content of authorized responses. test_access_control.py checks the authorization itself."""

import pytest
from django.test import Client

from scattergather.exploration.sessions.models import Step
from scattergather.membership.services import members
from tests import samples
from tests.app import release_factories
from tests.app.factories import import_bytes, read_content, run_jobs, run_jobs_inline, start_step

SECRET = "zanzibar"
SECRET_RECORDS = [
    {
        "id": f"{SECRET}-{index}",
        "title": f"{SECRET} {index}",
        "text": f"{SECRET} comet orbit",
        "shelf": SECRET,
    }
    for index in range(12)
]
PAGES = [
    *("", "?list&scope=all", "?q=comet&scope=all", "?q=zanz*&scope=all", "?cluster=0&doc=0", "?join"),
    *("/filters", "/profiles", "/facet?field=shelf", "/facet?field=title&containing=zanz", "/documents/0"),
    *("/marks?listed=0&listed=120&opened=0", "/comments", "/clusters/0/query", "/map/title?doc=0"),
    *(f"/pictures/{view}" for view in ("treemap", "timeline", "tree", "map")),
    *("/export?scope=all", "/export?scope=all&number=120&format=jsonl"),
]


@pytest.fixture
def annotated_step(owner, collection, monkeypatch):
    """Return a step, with SECRET in the last documents and in all data that only members may read."""
    run_jobs_inline(monkeypatch)
    import_bytes(collection, samples.to_json_lines(SECRET_RECORDS))
    release_factories.apply_edit(
        release_factories.create_publishable_tree(collection, SECRET),
        "rename",
        topic=release_factories.COMETS,
        label=SECRET,
    )
    step = start_step(owner.user, collection, "telescope", groups=2)
    for shared in (True, False):
        owner.call_api("POST", "/collections/shelf/tags", {"step": step.pk, "name": SECRET, "shared": shared})
        owner.call_api(
            "POST", "/collections/shelf/notes", {"ids": ["doc-0"], "text": SECRET, "shared": shared}
        )
    owner.call_api("POST", f"/steps/{step.pk}/filter", {"query": f"tag:{SECRET}"})
    owner.call_api("POST", f"/steps/{step.pk}/comments", {"document": 120, "text": SECRET})
    return step


def find_leaks(browser, step):
    session = f"/sessions/{step.session_id}"
    paths = [f"/steps/{step.pk}{page}" for page in PAGES] + [f"{session}/report", f"{session}/events?brief"]
    responses = {path: browser.get(path) for path in paths}
    responses["activity"] = browser.post(f"{session}/activity")
    assert {path: response.status_code for path, response in responses.items()} == dict.fromkeys(
        responses, 200
    )
    return [path for path, response in responses.items() if SECRET in read_content(response).decode().lower()]


def test_a_guest_sees_nothing_of_other_documents_nor_of_marks_and_trees(owner, annotated_step):
    guest = Client()
    guest.post(
        owner.call_api("POST", f"/sessions/{annotated_step.session_id}/links", {"audience": "guests"})["url"],
        {"name": "Bo"},
    )
    assert find_leaks(guest, annotated_step) == []
    assert len(find_leaks(owner.browser, annotated_step)) > len(PAGES) / 2


def test_a_patron_sees_nothing_of_withdrawn_documents_nor_of_marks_and_trees(
    owner, collection, annotated_step
):
    members.change_policy(collection, True, None)
    patron = Client()
    patron.post("/collections/shelf/sessions", {"q": "telescope OR zanz*"})
    run_jobs()
    step = Step.objects.latest("pk")
    owner.call_api(
        "POST", "/collections/shelf/withdrawals", {"ids": [record["id"] for record in SECRET_RECORDS]}
    )
    assert find_leaks(patron, step) == []
    for path in ("", "/tags", "/documents/0"):
        assert SECRET not in patron.get(f"/collections/shelf{path}").text
