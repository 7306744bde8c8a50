"""What catalogues and Annif require of the exports."""

import io
from dataclasses import replace

import pymarc
import pytest
import rdflib
from rdflib.namespace import RDFS

from scattergather.publishing.services import marc_records
from scattergather.publishing.services.exports import serialize_skos
from scattergather.topics.services.skos import parse_skos

PROCESSING_DATA = "20200305d2020    m  y0frey{}ba"
TURTLE = b"""@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
<urn:owls> a skos:Concept ; skos:prefLabel "Owls"@en, "Eulen"@de .
<urn:bats> a skos:Concept ; skos:prefLabel "Bats"@en ."""


@pytest.mark.parametrize("is_xml", [False, True])
def test_converted_unimarc_declares_unicode(is_xml):
    record = pymarc.Record()
    for tag, value in (("100", PROCESSING_DATA.format("01030205")), ("200", "Hiboux")):
        record.add_field(pymarc.Field(tag, subfields=[pymarc.Subfield("a", value)]))

    if is_xml:
        original = pymarc.record_to_xml(record, namespace=True)
        converted = pymarc.Record(marc_records.serialize_iso_2709(original, []))
    else:
        [converted] = pymarc.parse_xml_to_array(
            io.BytesIO(marc_records.serialize_marcxml(record.as_marc(), []))
        )

    assert converted["100"]["a"] == PROCESSING_DATA.format("50      ")


def test_topic_that_lacks_a_language_has_an_untagged_label():
    snapshot = replace(parse_skos(TURTLE), uri_base="https://example.org/topics/")

    graph = rdflib.Graph().parse(data=serialize_skos(snapshot, "turtle"), format="turtle")

    assert list(graph.subject_objects(RDFS.label)) == [(rdflib.URIRef("urn:bats"), rdflib.Literal("Bats"))]
