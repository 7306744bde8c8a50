"""Fits the `COEFFICIENTS` of `clustering/methods/dominance.py` and prints them.

Each sample is divided into parts as the engine divides it. The model chooses one group of parts to unite, or
none, and is rewarded with the change in the adjusted Rand index.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from benchmarks import datasets
from benchmarks.report import print_table
from benchmarks.subject_samples import draw_shaped_sample
from clustering.methods import dominance
from clustering.methods.polished import run_polished_pddp
from clustering.options import Options
from clustering.vectors.weighting import TermVectorizer

TRAINING_CORPORA = ("bbc", "20newsgroups", "stackoverflow", "searchsnippets", "arxiv-100k", "k1a")
# The number of seeds per corpus, and the weight of each sample. A false dominant subject hides several true
# ones, so the shapes without one weigh more.
_SEED_COUNTS_AND_WEIGHTS = {
    "Skewed": (24, 1),
    "Zipf": (5, 1),
    "Half": (6, 1),
    "Four fifths": (4, 1),
    "One": (14, 1),
    "Two": (4, 1),
    "Three": (4, 1),
    "Five": (8, 2),
    "Eight": (20, 2),
    "Whole": (8, 3),
}
_MIN_ROW_COUNT = 300
_MAX_USEFUL_SHARE = 0.6
_REWARD_SCALE = 3.0
_RIDGE_PENALTY = 0.02


@dataclass(frozen=True)
class Choice:
    """The options for one sample, and the reward for each."""

    features: Any  # Shape (n_options, n_features). Option 0 unites nothing.
    rewards: Any
    weight: float


def run_benchmark() -> None:
    coefficients = fit_coefficients(list(iterate_choices()))
    rows = zip(dominance.COEFFICIENTS, dominance.COEFFICIENTS.values(), coefficients, strict=True)
    print_table(
        "Coefficients of the dominant-subject model", ["Feature", "In use", "Fitted"], map(list, rows)
    )


def iterate_choices() -> Iterator[Choice]:
    """Yield the options of each training sample. Odd seeds are subsampled, so that the row counts vary."""
    for name in TRAINING_CORPORA:
        counts = datasets.load_corpus(name).counts
        for shape, (seed_count, weight) in _SEED_COUNTS_AND_WEIGHTS.items():
            for seed in range(seed_count):
                sample, rng = draw_shaped_sample(name, seed, shape), np.random.default_rng(seed)
                row_count = dominance.MAX_ROW_COUNT
                if seed % 2:
                    row_count = int(np.exp(rng.uniform(np.log(_MIN_ROW_COUNT), np.log(row_count))))
                selected = rng.permutation(len(sample.rows))[:row_count]
                if len(selected) >= _MIN_ROW_COUNT:
                    yield _build_choice(counts, sample.rows[selected], sample.classes[selected], weight)


def fit_coefficients(choices: list[Choice]) -> Any:
    """Return the coefficients that maximize the log of the expected exponentiated reward."""
    features = np.zeros((len(choices), 2**dominance.PART_COUNT, len(dominance.COEFFICIENTS)))
    rewards, padding = np.zeros(features.shape[:2]), np.full(features.shape[:2], -np.inf)
    for index, choice in enumerate(choices):
        options = index, slice(len(choice.rewards))
        features[options], rewards[options], padding[options] = choice.features, choice.rewards, 0
    weights = np.array([choice.weight for choice in choices]) / _REWARD_SCALE
    # The penalty applies to standardized coefficients, so the intercept is free.
    penalties = _RIDGE_PENALTY * np.concatenate([choice.features[1:] for choice in choices]).var(axis=0)

    def compute_loss_and_gradient(coefficients: Any) -> tuple[float, Any]:
        scores = features @ coefficients + padding
        rewarded = scores + _REWARD_SCALE * rewards
        loss = weights @ (logsumexp(scores, axis=1) - logsumexp(rewarded, axis=1))
        residuals = weights[:, None] * (softmax(scores, axis=1) - softmax(rewarded, axis=1))
        gradient = np.tensordot(residuals, features) + 2 * penalties * coefficients
        return loss + penalties @ coefficients**2, gradient

    return minimize(compute_loss_and_gradient, np.zeros(features.shape[2]), jac=True, method="BFGS").x


def _build_choice(counts: Any, rows: Any, classes: Any, weight: float) -> Choice:
    vectors = TermVectorizer.fit(counts, rows, Options(), min_document_frequency=2).transform(counts, rows)
    nonempty_rows = np.flatnonzero(vectors.get_nonempty_mask())
    matrix = vectors.stored[nonempty_rows]
    parts = run_polished_pddp(matrix, dominance.PART_COUNT, run_twice=False)
    groups = dominance.list_candidate_groups(parts)
    features = dominance.compute_group_features(matrix, parts, groups)
    columns = np.column_stack([features[name] for name in dominance.COEFFICIENTS])

    contingency = np.zeros((parts.max() + 1, classes.max() + 1))
    np.add.at(contingency, (parts, classes[nonempty_rows]), 1)
    united = [np.vstack([group @ contingency, contingency[~group]]) for group in groups]
    if classes.any():
        scores = np.array([_compute_adjusted_rand_index(table) for table in [contingency, *united]])
    else:  # One subject, as after most gathers, has no known parts. Only a near-total cluster is wrong.
        shares = np.append(0, groups @ np.bincount(parts) / len(parts))
        scores = -2 * np.maximum(shares - _MAX_USEFUL_SHARE, 0)
    return Choice(np.vstack([np.zeros(columns.shape[1]), columns]), scores - scores[0], weight)


def _compute_adjusted_rand_index(contingency: Any) -> float:
    """Return the index from a table of counts. scikit-learn's needs the labels, and is too slow per group."""
    both, by_cluster, by_class, total = (
        np.sum(counts * (counts - 1))
        for counts in (contingency, contingency.sum(axis=1), contingency.sum(axis=0), contingency.sum())
    )
    expected = by_cluster * by_class / total
    return float((both - expected) / ((by_cluster + by_class) / 2 - expected))
