"""Public test data, stored outside the repository."""

import gzip
import json
import os
from pathlib import Path

import pytest

TEST_DATA_DIRECTORY = Path(os.environ.get("SCATTERGATHER_TEST_DATA", Path(__file__).parents[2] / "shared"))


def require_dependency(is_available, reason):
    """Skip the test with `reason` unless `is_available`. In CI, fail it instead."""
    if not is_available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def get_shared_path(name):
    path = TEST_DATA_DIRECTORY / name
    require_dependency(path.exists(), f"{name} is not in SCATTERGATHER_TEST_DATA")
    return path


def load_shared_corpus(name):
    with gzip.open(get_shared_path(f"corpora/{name}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def load_skewed_titles():
    """Return 2,000 Stack Overflow records: 1,000 about Excel, and the rest about six subjects."""
    sizes = {"excel": 1000, "oracle": 350, "svn": 250, "haskell": 160, "drupal": 120, "qt": 70, "bash": 50}
    records = load_shared_corpus("stackoverflow")
    return [
        record
        for label, size in sizes.items()
        for record in [record for record in records if record["label"] == label][:size]
    ]
