"""A language model's output is a validated suggestion, and no fault of its endpoint changes anything."""

import json
import threading

import pytest

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Job
from scattergather.core.jobs.services.runner import try_run_job
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.errors import UserError
from scattergather.language_models.models import CachedAnswer, Endpoint, Suggestion
from scattergather.language_models.services import client, endpoints, prompts
from scattergather.tasks import HANDLERS
from tests.app.factories import UserClient, run_jobs
from tests.app.tree_factories import BREAD, COMETS, SKY
from tests.fake_language_model import JSON_HEADERS, FakeLanguageModel, build_completion

API_KEY = "stand-in-key-51c0de"


@pytest.fixture
def server(collection):
    with FakeLanguageModel() as running_server:
        endpoint = endpoints.update_endpoint(
            endpoints.build_endpoint(running_server.url), "tiny", API_KEY, 10, 30
        )
        endpoints.set_consent(collection, endpoint.pk)
        yield running_server


def request_names(person, path):
    person.call_api("POST", f"{path}/naming")
    run_jobs()
    return person.call_api("GET", f"{path}/naming")


def test_nothing_is_sent_without_consent(owner, step, server):
    owner.call_api("PUT", "/collections/shelf/language-model", {"endpoint": None})
    assert "not switched on" in owner.call_api("POST", f"/steps/{step.pk}/naming", status=409)["detail"]
    assert "Suggest names" not in owner.browser.get(f"/steps/{step.pk}").text
    assert not server.requests


def test_cards_get_cached_suggestions_that_rename_nothing(owner, step, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "private-organization")
    path = f"/steps/{step.pk}"
    expected_clusters = owner.call_api("GET", path)["clusters"]
    result = request_names(owner, path)
    assert [suggestion["group"] for suggestion in result["suggestions"]] == [0, 1, 2, 3]
    assert all(len(suggestion["sources"]) == prompts.SAMPLE_SIZE for suggestion in result["suggestions"])
    assert owner.call_api("GET", path)["clusters"] == expected_clusters
    for url in (path, f"{path}/naming"):
        assert "About &lt;b&gt;" in owner.browser.get(url).text

    assert request_names(owner, path) == result
    [headers] = server.request_headers
    assert headers["Authorization"] == f"Bearer {API_KEY}" and "private-organization" not in str(headers)


def test_a_name_that_does_not_retrieve_its_group_is_rejected(owner, step, server):
    terms = [cluster["terms"][0] for cluster in owner.call_api("GET", f"/steps/{step.pk}")["clusters"]]
    names = iter([terms[1], terms[0], terms[2], "Medieval falconry"])
    server.name_group = lambda _: next(names)
    result = request_names(owner, f"/steps/{step.pk}")
    assert result["rejected"] == [0, 1, 3]
    assert "falconry" not in owner.browser.get(f"/steps/{step.pk}/naming").text


def test_children_are_named_before_their_parent_and_each_request_releases_the_worker(owner, tree, server):
    owner.call_api("POST", f"/trees/{tree.pk}/naming")
    job = Job.objects.latest("pk")
    try_run_job(job.pk, HANDLERS)
    job.refresh_from_db()
    assert (job.status, len(server.requests)) == (Job.Status.PENDING, 1)
    run_jobs()
    suggestions = owner.call_api("GET", f"/trees/{tree.pk}/naming")["suggestions"]
    names = {suggestion["group"]: suggestion["name"] for suggestion in suggestions}
    assert list(map(len, server.prompts)) == [2, 2, 2, 3]
    assert names[COMETS] in server.prompts[-1][0]["subtopics"]


def test_a_suggestion_disappears_when_its_topic_changes_or_a_document_is_withdrawn(
    owner, collection, tree_client, tree, server
):
    path = f"/trees/{tree.pk}"
    request_names(owner, path)
    tree_client.apply_edit("move", topic=BREAD, parent=SKY)
    set_withdrawn(collection, Suggestion.objects.get(key=COMETS).members[:1], True)
    groups = {suggestion["group"] for suggestion in owner.call_api("GET", f"{path}/naming")["suggestions"]}
    assert BREAD in groups and not groups & {SKY, COMETS}


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        (
            (401, JSON_HEADERS, json.dumps({"error": {"message": f"Wrong key {API_KEY}"}})),
            "Check its API key",
        ),
        ((500, {}, "Overloaded"), "status 500"),
        ((307, {"Location": "/elsewhere"}, ""), "status 307"),
        ((200, {"Content-Type": "text/html"}, "<h1>Welcome</h1>"), "requested form"),
        (build_completion(None), "requested form"),
        (build_completion('{"group_1": {"name": "Sky", "summary": ""}}'), "missing"),
    ],
)
def test_a_failure_costs_one_request_and_stores_nothing(owner, step, server, response, expected_message):
    server.queue_failures(response)
    result = request_names(owner, f"/steps/{step.pk}")
    assert (
        result["status"] == "failed"
        and expected_message in result["error"]
        and API_KEY not in result["error"]
    )
    assert (len(server.requests), Suggestion.objects.count(), CachedAnswer.objects.count()) == (1, 0, 0)


def test_a_pending_request_ends_on_timeout_and_on_cancellation():
    release = threading.Event()

    def cancel_request():
        if len(server.requests) == 2:
            raise KeyboardInterrupt

    with FakeLanguageModel() as server:
        server.handle_request = lambda *_: release.wait(60) and (200, {}, "")
        endpoint = Endpoint(address=server.url, model="slow", timeout_seconds=1)
        with pytest.raises(UserError, match="within 1 second"):
            client.request_completion(endpoint, [], prompts.Proposal, lambda: None)
        endpoint.timeout_seconds, server.requests[:] = 60, [None]
        with pytest.raises(KeyboardInterrupt):
            client.request_completion(endpoint, [], prompts.Proposal, cancel_request)
        release.set()


def test_the_budget_stops_a_task_and_keeps_its_suggestions(owner, tree, server):
    Endpoint.objects.update(daily_request_limit=2)
    result = request_names(owner, f"/trees/{tree.pk}")
    assert "budget of 2 requests" in result["error"]
    assert (len(server.requests), Suggestion.objects.count()) == (2, 4)


@pytest.mark.parametrize("action", ["cancel", "revoke"])
def test_no_request_follows_a_cancellation_or_the_end_of_consent(owner, collection, tree, server, action):
    owner.call_api("POST", f"/trees/{tree.pk}/naming")
    try_run_job(Job.objects.latest("pk").pk, HANDLERS)
    if action == "cancel":
        owner.call_api("DELETE", f"/trees/{tree.pk}/naming")
    else:
        endpoints.set_consent(collection, None)
    run_jobs()
    assert (len(server.requests), Suggestion.objects.count()) == (1, 2 if action == "cancel" else 0)


def test_a_key_is_never_shown_or_sent_unencrypted(server):
    administrator = UserClient(User.objects.create(username="root", is_superuser=True))
    [endpoint] = administrator.call_api("GET", "/language-models")
    assert API_KEY not in str(endpoint) + administrator.browser.get(f"/language-models/{endpoint['id']}").text
    body = {"address": "http://models.invalid/v1", "model": "large", "api_key": API_KEY}
    assert "https://" in administrator.call_api("POST", "/language-models", body, status=400)["detail"]
