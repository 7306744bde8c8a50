"""Result types of `scatter` and `cluster_tree`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clustering.labels import Card
    from clustering.numerics.array_types import Floats, Integers


@dataclass(frozen=True)
class Subgroup:
    """One part of a large cluster. Its card distinguishes it from the other parts."""

    size: int
    card: Card

    @property
    def label(self) -> str:
        """The label of the subgroup's card."""
        return self.card.label

    @property
    def terms(self) -> list[str]:
        """The distinctive terms of the subgroup's card, best first."""
        return [term.text for term in self.card.terms]


@dataclass(frozen=True)
class Cluster:
    """The summary of one cluster."""

    size: int
    wordless: bool  # True for the cluster of documents without terms.
    typical: tuple[int, ...]  # Corpus rows of distinct content, most typical first.
    card: Card
    is_remainder: bool = False  # True for the cluster of documents that fit no other.
    subgroups: tuple[Subgroup, ...] = ()  # Empty, or two or more that partition the cluster.

    @property
    def label(self) -> str:
        """The label of the cluster's card."""
        return self.card.label

    @property
    def terms(self) -> list[str]:
        """The distinctive terms of the cluster's card, best first."""
        return [term.text for term in self.card.terms]


@dataclass(frozen=True)
class Split:
    """An internal node of a tree over clusters. Each side is a cluster index or another split."""

    left: Split | int
    right: Split | int
    left_words: tuple[str, ...]
    right_words: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Scatter:
    """A partition of corpus rows. Every array has shape (n_rows,).

    `fit` is each row's cosine to its centroid, discounted for long rows. `subgroup_assignments` is each row's
    index in the `subgroups` of its cluster, or -1 if there are none.
    """

    rows: Integers
    assignments: Integers
    fit: Floats
    clusters: tuple[Cluster, ...]
    subgroup_assignments: Integers
    splits: Split | None = None  # The hyperplane tree, for method="pddp" only.

    def members(self, cluster: int, subgroup: int | None = None) -> Integers:
        """Return the corpus rows of the cluster with index `cluster`, or of its subgroup `subgroup`."""
        is_member = self.assignments == cluster
        if subgroup is not None:
            is_member &= self.subgroup_assignments == subgroup
        rows: Integers = self.rows[is_member]
        return rows
