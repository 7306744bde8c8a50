"""Whole processes on a small file: the `cluster` command against a scikit-learn script, and Numba's share."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import datasets
from benchmarks.report import print_table

REPEATS = 5
CLUSTER_COUNT = 5
SOURCE = datasets.CORPORA_DIRECTORY / "bbc.jsonl.gz"
ROOT = Path(__file__).parents[1]

BASELINE_SCRIPT = f"""
import gzip, json, sys
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

texts = ["{{title}} {{text}}".format(**json.loads(line)) for line in gzip.open(sys.argv[1])]
vectorizer, lsa = TfidfVectorizer(min_df=2, stop_words="english", sublinear_tf=True), TruncatedSVD(128)
vectors = normalize(lsa.fit_transform(vectorizer.fit_transform(texts).astype("float32")))
centroids = lsa.inverse_transform(KMeans({CLUSTER_COUNT}, n_init=3).fit(vectors).cluster_centers_)
print(vectorizer.get_feature_names_out()[(-centroids).argsort()[:, :10]])
"""
# Runs the command as manage.py does. Its last two lines are Numba's seconds: to import, and to load code.
TIMED_COMMAND_SCRIPT = """
import time
from scattergather import cli
from scattergather.management import startup

startup.reduce_imports(hide_optional_modules=True)
with startup.suspend_garbage_collection():
    import scipy.sparse
    started = time.process_time()
    from numba.core.event import install_timer
    import_seconds = time.process_time() - started
with install_timer("numba:compiler_lock", print):
    cli.main()
print(import_seconds)
"""
CLUSTER_ARGUMENTS = ("cluster", str(SOURCE), "--clusters", str(CLUSTER_COUNT))


def _run_python(*arguments: str, **environment: str) -> tuple[float, list[str]]:
    """Return the CPU seconds and the output lines of a Python process with `arguments`."""
    before = os.times()
    output = subprocess.check_output(
        [sys.executable, *arguments], cwd=ROOT, env=os.environ | environment, encoding="utf-8"
    )
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, output.splitlines()


def _measure_round() -> tuple[float, float, float, float]:
    our_seconds, _ = _run_python("manage.py", *CLUSTER_ARGUMENTS)
    baseline_seconds, _ = _run_python("-c", BASELINE_SCRIPT, str(SOURCE))
    seconds, (*_, load_seconds, import_seconds) = _run_python("-c", TIMED_COMMAND_SCRIPT, *CLUSTER_ARGUMENTS)
    return our_seconds, baseline_seconds, float(import_seconds) / seconds, float(load_seconds) / seconds


def run_benchmark() -> None:
    _run_python("manage.py", *CLUSTER_ARGUMENTS)  # Fills Numba's cache.
    rounds = [_measure_round() for _ in range(REPEATS)]
    our_seconds, baseline_seconds, import_share, load_share = map(median, zip(*rounds, strict=True))
    with tempfile.TemporaryDirectory() as directory:
        cold_seconds, _ = _run_python("manage.py", *CLUSTER_ARGUMENTS, NUMBA_CACHE_DIR=directory)
    columns = {
        "`cluster`": our_seconds,
        "scikit-learn script": baseline_seconds,
        "Speed-up": f"{baseline_seconds / our_seconds:.1f}×",
        "Importing Numba": f"{import_share:.0%}",
        "Loading compiled code": f"{load_share:.0%}",
        "`cluster`, with nothing compiled": cold_seconds,
    }
    print_table("A whole process on bbc (processor seconds)", list(columns), [list(columns.values())])
