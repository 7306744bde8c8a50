"""A scikit-learn-style estimator for Boley's PDDP on real vectors."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse

from clustering.errors import ClusteringError
from clustering.methods import pddp
from clustering.numerics.array_types import Integers
from clustering.vectors.matrix import Vectors


class PDDP:
    """Principal Direction Divisive Partitioning of the rows of a sparse or dense matrix, as given.

    There are `n_clusters` leaves, unless the rows run out or `stopping_test` ends the splitting first.
    With `n_clusters=None` that test alone decides. Fitting sets `labels_`, `cluster_centers_` of shape
    (clusters, features), `n_features_in_` and `tree_`, the root `Node`.
    """

    def __init__(self, n_clusters: int | None = 8, stopping_test: bool = False) -> None:
        self.n_clusters = n_clusters
        self.stopping_test = stopping_test

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit the tree to `X`, shape (n_samples, n_features), and return self. `y` is ignored."""
        vectors = _validate_matrix(X)
        self._set_fitted_attributes(
            pddp.grow_tree(vectors, self._get_max_leaf_count(), self._uses_stopping_test()), len(vectors)
        )
        return self

    def fit_predict(self, X: Any, y: object = None) -> Integers:
        """Fit the tree to `X`, shape (n_samples, n_features), and return the labels, shape (n_samples,)."""
        return self.fit(X).labels_

    def predict(self, X: Any) -> Integers:
        """Return the leaf label of each row of `X`, shape (n_samples, n_features)."""
        vectors = _validate_matrix(X)
        if vectors.stored.shape[1] != len(self._get_fitted_tree().centroid):
            raise ClusteringError(
                f"The rows have {vectors.stored.shape[1]} features, but the model has {self.n_features_in_}."
            )
        return pddp.classify_rows(self.tree_, vectors)

    def update(self, X: Any, scale: float = 1.0) -> Self:
        """Refit on the new rows `X` and the tree's centroids times `scale` (section 6.2), and return self.

        `X` may have additional trailing columns.
        """
        vectors = _validate_matrix(X)
        if vectors.stored.shape[1] < len(self._get_fitted_tree().centroid):
            raise ClusteringError(
                f"X has {vectors.stored.shape[1]} features, but needs at least {self.n_features_in_}."
            )
        self._set_fitted_attributes(
            pddp.regrow_tree(
                self.tree_, vectors, self._get_max_leaf_count(), scale, self._uses_stopping_test()
            ),
            len(vectors),
        )
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor parameters by name. `deep` is ignored."""
        return {"n_clusters": self.n_clusters, "stopping_test": self.stopping_test}

    def set_params(self, **params: Any) -> Self:
        """Set the constructor parameters in `params` and return self."""
        if unknown := set(params) - set(self.get_params()):
            raise ClusteringError(f"PDDP has no parameter {min(unknown)}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        return f"PDDP(n_clusters={self.n_clusters!r}, stopping_test={self.stopping_test!r})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags  # Only scikit-learn calls this.

        return Tags("clusterer", TargetTags(required=False), input_tags=InputTags(sparse=True))

    def _get_max_leaf_count(self) -> int:
        if self.n_clusters is None:
            return np.iinfo(np.int64).max
        if not isinstance(self.n_clusters, Integral) or self.n_clusters < 1:
            raise ClusteringError(f"n_clusters must be a whole number, 1 or more, not {self.n_clusters!r}.")
        return int(self.n_clusters)

    def _uses_stopping_test(self) -> bool:
        return self.stopping_test or self.n_clusters is None

    def _get_fitted_tree(self) -> pddp.Node:
        if not hasattr(self, "tree_"):
            raise ClusteringError("This PDDP is not fitted yet: call fit first.")
        return self.tree_

    def _set_fitted_attributes(self, tree: pddp.Node, row_count: int) -> None:
        self.tree_: pddp.Node = tree
        self.labels_ = tree.get_labels()[:row_count]
        self.cluster_centers_ = np.array([leaf.centroid for leaf in tree.get_leaves()])
        self.n_features_in_ = len(tree.centroid)


def _validate_matrix(rows: Any) -> Vectors:
    try:
        matrix = sparse.csr_array(rows) if sparse.issparse(rows) else np.asarray(rows)
        matrix = matrix.astype(np.float64, casting="unsafe" if matrix.dtype == object else "same_kind")
    except (TypeError, ValueError) as error:
        raise ClusteringError(f"X must be a matrix of real numbers, not {rows!r:.60}.") from error
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ClusteringError(
            f"Expected a matrix with at least one row and column, not shape {matrix.shape}."
        )
    if not np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        raise ClusteringError(f"X, with shape {matrix.shape}, contains NaN or infinity.")
    if not isinstance(matrix, np.ndarray):
        matrix.sum_duplicates()
    return Vectors(matrix)
