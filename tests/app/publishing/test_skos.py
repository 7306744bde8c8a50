"""SKOS import and export, validated by rdflib and skosify, which share no code with the product."""

import contextlib
import csv
import logging
from dataclasses import replace

import pytest
import rdflib
import skosify
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib.compare import isomorphic
from rdflib.namespace import DCTERMS, OWL, RDF, SKOS

from scattergather.documents.services.collections import create_collection
from scattergather.errors import UserError
from scattergather.publishing.services.exports import export_tree, serialize_skos
from scattergather.topics.services import skos
from scattergather.topics.services.schemes import create_tree_from_scheme
from scattergather.topics.services.skos import parse_skos
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import MATCH_KINDS, Snapshot, TopicState
from tests.app.release_factories import (
    BREAD,
    COMETS,
    FOOD,
    GALAXIES,
    SKY,
    SOUP,
    URI_BASE,
    apply_edit,
    create_publishable_tree,
)
from tests.shared_data import get_shared_path

SYNTAXES = {"turtle": "turtle", "rdfxml": "xml", "jsonld": "json-ld"}
EX = rdflib.Namespace("http://example.org/")
TURTLE_PREFIXES = (
    f"@prefix : <{EX}> . @prefix s: <{SKOS}> . @prefix owl: <{OWL}> . @prefix dct: <{DCTERMS}> .\n"
)


@pytest.fixture
def empty_collection(owner):
    return create_collection(owner.user, "Empty", "empty")


def parse_graph(data, syntax="turtle"):
    return rdflib.Graph().parse(data=data, format=SYNTAXES[syntax])


def export_bytes(tree, syntax="turtle"):
    return b"".join(export_tree(tree, syntax))


def parse_turtle(turtle, warn=lambda _: None):
    return replace(parse_skos((TURTLE_PREFIXES + turtle).encode(), warn), uri_base=URI_BASE)


def assert_valid_skos(graph, caplog):
    """Assert that skosify neither warns about `graph` nor changes it.

    Mapping enrichment is disabled for the comparison, because it always adds inverse matches.
    """
    caplog.clear()
    strict_options = {"break_cycles": True, "eliminate_redundancy": True}
    with caplog.at_level(logging.WARNING):
        skosify.skosify(graph + rdflib.Graph(), **strict_options)
        repaired = skosify.skosify(graph + rdflib.Graph(), enrich_mappings=False, **strict_options)
    assert caplog.messages == []
    assert set(repaired) == set(graph)


def assert_round_trips(tree, caplog):
    first = parse_graph(export_bytes(tree))
    assert_valid_skos(first, caplog)
    for syntax in SYNTAXES:
        copy = create_tree_from_scheme(
            tree.collection, tree.collection.owner, f"{tree.pk} {syntax}", export_bytes(tree, syntax), print
        )
        assert isomorphic(parse_graph(export_bytes(copy, syntax), syntax), first), syntax
        assert list_outline(load_snapshot(copy)) == list_outline(parse_skos(export_bytes(tree)))
    return first


def list_outline(tree):
    return [(level, topic.get_label("en")) for level, topic in tree.walk_topics()]


def test_real_schemes_are_read_whole_and_round_trip(empty_collection, caplog):
    with get_shared_path("formats/expected.tsv").open(encoding="utf-8") as lines:
        rows = [
            row
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
            if row["format"] == "skos"
        ]
    assert rows
    for row in rows:
        path = get_shared_path(f"formats/{row['path']}")
        tree = create_tree_from_scheme(
            empty_collection, empty_collection.owner, path.name, path.read_bytes(), print
        )
        state, source = load_snapshot(tree), rdflib.Graph().parse(path)
        assert len(state.live) == int(row["records"])
        assert state.get_label(min(state.live, key=state.get_uri)) == row["first_title"]
        links = {
            (state.get_uri(key), state.get_uri(parent_id))
            for key, item in state.live.items()
            for parent_id in item.parents
        }
        assert links >= {(str(child), str(parent)) for child, parent in source.subject_objects(SKOS.broader)}
        if path.suffix == ".ttl":
            lost_triples = source - assert_round_trips(tree, caplog)
            # Repairs that skosify also makes: whitespace, duplicate labels, redundant links, extra scheme.
            assert {str(item).split("#")[-1] for item in lost_triples.predicates()} <= {
                *("prefLabel", "altLabel", "scopeNote", "definition", "note", "broader", "narrower"),
                *("related", "inScheme", "topConceptOf", "hasTopConcept"),
            }
            assert len(lost_triples) < len(source) / 50


