"""Preparing documents for display: highlights, sorted metadata and a safe source link."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from scattergather.documents.models import Collection, Document
from scattergather.documents.services.indexing import open_index
from scattergather.documents.services.lookup import get_document_by_number, iter_documents
from scattergather.errors import ConflictError, NotFoundError
from scattergather.readers.values import convert_to_text

MAX_DISPLAYED_CHARACTERS = 200_000
MAX_BYLINE_AUTHORS = 3

TextSpans = list[tuple[str, bool]]  # Text, and whether it is highlighted.


@dataclass(frozen=True)
class DisplayedDocument:
    document: Document
    title: TextSpans
    text: TextSpans

    @property
    def byline_parts(self) -> tuple[str, str, str]:
        """The authors, the date and the source. Each may be empty."""
        metadata = self.document.metadata
        authors = metadata.get("authors") or []
        names = convert_to_text(authors[:MAX_BYLINE_AUTHORS], "; ") + (
            " et al." if len(authors) > MAX_BYLINE_AUTHORS else ""
        )
        date = convert_to_text(metadata.get("date") or metadata.get("year"), "; ")
        return names, date, convert_to_text(metadata.get("source"), "; ")

    @property
    def byline(self) -> str:
        return " · ".join(filter(None, self.byline_parts))

    @property
    def year(self) -> str:
        return match[0] if (match := re.search(r"\d{4}", self.byline_parts[1])) else ""

    @property
    def link(self) -> str:
        url, doi = (convert_to_text(self.document.metadata.get(key), " ") for key in ("url", "doi"))
        if url.lower().startswith(("http://", "https://")):
            return url
        return f"https://doi.org/{quote(doi)}" if doi else ""

    @property
    def fields(self) -> list[tuple[str, str]]:
        """(names, value) pairs of the metadata. Fields with equal values share one pair."""
        names_by_value: dict[str, list[str]] = {}
        for name, value in sorted(self.document.metadata.items()):
            names_by_value.setdefault(convert_to_text(value, "; "), []).append(name)
        lines = ((", ".join(field_names), value) for value, field_names in names_by_value.items() if value)
        return [("id", self.document.source_id), *lines]

    @property
    def is_truncated(self) -> bool:
        return len(self.document.text) > MAX_DISPLAYED_CHARACTERS


def _get_languages(collection: Collection, numbers: Sequence[int]) -> dict[int, str | None]:
    try:
        corpus = open_index(collection).corpus
    except ConflictError:  # Documents stay readable while their index is rebuilt.
        return dict.fromkeys(numbers)
    return {number: corpus.language_names[corpus.languages[number]] for number in numbers}


def highlight_document(
    collection: Collection, document: Document, highlights: str | list[str]
) -> DisplayedDocument:
    """Return `document` with `highlights`, a query or a list of terms, marked in its title and text."""
    from clustering.search import highlight_text

    language = _get_languages(collection, [document.number])[document.number]
    title, text = (
        highlight_text(part, highlights, language)
        for part in (document.title, document.text[:MAX_DISPLAYED_CHARACTERS])
    )
    return DisplayedDocument(document, title, text)


def build_snippets(
    collection: Collection, numbers: Sequence[int], highlights: str | list[str]
) -> list[DisplayedDocument]:
    from clustering.search import build_snippet, highlight_text

    languages = _get_languages(collection, numbers)
    return [
        DisplayedDocument(
            document,
            highlight_text(document.title[:500], highlights, languages[document.number]),
            build_snippet(document.text, highlights, languages[document.number]),
        )
        for document in iter_documents(collection, numbers)
    ]


def list_sibling_passages(collection: Collection, number: int) -> list[Document]:
    """Return, in order, all passages of the document that passage `number` was split from."""
    source_id = get_document_by_number(collection, number).metadata.get("passage_of")
    if source_id is None:
        raise NotFoundError(f"Document {number} was not cut from a longer one.")
    numbers = open_index(collection).fields.find_rows_with_values("passage_of", [source_id]).tolist()
    passages = iter_documents(
        collection,
        (passage_number for passage_number in numbers if passage_number not in collection.outdated),
    )
    return sorted(passages, key=lambda passage: convert_to_text(passage.metadata.get("passage"), "").zfill(9))
