"""Tests in Chromium, against one real server with real workers."""

import uuid

import pytest
from playwright.sync_api import expect

from tests import samples
from tests.browser.checks import add_latency
from tests.chromium import launch_chromium
from tests.live_site import Site

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Shared by all browser tests, so none may change its collection `shelf`; use `own_collection`."""
    with Site(tmp_path_factory.mktemp("site")) as running_site:
        running_site.upload("shelf", samples.generate_records())
        yield running_site


@pytest.fixture(scope="package")
def browser():
    with launch_chromium() as chromium_browser:
        yield chromium_browser


@pytest.fixture(scope="package")
def _signed_in(site, browser):
    with browser.new_context() as context:
        context.new_page().goto(site.create_sign_in_link())
        return context.storage_state()


@pytest.fixture
def new_page(site, browser):
    """A factory of pages, each in a new browser context. A script error or CSP violation fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        options = {"viewport": {"width": 1440, "height": 900}, **options}
        contexts.append(browser.new_context(base_url=site.url, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on(
            "console",
            lambda message: "Content Security Policy" in message.text and errors.append(message.text),
        )
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(new_page, _signed_in):
    """Signed in as the administrator."""
    return new_page(storage_state=_signed_in)


@pytest.fixture
def latency(page):
    """Adds network latency to `page`. Tests of shortcuts and double clicks use it."""
    add_latency(page)


@pytest.fixture
def tree_url(site, own_collection):
    """The URL of a new tree with one proposed topic for each value of the field `shelf`."""
    task = site.call_api(
        "POST", f"/collections/{own_collection}/drafts", {"name": "Shelves", "from_field": "shelf"}
    )
    url = f"/trees/{task['tree']}"
    site.call_api("GET", f"{url}/errands/{task['id']}?wait=60")
    return url


@pytest.fixture
def own_collection(site):
    """The slug of a fresh copy of the sample collection."""
    slug = f"own-{uuid.uuid4().hex[:8]}"
    site.upload(slug, samples.generate_records())
    return slug
