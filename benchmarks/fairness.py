"""The latency of a click while another user keeps the site busy, with the default number of workers."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import count, cycle
from statistics import median
from typing import Any

from benchmarks import cached_sites, datasets
from benchmarks.cached_sites import ARXIV_SIZE, SLUG, query_database
from benchmarks.report import measure_wall_time, print_table
from tests.fake_language_model import FakeLanguageModel
from tests.live_site import Site, run_redis_server, wait_until

QUEUED_COUNT = 8
CLICKED_CLUSTERS = range(4, 9)  # Of 20, with about 5,000 documents each.
WITHDRAWAL_COUNT = 50
OTHER_SLUG = "news"
_COOKIE_SCRIPT = """
from django.test import Client
from scattergather.accounts.models import User
client = Client()
client.force_login(User.objects.get(username="admin"), "django.contrib.auth.backends.ModelBackend")
print(client.session.session_key)
"""


def run_benchmark() -> None:
    with tempfile.TemporaryDirectory() as directory:
        cached_sites.copy_data(directory)
        Site(directory).ingest_file(datasets.CORPORA_DIRECTORY / "bbc.jsonl.gz", OTHER_SLUG)
        with Site(directory, SCATTERGATHER_WORKERS="") as site:
            _print_clicks(site, "the embedded broker", Loads(site).list_all())
            title = "“Ignore this word” in bbc, to the new cards, in ms"
            print_table(title, ["While", "Time"], _measure_ignored_words(site))
            header = ["Broker messages", "Duplicate searches"]
            print_table(f"{WITHDRAWAL_COUNT} withdrawals", header, [_measure_withdrawals(site)])
        with (
            run_redis_server(directory) as redis_url,
            Site(directory, SCATTERGATHER_WORKERS="", REDIS_URL=redis_url) as site,
        ):
            _print_clicks(site, "Redis", Loads(site).list_all()[:2])


def _print_clicks(site: Site, broker: str, loads: list[tuple[str, Load]]) -> None:
    header = ["Another user", "Median", "Longest", "Median against idle"]
    title = f"An uncached gather of about 5,000 abstracts with {broker}, in ms"
    print_table(title, header, _measure_clicks(site, loads))


type Load = Callable[[], AbstractContextManager[object]]


class Loads:
    """What the administrator does to `arxiv-100k` while a context is open."""

    def __init__(self, site: Site) -> None:
        cached_sites.wait_for_workers(site)
        self._site, self._step = site, site.create_first_step(SLUG, 20)
        self._path, self._counter = f"/steps/{self._step['id']}", count()

    def list_all(self) -> list[tuple[str, Load]]:
        def build_gathers(size: int, groups: int | str) -> list[tuple[str, Any]]:
            gathers = cached_sites.choose_gathers(self._step, size, QUEUED_COUNT)
            return [("gather", {"clusters": clusters, "groups": groups}) for clusters in gathers]

        steering = [
            ("look-past", {}),
            ("headings", {"headings": ["Stars", "Algebra"]}),
            ("split", {"cluster": 0}),
        ]
        return [
            ("is idle", nullcontext),
            (
                "has 8 large scatters queued",
                partial(self._queue, build_gathers(int(0.85 * ARXIV_SIZE), "auto")),
            ),
            ("has 8 small scatters into 50 queued", partial(self._queue, build_gathers(9000, 50))),
            ("has 8 steering actions queued", partial(self._queue, steering)),
            ("asks for trends without pause", partial(_repeat, self._request_trends)),
            ("tags and untags all documents without pause", partial(_repeat, self._toggle_tag)),
            ("retires and restores all topics without pause", self._edit_topics),
            ("waits for a language model", self._wait_for_model),
        ]

    @contextmanager
    def _queue(self, actions: list[tuple[str, Any]]) -> Iterator[None]:
        """Keep QUEUED_COUNT of `actions` unfinished, in a session whose deletion ends them."""
        first_step, remaining_actions = self._site.create_first_step(SLUG, 20), cycle(actions)

        def add_step() -> int:
            action, body = next(remaining_actions)
            return int(self._site.call_api("POST", f"/steps/{first_step['id']}/{action}", body)["id"])

        def replace_finished_step() -> None:
            assert self._site.wait_for_step(step_ids.pop(0))["status"] == "done"
            _invalidate_scatters(self._site)
            step_ids.append(add_step())

        step_ids = [add_step() for _ in range(QUEUED_COUNT)]
        with _repeat(replace_finished_step):
            yield
        self._site.call_api("DELETE", f"/sessions/{first_step['session']}")

    def _request_trends(self) -> None:
        number = next(self._counter)  # A different set each time, since results are cached.
        self._site.call_api("GET", f"{self._path}/trends?since={1992 + number // 12}-{1 + number % 12:02}")

    def _toggle_tag(self) -> None:
        body = {
            "name": "All",
            "step": self._step["id"],
            "shared": True,
            "remove": next(self._counter) % 2 > 0,
        }
        self._site.call_api("POST", f"/collections/{SLUG}/tags", body)

    def _edit_topics(self) -> AbstractContextManager[None]:
        call_api = self._site.call_api
        draft = call_api("POST", f"/collections/{SLUG}/drafts", {"name": "Labels", "from_field": "label"})
        self._site.wait_until_idle()
        path = f"/trees/{draft['tree']}"
        topics = [topic["id"] for topic in call_api("GET", f"{path}/topics")["topics"]]

        def retire_and_undo() -> None:
            call_api("POST", f"{path}/edits", {"edit": {"action": "retire_topics", "topics": topics}})
            call_api("POST", f"{path}/undo", {})

        return _repeat(retire_and_undo)

    @contextmanager
    def _wait_for_model(self) -> Iterator[None]:
        call_api, may_answer = self._site.call_api, threading.Event()
        with FakeLanguageModel() as model:
            model.name_group = lambda _: may_answer.wait(60) and "Name"
            endpoint = call_api("POST", "/language-models", {"address": model.url, "model": "slow"})
            call_api("PUT", f"/collections/{SLUG}/language-model", {"endpoint": endpoint["id"]})
            call_api("POST", f"{self._path}/naming")
            wait_until(lambda: model.requests)
            yield
            may_answer.set()
            self._site.wait_until_idle()


@contextmanager
def _repeat(action: Callable[[], object]) -> Iterator[None]:
    """Call `action` in a loop while the block runs."""
    is_stopped = threading.Event()

    def run_loop() -> None:
        while not is_stopped.is_set():
            action()

    with ThreadPoolExecutor(1) as pool:
        loop = pool.submit(run_loop)
        try:
            yield
        finally:
            is_stopped.set()
        loop.result()


def _invalidate_scatters(site: Site) -> None:
    query_database(site, "UPDATE exploring_scatter SET key = id")


def _measure_clicks(site: Site, loads: list[tuple[str, Load]]) -> Iterator[list[object]]:
    """Time the same gathers under each of `loads`, the first of which is the baseline."""
    [username] = cached_sites.create_explorers(site, 1)
    call_api = partial(site.call_api, username=username)
    step_id = call_api("POST", "/sessions", {"collection": SLUG, "groups": 20})["step"]

    def time_click(cluster: int) -> float:
        _invalidate_scatters(site)
        started = time.perf_counter()
        step = call_api("POST", f"/steps/{step_id}/gather", {"clusters": [cluster], "groups": "auto"})
        assert call_api("GET", f"/steps/{step['id']}?wait=90")["status"] == "done"
        return 1000 * (time.perf_counter() - started)

    for cluster in CLICKED_CLUSTERS[:4]:  # Loads the index into the workers.
        time_click(cluster)
    medians = []
    for name, open_load in loads:
        with open_load():
            latencies = list(map(time_click, CLICKED_CLUSTERS))
        site.wait_until_idle()
        medians.append(median(latencies))
        yield [name, round(medians[-1]), round(max(latencies)), f"{medians[-1] / medians[0]:.1f}×"]


def _measure_ignored_words(site: Site) -> list[list[object]]:
    step, csrf_token = site.create_first_step(OTHER_SLUG, "auto"), "a" * 32
    session_key = cached_sites.run_script(site, _COOKIE_SCRIPT).strip()
    headers = {
        "Cookie": f"scattergather_session={session_key}; scattergather_csrf={csrf_token}",
        "X-CSRFToken": csrf_token,
    }

    def ignore_word(word: str) -> None:
        assert site.request("POST", f"/steps/{step['id']}/ignore", f"word={word}".encode(), headers)[0] == 200
        new_step = site.call_api("GET", f"/sessions/{step['session']}")["steps"][-1]
        assert site.wait_for_step(new_step["id"])["status"] == "done"

    def time_word(word: str) -> int:
        return round(1000 * measure_wall_time(partial(ignore_word, word)))

    time_word("people")  # Loads the indexing code into the worker.
    rows: list[list[object]] = [["nothing else runs", time_word("year")]]
    for name in ("First", "Second"):
        site.call_api("POST", f"/collections/{SLUG}/drafts", {"name": name})
    rows.append(["trees of arxiv-100k are drafted", time_word("government")])
    _withdraw_document(site, OTHER_SLUG, datasets.load_records("bbc")[0])
    rows.append(["they are, and a duplicate search of bbc waits behind them", time_word("film")])
    site.wait_until_idle()
    return rows


def _withdraw_document(site: Site, slug: str, record: dict[str, Any]) -> None:
    site.call_api("POST", f"/collections/{slug}/withdrawals", {"ids": [record["id"]]})


def _measure_withdrawals(site: Site) -> list[int]:
    def read_counters() -> list[int]:
        [(message_count,)] = query_database(site, "SELECT seq FROM sqlite_sequence", name="broker")
        [(search_count,)] = query_database(
            site, "SELECT count(*) FROM jobs_job WHERE kind = 'find_duplicates'"
        )
        return [message_count, search_count]

    before = read_counters()
    for record in datasets.load_records("arxiv-100k")[:WITHDRAWAL_COUNT]:
        _withdraw_document(site, SLUG, record)
    site.wait_until_idle()
    return [new - old for old, new in zip(before, read_counters(), strict=True)]
