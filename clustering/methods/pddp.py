"""Principal Direction Divisive Partitioning exactly as in Boley (1998): Tables 1, 2 and 8."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustering.methods.lanczos import compute_leading_eigenvector
from clustering.numerics.array_types import Floats, Integers
from clustering.vectors.matrix import Vectors

_MAX_LANCZOS_STEPS = 200
_TOLERANCE = 1e-8


@dataclass(eq=False)
class Node:
    """A tree node with the fields of Table 1. A leaf has no singular triplet."""

    indices: Integers
    centroid: Floats
    scat: float  # The Frobenius norm of the centred rows.
    sval: float | None = None
    leftvec: Floats | None = None
    rightvec: Floats | None = None
    leftchild: Node | None = None
    rightchild: Node | None = None

    def walk(self) -> Iterator[Node]:
        """Yield this node and its descendants in preorder."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            if node.leftchild and node.rightchild:
                stack += [node.rightchild, node.leftchild]

    def get_leaves(self) -> list[Node]:
        """Return the leaves from left to right."""
        return [node for node in self.walk() if node.leftchild is None]

    def get_labels(self) -> Integers:
        """Return the leaf index, from the left, of each training row of this root, shape (n_rows,)."""
        labels = np.empty(len(self.indices), np.int64)
        for label, leaf in enumerate(self.get_leaves()):
            labels[leaf.indices] = label
        return labels


def grow_tree(vectors: Vectors, max_leaf_count: int, stopping_test: bool = False) -> Node:
    """Return the root of a tree over `vectors` (Table 2).

    The leaf with the largest scatter is split until there are `max_leaf_count` leaves, none can be split, or
    `stopping_test` is enabled and met.
    """
    root = _create_node(vectors, np.arange(len(vectors)))
    candidates = [root]
    leaf_count, centroid_sum, squared_norm_sum = 1, root.centroid.copy(), root.centroid @ root.centroid
    while candidates and leaf_count < max_leaf_count:
        node = max(candidates, key=lambda candidate: candidate.scat)
        # The squared scatter of the leaf centroids.
        if stopping_test and node.scat**2 < squared_norm_sum - centroid_sum @ centroid_sum / leaf_count:
            break
        candidates.remove(node)
        if children := _split_node(node, vectors):
            candidates += children
            leaf_count += 1
            for sign, changed_node in ((-1, node), (1, children[0]), (1, children[1])):
                centroid_sum += sign * changed_node.centroid
                squared_norm_sum += sign * (changed_node.centroid @ changed_node.centroid)
    return root


def classify_rows(root: Node, vectors: Vectors) -> Integers:
    """Return the leaf index of each row of `vectors` under the hyperplanes of `root` (Table 8)."""
    labels, leaf_count = np.empty(len(vectors), np.int64), 0
    indices_by_node = {root: np.arange(len(vectors))}
    for node in root.walk():
        indices = indices_by_node.pop(node)
        if node.leftchild and node.rightchild and node.leftvec is not None:
            is_right = vectors.take(indices).project_rows(node.centroid, node.leftvec) > 0
            indices_by_node[node.leftchild], indices_by_node[node.rightchild] = (
                indices[~is_right],
                indices[is_right],
            )
        else:
            labels[indices] = leaf_count
            leaf_count += 1
    return labels


def regrow_tree(
    root: Node, vectors: Vectors, max_leaf_count: int, scale: float = 1.0, stopping_test: bool = False
) -> Node:
    """Return a tree grown on `vectors` followed by the centroids of `root` times `scale` (section 6.2).

    Columns of `vectors` beyond those of `root` are new terms.
    """
    centroids = scale * np.array([node.centroid for node in root.walk()])
    padded = np.pad(centroids, ((0, 0), (0, vectors.stored.shape[1] - centroids.shape[1])))
    return grow_tree(vectors.append_rows(padded), max_leaf_count, stopping_test)


def _create_node(vectors: Vectors, indices: Integers) -> Node:
    rows = vectors.take(indices)
    centroid = rows.combine_rows(np.ones(len(rows))) / len(rows)
    return Node(indices, centroid, rows.compute_scatter(centroid))


def _split_node(node: Node, vectors: Vectors) -> list[Node]:
    rows = vectors.take(node.indices)
    # Projecting on a fixed direction makes the start vector independent of row order.
    start = rows.project_rows(node.centroid, np.random.default_rng(0).standard_normal(len(node.centroid)))
    if start.min() == start.max():
        return []
    shifted = rows.center_if_dense(node.centroid)
    eigenvector = compute_leading_eigenvector(
        lambda v: shifted.multiply(shifted.combine_rows(v)), start, _MAX_LANCZOS_STEPS, _TOLERANCE
    )
    direction = shifted.combine_rows(eigenvector)
    if not direction.any():
        return []
    direction /= np.linalg.norm(direction) * np.sign(direction[np.abs(direction).argmax()])
    projections = rows.project_rows(node.centroid, direction)
    is_right = projections > 0
    if is_right.all() or not is_right.any():
        return []
    node.sval = float(np.linalg.norm(projections))
    node.leftvec, node.rightvec = direction, projections / node.sval
    node.leftchild, node.rightchild = (
        _create_node(vectors, node.indices[~is_right]),
        _create_node(vectors, node.indices[is_right]),
    )
    return [node.leftchild, node.rightchild]
