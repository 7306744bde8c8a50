"""Skewed, balanced and search-result samples with known subjects, for the `subjects` benchmark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

import clustering
from benchmarks import datasets
from clustering import embedding
from clustering.vectors.dense import quantize_vectors

_MAX_CLASS_COUNT, _MIN_CLASS_SIZE = 8, 300
_MAX_SKEWED_SIZE, _MIN_SKEWED_SIZE, _SKEW_EXPONENT = 1000, 15, 1.5
_BALANCED_SIZE = 250
_EMBEDDED_CHARACTERS, _EMBEDDING_DIMENSIONS = 300, 384

SHAPES: dict[str, Sequence[float]] = {
    "Skewed": [1000 / rank**_SKEW_EXPONENT for rank in range(1, 9)],
    "Zipf": [600 / rank for rank in range(1, 13)],
    "Half": [1000, *[53] * 19],
    "Four fifths": [1000, 140, 80],
    "One": [3000],
    "Two": [400] * 2,
    "Three": [300] * 3,
    "Five": [300] * 5,
    "Eight": [250] * 8,
    "Whole": [],
}


@dataclass(frozen=True)
class Sample:
    """The `rows` of the dataset `name`, and the class of each, or -1 for a row that is not scored."""

    name: str
    rows: Any
    classes: Any

    def build_corpus(self) -> clustering.Corpus:
        """Return a corpus of only these rows."""
        if datasets.is_matrix(self.name):
            return clustering.Corpus.from_counts(datasets.load_corpus(self.name).counts[self.rows])
        return clustering.Corpus.from_texts(_get_texts(self.name, self.rows))

    def load_vectors(self) -> Any:
        """Return MiniLM embeddings of the start of each text. They are cached between runs."""
        path = datasets.CACHE_DIRECTORY / f"{self.name}-prefix-vectors.npy"
        shape = (len(datasets.load_records(self.name)), _EMBEDDING_DIMENSIONS)
        vectors = np.load(path) if path.exists() else np.zeros(shape, np.int8)
        if len(missing_rows := self.rows[~vectors[self.rows].any(axis=1)]):
            prefixes = [text[:_EMBEDDED_CHARACTERS] for text in _get_texts(self.name, missing_rows)]
            vectors[missing_rows] = quantize_vectors(_load_encoder().documents(prefixes))
            path.parent.mkdir(exist_ok=True)
            np.save(path, vectors)
        return vectors[self.rows]


def draw_sample(name: str, seed: int, is_skewed: bool) -> Sample:
    """Return up to 8 random classes of 300 documents or more. If `is_skewed`, rank r has n / r^1.5."""
    classes, rng = datasets.load_classes(name), np.random.default_rng(seed)
    labels, sizes = np.unique(classes, return_counts=True)
    selected = rng.permutation(labels[sizes >= _MIN_CLASS_SIZE])[:_MAX_CLASS_COUNT]
    members = [rng.permutation(np.flatnonzero(classes == label)) for label in selected]
    largest_size = min(_MAX_SKEWED_SIZE, len(members[0]))
    members = [
        rows[
            : max(int(largest_size / rank**_SKEW_EXPONENT), _MIN_SKEWED_SIZE) if is_skewed else _BALANCED_SIZE
        ]
        for rank, rows in enumerate(members, 1)
    ]
    return Sample(name, np.concatenate(members), np.repeat(np.arange(len(members)), list(map(len, members))))


def draw_shaped_sample(name: str, seed: int, shape: str) -> Sample:
    """Return random classes at the relative sizes `SHAPES[shape]`, or all rows if that is empty.

    The first classes are drawn from the largest ones. Later classes may be smaller than requested.
    """
    classes = np.unique_inverse(datasets.load_classes(name))[1]
    if not SHAPES[shape]:
        return Sample(name, np.arange(len(classes)), classes)
    sizes, rng = np.bincount(classes), np.random.default_rng([seed, *shape.encode()])
    is_large = sizes >= min(_MIN_CLASS_SIZE, np.sort(sizes)[-4])
    selected = np.concatenate(
        [rng.permutation(np.flatnonzero(mask)) for mask in (is_large, ~is_large & (sizes >= 30))]
    )
    requested_sizes = np.array(SHAPES[shape]) * min(sizes[selected[0]] / SHAPES[shape][0], 1)
    members = [
        rng.permutation(np.flatnonzero(classes == label))[: round(size)]
        for label, size in zip(selected, requested_sizes, strict=False)
    ]
    return Sample(name, np.concatenate(members), np.repeat(np.arange(len(members)), list(map(len, members))))


def iterate_query_samples() -> Iterator[Sample]:
    """Yield the 100 results of each `ambient` query. Results without a sense are clustered but not scored."""
    queries, senses = datasets.load_classes("ambient", "query"), datasets.load_classes("ambient")
    has_sense = np.array([bool(record["labels"]) for record in datasets.load_records("ambient")])
    for query in np.unique(queries):
        rows = np.flatnonzero(queries == query)
        yield Sample("ambient", rows, np.where(has_sense[rows], np.unique_inverse(senses[rows])[1], -1))


def _get_texts(name: str, rows: Any) -> list[str]:
    records = datasets.load_records(name)
    return [f"{records[row]['title']}\n\n{records[row]['text']}" for row in rows]


@cache
def _load_encoder() -> Any:
    return embedding.load_model(embedding.ENGLISH, threads=1)