def test_an_edited_tree_exports_clean_skos_with_its_retired_topics(empty_collection, caplog):
    tree = create_publishable_tree(empty_collection)
    apply_edit(
        tree, "describe", topic=BREAD, related=[GALAXIES], extra_parents=[SKY], alt_labels={"en": ["Loaves"]}
    )
    apply_edit(tree, "move", topic=FOOD, parent=GALAXIES)
    apply_edit(tree, "merge", topics=[SOUP], into=BREAD)
    apply_edit(tree, "rename", topic=COMETS, label='<Comets> & "tails" \\ 彗星')
    graph, build_uri = assert_round_trips(tree, caplog), lambda number: rdflib.URIRef(f"{URI_BASE}{number}")
    assert set(graph.subjects(RDF.type, SKOS.Concept)) == set(
        map(build_uri, (SKY, COMETS, GALAXIES, FOOD, BREAD))
    )
    assert list(graph.subjects(SKOS.topConceptOf)) == [build_uri(SKY)]
    assert list(graph.objects(build_uri(BREAD), SKOS.broader)) == [build_uri(FOOD)]
    assert graph.value(build_uri(SOUP), DCTERMS.isReplacedBy) == build_uri(BREAD)
    copy = parse_skos(export_bytes(tree))
    assert list_outline(copy) == list_outline(load_snapshot(tree))
    assert (copy.resolve_successor(SOUP), copy.topics[FOOD].status) == (BREAD, "proposed")


def test_a_scheme_preserves_its_order_notes_and_unknown_statements(caplog):
    tree = parse_turtle("""
        :top s:prefLabel "Top"@en-GB ; s:narrower :zebra, :ape, :elsewhere ; s:topConceptOf :scheme .
        :zebra a s:Concept ; s:prefLabel "Zebra"@en-GB, "Zèbre"@fr ; s:notation "7"^^:code, "Z" ;
            s:scopeNote "One"@en, "Two"@en ; s:hiddenLabel "Zebbra" ; s:related :ape ;
            s:exactMatch <http://example.com/a b> ; dct:source [ dct:title "A book" ] .
        :ape a s:Concept ; <http://www.w3.org/2008/05/skos-xl#prefLabel> :label .
        :label <http://www.w3.org/2008/05/skos-xl#literalForm> "Ape"@en-GB .
        [] a s:Concept ; s:prefLabel "Nameless" ; s:broader :group .
        :group a s:Collection ; s:broader :ape .
        :scheme dct:title "Animals"@en-GB ; dct:license :free .""")
    assert (tree.name, tree.language, tree.uri) == ("Animals", "en-gb", str(EX.scheme))
    assert [(level, tree.get_label(topic.id)) for level, topic in tree.walk_topics()] == [
        (0, "Top"), (1, "Zebra"), (1, "Ape"), (2, "Nameless"),
    ]  # fmt: skip
    zebra = tree.topics[2]
    assert (zebra.notation, zebra.related, zebra.matches) == (
        "7",
        [3],
        [["exact", "http://example.com/a%20b"]],
    )
    assert tree.topics[1].matches == [["narrow", str(EX.elsewhere)]]
    graph = parse_graph(
        serialize_skos(
            replace(tree, topics={**tree.topics, 2: replace(zebra, notation="8", related=[])}), "turtle"
        )
    )
    assert set(graph.objects(EX.zebra, SKOS.notation)) == {
        rdflib.Literal("8", datatype=EX.code),
        rdflib.Literal("Z"),
    }
    assert set(map(str, graph.objects(EX.zebra, SKOS.scopeNote))) == {"One", "Two"}
    assert str(graph.value(graph.value(EX.zebra, DCTERMS.source), DCTERMS.title)) == "A book"
    assert graph.value(EX.scheme, DCTERMS.license) == EX.free
    assert graph.value(EX.group, SKOS.member) == rdflib.URIRef(f"{URI_BASE}4")
    assert_valid_skos(graph, caplog)


def test_defects_are_repaired_and_reported_and_no_concept_is_lost(caplog):
    warnings = []
    tree = parse_turtle(
        """:a a s:Concept ; s:prefLabel "A"@en, " Also A "@en ; s:broader :b .
        :b a s:Concept ; s:prefLabel "B\\u0000"@en ; s:broader :a, :b .
        :unlabelled a s:Concept ; s:broader :old .
        :old a s:Concept ; s:prefLabel "Old"@en ;
            owl:deprecated true ; dct:isReplacedBy :b ; s:broader :a .""",
        warnings.append,
    )
    assert list_outline(tree) == [(0, "B"), (1, "A"), (2, "unlabelled")]
    assert (tree.topics[1].alt_labels, tree.resolve_successor(4)) == ({"en": ["Also A"]}, 2)
    for expected_fragment in ("loop", "several preferred", "no preferred", "deprecated"):
        assert any(expected_fragment in warning for warning in warnings)
    graph = parse_graph(serialize_skos(tree, "turtle"))
    assert any(str(EX.a) in note for note in graph.objects(EX.b, SKOS.editorialNote))
    assert_valid_skos(graph, caplog)


def build_rdf_xml(doctype, label, encoding="utf-8"):
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>{doctype}<r:RDF xmlns:r="{RDF}" xmlns:s="{SKOS}">'
        f'<s:Concept r:about="{EX}a"><s:prefLabel>{label}</s:prefLabel></s:Concept></r:RDF>'
    ).encode(encoding)


