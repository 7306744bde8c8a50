import math
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from clustering.corpus import Corpus
from clustering.errors import ClusteringError, QueryError, StoredFormatError
from clustering.fields import Fields, FieldSegment
from clustering.search import Searcher, vocabulary
from clustering.segment import Segment

DOCUMENTS = [
    ("Translation", "A memorandum on machine translation.", {"authors": ["Warren Weaver"], "year": 1949}),
    (
        "Translation: a survey",
        "Machines that translate, reviewed at https://example.org/mt.",
        {
            "authors": ["Weaver, Ann", "Warren Müller"],
            "date": "1995-06-01",
            "subjects": ["cs.CL"],
            "pages": 12,
        },
    ),
    (
        "To be or not to be",
        "The question of the organ, in 1984.",
        {"date": "2001-02", "url": "https://example.org/hamlet", "category": "Drama", "pages": 120},
    ),
    (
        "Language: the organization of COVID-19 news",
        "Not to be confused with vitamin D, or with the translation of a machine.",
        {"date": "2020-03-15", "doi": "10.1000/AB(1)2", "language": "en", "Source Title": "Nature Physics"},
    ),
    ("Vitamin C and the machine", "Translation follows a café résumé.", {}),
]


@pytest.fixture(scope="module")
def search_documents():
    searcher = Searcher.build(Corpus.from_texts([f"{title}\n\n{text}" for title, text, _ in DOCUMENTS]))
    records = [
        {"id": f"Doc-{row}", "title": title, **metadata} for row, (title, _, metadata) in enumerate(DOCUMENTS)
    ]
    fields = Fields([FieldSegment.build(records)], len(records))
    sets = {"tag": {"To read": [0, 2], "Todo": [3]}, "is": {"read": [1]}}
    return lambda query, rows=None: searcher.search(query, rows, fields, sets).rows.tolist()


def search_texts(texts, query, **options):
    return Searcher.build(Corpus.from_texts(texts, **options)).search(query).rows.tolist()


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("machine translation", [0, 1, 3, 4]),
        ("TRANSLATING machines", [0, 1, 3, 4]),
        ('"machine translation"', [0]),
        ("“translation of a machine”", [3]),
        ('"translation of the machine"', []),
        ("the memorandum", [0]),
        ('"the" memorandum', []),
        ("to be or not to be", [2, 3]),
        ('"to be or not to be"', [2]),
        ("vitamin d", [3]),
        ("1984", [2]),
        ("covid-19", [3]),
        ("cafe resume", [4]),
        ("survey OR organ*", [1, 2, 3]),
        ("organiz*", [3]),
        ("RÉS*", [4]),
        ('"machine transl*"', [0]),
        ("translation -vitamin", [0, 1]),
        ("NOT translation", [2]),
        ("(survey OR memorandum) AND NOT reviewed", [0]),
        ("unheard", []),
        ("unheard*", []),
        ("author:weaver", [0, 1]),
        ('AUTHORS:"warren weaver"', [0]),
        ('author:"Ann Weaver"', [1]),
        ("author:muller", [1]),
        ("author:weav", []),
        ("author:weav*", [0, 1]),
        ("author: weaver", [0, 1]),
        ("-author:*", [2, 3, 4]),
        ("author:(ann OR nobody) machine", [1]),
        ("subject:cs.cl", [1]),
        ("categories:drama", [2]),
        ('source_title:"nature physics"', [3]),
        ('source_title:"physics nature"', []),
        ("title:translations", [0, 1]),
        ('title:"not to be"', [2]),
        ("id:doc-1", [1]),
        ("id:doc", []),
        ("id:doc*", [0, 1, 2, 3, 4]),
        ("pages:12", [1]),
        ("pages:>12", [2]),
        ("pages:10..200", [1, 2]),
        ("year:1949", [0]),
        ("year:1990..1999", [1]),
        ("year:1990-2001", [1, 2]),
        ("year:1990s", [1]),
        ("year:>2001", [3]),
        ("year:<=1995", [0, 1]),
        ("date:2001-03..", [3]),
        ("date:..2001/2", [0, 1, 2]),
        ("date:2020-03-15", [3]),
        ('tag:"to read"', [0, 2]),
        ("tags:to*", [0, 2, 3]),
        ("-tag:* -is:read", [4]),
        ("tag:unused", []),
        ("Translation: a survey", [1]),
        ("Language: the organization of COVID-19 news", [3]),
        ("Translation:survey", [1]),
        ("Year: unheard", []),
        ("https://example.org/hamlet", [2]),
        ("https://example.org/mt", [1]),
        ("https://doi.org/10.1000/ab(1)2", [3]),
        ("doi:10.1000/ab(1)2", [3]),
    ],
)
def test_a_query_matches_the_expected_rows(search_documents, query, rows):
    assert sorted(search_documents(query)) == rows


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("autor:weaver", "Did you mean “authors”"),
        ("unheard colour:red", "No document has a field called “colour”"),
        ("year:soon", "not a date"),
        ("date:2001-13", "not a date"),
        ("year:2000..1990", "ends before it begins"),
    ],
)
def test_an_unknown_field_or_invalid_date_raises_a_descriptive_error(search_documents, query, message):
    with pytest.raises(QueryError, match=message):
        search_documents(query)


