import random

import pytest

from clustering.corpus import Corpus
from clustering.duplicates import merge_overlapping_groups, near_duplicates

ABSTRACT = (
    "We measured the retreat of twelve alpine glaciers over forty summers, using aerial photographs and "
    "stakes drilled into the ice. The smallest glaciers lost mass fastest, whereas those under thick debris "
    "barely changed. A simple model driven by air temperature explains most of the variation, and it "
    "predicts that half of them will vanish within a generation."
)
PAPER = f"Retreat of Alpine glaciers: a survey\n\n{ABSTRACT}"


def find_duplicate_groups(texts, rows=None):
    return [group.tolist() for group in near_duplicates(Corpus.from_texts(texts), rows)]


@pytest.mark.parametrize(
    "copy",
    [
        PAPER,
        PAPER.upper().replace(",", "").replace(":", " -"),
        f"{PAPER} © 2019 Elsevier B.V. All rights reserved.",
        f"{PAPER} Published for the Glaciological Society by its university press.",
        f"Retreat of Alpine glaciers.\n\n{ABSTRACT.replace('twelve', '12')}",
    ],
)
def test_two_exports_of_one_abstract_are_duplicates(copy):
    assert find_duplicate_groups([PAPER, "Something else entirely about violins and their makers", copy]) == [
        [0, 2]
    ]


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["", ""],
        ["Introduction", "Introduction\n\n", "Introduction\n\nNo abstract available."],
        [f"Annual report of the harbour trust board, {year}" for year in (1901, 1902)],
        [f"The {n} workshop\n\nThis is the {n} meeting. {ABSTRACT}" for n in ("fifth", "sixth")],
        [PAPER, f"Re: Retreat of Alpine glaciers: a survey\n\n> {ABSTRACT}\n\nI doubt it."],
        [PAPER, PAPER[: len(PAPER) // 2]],
    ],
)
def test_distinct_records_are_not_duplicates(texts):
    assert find_duplicate_groups(texts) == []


def test_groups_are_found_among_many_and_within_given_rows():
    rng, vocabulary = random.Random(0), ABSTRACT.split()
    originals = [" ".join(rng.choices(vocabulary, k=80)) for _ in range(300)]
    texts = originals + [f"{text} and a short tail" for text in originals[:50]] + [originals[0]] * 100
    assert find_duplicate_groups(texts) == [[0, 300, *range(350, 450)]] + [
        [row, row + 300] for row in range(1, 50)
    ]
    assert find_duplicate_groups(texts, [301, 2, 1]) == [[1, 301]]


def test_overlapping_groups_are_merged():
    linked = merge_overlapping_groups([[9, 7], [1, 2], [], [7, 3], [5]])
    assert [group.tolist() for group in linked] == [[1, 2], [3, 7, 9]]
    assert merge_overlapping_groups([]) == []
