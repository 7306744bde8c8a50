"""Each interaction of a step's page, through a real server, on 100,000 and 1,000,000 documents."""

import re
import time
import urllib.request
from http.cookiejar import CookieJar
from itertools import cycle
from statistics import median
from urllib.parse import quote_plus, urlencode

from benchmarks import cached_sites
from benchmarks.cached_sites import ARXIV_SIZE, MILLION_SIZE, SLUG
from benchmarks.report import print_table
from tests.live_site import Site

REPEATS = 9
WORDS = ("quantum", "neural network", "galaxy", "model", "graph", "dark matter", "spin", "results", "laser")
PHRASES = ("black hole", "we show that", "phase transition", "magnetic field", "in this paper")
BOOLEAN_QUERIES = (
    "(quantum OR classical) NOT spin*",
    "learn* author:wang year:2015..2018",
    "star -galaxy tag:kept",
)
FORMATS = ("csv", "xlsx", "jsonl", "ris", "bibtex")


class TimingClient:
    """An HTTP client with a signed-in session that times the server's responses."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar())
        )
        self.opener.open(site.create_sign_in_link()).read()
        [self.server] = site.list_child_processes("web")

    def fetch_page(self, path: str, form: dict[str, str] | None = None) -> str:
        panel = {"HX-Request": "true", "HX-Target": "panel"} if "?" in path else {}
        body = urlencode(form).encode() if form else None
        return self.opener.open(urllib.request.Request(self.site.url + path, body, panel)).read().decode()

    def get_cpu_seconds(self) -> float:
        return sum(self.server.cpu_times()[:2])

    def time_requests(self, paths: list[str], form: dict[str, str] | None = None) -> list[int]:
        """Return the median latency, maximum latency and mean server CPU time for `paths`, in ms."""
        self.fetch_page(paths[0], form)
        latencies, before = [], self.get_cpu_seconds()
        for path in paths[1:]:
            started = time.perf_counter()
            self.fetch_page(path, form)
            latencies.append(time.perf_counter() - started)
        cpu_seconds = (self.get_cpu_seconds() - before) / len(latencies)
        return [round(1000 * seconds) for seconds in (median(latencies), max(latencies), cpu_seconds)]

    def measure_download(self, path: str) -> list[float]:
        """Return the server's CPU seconds, the response size in MB and the memory growth in MB."""

        def get_private_memory() -> int:
            usage = self.server.memory_info()
            return usage.rss - getattr(usage, "shared", 0)  # Exclude memory-mapped index files.

        size, before, start = 0, self.get_cpu_seconds(), get_private_memory()
        peak = start
        with self.opener.open(self.site.url + path) as response:
            while chunk := response.read(2**20):
                size, peak = size + len(chunk), max(peak, get_private_memory())
        return [round(self.get_cpu_seconds() - before, 1), size // 10**6, (peak - start) // 10**6]


def _measure_interactions(client: TimingClient) -> dict[str, list[int]]:
    site = client.site
    # Vary the group count per request, since the cards' profiles are cached.
    steps = [site.create_first_step(SLUG, groups=groups)["id"] for groups in (8, 7, 9, 10)]
    step = f"/steps/{steps[0]}"
    site.call_api("POST", f"/collections/{SLUG}/tags", {"name": "kept", "step": steps[0], "cluster": 1})
    authors = [name for name, _ in site.call_api("GET", f"{step}/facet?field=authors")["values"]]
    numbers = [
        site.call_api("GET", f"{step}/clusters/{index}/documents?limit=1")["documents"][0]["number"]
        for index in range(8)
    ]

    def time_pattern(pattern: str, values: object) -> list[int]:
        samples = zip(cycle(values), range(REPEATS + 1), strict=False)
        return client.time_requests([step + pattern.format(quote_plus(str(value))) for value, _ in samples])

    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', client.fetch_page(step))[1]
    tag_form = {"csrfmiddlewaretoken": token, "do": "tag", "name": "many"}
    return {
        "Open a step": time_pattern("", [0]),
        "Filter column": time_pattern("/filters", [0]),
        "Cards' years and unusual values": client.time_requests(
            [f"/steps/{step_id}/profiles" for step_id in steps]
        ),
        "Tag counts": time_pattern("/marks", [0]),
        "Search: words": time_pattern("?q={}", WORDS),
        "Search: a phrase": time_pattern("?q=%22{}%22", PHRASES),
        "Search: operators, prefixes and fields": time_pattern("?q={}", BOOLEAN_QUERIES),
        "Filter: years": time_pattern("?since={}&until=2019", range(2005, 2015)),
        "Filter: an author, unread": time_pattern("?f.authors={}&unread", authors),
        "Find a field's value": time_pattern("/facet?field=authors&containing={}", ("wan", "smith j", "li")),
        "List a cluster": time_pattern("?cluster={}", range(8)),
        "List its misfits": time_pattern("?cluster={}&order=misfits", range(8)),
        "List the step by date": time_pattern("?list&order=newest&page={}", range(1, 99)),
        "Read a document": time_pattern("?cluster=0&doc={}", numbers),
        "Similar documents, and why it is here": time_pattern("/documents/{}", numbers),
        "Timeline of a search": time_pattern("/pictures/timeline?q={}", WORDS),
        "Tag a cluster": client.time_requests(
            [f"{step}/mark?cluster={index}" for index in range(8)], tag_form
        ),
    }


def print_interactions(client: TimingClient, title: str) -> None:
    rows = [[name, *timings] for name, timings in _measure_interactions(client).items()]
    print_table(title, ["Interaction", "Median", "Longest", "Processor"], rows)


def run_benchmark() -> None:
    for size in (ARXIV_SIZE, MILLION_SIZE):
        with cached_sites.open_site(size) as site:
            cached_sites.wait_for_workers(site)
            client = TimingClient(site)
            print_interactions(client, f"{size:,} documents, in ms")
            if size == ARXIV_SIZE:
                path = f"/steps/{site.create_first_step(SLUG)['id']}/export?format="
                header = ["Format", "Processor, s", "MB", "Memory added, MB"]
                rows = [[name, *client.measure_download(path + name)] for name in FORMATS]
                print_table(f"Exporting {size:,} documents", header, rows)
