"""Assignment of rows to clusters in one pass over the counts, without materializing their vectors."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays, prefetch_row
from clustering.numerics.sampling import sample_by_hash
from clustering.numerics.simd import (
    LANES,
    add_product,
    allocate_aligned_zeros,
    broadcast_lanes,
    find_largest_lane,
    get_lane,
    load_lanes,
    pack_pairs,
    round_up_to_lanes,
    select_where_positive,
    unpack_first,
    unpack_second,
)
from clustering.numerics.threads import run_on_row_slices
from clustering.options import Options
from clustering.vectors.matrix import Vectors
from clustering.vectors.weighting import TermVectorizer, compute_term_weight, count_document_frequencies

_BATCH_SIZE = 20_000
_LONG_ROW_FACTOR = 2  # Multiple of the mean number of distinct terms.
_REFERENCE_ROWS_PER_UNASSIGNED = 200


def assign_clusters(
    vectorizer: TermVectorizer,
    counts: Sparse,
    rows: Integers,
    labels: Integers,
    centroids: Floats,
    directions: Floats,
    biases: Floats | None = None,
) -> Floats:
    """Assign unlabeled `rows` of `counts` and return each row's cosine to its centroid, shape (n_rows,).

    Each -1 in `labels` is replaced in place by the row of `directions` with the largest dot product plus
    `biases`, among those that share a term with it. `directions` and the unit `centroids` have shape
    (n_clusters, n_axes). Cosines of long rows are discounted, and those of newly assigned rows are
    within 0.4% of the exact ones.
    """
    if biases is None:
        biases = np.zeros(len(centroids), np.float32)
    fit = np.zeros(len(rows), np.float32)
    if vectorizer.options.weighting != "nfc":
        assign_rows = partial(
            _assign_rows,
            get_csr_arrays(counts),
            vectorizer.axes,
            *vectorizer.compute_axis_weights(),
            vectorizer.is_sublinear,
            np.pad(centroids.astype(np.float32, order="C", copy=False), ((0, 0), (0, 1))),
            _pack_table(directions, centroids),
            np.pad(biases, (0, round_up_to_lanes(len(biases)) - len(biases))),
        )
        run_on_row_slices(assign_rows, rows, labels, fit)
    else:
        for batch, vectors in iterate_vector_batches(vectorizer, counts, rows):
            scores = vectors.multiply(directions.T)
            is_assignable = (labels[batch] < 0) & (scores.max(axis=1) > 0)
            labels[batch][is_assignable] = np.where(scores > 0, scores + biases, 0).argmax(axis=1)[
                is_assignable
            ]
            fit[batch] = vectors.multiply(centroids.T)[np.arange(len(vectors)), labels[batch]].clip(0, 1)
    _discount_long_rows(get_csr_arrays(counts)[0], rows, fit)
    return fit


def _pack_table(directions: Floats, centroids: Floats) -> Floats:
    """Return the `table` of `_assign_rows`, whose speed depends on how much of it the processor can cache."""
    starts = range(0, len(centroids), LANES)
    table = allocate_aligned_zeros(len(starts), centroids.shape[1] + 1, LANES)
    for block, start in zip(table, starts, strict=True):
        pairs = pack_pairs(directions[start : start + LANES], centroids[start : start + LANES])
        block[:-1, : len(pairs)] = pairs.T
    return table


def iterate_vector_batches(
    vectorizer: TermVectorizer, counts: Sparse, rows: Integers
) -> Iterator[tuple[slice, Vectors]]:
    """Yield (slice of `rows`, vectors of those rows of `counts`) in batches of bounded size."""
    for start in range(0, len(rows), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        yield batch, vectorizer.transform(counts, rows[batch])


def assign_remaining_rows(
    counts: Sparse, rows: Integers, hashes: Integers, labels: Integers, fallback_label: int
) -> None:
    """Replace each -1 in `labels` with the cluster that uses the row's terms most, or `fallback_label`.

    `rows`, `hashes` and `labels` have shape (n_rows,).
    """
    unassigned = np.flatnonzero(labels < 0)
    if not len(unassigned):
        return
    reference_rows = sample_by_hash(hashes, _BATCH_SIZE + _REFERENCE_ROWS_PER_UNASSIGNED * len(unassigned))
    terms = np.flatnonzero(count_document_frequencies(counts, rows[unassigned]))
    vectorizer = TermVectorizer.from_terms(terms, counts.shape[1], np.ones(len(terms)), Options())
    term_sums = vectorizer.transform(counts, rows[reference_rows]).sum_by_label(
        labels[reference_rows], max(int(labels.max()), fallback_label) + 1
    )
    shares = term_sums / np.maximum(term_sums.sum(axis=0), 1e-12)
    assign_clusters(vectorizer, counts, rows[unassigned], new_labels := labels[unassigned], shares, shares)
    labels[unassigned] = np.where(new_labels < 0, fallback_label, new_labels)


@compile_cached
def _discount_long_rows(offsets: Integers, rows: Integers, fit: Floats) -> None:
    """Scale down the `fit` of long rows. Cosines grow with √length, which would rank digests as typical."""
    total = np.int64(0)
    for row in rows:
        total += np.int64(offsets[row + 1] - offsets[row])
    length_threshold = _LONG_ROW_FACTOR * total / max(len(rows), 1)
    for position, row in enumerate(rows):
        length = np.int64(offsets[row + 1] - offsets[row])
        if length > length_threshold:
            fit[position] *= np.sqrt(length_threshold / length)


@compile_cached
def _assign_rows(
    counts: CsrArrays,
    axes: Integers,
    axis_weights: Floats,
    max_short_length: int,
    is_sublinear: bool,
    centroids: Floats,  # Shape (n_clusters, n_axes + 1).
    table: Floats,  # Shape (n_blocks, n_axes + 1, LANES): packed pairs of a direction and a centroid.
    biases: Floats,  # Nonnegative, shape (n_blocks * LANES,).
    rows: Integers,
    labels: Integers,
    fit: Floats,
) -> None:
    offsets, terms, data = counts
    block_count, axis_count = table.shape[:2]
    for position in range(len(rows)):
        prefetch_row(offsets, terms, data, rows, position)
        start, end = offsets[rows[position]], offsets[rows[position] + 1]
        length_group, label = np.uint64(end - start > max_short_length), labels[position]
        product = squared_norm = best_score = np.float32(0)
        if label >= 0:
            for entry in range(start, end):
                axis = axes[terms[entry]]
                value = compute_term_weight(data[entry], is_sublinear) * axis_weights[length_group, axis]
                product += value * centroids[np.uint64(label), axis]
                squared_norm += value * value
        else:
            for block in range(block_count):
                scores = products = squares = broadcast_lanes(0)
                for entry in range(start, end):
                    axis = axes[terms[entry]]
                    weight = compute_term_weight(data[entry], is_sublinear)
                    values = broadcast_lanes(weight * axis_weights[length_group, axis])
                    pairs = load_lanes(table, (block * axis_count + axis) * LANES)
                    scores = add_product(scores, values, unpack_first(pairs))
                    products = add_product(products, values, unpack_second(pairs))
                    squares = add_product(squares, values, values)
                squared_norm = get_lane(squares, 0)
                biased = add_product(
                    scores, load_lanes(biases, block * LANES), broadcast_lanes(np.sqrt(squared_norm))
                )
                scores = select_where_positive(scores, biased)
                lane = find_largest_lane(scores)
                if get_lane(scores, lane) > best_score:
                    labels[position] = block * LANES + lane
                    best_score, product = get_lane(scores, lane), get_lane(products, lane)
        if squared_norm > 0:
            fit[position] = min(product / np.sqrt(squared_norm), np.float32(1))
