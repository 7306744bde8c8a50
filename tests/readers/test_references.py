"""RIS, MEDLINE, Web of Science, EndNote and BibTeX."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

ARTICLE_BY_FORMAT = {
    "RIS": "TY  - JOUR\nT1  - Salmon and rivers\nAU  - Byron, Ada\nAU  - Lind, Bo\n"
    "N2  - They return\neach spring.\n"
    "PY  - 2020/03//\nJF  - Fish\nKW  - salmon\nrivers\nDO  - https://doi.org/10.1234/AB\nER  - \n",
    "MEDLINE": "PMID- 123\nDP  - 2020 Mar\nTI  - Salmon and\n      rivers\nAB  - They return\n"
    "      each spring.\n"
    "FAU - Byron, Ada\nFAU - Lind, Bo\nJT  - Fish\nMH  - salmon\nOT  - rivers\nAID - S1 [pii]\n"
    "AID - 10.1234/ab [doi]\n",
    "Web of Science": "FN Export\nVR 1.0\nPT J\nAF Byron, Ada\n   Lind, Bo\nTI Salmon and\n"
    "   rivers\nSO Fish\n"
    "DE salmon; rivers\nAB They return each spring.\nPD MAR\nPY 2020\nDI 10.1234/ab\nER\n\nEF",
    "Web of Science table": "PT\tAU\tTI\tSO\tDE\tAB\tPD\tPY\tDI\nJ\tByron, Ada; Lind, Bo\t"
    "Salmon and rivers\tFish\t"
    "salmon; rivers\tThey return each spring.\tMAR\t2020\t10.1234/ab\t\n",
    "EndNote": "%0 Journal Article\n%A Byron, Ada\n%A Lind, Bo\n%T Salmon and rivers\n%J Fish\n"
    "%D 2020\n%8 March\n"
    "%K salmon\nrivers\n%X They return each spring.\n%R 10.1234/ab\n",
    "BibTeX": "@string{f = {Fi}}\n@Article{k, Author = {Byron, Ada and\n"
    " Lind, Bo}, title = {{Salmon} and rivers},\n"
    'journal = F # "sh", year = 2020, month = mar, keywords = {salmon, rivers}, doi = {10.1234/ab},\n'
    "abstract = {They return\n each spring.}}",
}


def build_ris_record(title, end="ER  - \n"):
    return f"TY  - JOUR\nTI  - {title}\n{end}"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("format", ARTICLE_BY_FORMAT)
def test_all_formats_yield_same_document(format, line_end, read_file):
    record = read_file(ARTICLE_BY_FORMAT[format].replace("\n", line_end)).single_record

    assert (record.title, record.text) == ("Salmon and rivers", "They return each spring.")
    assert [record.metadata[key] for key in ("authors", "date", "source", "subjects", "doi")] == [
        ["Byron, Ada", "Lind, Bo"],
        "2020-03",
        "Fish",
        ["salmon", "rivers"],
        "10.1234/ab",
    ]


titles = st.text("abc é-%", max_size=15).map(lambda text: " ".join(f"a{text}z".split()))
endings = st.sampled_from(
    ["ER  - \n", "ER  -\n\n", "ER\n", "", "\n", "ER  - \n\ufeff", "ER  - ", "ER  - \n\n2.\n"]
)


@given(st.lists(st.tuples(titles, endings), min_size=1, max_size=6))
def test_ris_tolerates_missing_terminator_and_bom(read_file, records):
    numbered_records = [(f"{title} {index}", end) for index, (title, end) in enumerate(records)]
    result = read_file(
        "Provider: a library\n\n" + "".join(build_ris_record(*record) for record in numbered_records)
    )

    assert result.titles == [title for title, _ in numbered_records]
    assert not result.rejections


@pytest.mark.parametrize("seam", ["\n\n", "\n", "\n\ufeff", ""])
def test_concatenated_medline_files_are_split(seam, read_file):
    result = read_file(seam.join(f"PMID- {index}\nTI  - Title {index}\nSO  - Fish 2020." for index in (1, 2)))

    assert [document[:2] for document in result.documents] == [("1", "Title 1"), ("2", "Title 2")]


def test_copyright_line_does_not_replace_abstract(read_file):
    record = read_file(
        build_ris_record("A", "AB  - Salmon return.\nAB  - © 2020 The Press\nER  - \n")
    ).single_record

    assert (record.text, record.metadata["copyright"]) == ("Salmon return.", "© 2020 The Press")


def test_unknown_tags_are_kept(read_file):
    assert read_file(build_ris_record("A", "VL  - 3\nC8  - odd\nER  - \n")).single_record.metadata == {
        "type": "JOUR",
        "volume": "3",
        "C8": "odd",
    }


def test_export_counter_is_not_used_as_id(read_file):
    assert (
        read_file(build_ris_record("Salmon", "ID  - 1\n")).ids
        != read_file(build_ris_record("Glass", "ID  - 1\n")).ids
    )


def test_entries_with_same_citation_key_are_kept(read_file):
    result = read_file("@book{same, title={One}}\n@book{same, title={Two}, note={a}, note={b}}\n")

    assert result.titles == ["One", "Two"]
    assert result.ids[0] == "same" != result.ids[1]


def test_invalid_bibtex_entry_does_not_affect_others(read_file):
    result = read_file("@book{a, title={One}}\n@book{b, title={Two,\n\n@book{c, title={Three}}\n")

    assert result.titles == ["One", "Three"]
    assert [rejection.where for rejection in result.rejections] == ["export.dat, line 2"]


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        ("Up 50% or 60\\% in a year", "Up 50% or 60% in a year"),
        (
            r"M{\"u}ller, \'{E}cole, Dvo\v{r}\'ak, Fran\c cois, Stra\ss e, na\"{\i}ve",
            "Müller, École, Dvořák, François, Straße, naïve",
        ),
        (r"\emph{Salmo} {\bf and} \textit{R\&D} in \LaTeX", "Salmo and R&D in LaTeX"),
        (r"$\alpha$-helix, from $5 to $10", "α-helix, from $5 to $10"),
        (r"See \url{https://example.org/~a} and \unknown{this}", "See https://example.org/~a and this"),
    ],
)
def test_latex_is_converted_to_plain_text(latex, text, read_file):
    assert read_file(f"@book{{k, title={{{latex}}}}}").single_record.title == text


def test_bibtex_entry_inherits_from_crossref(read_file):
    result = read_file(
        "@inbook{a, title={Part}, crossref={b}, author={{Salt and Sons}}}\n@book{b, title={All}, year=1999}"
    )

    assert [result.records[0].metadata[key] for key in ("date", "authors")] == ["1999", ["Salt and Sons"]]
