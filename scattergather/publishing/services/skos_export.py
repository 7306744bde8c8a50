"""Conversion of a snapshot to SKOS statements. Links and labels that SKOS forbids are omitted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from scattergather.topics.services.rdf import statements as rdf
from scattergather.topics.services.rdf.statements import RDFS, SKOS, XSD, Statement
from scattergather.topics.snapshots import Snapshot, TopicState, TopicStatus

_RDFS_LABEL = RDFS + "label"
_LABELS = (rdf.PREF_LABEL, rdf.ALT_LABEL, rdf.HIDDEN_LABEL)
_RANKS = {predicate: rank for rank, predicate in enumerate((rdf.TYPE, *_LABELS))}


class SkosGraphBuilder:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._languages = {language for _, topic in snapshot.walk_topics() for language in topic.labels} - {
            ""
        }
        self._narrower: dict[int, list[int]] = defaultdict(list)
        self._broader: dict[int, list[int]] = {}
        for _, topic in snapshot.walk_topics():
            parents = topic.parents
            implied = set().union(*map(snapshot.get_ancestors, parents)) if len(parents) > 1 else set()
            self._broader[topic.id] = [parent for parent in parents if parent not in implied]
            for parent in self._broader[topic.id]:
                self._narrower[parent].append(topic.id)

    def describe_tree(self) -> Iterator[Statement]:
        """Yield all statements, with topics in outline order, so that an import restores that order."""
        snapshot = self._snapshot
        extra_statements: dict[str, list[Statement]] = defaultdict(list)
        for values in snapshot.statements:
            statement = self._resolve_placeholders(Statement(*values))
            extra_statements[statement.subject].append(statement)
        yield from _normalize_statements(self._describe_scheme(extra_statements.pop(snapshot.uri, [])))
        for number in (
            *self._broader,
            *(topic_id for topic_id, topic in snapshot.topics.items() if not topic.is_live),
        ):
            yield from self._describe_concept(number)
        for statements in extra_statements.values():
            yield from _normalize_statements(statements)

    def describe_topic(self, number: int) -> Iterator[Statement]:
        """Yield the statements of topic `number` and its neighbors' labels, which saves clients requests."""
        snapshot, topic = self._snapshot, self._snapshot.topics[number]
        yield from self._describe_concept(number)
        for other_id in dict.fromkeys([*topic.parents, *self._narrower.get(number, ()), *topic.related]):
            yield from _normalize_statements(
                _build_literals(snapshot.get_uri(other_id), rdf.PREF_LABEL, snapshot.topics[other_id].labels)
            )

    def _resolve_placeholders(self, statement: Statement) -> Statement:
        def resolve_uri(name: str) -> str:
            if name.startswith(rdf.TOPIC_PLACEHOLDER_PREFIX):
                return self._snapshot.uri_base + name.removeprefix(rdf.TOPIC_PLACEHOLDER_PREFIX)
            return self._snapshot.uri if name == rdf.SCHEME_PLACEHOLDER else name

        value = statement.value if statement.is_literal else resolve_uri(statement.value)
        return statement._replace(subject=resolve_uri(statement.subject), value=value)

    def _describe_scheme(self, extra_statements: list[Statement]) -> Iterator[Statement]:
        snapshot = self._snapshot
        yield Statement(snapshot.uri, rdf.TYPE, rdf.SCHEME)
        if not any(statement.predicate == rdf.PREF_LABEL for statement in extra_statements):
            yield Statement(snapshot.uri, rdf.PREF_LABEL, snapshot.name, snapshot.language)
        yield from extra_statements
        yield from self._build_links(snapshot.uri, rdf.HAS_TOP_CONCEPT, snapshot.get_children(None))

    def _build_links(self, uri: str, predicate: str, topics: Iterable[int]) -> Iterator[Statement]:
        return (Statement(uri, predicate, self._snapshot.get_uri(other_id)) for other_id in topics)

    def _describe_concept(self, number: int) -> Iterator[Statement]:
        topic, uri = self._snapshot.topics[number], self._snapshot.get_uri(number)
        structure = (
            self._describe_hierarchy(topic, uri) if topic.is_live else self._describe_tombstone(topic, uri)
        )
        return _normalize_statements(
            [*structure, *self._describe_texts(topic, uri), *self._describe_matches(topic, uri)]
        )

    def _describe_hierarchy(self, topic: TopicState, uri: str) -> Iterator[Statement]:
        snapshot = self._snapshot
        yield Statement(uri, rdf.TYPE, rdf.CONCEPT)
        yield Statement(uri, rdf.IN_SCHEME, snapshot.uri)
        if topic.parent is None:
            yield Statement(uri, rdf.TOP_CONCEPT_OF, snapshot.uri)
        yield from self._build_links(uri, rdf.BROADER, self._broader[topic.id])
        yield from self._build_links(uri, rdf.NARROWER, self._narrower.get(topic.id, []))
        ancestors = snapshot.get_ancestors(topic.id) if topic.related else set()
        related_ids = (
            other_id
            for other_id in topic.related
            if other_id not in ancestors and topic.id not in snapshot.get_ancestors(other_id)
        )
        yield from self._build_links(uri, rdf.RELATED, related_ids)
        if topic.status == TopicStatus.PROPOSED:
            yield Statement(uri, rdf.EDITORIAL_NOTE, rdf.PROPOSED_NOTE, "en")

    def _describe_tombstone(self, topic: TopicState, uri: str) -> Iterator[Statement]:
        """Yield the deprecation of `topic`. It has no skos:Concept type, or tools would list it as a root."""
        yield Statement(uri, rdf.DEPRECATED, "true", "", XSD + "boolean")
        if topic.successor is not None:
            yield from self._build_links(uri, rdf.REPLACED_BY, [topic.successor])

    def _describe_texts(self, topic: TopicState, uri: str) -> Iterator[Statement]:
        yield from _build_literals(uri, rdf.PREF_LABEL, topic.labels or {"": topic.get_label("")})
        for language, labels in topic.alt_labels.items():
            yield from (Statement(uri, rdf.ALT_LABEL, label, language) for label in labels)
        yield from _build_literals(uri, rdf.SCOPE_NOTE, topic.scope_notes)
        notation, extra_statements = Statement(uri, rdf.NOTATION, "", ""), []
        for values in topic.statements:
            if (statement := Statement(uri, *values)).predicate == rdf.NOTATION and not statement.value:
                notation = statement
            else:
                extra_statements.append(self._resolve_placeholders(statement))
        yield notation._replace(value=topic.notation)
        yield from extra_statements
        # Where a language has no label, Annif shows one without a language tag, or else the URI.
        has_untagged_label = "" in topic.labels or any(
            statement.predicate == _RDFS_LABEL and not statement.language for statement in extra_statements
        )
        if (
            topic.is_live
            and topic.labels
            and not has_untagged_label
            and self._languages - topic.labels.keys()
        ):
            yield Statement(uri, _RDFS_LABEL, self._snapshot.get_label(topic.id), "")

    def _describe_matches(self, topic: TopicState, uri: str) -> Iterator[Statement]:
        """Yield the matches of `topic` that are consistent with the hierarchy, including broad matches."""
        snapshot = self._snapshot
        ancestors = snapshot.get_ancestors(topic.id) if topic.matches else set()
        inherited = {
            target
            for ancestor in ancestors
            for kind, target in snapshot.topics[ancestor].matches
            if kind == "broad"
        }
        inherited.update(map(snapshot.get_uri, ancestors), [uri])
        broad = {target for kind, target in topic.matches if kind == "broad"}
        hierarchical = inherited | broad | {target for kind, target in topic.matches if kind == "narrow"}
        conflicting = {"broad": inherited, "narrow": inherited | broad, "related": hierarchical}
        for kind, target in topic.matches:
            if target not in conflicting.get(kind, ()):
                yield Statement(uri, f"{SKOS}{kind}Match", target)


def _build_literals(uri: str, predicate: str, texts: dict[str, str]) -> Iterator[Statement]:
    return (Statement(uri, predicate, text, language) for language, text in texts.items())


def _normalize_statements(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Drop empty texts and duplicate labels of one subject, and keep one preferred label per language."""
    labels, preferred, normalized = set(), set(), []
    for statement in sorted(statements, key=lambda statement: _RANKS.get(statement.predicate, len(_RANKS))):
        if statement.language is not None:
            if (text := rdf.sanitize_text(statement.value)) != statement.value:
                statement = statement._replace(value=text)
            if statement.predicate in _LABELS:
                if (statement.value, statement.language) in labels:
                    continue
                labels.add((statement.value, statement.language))
            if statement.predicate == rdf.PREF_LABEL:
                statement = (
                    statement._replace(predicate=rdf.ALT_LABEL)
                    if statement.language in preferred
                    else statement
                )
                preferred.add(statement.language)
        if statement.value:
            normalized.append(statement)
    return iter(dict.fromkeys(normalized))
