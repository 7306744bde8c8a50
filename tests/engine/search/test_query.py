import contextlib
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.errors import QueryError
from clustering.search.query import (
    MAX_DEPTH,
    MAX_LENGTH,
    MAX_TERMS,
    And,
    Not,
    Or,
    Term,
    list_positive_terms,
    parse_query,
)

a, b, c = Term("a"), Term("b"), Term("c")


@pytest.mark.parametrize(
    ("query", "tree"),
    [
        ("a b", And((a, b))),
        ("a AND b", And((a, b))),
        ("a b OR c", Or((And((a, b)), c))),
        ("a (b OR c)", And((a, Or((b, c))))),
        ("a NOT b", And((a, Not(b)))),
        ("a AND NOT b", And((a, Not(b)))),
        ("a -b", And((a, Not(b)))),
        ("a -(b c)", And((a, Not(And((b, c)))))),
        ("a or b", And((a, Term("or"), b))),
        ("ORCID NOTE", And((Term("ORCID"), Term("NOTE")))),
        ("trans*", Term("trans", prefix=True)),
        ('"a b"', Term("a b", quoted=True)),
        ('"a b*"', Term("a b", quoted=True, prefix=True)),
        ('-"a b"', Not(Term("a b", quoted=True))),
        ("author:weaver", Term("weaver", "author")),
        ('author:"Warren Weaver"', Term("Warren Weaver", "author", quoted=True)),
        ('"Source title":nature', Term("nature", "Source title")),
        ("title:(a OR -b)", Or((Term("a", "title"), Not(Term("b", "title"))))),
        ("(year:>2010)", Term(">2010", "year")),
        ("id:oai:arXiv.org:12", Term("oai:arXiv.org:12", "id")),
        ("doi:10.1016/S01(97)11-0", Term("10.1016/S01(97)11-0", "doi")),
        ("doi:*", Term("", "doi", prefix=True)),
    ],
)
def test_a_query_parses_to_the_expected_tree(query, tree):
    assert parse_query(query) == tree


@pytest.mark.parametrize(
    ("query", "tree"),
    [
        ("“a b”", Term("a b", quoted=True)),
        ("„a b“", Term("a b", quoted=True)),
        ("「a b」", Term("a b", quoted=True)),
        ("a - b – c", And((a, b, c))),
        ("state-of-the-art", Term("state-of-the-art")),
        ("https://example.org/a?b=c:d", Term("https://example.org/a?b=c:d")),
        ("std::vector 10:30", And((Term("std::vector"), Term("10:30")))),
        ("printf()", Term("printf")),
        ('12" vinyl', And((Term('12"'), Term("vinyl")))),
        ("C*-algebras", Term("C*-algebras")),
        ("Translation: a b", And((Term("a", "Translation", may_be_text=True), b))),
        ("Translation:", Term("Translation:")),
        (unicodedata.normalize("NFD", "Müller"), Term("Müller")),
    ],
)
def test_pasted_text_is_not_parsed_as_syntax(query, tree):
    assert parse_query(query) == tree


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "Type a word"),
        (" ?! ", "Type a word"),
        ('"a b', "quotation mark is never closed"),
        ("(a b", "bracket is never closed"),
        ("a (", "bracket is never closed"),
        ("a b)", "no opening one"),
        ("a OR", "OR needs a word after it"),
        ("a AND OR b", "AND needs a word after it"),
        ("OR a", "OR needs a word before it"),
        ("a NOT", "NOT needs a word after it"),
        ("wom*n", "end of a word"),
        ("*tion", "end of a word"),
        ("a" * (MAX_LENGTH + 1), "characters long"),
        ("a " * (MAX_TERMS + 1), "words or phrases"),
        ("(" * (MAX_DEPTH + 1) + "a" + ")" * (MAX_DEPTH + 1), "nested"),
        ("NOT " * 400 + "a", "nested"),
    ],
)
def test_a_malformed_query_raises_a_descriptive_error(query, message):
    with pytest.raises(QueryError, match=message):
        parse_query(query)


def test_negated_terms_are_not_positive_terms():
    assert list_positive_terms(parse_query("a -(b -c)")) == [a, c]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'ab1 ()"-*:.é中\n', " OR ", " NOT ", " AND ", "http://"])).map("".join))
def test_any_text_is_either_parsed_or_rejected(query):
    with contextlib.suppress(QueryError):
        assert isinstance(parse_query(query), Term | And | Or | Not)
