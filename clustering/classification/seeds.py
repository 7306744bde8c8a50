"""Seeds: the weighted documents that each topic is learned from."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.classification.cluster_space import ClusterCoordinates, ClusterSpace
from clustering.classification.documents import DocumentVectorizer, DocumentVectors
from clustering.classification.headings import HeadingMatcher
from clustering.classification.mentions import verify_mentions
from clustering.classification.training_data import TrainingData, build_membership
from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.numerics.sampling import sample_by_hash
from clustering.vectors.matrix import replace_data

_MAX_EXAMPLES_PER_TOPIC = 3000
# From this many examples in its subtree, a heading adds no seeds. Fewer may all be answers about borderline
# documents, which alone would misrepresent the topic.
_SUFFICIENT_EXAMPLE_COUNT = 20
_MAX_MATCHES_PER_TOPIC, _MIN_MATCHES_PER_TOPIC, _MAX_MATCH_COUNT = 80, 20, 200_000
_COMMON_SHARE, _RARE_SHARE = 0.02, 0.0002
_MIN_INCIDENTAL_SHARE = 0.005
_MATCH_EXPONENT = 4
_MIN_RELATIVE_WEIGHT = 0.01
_NEIGHBOR_QUALITY = 0.6
_NEIGHBOR_COUNT = 30
_MIN_NEIGHBOR_DEVIATIONS = 2.0
# Every heading has neighbors. If no text matches it, this many of the nearest need this mean cosine.
_EVIDENCE_NEIGHBOR_COUNT, _MIN_EVIDENCE_COSINE = 10, 0.35
_BATCH_SIZE = 10_000
_TOPIC_BATCH_SIZE = 500


@dataclass(frozen=True, eq=False)
class Seeds:
    """Seed documents in hash order. The matrices are CSR of shape (n_topics, n_seeds)."""

    rows: Integers
    languages: Integers
    documents: DocumentVectors
    coordinates: ClusterCoordinates
    examples: Sparse  # 1 for an example.
    matches: Sparse  # Up to 1 for a document that matches the heading.
    negatives: Sparse  # 1 for a negative example.
    is_unassigned: Flags  # Per seed: whether it is known to be in no topic.
    example_counts: Integers  # Per topic, before sampling.
    qualities: Floats  # Per topic: the score of its best match, or 1 if it has none.
    rarities: Floats  # Per topic: minus the log share of documents that match, from 0 for a common heading.
    reliabilities: Floats  # Per topic: the share of its matches' weight that verification kept.

    def get_weights(self, is_excluded: Flags) -> Sparse:
        """Return the weights of the examples and matches, without the seeds in `is_excluded`."""
        weights = self.examples + self.matches
        weights.data *= ~is_excluded[weights.indices]
        weights.eliminate_zeros()
        return weights


def collect_seeds(
    vectorizer: DocumentVectorizer,
    space: ClusterSpace,
    rows: Integers,
    data: TrainingData,
    matcher: HeadingMatcher | None,
    heading_embeddings: Floats | None,
) -> Seeds:
    """Return the examples in `data`, and the unlabelled `rows` that best match headings with few examples."""
    hashes = vectorizer.corpus.hashes
    examples, negatives = (build_membership(lists, len(hashes)) for lists in (data.examples, data.negatives))
    example_counts = np.diff(examples.indptr)
    subtree_counts = data.ancestry @ example_counts
    heading_shares = np.maximum(1 - subtree_counts / _SUFFICIENT_EXAMPLE_COUNT, 0)
    matches = sparse.csr_array(examples.shape)
    qualities: Floats = np.zeros(len(data.paths))
    match_shares: Floats = np.zeros(len(data.paths))
    reliabilities: Floats = np.ones(len(data.paths))
    if matcher and heading_shares.any():
        is_unlabelled = np.bincount(np.append(examples.indices, data.unassigned), minlength=len(hashes)) == 0
        matches, reliabilities, match_shares = _find_matches(
            vectorizer, matcher, rows[is_unlabelled[rows]], heading_shares > 0
        )
        qualities = matches.max(axis=1).toarray()
        matches = _scale_rows(matches, 1 / np.maximum(qualities, 1e-9)).power(_MATCH_EXPONENT)
        if heading_embeddings is not None:
            neighbors, cosines = _find_neighbors(space, heading_embeddings, len(hashes))
            neighbors = _scale_rows(neighbors, (qualities > 0) | (cosines >= _MIN_EVIDENCE_COSINE))
            neighbors.data *= is_unlabelled[neighbors.indices]
            qualities = np.maximum(qualities, _NEIGHBOR_QUALITY * neighbors.max(axis=1).toarray())
            match_shares = np.maximum(match_shares, neighbors.sum(axis=1) / len(space.rows))
            matches = (matches + neighbors) / 2
        matches = matches - matches * negatives
        matches.data *= matches.data >= _MIN_RELATIVE_WEIGHT
        matches = _scale_rows(matches, heading_shares)
        matches.eliminate_zeros()
    samples = [
        topic_rows[sample_by_hash(hashes[topic_rows], _MAX_EXAMPLES_PER_TOPIC)]
        if len(topic_rows) > _MAX_EXAMPLES_PER_TOPIC
        else topic_rows
        for topic_rows in (*data.examples, *data.negatives, data.unassigned)
    ]
    # Copies of a text are one seed, so that cross-validation holds them out together.
    candidates = np.concatenate([*samples, matches.indices])
    seed_hashes, first_indices = np.unique(hashes[candidates], return_index=True)
    documents = vectorizer.transform_rows(candidates[first_indices])
    return Seeds(
        candidates[first_indices],
        vectorizer.corpus.languages[candidates[first_indices]],
        documents,
        space.compute_coordinates(documents),
        _select_columns(examples, hashes, seed_hashes),
        _select_columns(matches, hashes, seed_hashes),
        _select_columns(negatives, hashes, seed_hashes),
        np.isin(seed_hashes, hashes[data.unassigned]),
        example_counts,
        np.where(qualities > 0, qualities, 1),
        heading_shares
        * (qualities > 0)
        * np.maximum(np.log(_COMMON_SHARE / (match_shares + _RARE_SHARE)), 0),
        reliabilities,
    )


def _find_matches(
    vectorizer: DocumentVectorizer, matcher: HeadingMatcher, rows: Integers, is_searched: Flags
) -> tuple[Sparse, Floats, Floats]:
    """Return the best verified matches, shape (n_topics, n_documents), reliabilities and matched shares."""
    corpus, topic_count = vectorizer.corpus, len(is_searched)
    max_count = int(
        np.clip(_MAX_MATCH_COUNT // is_searched.sum(), _MIN_MATCHES_PER_TOPIC, _MAX_MATCHES_PER_TOPIC)
    )
    topics: Integers = np.zeros(0, np.int64)
    matched_rows: Integers = np.zeros(0, np.int64)
    scores: Floats = np.zeros(0, np.float32)
    totals = np.zeros(topic_count)
    min_scores = np.where(is_searched, 0, np.inf)
    for start in range(0, len(rows), _BATCH_SIZE):
        batch = rows[start : start + _BATCH_SIZE]
        hits = matcher.compute_matches(
            vectorizer.term_vectorizer.transform(corpus.counts, batch).stored
        ).tocoo()
        totals += np.bincount(hits.col, np.minimum(2 * hits.data, 1) ** 2, topic_count)
        is_kept = hits.data >= min_scores[hits.col]
        topics, matched_rows, scores = (
            np.append(topics, hits.col[is_kept]),
            np.append(matched_rows, batch[hits.row[is_kept]]),
            np.append(scores, hits.data[is_kept]),
        )
        order = np.lexsort((corpus.hashes[matched_rows], -scores, topics))
        ranks = np.arange(len(order)) - np.searchsorted(topics[order], topics[order])
        last, kept = order[ranks == max_count - 1], order[ranks < max_count]
        min_scores[topics[last]] = scores[last]
        topics, matched_rows, scores = topics[kept], matched_rows[kept], scores[kept]
    validity, prominence, is_prominent = verify_mentions(vectorizer, matcher, matched_rows, topics)
    weights = scores.astype(np.float64) ** _MATCH_EXPONENT
    reliabilities = 1 - np.bincount(topics, weights * (1 - validity), topic_count) / (
        np.bincount(topics, weights, topic_count) + 1e-12
    )
    shares: Floats = totals * reliabilities / max(len(rows), 1)
    # A heading that few documents mention, and those only in passing, has nothing behind it.
    is_substantial = (shares >= _MIN_INCIDENTAL_SHARE) | (np.bincount(topics, is_prominent, topic_count) > 0)
    scores = scores * validity * prominence * is_substantial[topics]
    return (
        sparse.csr_array((scores, (topics, matched_rows)), (topic_count, len(corpus))),
        reliabilities,
        shares,
    )


def _find_neighbors(space: ClusterSpace, heading_embeddings: Floats, row_count: int) -> tuple[Sparse, Floats]:
    """Return weights for the sampled rows nearest to each heading, and the mean cosine of the very nearest.

    The shapes are (n_topics, row_count) and (n_topics,).
    """
    parts, mean_cosines, count = [], [], min(_NEIGHBOR_COUNT, len(space.rows))
    evidence_count = min(_EVIDENCE_NEIGHBOR_COUNT, 1 + len(space.rows) // 100)
    for start in range(0, len(heading_embeddings), _TOPIC_BATCH_SIZE):
        cosines = heading_embeddings[start : start + _TOPIC_BATCH_SIZE] @ space.sample.embeddings.T
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        nearest_cosines = np.take_along_axis(cosines, nearest, 1)
        mean_cosines.append(np.sort(nearest_cosines)[:, -evidence_count:].mean(axis=1))
        # Cosine scales differ between models, so distance is measured in standard deviations.
        deviations = nearest_cosines / (cosines.std(axis=1, keepdims=True) + 1e-9)
        weights = np.clip(deviations / _MIN_NEIGHBOR_DEVIATIONS - 1, 0, 1) ** 2
        offsets = np.arange(0, nearest.size + 1, count)
        parts.append(
            sparse.csr_array(
                (weights.ravel(), space.rows[nearest].ravel(), offsets), (len(nearest), row_count)
            )
        )
    return sparse.vstack(parts, "csr"), np.concatenate(mean_cosines)


def _scale_rows(matrix: Sparse, scales: Floats | Flags) -> Sparse:
    return replace_data(matrix, matrix.data * np.repeat(scales, np.diff(matrix.indptr)))


def _select_columns(matrix: Sparse, hashes: Integers, seed_hashes: Integers) -> Sparse:
    """Return `matrix`, which has a column per corpus row, with a column per entry of `seed_hashes`."""
    entries = matrix.tocoo()
    is_seed = np.isin(hashes[entries.col], seed_hashes)
    topics, columns = entries.row[is_seed], np.searchsorted(seed_hashes, hashes[entries.col[is_seed]])
    first = np.unique(topics.astype(np.int64) * len(seed_hashes) + columns, return_index=True)[1]
    return sparse.csr_array(
        (entries.data[is_seed][first], (topics[first].astype(np.int32), columns[first].astype(np.int32))),
        (matrix.shape[0], len(seed_hashes)),
        np.float32,
    )
