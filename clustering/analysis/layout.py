"""Two-dimensional layout in which similar documents are close together.

A sample of landmarks is positioned by neighbor attraction and negative sampling, as in LargeVis and UMAP.
Every other document is interpolated between its nearest landmarks.
"""

from collections.abc import Callable

import numpy as np

from clustering.corpus import Corpus
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.jit import compile_cached
from clustering.numerics.sampling import group_indices_by_label, sample_by_hash
from clustering.options import Options
from clustering.vectors.matrix import normalize_rows
from clustering.vectors.weighting import TermVectorizer

_MAX_LANDMARK_COUNT = 6000
_MIN_CLUSTER_SAMPLE_SIZE = 20
_DIMENSIONS = 48
_NEIGHBOR_COUNT = 12
_ANCHOR_COUNT = 5
# Added to the cosine of landmarks in the same cluster, to keep clusters contiguous.
_SAME_CLUSTER_BONUS = 0.15
_MAX_EDGE_UPDATES = 5_000_000
_MAX_EPOCHS = 300
_NEGATIVE_SAMPLE_COUNT = 3
# Attraction to the origin in x and y. Bounds disconnected components and gives a landscape aspect ratio.
_GRAVITY = (0.004, 0.014)
_BLOCK_SIZE = 1000
_DENSITY_SAMPLE_SIZE = 200


def sample_by_cluster(hashes: Integers, labels: Integers, sample_size: int) -> Integers:
    """Return about `sample_size` positions in hash order: a minimum per cluster, the rest proportional.

    `hashes` and `labels` have shape (n_rows,).
    """
    sizes = np.bincount(labels)
    min_quotas = np.minimum(sizes, _MIN_CLUSTER_SAMPLE_SIZE)
    spare_count, remaining_sizes = max(0, sample_size - min_quotas.sum()), sizes - min_quotas
    quotas = min_quotas + remaining_sizes * spare_count // max(remaining_sizes.sum(), spare_count, 1)
    selected = np.concatenate(
        [
            group[sample_by_hash(hashes[group], quota, distinct=False)]
            for group, quota in zip(group_indices_by_label(labels), quotas.tolist(), strict=True)
        ]
    )
    ordered: Integers = selected[np.argsort(hashes[selected], kind="stable")]
    return ordered


def compute_layout(
    corpus: Corpus, rows: Integers, labels: Integers, embeddings: Floats | None = None
) -> Floats:
    """Return positions in the unit square, shape (n_rows, 2), with the principal axis horizontal.

    `labels` are the clusters of `rows`. `embeddings`, shape (n_documents, n_dimensions), replaces the term
    vectors of `corpus`.
    """
    if len(rows) < 2:
        return np.full((len(rows), 2), 0.5, np.float32)
    order = np.argsort(corpus.hashes[rows], kind="stable")
    rows, labels, rng = rows[order], labels[order], np.random.default_rng(0)
    landmarks = sample_by_cluster(corpus.hashes[rows], labels, _MAX_LANDMARK_COUNT)
    vectors = _reduce_dimensions(
        _create_vector_reader(corpus, rows[landmarks], embeddings), rows, landmarks, rng
    )
    landmark_positions = _position_landmarks(vectors[landmarks], labels[landmarks], rng)
    positions = np.empty((len(rows), 2), np.float32)
    for members, cluster_landmarks in zip(
        group_indices_by_label(labels), group_indices_by_label(labels[landmarks]), strict=True
    ):
        positions[members] = _interpolate_positions(
            vectors[members],
            vectors[landmarks[cluster_landmarks]],
            landmark_positions[cluster_landmarks],
            rng,
        )
    positions[landmarks] = landmark_positions
    return _scale_to_unit_square(positions)[np.argsort(order)]


