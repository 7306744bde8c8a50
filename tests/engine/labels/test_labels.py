import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering import Corpus
from clustering.labels import build_cards
from clustering.labels.headings import choose_headings, find_heading_candidates
from clustering.labels.variants import WordForms
from tests.shared_data import load_shared_corpus

NOISE_WORDS = re.findall(
    r"\w+", "harbour meadow bridge castle market garden forest valley island desert town"
)


def generate_texts(*sentences, text_count=24):
    """Return texts that cycle through `sentences`, surrounded by noise words."""
    choose_word = random.Random(0).choice
    return [
        f"Near the {choose_word(NOISE_WORDS)}, {sentences[index % len(sentences)]}, "
        f"by a {choose_word(NOISE_WORDS)}."
        for index in range(text_count)
    ]


SIBLING_TEXTS = generate_texts("the violins are in an orchestra", "an orchestra is with a conductor")


def build_cluster_samples(*clusters):
    segment_texts = [text for texts in clusters for text in texts]
    corpus = Corpus.from_texts(segment_texts)
    groups = np.split(np.arange(len(corpus)), np.cumsum([len(texts) for texts in clusters])[:-1])
    return corpus, [rows[np.argsort(corpus.hashes[rows])] for rows in groups], [len(rows) for rows in groups]


def build_cards_from_texts(*clusters):
    return build_cards(*build_cluster_samples(*clusters))


def get_term_texts(card):
    return [term.text for term in card.terms]


def test_a_word_common_to_all_siblings_is_frequent_but_not_distinctive():
    cards = build_cards_from_texts(
        generate_texts("the computer has a keyboard"), generate_texts("the computer has a compiler")
    )
    assert [card.label for card in cards] == ["Keyboard", "Compiler"]
    for card in cards:
        assert "computer" not in get_term_texts(card)
        assert "computer" in [term.text for term in card.frequent]


def test_short_documents_do_not_make_a_set_wide_word_distinctive():
    titles = ["Translation: parsing", "Translation: parsers"] * 10
    assert (
        "translation"
        not in str(
            build_cards_from_texts(titles, generate_texts("translation is for the violins"))[0].terms
        ).lower()
    )


def test_term_frequency_determines_the_label_of_long_documents():
    def generate_long_texts(subject):
        return [f"Of whales, of engines, of the {word}. " + f"It is {subject}. " * 60 for word in NOISE_WORDS]

    corpus = Corpus.from_counts(np.array([[60, 1, 9]] * 5 + [[1, 60, 9]] * 5), ["whales", "engines", "sea"])
    assert [card.label for card in build_cards(corpus, np.arange(10).reshape(2, 5), [5, 5])] == [
        "Whales",
        "Engines",
    ]
    assert [
        card.label
        for card in build_cards_from_texts(generate_long_texts("whales"), generate_long_texts("engines"))
    ] == ["Whales", "Engines"]


@pytest.mark.parametrize(
    "phrase",
    [
        "black holes",
        "Bank of England",
        "NASA",
        "crème brûlée",
        "Monte Carlo simulations",
        "Bose-Einstein condensates",
        "land use",
    ],
)
def test_a_phrase_label_keeps_its_spelling_and_suppresses_its_parts(phrase):
    card = build_cards_from_texts(
        generate_texts(f"talk was about {phrase}", f"news came from {phrase}", f"a view into {phrase}"),
        SIBLING_TEXTS,
    )[0]
    assert card.label == phrase[0].upper() + phrase[1:]
    assert not any(term != phrase and term in phrase for term in get_term_texts(card))


def test_a_phrase_does_not_run_across_punctuation_or_documents():
    assert all(
        " " not in term
        for term in get_term_texts(build_cards_from_texts(["oak, ash. elm"] * 9, SIBLING_TEXTS)[0])
    )


@pytest.mark.parametrize("style", [str.upper, str.title])
def test_the_case_of_headings_is_not_copied(style):
    headings = [style(f"crude oil at the {word}") + "\n\n" for word in NOISE_WORDS * 2]
    bodies = ["Ships carry crude oil." if index % 8 == 0 else "" for index in range(len(headings))]
    assert (
        build_cards_from_texts([*map(str.__add__, headings, bodies, strict=True)], SIBLING_TEXTS)[0].label
        == "Crude oil"
    )


