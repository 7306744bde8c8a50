"""Relevance feedback: a ranking of documents by accepted and rejected examples.

It is a kernel ridge regression in the classifier's features. Cluster profiles carry an example to its whole
subject, and terms and embeddings separate the accepted documents of one subject from the rejected ones.
"""

from collections.abc import Iterator

import numpy as np
from xxhash import xxh3_128

from clustering.classification.cluster_space import ClusterSpace
from clustering.classification.documents import DocumentVectorizer
from clustering.numerics.array_types import Flags, Integers
from clustering.numerics.sampling import sample_by_hash
from clustering.steering.reweighting import FeatureSpace
from clustering.validation import select_rows_with_terms

_MAX_EXAMPLE_COUNT, _MEAN_SAMPLE_SIZE, _BATCH_SIZE = 300, 2000, 10_000
_PROFILE_WEIGHT, _EMBEDDING_WEIGHT, _RIDGE_PENALTY = 0.7, 0.15, 1.0  # Relative to the kernel of the terms.
# The target of an accepted document is 1, and the mean document scores 0.
_REJECTED_SCORE, _MIN_SIMILAR_SCORE = -0.3, 0.25
_PROFILE_SCALE = 127  # Profiles are stored as int8.
_MAX_CACHED_SPACES = 2

_profiles_by_digest: dict[bytes, Integers] = {}


def rank_by_examples(space: FeatureSpace, accepted: Integers, rejected: Integers) -> tuple[Integers, Flags]:
    """Rank the rows of `space` other than the corpus rows `accepted` and `rejected`, which are among them.

    Returns those rows, most like `accepted` first, and whether each is predicted to belong with them.
    """
    corpus, rows = space.corpus, space.rows
    hashes = corpus.hashes[rows]
    vectorizer = DocumentVectorizer(corpus, select_rows_with_terms(corpus, rows), space.vectors)
    profiles = _load_profiles(space, vectorizer)
    positives, negatives = (
        positions[sample_by_hash(hashes[positions], _MAX_EXAMPLE_COUNT)]
        for examples in (select_rows_with_terms(corpus, accepted), rejected)
        for positions in [np.flatnonzero(np.isin(rows, examples))]
    )
    positions = np.append(positives, negatives)
    examples = vectorizer.transform_rows(rows[positions])
    example_profiles = profiles[positions] / np.float32(_PROFILE_SCALE)
    # Profiles and embeddings are centered already.
    mean = vectorizer.transform_rows(rows[sample_by_hash(hashes, _MEAN_SAMPLE_SIZE)]).terms.mean(axis=0)
    mean_products = examples.terms @ mean
    kernel = (
        (examples.terms @ examples.terms.T).toarray()
        + (mean @ mean - mean_products - mean_products[:, None])
        + _PROFILE_WEIGHT * example_profiles @ example_profiles.T
        + _EMBEDDING_WEIGHT * examples.embeddings @ examples.embeddings.T
    )
    targets = np.repeat([1, _REJECTED_SCORE], [len(positives), len(negatives)])
    coefficients = np.linalg.solve(kernel + _RIDGE_PENALTY * np.eye(len(kernel)), targets).astype(np.float32)

    term_weights = coefficients @ examples.terms - coefficients.sum() * mean
    profile_weights = _PROFILE_WEIGHT / _PROFILE_SCALE * coefficients @ example_profiles
    embedding_weights = _EMBEDDING_WEIGHT * coefficients @ examples.embeddings
    scores = np.full(len(rows), -mean @ term_weights)
    for batch in _iterate_batches(len(rows)):
        documents = vectorizer.transform_rows(rows[batch])
        scores[batch] += documents.terms @ term_weights + documents.embeddings @ embedding_weights
        scores[batch] += profiles[batch] @ profile_weights
    order = np.lexsort((hashes, -scores))
    order = order[~np.isin(rows, np.append(accepted, rejected))[order]]
    return rows[order], scores[order] >= _MIN_SIMILAR_SCORE


def _iterate_batches(row_count: int) -> Iterator[slice]:
    return (slice(start, start + _BATCH_SIZE) for start in range(0, row_count, _BATCH_SIZE))


def _load_profiles(space: FeatureSpace, vectorizer: DocumentVectorizer) -> Integers:
    """Return the cluster profiles of the rows of `space`, shape (n_rows, n_clusters).

    The rounds of one ranking share them. They are cached by a digest of all inputs, so none can be stale.
    """
    digest = _compute_digest(space)
    if (profiles := _profiles_by_digest.pop(digest, None)) is None:
        clusters = ClusterSpace(vectorizer, select_rows_with_terms(space.corpus, space.rows))
        batches = (
            vectorizer.transform_rows(space.rows[batch]) for batch in _iterate_batches(len(space.rows))
        )
        profiles = np.vstack(
            [
                np.rint(_PROFILE_SCALE * clusters.compute_coordinates(documents).profiles).astype(np.int8)
                for documents in batches
            ]
        )
    _profiles_by_digest[digest] = profiles
    for oldest in list(_profiles_by_digest)[:-_MAX_CACHED_SPACES]:
        _profiles_by_digest.pop(oldest, None)
    return profiles


def _compute_digest(space: FeatureSpace) -> bytes:
    corpus, digest = space.corpus, xxh3_128()
    for batch in _iterate_batches(len(space.rows)):
        rows = space.rows[batch]
        counts = corpus.counts[rows]
        for array in (
            corpus.hashes[rows],
            corpus.languages[rows],
            counts.indptr,
            counts.indices,
            counts.data,
        ):
            digest.update(array.data)
        if space.vectors is not None:
            digest.update(space.vectors[rows].tobytes())
    return digest.digest()
