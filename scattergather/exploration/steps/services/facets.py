"""Metadata statistics of a step: facet counts for filters, and each cluster's distinctive values."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from django.db import DatabaseError, connection
from pyroaring import BitMap

from scattergather.core.web.pagination import slice_items
from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index
from scattergather.errors import UserError
from scattergather.exploration.sessions.models import Session

if TYPE_CHECKING:
    from clustering.fields import Fields
    from scattergather.documents.services.value_sampler import ValueSampler

logger = logging.getLogger(__name__)

DEFAULT_FACET_COUNT = 6
MAX_SUBSTRING_LENGTH = 200
MAX_CARD_VALUE_COUNT = 3


@dataclass(frozen=True)
class Facet:
    name: str
    values: list[tuple[str, int]]
    has_more: bool


class DistinctiveValue(NamedTuple):
    """A field's value that is unusually common in a cluster."""

    field: str
    value: str
    documents: int
    lift: float


@dataclass(frozen=True)
class ClusterProfile:
    years: list[tuple[int, int]]  # (year, document count). All clusters of a step have the same years.
    traits: list[DistinctiveValue]


def list_field_names(collection: Collection) -> list[str]:
    return open_index(collection).fields.names


def count_by_year(collection: Collection, members: BitMap) -> list[tuple[int, int]]:
    return open_index(collection).fields.count_years(to_rows(members))


def compute_facets(
    collection: Collection, members: BitMap, limit: int, extra_fields: Sequence[str] = (), offset: int = 0
) -> list[Facet]:
    """Return the default facets that discriminate among `members`, then those of `extra_fields`."""
    fields, rows = open_index(collection).fields, to_rows(members)
    facets: list[Facet] = []
    end = offset + limit
    for name in dict.fromkeys([*_list_default_facets(fields), *extra_fields]):
        counts = fields.count_values(name, rows, end + 1)
        is_duplicate = any(facet.values == counts[:end] for facet in facets)
        if name in extra_fields or (counts and counts[-1][1] < len(rows) and not is_duplicate):
            facets.append(Facet(name, counts[:end], len(counts) > end))
    return [replace(facet, values=slice_items(facet.values, offset, limit)) for facet in facets]


def compute_facet(
    collection: Collection, members: BitMap, name: str, limit: int, substring: str = "", offset: int = 0
) -> Facet:
    """Return the `limit` most frequent values of field `name` in `members` that contain `substring`."""
    fields = open_index(collection).fields
    if name not in fields.names:
        raise UserError(f"No document has a field called {name[:80]!r}.")
    counts = fields.count_values(name, to_rows(members), offset + limit + 1, substring[:MAX_SUBSTRING_LENGTH])
    return Facet(name, slice_items(counts, offset, limit), len(counts) > offset + limit)


def count_field_values(
    collection: Collection, members: BitMap, name: str, values: list[str]
) -> list[tuple[str, int]]:
    fields = open_index(collection).fields
    return [
        (value, len(members & to_bitmap(fields.find_rows_with_values(name, [value])))) for value in values
    ]


def _list_default_facets(fields: Fields) -> list[str]:
    return fields.list_facets(DEFAULT_FACET_COUNT)


def get_profiles(collection: Collection, groups: Sequence[BitMap]) -> list[ClusterProfile]:
    # Bytes hash many times faster than frozen bitmaps.
    return _load_profiles(open_index(collection).name, collection, tuple(map(BitMap.serialize, groups)))


@lru_cache(32)  # All users of a session request the same profiles, on every visit to a step.
def _load_profiles(
    index_name: str, collection: Collection, serialized_groups: tuple[bytes, ...]
) -> list[ClusterProfile]:
    index = open_index(collection)
    return compute_profiles(
        index.fields, index.value_sampler, list(map(BitMap.deserialize, serialized_groups))
    )


def compute_profiles(fields: Fields, sampler: ValueSampler, groups: Sequence[BitMap]) -> list[ClusterProfile]:
    years, year_counts = fields.count_years_by_group([to_rows(members) for members in groups])
    values_by_field = sampler.find_values(_list_default_facets(fields), groups, MAX_CARD_VALUE_COUNT)
    profiles = []
    for group, members in enumerate(groups):
        ranked_traits = [
            (rank, DistinctiveValue(name, *value))
            for name, values in values_by_field.items()
            for rank, value in enumerate(values[group])
        ]
        traits = _select_top_values(ranked_traits)
        if sampler.is_sampled(groups):
            traits = [
                trait._replace(documents=sampler.count_documents(trait.field, trait.value, members))
                for trait in traits
            ]
        year_histogram = list(zip(years.tolist(), year_counts[group].tolist(), strict=True))
        profiles.append(ClusterProfile(year_histogram, traits))
    return profiles


def _select_top_values(ranked_traits: list[tuple[int, DistinctiveValue]]) -> list[DistinctiveValue]:
    """Return the top distinct values, taking each field's best before any field's second best."""
    traits_by_value: dict[str, DistinctiveValue] = {}
    for _, trait in sorted(ranked_traits, key=lambda pair: (pair[0], -pair[1].documents)):
        traits_by_value.setdefault(trait.value, trait)
    return list(traits_by_value.values())[:MAX_CARD_VALUE_COUNT]


def preload_facets() -> None:
    """Load the fields of the most recently explored collection into the cache. Run it in a thread."""
    try:
        sessions = Session.objects.filter(collection__deleted=False).select_related("collection")
        if session := sessions.order_by("changed_at").last():
            compute_facets(session.collection, BitMap(), 1)
            get_profiles(session.collection, [session.collection.members])
    except (UserError, DatabaseError) as error:
        logger.info("Could not preload facets: %s", error)
    finally:
        connection.close()
