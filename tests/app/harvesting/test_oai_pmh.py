import json
from datetime import timedelta
from io import StringIO
from unittest.mock import Mock

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone
from pyroaring import BitMap

from scattergather.core.jobs.models import Job
from scattergather.documents.models import DuplicateGroup
from scattergather.harvesting.models import Harvest, Source, Subscription
from scattergather.harvesting.services import fetching, throttling
from scattergather.harvesting.services.scheduling import enqueue_due_harvests
from scattergather.imports.services import imports
from scattergather.management.commands.harvest import Command
from tests import samples
from tests.app.factories import read_content, run_jobs
from tests.app.harvest_client import create_harvest_client, get_outcome_counts
from tests.fake_servers import FakeRepository, render_envelope, render_error

SERVER_ERROR = (500, {}, "")


@pytest.fixture
def repository():
    with FakeRepository(samples.generate_records(per_topic=4)) as server:
        yield server


@pytest.fixture
def harvest_client(monkeypatch, repository):
    client = create_harvest_client(monkeypatch)
    client.add_source(repository)
    repository.requests.clear()
    return client


def test_a_harvested_set_has_a_standard_import_report(harvest_client, repository):
    assert harvest_client.source["formats"] == ["oai_dc"]
    assert [spec for spec, _ in harvest_client.source["sets"]] == [
        "astronomy",
        "computer",
        "football",
        "kitchen",
    ]
    repository.page_size = 3
    harvest = harvest_client.create_subscription(set_spec="kitchen")
    assert get_outcome_counts(harvest) == {"added": 8} and len(repository.requests) == 3
    assert (
        harvest_client.collection.get_documents().get(source_id="oai:test:doc-8").text
        == repository.records["doc-8"]["text"]
    )
    report = read_content(harvest_client.call_api("GET", f"/imports/{harvest['import_id']}/report"))
    assert report.count(b"added,oai:test:doc-") == 8
    assert "8 added" in harvest_client.get_page() and "Kitchen" in harvest_client.get_page(
        "/collections/feed/sources"
    )


@pytest.mark.parametrize("has_seconds", [True, False])
def test_incremental_harvests_apply_updates_deletions_and_restorations(
    harvest_client, repository, has_seconds
):
    repository.has_seconds = has_seconds
    harvest_client.add_source(repository)
    assert get_outcome_counts(harvest_client.create_subscription()) == {"added": 32}
    assert (
        get_outcome_counts(harvest_client.run_harvest()) == {} and "Nothing new" in harvest_client.get_page()
    )
    repository.update_record("doc-0", title="Revised")
    repository.update_record("doc-1", deleted=True)
    repository.update_record("new", title="New", text="A new comet.", shelf="astronomy")
    assert get_outcome_counts(harvest_client.run_harvest()) == {"added": 1, "updated": 1, "withdrawn": 1}
    assert harvest_client.collection.size == 32
    repository.update_record("doc-1", deleted=False)
    assert (
        get_outcome_counts(harvest_client.run_harvest())["updated"] == 1
        and harvest_client.collection.size == 33
    )
    assert get_outcome_counts(harvest_client.run_harvest(everything=True)) == {"unchanged": 33}


def test_a_folded_copy_replaces_a_record_that_its_source_deletes(harvest_client, repository):
    harvest_client.add_source(repository)
    harvest_client.create_subscription()
    kept, copy = (
        harvest_client.collection.get_documents().get(source_id__endswith=suffix).number
        for suffix in ("c-1", "c-2")
    )
    group = DuplicateGroup.objects.create(
        collection=harvest_client.collection, kept=kept, copies=BitMap([copy])
    )
    assert (
        harvest_client.call_api("POST", "/collections/feed/duplicates", {"groups": [group.pk]})["size"] == 31
    )
    repository.update_record("doc-1", deleted=True)
    harvest_client.run_harvest()
    assert copy in harvest_client.collection.members and kept not in harvest_client.collection.members


def test_a_malformed_record_blocks_neither_its_page_nor_later_harvests(harvest_client, repository):
    repository.records["doc-3"]["markup"] = "<dc:title>Unclosed <b></dc:title>"
    assert get_outcome_counts(harvest_client.create_subscription()) == {"added": 31, "rejected": 1}
    repository.update_record("doc-3")
    assert get_outcome_counts(harvest_client.run_harvest()) == {"rejected": 1}


