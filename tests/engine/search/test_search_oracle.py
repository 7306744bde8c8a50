"""Search and highlighting compared with a naive reference implementation."""

from hypothesis import given
from hypothesis import strategies as st

from clustering.corpus import Corpus
from clustering.search import Searcher, build_snippet, highlight_text
from clustering.text import extract_words

word = st.sampled_from(["cat", "Cats", "catalogue", "dog", "the", "of", "1984"])
text = st.lists(st.tuples(word, st.sampled_from([" ", ", ", "\n"])).map("".join), max_size=8).map("".join)
phrase = st.lists(word, min_size=1, max_size=3).map(" ".join)


def find_phrase_spans(text, phrase):
    text_words, phrase_terms = extract_words(text, "en"), [word.term for word in extract_words(phrase, "en")]
    runs = (text_words[start : start + len(phrase_terms)] for start in range(len(text_words)))
    return [(run[0].start, run[-1].end) for run in runs if [word.term for word in run] == phrase_terms]


def combine_query_strategies(inner):
    return st.one_of(
        inner.map(lambda a: (f"NOT {a[0]}", lambda text: not a[1](text))),
        st.builds(lambda a, b: (f"({a[0]} {b[0]})", lambda text: a[1](text) and b[1](text)), inner, inner),
        st.builds(lambda a, b: (f"({a[0]} OR {b[0]})", lambda text: a[1](text) or b[1](text)), inner, inner),
    )


phrases = phrase.map(lambda phrase: (f'"{phrase}"', lambda text: bool(find_phrase_spans(text, phrase))))
prefixes = st.sampled_from(["ca", "cats", "do"]).map(
    lambda key: (f"{key}*", lambda text: key in text.lower())
)
queries = st.recursive(phrases | prefixes, combine_query_strategies, max_leaves=4)


@given(st.lists(text, min_size=1, max_size=8), st.lists(queries, min_size=1, max_size=4))
def test_search_finds_exactly_the_texts_that_satisfy_the_query(texts, queries):
    searcher = Searcher.build(Corpus.from_texts(texts))
    for query, predicate in queries:
        assert sorted(searcher.search(query).rows) == [
            row for row, text in enumerate(texts) if predicate(text)
        ]


@given(text, phrase)
def test_highlights_cover_exactly_the_phrase(text, phrase):
    pieces = highlight_text(text, [phrase], "en")
    spans = find_phrase_spans(text, phrase)
    assert "".join(piece for piece, _ in pieces) == text
    assert [is_hit for piece, is_hit in pieces for _ in piece] == [
        any(start <= position < end for start, end in spans) for position in range(len(text))
    ]


def test_highlights_cover_words_and_prefixes_but_not_what_is_excluded():
    pieces = highlight_text(
        "The happy cats of Łódź organize 北京大学 dogs", "the cat lodz organiz* 北京 -dog", "en"
    )
    assert [piece for piece, is_hit in pieces if is_hit] == ["cats", "Łódź", "organize", "北京"]


def test_a_malformed_query_highlights_nothing():
    assert highlight_text("a cat", '"cat') == [("a cat", False)]


def test_a_snippet_is_the_window_with_most_of_the_query():
    filler = "Nothing happens here. " * 5000
    pieces = build_snippet(
        f"A cat and a cat. {filler}The cat met\na dog. {filler}", "cat dog", "en", length=60
    )
    snippet_text = "".join(piece for piece, _ in pieces)
    assert [piece for piece, is_hit in pieces if is_hit] == ["cat", "dog"]
    assert "The cat met a dog." in snippet_text
    assert snippet_text[0] == snippet_text[-1] == "…"
    assert len(snippet_text) <= 64


def test_a_snippet_without_hits_is_the_start_of_the_text():
    assert build_snippet("One two three four", "cat", "en", length=10) == [("One two", False), (" …", False)]
    assert build_snippet("", "cat") == []
