import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clustering
from clustering import Corpus
from clustering.explain import explain
from clustering.search import Searcher
from clustering.search.highlighting import highlight_text
from clustering.segment import Segment

NOUNS = ["record", "season", "region", "volume", "colour", "trial"]
TEXT_COUNT = 15  # Per subject.
TURKISH = "Bu konu için {} çok önemli, ama bir sorun daha var ve bu da {} gibi değil."


def generate_texts(*subjects):
    return [
        f"The {first} of {subject}, and we had {subject} in the {second}, and so with {subject}."
        for subject in subjects
        for first, second in combinations(NOUNS, 2)
    ]


def search_rows(corpus, query):
    return sorted(Searcher.build(corpus).search(query).rows.tolist())


@pytest.mark.parametrize(
    "subjects",
    [
        ("IL-6", "IL-10"),
        ("hepatitis B", "hepatitis C"),
        ("vitamin A", "vitamin D"),
        ("type 1 diabetes", "type 2 diabetes"),
        ("B cells", "T cells"),
        ("F-16", "F-35"),
        ("TGF-α", "TGF-β"),
        ("Apollo 11", "Apollo 13"),
    ],
)
def test_a_qualifier_separates_and_names_clusters(subjects):
    corpus = Corpus.from_texts(generate_texts(*subjects), keep_boilerplate=True)
    result = clustering.scatter(corpus, 2)
    for index, subject in enumerate(subjects):
        rows = list(range(index * TEXT_COUNT, (index + 1) * TEXT_COUNT))
        cluster = result.assignments[rows[0]]
        assert result.members(cluster).tolist() == rows
        assert result.clusters[cluster].label == subject[0].upper() + subject[1:]
        assert search_rows(corpus, f'"{subject}"') == rows


@pytest.mark.parametrize(
    "phrase",
    ["Figure 2", "March 3", "think I", "John F. Kennedy", "growth 5%", "Expo 2020", "Building A House"],
)
def test_dates_references_quantities_and_initials_are_not_compounds(phrase):
    assert not Corpus.from_texts(generate_texts(phrase), keep_boilerplate=True).compound_spellings


def test_a_compound_is_spelled_in_full_and_counts_beside_its_head():
    corpus = Corpus.from_texts(generate_texts("COVID-19", "influenza"), keep_boilerplate=True)
    assert set(corpus.get_spellings(corpus.vectorize(["On covid 19"]).indices)) == {"COVID", "COVID-19"}
    explanation = explain(corpus, 0, list(np.arange(2 * TEXT_COUNT).reshape(2, -1)))
    assert "'COVID-19'" in str(explanation)


def test_a_stop_word_stops_its_compounds():
    assert not Corpus.from_texts(generate_texts("COVID-19"), ["covid"], True).compound_spellings


WORDS = st.sampled_from(["IL-6", "IL", "6", "B", "A", "cells", "F-16", "type", ".", "[removed]", "the"])


@given(st.lists(st.lists(WORDS, max_size=8).map(" ".join), min_size=1, max_size=12))
def test_counts_agree_with_tokens_and_vectorize_in_any_row_order(texts):
    texts = [f"It is in the {text}" for text in texts]
    corpus = Corpus.from_texts(texts)
    offsets, terms, _ = corpus.read_tokens(np.arange(len(texts)))
    for row, row_terms in enumerate(np.split(terms, offsets[1:-1])):
        expected = np.bincount(row_terms[row_terms >= 0], minlength=len(corpus.terms))
        assert corpus.counts[[row]].toarray()[0].tolist() == expected.tolist()
    assert (corpus.counts != corpus.vectorize(texts)).nnz == 0
    assert corpus.document_frequencies.all()
    assert Corpus.from_texts(texts[::-1]).compound_spellings == corpus.compound_spellings
    assert all(clustering.scatter(corpus, 3).clusters)


@pytest.mark.parametrize(
    "placeholder", ["[deleted]", "[removed]", "[ Removed by Reddit ]", "[deleted by user]", "<Media omitted>"]
)
def test_a_placeholder_gives_no_terms_but_is_searchable(placeholder):
    corpus = Corpus.from_texts([placeholder, f"Sourdough\n\n{placeholder}", "They deleted the [first] file."])
    assert np.diff(corpus.counts.indptr).tolist() == [0, 1, 3]
    assert search_rows(corpus, f'"{placeholder.strip("[]<>")}"')[:2] == [0, 1]


def test_turkish_capitals_fold_to_their_own_letters():
    words = [("IŞIK", "KLİNİK"), ("ışık", "klinik"), ("sınır", "Instagram"), ("sinir", "NASIL")]
    texts = [TURKISH.format(*pair) for pair in words]
    corpus = Corpus.from_texts(texts, keep_boilerplate=True)
    counts = corpus.counts.toarray()
    assert counts[0].tolist() == counts[1].tolist()
    assert {"sınır", "sinir"} <= set(corpus.get_spellings(np.arange(len(corpus.terms))))
    assert "NASIL" not in corpus.get_spellings(np.arange(len(corpus.terms)))
    for query in ("ışık", "IŞIK", "Işık", "klinik", "KLİNİK"):
        assert search_rows(corpus, query) == [0, 1]
        assert all(sum(is_hit for _, is_hit in highlight_text(text, query, "tr")) == 1 for text in texts[:2])
    assert search_rows(corpus, "instagram") == [2]


def test_a_corpus_of_analyzer_version_1_loads_as_outdated(tmp_path):
    segments = [Segment.analyse(["Black holes", "Health care"])]
    Corpus.from_segments(segments).save(tmp_path)
    assert not Corpus.load(tmp_path, segments).is_outdated
    manifest = json.loads((tmp_path / "format.json").read_text())
    new_prefixes = ("text_compounds", "text_analyzer_version")
    manifest["arrays"] = [name for name in manifest["arrays"] if not name.startswith(new_prefixes)]
    (tmp_path / "format.json").write_text(json.dumps(manifest))
    corpus = Corpus.load(tmp_path, segments)
    assert corpus.is_outdated
    assert search_rows(corpus, "hole") == [0]
