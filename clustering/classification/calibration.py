"""Conversion of topic features into probabilities, in three stages.

A conditional logit ranks a document's shortlisted topics. A logistic regression estimates whether any of them
covers it. Another turns both results into marginal probabilities, so that several topics can be likely.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax

from clustering.classification.features import FEATURE_NAMES
from clustering.numerics.array_types import Flags, Floats

TARGET_PRECISION = 0.95
_STANDARD_ERROR_MARGIN = 2  # Allows for sampling error in the held-out precision.
_THRESHOLDS = tuple(percent / 100 for percent in range(75, 99))
_RIDGE_PENALTY = 5.0  # Toward the prior weights.
_INTERCEPT_SCALE = 5  # A large value makes the ridge penalty on an intercept small.
_MAX_NEWTON_ITERATIONS = 25
_LOGIT_KNOTS = (-3, -1, 1, 3, 5)
_SCORE_KNOTS = (0, 4)
_MAX_LOGIT = 12
_MARGINAL_INPUT_COUNT = len(FEATURE_NAMES) + len(_LOGIT_KNOTS) + len(_SCORE_KNOTS) + 3

type _Objective = Callable[[Floats], tuple[float, Callable[[], tuple[Floats, Floats]]]]


@dataclass(frozen=True, eq=False)
class Calibration:
    """The weights of the three stages."""

    ranking_weights: Floats  # One per feature.
    coverage_weights: Floats  # One per column of `_build_coverage_inputs`.
    marginal_weights: Floats  # One per feature, then one per array of `_list_marginal_inputs`.

    @classmethod
    def create_neutral(cls) -> Calibration:
        """Return a calibration that ignores the features, and whose last stage is the identity."""
        count = len(FEATURE_NAMES)
        return cls(np.zeros(count), np.zeros(count + 2), np.eye(_MARGINAL_INPUT_COUNT)[count])

    def refit(
        self,
        features: Floats,
        is_correct: Flags,
        out_of_tree_prior: float = 0,
        penalty: float = _RIDGE_PENALTY,
        ranking_penalties: Floats | float = _RIDGE_PENALTY,
    ) -> Calibration:
        """Return a calibration fitted to `features`, with these weights as the prior.

        `features` has shape (n_documents, shortlist_size, n_features), with NaN for padding. `is_correct`
        marks the true topics. With the weight `out_of_tree_prior`, each document also counts as one whose
        true topics are missing. `ranking_penalties`, per feature, is the ridge penalty of the first stage,
        and `penalty` that of the others.
        """
        is_padding, is_covered = np.isnan(features[:, :, 0]), is_correct.any(axis=1)
        features = np.nan_to_num(features).astype(np.float64)
        ranking_weights = _minimize(
            _build_ranking_objective(features[is_covered], is_correct[is_covered], is_padding[is_covered]),
            self.ranking_weights,
            ranking_penalties,
        )
        log_shares = _compute_log_shares(features, ranking_weights, is_padding)
        inputs, is_hidden = _build_coverage_inputs(features, log_shares), is_padding | is_correct
        has_rival = ~is_hidden.all(axis=1)
        rival_inputs = _build_coverage_inputs(
            features, _compute_log_shares(features, ranking_weights, is_hidden)
        )
        coverage_objective = _build_logistic_objective(
            np.vstack([inputs, rival_inputs]),
            np.append(is_covered, np.zeros_like(is_covered)),
            np.append(np.ones(len(inputs)), out_of_tree_prior * has_rival),
        )
        coverage_weights = _minimize(coverage_objective, self.coverage_weights, penalty)
        scores = log_shares + (inputs @ coverage_weights)[:, None]
        inputs = np.dstack([features, *_list_marginal_inputs(scores)])[~is_padding]
        marginal_objective = _build_logistic_objective(inputs, is_correct[~is_padding], np.ones(len(inputs)))
        return Calibration(
            ranking_weights, coverage_weights, _minimize(marginal_objective, self.marginal_weights, penalty)
        )

    def predict_probabilities(self, features: Floats) -> Floats:
        """Return probabilities, shape (n_documents, shortlist_size), for `features` shaped as in `refit`."""
        log_shares = _compute_log_shares(features, self.ranking_weights.astype(np.float32), False)
        log_odds = _build_coverage_inputs(features, log_shares) @ self.coverage_weights.astype(np.float32)
        feature_weights, weights = np.split(self.marginal_weights.astype(np.float32), [len(FEATURE_NAMES)])
        logits = np.tensordot(weights, _list_marginal_inputs(log_shares + log_odds[:, None]), 1)
        probabilities: Floats = expit(logits + _combine_features(features, feature_weights))
        # The first stage ranks better than the last, so its best topic gets the highest probability.
        rows, best, highest = (
            np.arange(len(features)),
            log_shares.argmax(axis=1),
            probabilities.argmax(axis=1),
        )
        probabilities[rows, best], probabilities[rows, highest] = (
            probabilities[rows, highest],
            probabilities[rows, best],
        )
        return probabilities


def select_threshold(evaluate_threshold: Callable[[float], Flags]) -> float:
    """Return the lowest confidence threshold that achieves `TARGET_PRECISION`, or the highest candidate.

    `evaluate_threshold(threshold)` returns whether each prediction accepted at that threshold is correct.
    """
    for threshold in _THRESHOLDS:
        is_correct = evaluate_threshold(threshold)
        precision = is_correct.mean() if len(is_correct) else 0
        standard_error = np.sqrt(precision * (1 - precision) / max(len(is_correct), 1))
        if precision - _STANDARD_ERROR_MARGIN * standard_error >= TARGET_PRECISION:
            return threshold
    return _THRESHOLDS[-1]


def select_f1_threshold(probabilities: Floats, is_correct: Flags, positive_count: int) -> float:
    """Return the threshold on calibrated `probabilities` that maximizes micro-F1: half of that maximum.

    `is_correct` is aligned with them. `positive_count` also counts the true topics that they omit.
    """
    true_counts = np.cumsum(is_correct.ravel()[np.argsort(-probabilities, axis=None)])
    return float((true_counts / (np.arange(1, len(true_counts) + 1) + positive_count)).max())


def _combine_features(features: Floats, weights: Floats) -> Floats:
    """Return `features @ weights`, quickly if each feature is contiguous."""
    return np.tensordot(weights, np.moveaxis(features, 2, 0), 1)


def _compute_log_shares(features: Floats, weights: Floats, is_hidden: Flags | bool) -> Floats:
    """Return the log probability of each topic, given that one of those not in `is_hidden` is correct."""
    log_shares: Floats = log_softmax(np.where(is_hidden, -1e4, _combine_features(features, weights)), axis=1)
    return log_shares


def _build_coverage_inputs(features: Floats, log_shares: Floats) -> Floats:
    """Return each document's expected features, the entropy of its `log_shares`, and an intercept."""
    shares = np.exp(log_shares)
    return np.column_stack(
        [
            np.einsum("dtf,dt->df", features, shares),
            -np.vecdot(shares, log_shares),
            np.full(len(shares), _INTERCEPT_SCALE, shares.dtype),
        ]
    )


