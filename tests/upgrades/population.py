"""Fills a site of a released commit through its HTTP API, and records what its read routes return."""

import csv
import io
import json

from tests import samples
from tests.arrivals import generate_arrivals
from tests.fake_servers import FakeRepository
from tests.live_site import wait_until
from tests.tiny_model import write_model

MEMBER = "member"
PASSWORD = "a long enough password"
CREATE_MEMBER = f"""
from django.contrib.auth import get_user_model
get_user_model().objects.create_user({MEMBER!r}, password={PASSWORD!r})
"""


def get_response(site, path, username="admin"):
    """Return the parsed body of GET `path`: JSON, CSV rows, or else the set of its lines."""
    headers = {"Authorization": f"Bearer {site.get_token(username)}"}
    status, response_headers, body = site.request("GET", f"/api/v1{path}", headers=headers)
    assert status == 200, (path, body)
    text = body.decode("utf-8-sig").replace(site.url, "SITE")
    if response_headers["Content-Type"].startswith("application/json"):
        return json.loads(text)
    if response_headers["Content-Type"].startswith("text/csv"):
        return list(csv.DictReader(io.StringIO(text)))
    return sorted(text.splitlines())


def populate_site(site):
    """Return the (path, username) pairs that read back what was stored."""
    site.run("shell", "--command", CREATE_MEMBER)
    paths = [*_add_collection(site), *_add_embeddings(site), *_add_harvest(site)]
    paths += [*_add_tree(site), *_add_session(site), *_add_annotations(site)]
    site.wait_until_idle()
    member_paths = ["/account", "/shared", "/collections/shelf/tags", "/collections/shelf/notes"]
    return [*((path, "admin") for path in paths), *((path, MEMBER) for path in member_paths)]


def enqueue_jobs(site):
    """With no worker running, return the paths whose `status` stays "pending" until one starts."""
    step = site.call_api("POST", "/sessions", {"collection": "shelf", "query": "telescope", "groups": 2})[
        "step"
    ]
    site.call_api("POST", "/collections", {"name": "Late", "slug": "late"})
    import_id = site.start_import("late", samples.generate_records(5, seed=4))
    draft = site.call_api("POST", "/collections/shelf/drafts", {"name": "Late", "breadth": 2, "depth": 1})
    from_field = site.call_api(
        "POST", "/collections/shelf/drafts", {"name": "Shelves", "from_field": "shelf"}
    )
    split = site.call_api("POST", "/trees/1/topics/1/splits", {"groups": 2})
    suggestions = site.call_api("POST", "/trees/1/suggestions", {})
    check = site.call_api("POST", "/trees/1/checks", {})
    site.call_api("PATCH", "/collections/harvested", {"stop_words": ["orbit"]})
    site.call_api("POST", "/collections", {"name": "Deleted", "slug": "deleted"})
    site.call_api("DELETE", "/collections/deleted")
    site.call_api("POST", "/trees/2/inbox/look", {})
    tree_tasks = (draft, from_field, split, suggestions, check)
    return [
        f"/steps/{step}",
        f"/imports/{import_id}",
        *(f"/trees/{task['tree']}/errands/{task['id']}" for task in tree_tasks),
    ]


def _add_collection(site):
    records = [record for record in samples.generate_records() if record["shelf"] != "computer"]
    records += [{**records[0], "id": "copy"}, {"id": "é", "title": "Ünïcode 😀", "nested": {"a": [1.5]}}]
    site.upload("shelf", records)
    site.call_api("PATCH", "/collections/shelf", {"stop_words": ["ladle"]})
    site.call_api("POST", "/collections/shelf/withdrawals", {"ids": ["doc-89"]})
    site.wait_until_idle()
    site.call_api("POST", "/collections/shelf/duplicates", {})
    site.call_api("PUT", f"/collections/shelf/members/{MEMBER}", {"role": "explorer"})
    site.call_api("PATCH", "/collections/shelf/policy", {"shares_outside": True})
    site.call_api(
        "POST", "/collections/shelf/invitations", {"role": "viewer", "email": "invited@example.org"}
    )
    site.create_sign_in_link()
    resources = ["documents?limit=1000", "documents?query=comet", "duplicates", "members", "policy"]
    return [
        *("/collections/shelf", "/collections/shelf/invitations", "/imports/1", "/imports/1/report"),
        *(f"/collections/shelf/{resource}" for resource in resources),
    ]


def _add_embeddings(site):
    site.upload("embedded", samples.generate_records(5))
    site.call_api(
        "PUT", "/collections/embedded/meaning", {"model": str(write_model(site.directory / "model"))}
    )
    assert site.call_api("GET", "/collections/embedded/meaning?wait=90")["embedded"] == 40
    step = site.create_first_step("embedded", by="meaning", groups=4)["id"]
    return ["/collections/embedded/meaning", f"/steps/{step}", f"/steps/{step}/documents/0/similar"]


def _add_harvest(site):
    site.call_api("POST", "/collections", {"name": "Harvested", "slug": "harvested"})
    with FakeRepository(samples.generate_records(2)) as repository:
        source = {"kind": "oai-pmh", "name": "Repository", "address": repository.url, "pause_seconds": 0}
        source_id = site.call_api("POST", "/sources", source)["id"]
        site.call_api("GET", f"/sources/{source_id}?wait=60")
        subscription = {"source": source_id, "schedule": "manual"}
        subscription = site.call_api("POST", "/collections/harvested/subscriptions", subscription)
        path = f"/subscriptions/{subscription['id']}"
        if not site.call_api("GET", f"{path}/harvests"):
            site.call_api("POST", f"{path}/harvests", {})
        wait_until(lambda: site.call_api("GET", f"{path}/harvests")[0]["status"] == "done")
    return [f"/sources/{source_id}", path, f"{path}/harvests", "/collections/harvested/documents"]


