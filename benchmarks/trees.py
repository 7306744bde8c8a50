"""Drafting and editing a topic tree of 100,000 documents, through a real server on loopback."""

import csv
import io
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import cached_sites, datasets
from benchmarks.report import print_table
from scattergather.spreadsheets import encode_csv
from tests.live_site import Site

CORPUS = "arxiv-100k"
ROUNDS = 30


def run_benchmark() -> None:
    with tempfile.TemporaryDirectory() as directory:
        cached_sites.copy_data(directory)
        with Site(directory) as site:
            _draft_tree(site, "Warming up", depth=1)
            header = ["What", "Topics", "Seconds", "Processor seconds"]
            with _measure_time(site, "bulk") as draft_times:
                default_tree = _draft_tree(site, "Usual", breadth=8, depth=3)
            rows = [
                ["Draft, stored", len(_list_topics(site, default_tree)), *draft_times],
                ["TfidfVectorizer", "", *_time_tfidf()],
            ]
            print_table(f"A three-level draft of {CORPUS}", header, rows)
            wide_tree = _draft_tree(site, "Wide", breadth=16, depth=3)
            print_table(
                f"Bulk edits of {len(_list_topics(site, wide_tree)):,} topics",
                ["Request", "Topics", "Seconds", "Server's processor seconds"],
                list(_measure_bulk_edits(site, wide_tree)),
            )
            header = ["Topics", "Edits", "Median, ms", "p95, ms", "Server's processor, ms each"]
            print_table(
                "Edits",
                header,
                [_measure_edits(site, tree) for tree in (default_tree, wide_tree)],
            )


@contextmanager
def _measure_time(site: Site, role: str) -> Iterator[list[float]]:
    """Yield a list that receives the elapsed wall seconds and the CPU seconds of `role`'s processes."""

    def read_clocks() -> Any:
        return np.array(
            [
                time.perf_counter(),
                sum(sum(process.cpu_times()[:2]) for process in site.list_child_processes(role)),
            ]
        )

    elapsed: list[float] = []
    started = read_clocks()
    yield elapsed
    elapsed += (read_clocks() - started).tolist()


def _draft_tree(site: Site, name: str, **shape: int) -> str:
    task = site.call_api("POST", "/collections/arxiv/drafts", {"name": name, **shape})
    tree = f"/trees/{task['tree']}"
    while (status := site.call_api("GET", f"{tree}/errands/{task['id']}?wait=100")["status"]) == "pending":
        pass
    assert status == "done"
    return tree


def _time_tfidf() -> list[float]:
    texts = datasets.load_texts(CORPUS)
    wall, cpu = time.perf_counter(), time.process_time()
    TfidfVectorizer().fit_transform(texts)
    return [time.perf_counter() - wall, time.process_time() - cpu]


def _list_topics(site: Site, tree: str) -> list[dict[str, Any]]:
    return site.call_api("GET", f"{tree}/topics")["topics"]


def _measure_bulk_edits(site: Site, tree: str) -> Iterator[list[object]]:
    """Yield the times of each bulk request and of its undo, so that all begin with the same tree."""
    topics = _list_topics(site, tree)
    ids = [topic["id"] for topic in topics]
    leaves = [topic["id"] for topic in topics if topic["own_size"]]

    def time_request(name: str, count: int, method: str, path: str, body: Any = None) -> list[object]:
        with _measure_time(site, "web") as elapsed:
            site.call_api(method, f"{tree}/{path}", body)
        return [name, count, *elapsed]

    for name in ("Table page, with the index unread", "Another table page", "The same page again"):
        yield time_request(name, 100, "GET", f"review?offset={0 if 'index' in name else 1000}")
    authorization = {"Authorization": f"Bearer {site.get_token()}"}
    with httpx2.Client(base_url=f"{site.url}/api/v1{tree}", headers=authorization, timeout=100) as client:
        with _measure_time(site, "web") as elapsed:
            rows = list(csv.reader(io.StringIO(client.get("/outline").raise_for_status().text, newline="")))
        yield ["Export the outline", len(ids), *elapsed]
        content = encode_csv([rows[0], *([*row[:2], f"Topic {row[0]}", *row[3:]] for row in rows[1:])])
        with _measure_time(site, "web") as elapsed:
            preview = client.post("/outline", files={"file": content}).raise_for_status().json()
        yield ["Preview it, all renamed", len(preview["changes"]), *elapsed]
    reviews = [{"topic": topic, "scope_note": f"Covers topic {topic}."} for topic in ids]
    edits: list[tuple[int, dict[str, Any]]] = [
        (len(ids), {"action": "apply_outline", "errand": preview["errand"]}),
        (len(ids), {"action": "review", "reviews": reviews, "ratify": True}),
        (len(ids), {"action": "ratify_topics", "topics": ids}),
        (len(leaves), {"action": "move_topics", "topics": leaves, "parent": ids[0]}),
        (len(leaves), {"action": "merge", "topics": leaves, "into": ids[0]}),
        (len(leaves), {"action": "retire_topics", "topics": leaves}),
        (len(ids), {"action": "cut", "topic": None, "depth": 1}),
    ]
    for count, edit in edits:
        yield time_request(edit["action"], count, "POST", "edits", {"edit": edit})
        yield time_request("Its undo", count, "POST", "undo")


def _measure_edits(site: Site, tree: str) -> list[object]:
    topics, rng, seconds = _list_topics(site, tree), random.Random(0), []
    leaves = rng.sample([topic["id"] for topic in topics if topic["own_size"]], 3 * ROUNDS)
    root_ids = [topic["id"] for topic in topics if topic["parent"] is None]
    with _measure_time(site, "web") as elapsed:
        for edited_id, merged_id, retired_id in zip(*[iter(leaves)] * 3, strict=True):
            for edit in [
                {"action": "rename", "topic": edited_id, "label": f"Topic {edited_id}"},
                {"action": "add", "parent": edited_id, "label": f"Under {edited_id}"},
                {"action": "move", "topic": edited_id, "parent": rng.choice(root_ids)},
                {"action": "file", "documents": rng.sample(range(90_000), 25), "topic": edited_id},
                {"action": "merge", "topics": [merged_id], "into": edited_id},
                {"action": "ratify", "topic": edited_id},
                {"action": "retire", "topic": retired_id},
                None,
            ]:
                path, body = ("edits", {"edit": edit}) if edit else ("undo", None)
                started = time.perf_counter()
                site.call_api("POST", f"{tree}/{path}", body)
                seconds.append(time.perf_counter() - started)
    milliseconds = [*np.percentile(seconds, [50, 95]), elapsed[1] / len(seconds)]
    return [len(topics), len(seconds), *(round(1000 * duration) for duration in milliseconds)]
