"""Process faults: a restart during an import, a crashed web process and a suspended Redis."""

import json
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
import redis

from tests import samples
from tests.live_site import Site, wait_until

EXIT_BEFORE_STORING_RESPONSE = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "scattergather.settings"
django.setup()
from scattergather import cli
from scattergather.accounts.idempotency import middleware
middleware._store_response = lambda *_: os._exit(1)
cli.main()
"""


def test_a_later_import_is_applied_last_after_a_restart_during_the_earlier_import(site):
    site.call_api("POST", "/collections", {"name": "Ordered", "slug": "ordered"})
    records = samples.generate_records(per_topic=1500)
    first_id = site.start_import("ordered", records)
    second_id = site.start_import("ordered", [{**records[0], "text": records[0]["text"] + " erratum"}])
    wait_until(lambda: site.call_api("GET", f"/imports/{first_id}")["status"] != "pending")
    for worker in site.list_child_processes("bulk"):
        worker.suspend()  # So that the import cannot finish during the shutdown.
    site.stop()
    site.start()
    assert site.call_api("GET", f"/imports/{second_id}?wait=120")["counts"]["updated"] == 1
    assert site.call_api("GET", "/collections/ordered/documents?query=erratum")["total"] == 1


def test_a_request_is_not_repeated_if_its_process_crashed_after_the_commit(site):
    step = site.create_first_step("shelf")
    program = [sys.executable, "-c", EXIT_BEFORE_STORING_RESPONSE]
    crashing_site = Site(site.directory, program, **site.environment | {"PYTHONPATH": ":".join(sys.path)})
    headers = {"Authorization": f"Bearer {site.get_token()}", "Idempotency-Key": "dies"}
    request = ("POST", f"/api/v1/steps/{step['id']}/gather", b'{"clusters": [0, 1]}', headers)
    with ExitStack() as stack:
        stack.callback(crashing_site.stop)
        crashing_site.start_command("web", "--port", crashing_site.port)
        wait_until(crashing_site.is_ready, 180)
        with pytest.raises(ConnectionError):
            crashing_site.request(*request)
        crashing_site.process.wait(30)
    status, _, body = site.request(*request)
    assert status == 409 and "not repeated" in json.loads(body)["detail"]
    assert len(site.call_api("GET", f"/sessions/{step['session']}")["steps"]) == 2


def test_a_suspended_redis_delays_a_request_by_under_10_seconds_and_loses_no_job(site):
    if not site.environment["REDIS_URL"]:
        return
    step = site.create_first_step("shelf")
    with redis.Redis.from_url(site.environment["REDIS_URL"]) as client:
        server = psutil.Process(client.info()["process_id"])
    server.suspend()
    try:
        for cluster in range(2):  # On an open connection, then on a new one.
            started_at = time.monotonic()
            gathered = site.call_api("POST", f"/steps/{step['id']}/gather", {"clusters": [cluster, 3]})
            assert time.monotonic() - started_at < 10
    finally:
        server.resume()
    assert site.wait_for_step(gathered["id"])["status"] == "done"
