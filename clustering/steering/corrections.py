"""Reassignment of rows from a few corrections to a partition.

A conditional logit gives each row a probability for each cluster, from the corrections near it, the labels of
its neighbors and its terms. Each pass feeds these probabilities to the next, so that a correction spreads
through the rows that it stands for. The weights were fitted to simulated corrections, and rounded.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from clustering.methods.merging import compact_labels
from clustering.methods.priors import compute_held_out_gains
from clustering.methods.refinement import compute_gradients
from clustering.methods.specificity import weight_by_specificity
from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.numerics.sampling import sample_by_hash
from clustering.options import Options
from clustering.scattering.assignment import iterate_vector_batches
from clustering.steering.graph import build_neighbor_graph, diffuse_values
from clustering.steering.reweighting import FeatureSpace
from clustering.vectors.matrix import Vectors
from clustering.vectors.weighting import TermVectorizer

_SAMPLE_SIZE, _MAX_SAMPLED_CORRECTION_COUNT = 4000, 1000
# The influence of all corrections together, and of one, relative to the number of rows.
_TOTAL_INFLUENCE, _MAX_INFLUENCE = 5.0, 0.25
_CORRECTION_COPY_COUNT = 2
_VOTE_SMOOTHING = 0.05
_MIN_DECISIVE_SHARE = 0.5
# In log odds. There is one correction weight for each pass.
_CORRECTION_WEIGHTS = (1.7, 0.8, 0.5, 0.35, 0.35, 0.35, 0.35)
_VOTE_WEIGHT, _GAIN_WEIGHT, _SIZE_WEIGHT = 2.0, 0.5, -0.5
_INERTIA, _ERROR_RATE_WEIGHT, _PRECEDENT_WEIGHT = 1.1, -0.2, 0.5
_MIN_MARGIN = 0.15  # By which a cluster's probability must exceed that of a row's current one.
_UNSAMPLED_GAIN_WEIGHT = 5.0


def propagate_corrections(
    space: FeatureSpace, labels: Integers, is_corrected: Flags, departures: Sequence[Integers]
) -> Integers:
    """Return new `labels` for the rows of `space`. Corrected rows keep theirs, and no cluster becomes empty.

    `labels` and `is_corrected` have shape (n_rows,), and -1 marks a row in no cluster. `departures[c]` lists
    the corpus rows that were moved out of cluster c, and its last entry those that were in no cluster.
    A row leaves only a cluster that a corrected row has left, and joins only one that such a row joined.
    """
    hashes, remainder = space.corpus.hashes[space.rows], len(departures) - 1
    labels = np.where(labels < 0, remainder, labels)  # The remainder is the last class from here on.
    # A row that was only confirmed in its cluster keeps its label, but has no extra weight.
    is_moved = is_corrected & np.isin(space.rows, np.concatenate(departures))
    moved, others = np.flatnonzero(is_moved), np.flatnonzero(~is_moved)
    flows = np.array(
        [
            np.bincount(labels[moved[np.isin(space.rows[moved], departed)]], minlength=len(departures))
            for departed in departures
        ]
    )
    is_allowed = flows.any(axis=1)[:, None] & flows.any(axis=0) & (np.arange(len(flows)) != remainder)
    new_labels = labels
    if is_allowed.any():
        sample = np.append(
            moved[sample_by_hash(hashes[moved], _MAX_SAMPLED_CORRECTION_COUNT, distinct=False)],
            others[sample_by_hash(hashes[others], _SAMPLE_SIZE, distinct=False)],
        )
        new_labels = _predict_labels(space, labels, sample, is_moved, flows)
        new_labels = np.where(~is_corrected & is_allowed[labels, new_labels], new_labels, labels)
    # Restoring one cluster can empty another.
    while len(emptied := np.setdiff1d(labels, np.append(new_labels, remainder))):
        new_labels = np.where(np.isin(labels, emptied), labels, new_labels)
    return np.where(new_labels == remainder, -1, new_labels)


def _predict_labels(
    space: FeatureSpace, labels: Integers, sample: Integers, is_moved: Flags, flows: Integers
) -> Integers:
    """Return the likeliest class of each row of `space`, learned from the positions `sample`.

    `flows[a, b]` is the number of rows that were moved from class a to class b.
    """
    counts = space.corpus.counts
    vectorizer = TermVectorizer.fit(counts, space.rows[sample], Options(), min_document_frequency=2)
    vectors = vectorizer.transform(counts, space.rows[sample])
    is_redundant = _find_redundant_moves(vectors.stored, labels[sample], is_moved[sample])
    is_kept = vectors.get_nonempty_mask() & ~is_redundant
    sample, matrix, new_labels = sample[is_kept], vectors.stored[is_kept], labels.copy()
    if len(np.unique(labels[sample])) < 2:
        return labels
    current, is_pinned = labels[sample], is_moved[sample]
    specific = weight_by_specificity(matrix, compact_labels(current))
    graph = build_neighbor_graph(space, space.rows[sample], specific)
    priors = _compute_transition_priors(np.bincount(labels, minlength=len(flows)), flows)
    probabilities = _estimate_probabilities(specific, graph, current, is_pinned, priors[current])
    new_labels[sample] = _select_labels(probabilities, current)

    # The other rows follow a linear model of the sample, and the rates at which it changed its labels.
    is_unsampled = flows.any(axis=1)[labels]
    is_unsampled[sample] = False
    unsampled = np.flatnonzero(is_unsampled)
    transitions = np.eye(len(flows))
    np.add.at(transitions, (current[~is_pinned], new_labels[sample[~is_pinned]]), 1)
    sums = Vectors(matrix).sum_by_label(new_labels[sample], len(flows))
    directions = compute_gradients(sums, matrix, with_absent_terms=True) * sums.any(axis=1, keepdims=True)
    weights = directions.T * (_UNSAMPLED_GAIN_WEIGHT / ((matrix @ directions.T).std(axis=1).mean() + 1e-9))
    log_transitions = np.log(transitions + 1e-9)
    for batch, vectors in iterate_vector_batches(vectorizer, counts, space.rows[unsampled]):
        positions = unsampled[batch]
        best = (vectors.multiply(weights) + log_transitions[labels[positions]]).argmax(axis=1)
        new_labels[positions] = np.where(vectors.get_nonempty_mask(), best, labels[positions])
    return new_labels


def _find_redundant_moves(matrix: Sparse, labels: Integers, is_moved: Flags) -> Flags:
    """Return which moved rows have a term that is common in their class and that no other class has left.

    Moving the results of a search gives such rows. They imply nothing about the rows that stayed.
    """
    occurrences = (matrix > 0).astype(np.float32)
    unmoved_labels, class_count = np.where(is_moved, -1, labels), int(labels.max()) + 1
    frequencies = Vectors(occurrences).sum_by_label(unmoved_labels, class_count)
    sizes = np.bincount(labels[~is_moved], minlength=class_count)
    is_decisive = (frequencies == frequencies.sum(axis=0)) & (
        frequencies > _MIN_DECISIVE_SHARE * sizes[:, None]
    )
    matches = occurrences @ is_decisive.T.astype(np.float32)
    is_redundant: Flags = is_moved & (matches[np.arange(len(labels)), labels] > 0)
    return is_redundant


def _compute_transition_priors(sizes: Integers, flows: Integers) -> Floats:
    """Return the log odds that a row of class a belongs in class b, shape (n_classes, n_classes)."""
    priors: Floats = _PRECEDENT_WEIGHT * (flows > 0)
    relative_error_rates = (flows.sum(axis=1) + 0.5) / (flows.sum() + 1) * sizes.sum() / (sizes + 1)
    priors[:, -1] = -np.inf
    np.fill_diagonal(priors, _INERTIA + _ERROR_RATE_WEIGHT * np.log(relative_error_rates))
    priors[-1, -1] = 0
    return priors.astype(np.float32)


def _estimate_probabilities(
    matrix: Sparse, graph: Sparse, labels: Integers, is_pinned: Flags, priors: Floats
) -> Floats:
    """Return the probability of each class for each row of `matrix`, shaped like the log odds `priors`."""
    indicator = (labels[:, None] == np.arange(priors.shape[1])).astype(np.float32)
    probabilities: Floats = indicator
    proximities = _compute_proximities(graph, indicator * is_pinned[:, None])
    copies = np.append(np.arange(len(labels)), np.repeat(np.flatnonzero(is_pinned), _CORRECTION_COPY_COUNT))
    copied_matrix = matrix[copies]
    for correction_weight in _CORRECTION_WEIGHTS:
        votes = diffuse_values(graph, probabilities)
        gains = compute_held_out_gains(copied_matrix, probabilities.argmax(axis=1)[copies])[: len(labels)]
        gains = np.pad(gains, ((0, 0), (0, priors.shape[1] - gains.shape[1])))
        scores = (
            priors
            + correction_weight * proximities
            + _VOTE_WEIGHT * np.log(votes / (votes.sum(axis=1, keepdims=True) + 1e-6) + _VOTE_SMOOTHING)
            + _GAIN_WEIGHT * gains / (gains.std(axis=1).mean() + 1e-9)
            + _SIZE_WEIGHT * np.log(probabilities.sum(axis=0) + 1)
        )
        probabilities = np.where(is_pinned[:, None], indicator, softmax(scores, axis=1))
    return probabilities


def _compute_proximities(graph: Sparse, corrections: Floats) -> Floats:
    """Return how near each row is to the rows with a 1 in each column of `corrections`."""
    row_count = len(corrections)
    influence = row_count * min(_TOTAL_INFLUENCE / max(float(corrections.sum()), 1), _MAX_INFLUENCE)
    # The graph is symmetric, so this is also the total that each row sends.
    totals = diffuse_values(graph, np.ones((row_count, 1), np.float32))
    received = diffuse_values(graph, corrections / (totals + 1e-6))
    proximities: Floats = np.log1p(influence * received)
    return proximities


def _select_labels(probabilities: Floats, current: Integers) -> Integers:
    margins = probabilities.max(axis=1) - probabilities[np.arange(len(current)), current]
    return np.where(margins > _MIN_MARGIN, probabilities.argmax(axis=1), current)