def test_a_prefix_with_too_many_expansions_is_rejected(search_documents, monkeypatch):
    monkeypatch.setattr(vocabulary, "MAX_EXPANSION", 1)
    with pytest.raises(QueryError, match="Type more letters"):
        search_documents("tr*")


def test_search_stays_within_the_given_rows(search_documents):
    assert sorted(search_documents("NOT survey", [1, 2, 4])) == [2, 4]
    assert search_documents("machine", []) == []
    with pytest.raises(ClusteringError, match="Rows must be"):
        search_documents("machine", [-1])


def test_scores_are_bm25_and_ties_are_ordered_by_row():
    searcher = Searcher.build(Corpus.from_texts(["cat dog dog dog", "cat", "cat cat", "dog", "cat"]))
    hits = searcher.search("cat")
    idf = math.log(1 + (5 - 4 + 0.5) / (4 + 0.5))
    expected = [
        idf * n * 2.2 / (n + 1.2 * (0.25 + 0.75 * size / 1.8)) for n, size in [(2, 2), (1, 1), (1, 1), (1, 4)]
    ]
    assert hits.rows.tolist() == [2, 1, 4, 0]
    assert hits.scores == pytest.approx(expected)
    assert searcher.search("cat", [0]).scores == pytest.approx(expected[-1:])


def test_adjacent_words_rank_first():
    texts = ["We need attention", "Attention is all you need, say the authors", "Other matters"]
    assert search_texts(texts, "Attention is all you need") == [1, 0]


def test_a_phrase_of_any_length_must_match_throughout():
    words = [f"word{number}" for number in range(150)]
    swapped = [*words[:140], words[141], words[140], *words[142:]]
    assert search_texts([" ".join(swapped), " ".join(words)], f'"{" ".join(words)}"') == [1]


def test_stop_words_remain_searchable():
    assert search_texts(["a model of stars", "stars"], "model stars", stop_words=["model"]) == [0]


GERMAN = "Die Häuser der Stadt sind alt, und es war nicht leicht, sie für die Bürger zu erhalten."
ENGLISH = "The war was long, and the houses of the city were not easy to keep for the people who lived there."
CHINESE = ["北京大学生的房价调查", "上海房价上涨，北京下跌", "东北，京剧很受欢迎"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("Häuser", [0]),
        ("bürg*", [0]),
        ('"für die Bürger"', [0]),
        ("house", [1]),
        ("war city", [1]),
        ("北京", [2, 3]),
        ("学生", [2]),
        ("北京房价", [2, 3]),
        ('"房价上涨"', [3]),
        ("房价 -上海", [2]),
    ],
)
def test_a_mixed_collection_needs_no_settings(form, query, rows):
    texts = [unicodedata.normalize(form, text) for text in [GERMAN, ENGLISH, *CHINESE]]
    assert (
        sorted(search_texts(texts, query))
        == sorted(search_texts(texts, unicodedata.normalize("NFD", query)))
        == rows
    )


@pytest.mark.parametrize("texts", [[], [""], ["?!"]])
def test_a_collection_without_words_has_no_hits(texts):
    assert search_texts(texts, 'cat OR "black cat" OR ca* OR 猫') == []


def test_a_loaded_index_returns_identical_results_across_threads(tmp_path):
    segments = [
        Segment.analyse(["black cat", "old text", "cat black"]),
        Segment.analyse(["a black cat"], [1]),
    ]
    corpus = Corpus.from_segments(segments)
    Searcher.build(corpus).save(tmp_path / "search")
    searcher = Searcher.load(tmp_path / "search", corpus)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda query: searcher.search(query).rows.tolist(), ['"black ca*"', "old"] * 10)
        assert list(results) == [[0, 1], []] * 10
    with pytest.raises(StoredFormatError, match="another corpus"):
        Searcher.load(tmp_path / "search", Corpus.from_segments(segments[:1]))


def test_similar_documents_are_the_exact_nearest_by_cosine():
    rng = np.random.default_rng(0)
    footer = "\n\nCopyright word1 word2 by the publisher. All rights to word3 are reserved in every country."
    texts = [
        " ".join(f"word{n}" for n in rng.integers(60, size=12)) + footer * (row % 2) for row in range(200)
    ]
    corpus = Corpus.from_texts([*texts, "the"])
    searcher = Searcher.build(corpus)
    counts = corpus.counts.toarray()[:200].astype(float)
    vectors = np.where(counts, 1 + np.log(np.maximum(counts, 1)), 0) * np.log(
        202 / corpus.document_frequencies
    )
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for row in range(20):
        cosines = vectors @ vectors[row]
        hits = searcher.find_similar(row, np.arange(150), limit=5)
        assert hits.scores == pytest.approx(np.sort(np.delete(cosines[:150], row))[:-6:-1], abs=1e-5)
        assert hits.scores == pytest.approx(cosines[hits.rows], abs=1e-5)
    assert searcher.find_similar(200).rows.tolist() == []
