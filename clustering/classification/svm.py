"""One-vs-rest linear support vector machines with sparse weights, by dual coordinate descent.

The intercept is fixed at -1, so a document that shares no term with a topic's positives has no loss. Each
topic can therefore be trained on only its nearest negatives.
"""

import numpy as np
from scipy import sparse

from clustering.classification.documents import DocumentVectors
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays

DECISION_BOUNDARY = 1.0  # Of the weights' product with a document, which omits the intercept.
_COST = 1.0
_EPOCH_COUNT = 4
_EMBEDDING_WEIGHT = 0.5
_MIN_WEIGHT = 0.01


def train_machines(documents: DocumentVectors, targets: Sparse) -> tuple[Sparse, Floats]:
    """Return term weights, shape (n_topics, n_terms), and embedding weights, (n_topics, n_dimensions).

    `targets`, CSR of shape (n_topics, n_documents), holds signed instance weights. Absent documents are
    ignored, and the documents must be in random order.
    """
    embeddings = _EMBEDDING_WEIGHT * documents.embeddings
    term_weights, embedding_weights = [], np.zeros((targets.shape[0], embeddings.shape[1]), np.float32)
    weights = np.zeros(documents.terms.shape[1], np.float32)
    arrays, curvatures = get_csr_arrays(documents.terms), 1 + np.vecdot(embeddings, embeddings)
    for topic in range(targets.shape[0]):
        span = slice(*targets.indptr[topic : topic + 2])
        rows, signed_weights = targets.indices[span].astype(np.int64), targets.data[span].astype(np.float32)
        term_weights.append(
            _descend(arrays, embeddings, curvatures, rows, signed_weights, weights, embedding_weights[topic])
        )
    terms, values = map(np.concatenate, zip(*term_weights, strict=True))
    offsets = np.cumsum([0, *(len(topic_terms) for topic_terms, _ in term_weights)], dtype=np.int32)
    return (
        sparse.csr_array((values, terms, offsets), (targets.shape[0], len(weights))),
        _EMBEDDING_WEIGHT * embedding_weights,
    )


@compile_cached
def _descend(
    vectors: CsrArrays,
    embeddings: Floats,
    curvatures: Floats,
    rows: Integers,
    signed_weights: Floats,
    weights: Floats,
    embedding_weights: Floats,
) -> tuple[Integers, Floats]:
    """Minimize the squared hinge loss and return the (terms, values) of `weights`, which is left zero."""
    offsets, terms, values = vectors
    duals, is_active = np.zeros(len(rows), np.float32), np.ones(len(rows), np.bool_)
    for epoch in range(_EPOCH_COUNT):
        for position, row in enumerate(rows):
            if not is_active[position]:
                continue
            score = np.float32(-DECISION_BOUNDARY)
            for entry in range(offsets[row], offsets[row + 1]):
                score += weights[terms[entry]] * values[entry]
            if len(embedding_weights):
                score += np.dot(embeddings[row], embedding_weights)
            sign, penalty = np.sign(signed_weights[position]), 0.5 / (_COST * abs(signed_weights[position]))
            gradient = sign * score - 1 + penalty * duals[position]
            step = np.float32(max(-gradient / (curvatures[row] + penalty), -duals[position]))
            if step == 0:
                is_active[position] = epoch == 0 or gradient < 0.2
                continue
            duals[position] += step
            step *= sign
            for entry in range(offsets[row], offsets[row + 1]):
                weights[terms[entry]] += step * values[entry]
            for dimension in range(len(embedding_weights)):
                embedding_weights[dimension] += step * embeddings[row, dimension]
    kept_terms, kept_values, kept_count = np.empty(len(weights), np.int32), np.empty_like(weights), 0
    for row in rows:
        for entry in range(offsets[row], offsets[row + 1]):
            term = terms[entry]
            if abs(weights[term]) >= _MIN_WEIGHT:
                kept_terms[kept_count], kept_values[kept_count] = term, weights[term]
                kept_count += 1
            weights[term] = 0
    return kept_terms[:kept_count].copy(), kept_values[:kept_count].copy()
