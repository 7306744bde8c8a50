import logging
from datetime import date

import pytest

from scattergather.errors import UserError
from scattergather.harvesting.protocols.openalex import build_search_parameter
from tests import samples
from tests.app.harvest_client import create_harvest_client, get_outcome_counts
from tests.app.tree_factories import COMETS, create_sample_tree
from tests.fake_servers import API_KEY, FakeOpenAlex


@pytest.fixture
def service():
    with FakeOpenAlex(samples.generate_records(per_topic=60)) as server:
        yield server


@pytest.fixture
def harvest_client(monkeypatch, service):
    client = create_harvest_client(monkeypatch)
    client.add_source(service, "openalex", api_key=API_KEY)
    return client


def test_a_search_is_paginated_and_later_harvests_request_only_recent_works(harvest_client, service):
    assert not service.requests
    service.queue_failures((429, {"Retry-After": "0"}, "{}"), (500, {}, ""), after=1)
    assert get_outcome_counts(harvest_client.create_subscription(query="telescope OR orbit")) == {
        "added": 120
    }
    document = harvest_client.collection.get_documents().get(source_id__endswith="Wdoc-0")
    assert (document.title, document.text) == (service.records[0]["title"], service.records[0]["text"])
    assert (document.metadata["authors"], document.metadata["date"]) == (["First Author"], "1990-06-01")

    assert get_outcome_counts(harvest_client.run_harvest()) == {}
    service.records.append(
        {"id": 7, "title": "Closed", "text": "orbit", "date": str(date.today()), "closed": True}
    )
    harvest = harvest_client.run_harvest()
    assert (
        get_outcome_counts(harvest) == {"added": 1}
        and not harvest_client.call_api("GET", f"/imports/{harvest['import_id']}")["notices"]
    )
    assert harvest_client.collection.get_documents().get(title="Closed").text == ""


def test_the_report_states_when_the_limit_truncated_the_results(harvest_client):
    harvest = harvest_client.create_subscription(query="telesc* OR orbit", most_works=105)
    assert get_outcome_counts(harvest) == {"added": 105}
    assert "finds 120 works, and the newest 105" in harvest_client.get_page(
        f"/imports/{harvest['import_id']}"
    )


def test_an_exhausted_rate_limit_postpones_the_harvest(harvest_client, service):
    service.queue_failures((429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "7300"}, "{}"))
    assert (
        harvest_client.create_subscription(query="comet")["status"] == "waiting"
        and "in 2\xa0hours" in harvest_client.get_page()
    )


def test_the_api_key_appears_in_no_response_or_log(harvest_client, service, caplog):
    caplog.set_level(logging.DEBUG)
    invalid_key, source_path = "mistyped-key-123", f"/sources/{harvest_client.source['id']}"
    outputs = [
        harvest_client.call_api("PATCH", source_path, {"api_key": invalid_key}),
        harvest := harvest_client.create_subscription(query="comet"),
    ]
    assert "check the API key" in harvest["error"]
    outputs += [
        harvest_client.get_page(path)
        for path in (harvest_client.path, source_path, "/sources", "/collections/feed/sources")
    ]
    outputs += [
        harvest_client.call_api("POST", "/sources", {"api_key": invalid_key, "key": invalid_key}, status=422)
    ]
    outputs += [
        harvest_client.call_api(
            "PATCH", source_path, {"address": f"{service.url}?api_key={invalid_key}"}, status=400
        )
    ]
    outputs += [harvest_client.person.browser.post(source_path, {"api_key": invalid_key}).text]
    assert invalid_key not in f"{outputs}{caplog.text}{service.requests}"

    harvest_client.call_api("PATCH", source_path, {"api_key": API_KEY})
    assert get_outcome_counts(harvest_client.run_harvest())["added"] > 40


def test_an_api_key_is_never_sent_to_a_changed_url(harvest_client, service):
    error_body = harvest_client.call_api(
        "PATCH", f"/sources/{harvest_client.source['id']}", {"address": f"{service.url}/other"}, 400
    )
    assert "never sent to a new address" in error_body["detail"]


def test_curators_cannot_see_the_source_url(harvest_client, service, owner, collection):
    source_listings = (
        owner.call_api("GET", "/collections/shelf/sources"),
        owner.browser.get("/collections/shelf/sources").text,
    )
    assert "OpenAlex" in source_listings[1] and service.url not in str(source_listings)


@pytest.mark.parametrize(
    ("query", "name_suffix", "expected_value"),
    [
        ("salmon Scotland", "", "(salmon AND Scotland)"),
        ('(salmon OR "sea trout") -recipe', "", '((salmon OR "sea trout") NOT recipe)'),
        ("fish* OR a b", ".exact", "(fish* OR (a AND b))"),
        ('"one, two|type:book"', "", '"one two type book"'),
    ],
)
def test_queries_are_translated_to_openalex_syntax(query, name_suffix, expected_value):
    assert build_search_parameter(query) == {f"search.title_and_abstract{name_suffix}": expected_value}


@pytest.mark.parametrize("query", ["NOT salmon", "author:weaver", '"sea tro*"', "a OR NOT b"])
def test_queries_that_openalex_does_not_support_are_rejected(query):
    with pytest.raises(UserError, match="OpenAlex"):
        build_search_parameter(query)


def test_a_topic_query_is_evaluated_and_can_be_subscribed_to(harvest_client, owner, collection):
    path = f"/trees/{create_sample_tree(collection).pk}/topics/{COMETS}"
    query = owner.call_api("GET", f"{path}/queries")["balanced"]
    assert min(query["precision"], query["recall"]) > 0.9
    custom_query = owner.call_api("GET", f"{path}/queries?query=telescope+OR+orbit")["given"]
    assert (custom_query["found"], custom_query["recall"]) == (30, 1)
    assert "Subscribe in OpenAlex" in owner.browser.get(f"{path}/query").text
    assert 'class="problem' in owner.browser.get(f"{path}/query", {"query": "(comet"}).text
    assert get_outcome_counts(harvest_client.create_subscription(query=query["text"]))["added"] >= 40
