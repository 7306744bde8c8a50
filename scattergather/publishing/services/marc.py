"""The imported MARC records, with their ratified topics as subject fields."""

from collections.abc import Callable, Iterator, Sequence

from django.db.models.functions import Length
from django.utils.encoding import iri_to_uri
from pyroaring import BitMap

from scattergather.documents.models import Collection, Document
from scattergather.errors import ConflictError, UserError
from scattergather.publishing.services import filed_documents, marc_records
from scattergather.publishing.services.marc_records import MarcSubjectField
from scattergather.topics.services.rdf.statements import collapse_whitespace
from scattergather.topics.snapshots import Snapshot, TopicStatus

RecordSerializer = Callable[[bytes, Sequence[MarcSubjectField]], bytes]


def export_iso_2709(collection: Collection, snapshot: Snapshot) -> Iterator[bytes]:
    # Serialize long records first, so that an oversized one raises before any output is sent.
    long_records = _find_marc_documents(collection, longer_than=marc_records.MAX_FIELD_BYTES)
    for _ in _serialize_records(collection, snapshot, long_records, marc_records.serialize_iso_2709):
        pass
    yield from _serialize_records(
        collection, snapshot, _require_marc_documents(collection), marc_records.serialize_iso_2709
    )


def export_marcxml(collection: Collection, snapshot: Snapshot) -> Iterator[bytes]:
    numbers = _require_marc_documents(collection)
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{marc_records.NAMESPACE}">\n'.encode()
    yield from _serialize_records(
        collection, snapshot, numbers, lambda *arguments: marc_records.serialize_marcxml(*arguments) + b"\n"
    )
    yield b"</collection>\n"


def _find_marc_documents(collection: Collection, longer_than: int = 0) -> BitMap:
    records = collection.get_documents().alias(size=Length("original")).filter(size__gt=longer_than)
    return BitMap(records.values_list("number", flat=True)) - collection.withdrawn - collection.outdated


def _require_marc_documents(collection: Collection) -> BitMap:
    if not (numbers := _find_marc_documents(collection)):
        raise ConflictError(f"“{collection.name}” has no documents that were imported from MARC.")
    return numbers


def _serialize_records(
    collection: Collection, snapshot: Snapshot, numbers: BitMap, serialize: RecordSerializer
) -> Iterator[bytes]:
    subjects_by_topic = _map_to_ratified_subjects(snapshot)

    def serialize_document(document: Document, topics: list[int]) -> bytes:
        subjects = dict.fromkeys(subject for topic in topics for subject in subjects_by_topic[topic])
        try:
            return serialize(bytes(document.original or b""), list(subjects))
        except UserError as error:
            raise ConflictError(f"The record {document.source_id} {error}. Export MARCXML instead.") from None

    for batch in filed_documents.iter_filed_batches(collection, snapshot, numbers, ["source_id", "original"]):
        yield b"".join(serialize_document(*item) for item in batch)


def _map_to_ratified_subjects(snapshot: Snapshot) -> dict[int, list[MarcSubjectField]]:
    """Map each topic id to its own subject field if ratified, or to its nearest ratified ancestors'."""
    subjects: dict[int, list[MarcSubjectField]] = {}
    for number in snapshot.sort_topologically():
        if (topic := snapshot.topics[number]).status == TopicStatus.RATIFIED:
            subjects[number] = [
                MarcSubjectField(
                    collapse_whitespace(snapshot.get_label(number)), iri_to_uri(snapshot.get_uri(number))
                )
            ]
        else:
            subjects[number] = list(
                dict.fromkeys(subject for parent in topic.parents for subject in subjects[parent])
            )
    return subjects