def find_density_peak(positions: Floats) -> tuple[float, float]:
    """Return the (x, y) of highest density among `positions`, shape (n_points, 2).

    Unlike the mean, it does not fall between two separate modes.
    """
    sample = positions[:: len(positions) // _DENSITY_SAMPLE_SIZE + 1].astype(np.float64)
    squared_distances = np.square(sample[:, None] - sample).sum(axis=2)
    weights = np.exp(-squared_distances / (np.median(squared_distances) / 2 + 1e-12))
    x, y = np.average(sample, axis=0, weights=weights[weights.sum(axis=1).argmax()])
    return float(x), float(y)


def _create_vector_reader(
    corpus: Corpus, landmarks: Integers, embeddings: Floats | None
) -> Callable[[Integers], Sparse]:
    """Return a function from corpus rows to their vectors."""
    if embeddings is not None:
        center = embeddings[landmarks].mean(axis=0, dtype=np.float32)
        return lambda rows: embeddings[rows] - center
    vectorizer = TermVectorizer.fit(corpus.counts, landmarks, Options(), min_document_frequency=2)
    return lambda rows: vectorizer.transform(corpus.counts, rows).stored


def _reduce_dimensions(
    read_vectors: Callable[[Integers], Sparse], rows: Integers, landmarks: Integers, rng: np.random.Generator
) -> Floats:
    """Return unit vectors in the leading singular subspace of the landmarks, by subspace iteration."""
    matrix = read_vectors(rows[landmarks])
    basis = rng.standard_normal((len(landmarks), min(_DIMENSIONS, len(landmarks))), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(matrix @ (matrix.T @ basis))[0]
    directions = matrix.T @ basis
    reduced = np.vstack(
        [
            read_vectors(rows[start : start + _BLOCK_SIZE]) @ directions
            for start in range(0, len(rows), _BLOCK_SIZE)
        ]
    )
    # Noise separates documents that share no term with any landmark.
    return normalize_rows(reduced + 1e-4 * (rng.random(reduced.shape, np.float32) - 0.5))


def _position_landmarks(vectors: Floats, labels: Integers, rng: np.random.Generator) -> Floats:
    neighbors = []
    for start in range(0, len(vectors), _BLOCK_SIZE):
        block = slice(start, start + _BLOCK_SIZE)
        similarities = vectors[block] @ vectors.T + np.float32(_SAME_CLUSTER_BONUS) * (
            labels[block, None] == labels
        )
        np.fill_diagonal(similarities[:, start:], -np.inf)
        neighbors.append(_find_top_columns(similarities, min(_NEIGHBOR_COUNT, max(1, len(vectors) // 4))))
    graph = np.vstack(neighbors)
    centers = np.array(
        [vectors[group].sum(axis=0) / max(1, len(group)) for group in group_indices_by_label(labels)]
    )
    landmark_positions = _project_to_principal_plane(centers[labels] + 0.2 * vectors)
    landmark_positions = landmark_positions * 6 / (landmark_positions.std(axis=0) + 1e-9) + rng.normal(
        0, 0.1, landmark_positions.shape
    )
    optimized: Floats = landmark_positions.astype(np.float32)
    _optimize_positions(optimized, graph, min(_MAX_EPOCHS, _MAX_EDGE_UPDATES // graph.size))
    return optimized


def _interpolate_positions(
    vectors: Floats, landmarks: Floats, landmark_positions: Floats, rng: np.random.Generator
) -> Floats:
    """Return each vector's position as a weighted mean of its nearest landmarks."""
    positions = np.empty((len(vectors), 2), np.float32)
    for start in range(0, len(vectors), _BLOCK_SIZE):
        similarities = vectors[start : start + _BLOCK_SIZE] @ landmarks.T
        anchors = landmark_positions[_find_top_columns(similarities, min(_ANCHOR_COUNT, len(landmarks)))]
        # Downweight distant anchors, or a document could land between two unrelated regions.
        squared_distances = np.square(anchors - anchors[:, :1]).sum(axis=2, keepdims=True)
        weights = (0.2 + rng.random(squared_distances.shape)) / (1 + squared_distances)
        positions[start : start + _BLOCK_SIZE] = (weights * anchors).sum(axis=1) / weights.sum(axis=1)
    return positions + rng.normal(0, 0.15, positions.shape)


def _project_to_principal_plane(points: Floats) -> Floats:
    centered = points - points.mean(axis=0)
    plane: Floats = centered @ np.linalg.eigh(centered.T @ centered)[1][:, :-3:-1]
    return plane


def _scale_to_unit_square(positions: Floats) -> Floats:
    rotated = _project_to_principal_plane(positions)
    low, high = rotated.min(axis=0), rotated.max(axis=0)
    scaled: Floats = 0.5 + (rotated - (low + high) / 2) / max((high - low).max(), 1e-9)
    return scaled.clip(0, 1)


@compile_cached
def _find_top_columns(values: Floats, top_count: int) -> Integers:
    """Return the column indices of the `top_count` largest `values` in each row, largest first."""
    columns = np.zeros((len(values), top_count), np.int32)
    top_values = np.empty(top_count, np.float32)
    for row in range(len(values)):
        top_values[:] = -np.inf
        for column in range(values.shape[1]):
            value, rank = values[row, column], top_count - 1
            if value > top_values[rank]:
                while rank and value > top_values[rank - 1]:
                    top_values[rank], columns[row, rank] = top_values[rank - 1], columns[row, rank - 1]
                    rank -= 1
                top_values[rank], columns[row, rank] = value, column
    return columns


@compile_cached
def _optimize_positions(positions: Floats, neighbors: Integers, epoch_count: int) -> None:
    """Run SGD on -log q for neighbors and -log(1 - q) for random pairs, where q = 1 / (1 + d²)."""
    point_count, rng_state = len(positions), 1
    for epoch in range(epoch_count):
        learning_rate = 1 - epoch / epoch_count
        for rank in range(neighbors.shape[1]):
            step_size = learning_rate / (1 + rank / 2)
            for point in range(point_count):
                other = neighbors[point, rank]
                x, y = positions[point, 0], positions[point, 1]
                dx, dy = x - positions[other, 0], y - positions[other, 1]
                force = step_size / (1 + dx * dx + dy * dy)
                positions[other, 0] += force * dx
                positions[other, 1] += force * dy
                shift_x, shift_y = -force * dx, -force * dy
                for _ in range(_NEGATIVE_SAMPLE_COUNT):
                    rng_state = (rng_state * 1664525 + 1013904223) & 0xFFFFFFFF
                    other = (rng_state * point_count) >> 32
                    dx, dy = x - positions[other, 0], y - positions[other, 1]
                    squared = dx * dx + dy * dy
                    force = 4 * step_size / ((0.1 + squared) * (1 + squared))
                    shift_x, shift_y = shift_x + force * dx, shift_y + force * dy
                positions[point, 0] = x + shift_x - _GRAVITY[0] * step_size * x
                positions[point, 1] = y + shift_y - _GRAVITY[1] * step_size * y
