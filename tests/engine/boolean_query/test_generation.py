import random

import numpy as np
import pytest

import clustering
from clustering.boolean_query import build_boolean_queries
from clustering.search import Searcher

WORDS = [
    "salmon",
    "river",
    "glacier",
    "violin",
    "harbour",
    "lantern",
    "meadow",
    "copper",
    "saddle",
    "thistle",
    "walnut",
    "beacon",
]


def build_searcher(texts):
    return Searcher.build(clustering.Corpus.from_texts(texts, keep_boilerplate=True))


@pytest.fixture(scope="module")
def bags():
    rng = random.Random(3)
    return [rng.sample(WORDS, 4) for _ in range(600)]


@pytest.mark.parametrize(
    "rule",
    [
        lambda bag: "salmon" in bag or "violin" in bag,
        lambda bag: "salmon" in bag and "river" in bag,
        lambda bag: "salmon" in bag and "copper" not in bag,
        lambda bag: "salmon" in bag and ("river" in bag or "harbour" in bag),
    ],
)
def test_the_generating_rule_is_recovered(bags, rule):
    members = np.flatnonzero(list(map(rule, bags)))
    query = build_boolean_queries(build_searcher([" ".join(bag) for bag in bags]), members)["balanced"]
    assert (query.precision, query.recall) == (1, 1) and len(query.text.split()) <= 5


@pytest.mark.parametrize("seed", range(5))
def test_match_counts_equal_those_of_searching_the_given_rows(bags, seed):
    rng = random.Random(seed)
    special_tokens = ["AND", "NOT", "C++", "it's", "a-b", "x:y", "(z)", "漢字", "naïve", "2020", "OR"]
    searcher = build_searcher([" ".join([*bag, *rng.sample(special_tokens, 2)]) for bag in bags])
    rows, members = set(rng.sample(range(600), 300)), set(rng.sample(range(600), 3 + 60 * seed))
    for query in build_boolean_queries(searcher, sorted(members), sorted(rows)).values():
        matched_rows = set(searcher.search(query.text).rows.tolist()) & rows
        assert (query.found, query.members_found) == (len(matched_rows), len(matched_rows & members))
        assert query.members == len(members & rows)


def test_inflections_are_truncated_or_enumerated():
    searcher = build_searcher([f"The {word} of it" for word in ["glacier", "glaciers", *WORDS[3:]] * 5])
    members = searcher.search("glacier").rows
    assert build_boolean_queries(searcher, members)["balanced"].text == "glacier*"
    enumerated = build_boolean_queries(searcher, members, truncate=False)["balanced"].text
    assert sorted(enumerated.split(" OR ")) == ["glacier", "glaciers"]


def test_no_members_or_no_words_give_no_query_and_one_member_gives_one():
    searcher = build_searcher(["", "the of", "salmon river", "violin harbour"])
    assert build_boolean_queries(searcher, []) == build_boolean_queries(searcher, [0, 1]) == {}
    assert build_boolean_queries(searcher, [2])["balanced"].found == 1
    assert build_boolean_queries(searcher, [2, 3], [2, 3])["balanced"].recall == 1
