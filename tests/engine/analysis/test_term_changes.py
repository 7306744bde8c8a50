import random

import numpy as np
import pytest

from clustering import Corpus, Fields, FieldSegment, Searcher
from clustering.analysis.term_changes import find_distinguishing_terms, find_term_trends
from tests import shared_data

VOCABULARY = [
    f"{first}{second}um" for first in "bcdfghjklmnprstvz" for second in ("al", "er", "ol", "ix", "un")
]
PERIOD_COUNT, PERIOD_SIZE = 6, 120


def generate_periods(get_length, probabilities):
    """Return a corpus and its periods. `probabilities` gives each phrase's chance in each period."""
    rng, texts = random.Random(0), []
    for period in range(PERIOD_COUNT):
        for _ in range(PERIOD_SIZE):
            words = [phrase for phrase, chances in probabilities.items() if rng.random() < chances[period]]
            texts.append(" and ".join(words + rng.choices(VOCABULARY, k=get_length(rng, period))))
    return Corpus.from_texts(texts), np.split(np.arange(len(texts)), PERIOD_COUNT)


def list_texts(changes):
    return [change.text for change in changes]


def test_planted_words_and_phrases_are_found_and_nothing_else():
    corpus, periods = generate_periods(
        lambda rng, period: rng.randint(5, 30),
        {
            "solar": [0.1, 0.15, 0.2, 0.3, 0.4, 0.5],
            "heat pumps": [0, 0, 0, 0, 0.2, 0.3],
            "off-peak coal": [0.3, 0.3, 0, 0, 0, 0],
            "steady": [0.3] * 6,
            "singular": [0, 0, 0, 0, 0, 0.02],
        },
    )
    trends = find_term_trends(corpus, periods)
    assert sorted(list_texts(trends.rising)) == ["heat pumps", "solar"]
    assert [(change.text, change.split) for change in trends.emerging] == [("heat pumps", 4)]
    assert [(change.text, change.split) for change in trends.vanishing] == [("off-peak coal", 2)]


@pytest.mark.parametrize("spread", [0, 120], ids=["disjoint lengths", "overlapping lengths"])
def test_longer_documents_alone_make_no_trend_and_hide_none(spread):
    corpus, periods = generate_periods(
        lambda rng, period: 6 + 40 * (period > 2) + rng.randint(0, spread), {"solar": [0.05] * 3 + [0.4] * 3}
    )
    trends = find_term_trends(corpus, periods)
    assert (list_texts(trends.rising), trends.falling) == (["solar"], [])


def test_empty_single_and_wordless_groups_give_no_terms():
    corpus = Corpus.from_texts(["", "the", "comet", "comet tail"])
    for groups in [[0], [1]], [[], [2], [3]], [[0, 1, 2, 3]], [[], [2, 3]]:
        assert not any(find_term_trends(corpus, [np.array(rows, int) for rows in groups]))
    assert find_distinguishing_terms(corpus, np.array([2]), np.array([], int)) == ([], [])


def test_translation_papers_show_the_known_trends_and_shuffled_dates_show_none():
    records = [
        record
        for record in shared_data.load_shared_corpus("acl-anthology")
        if "translation" in f"{record['title']} {record['text']}".lower()
    ]
    corpus = Corpus.from_texts(f"{record['title']}\n\n{record['text']}" for record in records)
    fields = Fields([FieldSegment.build([{"year": record.get("year")} for record in records])], len(records))
    indices, periods = fields.assign_periods(range(len(records)), "auto", 40)

    def find_trends(period_indices):
        return find_term_trends(
            corpus, [np.flatnonzero(period_indices == index) for index in range(len(periods))]
        )

    trends = find_trends(indices)
    assert "neural" in list_texts(trends.rising[:3]) and "statistical" in list_texts(trends.falling[:3])
    starts = {change.text: periods[change.split].first_day // 10_000 for change in trends.emerging}
    assert starts["low-resource"] >= 2018 and starts["pre-training"] >= 2018
    shuffled = find_trends(np.random.default_rng(0).permutation(indices))
    assert len(shuffled.rising + shuffled.falling) <= 1
    searcher, row_mask = Searcher.build(corpus), np.ones(len(corpus), bool)
    for text in list_texts(trends.rising):
        assert set(searcher.find_phrase(text, row_mask)) == set(searcher.search(f'"{text}"').rows) != set()
