import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergather.readers.formats.hyphenation import join_pages
from scattergather.readers.markup import strip_markup


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<p style="a: b;">One <b>two</b></p><p>Three<br>four</p>', "One two\n\nThree\nfour"),
        (
            "<jats:sec><jats:title>Aim</jats:title><jats:p>H<jats:sub>2</jats:sub>O</jats:p></jats:sec>",
            "Aim\n\nH2O",
        ),
        ("&amp;lt;i&amp;gt;Salmo&amp;lt;/i&amp;gt; &#233;t&eacute;", "Salmo été"),
        ("<p>If T < 4 and h > 80, or T<4 and h>80</p>", "If T < 4 and h > 80, or T<4 and h>80"),
        ("<style>p { color: red }</style><!-- note --><div>Text</div>", "Text"),
        ("10<sup>3</sup> cells per m<sup>2</sup> and CO<inf>2</inf>", "10^3 cells per m2 and CO2"),
        ("<p>Use <code>&lt;b&gt;x&lt;/b&gt;</code></p>", "Use <b>x</b>"),
        ('Cut short <a href="https://example.org/?a=1">here', "Cut short here"),
        (
            "<@U024BE7LH> see <#C024BE7LR|general>, <https://example.org|this> <!here>",
            "see #general, this @here",
        ),
    ],
)
def test_markup_becomes_plain_text(markup, expected):
    assert strip_markup(markup) == expected


@pytest.mark.parametrize(
    "text",
    [
        "T < 4 and humidity > 80",
        "if a<b and c>d, then x<i or y>2",
        "List<String> from <ann@example.org> at <https://example.org>",
        "How do I centre a <div> and avoid <br> tags?",
        "Put a <div> inside <span>, or List<String> to <T>",
        "Why does <script>run()</script> fail?",
        "AT&T, R&D; and ?a=1&copy=2&notes;",
    ],
)
def test_text_without_markup_is_unchanged(text):
    assert strip_markup(text) is text


@given(st.lists(st.text("ab<>=\"' é1", min_size=1).map(str.split).filter(bool).map(" ".join), min_size=1))
def test_escaped_code_round_trips(paragraphs):
    markup = "".join(f"<pre>{html.escape(paragraph)}</pre>" for paragraph in paragraphs)

    assert strip_markup(markup) == "\n\n".join(paragraphs)


def test_original_is_a_field_of_only_the_first_passage(read_file):
    markup = f"<p>{'Owls hunt voles at night. ' * 30}</p>" * 3

    records = read_file(json.dumps([{"title": "<i>Strix</i>", "text": markup}]), passages=True).records

    assert [record.metadata.get("text_as_written") for record in records] == [markup, None, None]
    assert (records[2].title, records[2].metadata["title_as_written"]) == ("Strix", "<i>Strix</i>")


def test_text_file_keeps_its_tags(read_file):
    assert read_file("Write <b>bold</b> so.", "notes.txt").single_record.text == "Write <b>bold</b> so."


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"$\frac{a+b}{2}$, $\tfrac12$, $1\frac{1}{2}$, ${3\over 4}$", "(a+b)/2, 1/2, 1 1/2, 3/4"),
        (
            r"$\frac{1}{\sqrt{2}}$, $\sqrt[3]{x+1}$, $\sqrt{s}=13$ TeV, \(\sqrt n\)",
            "1/√2, ∛(x+1), √s=13 TeV, √n",
        ),
        (
            r"\ifmmode \mbox{\c{S}}\else \c{S}\fi{}ahin, Nu\ifmmode \tilde{n}\else \~{n}\fi{}ez",
            "Şahin, Nuñez",
        ),
        (r"$\hat{a}$ at 20$^\circ$C, $^{13}$C, 10$^3$, $\pm$5, $<$5", "â at 20°C, 13C, 10^3, ±5, <5"),
        (r"$n\log n$ at $E=13$~TeV and \SI{5}{\kilo\metre}\cite{key}", "n log n at E=13 TeV and 5 kilometre"),
        (r"From $5 for a_b to $10, see \href{https://example.org}{this}", "From $5 for a_b to $10, see this"),
    ],
)
def test_latex_math_keeps_its_meaning(latex, expected, read_file):
    assert read_file(f"@book{{k, title={{{latex}}}}}").single_record.title == expected


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        (["a long\ufffeterm, evidence\ufffebased com\ufffemittee"], "a long-term, evidence-based committee"),
        (["high\ufffelighted data\ufffebases are low\ufffeer"], "highlighted databases are lower"),
        (["a sea-wall or sea\ufffewall"], "a sea-wall or sea-wall"),
        (
            ["state-of\ufffethe-art anti\ufffeAmerican COVID\ufffe19"],
            "state-of-the-art anti-American COVID-19",
        ),
        (["self\ufffeesteem is low\ufffeest"], "self-esteem is lowest"),
        (["short-\nand long-term"], "short- and long-term"),
        (["the break-", "water holds"], "the breakwater holds"),
        (["a well-", "known quay"], "a well-known quay"),
        (
            ["Report\nthe break-\n1", "Report\nwater holds\n2"],
            "Report\nthe breakwater\n1\n\nReport\nholds\n2",
        ),
        (["It ends -", "Next page"], "It ends -\n\nNext page"),
    ],
)
def test_divided_words_are_rejoined(pages, expected):
    assert join_pages(pages) == expected


def test_truncated_last_tag_is_removed():
    assert strip_markup('<p>Owls</p> hunt <a href="https://exa') == "Owls\n\nhunt"


def test_authors_subjects_and_source_are_plain_text(read_file):
    work = {"title": "Owls", "authors": ["M&uuml;ller, J"], "source": "Soil &amp; Water"}
    record = read_file(json.dumps(work | {"keywords": "<i>Strix</i>; R&amp;D"})).single_record

    assert record.metadata == {
        "authors": ["Müller, J"],
        "source": "Soil & Water",
        "subjects": ["Strix", "R&D"],
    }
