"""A corpus built from a previous one, compared with a fresh build of the same segments."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.corpus import Corpus
from clustering.duplicates import Sketches, near_duplicates
from clustering.indexing import boilerplate
from clustering.indexing.token_stream import TokenStream
from clustering.search import Searcher
from clustering.segment import Segment
from clustering.storage import load_arrays, save_arrays

FOOTER = "This message is confidential and is meant for the named recipient only."
WORDS = [f"{first}{second}ton" for first in ("bar", "cor", "Del", "fen") for second in "aeiou"]
PHRASES = [
    "The IL-6 level of the patients was high and it fell.",
    "They have hepatitis B and their T cells are few.",
    "Some of them had hepatitis C.",
    "Die alten Häuser wurden nach dem Krieg nicht wieder aufgebaut, weil sie zu teuer waren.",
    "Alte Häuser",
    "Copyright 2020 Example Press.",
    "[deleted]",
    "A survey of galaxies with old stars shows that the dust in their spiral arms hides much of the light "
    "that young clusters emit during the first million years.",
    FOOTER,
]
QUERIES = ["galaxy", "hepat*", '"spiral arms"', "Haus OR barAton", "confidential -stars", "2020", "die"]

texts = st.lists(st.sampled_from(WORDS) | st.sampled_from(PHRASES), max_size=5).map(" ".join)
batches = st.dictionaries(st.integers(0, 30), texts, max_size=12)
stop_word_lists = st.sampled_from([(), (), (), ("hepatitis",), ("galaxies", "corEton")])


def analyse_batch(batch):
    return Segment.analyse(batch.values(), np.array(list(batch), int))


def generate_texts(count, seed, suffix=""):
    rng = np.random.default_rng(seed)
    return [f"{' '.join(rng.choice(WORDS, 12))}. {suffix}" for _ in range(count)]


def append_texts(segments, previous, new_texts):
    segments.append(Segment.analyse(new_texts, len(previous) + np.arange(len(new_texts))))
    return Corpus.from_segments(segments, previous=previous)


def describe_index(corpus, searcher, sketches):
    tokens = corpus.read_tokens(np.arange(len(corpus)))
    hits = [*map(searcher.search, QUERIES), *map(searcher.find_similar, range(min(len(corpus), 3)))]
    return {
        "terms": (list(corpus.terms), list(corpus.unmasked.terms), corpus.document_frequencies.tolist()),
        "spellings": corpus.get_spellings(range(len(corpus.terms))),
        "counts": [
            array.tolist() for array in (corpus.counts.indptr, corpus.counts.indices, corpus.counts.data)
        ],
        "tokens": [array.tolist() for array in tokens],
        "languages": (corpus.languages.tolist(), corpus.language_names),
        "boilerplate": corpus.boilerplate,
        "hits": [(hit.rows.tolist(), hit.scores.tolist()) for hit in hits],
        "duplicates": [group.tolist() for group in near_duplicates(corpus, None, sketches)],
    }


@settings(max_examples=20)
@given(st.lists(st.tuples(batches, stop_word_lists, st.integers(0, 9)), min_size=2, max_size=5))
def test_any_sequence_of_changes_gives_the_index_of_a_fresh_build(changes):
    segments, corpus, searcher, sketched = [], None, None, None
    for batch, stop_words, variant in changes:
        keep_boilerplate, drops_segment = variant == 8, variant == 9
        segments = [*segments[drops_segment:], analyse_batch(batch)]
        corpus = Corpus.from_segments(segments, stop_words, keep_boilerplate, corpus)
        searcher, sketched = Searcher.build(corpus, searcher), (corpus, Sketches.build(corpus, sketched))

        fresh = Corpus.from_segments(segments, stop_words, keep_boilerplate)
        assert describe_index(corpus, searcher, sketched[1]) == describe_index(
            fresh, Searcher.build(fresh), None
        )


@pytest.fixture
def sampled_corpus(monkeypatch):
    """The segments and corpus of a collection that is too large to learn boilerplate at every import."""
    monkeypatch.setattr(boilerplate, "MAX_SAMPLE_DOCUMENTS", 300)
    segments = [Segment.analyse(generate_texts(400, 0))]
    return segments, Corpus.from_segments(segments)


def test_a_batch_that_brings_its_own_boilerplate_is_masked_at_once(sampled_corpus):
    corpus = append_texts(*sampled_corpus, generate_texts(20, 1, FOOTER))
    assert [passage.documents for passage in corpus.boilerplate] == [20]


def test_boilerplate_that_arrives_slowly_is_masked_once_a_tenth_has_changed(sampled_corpus):
    segments, corpus = sampled_corpus
    is_masked, searcher = [], Searcher.build(corpus)
    for seed in range(1, 16):
        corpus = append_texts(segments, corpus, generate_texts(3, seed, FOOTER))
        searcher = Searcher.build(corpus, searcher)
        assert len(searcher.search("confidential").rows) == 3 * seed
        is_masked.append(bool(corpus.boilerplate))
    assert is_masked == [False] * 14 + [True]


def test_a_stored_corpus_is_extended_without_reading_its_rows(tmp_path, monkeypatch):
    prose = "It is what they had, and it was with them."
    segments = [Segment.analyse([f"{prose} {text}" for text in generate_texts(400, 0)])]
    Corpus.from_segments(segments, keep_boilerplate=True).save(tmp_path)
    previous = Corpus.load(tmp_path, segments)
    searcher, sketches = Searcher.build(previous), Sketches.build(previous)
    read_rows, read_tokens = set(), TokenStream.read_tokens
    monkeypatch.setattr(
        TokenStream,
        "read_tokens",
        lambda stream, rows, gap=0: read_rows.update(rows.tolist()) or read_tokens(stream, rows, gap),
    )
    segments.append(Segment.analyse([f"{prose} Aardvarks", f"{prose} Zebras"], [7, 400]))
    corpus = Corpus.from_segments(segments, keep_boilerplate=True, previous=previous)
    Sketches.build(corpus, (previous, sketches))

    assert Searcher.build(corpus, searcher).search("aardvark OR zebra").rows.tolist() == [7, 400]
    assert read_rows == {7, 400}


def test_a_corpus_stored_without_the_arrays_for_updates_is_built_afresh(tmp_path):
    segments = [Segment.analyse(PHRASES * 2)]
    Corpus.from_segments(segments).save(tmp_path)
    new_names = ("occurrences", "word_term_counts", "mask_groups", "carried_count")
    arrays = {
        name: array
        for name, array in load_arrays(tmp_path).items()
        if not any(map(name.__contains__, new_names))
    }
    save_arrays(tmp_path, **arrays)
    corpus = append_texts(segments, Corpus.load(tmp_path, segments), PHRASES[:3])

    fresh = Corpus.from_segments(segments)
    assert describe_index(corpus, Searcher.build(corpus), None) == describe_index(
        fresh, Searcher.build(fresh), None
    )
