"""Selection of the documents that fit no cluster."""

import numpy as np

from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.sampling import sample_each_cluster

_MIN_RELATIVE_FIT = 0.3
_MAX_SHARE = 0.15
_MEDIAN_SAMPLE_SIZE = 2000


def find_remainder(
    labels: Integers, sizes: Integers, fit: Floats, hashes: Integers, min_cluster_size: int
) -> Integers:
    """Return the positions of the rows with a `fit` far below the median of their cluster.

    They exceed `_MAX_SHARE` of the rows only if more than that have no similarity to their cluster at all.
    Neither they nor any cluster's other rows are fewer than `min_cluster_size`. `sizes` has shape
    (n_clusters,), and the other arrays (n_rows,).
    """
    medians = np.zeros(len(sizes), fit.dtype)
    for label, sample in enumerate(sample_each_cluster(labels, sizes, hashes, _MEDIAN_SAMPLE_SIZE)):
        if len(positive := fit[sample][fit[sample] > 0]):
            medians[label] = np.median(positive)
    positions = np.flatnonzero(fit < (_MIN_RELATIVE_FIT * medians).take(labels))
    if len(positions) > (max_count := int(_MAX_SHARE * (len(fit) - 1))):
        relative_fit = fit[positions] / medians[labels[positions]]
        limit = np.partition(relative_fit, max_count)[max_count]
        positions = positions[(relative_fit < limit) | (relative_fit == 0)]
    remaining_sizes = sizes - np.bincount(labels[positions], minlength=len(sizes))
    positions = positions[remaining_sizes[labels[positions]] >= min_cluster_size]
    return positions if len(positions) >= min_cluster_size else positions[:0]
