"""Reading and writing Turtle, RDF/XML and JSON-LD. Nothing that a file refers to is ever fetched."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import islice
from typing import Any
from urllib.parse import quote

import orjson
import pyoxigraph as oxigraph
from lxml import etree

from scattergather.errors import UserError
from scattergather.readers.encodings import decode_bytes
from scattergather.topics.services.rdf.statements import PREFIXES, XSD, Statement, sanitize_text

MAX_STATEMENT_COUNT = 3_000_000
MAX_JSON_DEPTH = 100

_SYNTAXES = {
    "turtle": oxigraph.RdfFormat.TURTLE,
    "rdfxml": oxigraph.RdfFormat.RDF_XML,
    "jsonld": oxigraph.RdfFormat.JSON_LD,
}
_PLACEHOLDER_BASE_IRI = "http://relative.invalid/"
_XML = re.compile(r"\s*+<(\?|!|[\w.:-]++\s++[\w.:-]++\s*+=)")
_JSON = re.compile(r"\s*+\[?\s*+\{")
_TURTLE_TOKEN = re.compile(
    r"""(<<)|<[^<>]*+>|\#[^\r\n]*+|\\.|("{3}|'{3}|["'])(?:\\.|(?!\2).)*+\2?""", re.DOTALL
)
_ENDS_IN_XML_NAME = re.compile(r"[^\W\d][\w.-]*+$")


def parse_rdf(data: bytes) -> list[Statement]:
    """Return the distinct statements of `data` in file order. Relative URIs become blank nodes."""
    blank_node_names: dict[str, str] = {}

    @cache
    def get_node_name(node: Any) -> str:
        if isinstance(node, oxigraph.Triple):
            raise SyntaxError("SKOS has no statements about statements")
        if isinstance(node, oxigraph.BlankNode) or node.value.startswith(_PLACEHOLDER_BASE_IRI):
            return blank_node_names.setdefault(node.value, f"_:b{len(blank_node_names)}")
        return _build_named_node(node.value).value

    def build_statement(quad: Any) -> Statement:
        subject, predicate, value = (
            get_node_name(quad.subject),
            _build_named_node(quad.predicate.value).value,
            quad.object,
        )
        if not isinstance(value, oxigraph.Literal):
            return Statement(subject, predicate, get_node_name(value))
        language = _normalize_language_tag(value.language or "")
        datatype = "" if value.language or value.datatype.value == XSD + "string" else value.datatype.value
        return Statement(
            subject,
            predicate,
            sanitize_text(value.value),
            language,
            datatype and _build_named_node(datatype).value,
        )

    text = decode_bytes(data)
    syntax = _SYNTAXES["rdfxml" if _XML.match(text) else "jsonld" if _JSON.match(text) else "turtle"]
    try:
        quads = oxigraph.parse(
            _sanitize_input(data, text, syntax), syntax, base_iri=_PLACEHOLDER_BASE_IRI, lenient=True
        )
        statements = [build_statement(quad) for quad in islice(quads, MAX_STATEMENT_COUNT + 1)]
    except (SyntaxError, ValueError) as error:
        if "LoadDocumentCallback" in str(error):
            raise UserError(
                "This JSON-LD takes its context from another address, and nothing is fetched. "
                "Put the context in the file, or give the scheme as Turtle or RDF/XML."
            ) from None
        raise UserError(
            f"This is not valid {syntax.name}: {sanitize_text(str(error))[:300].rstrip('.')}."
        ) from None
    if len(statements) > MAX_STATEMENT_COUNT:
        raise UserError(f"A scheme can have at most {MAX_STATEMENT_COUNT:,} statements.")
    return list(dict.fromkeys(statements))


def _sanitize_input(data: bytes, text: str, syntax: oxigraph.RdfFormat) -> str | bytes:
    """Return input that is safe for Oxigraph, which limits neither entity expansion nor nesting."""
    if syntax == oxigraph.RdfFormat.RDF_XML:
        # Ontology editors abbreviate namespaces with internal entities, whose growth libxml2 limits.
        parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True)
        return bytes(etree.tostring(etree.fromstring(data.lstrip(), parser), encoding="utf-8"))
    if syntax == oxigraph.RdfFormat.JSON_LD:
        level = [orjson.loads(text)]
        for _ in range(MAX_JSON_DEPTH):
            nested = (container.values() if isinstance(container, dict) else container for container in level)
            level = [child for container in nested for child in container if isinstance(child, dict | list)]
        if level:
            raise UserError(f"JSON-LD can be nested at most {MAX_JSON_DEPTH} levels deep.")
    elif "<<" in text and any(token[1] for token in _TURTLE_TOKEN.finditer(text)):
        raise SyntaxError("SKOS has no statements about statements")
    return text


def serialize_rdf(statements: Iterable[Statement], syntax: str) -> bytes:
    @cache
    def build_resource(name: str) -> oxigraph.NamedNode | oxigraph.BlankNode:
        return oxigraph.BlankNode(name[2:]) if name.startswith("_:") else _build_named_node(name)

    def build_triple(statement: Statement) -> oxigraph.Triple:
        if syntax == "rdfxml" and not _is_valid_xml_predicate(statement.predicate):
            raise UserError(
                f"RDF/XML cannot name the property {statement.predicate}. Choose Turtle or JSON-LD."
            )
        subject, predicate = build_resource(statement.subject), _build_named_node(statement.predicate)
        if statement.language is None:
            return oxigraph.Triple(subject, predicate, build_resource(statement.value))
        datatype = _build_named_node(statement.datatype) if statement.datatype else None
        text = oxigraph.Literal(
            statement.value, language=_normalize_language_tag(statement.language) or None, datatype=datatype
        )
        return oxigraph.Triple(subject, predicate, text)

    return (
        oxigraph.serialize(map(build_triple, statements), format=_SYNTAXES[syntax], prefixes=PREFIXES) or b""
    )


@lru_cache(1000)
def _is_valid_xml_predicate(predicate: str) -> bool:
    return bool(_ENDS_IN_XML_NAME.search(predicate[-200:]))


@lru_cache(10_000)
def _build_named_node(uri: str) -> oxigraph.NamedNode:
    """Return a node for `uri`, percent-encoding spaces, brackets and bare percent signs as browsers do."""
    try:
        return oxigraph.NamedNode(uri)
    except ValueError:
        address, separator, fragment = re.sub("%(?![0-9A-Fa-f]{2})", "%25", uri).partition("#")
        escaped = separator.join(quote(part, safe="%/:?@!$&'()*+,;=") for part in (address, fragment))
    try:
        return oxigraph.NamedNode(escaped)
    except ValueError:
        raise UserError(f"{sanitize_text(uri)[:200]!r} is not a valid URI.") from None


@lru_cache(1000)
def _normalize_language_tag(tag: str) -> str:
    """Return the longest well-formed prefix of `tag`."""
    parts = tag.lower().replace("_", "-").split("-")[:12]
    while parts:
        try:
            return oxigraph.Literal("", language="-".join(parts)).language or ""
        except ValueError:
            parts.pop()
    return ""
