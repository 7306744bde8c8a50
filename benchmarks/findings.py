"""The analyses of the findings page: CPU time compared with a gather, and trends with shuffled dates."""

import os
import uuid
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import django
import numpy as np

import clustering
from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table
from clustering.analysis.term_changes import find_term_trends

REPEAT_COUNT = 3
SHUFFLE_COUNT = 20


def run_benchmark() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scattergather.settings")
    django.setup()
    _report_shuffled_trends()
    segment = clustering.Segment.analyse(datasets.load_texts("arxiv-100k"))
    timings = [_time_analyses(segment, tile_count) for tile_count in (1, 10)]
    rows = [[name, *(round(1000 * seconds[name]) for seconds in timings)] for name in timings[0]]
    print_table("Analyses of arxiv-100k, in CPU ms", ["Analysis", "100,000", "1,000,000 (tiled)"], rows)


def _report_shuffled_trends() -> None:
    rows = []
    for name, word in ("acl-anthology", "translation"), ("arxiv-100k", "network"):
        pairs = zip(datasets.load_texts(name), datasets.load_records(name), strict=True)
        texts, records = zip(*((text, record) for text, record in pairs if word in text.lower()), strict=True)
        corpus = clustering.Corpus.from_texts(texts)
        dates = clustering.FieldSegment.build([{"year": record.get("year")} for record in records])
        indices, periods = clustering.Fields([dates], len(texts)).assign_periods(
            range(len(texts)), "auto", 40
        )
        rng = np.random.default_rng(0)
        actual, *shuffled = (
            find_term_trends(corpus, [np.flatnonzero(labels == index) for index in range(len(periods))])
            for labels in [indices, *(rng.permutation(indices) for _ in range(SHUFFLE_COUNT))]
        )
        top_terms = [", ".join(change.text for change in changes[:4]) for changes in actual[:2]]
        false_count = sum(len(trends.rising) + len(trends.falling) for trends in shuffled)
        rows.append([f"{name}, “{word}”", f"{len(texts):,}", *top_terms, false_count])
    header = ["Documents", "Count", "Rising", "Falling", f"Terms in {SHUFFLE_COUNT} shuffles"]
    print_table("Trends, with real and shuffled dates", header, rows)


def _time_analyses(segment: clustering.Segment, tile_count: int) -> dict[str, float]:
    """Return the CPU seconds of each analysis of `tile_count` copies of `segment`, without their cache."""
    from scattergather.documents.bitmaps import to_bitmap
    from scattergather.documents.models import Document
    from scattergather.documents.services.index_files import LoadedIndex
    from scattergather.exploration.analyses import comparisons, groups, pages, tables, trends
    from scattergather.exploration.analyses.blocks import Section
    from scattergather.exploration.analyses.divisions import divide_by_period
    from scattergather.exploration.analyses.sources import AnalysisSource, DocumentSet

    records, size = datasets.load_records("arxiv-100k"), len(segment)
    field_segment = clustering.FieldSegment.build(
        [{name: record[name] for name in ("year", "label", "group", "authors")} for record in records]
    )
    # Copies get other hashes, so that samples treat them as distinct documents.
    salts = np.random.default_rng(0).integers(2**64, size=tile_count, dtype=np.uint64)
    numbers = [segment.numbers + tile * size for tile in range(tile_count)]
    tiles = [
        replace(segment, numbers=rows, hashes=segment.hashes ^ salt)
        for rows, salt in zip(numbers, salts, strict=True)
    ]
    corpus = clustering.Corpus.from_segments(tiles, keep_boilerplate=True)
    fields = clustering.Fields([replace(field_segment, numbers=rows) for rows in numbers], len(corpus))
    searcher, result = clustering.Searcher.build(corpus), clustering.scatter(corpus, 8)
    documents = DocumentSet("All", to_bitmap(result.rows))
    cards = [
        DocumentSet(cluster.label, to_bitmap(result.members(index)), (), index, cluster.terms)
        for index, cluster in enumerate(result.clusters)
    ]
    rest = DocumentSet("Rest", documents.members - cards[0].members)

    def load_documents(rows: Iterable[int]) -> list[Document]:
        selected = ((row, records[row % size]) for row in rows)
        return [
            Document(number=row, title=record["title"], text=record["text"], metadata={})
            for row, record in selected
        ]

    def create_source() -> AnalysisSource:
        return AnalysisSource(LoadedIndex(uuid.uuid4().hex, corpus, searcher, fields), load_documents)

    def render_default_page(source: AnalysisSource) -> bytes:
        sections = [Section(block) for block in pages.build_default_blocks(source, documents, cards)]
        return pages.render_document(pages.FindingsDocument("Title", "arXiv", sections, []))

    analyses: dict[str, Callable[[AnalysisSource], Any]] = {
        "Gather of everything, count chosen": lambda _: clustering.scatter(corpus, "auto"),
        "Gather of everything, 8 groups": lambda _: clustering.scatter(corpus, 8),
        "Trends": lambda source: trends.build_trends(source, divide_by_period(source, documents)),
        "Comparison of a card with the rest": lambda source: comparisons.build_comparison(
            source, cards[0], rest, 8, ()
        ),
        "Cross-tabulation": lambda source: tables.build_table(source, documents, cards, "group"),
        "Reading list of a card": lambda source: groups.build_reading_list(source, cards[0], 6),
        "Quotations of all cards": lambda source: groups.build_cards(source, documents, cards, cards),
        "Default page, rendered": render_default_page,
    }
    return {
        name: measure_cpu_time(lambda analyse=analyse: analyse(create_source()), REPEAT_COUNT)[0]
        for name, analyse in analyses.items()
    }