def _add_tree(site):
    def apply_edit(**action):
        return site.call_api("POST", "/trees/1/edits", {"edit": action})

    for name in ("Subjects", "Second"):
        task = site.call_api("POST", "/collections/shelf/drafts", {"name": name, "breadth": 3, "smallest": 5})
        assert site.call_api("GET", f"/trees/{task['tree']}/errands/{task['id']}?wait=90")["status"] == "done"
    apply_edit(action="rename", topic=1, label="Première")
    apply_edit(action="describe", topic=1, scope_notes={"en": "A scope note."}, alt_labels={"en": ["First"]})
    [added], [merged], [retired] = (apply_edit(action="add", label=label)["added"] for label in "ABC")
    apply_edit(action="file", topic=merged, documents=[3], keep=True)
    apply_edit(action="ratify", topic=None, with_narrower=True)
    site.call_api("POST", "/trees/1/releases", {"note": "First release", "public": True})
    apply_edit(action="merge", topics=[merged], into=added)
    apply_edit(action="retire", topic=retired)
    apply_edit(action="move", topic=added, parent=1)
    site.call_api("POST", "/trees/1/undo")
    site.call_api("POST", "/trees/1/releases", {"note": "Second release"})
    proposal = {"edit": {"action": "rename", "topic": added, "label": "Proposed"}, "reason": "Clearer."}
    site.call_api("POST", "/trees/1/proposals", proposal, MEMBER)
    site.call_api("GET", f"/imports/{site.start_import('shelf', generate_arrivals())}?wait=90")
    site.wait_until_idle()
    inbox = site.call_api("GET", "/trees/1/inbox")
    assert inbox["documents"] and inbox["subjects"]
    resources = ["topics", "topics/1/documents", "history", "proposals", "inbox", "batches", "releases"]
    resources += ["export?format=csv", "releases/1/topics", "releases/1/topics/1/documents"]
    resources += ["releases/1/changes?to=2", "releases/1/export?format=turtle", "errands/1"]
    return ["/trees/1", *(f"/trees/1/{resource}" for resource in resources)]


def _add_session(site):
    session = site.call_api("POST", "/sessions", {"collection": "shelf", "groups": 4})
    path, first_step_id = f"/sessions/{session['id']}", site.wait_for_step(session["step"])["id"]
    actions = {
        "gather": {"clusters": [0, 1]},
        "search": {"query": "bread OR soup"},
        "aside": {"clusters": [0]},
        "filter": {"fields": {"shelf": ["kitchen"]}},
        "scatter": {"groups": 3, "options": {"method": "pddp", "weighting": "norm"}},
    }
    steps = [
        first_step_id,
        *(
            site.call_api("POST", f"/steps/{first_step_id}/{name}", body)["id"]
            for name, body in actions.items()
        ),
    ]
    assert {site.wait_for_step(step)["status"] for step in steps} == {"done"}
    site.call_api("PATCH", path, {"name": "A named session"})
    link = site.call_api("POST", f"{path}/links", {"role": "explorer", "audience": "members"})
    site.call_api("POST", "/shared", {"url": link["url"]}, MEMBER)
    site.call_api("PUT", f"/steps/{first_step_id}/presence", {"ticks": [1]}, MEMBER)
    site.call_api("POST", f"/steps/{first_step_id}/comments", {"text": "On a card.", "cluster": 0}, MEMBER)
    site.call_api("POST", f"/steps/{first_step_id}/comments", {"text": "On a document.", "document": 5})
    site.call_api("PUT", f"/steps/{first_step_id}/clusters/1/name", {"name": "A named card"})
    site.call_api("PATCH", f"/steps/{steps[1]}/branch", {"name": "A named step", "note": "A note on it."})
    resources = ["treemap?wait=60", "tree?wait=60", "map?wait=60", "map/points", "export?format=csv"]
    return [
        *(path, *(f"{path}/{resource}" for resource in ("trail", "links", "comments"))),
        *(f"/steps/{step}" for step in steps),
        *(f"/steps/{first_step_id}/{resource}" for resource in (*resources, "clusters/0/documents")),
    ]


def _add_annotations(site):
    site.call_api(
        "POST", "/collections/shelf/tags", {"name": "Shared", "ids": ["doc-1", "doc-2"], "shared": True}
    )
    site.call_api("POST", "/collections/shelf/tags", {"name": "Personal", "ids": ["doc-2"]}, MEMBER)
    site.call_api(
        "POST", "/collections/shelf/notes", {"text": "A shared note.", "ids": ["doc-1"], "shared": True}
    )
    site.call_api("POST", "/collections/shelf/notes", {"text": "A personal note.", "ids": ["doc-4"]}, MEMBER)
    site.call_api("POST", "/collections/shelf/read-marks", {"ids": ["doc-1"]})
    headers = {"Authorization": f"Bearer {site.get_token()}", "Idempotency-Key": "stored"}
    assert site.request("POST", "/api/v1/account/tokens", b'{"name": "Spare"}', headers)[0] == 200
    resources = ["tags", "tags/1/documents", "notes", "documents/1/marks"]
    return [f"/collections/shelf/{resource}" for resource in resources]