@pytest.mark.parametrize(
    "failure_response",
    [
        SERVER_ERROR,
        (503, {"Retry-After": "0"}, ""),
        (429, {"Retry-After": "Wed, 01 Jan 2020 00:00:00 GMT"}, ""),
        (200, {}, ""),
        (200, {}, "<html>Down for maintenance</html>"),
        (200, {}, render_envelope("<ListRecords><record>")[:-10]),
        (200, {"Content-Length": 9999}, "cut"),
        (200, {"Content-Encoding": "gzip"}, "not packed"),
    ],
)
def test_a_transient_failure_causes_one_retry(harvest_client, repository, monkeypatch, failure_response):
    monkeypatch.setattr(imports, "start_import", lambda *_: None)
    repository.queue_failures(failure_response, after=2)
    assert harvest_client.create_subscription()["records"] == 32
    assert len(repository.requests) == 5 and repository.requests[2] == repository.requests[3]


def test_a_failed_harvest_changes_nothing_and_resumes_where_it_stopped(harvest_client, repository):
    repository.queue_failures(SERVER_ERROR, SERVER_ERROR, SERVER_ERROR, after=2)
    harvest = harvest_client.create_subscription()
    assert (harvest["status"], harvest["records"], harvest_client.collection.size) == ("failed", 20, 0)
    assert "status 500" in harvest_client.get_page() and "Resume" in harvest_client.get_page()
    assert get_outcome_counts(harvest_client.run_harvest()) == {"added": 32} and len(repository.requests) == 7


def test_an_expired_resumption_token_restarts_the_listing(harvest_client, repository):
    repository.queue_failures((200, {}, render_envelope(render_error("badResumptionToken"))), after=2)
    assert get_outcome_counts(harvest_client.create_subscription()) == {"added": 32}


def test_a_long_retry_after_frees_the_worker_and_applies_to_every_subscription(harvest_client, repository):
    repository.queue_failures((503, {"Retry-After": "3600"}, ""), after=1)
    assert (
        harvest_client.create_subscription()["status"] == "waiting"
        and "asked for a pause" in harvest_client.get_page()
    )
    harvest_client.call_api("POST", f"{harvest_client.path}/cancel")
    assert (
        harvest_client.get_latest_harvest()["status"] == "cancelled"
        and harvest_client.run_harvest()["status"] == "waiting"
    )
    assert harvest_client.create_subscription(set_spec="kitchen")["status"] == "waiting"
    enqueue_due_harvests()
    run_jobs()
    assert len(repository.requests) == 2

    Source.objects.update(not_before=timezone.now())
    Harvest.objects.update(resume_at=timezone.now())
    enqueue_due_harvests()
    assert harvest_client.get_latest_harvest()["status"] == "done" and harvest_client.collection.size == 32


def test_requests_are_throttled_and_the_job_yields_to_other_jobs(harvest_client, monkeypatch):
    sleep_durations = []
    monkeypatch.setattr(throttling, "time", Mock(wraps=throttling.time, sleep=sleep_durations.append))
    monkeypatch.setattr(throttling, "TIME_SLICE_SECONDS", 0)
    harvest_client.call_api("PATCH", f"/sources/{harvest_client.source['id']}", {"pause_seconds": 9})
    assert get_outcome_counts(harvest_client.create_subscription()) == {"added": 32}
    assert (
        sum(duration > 5 for duration in sleep_durations) == 3
        and Job.objects.filter(kind=throttling.FETCH_PAGES).count() == 4
    )


def test_the_scheduler_starts_each_due_harvest_once(harvest_client, repository):
    harvest_client.create_subscription(schedule="daily", set_spec="kitchen")
    repository.update_record("doc-8", title="Revised")
    enqueue_due_harvests()
    assert Harvest.objects.count() == 1
    Subscription.objects.update(next_at=timezone.now())
    enqueue_due_harvests()
    enqueue_due_harvests()
    assert (
        get_outcome_counts(harvest_client.get_latest_harvest()) == {"updated": 1}
        and Harvest.objects.count() == 2
    )
    assert Subscription.objects.get().next_at > timezone.now() + timedelta(hours=23)


