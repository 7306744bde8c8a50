"""Latency from the Enter key to painted cards in Chromium, compared with the engine's own time."""

import random
import time
from itertools import combinations
from statistics import quantiles

import numpy as np

import clustering
from benchmarks import cached_sites, datasets
from benchmarks.report import print_table
from tests.chromium import launch_chromium

GATHER_COUNT = 10
KEY_COUNT = 9  # Cards are ticked with the keys 1 to 9.

# A task queued from an animation frame runs once that frame has been painted.
PAINT_TIMER_SCRIPT = """() => {
  window.painted = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
    const step = () => document.querySelector("[data-step]:has(.card)")?.dataset.step;
    const before = step();
    const check = () => step() && step() !== before
      ? setTimeout(() => resolve((performance.now() - timeStamp) / 1000)) : requestAnimationFrame(check);
    check();
  }, { once: true, capture: true }));
}"""


def run_benchmark() -> None:
    corpus = datasets.load_corpus("arxiv-100k")
    clustering.warm_up()
    table = []
    with cached_sites.open_site() as site, launch_chromium() as browser:
        cached_sites.wait_for_workers(site)
        first_step = site.create_first_step(cached_sites.SLUG, "auto")
        assignments = cached_sites.read_assignments(site, first_step["id"])
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(site.create_sign_in_link())
        for scenario, gathers in _choose_scenarios(len(first_step["clusters"])).items():
            paint_seconds, engine_seconds = [], []
            for clusters in gathers:
                page.goto(f"{site.url}/steps/{first_step['id']}")
                for cluster in clusters:
                    page.keyboard.press(str(cluster + 1))
                time.sleep(0.7)  # Let the page load its side columns, as a user would.
                page.evaluate(PAINT_TIMER_SCRIPT)
                page.keyboard.press("Enter")
                paint_seconds.append(page.evaluate("painted"))
                time.sleep(0.3)
                rows, started = np.flatnonzero(np.isin(assignments, clusters)), time.perf_counter()
                clustering.scatter(corpus, rows=rows)
                engine_seconds.append(time.perf_counter() - started)
                assert f"{len(rows):,} documents" in (page.text_content("h1") or "")
            painted, engine = map(_compute_median_and_p95_ms, (paint_seconds, engine_seconds))
            table.append([scenario, len(gathers), *painted, *engine, f"{painted[0] / engine[0]:.1f}×"])
    header = ["Gathered", "Gathers", "Painted, median", "p95", "Engine, median", "p95", "Ratio of medians"]
    print_table("From Enter to painted cards on arxiv-100k, with the default settings, in ms", header, table)


def _choose_scenarios(card_count: int) -> dict[str, list[tuple[int, ...]]]:
    """Return up to GATHER_COUNT different sets of cards for each scenario."""
    cards, rng = range(min(card_count, KEY_COUNT)), random.Random(0)
    scenarios = {}
    for scenario, sizes in {"one or two cards": (1, 2), "three or more": range(3, len(cards))}.items():
        gathers = [clusters for size in sizes for clusters in combinations(cards, size)]
        scenarios[scenario] = rng.sample(gathers, min(len(gathers), GATHER_COUNT))
    return scenarios


def _compute_median_and_p95_ms(seconds: list[float]) -> tuple[int, int]:
    percentiles = quantiles(seconds, n=20, method="inclusive")
    return round(1000 * percentiles[9]), round(1000 * percentiles[18])
