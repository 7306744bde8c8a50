"""Event streams of a real server, and sign-in through a mock OpenID Connect provider on loopback."""

import json
import re
import urllib.error
import urllib.request
from http.cookiejar import CookieJar
from urllib.parse import urlencode

import pytest

from tests import samples
from tests.live_site import NO_PROXY_OPENER, Site
from tests.system.oidc_provider import CLIENT_ID, CLIENT_SECRET, run_oidc_provider


@pytest.fixture(scope="module")
def provider():
    with run_oidc_provider() as server:
        yield server


@pytest.fixture(scope="module")
def site(tmp_path_factory, provider):
    environment = {
        "SCATTERGATHER_OIDC_ISSUER": provider.url,
        "SCATTERGATHER_OIDC_CLIENT_ID": CLIENT_ID,
        "SCATTERGATHER_OIDC_CLIENT_SECRET": CLIENT_SECRET,
        "SCATTERGATHER_OIDC_DOMAINS": "Example.edu",
        "no_proxy": "127.0.0.1",
    }
    with Site(tmp_path_factory.mktemp("site"), **environment) as server:
        server.upload("shelf", samples.generate_records())
        yield server


class CookieClient:
    """A minimal HTTP client that stores cookies and follows redirects."""

    def __init__(self, site):
        self.site, self.jar = site, CookieJar()
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(self.jar)
        )

    def open(self, url, **form):
        if form:
            form["csrfmiddlewaretoken"] = next(cookie.value for cookie in self.jar if "csrf" in cookie.name)
        try:
            return self.opener.open(
                url if "://" in url else self.site.url + url, urlencode(form).encode() or None, 60
            )
        except urllib.error.HTTPError as error:
            return error

    def get_authorization_url(self, target="/", **form):
        self.open("/sign-in")
        return self.open("/oidc", next=target, **form).headers["HX-Redirect"]

    def sign_in(self, provider, identity, target="/", **form):
        provider.identity = identity
        return self.open(self.get_authorization_url(target, **form))

    @property
    def username(self):
        match = re.search(r"You sign in as ([^<]+)", self.open("/account").read().decode())
        return match and match[1]


def read_event(stream):
    event = b"".join(iter(stream.readline, b"\n")).decode()
    return (
        read_event(stream)
        if event.startswith(":")
        else dict(line.split(": ", 1) for line in event.splitlines())
    )


def test_a_stream_has_an_event_for_each_change_and_ends_with_its_token(site):
    step = site.create_first_step("shelf")
    token = site.call_api("POST", "/account/tokens", {"name": "Listener"})["token"]
    url = f"{site.url}/api/v1/sessions/{step['session']}/events"
    with NO_PROXY_OPENER.open(
        urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"}), timeout=60
    ) as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        initial_version = json.loads(read_event(stream)["data"])["version"]
        for number in range(5):
            site.call_api("POST", f"/steps/{step['id']}/comments", {"text": str(number)})
        # A worker process publishes the event for the finished clusters.
        site.call_api("POST", f"/steps/{step['id']}/gather", {"clusters": [0, 1]})
        assert [int(read_event(stream)["id"]) - initial_version for _ in range(7)] == [1, 2, 3, 4, 5, 6, 7]
        site.call_api("DELETE", f"/account/tokens/{site.call_api('GET', '/account/tokens')[0]['id']}")
        assert read_event(stream)["event"] == "ended" and stream.read() == b""


def test_signing_out_ends_the_streams_of_that_browser(site):
    step, browser = site.create_first_step("shelf"), CookieClient(site)
    link = site.call_api("POST", f"/sessions/{step['session']}/links", {"audience": "guests"})["url"]
    browser.open(link)
    browser.open(link, name="Bo")
    with browser.open(f"/sessions/{step['session']}/events") as stream:
        browser.open("/sign-out", confirm="")
        assert b"event: ended" in stream.read()


def test_a_verified_email_in_an_allowed_domain_gets_a_separate_account(site, provider):
    identity = {"sub": "1", "preferred_username": "admin", "email": "ada@example.edu", "email_verified": True}
    for _ in range(2):
        browser = CookieClient(site)
        assert browser.sign_in(provider, identity, "/account").url == f"{site.url}/account"
        assert browser.username == "admin2"
    for invalid_claims in ({"email_verified": False}, {"email": "eve@example.com"}):
        browser = CookieClient(site)
        assert browser.sign_in(provider, {**identity, "sub": "2", **invalid_claims}).status == 403
        assert browser.username is None


@pytest.mark.parametrize(
    ("claims", "expected_username"),
    [({"xms_edov": True}, "flo"), ({"xms_edov": False}, None), ({"xms_edov": "0"}, None), ({}, None)],
)
def test_an_entra_address_counts_only_if_its_domain_is_verified(site, provider, claims, expected_username):
    browser = CookieClient(site)
    browser.sign_in(provider, {"sub": str(claims), "email": "flo@example.edu", **claims})
    assert browser.username == expected_username


def test_an_invitation_or_a_connected_account_admits_any_identity(site, provider):
    invitation = site.call_api("POST", "/collections/shelf/invitations", {"role": "viewer"})[
        "url"
    ].removeprefix(site.url)
    assert (
        b"Shelf"
        in CookieClient(site).sign_in(provider, {"sub": "3", "preferred_username": "cy"}, invitation).read()
    )
    assert CookieClient(site).sign_in(provider, {"sub": "4"}, invitation).status == 404

    administrator, later_browser = CookieClient(site), CookieClient(site)
    administrator.open(site.create_sign_in_link())
    assert administrator.sign_in(provider, {"sub": "3"}, process="connect").status == 409
    administrator.sign_in(provider, {"sub": "5"}, process="connect")
    later_browser.sign_in(provider, {"sub": "5"})
    assert later_browser.username == "admin"


def test_an_oidc_response_for_another_browser_or_client_is_rejected(site, provider):
    provider.identity = {"sub": "6", "email": "di@example.edu", "email_verified": True}
    initiating_browser, other_browser = CookieClient(site), CookieClient(site)
    assert other_browser.open(initiating_browser.get_authorization_url()).status == 400
    assert initiating_browser.sign_in(provider, {**provider.identity, "aud": "another client"}).status == 400
    assert initiating_browser.username is other_browser.username is None
