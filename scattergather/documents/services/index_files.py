"""Writing and loading an index: one directory per segment, and one for the data derived from all."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import clustering
from scattergather.documents.models import Collection, Index
from scattergather.documents.services import index_directories
from scattergather.documents.services.index_cache import IndexCache

if TYPE_CHECKING:
    from clustering.duplicates import Sketches
    from scattergather.documents.services.value_sampler import ValueSampler

MAX_LOADED_INDEXES = 8
MAX_LOADED_SEGMENTS = 256

type _LoadedSegment = tuple[clustering.Segment, clustering.FieldSegment]


@dataclass(frozen=True)
class LoadedIndex:
    name: str
    corpus: clustering.Corpus
    searcher: clustering.Searcher
    fields: clustering.Fields
    sketches: Sketches | None = None  # An older index has none.

    @cached_property
    def value_sampler(self) -> ValueSampler:
        from scattergather.documents.services.value_sampler import ValueSampler

        return ValueSampler(self.fields, self.corpus.hashes)


cache = IndexCache[LoadedIndex](MAX_LOADED_INDEXES)
_segment_cache = IndexCache[_LoadedSegment](MAX_LOADED_SEGMENTS)  # Successive indexes share most segments.


def write_segment(
    collection: Collection,
    name: str,
    numbers: Sequence[int],
    texts: Sequence[str],
    fields: list[dict[str, Any]],
) -> None:
    from scattergather.documents.services.language_field import UNDETERMINED

    segment = clustering.Segment.analyse(texts, numbers)
    for values in fields:
        values.setdefault("language", UNDETERMINED)
    with index_directories.create_directory(collection, name) as directory:
        segment.save(directory / "text")
        clustering.FieldSegment.build(fields, numbers).save(directory / "fields")


def load_segment(collection: Collection, name: str) -> clustering.Segment:
    return _load_segment(index_directories.get_verified_directory(collection, name))[0]


def _load_segment(directory: Path) -> _LoadedSegment:
    if (segment := _segment_cache.get(directory)) is None:
        segment = (
            clustering.Segment.load(directory / "text"),
            clustering.FieldSegment.load(directory / "fields"),
        )
        _segment_cache.put(directory, segment)
    return segment


def write_index(collection: Collection, segments: Sequence[str], previous: LoadedIndex | None) -> str:
    """Write the index of `segments`, copying what has not changed from `previous`, and return its name."""
    from clustering.duplicates import Sketches

    name = uuid.uuid4().hex
    texts = [load_segment(collection, segment_name) for segment_name in segments]
    with index_directories.create_directory(collection, name) as directory:
        clustering.Corpus.from_segments(
            texts, collection.stop_words, collection.keep_boilerplate, previous.corpus if previous else None
        ).save(directory / "corpus")
        # Memory-mapped, so that the counts and their transpose are never both held in memory.
        corpus = clustering.Corpus.load(directory / "corpus", texts)
        clustering.Searcher.build(corpus, previous.searcher if previous else None).save(directory / "search")
        sketched = (previous.corpus, previous.sketches) if previous and previous.sketches else None
        Sketches.build(corpus, sketched).save(directory / "duplicates")
    return name


def load_index(collection: Collection, index: Index) -> LoadedIndex:
    index_directory = index_directories.get_verified_directory(collection, index.name)
    if (loaded_index := cache.get(index_directory)) is None:
        # A cached index keeps its segments mapped, so they are checked only here.
        segments = [index_directories.get_verified_directory(collection, name) for name in index.segments]
        loaded_index = _read_index(index_directory, *segments)
        cache.put(index_directory, loaded_index)
    return loaded_index


def _read_index(index_directory: Path, *segments: Path) -> LoadedIndex:
    from clustering.duplicates import Sketches
    from scattergather.documents.services.language_field import FieldsWithLanguage

    texts, field_segments = zip(*map(_load_segment, segments), strict=True)
    corpus = clustering.Corpus.load(index_directory / "corpus", texts)
    fields = FieldsWithLanguage(field_segments, corpus)
    subject_fields = clustering.Fields(field_segments, len(corpus))  # No reference cycle through `corpus`.
    corpus.load_subject_headings = lambda: subject_fields.get_column("subjects").merged
    searcher = clustering.Searcher.load(index_directory / "search", corpus)
    sketch_directory = index_directory / "duplicates"
    sketches = Sketches.load(sketch_directory) if sketch_directory.exists() else None
    return LoadedIndex(index_directory.name, corpus, searcher, fields, sketches)
