"""Agreement between clusters and known classes."""

import numpy as np
from numpy.typing import ArrayLike

from clustering.errors import ClusteringError


def entropy(classes: ArrayLike, assignments: ArrayLike) -> float:
    """Return the size-weighted mean entropy, in nats, of the classes within each cluster.

    `classes` and `assignments` have shape (n_documents,). The result is 0 if no cluster mixes classes.
    """
    class_codes, cluster_codes = (
        np.unique(np.asarray(labels), return_inverse=True)[1] for labels in (classes, assignments)
    )
    if class_codes.ndim != 1 or class_codes.shape != cluster_codes.shape or not class_codes.size:
        raise ClusteringError(
            "classes and assignments must be nonempty lists of equal length, "
            f"not shapes {class_codes.shape} and {cluster_codes.shape}."
        )
    class_count = class_codes.max() + 1
    cells, cell_counts = np.unique(cluster_codes * class_count + class_codes, return_counts=True)
    return float(
        cell_counts
        @ np.log(np.bincount(cluster_codes)[cells // class_count] / cell_counts)
        / len(class_codes)
    )
