"""Reading SKOS into a tree and writing it again, beside rdflib only parsing and serialising the same."""

import os
from functools import partial

import django
import rdflib

from benchmarks.report import measure_cpu_time, print_table

RDFLIB_NAMES = {"turtle": "turtle", "rdfxml": "xml", "jsonld": "json-ld"}


def measure_skos(size: int, syntax: str) -> list[object]:
    from scattergather.publishing.services.exports import serialize_skos
    from scattergather.topics.services.skos import parse_skos
    from scattergather.topics.snapshots import Snapshot, TopicState

    topics = {
        number: TopicState(
            number,
            {language: f"Topic {number} in {language}" for language in ("en", "de", "fr")},
            parent=number // 8 or None,
            status="ratified",
            scope_notes={"en": f"What belongs under topic {number}, and what does not."},
        )
        for number in range(1, size + 1)
    }
    tree = Snapshot("Subjects", topics, uri_base="https://example.org/subjects/")
    write_seconds, data = measure_cpu_time(partial(serialize_skos, tree, syntax))
    read_seconds, _ = measure_cpu_time(partial(parse_skos, data))
    parse_seconds, graph = measure_cpu_time(
        partial(rdflib.Graph().parse, data=data, format=RDFLIB_NAMES[syntax])
    )
    serialize_seconds, _ = measure_cpu_time(partial(graph.serialize, format=RDFLIB_NAMES[syntax]))
    return [
        size,
        syntax,
        read_seconds,
        parse_seconds / read_seconds,
        write_seconds,
        serialize_seconds / write_seconds,
    ]


def run_benchmark() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scattergather.settings")
    django.setup()
    for syntax in RDFLIB_NAMES:  # Both sides import their parsers at first use.
        measure_skos(10, syntax)
    print_table(
        "SKOS: seconds, and how many times as long rdflib takes",
        ["Concepts", "Syntax", "Read", "rdflib ÷ ours", "Write", "rdflib ÷ ours"],
        (measure_skos(size, syntax) for size in (200, 5_000) for syntax in RDFLIB_NAMES),
    )
