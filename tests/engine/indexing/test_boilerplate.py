import random

import numpy as np
import pytest

import clustering
from clustering.corpus import BOILERPLATE, Corpus
from tests.shared_data import load_shared_corpus

FOOTER = "This item was digitised by the Harbour Trust on 3 May 2011. Ask the archivist before you reuse it."
WORDS = ["river", "castle", "engine", "violin", "meadow", "copper", "theatre", "lantern", "orchard", "saddle"]


def generate_texts(text_count):
    choose = random.Random(0).choices
    return [
        "The {} of {} and a {} with {} for {} or {}".format(*choose(WORDS, k=6)) for _ in range(text_count)
    ]


def get_counted_words(corpus, row=0):
    return {word.lower() for word in corpus.get_spellings(corpus.counts[[row]].indices)}


@pytest.mark.parametrize(
    "body",
    [
        "Ice melts. © 2019 Elsevier B.V. All rights reserved.",
        "Ice melts. Copyright (c) 2020 The Authors. Published by Wiley under an open licence.",
        "© 2015 Springer-Verlag Berlin Heidelberg. Ice melts.\n\nIce melts.",
        "Ice melts. Alle Rechte vorbehalten.",
        "Ice melts. [No abstract available]",
        "Ice melts.\n\nABSTRACT NOT PROVIDED.",
        "In article <1@example.org> ann@example.org\n(Ann Lee) writes:\n> Ice melts.",
        "On Monday, 3 May 2021, Ann Lee wrote:\r\n> Ice melts.",
        "Ice melts.\n-- \nAnn Lee, Harbour Trust\nphone 555 0100\n",
    ],
)
def test_rule_matches_are_masked_after_one_occurrence(body):
    texts = [f"Glaciers\n\n{body}"]
    assert get_counted_words(Corpus.from_texts(texts)) == {"glaciers", "ice", "melts"}
    assert len(get_counted_words(Corpus.from_texts(texts, keep_boilerplate=True))) > 3


@pytest.mark.parametrize(
    "text",
    [
        "Copyright law changed, and no abstract painter was paid.",
        "The summary is not available to jurors before trials.",
        "Cases (b) and (c) 2000 samples each.",
        "Poets -- those who wrote: odes",
    ],
)
def test_ordinary_uses_of_cue_words_are_not_masked(text):
    assert Corpus.from_texts([text]).boilerplate == ()


@pytest.mark.parametrize("separator", [" ", ". ", "\n\n"])
def test_a_footer_is_masked_listed_and_still_searchable(separator):
    texts = generate_texts(40)
    texts[:8] = [text + separator + FOOTER.replace("3", str(day)) for day, text in enumerate(texts[:8])]
    corpus = Corpus.from_texts(texts)
    assert (corpus.counts != Corpus.from_texts(generate_texts(40)).counts).nnz == 0
    assert [(passage.documents, "Harbour Trust" in passage.text) for passage in corpus.boilerplate] == [
        (8, True)
    ]
    assert BOILERPLATE in corpus.read_tokens([0]).terms
    assert "archivist" in corpus.unmasked.terms


@pytest.mark.parametrize(
    "texts",
    [
        [FOOTER] * 30,
        [f"Report {number}\n\n{FOOTER}" for number in range(30)],
        [f"{FOOTER} {FOOTER} {word}" for word in WORDS],
        [
            f"Re: how the archivist of the trust keeps all of its maps\n\n{text}"
            for text in generate_texts(30)
        ],
        [
            f"{text}\n\nArchivists -- Great Britain -- Social life and customs -- History"
            for text in generate_texts(30)
        ],
    ],
)
def test_copies_titles_and_subject_headings_are_not_boilerplate(texts):
    assert Corpus.from_texts(texts).boilerplate == ()


def test_a_document_that_is_only_the_footer_keeps_its_words():
    corpus = Corpus.from_texts([FOOTER, *(f"{text}. {FOOTER}" for text in generate_texts(20))])
    assert "archivist" in get_counted_words(corpus, 0) - get_counted_words(corpus, 1)


def test_no_cluster_forms_around_a_footer_on_a_fifth_of_bbc():
    texts = [
        f"{record['title']}\n\n{' '.join(record['text'].split()[:80])}"
        for record in load_shared_corpus("bbc")
    ]
    has_footer = np.random.default_rng(0).random(len(texts)) < 0.2
    corpus = Corpus.from_texts(
        [f"{text} {FOOTER}" if is_marked else text for text, is_marked in zip(texts, has_footer, strict=True)]
    )
    assignments = clustering.scatter(corpus, clusters=8).assignments
    assert (np.bincount(assignments, has_footer) / np.bincount(assignments)).max() < 0.35
    assert "archivist" not in corpus.terms
