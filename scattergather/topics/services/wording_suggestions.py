"""Suggested names and drafted scope notes.

They are not part of a tree, so no export or release has them until an edit stores their text.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from scattergather.core.text import join_names
from scattergather.documents.models import Collection
from scattergather.topics.services import topic_summaries
from scattergather.topics.services.topic_summaries import TopicProfile
from scattergather.topics.services.unique_labels import capitalize_label
from scattergather.topics.snapshots import Snapshot

MAX_SUGGESTED_NAMES = 6
_SCOPE_TERM_COUNT, _CONTRAST_TERM_COUNT = 5, 2
# By language: the conjunction, the sentence with the terms, and the reference to the nearest sibling.
_NOTE_TEMPLATES = {
    "en": (" and ", "Covers {}.", "For {}, see “{}”."),
    "de": (" und ", "Umfasst {}.", "Zu {} siehe “{}”."),
    "fr": (" et ", "Couvre : {}.", "Pour {}, voir “{}”."),
    "es": (" y ", "Abarca {}.", "Para {}, véase “{}”."),
}
_NEUTRAL_NOTE_TEMPLATE = (", ", "{}.", "{} → “{}”.")


class SuggestionKind(StrEnum):
    NAME = "name"
    SCOPE_NOTE = "scope_note"


class SuggestionSource(StrEnum):
    TERMS = "terms"
    MODEL = "model"


# Shown beside a suggestion. An empty marker is not shown.
SOURCE_MARKERS = {SuggestionSource.TERMS: "", SuggestionSource.MODEL: "model-written"}


@dataclass(frozen=True)
class Suggestion:
    kind: SuggestionKind
    text: str
    source: SuggestionSource

    @property
    def marker(self) -> str:
        return SOURCE_MARKERS[self.source]


def list_suggestions(
    collection: Collection, snapshot: Snapshot, topics: Sequence[int]
) -> dict[int, list[Suggestion]]:
    """Return the suggestions for each of `topics`, best first.

    Names that the tree uses are omitted. The first scope note is the topic's draft.
    """
    suggestions: dict[int, list[Suggestion]] = {topic: [] for topic in topics}
    profiles = topic_summaries.load_profiles(collection, snapshot, topics)
    for topic, profile in profiles.items():
        suggestions[topic] += _suggest_from_terms(snapshot, topic, profile)
    used_labels = {snapshot.get_label(topic).casefold() for topic in snapshot.live}
    return {topic: filter_suggestions(items, used_labels) for topic, items in suggestions.items()}


def select_names(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    return [item for item in suggestions if item.kind == SuggestionKind.NAME]


def select_draft_note(suggestions: Iterable[Suggestion]) -> Suggestion | None:
    return next((item for item in suggestions if item.kind == SuggestionKind.SCOPE_NOTE), None)


def filter_suggestions(suggestions: list[Suggestion], used_labels: set[str]) -> list[Suggestion]:
    names: dict[str, Suggestion] = {}
    for name in select_names(suggestions):
        if name.text.casefold() not in used_labels:
            names.setdefault(name.text.casefold(), name)
    notes = [item for item in suggestions if item.kind == SuggestionKind.SCOPE_NOTE]
    return [*list(names.values())[:MAX_SUGGESTED_NAMES], *notes]


def _suggest_from_terms(snapshot: Snapshot, topic: int, profile: TopicProfile) -> list[Suggestion]:
    texts = [(SuggestionKind.NAME, capitalize_label(name)) for name in profile.names]
    if profile.terms:
        texts.append((SuggestionKind.SCOPE_NOTE, _draft_scope_note(snapshot, topic, profile)))
    return [Suggestion(kind, text, SuggestionSource.TERMS) for kind, text in texts]


def _draft_scope_note(snapshot: Snapshot, topic: int, profile: TopicProfile) -> str:
    language = snapshot.topics[topic].get_label_language(snapshot.language) or snapshot.language
    conjunction, scope, reference = _NOTE_TEMPLATES.get(language.split("-")[0], _NEUTRAL_NOTE_TEMPLATE)
    own_terms = profile.terms[:_SCOPE_TERM_COUNT]
    sentences = [scope.format(join_names(own_terms, conjunction))]
    contrast = [term for term in profile.sibling_terms if term not in profile.terms]
    if profile.nearest_sibling and contrast:
        sibling_label = snapshot.get_label(profile.nearest_sibling)
        # Terms that the label already has would only repeat it.
        contrast.sort(key=lambda term: term.casefold() in sibling_label.casefold())
        sentences.append(
            reference.format(join_names(contrast[:_CONTRAST_TERM_COUNT], conjunction), sibling_label)
        )
    return " ".join(sentences)
