"""The processes of deploy/compose.yaml, behind Caddy with HTTPS, with mail and an OpenID Connect provider."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from playwright.sync_api import Error, expect

from tests import samples
from tests.chromium import launch_chromium
from tests.live_site import Site, find_free_port, is_port_open, start_backing_services, wait_until
from tests.shared_data import require_dependency
from tests.system import toolkit_provider
from tests.system.mail_server import run_mail_server

DEPLOY_DIRECTORY = Path(__file__).parents[2] / "deploy"
LOOPBACK_CADDY_OPTIONS = (
    "{\nadmin off\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\n}\n"
)
ADDRESS = "colleague@example.edu"
TIMEOUT_MILLISECONDS = 60_000


@contextmanager
def run_server_process(command, port, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            wait_until(lambda: is_port_open(port))
            yield
        finally:
            process.kill()


def run_proxy(directory, port, web_processes):
    """Run deploy/Caddyfile, with the web processes listed in place of Docker's DNS name for them."""
    addresses = " ".join(f"127.0.0.1:{web.port}" for web in web_processes)
    site_block = (DEPLOY_DIRECTORY / "Caddyfile").read_text()
    site_block = re.sub("dynamic a .*", f"to {addresses}\nlb_policy round_robin", site_block)
    (directory / "Caddyfile").write_text(LOOPBACK_CADDY_OPTIONS + site_block)
    variables = {"DOMAIN": f"localhost:{port}", "XDG_DATA_HOME": directory, "XDG_CONFIG_HOME": directory}
    return run_server_process(["caddy", "run"], port, cwd=directory, env=os.environ | variables)


def run_identity_provider(directory, port, site_url):
    command = [sys.executable, toolkit_provider.__file__, str(port), f"{site_url}/oidc/callback"]
    return run_server_process(command, port, cwd=directory)


@pytest.fixture
def deployment(tmp_path):
    """Yield the public URL, one web process and the mail that the site has sent."""
    require_dependency(shutil.which("caddy"), "Caddy is not installed")
    services = yaml.safe_load((DEPLOY_DIRECTORY / "compose.yaml").read_text())["services"].values()
    with ExitStack() as stack:
        mail_variables, messages = stack.enter_context(run_mail_server(tmp_path))
        provider_port, proxy_port = find_free_port(), find_free_port()
        environment = stack.enter_context(start_backing_services(tmp_path)) | mail_variables
        environment |= {
            "SCATTERGATHER_SITE_URL": f"https://localhost:{proxy_port}",
            "SCATTERGATHER_SECRET_KEY": "0123456789" * 5,
            "SCATTERGATHER_STORAGE": str(tmp_path / "files"),
            "SCATTERGATHER_OIDC_ISSUER": f"http://127.0.0.1:{provider_port}",
            "SCATTERGATHER_OIDC_CLIENT_ID": toolkit_provider.CLIENT_ID,
            "SCATTERGATHER_OIDC_CLIENT_SECRET": toolkit_provider.CLIENT_SECRET,
            "no_proxy": "127.0.0.1",
        }
        commands = [service["command"] for service in services if "build" in service]
        web_processes = [Site(tmp_path / f"web-{index}", **environment) for index in range(2)]
        for web in web_processes:
            stack.callback(web.stop)
            web.start_command("web", "--port", web.port)
        for command in (command for command in commands if command[0] != "web"):
            machine = Site(tmp_path / command[-1], **environment)
            stack.callback(machine.kill)
            machine.start_command(*command)
        stack.enter_context(
            run_identity_provider(tmp_path, provider_port, environment["SCATTERGATHER_SITE_URL"])
        )
        stack.enter_context(run_proxy(tmp_path, proxy_port, web_processes))
        for web in web_processes:
            wait_until(web.is_ready, 180)
        yield environment["SCATTERGATHER_SITE_URL"], web_processes[0], messages


def test_a_colleague_is_invited_by_mail_signs_on_and_follows_a_live_session(deployment, tmp_path):
    url, web, messages = deployment
    web.ingest_file(samples.write_json_lines(tmp_path / "shelf.jsonl", samples.generate_records()), "shelf")
    with launch_chromium() as browser:
        owner, colleague = (browser.new_page(base_url=url, ignore_https_errors=True) for _ in range(2))

        def try_sign_in():  # Caddy may still be issuing its certificate.
            with suppress(Error):
                return owner.goto(urlsplit(web.create_sign_in_link()).path)

        assert "max-age" in wait_until(try_sign_in).headers["strict-transport-security"]
        assert all(cookie["secure"] for cookie in owner.context.cookies())
        owner.goto("/collections/shelf/members")
        owner.get_by_label("Their email address").fill(ADDRESS)
        owner.get_by_role("button", name="Make an invitation").click()
        expect(owner.get_by_text("Mailed to")).to_be_visible(timeout=TIMEOUT_MILLISECONDS)

        [message] = messages
        assert message["To"] == ADDRESS
        colleague.goto(re.search(f"{url}/invitations/\\S+", message.get_content())[0])
        colleague.get_by_role("button", name="Sign in with").click()
        colleague.get_by_role("link", name="Shelf").first.wait_for()

        owner.goto("/collections/shelf")
        owner.get_by_role("button", name="Explore").first.click()
        owner.get_by_role("button", name="Share", exact=True).click()
        owner.get_by_role("button", name="Make a link").click()
        colleague.goto(owner.locator("#drawer input[readonly]").first.input_value())
        colleague.get_by_role("button", name="Join").click()
        colleague.locator(".card").first.wait_for()
        owner.keyboard.press("Escape")
        owner.locator(".card input").first.check()
        owner.locator("#gather-button").click()
        expect(colleague.get_by_text("2 steps")).to_be_visible(timeout=TIMEOUT_MILLISECONDS)
