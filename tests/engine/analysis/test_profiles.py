import numpy as np

from clustering.analysis.profiles import GroupProfiles, compute_typicality
from tests.engine.factories import generate_topic_corpus


def test_mislabeled_rows_are_least_typical_and_reported_as_misfits():
    corpus, classes = generate_topic_corpus()
    labels = classes.copy()
    labels[[1, 2]] = 0
    members = [np.flatnonzero(labels == group) for group in range(4)]
    assert set(members[0][compute_typicality(corpus, members[0]).argsort()[:2]]) == {1, 2}
    misfits = GroupProfiles.from_members(corpus, members).find_misfits(np.arange(len(labels)), labels, 0.1)
    assert {(misfit.row, misfit.group, misfit.better_group) for misfit in misfits} == {(1, 0, 1), (2, 0, 2)}


def test_halves_of_one_topic_are_a_similar_pair():
    corpus, classes = generate_topic_corpus()
    first, second = (np.flatnonzero(classes == group) for group in range(2))
    assert [
        pair[:2]
        for pair in GroupProfiles.from_members(corpus, [first[::2], second, first[1::2]]).find_similar_pairs(
            0.75
        )
    ] == [(0, 2)]
