"""The dominant-subject model and the script that fits it."""

import numpy as np

from benchmarks.dominance_model import Choice, fit_coefficients
from clustering.corpus import Corpus
from clustering.methods import dominance
from clustering.methods.polished import run_polished_pddp
from clustering.options import Options
from clustering.vectors.weighting import TermVectorizer
from tests.engine.scattering.test_subjects import compute_jaccard, generate_subject_counts


def test_the_best_group_is_the_dominant_subject_and_every_feature_has_a_coefficient():
    counts, classes = generate_subject_counts([600, 250, 150, 100, 80])
    counts, rows = Corpus.from_counts(counts).counts, np.random.default_rng(0).permutation(len(classes))
    matrix = TermVectorizer.fit(counts, rows, Options()).transform(counts, rows).stored
    parts = run_polished_pddp(matrix, dominance.PART_COUNT)
    groups, log_odds = dominance.score_groups(matrix, parts)
    assert log_odds.max() > 0
    assert compute_jaccard(groups[log_odds.argmax()][parts], classes[rows] == 0) > 0.8
    assert dominance.compute_group_features(matrix, parts, groups).keys() == dominance.COEFFICIENTS.keys()


def test_fitting_finds_the_feature_that_predicts_the_reward():
    features = np.random.default_rng(0).normal(size=(60, 10, len(dominance.COEFFICIENTS)))
    coefficients = fit_coefficients([Choice(options, options[:, 2] / 10, 1) for options in features])
    assert coefficients[2] > 3 * np.abs(np.delete(coefficients, 2)).max()
