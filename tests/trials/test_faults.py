"""Inject faults into a running site repeatedly, while a curator edits a tree.

Requires root on Debian, to start a PostgreSQL server and to mount the tmpfs that it fills.
"""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any

import pytest

from tests import samples
from tests.live_site import Site, find_free_port, wait_until

FAULT_COUNTS = {
    "kill_worker_importing": 10,
    "kill_worker_scattering": 10,
    "kill_worker_drafting": 8,
    "kill_web_server": 8,
    "fill_disk": 6,
    "kill_every_worker_of_a_job": 1,
}
SERVER_FAULT_COUNTS = {"restart_redis": 10, "restart_postgres": 10}
TRANSIENT_ERRORS = (AssertionError, OSError, HTTPException)


def _run_command(*command: object, **options: Any) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, cwd="/", **options)


class BackingServers:
    def __init__(self, directory: Path) -> None:
        self.directory, self.postgres_port, self.redis_port = directory, find_free_port(), find_free_port()
        self.postgres_bin_directory = max(Path("/usr/lib/postgresql").glob("*/bin"))
        _run_command("chown", "postgres", directory)
        _run_command(
            self.postgres_bin_directory / "initdb",
            "--auth=trust",
            "--encoding=UTF8",
            "-D",
            directory / "postgres",
            user="postgres",
        )
        self.control_postgres("start")
        self.start_redis()

    def control_postgres(self, action: str) -> None:
        """Run `pg_ctl` with `action`. Shutdown is immediate, to simulate a crash."""
        options = f"-p {self.postgres_port} -k {self.directory} -c listen_addresses=127.0.0.1"
        files = ["-D", self.directory / "postgres", "-l", self.directory / "postgres.log"]
        _run_command(
            self.postgres_bin_directory / "pg_ctl",
            action,
            "-m",
            "immediate",
            "-o",
            options,
            *files,
            user="postgres",
        )

    def start_redis(self) -> None:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.redis_port), "--save", ""]
        self.redis = subprocess.Popen(command, cwd=self.directory, stdout=subprocess.DEVNULL)

    def kill_redis(self) -> None:
        self.redis.kill()
        self.redis.wait()


class FaultInjector:
    def __init__(self, site: Site, servers: BackingServers | None) -> None:
        self.site, self.servers, self.rng = site, servers, random.Random(0)
        self.imported_count, self.labels = 0, list[str]()
        site.upload("shelf", samples.generate_records(per_topic=1200))
        site.call_api("POST", "/collections", {"name": "Growing", "slug": "growing"})
        self.tree_id = site.call_api("POST", "/collections/shelf/trees", {"name": "Edited"})["id"]

    def request_with_retry(self, method: str, path: str, body: object = None) -> Any:
        """Send an API request, and retry it for up to 120 seconds while it fails."""

        def try_request() -> list[Any]:
            with suppress(*TRANSIENT_ERRORS):
                return [self.site.call_api(method, path, body)]
            return []

        return wait_until(try_request, 120)[0]

    def edit_until_stopped(self, stop_event: threading.Event) -> None:
        for number in range(100_000):
            if stop_event.wait(0.4):
                return
            with suppress(*TRANSIENT_ERRORS):
                edit = {"action": "add", "label": f"Topic {number}"}
                self.site.call_api("POST", f"/trees/{self.tree_id}/edits", {"edit": edit})
                self.labels.append(edit["label"])

    @contextmanager
    def run_import(self, per_topic: int = 250) -> Iterator[int]:
        """Start an import and yield its id. On exit, assert that it added each record exactly once."""
        records = samples.generate_records(per_topic, seed=self.imported_count)
        records = [
            {**record, "id": f"r{self.imported_count + index}"} for index, record in enumerate(records)
        ]
        self.request_with_retry("GET", "/collections")
        import_id = self.site.start_import("growing", records)
        yield import_id
        wait_until(self.build_completion_check(f"/imports/{import_id}?wait=20"), 180)
        assert (result := self.request_with_retry("GET", f"/imports/{import_id}"))["status"] == "done", result
        self.imported_count += len(records)
        assert result["counts"]["added"] == len(records), result
        assert self.request_with_retry("GET", "/collections/growing")["size"] == self.imported_count

    def kill_worker_running(self, kind: str, is_finished: Callable[[], bool]) -> bool:
        while not is_finished():
            for worker in self.request_with_retry("GET", "/status")["workers"]:
                pid = int(worker["process"].rpartition(":")[2])
                own_processes = [child for child in self.site.list_child_processes() if child.pid == pid]
                if worker["doing"] == kind and own_processes:
                    time.sleep(self.rng.uniform(0, 0.15))
                    own_processes[0].kill()
                    wait_until(lambda child=own_processes[0]: not child.is_running())
                    return True
        return False

    def build_completion_check(self, path: str) -> Callable[[], bool]:
        return lambda: self.request_with_retry("GET", path)["status"] not in ("pending", "running")

    def kill_worker_importing(self) -> bool:
        with self.run_import() as import_id:
            return self.kill_worker_running(
                "run_import", self.build_completion_check(f"/imports/{import_id}")
            )

    def kill_worker_scattering(self) -> bool:
        options = {"method": "agglomerative", "cluster_cost": self.rng.random()}
        body = {"collection": "shelf", "groups": 40, "options": options}
        step_path = f"/steps/{self.request_with_retry('POST', '/sessions', body)['step']}"
        was_injected = self.kill_worker_running("scatter_step", self.build_completion_check(step_path))
        assert (
            sum(
                cluster["size"]
                for cluster in self.request_with_retry("GET", f"{step_path}?wait=90")["clusters"]
            )
            == 9600
        )
        return was_injected

    def kill_worker_drafting(self) -> bool:
        draft = self.request_with_retry(
            "POST", "/collections/shelf/drafts", {"name": f"Draft {self.rng.random()}"}
        )
        task_path = f"/trees/{draft['tree']}/errands/{draft['id']}"
        was_injected = self.kill_worker_running("draft_topics", self.build_completion_check(task_path))
        assert self.request_with_retry("GET", f"{task_path}?wait=90")["status"] == "done"
        assert self.request_with_retry("GET", f"/trees/{draft['tree']}/topics")["unfiled"] == 0
        return was_injected

    def kill_web_server(self) -> bool:
        with self.run_import(20):
            self.site.list_child_processes("web")[0].kill()
        return True

    def restart_redis(self) -> bool:
        self.servers.kill_redis()
        with self.run_import(20):
            self.servers.start_redis()
        return True

    def restart_postgres(self) -> bool:
        with self.run_import():
            time.sleep(self.rng.uniform(0, 0.5))
            self.servers.control_postgres("restart")
        return True

    def fill_disk(self) -> bool:
        filler = self.site.directory / "data" / "filler"
        with self.run_import(600) as import_id:
            time.sleep(self.rng.uniform(0, 0.3))
            disk_stats = os.statvfs(filler.parent)
            with filler.open("wb") as file, suppress(OSError):
                remaining_bytes = self.rng.randint(1, 200_000)
                os.posix_fallocate(
                    file.fileno(), 0, disk_stats.f_bavail * disk_stats.f_frsize - remaining_bytes
                )
            time.sleep(4)
            filler.unlink()
            if (result := self.request_with_retry("GET", f"/imports/{import_id}?wait=90"))[
                "status"
            ] == "failed":
                assert "disk is full" in result["error"], result
                assert self.request_with_retry("GET", "/collections/growing")["size"] == self.imported_count
                self.request_with_retry("POST", f"/imports/{import_id}/retry")
        return True

    def kill_every_worker_of_a_job(self) -> bool:
        """Simulate a document that crashes every process that reads it."""
        with self.run_import(1000) as import_id:
            while self.kill_worker_running(
                "run_import", self.build_completion_check(f"/imports/{import_id}")
            ):
                pass
            assert "died" in self.request_with_retry("GET", f"/imports/{import_id}")["error"]
            self.request_with_retry("POST", f"/imports/{import_id}/retry")
        return True


