"""The years and unusual values of cards, on `arxiv-100k` and on ten copies of its metadata."""

from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

import clustering
from benchmarks.cached_sites import SLUG
from benchmarks.imported_collection import create_owner_client
from benchmarks.report import measure_cpu_time, print_table

CLUSTER_COUNTS = (8, 7, 9, 10, 6, 11)  # The first loads the columns, and is not timed.


def run_benchmark() -> None:
    create_owner_client()
    from scattergather.documents.bitmaps import to_bitmap
    from scattergather.documents.models import Collection
    from scattergather.documents.services.indexing import open_index
    from scattergather.documents.services.value_sampler import ValueSampler
    from scattergather.exploration.steps.services.facets import compute_profiles

    index = open_index(Collection.objects.get(slug=SLUG))
    partitions = [clustering.scatter(index.corpus, count).assignments for count in CLUSTER_COUNTS]
    milliseconds = []
    for copy_count in (1, 10):
        size = copy_count * len(index.corpus)
        segments = [
            replace(segment, numbers=segment.numbers + offset)
            for offset in range(0, size, len(index.corpus))
            for segment in index.fields.segments
        ]
        fields, seconds = clustering.Fields(segments, size), []
        sampler = ValueSampler(fields, np.random.default_rng(0).integers(2**64, size=size, dtype=np.uint64))
        for partition in partitions:
            labels = np.tile(partition, copy_count)
            groups = [to_bitmap(np.flatnonzero(labels == label)) for label in np.unique(partition)]
            seconds.append(measure_cpu_time(partial(compute_profiles, fields, sampler, groups))[0])
        milliseconds.append(1000 * median(seconds[1:]))
    print_table(
        "Card profiles (processor ms)",
        ["100,000", "1,000,000", "Ratio"],
        [[*map(round, milliseconds), milliseconds[1] / milliseconds[0]]],
    )
