"""XML with several kinds of element: generic files, Zotero RDF, TEI and JATS."""

from hypothesis import given
from hypothesis import strategies as st

ZOTERO_RDF = """<rdf:RDF xmlns:rdf="urn:rdf" xmlns:z="http://www.zotero.org/namespaces/export#">
<bib:BookSection rdf:about="#item_1"><z:itemType>bookSection</z:itemType><dc:title>Owls</dc:title>
  <dcterms:isPartOf><bib:Book><dc:title>Night birds</dc:title><dc:identifier>ISBN 978-0</dc:identifier>
    <dcterms:isPartOf><bib:Series><dc:title>Field guides</dc:title></bib:Series></dcterms:isPartOf>
  </bib:Book></dcterms:isPartOf>
  <bib:authors><rdf:Seq><rdf:li><foaf:Person><foaf:surname>Owl Trust</foaf:surname></foaf:Person></rdf:li>
  </rdf:Seq></bib:authors>
  <bib:editors><rdf:Seq><rdf:li><foaf:Person><foaf:surname>Byron</foaf:surname>
    <foaf:givenName>Ada</foaf:givenName></foaf:Person></rdf:li></rdf:Seq></bib:editors>
  <dc:subject><z:AutomaticTag><rdf:value>voles</rdf:value></z:AutomaticTag></dc:subject>
  <dcterms:isReferencedBy rdf:resource="#item_2"/></bib:BookSection>
<bib:Memo rdf:about="#item_2"><rdf:value>&lt;p&gt;Read again&lt;/p&gt;</rdf:value></bib:Memo>
<rdf:Description rdf:about="#item_3"><z:itemType>conferencePaper</z:itemType><dc:title>Bats</dc:title>
  <dcterms:isPartOf rdf:resource="#item_3"/></rdf:Description>
<bib:Memo rdf:about="#item_4"><rdf:value>&lt;p&gt;Ask about swifts&lt;/p&gt;</rdf:value></bib:Memo>
<z:Attachment rdf:about="#item_5"><z:itemType>attachment</z:itemType>
  <dc:title>scan.pdf</dc:title></z:Attachment>
<bib:Book><z:itemType>book</z:itemType><dc:title><b>Broken</dc:title></bib:Book>
<z:Collection><dc:title>Birds</dc:title><dcterms:hasPart rdf:resource="#item_1"/></z:Collection>
</rdf:RDF>"""
TEI = """<TEI><teiHeader><fileDesc><titleStmt><title>{}</title><title type="sub">a letter</title>
<author><persName><forename>Ada</forename><surname>Byron</surname></persName></author></titleStmt></fileDesc>
<profileDesc><creation><date when="1843-07-10">July</date></creation></profileDesc></teiHeader>
<text xml:lang="en"><body><p>Dear <hi>Sir</hi>, the en<lb break="no"/>gine
works.</p><p>Yours</p></body></text></TEI>"""


def test_zotero_resources_become_fields_of_their_works(read_file):
    result = read_file(ZOTERO_RDF)

    assert result.titles == ["Owls", "Bats", ""]
    assert result.records[0].metadata == {
        "type": "bookSection",
        "authors": ["Owl Trust"],
        "group_authors": "Owl Trust",
        "editors": "Byron, Ada",
        "source": "Night birds",
        "series": "Field guides",
        "isbn": "978-0",
        "subjects": ["voles"],
        "notes": "Read again",
        "collections": "Birds",
    }
    assert result.records[2].text == "Ask about swifts"
    assert "scan.pdf" in result.messages
    assert [rejection.where for rejection in result.rejections] == ["export.dat, record 6"]


def test_truncated_zotero_export_is_reported(read_file):
    result = read_file(ZOTERO_RDF[: ZOTERO_RDF.index("<rdf:Description")])

    assert result.titles == ["Owls"]
    assert "cut short" in result.reasons


@given(st.lists(st.sampled_from(["article", "book", "thesis"]), min_size=1, max_size=8), st.booleans())
def test_every_kind_of_record_is_read_in_order(read_file, names, is_grouped):
    records = [f"<{name}><title>Work {index}</title></{name}>" for index, name in enumerate(names)]
    body = "".join(f"<shelf>{record}</shelf>" if is_grouped else record for record in records)

    result = read_file(f"<library>{body}</library>")

    assert (result.titles, result.notices) == ([f"Work {index}" for index in range(len(names))], [])


def test_kind_that_first_occurs_late_is_read_and_other_elements_are_reported(read_file):
    articles = "".join(
        f"<article><title>{number}</title><text>{'word ' * 900}</text></article>" for number in range(70)
    )
    tail = "<books><book><title>Last</title></book></books><person><born>1815</born></person>"

    result = read_file(f"<library><header><title>Export</title></header>{articles}{tail}</library>")

    assert (len(result.records), result.titles[-1]) == (71, "Last")
    assert "1 <header>, 1 <person>" in result.messages


def test_description_of_a_feed_is_neither_record_nor_notice(read_file):
    items = "<item><title>One</title></item><item><title>Two</title></item>"

    result = read_file(
        f"<rss><channel><title>News</title><image><title>Logo</title></image>{items}</channel></rss>"
    )

    assert (result.titles, result.notices) == (["One", "Two"], [])


def test_paragraphs_in_a_field_stay_apart(read_file):
    xml = (
        "<list><entry><title>Owls</title><abstract><p>They hunt</p><p>at night</p></abstract></entry></list>"
    )

    assert read_file(xml).single_record.text == "They hunt at night"


def test_tei_corpus_gives_each_text_with_its_header(read_file):
    result = read_file(f"<teiCorpus><teiHeader/>{TEI.format('One')}{TEI.format('Two')}</teiCorpus>")

    assert result.titles == ["One: a letter", "Two: a letter"]
    assert result.records[0].text == "Dear Sir, the engine works.\n\nYours"
    assert result.records[0].metadata == {"authors": ["Byron, Ada"], "date": "1843-07-10", "language": "en"}


def test_jats_article_is_one_document(read_file):
    record = read_file(
        """<article><front><article-meta><article-id pub-id-type="doi">10.5555/owl</article-id>
        <title-group><article-title><italic>Strix</italic> diets</article-title></title-group>
        <contrib-group><contrib><name><surname>Byron</surname><given-names>Ada</given-names></name></contrib>
        </contrib-group><pub-date><day>5</day><month>3</month><year>2020</year></pub-date>
        <abstract><p>Voles.</p></abstract></article-meta></front>
        <body><sec><title>Methods</title><p>Pellets.</p></sec></body></article>"""
    ).single_record

    assert (record.id, record.title, record.text) == (
        "10.5555/owl",
        "Strix diets",
        "Voles.\n\nMethods\n\nPellets.",
    )
    assert (record.metadata["authors"], record.metadata["date"]) == (["Byron, Ada"], "2020-03-05")


def test_records_of_another_schema_are_reported(read_file):
    result = read_file(
        "<all><mods><titleInfo><title>Owls</title></titleInfo></mods><count>3</count>"
        "<item><title>Bats</title></item><record><leader>0</leader></record></all>"
    )

    assert result.titles == ["Owls"]
    assert "not MODS records, and were skipped: 1 <item>, 1 <record>." in result.messages


def test_tei_choice_uses_the_correction(read_file):
    markup = TEI.format("Notes").replace("Yours", "<choice><sic>Yuors</sic><corr>Yours</corr></choice>")

    assert read_file(markup).single_record.text.endswith("\n\nYours")
