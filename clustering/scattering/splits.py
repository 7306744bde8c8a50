"""Binary trees over the clusters of a scatter, with the words that distinguish each side of a split."""

import numpy as np

from clustering.corpus import Corpus
from clustering.methods.merging import GramClusters, compute_benefit_change, iterate_merges
from clustering.methods.pddp import Node
from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.sampling import sample_each_cluster
from clustering.options import Options
from clustering.scattering.results import Scatter, Split
from clustering.vectors.matrix import normalize_rows
from clustering.vectors.weighting import TermVectorizer

_WORDS_PER_SIDE = 6
_CENTROID_SAMPLE_SIZE = 1000


def cluster_tree(corpus: Corpus, result: Scatter) -> Split | None:
    """Return a binary tree over the clusters of `result`, or None if fewer than two have terms.

    The tree is the PDDP hyperplanes if `result` has them, and otherwise an agglomeration of the centroids.
    """
    nonempty_clusters = [index for index, cluster in enumerate(result.clusters) if not cluster.wordless]
    if result.splits or len(nonempty_clusters) < 2:
        return result.splits
    vectorizer, sums = estimate_cluster_sums(corpus, result.rows, result.assignments)
    sums = sums[nonempty_clusters]
    branches: list[Split | int] = list(nonempty_clusters)
    for kept, absorbed, _ in iterate_merges(GramClusters(sums @ sums.T, compute_benefit_change)):
        left, right = normalize_rows(sums[[kept, absorbed]])
        branches[kept] = root = _create_split(
            corpus, vectorizer.terms, right - left, branches[kept], branches[absorbed]
        )
        sums[kept] += sums[absorbed]
    return root


def build_hyperplane_splits(
    corpus: Corpus, terms: Integers, tree: Node, leaf_labels: Integers
) -> Split | None:
    """Convert the PDDP `tree` to splits, or return None for a single leaf.

    `terms` is the corpus term of each axis, and `leaf_labels` the cluster index of each leaf from the left.
    """
    branches: dict[Node, Split | int] = dict(zip(tree.get_leaves(), leaf_labels.tolist(), strict=True))
    root = None
    for node in reversed(list(tree.walk())):
        if node.leftchild and node.rightchild and node.leftvec is not None:
            left, right = branches[node.leftchild], branches[node.rightchild]
            branches[node] = root = _create_split(corpus, terms, node.leftvec, left, right)
    return root


def estimate_cluster_sums(corpus: Corpus, rows: Integers, labels: Integers) -> tuple[TermVectorizer, Floats]:
    """Return a vectorizer and each cluster's estimated vector sum, shape (n_clusters, n_axes).

    `rows` and `labels` have shape (n_rows,). Every cluster is sampled, regardless of its size.
    """
    sizes = np.bincount(labels)
    sample = np.concatenate(sample_each_cluster(labels, sizes, corpus.hashes[rows], _CENTROID_SAMPLE_SIZE))
    vectorizer = TermVectorizer.fit(corpus.counts, rows[sample], Options())
    sums = vectorizer.transform(corpus.counts, rows[sample]).sum_by_label(labels[sample], len(sizes))
    sums *= (sizes / np.bincount(labels[sample]))[:, None]
    return vectorizer, sums


def _create_split(
    corpus: Corpus, terms: Integers, normal: Floats, left: Split | int, right: Split | int
) -> Split:
    def get_top_words(weights: Floats) -> tuple[str, ...]:
        top_axes = np.argsort(-weights, kind="stable")[:_WORDS_PER_SIDE]
        return tuple(corpus.get_spellings(terms[top_axes[weights[top_axes] > 1e-9]]))

    return Split(left, right, get_top_words(-normal), get_top_words(normal))
