"""The public collections that the benchmarks read from SCATTERGATHER_TEST_DATA."""

import gzip
import json
import os
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from scipy import sparse

import clustering

CORPORA_DIRECTORY = (
    Path(os.environ.get("SCATTERGATHER_TEST_DATA", Path(__file__).parents[2] / "shared")) / "corpora"
)
CACHE_DIRECTORY = Path(
    os.environ.get("SCATTERGATHER_BENCHMARK_CACHE", Path(tempfile.gettempdir(), "scattergather-benchmarks"))
)


@cache
def load_records(name: str) -> list[dict[str, Any]]:
    with gzip.open(CORPORA_DIRECTORY / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def load_texts(name: str) -> list[str]:
    return [f"{record['title']}\n\n{record['text']}" for record in load_records(name)]


def generate_synthetic_texts(size: int, batch_size: int = 50_000) -> Iterator[tuple[list[str], Any]]:
    """Yield batches of synthetic abstracts with their arXiv archives, `size` abstracts in total.

    Each joins the first half of one abstract to the second half of another in the same category.
    """
    originals, categories = load_texts("arxiv-100k"), load_classes("arxiv-100k")
    midpoints = [text.find(" ", len(text) // 2) for text in originals]
    order, rng = np.argsort(categories), np.random.default_rng(0)
    starts, ends = (np.searchsorted(categories[order], categories, side) for side in ("left", "right"))
    archives = load_classes("arxiv-100k", "group")
    for start in range(0, size, batch_size):
        first_indices = np.arange(start, min(start + batch_size, size)) % len(originals)
        pairs = zip(
            first_indices, order[rng.integers(starts[first_indices], ends[first_indices])], strict=True
        )
        yield (
            [originals[a][: midpoints[a]] + originals[b][midpoints[b] :] for a, b in pairs],
            archives[first_indices],
        )


def write_synthetic_records(path: Path, size: int) -> Path:
    """Write `size` synthetic records to `path`, each with the metadata of its first half's abstract."""
    originals, written_count = load_records("arxiv-100k"), 0
    with path.open("wb") as file:
        for texts, _ in generate_synthetic_texts(size):
            for text in texts:
                title, _, body = text.partition("\n\n")
                record = {
                    **originals[written_count % len(originals)],
                    "id": f"r{written_count}",
                    "title": title,
                    "text": body,
                }
                file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
                written_count += 1
    return path


def is_matrix(name: str) -> bool:
    return (CORPORA_DIRECTORY / "matrices" / f"{name}.mat.gz").exists()


def load_matrix(name: str) -> Any:
    """Return the term counts of CLUTO collection `name`: a header, then `column count` pairs per row."""
    header, *lines = _read_matrix_lines(name, "mat")
    row_count, column_count, _ = map(int, header.split())
    pairs = [np.array(line.split(), float).astype(np.int32).reshape(-1, 2) for line in lines[:row_count]]
    entries, offsets = np.concatenate(pairs), np.cumsum([0, *map(len, pairs)], dtype=np.int32)
    return sparse.csr_array((entries[:, 1], entries[:, 0] - 1, offsets), shape=(row_count, column_count))


def load_classes(name: str, field: str = "label") -> Any:
    """Return the ground-truth class of each document in collection `name`."""
    if is_matrix(name):
        return np.array(_read_matrix_lines(name, "mat.rclass"))
    return np.array([str(record[field]) for record in load_records(name)])


@cache
def load_corpus(name: str) -> clustering.Corpus:
    if is_matrix(name):
        return clustering.Corpus.from_counts(load_matrix(name), _read_matrix_lines(name, "mat.clabel"))
    return clustering.Corpus.from_texts(load_texts(name))


def _read_matrix_lines(name: str, extension: str) -> list[str]:
    return (
        gzip.decompress((CORPORA_DIRECTORY / "matrices" / f"{name}.{extension}.gz").read_bytes())
        .decode()
        .splitlines()
    )
