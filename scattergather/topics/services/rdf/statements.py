"""RDF statements as plain values, and the SKOS vocabulary."""

import re
from typing import NamedTuple

PREFIXES = {
    "dct": (DCT := "http://purl.org/dc/terms/"),
    "owl": (OWL := "http://www.w3.org/2002/07/owl#"),
    "rdf": (RDF := "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    "rdfs": (RDFS := "http://www.w3.org/2000/01/rdf-schema#"),
    "skos": (SKOS := "http://www.w3.org/2004/02/skos/core#"),
    "xsd": (XSD := "http://www.w3.org/2001/XMLSchema#"),
}
TYPE, CONCEPT, SCHEME = RDF + "type", SKOS + "Concept", SKOS + "ConceptScheme"
PREF_LABEL, ALT_LABEL, HIDDEN_LABEL = SKOS + "prefLabel", SKOS + "altLabel", SKOS + "hiddenLabel"
SCOPE_NOTE, EDITORIAL_NOTE, NOTATION = SKOS + "scopeNote", SKOS + "editorialNote", SKOS + "notation"
BROADER, NARROWER, RELATED = SKOS + "broader", SKOS + "narrower", SKOS + "related"
IN_SCHEME, TOP_CONCEPT_OF, HAS_TOP_CONCEPT = SKOS + "inScheme", SKOS + "topConceptOf", SKOS + "hasTopConcept"
DEPRECATED, REPLACED_BY = OWL + "deprecated", DCT + "isReplacedBy"

PROPOSED_NOTE = "Proposed, not yet ratified."
# Blank node names, in stored statements, for a scheme and topics imported without URIs.
SCHEME_PLACEHOLDER, TOPIC_PLACEHOLDER_PREFIX = "_:scheme", "_:topic"

INVALID_XML_CHARACTERS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Statement(NamedTuple):
    """An RDF triple. A tree stores those it has no field for; a topic stores its own without `subject`."""

    subject: str  # A URI, or "_:" and the name of a blank node.
    predicate: str
    value: str
    language: str | None = None  # None where the value is a resource, "" for text in no language.
    datatype: str = ""

    @property
    def is_literal(self) -> bool:
        return self.language is not None


def sanitize_text(text: str) -> str:
    """Return `text` stripped, with normalized newlines and without characters that XML forbids."""
    if text.isprintable():
        return text.strip()
    return INVALID_XML_CHARACTERS.sub(" ", text).replace("\r\n", "\n").replace("\r", "\n").strip()


def collapse_whitespace(text: str) -> str:
    return " ".join(sanitize_text(text).split())