@pytest.fixture(params=["embedded", "postgres-and-redis"])
def trial(request):
    with tempfile.TemporaryDirectory() as name, ExitStack() as cleanup:
        directory, servers, environment = Path(name), None, {}
        if request.param != "embedded":
            servers = BackingServers(directory)
            cleanup.callback(servers.control_postgres, "stop")
            cleanup.callback(servers.kill_redis)
            environment = {
                "DATABASE_URL": f"postgres://postgres@127.0.0.1:{servers.postgres_port}/postgres",
                "REDIS_URL": f"redis://127.0.0.1:{servers.redis_port}/0",
            }
        (disk := directory / "site" / "data").mkdir(parents=True)
        _run_command("mount", "-t", "tmpfs", "-o", "size=600m", "tmpfs", disk)
        cleanup.callback(_run_command, "umount", disk)
        site = cleanup.enter_context(Site(directory / "site", **environment))
        cleanup.callback(lambda: print(site.log[-5000:], file=sys.stderr))
        yield FaultInjector(site, servers)


def test_nothing_is_lost_duplicated_or_left_pending(trial):
    plan = list(Counter(FAULT_COUNTS | (SERVER_FAULT_COUNTS if trial.servers else {})).elements())
    trial.rng.shuffle(plan)
    injected_counts, stop_event = Counter(), threading.Event()
    editor = threading.Thread(target=trial.edit_until_stopped, args=[stop_event])
    editor.start()
    try:
        for fault in plan:
            # Retry a fault if the job finished before it was injected.
            injected_counts[fault] += any(getattr(trial, fault)() for _ in range(5))
    finally:
        stop_event.set()
        editor.join()

    def is_idle():
        return not any(
            queue["waiting"] + queue["running"]
            for queue in trial.request_with_retry("GET", "/status")["queues"]
        )

    wait_until(is_idle, 120)
    label_counts = Counter(
        topic["label"]
        for topic in trial.request_with_retry("GET", f"/trees/{trial.tree_id}/topics")["topics"]
    )
    assert [label for label in trial.labels if label_counts[label] != 1] == []
    print(f"{injected_counts.total()} faults, {len(trial.labels):,} edits, {trial.imported_count:,} records")
    print(dict(injected_counts))
    assert injected_counts.total() >= 0.9 * len(plan)
