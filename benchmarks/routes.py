"""Every page and API route, the commands, and start-up, on collections of the sizes in BENCHMARK_SIZES.

The routes are those of the access tests' tables, so none can be left out. Each request is rolled back.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import datasets
from benchmarks.report import measure_wall_time, print_table
from tests.live_site import Site

SIZES = [int(size) for size in os.environ.get("BENCHMARK_SIZES", "2000,100000").split(",")]
REPORTED_ROUTE_COUNT = int(os.environ.get("BENCHMARK_LISTED", 12))


def _time_routes() -> dict[str, list[float]]:
    """Return two request durations per route. Runs in a subprocess with the site's environment."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "scattergather.settings"
    django.setup()
    from django.conf import settings
    from django.db import transaction

    from scattergather.accounts.services.rate_limits import RateLimit
    from scattergather.core.jobs.services import queueing
    from scattergather.documents.models import Collection
    from scattergather.publishing.services.releases import create_release
    from tests.app.factories import UserClient, read_content, start_step
    from tests.app.route_tables import RouteScenario, build_route_url, load_route_tables, send_request

    settings.ALLOWED_HOSTS.append("testserver")
    RateLimit.record_event = lambda *_: None
    queueing.wait_for_job = lambda job, seconds: not job.is_unfinished  # Other benchmarks time the workers.
    collection, times = Collection.objects.get(), {}
    step, person = start_step(collection.owner, collection), UserClient(collection.owner)
    person.api_client.get("/api/v1/collections")
    cookies = {name: morsel.value for name, morsel in person.browser.cookies.items()}
    for table in load_route_tables().values():
        with transaction.atomic():
            scenario = RouteScenario(collection.owner, step, table)
            # Use the drafted tree as a realistic load; the route tables create only a small one.
            tree = collection.trees.get()
            create_release(tree, collection.owner)
            scenario.set_arguments(tree_id=tree.pk, released_tree=tree.pk)
            for route in table.ROUTES:
                address, data, durations = build_route_url(route, scenario), route.build_data(scenario), []
                client = person.api_client if route.name.startswith("api:") else person.browser
                for _ in range(2):
                    client.cookies.load(cookies)
                    with transaction.atomic():
                        started = time.perf_counter()
                        response = send_request(client, route, address, data)
                        if not response.get("Content-Type", "").startswith("text/event-stream"):
                            read_content(response)
                        durations.append(time.perf_counter() - started)
                        transaction.set_rollback(True)
                times[f"{route.method} {route.name}"] = durations
            transaction.set_rollback(True)
    return times


def _write_documents(path: Path, size: int) -> Path:
    """Write `size` records to `path`, with the ids and field that the route tables require."""
    with (
        datasets.write_synthetic_records(path.with_name("plain.jsonl"), size).open() as lines,
        path.open("w") as file,
    ):
        for number, record in enumerate(map(json.loads, lines)):
            print(json.dumps(record | {"id": f"doc-{number}", "shelf": record["group"]}), file=file)
    return path


def _measure_site(directory: Path, size: int) -> tuple[dict[str, float], dict[str, list[float]]]:
    site, file = Site(directory / "site"), _write_documents(directory / "documents.jsonl", size)
    site.run("token", "admin")
    commands = {
        "token": ["token", "admin"],
        "preview": ["preview", file],
        "cluster": ["cluster", file],
        "ingest": ["ingest", file, "--collection", "shelf"],
        "ingest, unchanged": ["ingest", file, "--collection", "shelf"],
        "tree draft": ["tree", "draft", "Subjects", "--collection", "shelf"],
        "tree export": ["tree", "export", "Subjects", "--format", "csv"],
        "backup": ["backup", directory / "backup.zip"],
    }
    seconds = {
        name: measure_wall_time(lambda arguments=arguments: site.run(*arguments))
        for name, arguments in commands.items()
    }
    seconds["restore"] = measure_wall_time(
        lambda: Site(directory / "restored").run("restore", directory / "backup.zip")
    )
    seconds["serve, until ready"] = measure_wall_time(site.start)
    site.stop()
    timing_command = [sys.executable, "-m", "benchmarks.routes"]
    routes = subprocess.run(timing_command, env=site.environment, check=True, stdout=subprocess.PIPE).stdout
    return seconds, json.loads(routes)


def run_benchmark() -> None:
    commands, routes = [], []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as directory:
            for results, measured in zip(
                (commands, routes), _measure_site(Path(directory), size), strict=True
            ):
                results.append(measured)
    header = [f"{size:,}" for size in SIZES]
    rows = [[name, *(f"{timings[name]:.1f}" for timings in commands)] for name in commands[0]]
    print_table("Commands, in seconds", ["Command", *header], rows)
    slowest = sorted(routes[-1], key=lambda name: -max(routes[-1][name]))
    for timings in routes:
        timings["Median of all"] = [median(durations) for durations in zip(*timings.values(), strict=True)]
    rows = [
        [name, *(f"{1000 * timings[name][0]:,.0f} / {1000 * timings[name][1]:,.0f}" for timings in routes)]
        for name in [*slowest[:REPORTED_ROUTE_COUNT], "Median of all"]
    ]
    title = f"The slowest of {len(slowest)} pages and API routes, in ms at first use / again"
    print_table(title, ["Route", *header], rows)


if __name__ == "__main__":
    print(json.dumps(_time_routes()))