def _list_marginal_inputs(scores: Floats) -> list[Floats]:
    """Return piecewise linear bases of `scores`, the log odds against no topic, and of their logits."""
    shifts = np.maximum(scores.max(axis=1, keepdims=True), 0)
    exponentials = np.exp(scores - shifts)
    rivals = exponentials.sum(axis=1, keepdims=True) - exponentials + np.exp(-shifts)
    logits = np.maximum(
        scores - shifts - np.log(rivals + np.exp(-_MAX_LOGIT, dtype=scores.dtype)), -_MAX_LOGIT
    )
    return [
        logits,
        *(np.maximum(logits - knot, 0) for knot in _LOGIT_KNOTS),
        np.maximum(scores, -_MAX_LOGIT),
        *(np.maximum(scores - knot, 0) for knot in _SCORE_KNOTS),
        np.full_like(scores, _INTERCEPT_SCALE),
    ]


def _build_ranking_objective(features: Floats, is_correct: Flags, is_padding: Flags) -> _Objective:
    flat, targets = (
        features.reshape(-1, features.shape[2]),
        is_correct / is_correct.sum(axis=1, keepdims=True),
    )

    def evaluate(weights: Floats) -> tuple[float, Callable[[], tuple[Floats, Floats]]]:
        log_shares = log_softmax(np.where(is_padding, -1e4, features @ weights), axis=1)

        def differentiate() -> tuple[Floats, Floats]:
            shares = np.exp(log_shares)
            means = (shares[:, None, :] @ features)[:, 0]
            return (shares - targets).ravel() @ flat, flat.T @ (
                flat * shares.reshape(-1, 1)
            ) - means.T @ means

        return -float((targets * log_shares).sum()), differentiate

    return evaluate


def _build_logistic_objective(inputs: Floats, outcomes: Flags, case_weights: Floats) -> _Objective:
    def evaluate(weights: Floats) -> tuple[float, Callable[[], tuple[Floats, Floats]]]:
        logits = inputs @ weights

        def differentiate() -> tuple[Floats, Floats]:
            probabilities = expit(logits)
            variances = case_weights * probabilities * (1 - probabilities)
            return (case_weights * (probabilities - outcomes)) @ inputs, inputs.T @ (
                inputs * variances[:, None]
            )

        return float(case_weights @ (np.logaddexp(0, logits) - logits * outcomes)), differentiate

    return evaluate


def _minimize(objective: _Objective, prior: Floats, penalties: Floats | float) -> Floats:
    """Minimize the convex `objective` plus ridge `penalties` around `prior`, by Newton's method."""
    weights, (loss, differentiate) = prior, objective(prior)
    for _ in range(_MAX_NEWTON_ITERATIONS):
        gradient, hessian = differentiate()
        step = np.linalg.solve(
            hessian + penalties * np.eye(len(prior)), gradient + penalties * (weights - prior)
        )
        while True:
            new_loss, differentiate = objective(weights - step)
            new_loss += float((penalties * np.square(weights - step - prior)).sum()) / 2
            if not new_loss > loss + 1e-6:
                break
            step /= 2
        weights, gain, loss = weights - step, loss - new_loss, new_loss
        if gain < 1e-3 * loss:
            break
    return weights
