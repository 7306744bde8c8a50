"""The scatter operation: partition documents, sort the clusters by size and label them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clustering.corpus import Corpus
from clustering.errors import ClusteringError
from clustering.methods.merging import compact_labels
from clustering.numerics.array_types import Flags, Floats, Integers
from clustering.options import Options
from clustering.scattering.assignment import assign_clusters
from clustering.scattering.partitioning import ClusterCount, Partition, is_subject_search, partition_rows
from clustering.scattering.remainder import find_remainder
from clustering.scattering.results import Scatter
from clustering.scattering.splits import build_hyperplane_splits, estimate_cluster_sums
from clustering.scattering.summaries import Subdivision, build_result
from clustering.validation import has_terms, validate_cluster_count, validate_integer, validate_rows
from clustering.vectors.matrix import normalize_rows

_MAX_CLUSTER_COUNT = 2500
_MIN_DOMINANT_SHARE, _SUBGROUP_SHARE = 0.3, 0.1
_MIN_MEAN_SUBGROUP_SIZE, _MAX_SUBGROUP_COUNT = 8, 6


def scatter(
    corpus: Corpus,
    clusters: int | str = "auto",
    rows: ArrayLike | None = None,
    *,
    smallest: int = 1,
    vectors: ArrayLike | None = None,
    with_words: bool = True,
    **options: Any,
) -> Scatter:
    """Return a partition of `rows` of `corpus` (default all) into at most `clusters` clusters.

    Clusters are sorted by descending size; documents without terms form an additional last cluster.
    With "auto", clusters follow the subjects: a dominant one has subgroups, and documents that fit none form
    a remainder after the sorted clusters. A cluster with fewer than `smallest` documents is dissolved.

    `vectors`, shape (n_documents, n_dimensions), clusters by embeddings, combined with terms if `with_words`
    is set. `options` are the fields of `Options`.
    """
    settings, cluster_count = Options.from_keywords(options), validate_cluster_count(clusters)
    is_whole_corpus, rows = rows is None, validate_rows(corpus, rows)
    validate_integer(1, smallest, "The smallest size must be")
    if cluster_count != "auto" and min(cluster_count, len(rows)) > _MAX_CLUSTER_COUNT:
        raise ClusteringError(
            f"One scatter makes at most {_MAX_CLUSTER_COUNT:,} clusters, not {cluster_count:,}. "
            "Use build_hierarchy for more."
        )
    selection = slice(None) if is_whole_corpus else rows  # A slice avoids a copy.
    is_nonempty, hashes = has_terms(corpus, selection), corpus.hashes[selection]
    if not is_nonempty.any():
        return describe(corpus, rows, np.zeros(len(rows), np.int64))

    def partition_selection(selected: Flags | Integers | slice, count: ClusterCount) -> Partition:
        if vectors is None:
            return partition_rows(
                corpus.counts, rows[selected], hashes[selected], count, settings, smallest, corpus.languages
            )
        from clustering.scattering.semantic import partition_by_vectors

        return partition_by_vectors(corpus, rows[selected], vectors, with_words, count, settings, smallest)

    selected = slice(None) if is_nonempty.all() else is_nonempty
    partition = partition_selection(selected, cluster_count)
    follows_subjects = is_subject_search(cluster_count, settings)
    sizes = np.bincount(partition.labels)
    remainder_positions: Integers = np.zeros(0, np.intp)
    if follows_subjects:
        remainder_positions = find_remainder(
            partition.labels, sizes, partition.fit, hashes[selected], smallest
        )
        sizes -= np.bincount(partition.labels[remainder_positions], minlength=len(sizes))
    ranks, subject_count = _rank_by_size(sizes), int(np.count_nonzero(sizes))
    remainder = subject_count if len(remainder_positions) else None
    assignments, fit = ranks.take(partition.labels), partition.fit
    assignments[remainder_positions] = subject_count
    if not isinstance(selected, slice):
        assignments = _expand_values(assignments, selected, subject_count + (remainder is not None))
        fit = _expand_values(fit, selected, 0)

    subdivisions = []
    for cluster, size in zip(ranks.tolist(), sizes.tolist(), strict=True):
        if follows_subjects and (subgroup_count := _select_subgroup_count(size, len(partition.labels))):
            members = np.flatnonzero(assignments == cluster)
            labels = partition_selection(members, subgroup_count).labels
            subdivisions.append(
                Subdivision(cluster, members, _rank_by_size(np.bincount(labels)).take(labels))
            )
    result = build_result(corpus, rows, hashes, assignments, fit, subdivisions, remainder)
    if (
        partition.tree is None
        or partition.terms is None
        or np.count_nonzero(sizes) < len(partition.tree.get_leaves())
    ):
        return result
    return replace(result, splits=build_hyperplane_splits(corpus, partition.terms, partition.tree, ranks))


def describe(
    corpus: Corpus,
    rows: ArrayLike | None,
    assignments: ArrayLike,
    *,
    subgroup_assignments: ArrayLike | None = None,
    remainder: int | None = None,
) -> Scatter:
    """Return cards, typical rows and fits for an existing partition of `rows` of `corpus`.

    `assignments` and `subgroup_assignments` have shape (n_rows,). Clusters and subgroups keep their order and
    are renumbered without gaps. A cluster has subgroups only if they are two or more and none of its rows
    has -1. `remainder` is the value of `assignments` whose cluster is labelled "Other".
    """
    rows = validate_rows(corpus, rows)
    given_labels = _validate_labels("assignments", assignments, len(rows), minimum=0)
    subgroups = (
        np.full(len(rows), -1)
        if subgroup_assignments is None
        else _validate_labels("subgroup_assignments", subgroup_assignments, len(rows), minimum=-1)
    )
    labels = compact_labels(given_labels)
    if remainder is not None:
        remainder_labels = labels[given_labels == validate_integer(0, remainder, "remainder must be")]
        remainder = int(remainder_labels[0]) if len(remainder_labels) else None
    fit: Floats = np.zeros(len(rows), np.float32)
    if len(rows):
        vectorizer, sums = estimate_cluster_sums(corpus, rows, labels)
        centroids = normalize_rows(sums)
        fit = assign_clusters(vectorizer, corpus.counts, rows, labels, centroids, centroids)
    is_divided = np.bincount(labels, subgroups < 0) == 0
    subdivisions = []
    for cluster in np.flatnonzero(is_divided).tolist():
        members = np.flatnonzero(labels == cluster)
        subdivisions.append(Subdivision(cluster, members, compact_labels(subgroups[members])))
    return build_result(corpus, rows, corpus.hashes[rows], labels, fit, subdivisions, remainder)


def _validate_labels(name: str, labels: ArrayLike, row_count: int, minimum: int) -> Integers:
    array = np.asarray(labels)
    if array.shape != (row_count,) or (
        array.size and (array.dtype.kind not in "iu" or array.min() < minimum)
    ):
        raise ClusteringError(
            f"{name} must have one integer, {minimum} or more, for each of the {row_count} rows, "
            f"not {labels!r:.60}."
        )
    return array.astype(np.int64)


def _expand_values(values: NDArray[Any], is_selected: Flags, fill_value: int) -> NDArray[Any]:
    """Return an array with `values` where `is_selected`, and `fill_value` elsewhere."""
    expanded = np.full(len(is_selected), fill_value, values.dtype)
    expanded[is_selected] = values
    return expanded


def _rank_by_size(sizes: Integers) -> Integers:
    return np.argsort(np.argsort(-sizes, kind="stable"))


def _select_subgroup_count(cluster_size: int, row_count: int) -> int:
    """Return the number of subgroups for a cluster with `cluster_size` of `row_count` rows, or 0."""
    share = cluster_size / row_count
    count = min(round(share / _SUBGROUP_SHARE), cluster_size // _MIN_MEAN_SUBGROUP_SIZE, _MAX_SUBGROUP_COUNT)
    return count if share >= _MIN_DOMINANT_SHARE and count > 1 else 0
