"""Change propagation latency and database connections for a session with many guests.

Each guest has its own cookie, event stream and presence. A change has arrived when the stream delivers its
marker. All guests run in this process, on the server's machine. PostgreSQL with Redis is measured when
TEST_POSTGRES_URL is set and `redis-server` is installed.
"""

import asyncio
import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import quantiles
from typing import Any

import aiohttp
import psutil

from benchmarks.report import print_table
from tests import samples
from tests.live_site import Site, start_backing_services

ROUND_ACTIONS = ("tick", "comment", "tick", "rename", "tick", "comment", "tick", "gather")
ROUNDS = 8
PAUSE_SECONDS = 0.5
TIMEOUT_SECONDS = 20
HEARTBEAT_SECONDS = 25


@dataclass(eq=False)
class SimulatedGuest:
    http: aiohttp.ClientSession
    name: str
    arrival_times: dict[bytes, list[float]]  # Arrival timestamps by change marker.
    seen: set[bytes] = field(default_factory=set)
    listening: bool = False
    ticks: int = 0

    async def get(self, path: str) -> str:
        async with self.http.get(path) as response:
            return await response.text()

    async def post(self, path: str, **form: Any) -> None:
        token = next(cookie.value for cookie in self.http.cookie_jar if "csrf" in cookie.key)
        async with self.http.post(
            path, data=form, headers={"X-CSRFToken": token}, allow_redirects=False
        ) as response:
            await response.read()

    async def read_events(self, session: int) -> None:
        async with self.http.get(f"/sessions/{session}/events") as response:
            async for line in response.content:
                self.listening = True
                for marker in self.arrival_times.keys() - self.seen:
                    if marker in line:
                        self.seen.add(marker)
                        self.arrival_times[marker].append(time.monotonic())

    async def send_heartbeats(self, step: int) -> None:
        await asyncio.sleep(random.random() * HEARTBEAT_SECONDS)
        while True:
            await self.post(f"/steps/{step}/presence", ticks=self.ticks)
            await asyncio.sleep(HEARTBEAT_SECONDS)


class SessionLoadTest:
    def __init__(self, site: Site, size: int, count_connections: Callable[[], int]) -> None:
        site.upload("shelf", samples.generate_records())
        first = site.create_first_step("shelf", groups=4)
        self.site, self.size, self.count_connections = site, size, count_connections
        self.session, self.step = first["session"], first["id"]
        self.link = site.call_api("POST", f"/sessions/{self.session}/links", {"audience": "guests"})["url"]
        self.arrival_times: dict[bytes, list[float]] = {}
        self.sent_at: dict[bytes, float] = {}
        self.comments, self.steps = 0, 1

    async def add_guest(self, number: int) -> SimulatedGuest:
        jar, no_timeout = aiohttp.CookieJar(unsafe=True), aiohttp.ClientTimeout()
        # Disable keep-alive: the server could close an idle connection just as it is reused.
        http = aiohttp.ClientSession(
            self.site.url,
            cookie_jar=jar,
            timeout=no_timeout,
            raise_for_status=True,
            connector=aiohttp.TCPConnector(force_close=True),
        )
        guest = SimulatedGuest(http, f"Guest {number}", self.arrival_times)
        link = self.link.removeprefix(self.site.url)
        await guest.get(link)
        await guest.post(link, name=guest.name)
        await guest.post(f"/steps/{self.step}/presence")
        return guest

    async def send_change(self, guest: SimulatedGuest, kind: str, number: int) -> None:
        path, form = f"/steps/{self.step}/{kind}", {}
        if kind == "tick":  # A nonexistent card index makes each marker unique.
            guest.ticks = 1000 + number
            path, form, marker = f"/steps/{self.step}/presence", {"ticks": guest.ticks}, f"[{guest.ticks}]"
        elif kind == "comment":
            self.comments += 1
            path, form, marker = f"{path}s", {"text": "Look at this."}, f'"{self.step}/":{self.comments}}}'
        elif kind == "rename":
            marker = f"Name {number}."
            path, form = f"/steps/{self.step}/clusters/0/name", {"name": marker}
        else:
            self.steps += 1
            form, marker = {"clusters": number % 4}, f" · {self.steps} steps"
        self.arrival_times[marker.encode()] = []
        self.sent_at[marker.encode()] = started = time.monotonic()
        await guest.post(path, **form)
        while (
            len(self.arrival_times[marker.encode()]) < self.size
            and time.monotonic() < started + TIMEOUT_SECONDS
        ):
            await asyncio.sleep(0.01)

    async def measure_latency(self) -> list[object]:
        guests = [await self.add_guest(number) for number in range(self.size)]
        tasks = []
        for guest in guests:
            tasks += map(
                asyncio.create_task, (guest.read_events(self.session), guest.send_heartbeats(self.step))
            )
            await asyncio.sleep(0.03)
        await self._wait_until(lambda: all(guest.listening for guest in guests))
        connection_counts = []
        for number, kind in enumerate(ROUND_ACTIONS * ROUNDS):
            await self.send_change(guests[number % self.size], kind, number)
            connection_counts.append(self.count_connections())
            await asyncio.sleep(PAUSE_SECONDS)
        for task in tasks:
            if task.done():
                task.result()
            task.cancel()
        await asyncio.gather(*(guest.http.close() for guest in guests))
        delays = [
            timestamp - self.sent_at[marker]
            for marker, timestamps in self.arrival_times.items()
            for timestamp in timestamps
        ]
        missed_count = len(self.arrival_times) * self.size - len(delays)
        return [
            len(self.arrival_times),
            _compute_percentile_ms(delays, 50),
            _compute_percentile_ms(delays, 95),
            missed_count,
            max(connection_counts),
        ]

    async def _wait_until(self, predicate: Callable[[], bool]) -> None:
        async with asyncio.timeout(120):
            while not predicate():
                await asyncio.sleep(0.1)


def _compute_percentile_ms(seconds: list[float], rank: int) -> int:
    return round(1000 * quantiles(seconds, n=100)[rank - 1])


@contextmanager
def _set_up_sqlite(directory: Path) -> Iterator[SessionLoadTest]:
    with Site(directory) as site:
        web = psutil.Process(site.list_child_processes("web")[0].pid)
        # Each connection opens the write-ahead log once. SQLite keeps the main file open for reuse.
        yield SessionLoadTest(
            site, 50, lambda: sum(file.path.endswith("gather.sqlite3-wal") for file in web.open_files())
        )


@contextmanager
def _set_up_postgres(directory: Path) -> Iterator[SessionLoadTest]:
    import psycopg

    count_query = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"
    with (
        start_backing_services(directory) as environment,
        Site(directory, **environment) as site,
        psycopg.connect(environment["DATABASE_URL"], autocommit=True) as observer,
    ):
        yield SessionLoadTest(site, 200, lambda: observer.execute(count_query).fetchone()[0])


def run_benchmark() -> None:
    setups = {"SQLite": _set_up_sqlite}
    if os.environ.get("TEST_POSTGRES_URL") and shutil.which("redis-server"):
        setups["PostgreSQL and Redis"] = _set_up_postgres

    def iter_rows() -> Iterator[list[object]]:
        for name, setup in setups.items():
            with tempfile.TemporaryDirectory() as directory, setup(Path(directory)) as load_test:
                yield [
                    name,
                    load_test.size,
                    *asyncio.run(load_test.measure_latency()),
                    f"{os.getloadavg()[0]:.1f}",
                ]

    header = ["Setup", "People", "Changes", "Median ms", "p95 ms", "Missed", "Connections", "Load"]
    print_table("From sending a change to its arrival at each person", header, iter_rows())
