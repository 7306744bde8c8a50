"""Naming cards with a real model. TEST_LANGUAGE_MODEL_URL and TEST_LANGUAGE_MODEL name a running server."""

import os

from tests import samples
from tests.live_site import Site, wait_until
from tests.shared_data import require_dependency

TIMEOUT_SECONDS = 900


def test_a_real_server_answers_in_the_requested_form(tmp_path):
    require_dependency(os.environ.get("TEST_LANGUAGE_MODEL_URL"), "TEST_LANGUAGE_MODEL_URL is not set")
    endpoint = {"address": os.environ["TEST_LANGUAGE_MODEL_URL"], "model": os.environ["TEST_LANGUAGE_MODEL"]}
    with Site(tmp_path) as site:
        site.upload("shelf", samples.generate_records())
        endpoint = site.call_api("POST", "/language-models", endpoint | {"timeout_seconds": TIMEOUT_SECONDS})
        site.call_api("PUT", "/collections/shelf/language-model", {"endpoint": endpoint["id"]})
        step = site.create_first_step("shelf", groups=4)
        path = f"/steps/{step['id']}/naming"
        site.call_api("POST", path)
        wait_until(lambda: site.call_api("GET", f"{path}?wait=60")["status"] != "pending", TIMEOUT_SECONDS)

        result = site.call_api("GET", path)
        assert result["status"] == "done", result["error"]
        assert sorted([row["group"] for row in result["suggestions"]] + result["rejected"]) == [0, 1, 2, 3]
        assert site.wait_for_step(step["id"])["clusters"] == step["clusters"]
