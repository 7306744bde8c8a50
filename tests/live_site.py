"""Runs `scattergather serve`, with its web server and Celery workers, on a separate data directory."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from tests.samples import to_json_lines
from tests.shared_data import require_dependency

MANAGE_COMMAND = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]
NO_PROXY_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_port_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, timeout=60):
    """Poll `condition` for up to `timeout` seconds, and return its first truthy result."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still false after {timeout} s: {condition}"
        time.sleep(0.05)
    return result


class Site:
    def __init__(self, directory, program=MANAGE_COMMAND, **environment):
        self.directory, self.program = Path(directory), program
        self.directory.mkdir(parents=True, exist_ok=True)
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            **os.environ,
            "SCATTERGATHER_DATA": str(self.directory / "data"),
            "SCATTERGATHER_WORKERS": "1",
            "DATABASE_URL": "",
            "REDIS_URL": "",
            **environment,
        }
        self.process = None
        self._tokens = {}

    def run(self, *arguments, check=True):
        command = [*self.program, *map(str, arguments)]
        result = subprocess.run(
            command, env=self.environment, cwd=self.directory, capture_output=True, text=True
        )
        assert not (check and result.returncode), result.stderr
        return result

    def ingest_file(self, path, slug):
        return json.loads(self.run("ingest", path, "--collection", slug, "--json").stdout)

    def start(self):
        self.start_command("serve", "--no-browser", "--port", self.port)
        wait_until(self.is_ready, 180)
        return self

    def start_command(self, *arguments):
        """Start a long-running command, which `stop` terminates."""
        with (self.directory / "serve.log").open("a") as log:
            command = [*self.program, *map(str, arguments)]
            self.process = subprocess.Popen(
                command, env=self.environment, cwd=self.directory, stdout=log, stderr=log
            )

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(30)

    def kill(self):
        """Unlike `stop`, do not wait for a worker's next poll of its broker."""
        self.process.kill()
        self.process.wait(30)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return (self.directory / "serve.log").read_text()

    def list_child_processes(self, role=""):
        """Return the supervised processes whose command line contains `role`: `web`, `scatter` or `bulk`."""
        live_processes = [
            child for child in psutil.Process(self.process.pid).children() if child.status() != "zombie"
        ]
        return [child for child in live_processes if not role or role in child.cmdline()]

    def create_sign_in_link(self, username="admin"):
        return self.run("link", username, "--site", self.url).stdout.split("?")[0]

    def get_token(self, username="admin"):
        if username not in self._tokens:
            self._tokens[username] = self.run("token", username).stdout.strip()
        return self._tokens[username]

    def request(self, method, path, body=None, headers=()):
        """Return the response's status, headers and body, also for an error status."""
        request = urllib.request.Request(self.url + path, body, dict(headers), method=method)
        try:
            response = NO_PROXY_OPENER.open(request, timeout=150)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read()

    def call_api(self, method, path, body=None, username="admin"):
        headers = {"Authorization": f"Bearer {self.get_token(username)}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        status, _, content = self.request(method, f"/api/v1{path}", data, headers)
        assert status < 300, content
        return json.loads(content) if content else None

    def upload(self, slug, records):
        """Create collection `slug` from `records` through the API, and return the finished import."""
        self.call_api("POST", "/collections", {"name": slug.capitalize(), "slug": slug})
        return self.call_api("GET", f"/imports/{self.start_import(slug, records)}?wait=90")

    def start_import(self, slug, records):
        boundary = uuid.uuid4().hex
        part_header = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="files"; filename="records.jsonl"\r\n\r\n'
        )
        body = part_header.encode() + to_json_lines(records) + f"\r\n--{boundary}--\r\n".encode()
        headers = {
            "Authorization": f"Bearer {self.get_token()}",
            "Content-Type": f"multipart/form-data; boundary={boundary}",
        }
        status, _, content = self.request("POST", f"/api/v1/collections/{slug}/imports", body, headers)
        assert status == 200, content
        return json.loads(content)["id"]

    def create_first_step(self, slug, groups=8, **body):
        session = self.call_api("POST", "/sessions", {"collection": slug, "groups": groups, **body})
        return self.wait_for_step(session["step"])

    def wait_for_step(self, step_id):
        return self.call_api("GET", f"/steps/{step_id}?wait=90")

    def wait_until_idle(self, timeout=120):
        def count_jobs():
            return sum(
                queue["waiting"] + queue["running"] for queue in self.call_api("GET", "/status")["queues"]
            )

        wait_until(lambda: count_jobs() == 0, timeout)

    def is_listening(self):
        assert self.process.poll() is None, self.log
        return is_port_open(self.port)

    def is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return self.request("GET", "/healthz")[0] == 200
        except OSError:
            return False


@contextmanager
def create_temporary_database(server_url):
    """Yield the URL of a new, empty database on the PostgreSQL server at `server_url`, then drop it."""
    import psycopg

    name = f"scattergather_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def run_redis_server(directory):
    """Yield the URL of a Redis server that runs until the context exits."""
    port = find_free_port()
    command = [
        "redis-server",
        "--bind",
        "127.0.0.1",
        "--port",
        str(port),
        "--save",
        "",
        "--dir",
        str(directory),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.terminate()


@contextmanager
def start_backing_services(directory):
    """Yield DATABASE_URL and REDIS_URL for a new PostgreSQL database and a new Redis server."""
    require_dependency(os.environ.get("TEST_POSTGRES_URL"), "TEST_POSTGRES_URL is not set")
    require_dependency(shutil.which("redis-server"), "redis-server is not installed")
    with (
        create_temporary_database(os.environ["TEST_POSTGRES_URL"]) as database,
        run_redis_server(directory) as redis,
    ):
        yield {"DATABASE_URL": database, "REDIS_URL": redis}
