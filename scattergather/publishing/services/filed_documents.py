"""Documents together with the topics they are filed under."""

from collections.abc import Iterator, Sequence

from pyroaring import BitMap

from scattergather.core.batching import iter_batches
from scattergather.documents.models import Collection, Document
from scattergather.topics.snapshots import Snapshot

FiledBatch = list[tuple[Document, list[int]]]


def iter_filed_batches(
    collection: Collection, snapshot: Snapshot, numbers: BitMap, fields: Sequence[str]
) -> Iterator[FiledBatch]:
    """Yield batches of (document, topic ids in outline order) in import order. Only `fields` are loaded."""
    topic_members = [(topic.id, members) for _, topic in snapshot.walk_topics() if (members := topic.members)]
    for batch in iter_batches(numbers):
        batch_numbers = BitMap(batch)
        topics: dict[int, list[int]] = {number: [] for number in batch}
        for topic, members in topic_members:
            for number in members & batch_numbers:
                topics[number].append(topic)
        documents = (
            collection.get_documents().filter(number__in=batch).only("number", *fields).order_by("number")
        )
        yield [(document, topics[document.number]) for document in documents]
