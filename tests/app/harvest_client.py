"""Helpers for harvest tests, which send every request to a fake server over HTTP."""

from scattergather.accounts.models import User
from scattergather.documents.services.collections import create_collection
from scattergather.harvesting.services import throttling
from tests.app.factories import UserClient, run_jobs


class HarvestClient:
    """An administrator who adds sources, and subscribes an empty collection to one."""

    def __init__(self):
        self.person = UserClient(User.objects.create_user("keeper", is_superuser=True))
        self.call_api = self.person.call_api
        self.collection = create_collection(self.person.user, "Feed", "feed")

    def add_source(self, server, kind="oai-pmh", **body):
        source = self.call_api(
            "POST", "/sources", {"kind": kind, "address": server.url, "pause_seconds": 0, **body}
        )
        run_jobs()
        self.source = self.call_api("GET", f"/sources/{source['id']}")
        return self.source

    def create_subscription(self, **fields):
        subscription = self.call_api(
            "POST", "/collections/feed/subscriptions", {"source": self.source["id"], **fields}
        )
        self.path = f"/subscriptions/{subscription['id']}"
        return self.get_latest_harvest()

    def run_harvest(self, **body):
        self.call_api("POST", f"{self.path}/harvests", body)
        return self.get_latest_harvest()

    def get_latest_harvest(self):
        run_jobs()
        self.collection.refresh_from_db()
        return self.call_api("GET", self.path)["harvest"]

    def get_page(self, path=None):
        return self.person.browser.get(path or self.path).text


def create_harvest_client(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(throttling, "BACKOFF_SECONDS", (0, 0))
    return HarvestClient()


def get_outcome_counts(harvest):
    assert harvest["status"] == "done", harvest
    return {outcome: count for outcome, count in (harvest["counts"] or {}).items() if count}
