"""Stored text omits the terms of a withdrawn document, and includes them again when it is restored."""

from unittest.mock import Mock

import pytest
from pyroaring import BitMap

from clustering.options import Options
from scattergather.classification.models import ProposedTopic
from scattergather.classification.services import inboxes, proposed_topics
from scattergather.documents.services.withdrawal import set_withdrawn_with_copies
from scattergather.errors import ConflictError
from scattergather.exploration.sessions.services import redaction
from scattergather.exploration.steps.services import steps
from scattergather.topics.services.snapshot_cache import load_snapshot
from tests import samples
from tests.app.documents.test_folding import fold_documents
from tests.app.factories import import_bytes, read_content, run_jobs, run_jobs_inline, start_step

SECRET = "zanzibar"
SECRET_NUMBERS = range(120, 150)
STEP_PAGES = ("", "?terms=frequent", "?cluster=0", "?join", "/filters", "/profiles", "/comments", "/export")
VISUALIZATIONS = ("treemap", "timeline", "tree", "map")


@pytest.fixture
def secret_collection(collection, monkeypatch):
    """Half of the astronomy documents contain SECRET."""
    run_jobs_inline(monkeypatch)
    records = [
        {
            **record,
            "id": f"extra-{index}",
            "title": f"{SECRET} {record['title']}",
            "text": f"{SECRET} {SECRET} {record['text']}",
        }
        for index, record in enumerate(samples.generate_records(seed=2)[:30])
    ]
    import_bytes(collection, samples.to_json_lines(records))
    return collection


def find_secret_cluster(step):
    return next(cluster for cluster in steps.load_clusters(step) if SECRET_NUMBERS[0] in cluster.members)


def find_leaks(person, session):
    session_path = f"/sessions/{session.pk}"
    pages = ["/collections/shelf", f"{session_path}/events?brief", f"{session_path}/report"]
    routes = [
        session_path + suffix
        for suffix in ("", "/report", "/activity", "/comments", "/events?brief&people=true")
    ]
    first_id, *later_ids = session.steps.order_by("pk").values_list("pk", flat=True)
    pages += [f"/steps/{first_id}{suffix}" for suffix in STEP_PAGES]
    pages += [f"/steps/{step_id}" for step_id in later_ids] + [f"/steps/{later_ids[-1]}/export"]
    routes += [f"/steps/{first_id}", *(f"/steps/{first_id}/{name}" for name in VISUALIZATIONS)]
    responses = {path: person.browser.get(path) for path in pages}
    responses |= {f"/api/v1{path}": person.api_client.get(f"/api/v1{path}") for path in routes}
    assert {path for path, response in responses.items() if response.status_code != 200} == set()
    return {path for path, response in responses.items() if SECRET in read_content(response).decode().lower()}


def test_withdrawn_terms_are_removed_from_every_view_and_reappear_on_restore(owner, secret_collection):
    first = start_step(owner.user, secret_collection, groups=4, options=Options(method="pddp"))
    cluster = find_secret_cluster(first)
    first.scatter.clusters.filter(index=cluster.index).update(label=SECRET)  # Otherwise it is only a term.
    path = f"/steps/{first.pk}"
    owner.call_api("POST", f"{path}/search", {"query": SECRET, "groups": 2})
    owner.call_api("POST", f"{path}/aside", {"clusters": [cluster.index], "groups": 2})
    gathered = owner.call_api("POST", f"{path}/gather", {"clusters": [cluster.index], "groups": 2})
    owner.call_api("POST", f"{path}/comments", {"text": "On the card", "cluster": cluster.index})
    owner.call_api("POST", f"{path}/comments", {"text": f"It says {SECRET}", "document": SECRET_NUMBERS[0]})
    owner.call_api("POST", f"/steps/{gathered['id']}/comments", {"text": "On the step"})
    run_jobs()
    owner.call_api("PUT", f"/steps/{gathered['id']}/clusters/0/name", {"name": "Renamed"}, status=204)
    owner.call_api("PUT", f"/steps/{gathered['id']}/presence", {}, status=204)
    original_session = owner.call_api("GET", f"/sessions/{first.session_id}")
    original_leaks = find_leaks(owner, first.session)
    assert len(original_leaks) > 15

    set_withdrawn_with_copies(secret_collection, SECRET_NUMBERS, True)
    assert find_leaks(owner, first.session) == set()
    relabeled = owner.call_api("GET", path)["clusters"][cluster.index]
    assert "telescope" in relabeled["frequent"]
    assert owner.call_api("GET", f"/steps/{gathered['id']}")["name"] == relabeled["label"]

    set_withdrawn_with_copies(secret_collection, SECRET_NUMBERS, False)
    assert owner.call_api("GET", f"/sessions/{first.session_id}") == original_session
    assert find_leaks(owner, first.session) == original_leaks


def test_placeholder_labels_are_used_only_while_the_index_is_unavailable(
    owner, secret_collection, monkeypatch
):
    first = start_step(owner.user, secret_collection, groups=4)
    index = find_secret_cluster(first).index
    gathered = owner.call_api("POST", f"/steps/{first.pk}/gather", {"clusters": [index]})
    set_withdrawn_with_copies(secret_collection, SECRET_NUMBERS, True)
    with monkeypatch.context() as patch:
        patch.setattr(
            redaction, "relabel_groups", Mock(side_effect=ConflictError("The index is being rebuilt."))
        )
        assert owner.call_api("GET", f"/steps/{gathered['id']}")["name"] == f"Group {index + 1}"
    name = owner.call_api("GET", f"/steps/{gathered['id']}")["name"]
    assert not name.startswith("Group") and SECRET not in name.lower()


def test_proposed_subject_is_relabeled(secret_collection, tree):
    inbox, documents = inboxes.get_inbox(tree), BitMap([*SECRET_NUMBERS])
    inbox.arrived = documents
    inbox.save()
    ProposedTopic.objects.create(
        inbox=inbox, label="Classified", terms=["classified"], typical=[], documents=documents
    )
    set_withdrawn_with_copies(tree.collection, [SECRET_NUMBERS[0]], True)
    [subject] = proposed_topics.list_open_proposals(inbox, load_snapshot(tree))
    assert "classified" not in f"{subject.label} {subject.terms}".lower() and subject.terms


def test_restoring_a_kept_document_restores_only_the_copies_withdrawn_with_it(collection):
    fold_documents(collection, 0, 1, 2)
    set_withdrawn_with_copies(collection, [2], True)
    set_withdrawn_with_copies(collection, [0], True)
    assert collection.withdrawn == BitMap([0, 1, 2])
    set_withdrawn_with_copies(collection, [0], False)
    assert collection.withdrawn == BitMap([2])
    set_withdrawn_with_copies(collection, [0], True)
    set_withdrawn_with_copies(collection, [1], False)
    assert collection.members & BitMap([0, 1, 2]) == BitMap([1])
