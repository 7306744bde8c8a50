"""The documents to embed first: those that scatters are fitted to, then those that a user gathered."""

from pyroaring import BitMap

from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index
from scattergather.embeddings.models import Embedding
from scattergather.errors import UserError


def select_sample(collection: Collection, members: BitMap) -> BitMap:
    """Return the `members` that a scatter by embeddings is fitted to, or all of them without an index."""
    from clustering.numerics.sampling import sample_by_hash
    from clustering.vectors.dense import SAMPLE_SIZE

    try:
        hashes = open_index(collection).corpus.hashes
    except UserError:
        return members
    rows = to_rows(members)
    return to_bitmap(rows[sample_by_hash(hashes[rows], SAMPLE_SIZE)])


def prioritize_gathered(embedding: Embedding, members: BitMap) -> None:
    """Embed `members` ahead of all but the collection's sample. This replaces the previous `members`."""
    if missing := members - embedding.done:
        Embedding.objects.filter(pk=embedding.pk).update(
            gathered=missing, gathered_sample=select_sample(embedding.collection, members)
        )