def test_a_failed_import_is_resumed_without_fetching_again(harvest_client, repository, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(imports, "open_revision", Mock(side_effect=MemoryError))
        assert harvest_client.create_subscription()["status"] == "failed"
    assert get_outcome_counts(harvest_client.run_harvest()) == {"added": 32} and len(repository.requests) == 4


def test_cyclic_and_oversized_listings_are_rejected(harvest_client, repository, monkeypatch):
    page = (200, {}, render_envelope("<ListRecords><resumptionToken>same</resumptionToken></ListRecords>"))
    repository.queue_failures(page, page)
    assert "never ends" in harvest_client.create_subscription()["error"]
    harvest_client.call_api("POST", f"{harvest_client.path}/discard")
    monkeypatch.setattr(fetching, "MAX_RECORDS", 31)
    assert "at most 31 records" in harvest_client.run_harvest()["error"] and len(repository.requests) == 3


def test_a_redirect_is_followed_only_on_the_same_host(harvest_client, repository):
    repository.queue_failures(
        (302, {"Location": "/moved?verb=ListRecords&metadataPrefix=oai_dc&set=kitchen"}, "")
    )
    assert get_outcome_counts(harvest_client.create_subscription()) == {"added": 8}
    with FakeRepository([]) as other_repository:
        repository.queue_failures((302, {"Location": other_repository.url}, ""))
        assert "was not contacted" in harvest_client.run_harvest()["error"] and not other_repository.requests


def test_removing_a_source_ends_its_requests_and_drops_fetched_pages(
    harvest_client, repository, django_capture_on_commit_callbacks
):
    repository.queue_failures(SERVER_ERROR, SERVER_ERROR, SERVER_ERROR, after=1)
    harvest_client.create_subscription()
    page = f"{Harvest.objects.get().directory}/0"
    assert default_storage.exists(page)
    harvest_client.call_api("POST", f"{harvest_client.path}/harvests", {})
    with django_capture_on_commit_callbacks(execute=True):
        harvest_client.call_api("DELETE", f"/sources/{harvest_client.source['id']}", status=204)
    run_jobs()
    assert len(repository.requests) == 4 and not default_storage.exists(page)


def test_changing_the_set_triggers_a_full_harvest(harvest_client):
    harvest_client.create_subscription(set_spec="kitchen", schedule="manual")
    assert (
        harvest_client.call_api("PATCH", harvest_client.path, {"set_spec": "football"})["schedule"]
        == "manual"
    )
    assert get_outcome_counts(harvest_client.run_harvest()) == {"added": 8}
    assert (
        "no set"
        in harvest_client.call_api("PATCH", harvest_client.path, {"set_spec": "none"}, status=400)["detail"]
    )


def test_source_urls_are_normalized_or_rejected(harvest_client, repository):
    source = harvest_client.add_source(repository, address=f" {repository.url}/oai?verb=Identify#top ")
    assert (source["address"], source["status"]) == (f"{repository.url}/oai", "ready")
    repository.queue_failures((200, {}, "<html>Welcome</html>"))
    assert "does not answer as an OAI-PMH" in harvest_client.add_source(repository)["error"]
    harvest_client.call_api(
        "POST", "/collections/feed/subscriptions", {"source": harvest_client.source["id"]}, status=409
    )
    for url in (
        "",
        "two words",
        "http://",
        repository.url.replace("http", "ftp"),
        repository.url.replace("//", "//a:b@"),
    ):
        harvest_client.call_api("POST", "/sources", {"kind": "oai-pmh", "address": url}, status=400)


def test_the_command_harvests_and_resumes_in_its_own_process(harvest_client, repository, monkeypatch):
    monkeypatch.setattr(Command, "needs_database", False)
    repository.queue_failures(SERVER_ERROR, SERVER_ERROR, SERVER_ERROR, (404, {}, ""), after=1)
    harvest_client.create_subscription(name="All")
    with pytest.raises(SystemExit):
        call_command("harvest", "--collection", "feed", stdout=(stdout := StringIO()))
    assert "All: The source answered with the status 404" in stdout.getvalue()
    call_command("harvest", "--collection", "feed", "--json", stdout=(stdout := StringIO()))
    assert json.loads(stdout.getvalue())[0]["counts"]["added"] == 32
    assert not Job.objects.filter(status__in=Job.UNFINISHED).exists()
