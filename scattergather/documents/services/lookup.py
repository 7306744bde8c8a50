"""Fetching documents by number."""

from collections.abc import Iterable, Iterator

from pyroaring import BitMap

from scattergather.core.batching import iter_batches
from scattergather.documents.models import Collection, Document
from scattergather.errors import NotFoundError


def iter_documents(collection: Collection, numbers: Iterable[int]) -> Iterator[Document]:
    """Yield the documents with `numbers` in that order, fetched in batches, skipping withdrawn ones."""
    for batch in iter_batches(int(number) for number in numbers if number not in collection.withdrawn):
        rows = collection.get_documents().filter(number__in=batch).defer("original")
        documents_by_number = {document.number: document for document in rows if document.source_id}
        yield from (documents_by_number[number] for number in batch if number in documents_by_number)


def get_document_by_number(collection: Collection, number: int) -> Document:
    """Return document `number`, even if it is withdrawn: the caller then shows its tombstone."""
    document = collection.get_documents().filter(number=number).first()
    if document is None or not document.source_id:  # An undone import leaves a row without an id.
        raise NotFoundError(f"Document {number} does not exist in this collection.")
    return document


def resolve_document_numbers(
    collection: Collection, ids: Iterable[str], within: BitMap | None = None
) -> list[int]:
    """Return the numbers of `ids`. A document that is not `within` is reported like an unknown id."""
    numbers: list[int] = []
    for batch in iter_batches(ids):
        valid_ids = [source_id for source_id in batch if source_id and source_id.isprintable()]
        rows = collection.get_documents().filter(source_id__in=valid_ids).values_list("source_id", "number")
        numbers_by_id = {
            source_id: number for source_id, number in rows if within is None or number in within
        }
        if missing_ids := [source_id for source_id in batch if source_id not in numbers_by_id]:
            raise NotFoundError(f"No document has the id {missing_ids[0]!r}.")
        numbers += numbers_by_id.values()
    return numbers
