"""Export formats of a working tree or a release."""

from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache, partial
from uuid import UUID

from django.db.models.functions import Length

from scattergather.core.export_formats import ExportFormat, get_export_format
from scattergather.documents.models import Collection
from scattergather.documents.services.snapshots import iterate_in_snapshot
from scattergather.exploration.steps.formats import FORMATS as DOCUMENT_FORMATS
from scattergather.publishing.services import filed_documents
from scattergather.publishing.services.placement_tables import build_export_source
from scattergather.publishing.services.skos_export import SkosGraphBuilder
from scattergather.topics.models import Tree
from scattergather.topics.services.rdf.statements import collapse_whitespace
from scattergather.topics.services.snapshot_cache import load_exportable_snapshot
from scattergather.topics.snapshots import Snapshot

TreeFormat = ExportFormat[[Collection, Snapshot]]

_TSV = "text/tab-separated-values; charset=utf-8"


def serialize_skos(snapshot: Snapshot, syntax: str, topic: int | None = None) -> bytes:
    from scattergather.topics.services.rdf.syntaxes import serialize_rdf

    builder = SkosGraphBuilder(snapshot)
    return serialize_rdf(builder.describe_tree() if topic is None else builder.describe_topic(topic), syntax)


def _write_skos(syntax: str, _: Collection, snapshot: Snapshot) -> Iterator[bytes]:
    yield serialize_skos(snapshot, syntax)


def _write_outline(_: Collection, snapshot: Snapshot) -> Iterator[bytes]:
    lines = (
        f"{'  ' * level}- {collapse_whitespace(snapshot.get_label(topic.id))}\n"
        for level, topic in snapshot.walk_topics()
    )
    yield "".join(lines).encode()


def _write_placements(format_name: str, collection: Collection, snapshot: Snapshot) -> Iterator[bytes]:
    yield from DOCUMENT_FORMATS[format_name].write(build_export_source(collection, snapshot))


def _write_annif_vocabulary(_: Collection, snapshot: Snapshot) -> Iterator[bytes]:
    rows = (
        (f"<{snapshot.get_uri(topic.id)}>", snapshot.get_label(topic.id), topic.notation)
        for _, topic in snapshot.walk_topics()
    )
    yield "".join("\t".join(map(collapse_whitespace, filter(None, row))) + "\n" for row in rows).encode()


def _write_annif_training(collection: Collection, snapshot: Snapshot) -> Iterator[bytes]:
    for batch in filed_documents.iter_filed_batches(
        collection, snapshot, snapshot.filed & collection.members, ["title", "text"]
    ):
        yield "".join(
            f"{text}\t{' '.join(f'<{snapshot.get_uri(topic)}>' for topic in topics)}\n"
            for document, topics in batch
            if (text := collapse_whitespace(f"{document.title} {document.text}"))
        ).encode()


def _write_marc(as_xml: bool, collection: Collection, snapshot: Snapshot) -> Iterator[bytes]:
    from scattergather.publishing.services import marc

    return (marc.export_marcxml if as_xml else marc.export_iso_2709)(collection, snapshot)


def _create_skos_format(
    syntax: str, label: str, extension: str, content_type: str, description: str
) -> TreeFormat:
    write = partial(_write_skos, syntax)
    return ExportFormat(
        f"SKOS as {label}", extension, content_type, write, description, holds_documents=False
    )


SKOS_FORMATS = {
    "turtle": _create_skos_format(
        "turtle", "Turtle", "ttl", "text/turtle; charset=utf-8", "For Skosmos, VocBench and the like."
    ),
    "rdfxml": _create_skos_format(
        "rdfxml", "RDF/XML", "rdf", "application/rdf+xml", "For tools that want XML."
    ),
    "jsonld": _create_skos_format(
        "jsonld", "JSON-LD", "jsonld", "application/ld+json", "For web applications."
    ),
}
FORMATS: dict[str, TreeFormat] = {
    **SKOS_FORMATS,
    "outline": ExportFormat(
        "Outline",
        "txt",
        "text/plain; charset=utf-8",
        _write_outline,
        "An indented list of the names.",
        holds_documents=False,
    ),
    "annif-vocabulary": ExportFormat(
        "Annif vocabulary",
        "tsv",
        _TSV,
        _write_annif_vocabulary,
        "The topics’ URIs and names.",
        stem_suffix="-vocabulary",
        holds_documents=False,
    ),
    "annif-training": ExportFormat(
        "Annif training file",
        "tsv",
        _TSV,
        _write_annif_training,
        "Each filed text with its topics.",
        stem_suffix="-training",
    ),
    "csv": ExportFormat(
        "Documents with topics",
        "csv",
        "text/csv; charset=utf-8",
        partial(_write_placements, "csv"),
        "CSV, with a row for each placement: the topic, the text and the imported fields.",
    ),
    "xlsx": ExportFormat(
        "Excel workbook",
        "xlsx",
        DOCUMENT_FORMATS["xlsx"].content_type,
        partial(_write_placements, "xlsx"),
        "The same rows and columns.",
    ),
    "marc": ExportFormat(
        "MARC records",
        "mrc",
        "application/marc",
        partial(_write_marc, False),
        "Imported MARC, with ratified topics added.",
    ),
    "marcxml": ExportFormat(
        "MARCXML records",
        "xml",
        "application/marcxml+xml",
        partial(_write_marc, True),
        "The same records, as XML.",
    ),
}


def list_available_formats(collection: Collection) -> dict[str, TreeFormat]:
    """Return FORMATS, without the MARC ones unless `collection` has records that were imported from MARC."""
    has_marc_records = _has_marc_records(collection.key, collection.version)
    return {
        name: format for name, format in FORMATS.items() if has_marc_records or not name.startswith("marc")
    }


@lru_cache(256)  # A negative result takes a scan of the whole collection.
def _has_marc_records(collection_key: UUID, version: int) -> bool:
    documents = Collection.objects.get(key=collection_key).get_documents(version)
    return documents.alias(size=Length("original")).filter(size__gt=0).exists()


def export_snapshot(collection: Collection, snapshot: Snapshot, format: TreeFormat) -> Iterator[bytes]:
    """Return the chunks of the export. Validation errors are raised here, before streaming starts."""
    if not format.holds_documents:
        return iter(list(format.write(collection, snapshot)))
    # A database snapshot cannot outlive the view, so generate the first chunk only to raise errors.
    with closing(iterate_in_snapshot(collection, format.write(collection, snapshot))) as chunks:
        next(chunks, None)
    return iterate_in_snapshot(collection, format.write(collection, snapshot))


def export_tree(tree: Tree, format: str) -> Iterator[bytes]:
    """Export the working tree in `format`, proposed topics included."""
    return export_snapshot(
        tree.collection, load_exportable_snapshot(tree), get_export_format(FORMATS, format)
    )
