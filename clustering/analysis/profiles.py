"""Term profiles of user-defined groups, used to detect similar groups and misassigned documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.corpus import Corpus
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.sampling import sample_by_hash
from clustering.options import Options
from clustering.scattering.assignment import assign_clusters
from clustering.scattering.splits import estimate_cluster_sums
from clustering.vectors.matrix import normalize_rows
from clustering.vectors.weighting import TermVectorizer

_MAX_PROFILE_TERMS = 300
_PROFILE_SAMPLE_SIZE = 500
_BACKGROUND_WEIGHT = 0.8  # Below 1, so that a group equal to the whole corpus keeps a nonzero direction.
_MAX_BATCH_CELLS = 4_000_000


def compute_typicality(corpus: Corpus, rows: Integers) -> Floats:
    """Return each row's cosine to the mean of `rows` minus the background of `corpus`, shape (n_rows,).

    The plain centroid would favor long, generic documents.
    """
    background = sample_by_hash(corpus.hashes, _PROFILE_SAMPLE_SIZE)
    sizes = np.array([len(rows), len(background)])
    vectorizer, sums = estimate_cluster_sums(corpus, np.append(rows, background), np.repeat([0, 1], sizes))
    group_mean, background_mean = sums / sizes[:, None].astype(np.float32)
    direction = normalize_rows((group_mean - _BACKGROUND_WEIGHT * background_mean)[None])
    return assign_clusters(
        vectorizer, corpus.counts, rows, np.zeros(len(rows), np.int64), direction, direction
    )


@dataclass(frozen=True)
class Misfit:
    """A row that is more similar to `better_group` than to its current `group`."""

    row: int
    group: int
    better_group: int
    margin: float  # The cosine to `better_group` minus the cosine to `group`.


@dataclass(frozen=True, eq=False)
class GroupProfiles:
    """Unit `vectors` of each group's top terms, shape (n_groups, n_axes)."""

    corpus: Corpus
    vectorizer: TermVectorizer
    vectors: Sparse

    @classmethod
    def from_members(cls, corpus: Corpus, members: Sequence[Integers]) -> GroupProfiles:
        """Return the profiles of the groups whose rows of `corpus` are listed in `members`."""
        vectorizer = TermVectorizer.fit(
            corpus.counts, np.arange(len(corpus)), Options(), min_document_frequency=2
        )
        return cls(
            corpus,
            vectorizer,
            _keep_top_terms(_sum_group_vectors(corpus, vectorizer, members)),
        )

    def find_similar_pairs(self, min_cosine: float) -> list[tuple[int, int, float]]:
        """Return (first group, second group, cosine) for each pair with at least `min_cosine`."""
        pairs: list[tuple[int, int, float]] = []
        group_count, transposed = self.vectors.shape[0], self.vectors.T.tocsr()
        for batch in _iterate_batches(group_count, group_count):
            cosines = np.triu((self.vectors[batch] @ transposed).toarray(), batch.start + 1)
            pairs += [
                (batch.start + int(first), int(second), float(cosines[first, second]))
                for first, second in np.argwhere(cosines >= min_cosine)
            ]
        return pairs

    def find_misfits(self, rows: Integers, labels: Integers, min_margin: float) -> list[Misfit]:
        """Return the `rows` that fit another group better than their own in `labels`, largest margin first.

        The other cosine must be at least twice as high, and higher by at least `min_margin`.
        """
        misfits = []
        for batch, cosines in _iterate_cosines(self.corpus, self.vectorizer, rows, self.vectors):
            current_cosines, best_cosines = (
                cosines[np.arange(len(cosines)), labels[batch]],
                cosines.max(axis=1),
            )
            for index in np.flatnonzero(
                (best_cosines - current_cosines >= min_margin) & (best_cosines >= 2 * current_cosines)
            ).tolist():
                row, label = int(rows[batch][index]), int(labels[batch][index])
                misfits.append(
                    Misfit(
                        row,
                        label,
                        int(cosines[index].argmax()),
                        float(best_cosines[index] - current_cosines[index]),
                    )
                )
        return sorted(misfits, key=lambda misfit: -misfit.margin)


def _sum_group_vectors(
    corpus: Corpus,
    vectorizer: TermVectorizer,
    members: Sequence[Integers],
) -> Sparse:
    samples = [rows[sample_by_hash(corpus.hashes[rows], _PROFILE_SAMPLE_SIZE)] for rows in members]
    sizes = np.array([len(sample) for sample in samples])
    weights = np.ones(sizes.sum(), np.float32)
    membership = sparse.csr_array(
        (weights, np.arange(len(weights)), np.append(0, np.cumsum(sizes))), (len(sizes), len(weights))
    )
    return membership @ vectorizer.transform(corpus.counts, np.concatenate(samples)).stored


def _keep_top_terms(sums: Sparse) -> Sparse:
    kept = sums.copy()
    for start, end in zip(kept.indptr[:-1], kept.indptr[1:], strict=True):
        weights = kept.data[start:end]
        if len(weights) > _MAX_PROFILE_TERMS:
            weights[weights < np.partition(weights, -_MAX_PROFILE_TERMS)[-_MAX_PROFILE_TERMS]] = 0
    kept.eliminate_zeros()
    return _normalize_sparse_rows(kept)


def _normalize_sparse_rows(matrix: Sparse) -> Sparse:
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(lengths, 1e-12)) @ matrix)


def _iterate_batches(row_count: int, column_count: int) -> Iterator[slice]:
    batch_size = max(1, min(20_000, _MAX_BATCH_CELLS // max(column_count, 1)))
    return (slice(start, start + batch_size) for start in range(0, row_count, batch_size))


def _iterate_cosines(
    corpus: Corpus, vectorizer: TermVectorizer, rows: Integers, profiles: Sparse
) -> Iterator[tuple[slice, Floats]]:
    transposed = profiles.T.tocsr()
    for batch in _iterate_batches(len(rows), profiles.shape[0]):
        yield batch, (vectorizer.transform(corpus.counts, rows[batch]).stored @ transposed).toarray()
