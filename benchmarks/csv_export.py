"""Exporting a step of 100,000 documents as CSV, against converting their JSON Lines with `csv.writer`."""

import csv
import json
import os
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from asgiref.sync import async_to_sync

from benchmarks.cached_sites import SLUG
from benchmarks.imported_collection import create_owner_client
from benchmarks.report import measure_cpu_time, print_table
from scattergather.management import startup

REPEATS = 5


def _convert_json_lines(source: Path, target: Path) -> None:
    with source.open(encoding="utf-8") as lines, target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(json.loads(line).values() for line in lines)


@async_to_sync
async def _save_response(response: Any, path: Path) -> None:
    with path.open("wb") as file:
        async for chunk in response.streaming_content:
            file.write(chunk)


def run_benchmark() -> None:
    startup.reduce_garbage_collection()  # As the web server does.
    owner = create_owner_client()
    from tests.app.factories import run_jobs

    step_id = owner.call_api("POST", "/sessions", {"collection": SLUG, "groups": 8, "by": "words"})["step"]
    run_jobs()

    def download(format_name: str, path: Path) -> None:
        _save_response(owner.api_client.get(f"/api/v1/steps/{step_id}/export?format={format_name}"), path)

    with tempfile.TemporaryDirectory() as directory:
        source, target = Path(directory, "step.jsonl"), Path(directory, "step.csv")
        download("jsonl", source)
        functions = [lambda: download("csv", Path(os.devnull)), lambda: _convert_json_lines(source, target)]
        # Alternated, so that a change in the machine's load affects both.
        rounds = [[measure_cpu_time(function)[0] for function in functions] for _ in range(REPEATS)]
    our_seconds, baseline_seconds = map(median, zip(*rounds, strict=True))
    print_table(
        "CSV export of arxiv-100k (processor seconds)",
        ["Ours", "json and csv.writer", "Ratio"],
        [[our_seconds, baseline_seconds, our_seconds / baseline_seconds]],
    )
