import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.corpus import Corpus
from clustering.storage import StringTable
from clustering.text import extract_words
from clustering.text.stemming import SNOWBALL_STEMMERS
from tests.shared_data import load_shared_corpus

PIECES = [*"aAéİßж中文ไ่’'-.,@\\{}&;#+_^/:1 \n\r\0\u0301\u00ad¨", "net", "non", "www", "http://", "the", '\\"']
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(max_size=40)

ENGLISH = [
    "The soldiers who die in a war are remembered by those that they have left behind.",
    "It was the longest war of the century, and many would die before it had ended.",
    "We study how the gardens of these cities were planted and what they are used for.",
]
GERMAN = [
    "Die Stadt war nach dem Krieg zerstört, und die Häuser wurden nicht wieder aufgebaut.",
    "Das war der Grund, aus dem die Bücher auch in den Schulen nicht gelesen wurden.",
    "Wir untersuchen, wie die Gärten dieser Städte angelegt wurden und was sie für uns sind.",
]


def extract_spellings(text):
    return [text[word.start : word.end] for word in extract_words(text)]


def get_clustered_words(corpus, row=0):
    return set(corpus.get_spellings(corpus.counts[[row]].indices))


def detect_text_languages(texts):
    corpus = Corpus.from_texts(texts)
    return [corpus.language_names[code] for code in corpus.languages]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# and ASP.NET", ["C++", "C#", "and", "ASP", ".NET"]),
        (
            "X-ray non-linear black-hole rent-a-car",
            ["X-ray", "non-linear", "black", "hole", "rent", "a", "car"],
        ),
        ("l’homme d'État, O'Brien's", ["l’", "homme", "d'", "État", "O'Brien's"]),
        ("U.S. R&D costs 1,200.50.", ["U.S.", "R&D", "costs", "1,200.50"]),
        (r"$\alpha_{max}$ Schr\"odinger &amp;", [r"Schr\"odinger"]),
        (
            "(https://example.org/a?b=c), ann.lee@example.org.",
            ["https://example.org/a?b=c", "ann.lee@example.org"],
        ),
        ("我们研究经济历史", ["我们", "研究", "经济", "历史"]),
        ("日本の歴史を研究する", ["日本", "の", "歴史", "を", "研究", "する"]),
        ("ภาษาไทยง่าย", ["ภาษา", "ไทย", "ง่าย"]),
        ("हिन्दी भाषा का इतिहास।", ["हिन्दी", "भाषा", "का", "इतिहास"]),
    ],
)
def test_text_is_split_at_the_expected_word_boundaries(text, expected):
    assert extract_spellings(text) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Studies studied STUDY's"), ("en", "e-mail email"), ("en", "résumé resume"),
        ("en", "ﬁeld field"),
        ("en", r"Schr\"{o}dinger Schrödinger"), ("ar", "الكتاب كتاب"), ("da", "husene huset"),
        ("de", "Häuser Haus"), ("es", "gatos gato"), ("fi", "talossa talosta"), ("fr", "chevaux cheval"),
        ("hu", "házban házból"), ("it", "gatti gatto"), ("nl", "boeken boek"), ("no", "husene huset"),
        ("pt", "gatos gato"), ("ro", "orașele orașul"), ("ru", "книги книга"), ("sv", "bilarna bilar"),
        ("ko", "도서관에서 도서관은 도서관"), ("tr", "İstanbul'da istanbul"), ("zh", "networks network"),
    ],
)  # fmt: skip
def test_forms_of_one_word_share_a_term(language, text):
    assert len({word.term for word in extract_words(text, language)}) == 1


def test_every_language_of_nltk_has_its_stemmer_and_function_words():
    from nltk.stem.snowball import SnowballStemmer

    assert {*SNOWBALL_STEMMERS.values(), "arabic", "porter"} >= set(SnowballStemmer.languages)
    conjunctions = "ar:أو da:og de:und es:pero fi:ja fr:et hu:és it:ma nl:en no:og pt:ou ro:și ru:или sv:och"
    for language, word in (pair.split(":") for pair in conjunctions.split()):
        assert extract_words(word, language)[0].is_stop


