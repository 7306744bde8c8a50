"""Rows of an inbox page, shared by the views and the API."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models.functions import Left
from pyroaring import BitMap

from scattergather.classification.models import Inbox
from scattergather.classification.services.inboxes import resolve_choices
from scattergather.classification.services.training import TopicChoice
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.topics.snapshots import Snapshot

EXCERPT_LENGTH = 280


@dataclass(frozen=True)
class InboxRow:
    number: int
    id: str
    title: str
    excerpt: str
    filed_at: list[int]  # In the inbox, non-empty only for a document whose text has changed.
    unfamiliar: bool
    near_subject: bool
    suggestions: list[TopicChoice]


def build_rows(inbox: Inbox, snapshot: Snapshot, numbers: Sequence[int]) -> list[InboxRow]:
    collection = inbox.tree.collection
    headings, topics_by_document = (
        load_headings(collection, list(numbers)),
        snapshot.get_topics_by_document(BitMap(numbers)),
    )
    suggestions = {
        suggestion.number: suggestion for suggestion in inbox.suggestions.filter(number__in=numbers)
    }
    documents = collection.get_documents().filter(number__in=numbers)
    excerpts = documents.values_list("number", "source_id", Left("title", 1), Left("text", EXCERPT_LENGTH))
    rows = {
        number: InboxRow(
            number,
            source_id,
            headings[number],
            " ".join(text.split()) if has_title else "",
            topics_by_document[number],
            number in suggestions and suggestions[number].unfamiliar,
            number in suggestions and suggestions[number].near_subject,
            resolve_choices(suggestions[number].choices, snapshot) if number in suggestions else [],
        )
        for number, source_id, has_title, text in excerpts
        if number in headings
    }
    return [rows[number] for number in numbers if number in rows]
