"""Explanation of a document's cluster assignment by its term contributions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from clustering.corpus import Corpus
from clustering.errors import ClusteringError
from clustering.numerics.array_types import Floats, Integers, Sparse
from clustering.numerics.sampling import sample_by_hash
from clustering.options import Options
from clustering.validation import validate_rows
from clustering.vectors.matrix import normalize_rows
from clustering.vectors.weighting import TermVectorizer

_MAX_REASON_COUNT = 8
_MIN_REASON_WEIGHT = 0.02
_SAMPLE_SIZE, _MIN_CLUSTER_SAMPLE_SIZE = 6000, 150


@dataclass(frozen=True)
class Reason:
    """A word and its contribution to a document's similarity to a cluster."""

    text: str  # As spelled in the document.
    weight: float  # Fraction of the total positive contribution.


@dataclass(frozen=True)
class Explanation:
    """A document's similarity to its cluster and to the second-nearest cluster."""

    cluster: int
    fit: float  # Cosine to the cluster centroid.
    words: tuple[Reason, ...]  # Words that favor `cluster` over `runner_up`, strongest first.
    runner_up: int | None  # None if no other cluster shares a term with the document.
    runner_up_fit: float
    runner_up_words: tuple[Reason, ...]


def explain(corpus: Corpus, row: int, groups: Sequence[ArrayLike]) -> Explanation:
    """Return the explanation of `row` of `corpus`, where `groups` lists the rows of each cluster.

    Centroids are estimated from a sample of each cluster with the default weighting.
    """
    members = [validate_rows(corpus, group) for group in groups]
    cluster = next((index for index, rows in enumerate(members) if row in rows), None)
    if cluster is None:
        raise ClusteringError(f"Document {row} is in none of these clusters.")
    members[cluster] = members[cluster][members[cluster] != row]
    vectorizer, sums = _estimate_cluster_sums(corpus, row, members)
    vector: Sparse = vectorizer.transform(corpus.counts, np.array([row])).stored
    axes, weights = vector.indices, vector.data

    # Leave the document out of its centroid, or its unique terms would dominate the contributions.
    contributions = normalize_rows(sums)[:, axes] * weights
    sums[cluster, axes] += weights
    fit = min(float(normalize_rows(sums[[cluster]])[0, axes] @ weights), 1.0)
    other_fits = contributions.sum(axis=1)
    other_fits[cluster] = 0
    runner_up = int(other_fits.argmax()) if other_fits.any() else None
    margins = contributions[cluster] - (0 if runner_up is None else contributions[runner_up])
    words = _get_document_spellings(corpus, row, vectorizer.terms[axes])
    return Explanation(
        cluster=cluster,
        fit=fit,
        words=_build_reasons(words, margins) or _build_reasons(words, contributions[cluster]),
        runner_up=runner_up,
        runner_up_fit=min(float(other_fits.max()), 1.0),
        runner_up_words=_build_reasons(words, -margins),
    )


def _estimate_cluster_sums(
    corpus: Corpus, row: int, members: list[Integers]
) -> tuple[TermVectorizer, Floats]:
    """Return a vectorizer that covers the terms of `row`, and each group's estimated vector sum."""
    sample_size = max(_SAMPLE_SIZE // len(members), _MIN_CLUSTER_SAMPLE_SIZE)
    samples = [rows[sample_by_hash(corpus.hashes[rows], sample_size, distinct=False)] for rows in members]
    sizes = np.array([len(rows) for rows in samples])
    sample = np.concatenate(samples)
    vectorizer = TermVectorizer.fit(corpus.counts, np.append(sample, row), Options())
    sums = vectorizer.transform(corpus.counts, sample).sum_by_label(
        np.repeat(np.arange(len(sizes)), sizes), len(sizes)
    )
    return vectorizer, sums * (np.array([len(rows) for rows in members]) / np.maximum(sizes, 1))[:, None]


def _get_document_spellings(corpus: Corpus, row: int, terms: Integers) -> list[str]:
    """Return the most frequent spelling of each of `terms` in `row`. Ties prefer lower case."""
    if not corpus.has_tokens:
        return corpus.get_spellings(terms)
    tokens = corpus.read_tokens([row])
    occurrence_counts = Counter(zip(tokens.terms.tolist(), tokens.spellings.tolist(), strict=True))
    # Spellings are numbered in code point order, which puts lower case last.
    spelling_by_term = dict(sorted(occurrence_counts, key=lambda pair: (occurrence_counts[pair], pair[1])))
    return [
        corpus.compound_spellings.get(term) or corpus.spellings[spelling_by_term[term]]
        for term in terms.tolist()
    ]


def _build_reasons(words: list[str], contributions: Floats) -> tuple[Reason, ...]:
    total = contributions[contributions > 0].sum()
    top_indices = np.argsort(-contributions, kind="stable")[:_MAX_REASON_COUNT]
    return tuple(
        Reason(words[index], float(contributions[index] / total))
        for index in top_indices.tolist()
        if contributions[index] > _MIN_REASON_WEIGHT * total
    )