@pytest.mark.parametrize(
    "data",
    [
        (TURTLE_PREFIXES + ':a a s:Concept ; s:prefLabel "Café" .').encode("utf-8-sig"),
        (TURTLE_PREFIXES + '<#a> a s:Concept ; s:prefLabel "Café" . # <<').encode("utf-16"),
        f'<{EX}a> <{RDF.type}> <{SKOS.Concept}> .\r\n<{EX}a> <{SKOS.prefLabel}> "Café" .'.encode(),
        build_rdf_xml("", "Café", "iso-8859-1"),
        build_rdf_xml("", "Café", "utf-16"),
        build_rdf_xml('<!DOCTYPE r [<!ENTITY e "é">]>', "Caf&e;"),
        f'[{{"@context": {{"@vocab": "{SKOS}"}}, "@type": "Concept", "prefLabel": "Café"}}]'.encode(),
    ],
    ids=range(7),
)
def test_the_syntax_and_encoding_are_detected_from_the_content(data):
    assert list_outline(parse_skos(data)) == [(0, "Café")]


def test_invalid_input_raises_a_user_error_and_nothing_is_fetched(tmp_path, monkeypatch):
    secret, context = tmp_path / "secret.txt", tmp_path / "context.json"
    secret.write_text("hidden words")
    context.write_text(f'{{"@context": {{"@vocab": "{SKOS}"}}}}')
    nested_entities = "".join(f'<!ENTITY e{index + 1} "{f"&e{index};" * 10}">' for index in range(7))
    invalid_inputs = [
        (b"", "no SKOS concepts"),
        ((TURTLE_PREFIXES + ":a a s:Concept ;; , .").encode(), "not valid Turtle.*line 2"),
        ((TURTLE_PREFIXES + ":a :b <<( :a :b :c )>> .").encode(), "statements about statements"),
        (f'{{"@context": "{context.as_uri()}", "@type": "Concept"}}'.encode(), "nothing is fetched"),
        (b'{"a":' * 200 + b"1" + b"}" * 200, "nested at most"),
        (build_rdf_xml(f'<!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]>', "&e;"), "not valid RDF/XML"),
        (build_rdf_xml(f'<!DOCTYPE r [<!ENTITY e0 "ha">{nested_entities}]>', "&e7;"), "not valid RDF/XML"),
    ]
    for data, message in invalid_inputs:
        with pytest.raises(UserError, match=message) as raised:
            parse_skos(data)
        assert "hidden words" not in str(raised.value)
    monkeypatch.setattr(skos, "MAX_SCHEME_BYTES", 1_000_000)
    with pytest.raises(UserError, match="at most 1 MB"):
        parse_skos(b" " * 1_000_001)


@st.composite
def generate_snapshots(draw):
    texts = st.text(min_size=1, max_size=6).map("x{}".format) | st.sampled_from(["Same", " Same "])
    tags = st.sampled_from(["", "en", "pt-br"])
    matches = st.tuples(st.sampled_from(MATCH_KINDS), st.sampled_from([str(EX.one), str(EX.two)])).map(list)
    topics = {}
    for number in range(1, draw(st.integers(1, 6)) + 1):
        earlier_ids = (
            st.lists(st.sampled_from(list(topics)), unique=True, max_size=3) if topics else st.just([])
        )
        parents, related = draw(earlier_ids), list(draw(earlier_ids))
        for related_id in related:
            topics[related_id].related.append(number)
        topics[number] = TopicState(
            number,
            draw(st.dictionaries(tags, texts, min_size=1)),
            next(iter(parents), None),
            status=draw(st.sampled_from(["proposed", "ratified"])),
            alt_labels=draw(st.dictionaries(tags, st.lists(texts, max_size=2), max_size=1)),
            scope_notes=draw(st.dictionaries(tags, texts, max_size=1)),
            extra_parents=parents[1:],
            related=related,
            matches=draw(st.lists(matches, max_size=1)),
        )
    return Snapshot("Any", topics, uri_base=URI_BASE)


@settings(max_examples=40)
@given(generate_snapshots(), st.sampled_from(list(SYNTAXES)))
def test_any_tree_gives_the_same_graph_after_a_round_trip(tree, syntax):
    data = serialize_skos(tree, syntax)
    assert set(parse_graph(serialize_skos(parse_skos(data), "turtle"))) == set(parse_graph(data, syntax))


@given(st.sampled_from(list(SYNTAXES)), st.integers(0, 900), st.binary(max_size=4))
def test_a_corrupt_file_is_rejected_or_can_be_exported(syntax, offset, damage):
    data = serialize_skos(
        parse_turtle(':a a s:Concept ; s:prefLabel "A"@en ; s:narrower :b . :b s:prefLabel "B" .'), syntax
    )
    with contextlib.suppress(UserError):
        tree = replace(parse_skos(data[:offset] + damage + data[offset + 1 :]), uri_base=URI_BASE)
        assert len(parse_skos(serialize_skos(tree, "turtle")).topics) == len(tree.topics)
