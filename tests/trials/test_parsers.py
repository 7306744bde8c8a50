"""Fuzz the readers with mutated real exports: no exceptions, no hangs, and only storable output."""

import random
import re
import time
from dataclasses import astuple

import orjson
import pytest

from scattergather.readers import ReadOptions, Record, list_sources, read_sources
from tests.shared_data import TEST_DATA_DIRECTORY

FORMATS = sorted(path.name for path in (TEST_DATA_DIRECTORY / "formats").glob("*") if path.is_dir())
ITERATION_COUNT = 400
MAX_SAMPLE_BYTES = 150_000
FUZZ_TOKENS = [
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\r",
    b"\n\n",
    b'"',
    b"{",
    b"}",
    b"\\",
    b"%",
    b"@",
    b"<",
    b"&",
]
FUZZ_TOKENS += [
    b"\x1d",
    b"\x1e",
    b"\x1f",
    b"\t",
    b",",
    b"\\ud800",
    b"&#0;",
    b"-1",
    b"9",
    b"ER  -",
    b" ",
    b"=",
]


def mutate_bytes(data, rng):
    for _ in range(rng.choice([1, 1, 3, 20])):
        offset = rng.randrange(min(len(data), rng.choice([200, 3000, len(data)])) + 1)
        length = rng.choice([1, 5, 80, 2000])
        data = rng.choice(
            [
                data[:offset] + data[offset + length :],
                data[:offset] + data[offset : offset + length] + data[offset:],
                data[:offset] + rng.randbytes(min(length, 5)) + data[offset + min(length, 5) :],
                data[:offset] + rng.choice(FUZZ_TOKENS) * rng.choice([1, 1, 2, 20_000]) + data[offset:],
                data[: max(offset, len(data) // 2)],
            ]
        )
    return data


@pytest.mark.parametrize("name", FORMATS)
def test_a_corrupt_export_yields_valid_outcomes(name, tmp_path):
    samples = [path for path in sorted((TEST_DATA_DIRECTORY / "formats" / name).iterdir()) if path.is_file()]
    samples = [path for path in samples if path.stat().st_size < MAX_SAMPLE_BYTES] or samples
    list(read_sources(list_sources(samples), ReadOptions()))  # Loads the libraries, outside the timing.
    for seed in range(ITERATION_COUNT):
        rng = random.Random(seed)
        sample = rng.choice(samples)
        (path := tmp_path / sample.name).write_bytes(mutate_bytes(sample.read_bytes(), rng))
        start_time = time.process_time()
        outcomes = list(read_sources(list_sources([path]), ReadOptions()))
        assert outcomes and time.process_time() - start_time < 3, path
        for outcome in outcomes:
            texts = [part for part in astuple(outcome) if not isinstance(part, bytes)]
            assert not re.search(rb"(?<!\\)(\\\\)*\\u0000", orjson.dumps(texts)), path
        ids = [outcome.id for outcome in outcomes if isinstance(outcome, Record)]
        assert all(ids) and len(set(ids)) == len(ids), path