def test_numbers_and_addresses_are_searchable_but_not_clustered():
    corpus = Corpus.from_texts(["COVID-19 in 1984: 3D models at www.example.org"])
    assert get_clustered_words(corpus) == {"COVID", "3D", "models"}
    assert {"19", "1984", "in"} <= set(corpus.unmasked.terms)


@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_corpus_terms_match_extract_words(texts):
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    corpus = Corpus.from_texts(texts)
    text = corpus.unmasked
    for row, original in enumerate(texts):
        terms = text.read_tokens(np.array([row]), text.lexicon.search_terms)[2]
        expected = extract_words(original, corpus.language_names[corpus.languages[row]])
        assert [text.terms[term] for term in terms[terms >= 0]] == [word.term for word in expected]


def test_composed_and_decomposed_text_agree():
    text = "Les élèves étudient à l'École de Genève, 한국어 역사"
    composed, decomposed = (Corpus.from_texts([unicodedata.normalize(form, text)]) for form in ("NFC", "NFD"))
    assert get_clustered_words(composed) == get_clustered_words(decomposed) >= {"élèves", "École", "한국어"}
    assert composed.hashes == decomposed.hashes
    assert [word.term for word in extract_words(unicodedata.normalize("NFD", text))] == [
        word.term for word in extract_words(text)
    ]


def test_function_words_are_specific_to_the_document_language():
    corpus = Corpus.from_texts(ENGLISH + GERMAN)
    assert {"die", "war"} <= get_clustered_words(corpus, 0)
    assert get_clustered_words(corpus, 3) == {"Städte", "Krieg", "zerstört", "Häuser", "aufgebaut"}


def test_a_bilingual_record_loses_the_function_words_of_both():
    corpus = Corpus.from_texts([f"{ENGLISH[2]} {ENGLISH[0]}\n\n{GERMAN[2]}", *ENGLISH, *GERMAN])
    assert not {"wie", "dieser", "und", "für", "these", "what"} & get_clustered_words(corpus)
    assert "gardens" in get_clustered_words(corpus)


@pytest.mark.parametrize(("texts", "language"), [(ENGLISH, "en"), (GERMAN, "de")])
def test_short_titles_take_the_language_of_their_collection(texts, language):
    assert set(detect_text_languages([*texts, "Los Angeles", "Opera", "De la Mare", "1984", ""])) == {
        language
    }


def test_one_foreign_document_does_not_change_the_language_of_keyword_lists():
    keywords = [
        "weather forecast software download",
        "football league match results",
        "health insurance quotes",
    ]
    assert detect_text_languages([*keywords, "library catalogue search engine", GERMAN[0]]) == ["en"] * 4 + [
        "de"
    ]


def test_titles_without_function_words_are_identified_jointly():
    titles = ["Deutsche Wirtschaftsgeschichte", "Städtische Wohnungspolitik", "Grundzüge bürgerlichen Rechts"]
    assert set(detect_text_languages(titles)) == {"de"}


def test_each_document_of_a_mixed_collection_gets_its_language():
    records = load_shared_corpus("parallel-sib200")
    corpus = Corpus.from_texts([record["text"] for record in records])
    detected = np.array(corpus.language_names)[corpus.languages]
    assert np.mean(detected == [record["language"] for record in records]) > 0.995
    most_frequent = corpus.get_spellings(np.argsort(-corpus.document_frequencies)[:100])
    assert not {"the", "der", "und", "les", "que", "los", "的", "の"} & set(most_frequent)


@given(st.lists(st.text("ab中\U0001f600", max_size=20), max_size=30))
def test_a_string_table_sorts_as_python_does(strings):
    table = StringTable.build(strings)
    first_indices, ranks = table.find_distinct()
    assert table.take(first_indices).tolist() == sorted(set(strings))
    assert table.take(first_indices[ranks]).tolist() == strings


@given(st.lists(st.text(max_size=5), max_size=8))
def test_a_string_table_keeps_any_strings(strings):
    table = StringTable.build(strings)
    assert table.tolist() == table[:] == strings
