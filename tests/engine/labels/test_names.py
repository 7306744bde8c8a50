import numpy as np
import pytest

from clustering import Corpus
from clustering.labels.formatting import format_name
from clustering.labels.headings import choose_headings, find_heading_candidates
from tests.engine.labels.test_labels import (
    SIBLING_TEXTS,
    build_cards_from_texts,
    build_cluster_samples,
    generate_texts,
)


def build_first_label(*sentences, text_count=24):
    return build_cards_from_texts(generate_texts(*sentences, text_count=text_count), SIBLING_TEXTS)[0].label


@pytest.mark.parametrize(
    ("parts", "language", "expected"),
    [
        (["space", "NASA", "orbits"], "en", "Space, NASA and orbits"),
        (["mRNA", "vaccines"], "en", "mRNA and vaccines"),
        (["research and development", "grants"], "en", "Research and development, grants"),
        (["information extraction", "relation extraction"], "en", "Information and relation extraction"),
        (["Polizei", "Gericht"], "de", "Polizei und Gericht"),
        (["ilaç", "iğne"], "tr", "İlaç ve iğne"),
        (["股票", "基金"], "zh", "股票、基金"),
    ],
)
def test_names_have_one_style(parts, language, expected):
    assert format_name(parts, language) == expected


def test_cards_and_headings_have_the_same_style():
    arguments = build_cluster_samples(
        generate_texts("about otters", "about otters", "about herons"), SIBLING_TEXTS
    )
    assert choose_headings(find_heading_candidates(*arguments), set())[0].label == "Otters and herons"
    assert build_first_label("about otters", "about otters", "about herons") == "Otters and herons"


def test_a_name_that_covers_a_minority_is_marked_as_mixed():
    animals = "otter heron badger falcon salmon beetle lizard walrus gibbon magpie spider weasel toad yak"
    label = build_first_label(*(f"about the {animal}" for animal in animals.split()), text_count=56)
    assert label.startswith("Mixed: ")


def test_the_name_of_a_field_precedes_its_instances():
    label = build_first_label("about Chelsea, and football", "about Chelsea", "about Arsenal, and football")
    assert label.startswith("Football")


def test_a_modifier_is_not_a_part_of_a_name():
    nouns = ("tagger", "parser", "lexicon", "grammar", "corpus", "treebank", "analyser", "generator")
    label = build_first_label(*(f"a neural {noun} for verbs" for noun in nouns))
    assert label == "Verbs"


def test_a_subtopic_heading_starts_with_the_subject_that_it_shares():
    corpus, samples, sizes = build_cluster_samples(
        generate_texts("machine translation, and its evaluation", "the evaluation of machine translation"),
        generate_texts("machine translation, and its dictionaries", "dictionaries for machine translation"),
        SIBLING_TEXTS * 3,
    )
    cards = choose_headings(find_heading_candidates(corpus, samples[:2], sizes[:2]), set())
    assert [card.label for card in cards] == [
        "Machine translation: evaluation",
        "Machine translation: dictionaries",
    ]


def test_a_corpus_of_counts_gets_headings():
    corpus = Corpus.from_counts(np.repeat(np.eye(3), 4, axis=0), ["whales", "engines", "sea"])
    headings = find_heading_candidates(corpus, np.arange(8).reshape(2, 4), [4, 4])
    assert [card.label for card in choose_headings(headings, set())] == ["Whales", "Engines"]
