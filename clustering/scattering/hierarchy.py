"""Recursive clustering into a tree with catalogue-style headings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clustering.corpus import Corpus
from clustering.labels import SAMPLE_SIZE, Card
from clustering.labels.headings import HeadingCandidate, choose_headings, find_heading_candidates
from clustering.methods.merging import compact_labels
from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.sampling import find_most_typical, group_indices_by_label, sample_by_hash
from clustering.options import Options
from clustering.scattering.grouping import compute_fragmentation, find_natural_groups, group_clusters
from clustering.scattering.partitioning import ClusterCount, Partition, partition_rows
from clustering.scattering.results import Cluster
from clustering.scattering.scatter import describe
from clustering.scattering.splits import estimate_cluster_sums
from clustering.validation import has_terms, validate_cluster_count, validate_integer, validate_rows

_TYPICAL_ROW_COUNT = 12
# The top two levels are built bottom-up only for these breadths and this mean cluster size.
_BOTTOM_UP_BREADTHS, _MIN_BOTTOM_UP_CLUSTER_SIZE = range(4, 17), 100
# Fraction of the breadth² second-level slots used. The slack lets similar clusters share a parent.
_SECOND_LEVEL_FILL_RATIO = 0.8
_MAX_FRAGMENTATION = 0.25
# With an automatic breadth: a second level that leaves this share in one leaf is built bottom-up instead.
_MAX_LEAF_SHARE, _MIN_AUTO_BOTTOM_UP_ROW_COUNT = 1 / 3, 5000
_FINE_COUNT_FACTOR, _MAX_FINE_COUNT = 0.27, 80  # The factor multiplies the square root of the row count.


@dataclass(frozen=True, eq=False)
class Branch:
    """A cluster and its `children`, which partition its `rows`. It never has exactly one child."""

    cluster: Cluster
    rows: Integers
    children: tuple[Branch, ...]

    def walk(self, level: int = 0) -> Iterator[tuple[int, Branch]]:
        """Yield (level, branch) for this branch and its descendants in preorder, starting at `level`."""
        yield level, self
        for child in self.children:
            yield from child.walk(level + 1)


def build_hierarchy(
    corpus: Corpus,
    breadth: int | str = 8,
    depth: int = 3,
    smallest: int = 20,
    rows: ArrayLike | None = None,
    progress: Callable[[int, int], None] | None = None,
    *,
    vectors: ArrayLike | None = None,
    with_words: bool = True,
    **options: Any,
) -> tuple[Branch, ...]:
    """Return the top-level branches of a tree over `rows` of `corpus` (default all).

    The tree has at most `depth` levels and `breadth` children per branch, or with "auto" one child per
    subject, as in `scatter`. Every branch has at least `smallest` documents, except a sole top-level branch
    or the last one, for documents without terms. `progress(done, total)` receives the number of documents
    assigned to leaves. `vectors` and `with_words` are as in `scatter`. `options` are the fields of `Options`.
    """
    all_rows, done_count = validate_rows(corpus, rows), 0
    validate_integer(1, depth, "The depth must be")
    validate_integer(1, smallest, "The smallest size must be")

    def report_leaf_rows(row_count: int) -> None:
        nonlocal done_count
        done_count += row_count
        if progress:
            progress(done_count, len(all_rows))

    builder = _HierarchyBuilder(
        corpus,
        validate_cluster_count(breadth),
        smallest,
        Options.from_keywords(options),
        report_leaf_rows,
        vectors,
        with_words,
    )
    is_nonempty = has_terms(corpus, all_rows)
    roots = builder.build_branches(all_rows[is_nonempty], depth) if is_nonempty.any() else ()
    if len(rows_without_terms := all_rows[~is_nonempty]):
        report_leaf_rows(len(rows_without_terms))
        roots += (
            Branch(
                describe(corpus, rows_without_terms, np.zeros_like(rows_without_terms)).clusters[0],
                rows_without_terms,
                (),
            ),
        )
    return roots


@dataclass
class _PendingBranch:
    rows: Integers
    fit: Floats
    heading: HeadingCandidate = field(init=False)
    card: Card = field(init=False)
    children: list[_PendingBranch] = field(default_factory=list)


@dataclass
class _HierarchyBuilder:
    corpus: Corpus
    breadth: ClusterCount
    min_cluster_size: int
    options: Options
    report_leaf_rows: Callable[[int], None]
    vectors: ArrayLike | None
    with_words: bool
    used_headings: set[frozenset[str]] = field(default_factory=set)

    def build_branches(self, rows: Integers, depth: int) -> tuple[Branch, ...]:
        coarse = self._partition_rows(rows, self.breadth)
        fine = self._find_fine_partition(rows, coarse) if depth > 1 else None
        roots = (
            self._build_bottom_up(rows, fine)
            if fine
            else self._label_branches(_create_pending_branches(rows, coarse))
        )
        return tuple(self._build_branch(root, depth - 1) for root in roots)

    def _find_fine_partition(self, rows: Integers, coarse: Partition) -> Partition | None:
        """Return a direct second-level partition if `coarse` is a poor first level, otherwise None.

        Within a single discipline, a coarse partition follows style and period as much as topic, or it
        finds one subject that holds most of the rows.
        """
        if self.options != Options():
            return None
        if self.breadth == "auto":
            cluster_count = min(round(_FINE_COUNT_FACTOR * len(rows) ** 0.5), _MAX_FINE_COUNT)
            return (
                self._partition_rows(rows, cluster_count) if self._has_dominant_leaf(rows, coarse) else None
            )
        if self.breadth not in _BOTTOM_UP_BREADTHS:
            return None
        cluster_count = round(_SECOND_LEVEL_FILL_RATIO * self.breadth**2)
        if len(rows) < cluster_count * max(_MIN_BOTTOM_UP_CLUSTER_SIZE, self.min_cluster_size):
            return None
        fine = self._partition_rows(rows, cluster_count)
        return fine if compute_fragmentation(coarse.labels, fine.labels) > _MAX_FRAGMENTATION else None

    def _has_dominant_leaf(self, rows: Integers, coarse: Partition) -> bool:
        """Return whether dividing the largest cluster of `coarse` leaves too many of `rows` in one part."""
        largest, max_size = (
            rows[coarse.labels == np.bincount(coarse.labels).argmax()],
            _MAX_LEAF_SHARE * len(rows),
        )
        if (
            len(rows) < max(_MIN_AUTO_BOTTOM_UP_ROW_COUNT, _MAX_FINE_COUNT * self.min_cluster_size)
            or len(largest) <= max_size
        ):
            return False
        return bool(np.bincount(self._partition_rows(largest, "auto").labels).max() > max_size)

    def _build_bottom_up(self, rows: Integers, fine: Partition) -> list[_PendingBranch]:
        branches = self._attach_heading_candidates(_create_pending_branches(rows, fine))
        labels = np.repeat(np.arange(len(branches)), [len(branch.rows) for branch in branches])
        _, sums = estimate_cluster_sums(
            self.corpus, np.concatenate([branch.rows for branch in branches]), labels
        )
        groups = (
            find_natural_groups(sums)
            if self.breadth == "auto"
            else group_clusters(sums, self.breadth, self.breadth)
        )
        roots = [
            _merge_branches([branches[index] for index in siblings])
            for siblings in group_indices_by_label(groups)
        ]
        for root in self._attach_heading_candidates(roots):
            root.heading = root.heading.add_composite_name([branch.heading for branch in root.children])
        self._assign_cards(roots)
        self._assign_cards([branch for root in roots for branch in root.children])
        return _sort_by_size(roots)

    def _partition_rows(self, rows: Integers, cluster_count: ClusterCount) -> Partition:
        if self.vectors is not None:
            from clustering.scattering.semantic import partition_by_vectors

            return partition_by_vectors(
                self.corpus,
                rows,
                self.vectors,
                self.with_words,
                cluster_count,
                self.options,
                self.min_cluster_size,
            )
        return partition_rows(
            self.corpus.counts,
            rows,
            self.corpus.hashes[rows],
            cluster_count,
            self.options,
            self.min_cluster_size,
            self.corpus.languages,
        )

    def _label_branches(self, branches: list[_PendingBranch]) -> list[_PendingBranch]:
        self._assign_cards(self._attach_heading_candidates(branches))
        return branches

    def _attach_heading_candidates(self, branches: list[_PendingBranch]) -> list[_PendingBranch]:
        hashes = self.corpus.hashes
        samples = [
            member.rows[sample_by_hash(hashes[member.rows], SAMPLE_SIZE, distinct=False)]
            for member in branches
        ]
        headings = find_heading_candidates(self.corpus, samples, [len(branch.rows) for branch in branches])
        for branch, heading in zip(branches, headings, strict=True):
            branch.heading = heading
        return branches

    def _assign_cards(self, branches: list[_PendingBranch]) -> None:
        for branch, card in zip(
            branches,
            choose_headings([branch.heading for branch in branches], self.used_headings),
            strict=True,
        ):
            branch.card = card

    def _build_branch(self, branch: _PendingBranch, remaining_depth: int) -> Branch:
        children, row_count = branch.children, len(branch.rows)
        if not children and remaining_depth and row_count >= 2 * self.min_cluster_size:
            subclusters = _create_pending_branches(
                branch.rows, self._partition_rows(branch.rows, self.breadth)
            )
            children = self._label_branches(subclusters) if len(subclusters) > 1 else []
        if not children:
            self.report_leaf_rows(row_count)
        (typical,) = find_most_typical(
            np.zeros(row_count, np.int64), 1, branch.fit, self.corpus.hashes[branch.rows], _TYPICAL_ROW_COUNT
        )
        cluster = Cluster(row_count, False, tuple(branch.rows[typical].tolist()), branch.card)
        return Branch(
            cluster, branch.rows, tuple(self._build_branch(child, remaining_depth - 1) for child in children)
        )


def _create_pending_branches(rows: Integers, partition: Partition) -> list[_PendingBranch]:
    return _sort_by_size(
        [
            _PendingBranch(rows[positions], partition.fit[positions])
            for positions in group_indices_by_label(compact_labels(partition.labels))
        ]
    )


def _sort_by_size(branches: list[_PendingBranch]) -> list[_PendingBranch]:
    return sorted(branches, key=lambda branch: -len(branch.rows))


def _merge_branches(siblings: list[_PendingBranch]) -> _PendingBranch:
    rows, fit = (
        np.concatenate([branch.rows for branch in siblings]),
        np.concatenate([branch.fit for branch in siblings]),
    )
    return _PendingBranch(rows, fit, children=siblings if len(siblings) > 1 else [])