def test_each_cluster_spells_a_stem_in_its_own_way():
    corpus, samples, sizes = build_cluster_samples(
        generate_texts("it is in the universe"),
        generate_texts("it is at a university", text_count=99),
        SIBLING_TEXTS,
    )
    assert build_cards(corpus, samples[::2], sizes[::2])[0].label == "Universe"


def test_chinese_phrases_have_no_spaces():
    finance = [
        f"{opening}，股票市场，{closing}"
        for opening in ("上海", "北京", "深圳")
        for closing in ("上涨", "下跌", "稳定")
    ]
    assert build_cards_from_texts(finance, ["足球，比赛", "篮球，比赛"] * 4)[0].label == "股票市场"


def test_share_is_the_fraction_of_documents_containing_the_term():
    texts = generate_texts(
        "it is health care", "it is health care", "it is health care for nurses", "it is a clinic"
    )
    shares = {term.text: term.share for term in build_cards_from_texts(texts, SIBLING_TEXTS)[0].terms}
    assert (shares["health care"], shares["nurses"], shares["clinic"]) == (0.75, 0.25, 0.25)


def test_numbers_markup_and_filler_words_are_not_terms():
    texts = generate_texts(
        r"Mr Smith writes: in 1987 this paper, using $\alpha$, said that it's quickly a quasar"
    )
    assert set(get_term_texts(build_cards_from_texts(texts, SIBLING_TEXTS)[0])) == {"Smith", "quasar"}


def test_the_label_of_a_mixed_cluster_covers_both_topics():
    card = build_cards_from_texts(
        generate_texts("about tennis, with a racket", "about rowing"), SIBLING_TEXTS
    )[0]
    assert set(card.label.lower().split(" and ")) == {"rowing", "tennis"}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("matrix", "matrices", True),
        ("vertex", "vertices", True),
        ("spectrum", "spectra", True),
        ("woman", "women", True),
        ("mouse", "mice", True),
        ("Iraq", "Iraqi", True),
        ("e-mail", "email", True),
        ("NER", "named entity recognition", True),
        ("基金", "基金会", True),
        ("mobile phones", "MP3 players", False),
        ("car", "carbon", False),
        ("election", "electric", False),
    ],
)
def test_variants_that_the_stemmer_misses_are_recognised(first, second, expected):
    assert (
        WordForms.from_words(first.split()).has_variant_in(WordForms.from_words(second.split())) == expected
    )


def test_a_single_cluster_or_document_is_labeled_by_its_content():
    assert build_cards_from_texts(generate_texts("these are black holes"))[0].label == "Black holes"
    assert "Lava" in build_cards_from_texts(["The lava, said the guide, is lava from a volcano."])[0].label


def test_a_single_cluster_is_contrasted_with_the_rest_of_the_corpus():
    corpus, samples, sizes = build_cluster_samples(
        generate_texts("a computer, a computer, a modem"), generate_texts("a computer", text_count=60)
    )
    assert build_cards(corpus, samples[:1], sizes[:1])[0].label == "Modem"


def test_identical_clusters_still_get_different_names():
    labels = [card.label for card in build_cards_from_texts(*[["Whales."] * 2] * 3)]
    assert len(set(labels)) == 3
    assert all("whales" in label.lower() for label in labels)


def test_wordless_and_empty_clusters_get_the_placeholder_label():
    for wordless_texts in (["", "of the"], []):
        card = build_cards_from_texts(SIBLING_TEXTS, wordless_texts)[1]
        assert (card.label, card.terms, card.frequent) == ("No usable words", (), ())
    assert build_cards(Corpus.from_texts([]), [], []) == []


def test_a_hundred_clusters_of_counts_get_their_own_words():
    counts = np.repeat(np.hstack([np.eye(100), np.ones((100, 1))]), 3, axis=0)
    words = [f"topic{index}" for index in range(101)]
    cards = build_cards(Corpus.from_counts(counts, words), np.arange(300).reshape(100, 3), [3] * 100)
    assert [card.label for card in cards] == [word.title() for word in words[:100]]


