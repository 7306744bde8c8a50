"""Parsing of a SKOS scheme into a snapshot. Statements with no matching field are stored for export."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from graphlib import TopologicalSorter
from urllib.parse import unquote

from scattergather.core.text import MAX_NAME_LENGTH, format_count
from scattergather.errors import UserError
from scattergather.topics.services.edits import MAX_TOPIC_COUNT
from scattergather.topics.services.rdf import normalization
from scattergather.topics.services.rdf import statements as rdf
from scattergather.topics.services.rdf.normalization import WarningCallback
from scattergather.topics.services.rdf.statements import DCT, RDFS, SKOS, Statement
from scattergather.topics.services.trees import break_cycles
from scattergather.topics.snapshots import MATCH_KINDS, Snapshot, TopicState, TopicStatus

MAX_SCHEME_BYTES = 100_000_000

_MATCHES = {f"{SKOS}{kind}Match": kind for kind in MATCH_KINDS}
_TITLES = (rdf.PREF_LABEL, DCT + "title", "http://purl.org/dc/elements/1.1/title", RDFS + "label")


def parse_skos(data: bytes, warn: WarningCallback = lambda sentence: None) -> Snapshot:
    """Parse `data` as Turtle, RDF/XML or JSON-LD. `warn` is called once per kind of repaired defect."""
    from scattergather.topics.services.rdf.syntaxes import parse_rdf

    if len(data) > MAX_SCHEME_BYTES:
        raise UserError(f"A scheme can be at most {MAX_SCHEME_BYTES // 1_000_000} MB.")
    graph = normalization.flatten_xl_labels(parse_rdf(data), warn)
    schemes = normalization.find_schemes(graph)
    concepts = normalization.find_concepts(graph, schemes)
    if not concepts:
        raise UserError(f"This file is RDF ({len(graph):,} statements), but it holds no SKOS concepts.")
    if len(concepts) > MAX_TOPIC_COUNT:
        raise UserError(
            f"This scheme has {len(concepts):,} concepts. A tree can have {MAX_TOPIC_COUNT:,} at most."
        )
    if len(schemes) > 1:
        warn(f"Its {len(schemes):,} concept schemes were read as one tree.")
    scheme = next((item for item in schemes if item not in concepts), rdf.SCHEME_PLACEHOLDER)
    ids = _assign_topic_ids(concepts, scheme)
    placeholders = {
        name: f"{rdf.TOPIC_PLACEHOLDER_PREFIX}{number}"
        for name, number in ids.items()
        if _is_blank_node(name)
    }
    if _is_blank_node(scheme):
        placeholders[scheme] = rdf.SCHEME_PLACEHOLDER

    statements_by_subject: dict[str, list[Statement]] = defaultdict(list)
    for item in dict.fromkeys(normalization.merge_into_scheme(graph, set(concepts), scheme)):
        subject = item.subject
        if subject in placeholders:
            item = item._replace(subject=placeholders[subject])
        if item.value in placeholders and not item.is_literal:
            item = item._replace(value=placeholders[item.value])
        statements_by_subject[subject].append(item)
    ids_by_value = {placeholders.get(name, name): number for name, number in ids.items()}
    warning_counts: Counter[str] = Counter()
    topics = {
        ids[name]: _build_topic(
            name, ids[name], position, statements_by_subject.pop(name, []), ids_by_value, warning_counts
        )
        for position, name in enumerate(concepts, 1)
    }
    _resolve_parents(topics, warning_counts)
    for template, count in warning_counts.items():
        warn(template.format(format_count(count, "concept")))

    titles = _extract_titles(statements_by_subject[scheme])
    language = _detect_main_language(topics, titles)
    name = titles.get(language) or next(iter(titles.values()), "Subjects")
    # Store the titles as labels, so that renaming the tree does not rename the exported scheme.
    labels = [
        Statement(placeholders.get(scheme, scheme), rdf.PREF_LABEL, text, tag) for tag, text in titles.items()
    ]
    extra_statements = dict.fromkeys(
        [*labels, *(item for group in statements_by_subject.values() for item in group)]
    )
    own_uri = "" if _is_blank_node(scheme) else scheme
    return Snapshot(
        name[:MAX_NAME_LENGTH], topics, language, own_uri=own_uri, statements=[*map(list, extra_statements)]
    )


def _is_blank_node(name: str) -> bool:
    return name.startswith("_:")


def _assign_topic_ids(concepts: list[str], scheme: str) -> dict[str, int]:
    """Return a topic id for each concept. A URI of the form `scheme` + number keeps that number."""
    ids = {
        name: int(suffix)
        for name in concepts
        if name.startswith(scheme) and re.fullmatch("[1-9][0-9]{0,7}", suffix := name[len(scheme) :])
    }
    unnumbered = [name for name in concepts if name not in ids]
    return ids | {name: number for number, name in enumerate(unnumbered, max(ids.values(), default=0) + 1)}


def _build_topic(
    name: str,
    number: int,
    position: int,
    statements: list[Statement],
    ids: dict[str, int],
    warning_counts: Counter[str],
) -> TopicState:
    topic = TopicState(number, position=position, own_uri="" if _is_blank_node(name) else name)
    status, successor, notation, surplus_labels = TopicStatus.RATIFIED, None, "", False
    retired = any(
        statement.predicate == rdf.DEPRECATED and statement.value.lower() in ("true", "1")
        for statement in statements
    )
    for statement in statements:
        predicate, value, language = statement.predicate, statement.value, statement.language
        if language is None:
            if predicate == rdf.BROADER:
                topic.extra_parents.append(ids[value])
            elif predicate == rdf.RELATED:
                topic.related.append(ids[value])
            elif predicate in _MATCHES and not _is_blank_node(value):
                topic.matches.append([_MATCHES[predicate], value])
            elif predicate == rdf.REPLACED_BY and retired and value in ids and successor is None:
                successor = ids[value]
            else:
                topic.statements.append(list(statement[1:]))
        elif not value or (predicate == rdf.DEPRECATED and retired):
            continue
        elif predicate == rdf.PREF_LABEL and language not in topic.labels:
            topic.labels[language] = value
        elif predicate in (rdf.PREF_LABEL, rdf.ALT_LABEL):
            surplus_labels |= predicate == rdf.PREF_LABEL
            topic.alt_labels.setdefault(language, []).append(value)
        elif predicate == rdf.SCOPE_NOTE and language not in topic.scope_notes:
            topic.scope_notes[language] = value
        elif predicate == rdf.EDITORIAL_NOTE and value == rdf.PROPOSED_NOTE:
            status = TopicStatus.PROPOSED
        elif predicate == rdf.NOTATION and not notation:
            notation = value
            if language or statement.datatype:  # An empty value records the notation's language and type.
                topic.statements.append([predicate, "", language, statement.datatype])
        else:
            topic.statements.append(list(statement[1:]))
    if surplus_labels:
        warning_counts[
            "{} had several preferred labels in one language. All but the first are now alternatives."
        ] += 1
    if not topic.labels:
        warning_counts["{} had no preferred label, and took one from a title, the notation or the URI."] += 1
        last_part = rdf.sanitize_text(unquote(re.split("[/#:]", topic.own_uri.rstrip("/"))[-1]))
        topic.labels.update(_extract_titles(statements) or {"": notation or last_part or f"Topic {number}"})
    status = TopicStatus.RETIRED if retired else status
    return replace(topic, status=status, successor=successor, notation=notation, named_by_person=True)


def _resolve_parents(topics: dict[int, TopicState], warning_counts: Counter[str]) -> None:
    """Split `extra_parents`, which initially holds all broader concepts, into primary and extra parents.

    A cyclic link, or one to a deprecated concept, becomes an editorial note.
    """
    parents = {number: list(topic.extra_parents) for number, topic in topics.items()}
    break_cycles(parents)
    for number, topic in topics.items():
        if cyclic_parents := set(topic.extra_parents) - set(parents[number]):
            warning_counts[
                "{} closed a loop of broader concepts. Each such link is now an editorial note."
            ] += 1
        if deprecated := {
            parent_id for parent_id in parents[number] if topic.is_live and not topics[parent_id].is_live
        }:
            warning_counts["{} stood under a deprecated one, and moved up."] += 1
        for parent_id in sorted(cyclic_parents | deprecated):
            note = (
                "The imported scheme had this under "
                f"{topics[parent_id].own_uri or topics[parent_id].get_label('en')}"
            )
            topic.statements.append([rdf.EDITORIAL_NOTE, note, "en", ""])
    live_parents: dict[int, list[int]] = {}
    for number in TopologicalSorter(parents).static_order():
        ancestors = (
            ancestor_id
            for parent_id in parents[number]
            for ancestor_id in ([parent_id] if topics[parent_id].is_live else live_parents[parent_id])
        )
        live_parents[number] = list(dict.fromkeys(ancestors))
        parent_ids = live_parents[number] if topics[number].is_live else []
        topics[number] = replace(
            topics[number], parent=next(iter(parent_ids), None), extra_parents=parent_ids[1:]
        )


def _extract_titles(statements: list[Statement]) -> dict[str, str]:
    for predicate in _TITLES:
        titles: dict[str, str] = {}
        for statement in statements:
            if statement.predicate == predicate and statement.language is not None and statement.value:
                titles.setdefault(statement.language, statement.value)
        if titles:
            return titles
    return {}


def _detect_main_language(topics: dict[int, TopicState], titles: dict[str, str]) -> str:
    label_counts = Counter(
        tag for topic in topics.values() for tag in topic.labels if tag and not tag.startswith("x-")
    )
    return max(label_counts, key=lambda tag: (label_counts[tag], tag in titles, tag == "en"), default="en")
