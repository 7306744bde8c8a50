"""Presentation of a release in the user's language, with documents only if the user may see them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from pyroaring import BitMap

from scattergather.errors import UserError
from scattergather.topics.services.rdf import statements as rdf
from scattergather.topics.services.rdf.statements import DCT, SKOS, Statement
from scattergather.topics.snapshots import SKOS_DEFINITION, Snapshot, TopicState, TopicStatus

MAX_QUERY_LENGTH = 500
CHILD_PREVIEW_COUNT = 8

_NOTE_HEADINGS = {
    SKOS_DEFINITION: "Definition",
    rdf.SCOPE_NOTE: "Scope note",
    SKOS + "example": "Example",
    SKOS + "note": "Note",
    SKOS + "historyNote": "History",
    SKOS + "changeNote": "Change",
    rdf.EDITORIAL_NOTE: "Editorial note",
}
_CREDIT_HEADINGS = {
    DCT + "description": "Description",
    DCT + "creator": "Creator",
    DCT + "publisher": "Publisher",
    DCT + "rightsHolder": "Rights holder",
    DCT + "license": "Licence",
}


@dataclass(frozen=True)
class LocalizedText:
    text: str
    language: str


@dataclass(frozen=True)
class TopicEntry:
    """A topic in a list."""

    id: int
    uri: str
    label: LocalizedText
    notation: str
    proposed: bool
    documents: int | None


@dataclass(frozen=True)
class TopicHit:
    topic: TopicEntry
    path: list[TopicEntry]
    found_in: LocalizedText | None  # The matching text, unless it is the displayed label or a hidden one.


class ReleasePresenter:
    def __init__(self, tree: Snapshot, documents: BitMap | None, language: str = "") -> None:
        self.tree, self._documents = tree, documents
        self.language = language if language and language in self.languages else tree.language

    @cached_property
    def languages(self) -> list[str]:
        """The language tags of the labels, most frequent first."""
        label_counts = Counter(tag for topic in self.tree.live.values() for tag in topic.labels if tag)
        return [tag for tag, _ in label_counts.most_common()]

    def get_subtree_documents(self, topic: int | None) -> BitMap | None:
        if self._documents is None:
            return None
        return self._documents & (
            self.tree.filed if topic is None else self.tree.subtree_members.get(topic, BitMap())
        )

    def build_entry(self, number: int) -> TopicEntry:
        topic, documents = self.tree.topics[number], self.get_subtree_documents(number)
        label = self._get_label(topic)
        count = None if documents is None else len(documents)
        return TopicEntry(
            number,
            self.tree.get_uri(number),
            label,
            topic.notation,
            topic.status == TopicStatus.PROPOSED,
            count,
        )

    def build_entries(self, numbers: Iterable[int]) -> list[TopicEntry]:
        return [self.build_entry(number) for number in numbers]

    def list_children(self, parent: int | None) -> list[int]:
        return [*self.tree.get_children(parent), *self._extra_children.get(parent, [])]

    def build_entries_with_previews(
        self, numbers: Iterable[int]
    ) -> list[tuple[TopicEntry, list[TopicEntry], int]]:
        """Return (entry, first CHILD_PREVIEW_COUNT children, remaining child count) for each of `numbers`."""
        return [
            (
                self.build_entry(number),
                self.build_entries(children[:CHILD_PREVIEW_COUNT]),
                max(len(children) - CHILD_PREVIEW_COUNT, 0),
            )
            for number in numbers
            for children in [self.list_children(number)]
        ]

    def list_other_labels(self, topic: TopicState) -> list[tuple[str, list[LocalizedText]]]:
        """Return the labels of `topic` other than the displayed one, grouped by heading."""
        alternatives = [
            LocalizedText(label, tag) for tag, labels in topic.alt_labels.items() for label in labels
        ]
        alternatives.sort(key=lambda text: (text.language != self.language, text.language))
        labels = [LocalizedText(label, tag) for tag, label in sorted(topic.labels.items())]
        translations = [label for label in labels if label != self._select_translation(topic.labels)]
        return [
            section
            for section in (("Also called", alternatives), ("In other languages", translations))
            if section[1]
        ]

    def list_notes(self, topic: TopicState) -> list[tuple[str, LocalizedText]]:
        scope = (
            Statement("", rdf.SCOPE_NOTE, text, language) for language, text in topic.scope_notes.items()
        )
        return self._attach_headings(
            [*scope, *(Statement("", *statement) for statement in topic.statements)], _NOTE_HEADINGS
        )

    def list_credits(self) -> list[tuple[str, LocalizedText]]:
        """Return the attribution statements, which an imported scheme's license usually requires."""
        statements = (Statement(*statement) for statement in self.tree.statements)
        scheme_statements = [
            statement
            for statement in statements
            if statement.subject in (self.tree.uri, rdf.SCHEME_PLACEHOLDER)
        ]
        return self._attach_headings(
            [statement for statement in scheme_statements if not statement.value.startswith("_:")],
            _CREDIT_HEADINGS,
        )

    def search_topics(self, query: str) -> list[tuple[int, LocalizedText]]:
        """Return the topics with a text that contains every word of `query`, ignoring case and accents.

        Label matches rank before note matches.
        """
        if len(query) > MAX_QUERY_LENGTH:
            raise UserError(f"A search can have at most {MAX_QUERY_LENGTH} characters, not {len(query):,}.")
        words = _normalize_for_search(query).replace('"', " ").split()
        ranked, phrase = [], " ".join(words)
        for topic in self.tree.topics.values() if words else ():
            matches = [
                (
                    (
                        is_note,
                        normalized != phrase,
                        not normalized.startswith(phrase),
                        text.language != self.language,
                    ),
                    text,
                )
                for is_note, text in self._iter_searchable_texts(topic)
                if (normalized := _normalize_for_search(text.text))
                and all(word in normalized for word in words)
            ]
            # A merged topic's label matches its successor.
            if matches and (successor := self.tree.resolve_successor(topic.id)) is not None:
                rank, text = min(matches, key=lambda match: match[0])
                ranked.append(((rank, not topic.is_live, len(text.text), successor), successor, text))
        best: dict[int, LocalizedText] = {}
        for _, number, text in sorted(ranked, key=lambda result: result[0]):
            best.setdefault(number, text)
        return list(best.items())

    def group_by_initial(self) -> dict[str, list[tuple[LocalizedText, int]]]:
        """Return the sorted (label, topic id) pairs by initial, alternative labels included."""
        names = [(self._get_label(topic), topic.id) for topic in self.tree.live.values()]
        for topic in self.tree.live.values():
            names += [
                (LocalizedText(label, self.language), topic.id)
                for label in topic.alt_labels.get(self.language, [])
            ]
        letters: dict[str, list[tuple[LocalizedText, int]]] = {}
        for name in sorted(names, key=lambda name: _normalize_for_search(name[0].text)):
            letters.setdefault(_get_initial(name[0].text), []).append(name)
        return dict(sorted(letters.items()))

    def build_hit(self, number: int, text: LocalizedText) -> TopicHit:
        entry = self.build_entry(number)
        path = self.build_entries(self.tree.get_path(number)[:-1])
        statements = self.tree.topics[number].statements
        hidden = [value for predicate, value, *_ in statements if predicate == rdf.HIDDEN_LABEL]
        return TopicHit(
            entry, path, None if text.text in (entry.label.text, entry.notation, *hidden) else text
        )

    @cached_property
    def _extra_children(self) -> dict[int | None, list[int]]:
        children: dict[int | None, list[int]] = {}
        for topic in self.tree.live.values():
            for parent in topic.extra_parents:
                children.setdefault(parent, []).append(topic.id)
        return children

    def _get_label(self, topic: TopicState) -> LocalizedText:
        return self._select_translation(topic.labels) or LocalizedText(topic.get_label(""), "")

    def _select_translation(self, texts: Mapping[str, str]) -> LocalizedText | None:
        tags = (self.language, self.tree.language, "", *sorted(texts))
        return next((LocalizedText(texts[tag], tag) for tag in tags if tag in texts), None)

    def _attach_headings(
        self, statements: list[Statement], headings: dict[str, str]
    ) -> list[tuple[str, LocalizedText]]:
        headed_texts = []
        for predicate, heading in headings.items():
            texts = [
                LocalizedText(statement.value, statement.language or "")
                for statement in statements
                if statement.predicate == predicate
            ]
            best = self._select_translation({text.language: text.text for text in texts})
            headed_texts += [(heading, text) for text in texts if best and text.language == best.language]
        return headed_texts

    def _iter_searchable_texts(self, topic: TopicState) -> Iterator[tuple[bool, LocalizedText]]:
        yield from ((False, LocalizedText(label, tag)) for tag, label in topic.labels.items())
        yield from (
            (False, LocalizedText(label, tag)) for tag, labels in topic.alt_labels.items() for label in labels
        )
        yield False, LocalizedText(topic.notation, "")
        yield from ((True, LocalizedText(note, tag)) for tag, note in topic.scope_notes.items())
        for statement in (Statement("", *statement) for statement in topic.statements):
            if statement.language is not None and statement.predicate in (rdf.HIDDEN_LABEL, SKOS_DEFINITION):
                yield (
                    statement.predicate != rdf.HIDDEN_LABEL,
                    LocalizedText(statement.value, statement.language),
                )


def _get_initial(name: str) -> str:
    """Return the index letter of `name`. All CJK ideographs share one page."""
    first = next(filter(str.isalnum, _normalize_for_search(name)), "#")
    return (
        "字" if unicodedata.name(first, "").startswith("CJK") else first.upper() if first.isalpha() else "#"
    )


def _normalize_for_search(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(
        character
        for character in unicodedata.normalize("NFKD", text.casefold())
        if not unicodedata.combining(character)
    )
