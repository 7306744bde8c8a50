import os
import socket
import threading
import webbrowser
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from scattergather.accounts.services.credentials import issue_link
from scattergather.accounts.services.users import ensure_administrator
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services.liveness import has_scatter_worker
from scattergather.core.jobs.services.queueing import require_broker
from scattergather.core.jobs.services.supervisor import supervise_commands
from scattergather.errors import UserError
from scattergather.exploration.sessions.models import Session
from scattergather.management import base
from scattergather.operations.services.housekeeping import Scheduler

DEFAULT_PORTS = range(8000, 8020)
WILDCARD_ADDRESSES = ("0.0.0.0", "::")


class Command(base.Command):
    help = "Run the web server and the workers until Ctrl+C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="By default only this machine can connect.")
        parser.add_argument("--port", type=int, help="By default the first free one from 8000.")
        parser.add_argument("--no-browser", action="store_true")

    def handle(self, host: str, port: int | None, no_browser: bool, **_: Any) -> None:
        port = _find_free_port(host, port)
        require_broker()
        schedule = Scheduler()
        local_address = "127.0.0.1" if host == "0.0.0.0" else "::1" if host == "::" else host
        url_host = f"[{local_address}]" if ":" in local_address else local_address
        host_names = [url_host, socket.gethostname()] if host in WILDCARD_ADDRESSES else [url_host]
        os.environ["SCATTERGATHER_ALLOWED_HOSTS"] = ",".join([*settings.ALLOWED_HOSTS, *host_names])
        site_url = f"http://{url_host}:{port}"
        # Printed before startup, so the link is in the output by the time /healthz succeeds.
        url = site_url + self._prepare_start_path(site_url)
        is_announced = False

        def handle_tick() -> None:
            nonlocal is_announced
            schedule.enqueue_due_jobs()
            if is_announced or not has_scatter_worker() or not _is_listening(local_address, port):
                return
            is_announced = True
            self._print_message(f"Scattergather is ready at {site_url}. Ctrl+C stops it.")
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

        # Only one of the scatter workers takes previews, so a slow file cannot block scatters.
        workers = [["worker", Queue.BULK], ["worker", Queue.SCATTER, Queue.PREVIEW]]
        workers += [["worker", Queue.SCATTER]] * (settings.SCATTER_WORKERS - 1)
        supervise_commands([["web", "--host", host, "--port", str(port)], *workers], handle_tick)

    def _prepare_start_path(self, site_url: str) -> str:
        """Return the path to open: a new sign-in link until the administrator has a password, then "/"."""
        administrator = ensure_administrator()
        self._print_message(f"Starting, with the data in {settings.DATA_DIRECTORY}")
        if administrator.has_usable_password():
            return "/"
        link = reverse("sign-in-link", args=[issue_link(administrator)])
        sessions = Session.objects.filter(owner=administrator, collection__deleted=False)
        if latest_session := sessions.order_by("changed_at").last():
            link += "?" + urlencode({"next": reverse("session", args=[latest_session.pk])}, safe="/")
        self._print_message(
            f"This link signs you in as {administrator.username}, once: {settings.SITE_URL or site_url}{link}"
        )
        return link

    def _print_message(self, message: str) -> None:
        self.stdout.write(message)
        self.stdout.flush()


def _find_free_port(host: str, requested_port: int | None) -> int:
    if requested_port is not None and not 0 <= requested_port <= 65535:
        raise UserError(f"A port is a number up to 65535, not {requested_port}.")
    for port in DEFAULT_PORTS if requested_port is None else [requested_port]:
        try:
            with socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            reason = str(error.strerror or error).partition(" (")[0].lower()
    raise UserError(f"Port {port} on {host} cannot be used ({reason}); choose another with --port or --host.")


def _is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True