def test_suggested_names_start_with_the_heading_and_differ_from_each_other():
    texts = generate_texts("it is health care for nurses", "it is health care, a clinic", "a hospital")
    headings = find_heading_candidates(*build_cluster_samples(texts, SIBLING_TEXTS))
    names = headings[0].list_suggestions()
    assert names[0] == choose_headings(headings, set())[0].label
    assert len(set(names)) == len(names) >= 3


def test_a_phrase_of_acronyms_stays_uppercase():
    texts = generate_texts("talk was about UK TV", "news came from UK TV", "a view into UK TV")
    assert build_cards_from_texts(texts, [*SIBLING_TEXTS, "on uk tv"])[0].label == "UK TV"


def test_an_uppercase_heading_is_lowercased():
    texts = [*generate_texts("AUTOMATA", "AUTOMATA", "AUTOMATA"), "on automata"]
    assert (
        find_heading_candidates(*build_cluster_samples(texts, SIBLING_TEXTS))[0].list_suggestions()[0]
        == "Automata"
    )


WORDS = st.sampled_from(re.split(" ", "black hole holes Bank of the England NASA said 12 , . - 基金 é X-ray"))


@given(
    st.lists(
        st.lists(st.lists(WORDS, max_size=9).map(" ".join), min_size=1, max_size=5), min_size=1, max_size=4
    )
)
def test_any_clusters_get_distinct_names_and_the_same_cards_in_any_row_order(clusters):
    cards = build_cards_from_texts(*clusters)
    assert len({card.label for card in cards}) == len(cards)
    assert all(card.label and len(card.terms) <= 8 for card in cards)
    assert all(0 < term.share <= 1 for card in cards for term in card.terms + card.frequent)
    assert cards == build_cards_from_texts(*[texts[::-1] for texts in clusters])


def test_the_sections_of_a_news_site_get_full_clean_cards():
    sections = {}
    for record in load_shared_corpus("bbc")[::3]:
        sections.setdefault(record["label"], []).append(f"{record['title']}\n\n{record['text']}")
    cards = dict(zip(sections, build_cards_from_texts(*sections.values()), strict=True))
    assert re.search("[Ff]ilm", cards["entertainment"].label)
    assert "election" in get_term_texts(cards["politics"])
    for card in cards.values():
        assert 5 <= len(card.terms) <= 8
        assert not {"said", "year", "mr", "people"} & {term.lower() for term in get_term_texts(card)}


def test_a_set_wide_word_is_shown_only_as_part_of_a_fixed_phrase():
    consoles = generate_texts(
        "fans love the Atari Jaguar",
        "the Atari Jaguar, and Jaguar games",
        "games, with the Atari Jaguar",
        "a Jaguar, and games",
    )
    terms = get_term_texts(build_cards_from_texts(consoles, generate_texts("the jaguar, a cat"))[0])
    assert {"Atari Jaguar", "games"} <= set(terms)


def test_german_cards_prefer_nouns():
    reports = [
        f"Die Polizei hat in {town} wieder einen Mann festgenommen, der nicht mit ihr sprechen wollte."
        for town in ("Wien", "Graz", "Linz", "Salzburg", "Bregenz")
    ]
    matches = [
        f"Der Trainer ist mit dem {word} und mit sich sehr zufrieden." for word in ("Sieg", "Spiel", "Tor")
    ]
    assert all(
        word.istitle()
        for word in build_cards_from_texts(reports, matches)[0].label.replace(" und ", ", ").split(", ")
    )


def test_a_plural_that_one_document_repeats_does_not_outvote_the_form_of_the_others():
    texts = [
        *generate_texts("a file is on the net", "the net is slow", "he is off the net", text_count=3),
        "They are in the nets, by the nets, and on the nets.",
    ]
    card = build_cards_from_texts(texts, SIBLING_TEXTS)[0]
    assert {"net", "nets"} & {term.text for term in card.terms} == {"net"}
