import io

import pymarc
import pytest
from hypothesis import given
from hypothesis import strategies as st

MARC = (
    '<record xmlns="http://www.loc.gov/MARC21/slim"><leader>00000nam a2200000   4500</leader>'
    '<datafield tag="245" ind1="1" ind2="0"><subfield code="a">{}</subfield></datafield></record>'
)
MODS = (
    '<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><nonSort>The </nonSort><title>rivers</'
    "title></titleInfo>"
    '<name><namePart type="given">Ada</namePart><namePart type="family">Byron</namePart></name>'
    "<originInfo><dateIssued>1843</dateIssued></originInfo><abstract>Salmon return.</abstract>"
    "<subject><topic>Fish</topic></subject><relatedItem><titleInfo><title>Annals</title></titleInfo>"
    "</relatedItem>"
    "</mods>"
)
DUBLIN_CORE = (
    '<oai_dc:dc xmlns:oai_dc="urn:o" xmlns:dc="urn:d"><dc:title>The rivers</dc:title><dc:date>'
    "2020-01-01</dc:date>"
    "<dc:date>1843</dc:date><dc:creator>Byron, Ada</dc:creator><dc:description>Salmon return.</"
    "dc:description>"
    "<dc:subject>Fish</dc:subject><dc:source>Annals</dc:source></oai_dc:dc>"
)
ENDNOTE = (
    "<xml><records><record><rec-number>1</rec-number><contributors><authors><author>Byron, Ada</"
    "author></authors>"
    "</contributors><titles><title><style>The </style><style>rivers</style></title><secondary-title>Annals"
    "</secondary-title></titles><keywords><keyword>Fish</keyword></keywords><dates><year>1843</year></dates>"
    "<abstract>Salmon return.</abstract></record></records></xml>"
)
PUBMED_BOOK = (
    "<PubmedArticleSet><PubmedBookArticle><BookDocument><PMID>9</PMID><Book><BookTitle>Annals</"
    "BookTitle><PubDate>"
    "<Year>1843</Year></PubDate></Book><ArticleTitle>The <i>rivers</i></ArticleTitle><AuthorList>"
    "<Author><LastName>"
    "Byron</LastName><ForeName>Ada</ForeName></Author></AuthorList><Abstract><AbstractText>Salmon return."
    "</AbstractText></Abstract><KeywordList><Keyword>Fish</Keyword></KeywordList></BookDocument></"
    "PubmedBookArticle>"
    "</PubmedArticleSet>"
)
UNKNOWN = (
    '<shelf><name>Mine</name><work year="1843"><title>The rivers</title><author>Byron, Ada</author>'
    "<abstract>Salmon return.</abstract><keyword>Fish</keyword><journal>Annals</journal></work></shelf>"
)


def build_oai_response(*metadata, extra_records=""):
    records = "".join(
        f"<record><header><identifier>oai:x:{index}</identifier></header><metadata>{content}</metadata></record>"
        for index, content in enumerate(metadata)
    )
    return f"<OAI-PMH><ListRecords>{records}{extra_records}</ListRecords></OAI-PMH>"


def build_marc_collection(*titles):
    return f"<collection>{''.join(map(MARC.format, titles))}</collection>"


@pytest.mark.parametrize(
    "xml",
    [
        MODS,
        f"<modsCollection>{MODS}</modsCollection>",
        build_oai_response(MODS),
        build_oai_response(DUBLIN_CORE),
        ENDNOTE,
        PUBMED_BOOK,
        UNKNOWN,
    ],
    ids=["MODS", "MODS collection", "harvested MODS", "harvested DC", "EndNote", "PubMed book", "unknown"],
)
def test_all_schemas_yield_same_document(xml, read_file):
    record = read_file(xml).single_record

    assert (record.title, record.text) == ("The rivers", "Salmon return.")
    assert [record.metadata[key] for key in ("authors", "date", "source", "subjects")] == [
        ["Byron, Ada"],
        "1843",
        "Annals",
        ["Fish"],
    ]


@pytest.mark.parametrize(
    "frame",
    [
        build_marc_collection,
        lambda *titles: build_oai_response(*map(MARC.format, titles)),
        lambda *titles: "".join(
            f'<?xml version="1.0"?>\n{build_marc_collection(title)}\n' for title in titles
        ),
        lambda *titles: "<response>{}</response>".format(
            "".join(
                f"<record><recordSchema/><recordData>{MARC.format(title)}</recordData></record>"
                for title in titles
            )
        ),
    ],
    ids=["collection", "harvested", "joined", "SRU"],
)
def test_marcxml_is_found_in_any_envelope_and_preserved(frame, read_file):
    result = read_file(frame("One", "Two"))

    assert (result.titles, result.rejections) == (["One", "Two"], [])
    assert pymarc.parse_xml_to_array(io.BytesIO(result.records[1].original), strict=True)[0].title == "Two"


def test_deleted_record_is_reported_and_not_imported(read_file):
    deleted = '<record><header status="deleted"><identifier>oai:x:gone</identifier></header></record>'
    result = read_file(build_oai_response(DUBLIN_CORE, extra_records=deleted))

    assert result.ids == ["oai:x:0"]
    assert "oai:x:gone as deleted" in result.reasons


def test_oai_error_is_reported(read_file):
    assert (
        "badVerb. No such verb"
        in read_file('<OAI-PMH><error code="badVerb">No such verb</error></OAI-PMH>').reasons
    )


def test_malformed_record_does_not_affect_others(read_file):
    result = read_file(build_marc_collection("One", "<b>Two", "Salt & pepper&nbsp;pots"))

    assert result.titles == ["One", "Salt & pepper pots"]
    assert [rejection.where for rejection in result.rejections] == ["export.dat, record 2"]


def test_truncation_between_records_is_reported(read_file):
    result = read_file(build_marc_collection("One").removesuffix("</collection>"))

    assert result.titles == ["One"]
    assert "cut short" in result.reasons


def test_entities_are_neither_fetched_nor_expanded(read_file, tmp_path):
    (tmp_path / "private").write_text("secret")
    entities = f'<!ENTITY file SYSTEM "{(tmp_path / "private").as_uri()}"><!ENTITY many "ha ha ha">'

    assert (
        read_file(
            f"<!DOCTYPE collection [{entities}]>{build_marc_collection('&file; &many; end')}"
        ).single_record.title
        == "&file; &many; end"
    )


def test_record_tag_in_comment_or_cdata_is_ignored(read_file):
    xml = build_marc_collection("<![CDATA[A <record> tag]]>").replace(
        "<collection>", f"<collection><!--{MARC}-->"
    )

    assert read_file(xml).single_record.title == "A <record> tag"


@given(st.integers(-400, 2400))
def test_records_are_found_across_block_boundaries(read_file, shift):
    padding = " " * (256 * 1024 - len(build_marc_collection("One")) - shift)
    xml = build_marc_collection("One", "Two", "Three").replace("</record>", f"</record>{padding}", 1)

    assert read_file(xml).titles == ["One", "Two", "Three"]


def test_xml_without_records_is_rejected(read_file):
    assert "no records" in read_file('<?xml version="1.0"?><settings><size>3</size></settings>').reasons
