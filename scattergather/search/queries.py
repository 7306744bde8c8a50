from typing import TYPE_CHECKING

from pyroaring import BitMap

from scattergather.documents.bitmaps import to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index
from scattergather.embeddings.services import semantic_search

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers
    from clustering.search import Hits
    from clustering.search.field_search import RowSets
    from scattergather.documents.services.index_files import LoadedIndex


def search_documents(
    collection: Collection, query: str, within: BitMap | None = None, row_sets: RowSets | None = None
) -> Hits:
    """Return the hits of `query`, best first. `row_sets` resolves filters such as `tag:`."""
    if query_text := semantic_search.parse_semantic_query(query):
        return semantic_search.search_documents(collection, query_text, within)
    index = open_index(collection)
    return index.searcher.search(
        query, _get_candidate_rows(collection, index, within), index.fields, row_sets
    )


def find_similar_documents(collection: Collection, number: int, within: BitMap, limit: int) -> Hits:
    if (hits := semantic_search.find_similar_documents(collection, number, within, limit)) is not None:
        return hits
    index = open_index(collection)
    return index.searcher.find_similar(number, _get_candidate_rows(collection, index, within), limit)


def _get_candidate_rows(collection: Collection, index: LoadedIndex, within: BitMap | None) -> Integers | None:
    members = collection.members if within is None else collection.members & within
    return None if len(members) == len(index.corpus) else to_rows(members)
