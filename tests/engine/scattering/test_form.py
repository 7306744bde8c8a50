"""Clusters follow subjects, not the length, type or minor language of a record."""

import numpy as np
import pytest
from scipy import sparse

import clustering
from benchmarks import datasets
from clustering import Corpus
from clustering.options import Options
from clustering.scattering.partitioning import partition_rows
from clustering.vectors.length_groups import find_length_threshold
from clustering.vectors.weighting import TermVectorizer
from tests.shared_data import get_shared_path

SUBJECT_COUNT, BLOCK_SIZE = 3, 60


def generate_catalogue(row_count):
    """Return counts, subjects and which rows are long. Long rows share many terms on no subject."""
    rng = np.random.default_rng(0)
    subjects, is_long = rng.integers(SUBJECT_COUNT, size=row_count), rng.random(row_count) < 0.5
    counts = np.zeros((row_count, (SUBJECT_COUNT + 1) * BLOCK_SIZE), np.int32)
    for row, subject in enumerate(subjects):
        counts[row, subject * BLOCK_SIZE + rng.choice(BLOCK_SIZE, 10 if is_long[row] else 6, False)] = 1
        counts[row, -1 - rng.choice(BLOCK_SIZE, 35 * is_long[row], False)] = 1
    return sparse.csr_array(counts), subjects, is_long


def compute_purity(labels, classes):
    return sum(np.bincount(classes[labels == label]).max() for label in np.unique(labels)) / len(labels)


@pytest.mark.parametrize(("row_count", "count"), [(200, 3), (900, 3), (900, "auto"), (20_000, 3)])
def test_short_and_long_records_on_one_subject_share_a_cluster(row_count, count):
    counts, subjects, is_long = generate_catalogue(row_count)
    labels = clustering.scatter(Corpus.from_counts(counts), count).assignments
    assert compute_purity(labels, subjects) > 0.95
    assert compute_purity(labels, is_long.astype(int)) < 0.65


def test_length_groups_do_not_depend_on_row_order():
    corpus, order = Corpus.from_counts(generate_catalogue(900)[0]), np.random.default_rng(0).permutation(900)
    expected = clustering.scatter(corpus, 5).assignments[order]
    assert np.array_equal(clustering.scatter(corpus, 5, order).assignments, expected)


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ([5] * 30 + [7] * 30 + [60] * 30, 7),
        ([5] * 5 + [60] * 100, None),
        ([20] * 50 + [60] * 50, None),
        ([9] * 50, None),
        ([0] * 50, None),
    ],
)
def test_a_length_threshold_needs_two_large_and_distant_groups(lengths, expected):
    assert find_length_threshold(np.array(lengths)) == expected


def test_the_weightings_of_the_paper_are_not_adjusted():
    counts, rows = Corpus.from_counts(generate_catalogue(200)[0]).counts, np.arange(200)
    default, published = (
        TermVectorizer.fit(counts, rows, options).equalize_length_groups(counts, rows)
        for options in (Options(), Options(weighting="tfc"))
    )
    assert default.length_groups is not None and published.length_groups is None


@pytest.mark.parametrize(("foreign_count", "has_own_cluster"), [(70, False), (300, True)])
def test_only_a_major_language_defines_a_cluster(foreign_count, has_own_cluster):
    counts, subjects, is_long = generate_catalogue(1600)
    main_counts = counts[~is_long][:, :-BLOCK_SIZE]
    foreign_counts = sparse.csr_array(
        np.random.default_rng(0).random((foreign_count, 12)) < 0.6, dtype=np.int32
    )
    corpus = Corpus.from_counts(sparse.block_diag([main_counts, foreign_counts], "csr"))
    rows = np.arange(len(corpus))
    is_foreign = rows >= main_counts.shape[0]
    partition = partition_rows(corpus.counts, rows, corpus.hashes, 4, Options(), languages=is_foreign * 1)
    assert (partition.fit[is_foreign].mean() > 0.5) == has_own_cluster
    assert compute_purity(partition.labels[~is_foreign], subjects[~is_long]) > 0.95


def test_a_real_catalogue_is_not_divided_by_abstracts_or_language():
    get_shared_path("corpora/acl-anthology.jsonl.gz")
    records = datasets.load_records("acl-anthology")[::10]
    corpus = Corpus.from_texts(f"{record['title']}\n\n{record['text']}" for record in records)
    has_abstract = np.array([bool(record["text"]) for record in records])
    is_foreign = corpus.languages != corpus.language_names.index("en")
    result = clustering.scatter(corpus, 8)
    for members in map(result.members, range(8)):
        assert 0.15 < has_abstract[members].mean() < 0.75
        assert is_foreign[members].mean() < 0.25
