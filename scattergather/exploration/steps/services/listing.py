"""A list of a step's documents: all, one cluster's, or those that match criteria."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from pyroaring import BitMap

from clustering.errors import ClusteringError
from scattergather.documents.bitmaps import to_rows
from scattergather.documents.services.indexing import open_index
from scattergather.errors import ConflictError, UserError
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.models import Cluster, Step, Subgroup
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.criteria import Criteria, CriteriaMatches, find_matches
from scattergather.exploration.steps.services.scatters import sort_by_typicality

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

MAX_ORDER_FIELD_COUNT = 50
ORDER_PATTERN = "^(best|misfits|newest|oldest|(highest|lowest):.+)$"


@dataclass(frozen=True)
class ListQuery:
    criteria: Criteria = field(default_factory=Criteria)
    cluster: int | None = None
    everywhere: bool = False  # Search all accessible documents. `cluster` takes precedence.
    order: str = "best"  # Hits by rank, and a cluster's documents most typical first.
    subgroup: int | None = None  # Of `cluster`.

    def __post_init__(self) -> None:
        if not re.match(ORDER_PATTERN, self.order):
            raise UserError(
                "The order must be one of best, misfits, newest, oldest, highest:FIELD or lowest:FIELD, "
                f"not {self.order[:80]!r}."
            )


class CollectionListing:
    """A lazily evaluated document list, always restricted to the reader's accessible documents."""

    def __init__(self, marks: VisibleMarks, list_query: ListQuery) -> None:
        self.marks, self.list_query = marks, list_query

    @cached_property
    def clusters(self) -> list[Cluster]:
        return []

    @cached_property
    def cluster(self) -> Cluster | None:
        return None

    @cached_property
    def subgroup(self) -> Subgroup | None:
        index = self.list_query.subgroup
        return None if index is None or self.cluster is None else steps.get_subgroup(self.cluster, index)

    @property
    def unfiltered(self) -> BitMap:
        """The documents that the filter column counts."""
        return self.marks.reader.accessible_documents

    @cached_property
    def groups(self) -> list[BitMap]:
        return [cluster.members & self.unfiltered for cluster in self.clusters]

    @property
    def _scope(self) -> BitMap:
        return self.marks.reader.accessible_documents if self.list_query.everywhere else self.unfiltered

    @cached_property
    def matches(self) -> CriteriaMatches | None:
        """The documents that match the criteria in the whole step, even if only one cluster is listed."""
        return (
            find_matches(self.marks, self.list_query.criteria, self._scope)
            if self.list_query.criteria
            else None
        )

    @cached_property
    def members(self) -> BitMap:
        members, group = self.matches.members if self.matches else self._scope, self.subgroup or self.cluster
        return members & group.members if group else members

    @property
    def hit_counts(self) -> list[int]:
        """The number of matching documents in each cluster."""
        matching_documents = self.matches.members if self.matches else self._scope
        return [matching_documents.intersection_cardinality(cluster.members) for cluster in self.clusters]

    @property
    def subgroup_hit_counts(self) -> list[tuple[Subgroup, int]]:
        """Each subgroup, with its number of matching documents."""
        matching_documents = self.matches.members if self.matches else self._scope
        return [
            (subgroup, matching_documents.intersection_cardinality(subgroup.members))
            for cluster in self.clusters
            for subgroup in cluster.subgroups
        ]

    @property
    def highlights(self) -> str | list[str]:
        terms = [term["text"] for term in self.cluster.terms] if self.cluster else []
        return self.list_query.criteria.query or (self.subgroup.terms if self.subgroup else terms)

    @cached_property
    def rows(self) -> Integers:
        order = self.list_query.order
        if order in ("newest", "oldest"):
            return self._sort_by_date(newest=order == "newest")
        direction, _, name = order.partition(":")
        if name:
            fields = open_index(self.marks.reader.collection).fields
            return fields.sort_by_number(name, to_rows(self.members), descending=direction == "highest")
        if self.cluster and order == "misfits":
            return self._restrict_to_members(sort_by_typicality(self.cluster)[::-1])
        if self.matches and self.list_query.criteria.query:
            return self._restrict_to_members(self.matches.rows)
        return (
            self._restrict_to_members(sort_by_typicality(self.cluster))
            if self.cluster
            else to_rows(self.members)
        )

    @cached_property
    def numeric_orders(self) -> list[tuple[str, str]]:
        """The `order` and the label of each direction of each numeric field."""
        names: list[str] = []
        with suppress(ConflictError):  # The index is being rebuilt.
            names = open_index(self.marks.reader.collection).fields.numeric_names[:MAX_ORDER_FIELD_COUNT]
        return [
            (f"{direction}:{name}", f"{direction.capitalize()} {name.replace('_', ' ')}")
            for name in names
            for direction in ("highest", "lowest")
        ]

    def _restrict_to_members(self, ordered: Integers) -> Integers:
        import numpy as np

        if len(ordered) == len(self.members):
            return ordered
        return ordered[np.isin(ordered, to_rows(self.members), kind="table")]

    def _sort_by_date(self, newest: bool) -> Integers:
        """Return the rows sorted by date, with undated documents last in both orders."""
        import numpy as np

        rows = to_rows(self.members)
        days = open_index(self.marks.reader.collection).fields.days[rows].astype(np.int64)
        ranks = np.where(days == 0, 2**30, -days if newest else days)
        ordered: Integers = np.sort(ranks << 32 | rows) & 0xFFFFFFFF
        return ordered

    def find_cluster(self, number: int) -> Cluster | None:
        return next((cluster for cluster in self.clusters if number in cluster.members), None)

    def is_outdated(self) -> bool:
        """Return whether the current marks select other documents than those of `marks_version`."""
        criteria = self.list_query.criteria
        if criteria.marks_version is None or not self.matches:
            return False
        try:
            current = find_matches(self.marks, replace(criteria, marks_version=None), self._scope)
        except ClusteringError:  # The query names a tag that has no documents now.
            return True
        return current.members != self.matches.members


class StepListing(CollectionListing):
    """The documents of `step`, which may be restricted to one of its clusters."""

    def __init__(self, marks: VisibleMarks, step: Step, list_query: ListQuery) -> None:
        super().__init__(marks, list_query)
        self.step = step

    @cached_property
    def clusters(self) -> list[Cluster]:
        return steps.load_clusters(self.step) if self.step.scatter_id else []

    @cached_property
    def cluster(self) -> Cluster | None:
        index = self.list_query.cluster
        return (
            None
            if index is None
            else steps.get_cluster(self.clusters or steps.load_clusters(self.step), index)
        )

    @cached_property
    def step_documents(self) -> BitMap:
        return self.step.members & self.marks.reader.accessible_documents

    @property
    def unfiltered(self) -> BitMap:
        return self.step_documents
